#include "record/names/live_kernel.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/sort.h"
#include "finder/cache_store.h"
#include "finder/finder.h"
#include "record/machine.h"
#include "record/names/kallsyms_scan.h"
#include "record/names/packed_symbols.h"
#include "record/synthesis.h"
#include "sys/kernel_file.h"
#include "sys/perf_event.h"
#include "tasks/mappings.h"

#define KALLSYMS_LIMIT (256 * MIB)
#define LARGEST_COPIED_FUNCTION MIB
#define RECENT_HITS 4096
#define KSYMBOL_IS_BPF 1

/* The kernel's image, or one load of a module. */
struct kernel_part {
	const char *name; /* as mapped */
	u64 start, size, listed_size;
	struct build_id build_id;
	struct packed_symbols symbols;
	struct map hit_starts;
	struct encoder hits;  /* as an attachment has them */
	size_t hits_attached; /* the bytes of that which supplements have had */
	bool is_new, is_mapped;
	bool relies_on_list; /* of build ids, since its record has none */
};

struct loaded_module {
	u64 start;
	struct kernel_part *part;
};

typedef VEC(struct loaded_module) module_list;

struct live_kernel {
	struct warnings *warnings;
	const struct arch *arch;
	enum kernel_symbols wanted;
	const char *reference; /* the symbol that the image starts at; NULL if there are none */
	struct kernel_part image;
	VEC(struct kernel_part *) parts; /* the image, then every module that was ever seen */
	bool has_new_hits;
	u64 text_end;       /* 0 if no symbol tells */
	module_list loaded; /* by address */
	VEC(struct ksymbol_fields) bpf_programs;
	u64 recent_hits[RECENT_HITS];
	struct arena arena;
};

static bool is_named(const struct symbol_entry *entry, const char *name)
{
	return entry->length == strlen(name) && !memcmp(entry->name, name, entry->length);
}

static void note_image_bounds(struct live_kernel *kernel, const struct symbol_entry *entry)
{
	if (is_named(entry, "_etext")) {
		kernel->text_end = entry->start;
	} else if (is_named(entry, "_text") || (!kernel->reference && is_named(entry, "_stext"))) {
		kernel->reference = is_named(entry, "_text") ? "_text" : "_stext";
		kernel->image.start = entry->start;
	}
}

/* Empty for data that no sample can point at. */
static struct bytes name_to_keep(const struct live_kernel *kernel, const struct symbol_table *table,
				 u32 first)
{
	const struct symbol_entry *entries = table->entries.items;
	bool is_wanted = kernel->wanted == KERNEL_SYMBOLS_ALL;

	for (size_t i = first; i < table->entries.count && entries[i].start == entries[first].start;
	     i++)
		is_wanted |= !!(entries[i].traits & SYMBOL_TYPED);
	return is_wanted ? symbol_table_name(table, first) : (struct bytes){ 0 };
}

static void take_image_symbol(struct live_kernel *kernel, const struct symbol_table *aliases)
{
	struct kernel_part *image = &kernel->image;
	u64 start = aliases->entries.items[0].start;

	vec_for_each(alias, &aliases->entries)
		note_image_bounds(kernel, alias);
	packed_symbols_add(&image->symbols, start, name_to_keep(kernel, aliases, 0));
	image->size = (kernel->text_end ?: kallsyms_guessed_end(start)) - image->start;
}

static void take_module_symbols(const struct live_kernel *kernel, struct kernel_part *part,
				struct symbol_table *table)
{
	vec_keep(entry, &table->entries, entry->start - part->start < part->size);
	vec_for_each(entry, &table->entries)
		entry->end = part->start + part->size;
	symbol_table_finish(table);
	vec_for_each(range, &table->ranges)
		packed_symbols_add(&part->symbols, range->start,
				   range->entry == NO_SYMBOL_ENTRY
					   ? (struct bytes){ 0 }
					   : name_to_keep(kernel, table, range->entry));
	packed_symbols_finish(&part->symbols);
}

