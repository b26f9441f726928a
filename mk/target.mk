# The board build: one static program, from nothing but make and a cross compiler.
#   make target CROSS=arm-linux-gnueabihf-     build/arm-linux-gnueabihf/afar
#   make target                                build/static/afar, with an SDK's CC or this machine's gcc
# afar.debug beside it keeps the symbols.

include mk/features.mk

TARGET_CFLAGS ?=
TARGET_LDFLAGS ?=
TARGET_SIZE_LIMIT ?= 2097152

# Beside CROSS, the environment's CC, flags and STRIP are this machine's, so only the command line's count.
target_origins := command $(if $(filter undefined,$(origin CROSS)),environment)
given = $(if $(filter $(target_origins),$(origin $1)),$($1))
target_cc := $(or $(call given,CC),$(if $(shell command -v ccache),ccache )$(CROSS)gcc)
target_strip = $(or $(call given,STRIP),$(if $(CROSS),$(CROSS)strip,$(shell $(target_cc) -print-prog-name=strip)))
target_folder = $(BUILD)/$(or $(patsubst %-,%,$(notdir $(CROSS))),static)
files_of = $(wildcard $(addprefix src/,$(filter %.c,$1) $(addsuffix /*.c,$(filter-out %.c,$1))))
target_sources = $(filter-out $(call files_of,$(desk_sources)), \
	$(sort $(call files_of,$(core_sources) $(foreach feature,$(FEATURES),$(sources.$(feature))))))
target_objects = $(target_sources:src/%.c=$(target_folder)/objects/%.o)

.PHONY: target target-program always

# The Makefile runs one recipe at a time, so this file is read again on its own.
target:
	@$(MAKE) --no-print-directory -f mk/target.mk BUILD=$(BUILD) \
		$(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN)) target-program

# The rest asks the compiler questions, which no other goal should wait for.
ifeq ($(MAKECMDGOALS),target-program)

# An SDK's flags come first, so that its -O2, -pie and -z relro give way to the choices below.
target_compiler := $(target_cc) $(call given,CPPFLAGS) $(call given,CFLAGS)
target_linker := $(target_cc) $(call given,CFLAGS) $(call given,LDFLAGS)
target_macros := $(shell $(target_compiler) $(TARGET_CFLAGS) -dM -E -xc /dev/null | cut -d' ' -f2)
compiler_defines = $(filter $1,$(target_macros))
# Its argument, if a program can be built with those flags.
if_supported = $(shell mkdir -p $(target_folder) && echo 'int main(void) { return 0; }' | \
	$(target_linker) $(TARGET_CFLAGS) $(TARGET_LDFLAGS) -Werror $1 -xc - -o $(target_folder)/trial 2>/dev/null && \
	rm $(target_folder)/trial && echo $1)

target_flags := -std=gnu17 -Isrc -I$(target_folder) -DAFAR_BOARD $(shell cat cmake/flags.txt) -DNDEBUG \
	-DAFAR_VERSION=\"$(shell cat VERSION)\" -fno-pie -ffunction-sections -fdata-sections -pthread
# musl gives each thread the stack size of the program's header, or else only 128 KiB.
target_link_flags := -static -pthread -Wl,--gc-sections,--build-id,-z,stack-size=8388608
# See src/sys/no_loader.c.
target_link_flags += -Wl,--wrap=__libc_dlopen_mode,--wrap=__libc_dlsym,--wrap=__libc_dlclose,--wrap=_dl_init_paths
ifneq ($(call compiler_defines,__clang__),)
for_size := -Oz
else
for_size := -Os
# Only gcc needs it to override an SDK's -pie. clang would warn that it is unused.
target_link_flags += -no-pie
endif
# Only the code that runs for each sample is built for speed. The rest is built for size.
target_hot_folders = base record perfdata profile tasks unwind
# These files of those folders run only as a recording starts or ends, or as a file is mapped.
target_cold_files = $(addprefix base/,atomic_file config error file folder text wildcard) \
	$(addprefix perfdata/,attachments description destination event event_match event_name joining opening \
		supplements writer_header) \
	$(addprefix record/,attach clock_watch containers guests/% lifecycle/files lifecycle/opening lifecycle/snapshots \
		live/% machine% memory/% names/jit_files names/kcore names/map_copy process_files ring_size sampling% \
		synthesis syscalls/%)
# These do not run while recording, or hardly, so their unwind tables are left out. views/test records itself.
target_desk_folders = archive cli events finder probe rewrite stacks symbols tracepoint views
top_folder = $(firstword $(subst /, ,$(filter-out views/test/% record/flight/% $(target_cold_files),$*)))
target_level = $(if $(filter $(target_hot_folders),$(top_folder)),-O2,$(for_size)) \
	$(if $(filter $(target_desk_folders),$(top_folder)),-fno-asynchronous-unwind-tables)
# Some 32-bit processors leave 64-bit atomics to libatomic, which comes with the compiler.
target_libraries = -lm $(shell $(target_linker) -print-file-name=libatomic.a | grep ^/)

# On PowerPC the C library alone takes about half of the limit.
ifneq ($(call compiler_defines,__powerpc__),)
target_hot_folders =
endif
ifneq ($(call compiler_defines,__powerpc64__),)
# A call within one partition needs no room for restoring the TOC pointer.
target_size_flags := $(call if_supported,-flto -flto-partition=one) $(call if_supported,-mtraceback=no)
endif
# So it does on MIPS, whose compilers call through a table even in a program at a fixed address, unless told otherwise.
ifneq ($(call compiler_defines,__mips__),)
target_hot_folders =
target_size_flags := -mplt $(or $(call if_supported,-flto=auto),$(call if_supported,-flto))
# In the lowest 2 GiB, two instructions make an address.
ifneq ($(call compiler_defines,__LP64__),)
target_size_flags += $(call if_supported,-msym32)
target_link_flags += $(call if_supported,-Xlinker -Ttext-segment=0x10000000)
endif
endif
# PowerPC's stacks have a back chain, so they can be walked without tables.
ifneq ($(call compiler_defines,__powerpc__),)
target_size_flags += -fno-asynchronous-unwind-tables
target_link_flags += $(call if_supported,-T mk/no_libc_tables.ld)
endif
ifneq ($(call compiler_defines,__i386__ __x86_64__ __s390x__),)
target_link_flags += $(call if_supported,-T mk/no_idle_libc_tables.ld)
endif
# These have long code, and the recorder's samples pass neither through profile/ nor through the reader.
ifneq ($(call compiler_defines,__s390x__ __x86_64__),)
target_hot_folders := $(filter-out profile,$(target_hot_folders))
target_cold_files += base/sigbus base/sort tasks/dso tasks/mappings \
	$(addprefix perfdata/,chunks deferred reader record stream)
endif
ifneq ($(call compiler_defines,__s390x__),)
target_size_flags := $(or $(call if_supported,-flto=auto),$(call if_supported,-flto))
endif
ifneq ($(call compiler_defines,__i386__),)
# i386 has the longest code after PowerPC, and large unwind tables.
target_hot_folders =
# gcc notes that gcc 10 aligned 64-bit atomics otherwise, which is nothing to a whole program.
target_flags += -Wno-psabi
endif
# With their large pages, making a part of the data read-only pads the file by up to 1 MiB.
ifneq ($(call compiler_defines,__powerpc__ __sparc__),)
target_link_flags += -Wl,-z,norelro
endif

replace_if_changed = cmp -s $@.new $@ && rm $@.new || mv $@.new $@

target-program: $(target_folder)/afar
	@echo "$<: $$(wc -c <$<) bytes"

$(target_folder)/afar: $(target_folder)/afar.debug
	@$(target_strip) -o $@.new $<
	@size=$$(wc -c <$@.new); [ $$size -le $(TARGET_SIZE_LIMIT) ] || \
		{ echo "$@.new has $$size bytes, more than TARGET_SIZE_LIMIT=$(TARGET_SIZE_LIMIT)" >&2; exit 1; }
	@mv $@.new $@

$(target_folder)/afar.debug: $(target_objects) $(target_folder)/board_features.h $(wildcard mk/*.ld)
	@$(target_linker) $(for_size) $(target_size_flags) $(target_link_flags) $(TARGET_LDFLAGS) \
		-o $@ $(target_objects) $(target_libraries)

# Several SDKs may share a folder, so all is built again when the tools or their flags change.
$(target_folder)/tools: export tools = $(target_compiler) $(TARGET_CFLAGS); $(target_linker) $(TARGET_LDFLAGS); $(target_strip)
$(target_folder)/tools: always
	@mkdir -p $(@D)
	@printf '%s\n' "$$tools" >$@.new
	@$(replace_if_changed)

# It is replaced only when FEATURES has changed, since that compiles its users again.
$(target_folder)/board_features.h: always
	$(foreach name,$(filter-out $(board_features),$(FEATURES)), \
		$(error FEATURES: a board cannot have "$(name)"; choose from: $(sort $(board_features))))
	$(if $(filter probe_points,$(FEATURES)),$(if $(filter probe,$(FEATURES)),, \
		$(error FEATURES: probe_points needs probe)))
	@mkdir -p $(@D)
	@printf '#define WITH_%s %s\n' $(foreach name,$(sort $(core_features) $(board_features) $(desk_features)), \
		$(name) $(if $(filter $(name),$(core_features) $(FEATURES)),1,0)) >$@.new
	@$(replace_if_changed)

$(target_folder)/objects/%.o: src/%.c cmake/flags.txt VERSION mk/target.mk $(target_folder)/tools \
		| $(target_folder)/board_features.h
	@mkdir -p $(@D)
	@$(target_compiler) $(target_flags) $(target_level) $(target_size_flags) $(TARGET_CFLAGS) -MMD -MP -c -o $@ $<

-include $(wildcard $(target_objects:.o=.d))
endif
