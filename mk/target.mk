# The board build: one static program, from nothing but make and a cross compiler.
#   make target CROSS=arm-linux-gnueabihf-     build/arm-linux-gnueabihf/afar
# Without CROSS it is for this machine, in build/static/. afar.debug beside it keeps the symbols.

include mk/features.mk

CROSS ?=
TARGET_CFLAGS ?=
TARGET_LDFLAGS ?=
TARGET_SIZE_LIMIT ?= 2097152

# A CC from the environment is usually this machine's compiler, so only the command line's counts.
target_cc = $(if $(filter command line,$(origin CC)),$(CC),$(if $(shell command -v ccache),ccache )$(CROSS)gcc)
target_folder = $(BUILD)/$(or $(patsubst %-,%,$(notdir $(CROSS))),static)
files_of = $(wildcard $(addprefix src/,$(filter %.c,$1) $(addsuffix /*.c,$(filter-out %.c,$1))))
target_sources = $(filter-out $(call files_of,$(desk_sources)), \
	$(sort $(call files_of,$(core_sources) $(foreach feature,$(FEATURES),$(sources.$(feature))))))
target_objects = $(target_sources:src/%.c=$(target_folder)/objects/%.o)
target_flags := -std=gnu17 -Isrc -DAFAR_BOARD $(shell cat cmake/flags.txt) -DNDEBUG -DAFAR_VERSION=\"$(shell cat VERSION)\" \
	-fno-pie -ffunction-sections -fdata-sections -pthread
# Only the code that runs for each sample is built for speed. The rest is built for size.
target_hot_folders = base record perfdata profile tasks unwind
# These do not run while recording, so their unwind tables are left out.
target_desk_folders = archive probe rewrite stacks tracepoint views
top_folder = $(firstword $(subst /, ,$*))
target_level = $(if $(filter $(target_hot_folders),$(top_folder)),-O2,-Os) \
	$(if $(filter $(target_desk_folders),$(top_folder)),-fno-asynchronous-unwind-tables)
# On 64-bit PowerPC the C library alone takes over half of the limit. Its stacks have a back
# chain, so they can be walked without tables.
ifneq ($(findstring powerpc64,$(CROSS)),)
target_level = -Os -flto=auto -mtraceback=no -fno-asynchronous-unwind-tables
endif
# With their large pages, making a part of the data read-only pads the file by up to 1 MiB.
ifneq ($(findstring powerpc,$(CROSS))$(findstring sparc,$(CROSS)),)
target_link_flags = -Wl,-z,norelro
endif
# Some 32-bit processors leave 64-bit atomics to libatomic, which comes with the compiler.
target_libraries = -lm $(shell $(target_cc) -print-file-name=libatomic.a | grep ^/)

.PHONY: target target-program always

# The Makefile runs one recipe at a time, so this file is read again on its own.
target:
	@$(MAKE) --no-print-directory -f mk/target.mk BUILD=$(BUILD) \
		$(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN)) target-program

target-program: $(target_folder)/afar
	@echo "$<: $$(wc -c <$<) bytes"

$(target_folder)/afar: $(target_folder)/afar.debug
	@$(CROSS)strip -o $@.new $<
	@size=$$(wc -c <$@.new); [ $$size -le $(TARGET_SIZE_LIMIT) ] || \
		{ echo "$@.new has $$size bytes, more than TARGET_SIZE_LIMIT=$(TARGET_SIZE_LIMIT)" >&2; exit 1; }
	@mv $@.new $@

$(target_folder)/afar.debug: $(target_objects) $(target_folder)/board_features.h
	@$(target_cc) $(target_level) -static -no-pie -pthread -Wl,--gc-sections,--build-id $(target_link_flags) \
		$(TARGET_LDFLAGS) -o $@ $(target_objects) $(target_libraries)

# It is replaced only when FEATURES has changed, since that compiles its users again.
$(target_folder)/board_features.h: always
	$(foreach name,$(filter-out $(board_features),$(FEATURES)), \
		$(error FEATURES: a board cannot have "$(name)"; choose from: $(sort $(board_features))))
	$(if $(filter probe_points,$(FEATURES)),$(if $(filter probe,$(FEATURES)),, \
		$(error FEATURES: probe_points needs probe)))
	@mkdir -p $(@D)
	@printf '#define WITH_%s %s\n' $(foreach name,$(sort $(core_features) $(board_features) $(desk_features)), \
		$(name) $(if $(filter $(name),$(core_features) $(FEATURES)),1,0)) >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(target_folder)/objects/%.o: src/%.c cmake/flags.txt VERSION mk/target.mk | $(target_folder)/board_features.h
	@mkdir -p $(@D)
	@$(target_cc) $(target_flags) -I$(target_folder) $(target_level) $(TARGET_CFLAGS) -MMD -MP -c -o $@ $<

-include $(wildcard $(target_objects:.o=.d))