/* Those that are loaded later come as records from the kernel. */
static void take_bpf_programs(struct live_kernel *kernel, struct symbol_table *table)
{
	vec_for_each(entry, &table->entries)
		entry->end = kallsyms_guessed_end(entry->start);
	symbol_table_finish(table);
	vec_for_each(entry, &table->entries)
		vec_push(&kernel->bpf_programs,
			 (struct ksymbol_fields){
				 entry->start, (u32)(entry->end - entry->start), KSYMBOL_IS_BPF,
				 .name = arena_text(&kernel->arena, entry->name, entry->length) });
}

static void take_symbols(void *context, const char *module, struct symbol_table *run)
{
	struct live_kernel *kernel = context;

	if (kernel->image.is_new && !*module)
		take_image_symbol(kernel, run);
	else if (kernel->image.is_new && !strcmp(module, "[bpf]"))
		take_bpf_programs(kernel, run);
	for (size_t i = 0; *module && i < kernel->loaded.count; i++) {
		struct kernel_part *part = kernel->loaded.items[i].part;

		if (part->is_new && !strcmp(part->name, module))
			take_module_symbols(kernel, part, run);
	}
}

/* For the parts that are new. */
static void read_symbols(struct live_kernel *kernel)
{
	struct error *error = kallsyms_scan(KALLSYMS_PATH, take_symbols, kernel);

	if (error && error->system_code)
		warnings_add(kernel->warnings,
			     "%s, so kernel frames will have no names without --vmlinux",
			     error->message);
	else if (error)
		warnings_add(
			kernel->warnings,
			"kernel.kptr_restrict is %" PRId64 " and hides the kernel's addresses, so "
			"its frames will have no names: run `sysctl kernel.kptr_restrict=0`, or "
			"set it to 1 and run as root",
			kernel_setting("kptr_restrict", 0));
	error_free(error);
	vec_for_each(part, &kernel->parts)
		(*part)->is_new = false;
}

static struct build_id module_build_id(const char *mapped_name)
{
	AUTO_FREE char *name = kernel_module_name(mapped_name);

	return running_module_build_id(name);
}

/* A module that was rebuilt often comes back at the same address. */
static struct kernel_part *find_loaded(const struct live_kernel *kernel, const char *name,
				       u64 start, u64 size)
{
	size_t count = vec_count_keys_up_to(&kernel->loaded, start);
	struct kernel_part *part = count ? kernel->loaded.items[count - 1].part : NULL;

	if (!part || part->start != start || part->listed_size != size || strcmp(part->name, name))
		return NULL;
	if (!part->hits.out.size || !part->build_id.size)
		return part;

	struct build_id now = module_build_id(name);

	return !now.size || build_id_equal(&now, &part->build_id) ? part : NULL;
}

/* "zram 40960 2 - Live 0xbf000000" */
static struct kernel_part *parse_module(struct live_kernel *kernel, const char *line)
{
	char name[128], mapped_name[sizeof(name) + 2];
	u64 start, size;

	if (sscanf(line, "%127s %" SCNu64 " %*s %*s %*s %" SCNx64, name, &size, &start) != 3 ||
	    !start)
		return NULL;
	snprintf(mapped_name, sizeof(mapped_name), "[%s]", name);

	/* Where a module's stubs come first, readers expect the code's address. */
	s64 code;

	if (kernel->arch && kernel->arch->has_module_stubs_first &&
	    kernel_file_number(&code, "/sys/module/%s/sections/.text", name) &&
	    (u64)code - start < size) {
		size -= (u64)code - start;
		start = (u64)code;
	}

	struct kernel_part *part = find_loaded(kernel, mapped_name, start, size);

	if (part)
		return part;
	part = ARENA_NEW(&kernel->arena, struct kernel_part);
	*part = (struct kernel_part){ arena_strdup(&kernel->arena, mapped_name),
				      start,
				      size,
				      size,
				      module_build_id(mapped_name),
				      .hits = HOST_ENCODER,
				      .is_new = true };
	vec_push(&kernel->parts, part);
	return part;
}

/* Gives whether any is new. The new ones have no symbols yet. */
static bool list_modules(struct live_kernel *kernel)
{
	AUTO_FREE char *text = kernel_file_text("/proc/modules");
	module_list loaded = { 0 };
	bool has_new = false;

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		struct kernel_part *part = parse_module(kernel, line);

		if (part)
			vec_push(&loaded, (struct loaded_module){ part->start, part });
		has_new |= part && part->is_new;
	}
	vec_sort_by_key(&loaded);
	/* Since Linux 6.4 the size includes data that lies elsewhere. */
	for (size_t i = 1; i < loaded.count; i++) {
		struct kernel_part *part = loaded.items[i - 1].part;

		part->size = MIN(part->size, loaded.items[i].start - part->start);
	}
	vec_free(&kernel->loaded);
	kernel->loaded = loaded;
	return has_new;
}

struct live_kernel *live_kernel_new(enum kernel_symbols wanted, struct warnings *warnings)
{
	struct live_kernel *kernel = NEW(struct live_kernel);
	struct kernel_part *image = &kernel->image;

	kernel->warnings = warnings;
	kernel->wanted = wanted;
	kernel->arch = machine_arch();
	*image = (struct kernel_part){ KERNEL_NAME, .build_id = running_kernel_build_id(),
				       .hits = HOST_ENCODER, .is_new = true };
	vec_push(&kernel->parts, image);
	if (wanted == KERNEL_SYMBOLS_NONE)
		return kernel;
	list_modules(kernel);
	read_symbols(kernel);
	packed_symbols_finish(&image->symbols);
	if (!kernel->reference) {
		packed_symbols_free(&image->symbols);
		image->size = 0;
		kernel->loaded.count = 0;
	}
	return kernel;
}

static void forget_hits(struct kernel_part *part)
{
	map_free(&part->hit_starts);
	buffer_free(&part->hits.out);
	part->hits_attached = 0;
}

void live_kernel_free(struct live_kernel *kernel)
{
	if (!kernel)
		return;
	vec_for_each(part, &kernel->parts) {
		packed_symbols_free(&(*part)->symbols);
		forget_hits(*part);
	}
	vec_free(&kernel->parts);
	vec_free(&kernel->loaded);
	vec_free(&kernel->bpf_programs);
	arena_free(&kernel->arena);
	free(kernel);
}

static struct mmap_fields mapping_of(const struct kernel_part *part)
{
	return (struct mmap_fields){ .pid = -1,
				     .start = part->start,
				     .size = part->size,
				     .build_id = part->build_id,
				     .protection = PROT_READ | PROT_EXEC,
				     .executable = true,
				     .path = part->name };
}

static void map_new_modules(struct live_kernel *kernel, struct encoder *out,
			    const struct event *event, u64 time)
{
	vec_for_each(module, &kernel->loaded) {
		struct mmap_fields mmap = mapping_of(module->part);

		if (!module->part->is_mapped)
			synthesize_mapping(out, event, CPU_MODE_KERNEL, &mmap, time);
		module->part->is_mapped = true;
	}
	memset(kernel->recent_hits, 0, sizeof(kernel->recent_hits));
}

static void map_briefly(struct kernel_part *part, const struct mmap_fields *mmap,
			struct encoder *out, const struct event *event)
{
	synthesize_short_kernel_mapping(out, event, mmap);
	part->is_mapped = part->relies_on_list = true;
}

void live_kernel_begin(struct live_kernel *kernel, bool lists_build_ids, struct encoder *out,
		       const struct event *event)
{
	AUTO_FREE char *name = xasprintf(KERNEL_NAME "%s", kernel->reference ?: "_text");
	struct mmap_fields mmap = mapping_of(&kernel->image);

	vec_for_each(part, &kernel->parts) {
		forget_hits(*part);
		(*part)->is_mapped = (*part)->relies_on_list = false;
	}
	mmap.path = name;
	mmap.file_offset = mmap.start;
	if (kernel->wanted != KERNEL_SYMBOLS_NONE || !(event->attr.flags & ATTR_EXCLUDE_KERNEL)) {
		if (lists_build_ids)
			map_briefly(&kernel->image, &mmap, out, event);
		else
			synthesize_mapping(out, event, CPU_MODE_KERNEL, &mmap, 0);
	}
	for (size_t i = 0; lists_build_ids && i < kernel->loaded.count; i++) {
		mmap = mapping_of(kernel->loaded.items[i].part);
		map_briefly(kernel->loaded.items[i].part, &mmap, out, event);
	}
	map_new_modules(kernel, out, event, 0);
	vec_for_each(program, &kernel->bpf_programs)
		synthesize_kernel_symbol(out, event, program);
}

bool live_kernel_is_own_code(const struct live_kernel *kernel, u64 address)
{
	return address - kernel->image.start < kernel->image.size;
}

/* Their symbols are read at once, since they may be gone again by the end. */
void live_kernel_look_for_modules(struct live_kernel *kernel, struct encoder *out,
				  const struct event *event, u64 time)
{
	if (!kernel->reference || !list_modules(kernel))
		return;
	read_symbols(kernel);
	map_new_modules(kernel, out, event, time);
}

/* Gives the start of the symbol, or the address itself if it has none. */
static u64 hit_part(struct live_kernel *kernel, struct kernel_part *part, u64 address)
{
	struct packed_symbol symbol;
	struct packed_name name;

	if (!packed_symbols_find(&part->symbols, address, &symbol))
		return address;
	if (map_get(&part->hit_starts, symbol.start))
		return symbol.start;
	map_put(&part->hit_starts, symbol.start, part);
	packed_symbols_name(&part->symbols, &symbol, &name);
	encode_attached_symbol(&part->hits, symbol.start,
			       (u32)MIN(symbol.end - symbol.start, UINT32_MAX),
			       (struct bytes){ name.text, name.size });
	kernel->has_new_hits = true;
	return symbol.start;
}

/* A return address is named after the call before it, which may end another function. */
void live_kernel_hit(struct live_kernel *kernel, u64 address)
{
	u64 *recent = &kernel->recent_hits[hash_add(0, address) & (RECENT_HITS - 1)];

	if (*recent == address)
		return;
	*recent = address;

	size_t count = vec_count_keys_up_to(&kernel->loaded, address);
	struct kernel_part *part = count ? kernel->loaded.items[count - 1].part : NULL;

	if (!part || address - part->start >= part->size)
		part = &kernel->image;
	/* Two bytes back is past the Thumb bit too. */
	for (u64 back = 0; back <= 2; back++)
		back = address - hit_part(kernel, part, address - back);
}

void live_kernel_hit_words(struct live_kernel *kernel, struct bytes fields)
{
	u64 lowest = MIN(kernel->image.start,
			 kernel->loaded.count ? kernel->loaded.items[0].start : UINT64_MAX);
	size_t size = kernel->arch && kernel->arch->word_size == 4 && lowest <= UINT32_MAX ? 4 : 8;

	for (size_t at = 0; kernel->reference && at + size <= fields.size; at += size) {
		u64 word = size == 8 ? load_u64(fields.data + at, HOST_BIG_ENDIAN)
				     : load_u32(fields.data + at, HOST_BIG_ENDIAN);

		if (word >= lowest)
			live_kernel_hit(kernel, word);
	}
}

/* The list goes by name, so a module's later build must not stand in for the one that needs it. */
static bool is_name_taken(const struct live_kernel *kernel, const struct kernel_part *part)
{
	vec_for_each(other, &kernel->parts)
		if ((*other)->relies_on_list && !strcmp((*other)->name, part->name))
			return (*other)->hits.out.size &&
			       !build_id_equal(&(*other)->build_id, &part->build_id);
	return false;
}

static void list_build_id(const struct kernel_part *part, struct encoder *out)
{
	if (part->build_id.size)
		encode_build_id_entry(out, &(struct build_id_entry){ part->name, part->build_id, -1,
								     CPU_MODE_KERNEL });
}

void live_kernel_list_loaded(const struct live_kernel *kernel, bool with_modules,
			     struct encoder *out)
{
	list_build_id(&kernel->image, out);
	for (size_t i = 0; with_modules && i < kernel->loaded.count; i++)
		list_build_id(kernel->loaded.items[i].part, out);
}

void live_kernel_list_build_ids(const struct live_kernel *kernel, bool all, struct encoder *out)
{
	vec_for_each(each, &kernel->parts) {
		const struct kernel_part *part = *each;

		if ((all || part->hits.out.size || part == &kernel->image) &&
		    !is_name_taken(kernel, part))
			list_build_id(part, out);
	}
}

static void attach_hits(const struct kernel_part *part, size_t from, struct encoder *attachments)
{
	struct bytes hits = encoder_bytes(&part->hits);

	if (from < hits.size)
		encode_attachment(attachments,
				  &(struct attachment){ ATTACHMENT_KERNEL_SYMBOLS,
							part->start,
							part->build_id,
							part->name,
							{ hits.data + from, hits.size - from } });
}

void live_kernel_attach(const struct live_kernel *kernel, struct encoder *attachments)
{
	vec_for_each(part, &kernel->parts)
		attach_hits(*part, 0, attachments);
}

/* Of the functions that start below `end`. */
static void attach_code(const struct kernel_part *part, u64 end, const struct kcore *kcore,
			struct encoder *attachments)
{
	CLEANUP(encoder_free) struct encoder content = HOST_ENCODER;
	struct cursor hits = cursor_over(encoder_bytes(&part->hits), HOST_BIG_ENDIAN);

	for (struct attached_symbol symbol; attached_symbol_next(&hits, &symbol);) {
		if (symbol.start < part->start || symbol.start >= end)
			continue;

		u32 size = (u32)MIN(MIN(symbol.size, LARGEST_COPIED_FUNCTION), end - symbol.start);
		AUTO_FREE u8 *code = xmalloc(size + 1);

		if (!kcore_read(kcore, symbol.start, code, size))
			continue;
		encode_u64(&content, symbol.start);
		encode_u32(&content, size);
		encode_bytes(&content, (struct bytes){ code, size });
	}
	if (content.out.size)
		encode_attachment(attachments,
				  &(struct attachment){ ATTACHMENT_KERNEL_CODE, part->start,
							part->build_id, part->name,
							encoder_bytes(&content) });
}

/* The kernel's data must not leak, so nothing is taken where it cannot be told from code. */
void live_kernel_attach_code(struct live_kernel *kernel, const struct kcore *kcore,
			     struct encoder *attachments)
{
	const bool hits_are_code = kernel->wanted == KERNEL_SYMBOLS_OF_CODE;

	attach_code(&kernel->image,
		    hits_are_code ? kernel->text_end ?: UINT64_MAX : kernel->text_end, kcore,
		    attachments);
	if (!hits_are_code || !kernel->reference)
		return;
	/* Something else may lie where an unloaded module was. */
	if (list_modules(kernel))
		read_symbols(kernel);
	vec_for_each(module, &kernel->loaded)
		attach_code(module->part, module->start + module->part->size, kcore, attachments);
}

void live_kernel_attach_new(struct live_kernel *kernel, struct encoder *attachments)
{
	kernel->has_new_hits = false;
	vec_for_each(part, &kernel->parts) {
		attach_hits(*part, (*part)->hits_attached, attachments);
		(*part)->hits_attached = (*part)->hits.out.size;
	}
}

bool live_kernel_has_new_hits(const struct live_kernel *kernel)
{
	return kernel->has_new_hits;
}

bool live_kernel_has_symbols(const struct live_kernel *kernel)
{
	return kernel->reference;
}

struct error *live_kernel_store(const struct live_kernel *kernel, const char *cache_root)
{
	CLEANUP(file_release) struct file_content text = { 0 };

	if (!kernel->image.hits.out.size || cache_store_has(cache_root, &kernel->image.build_id))
		return NULL;
	TRY(file_read(KALLSYMS_PATH, KALLSYMS_LIMIT, &text));
	return cache_store_add_kallsyms(cache_root, &kernel->image.build_id, text.bytes);
}
