#include "record/live_kernel.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/sort.h"
#include "finder/cache_store.h"
#include "finder/finder.h"
#include "record/machine.h"
#include "record/synthesis.h"
#include "symbols/kallsyms.h"
#include "sys/kernel_file.h"
#include "sys/perf_event.h"
#include "tasks/mappings.h"

#define KALLSYMS_PATH "/proc/kallsyms"
#define KALLSYMS_LIMIT (256 * MIB)
#define RECENT_HITS 4096
#define KSYMBOL_IS_BPF 1

/* The kernel's image, or one load of a module. */
struct kernel_part {
	const char *name; /* as mapped */
	u64 start, size, listed_size;
	struct build_id build_id;
	struct symbol_table symbols;
	bool *is_hit;         /* by range of `symbols` */
	VEC(size_t) new_hits; /* the ranges that no supplement has had */
	bool has_hits, is_mapped;
};

struct loaded_module {
	u64 start;
	struct kernel_part *part;
};

typedef VEC(struct loaded_module) module_list;

struct live_kernel {
	struct warnings *warnings;
	const struct arch *arch;
	struct file_content text;
	const char *reference; /* the symbol that the image starts at; NULL if there are none */
	struct kernel_part image;
	VEC(struct kernel_part *) parts; /* the image, then every module that was ever seen */
	size_t lent_count;
	module_list loaded; /* by address */
	VEC(struct ksymbol_fields) bpf_programs;
	u64 recent_hits[RECENT_HITS];
	struct arena arena;
};

static bool read_symbols(struct file_content *text, struct kallsyms *table,
			 struct warnings *warnings)
{
	struct error *error = file_read(KALLSYMS_PATH, KALLSYMS_LIMIT, text)
				      ?: kallsyms_parse(KALLSYMS_PATH, text->bytes, table);

	if (error && error->system_code)
		warnings_add(warnings, "%s, so kernel frames will have no names without --vmlinux",
			     error->message);
	else if (error)
		warnings_add(
			warnings,
			"kernel.kptr_restrict is %" PRId64 " and hides the kernel's addresses, so "
			"its frames will have no names: run `sysctl kernel.kptr_restrict=0`, or "
			"set it to 1 and run as root",
			kernel_setting("kptr_restrict", 0));
	error_free(error);
	return !error;
}

static void finish_part(struct live_kernel *kernel, struct kernel_part *part)
{
	part->is_hit = arena_alloc(&kernel->arena, part->symbols.ranges.count + 1);
	vec_push(&kernel->parts, part);
}

static const char *symbol_text(struct live_kernel *kernel, const struct symbol_entry *entry)
{
	return arena_text(&kernel->arena, entry->name, entry->length);
}

static void take_module_symbols(struct live_kernel *kernel, struct kernel_part *part,
				const struct kallsyms *table)
{
	u32 id = interner_find(&table->modules, part->name, strlen(part->name));
	u64 end = part->start + part->size;

	vec_for_each(symbol, &table->module_symbols) {
		if (symbol->module != id)
			continue;

		struct symbol_entry entry = symbol->entry;
		bool is_inside = entry.start - part->start < part->size;

		entry.name = symbol_text(kernel, &entry);
		entry.end = MIN(entry.end, is_inside ? end : kallsyms_guessed_end(entry.start));
		vec_push(&part->symbols.entries, entry);
	}
	symbol_table_finish(&part->symbols);
	finish_part(kernel, part);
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
	if (!part->has_hits || !part->build_id.size)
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
	*part = (struct kernel_part){ arena_strdup(&kernel->arena, mapped_name), start, size, size,
				      module_build_id(mapped_name) };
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
		has_new |= part && !part->is_hit;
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

static void take_new_modules(struct live_kernel *kernel, const struct kallsyms *table)
{
	vec_for_each(module, &kernel->loaded)
		if (!module->part->is_hit)
			take_module_symbols(kernel, module->part, table);
}

/* Those that are loaded later come as records from the kernel. */
static void take_bpf_programs(struct live_kernel *kernel, const struct kallsyms *table)
{
	u32 id = interner_find(&table->modules, "[bpf]", strlen("[bpf]"));

	vec_for_each(symbol, &table->module_symbols) {
		const struct symbol_entry *entry = &symbol->entry;
		u64 end = MIN(entry->end, kallsyms_guessed_end(entry->start));

		if (symbol->module == id)
			vec_push(&kernel->bpf_programs,
				 (struct ksymbol_fields){ entry->start, (u32)(end - entry->start),
							  KSYMBOL_IS_BPF,
							  .name = symbol_text(kernel, entry) });
	}
}

static void take_image(struct live_kernel *kernel, struct kallsyms *table)
{
	struct kernel_part *image = &kernel->image;
	u64 end;

	if (kallsyms_address(table, "_text", &image->start))
		kernel->reference = "_text";
	else if (kallsyms_address(table, "_stext", &image->start))
		kernel->reference = "_stext";
	else
		return;
	if (!kallsyms_address(table, "_etext", &end))
		end = vec_last(&table->core.entries).end;
	image->size = end - image->start;
	image->symbols = table->core;
	table->core = (struct symbol_table){ 0 };
}

struct live_kernel *live_kernel_new(bool is_sampled, struct warnings *warnings)
{
	struct live_kernel *kernel = NEW(struct live_kernel);
	CLEANUP(kallsyms_free) struct kallsyms table = { 0 };

	kernel->warnings = warnings;
	kernel->arch = machine_arch();
	kernel->image = (struct kernel_part){ KERNEL_NAME, .build_id = running_kernel_build_id() };
	if (is_sampled && read_symbols(&kernel->text, &table, warnings))
		take_image(kernel, &table);
	finish_part(kernel, &kernel->image);
	if (kernel->reference && list_modules(kernel))
		take_new_modules(kernel, &table);
	take_bpf_programs(kernel, &table);
	return kernel;
}

void live_kernel_free(struct live_kernel *kernel)
{
	if (!kernel)
		return;
	vec_for_each(part, &kernel->parts) {
		symbol_table_free(&(*part)->symbols);
		vec_free(&(*part)->new_hits);
	}
	vec_free(&kernel->parts);
	vec_free(&kernel->loaded);
	vec_free(&kernel->bpf_programs);
	file_release(&kernel->text);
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

void live_kernel_begin(struct live_kernel *kernel, struct encoder *out, const struct event *event)
{
	AUTO_FREE char *name = xasprintf(KERNEL_NAME "%s", kernel->reference ?: "_text");
	struct mmap_fields mmap = mapping_of(&kernel->image);

	vec_for_each(each, &kernel->parts) {
		struct kernel_part *part = *each;

		part->has_hits = part->is_mapped = false;
		memset(part->is_hit, 0, part->symbols.ranges.count);
		part->new_hits.count = 0;
	}
	mmap.path = name;
	mmap.file_offset = mmap.start;
	if (kernel->text.bytes.data || !(event->attr.flags & ATTR_EXCLUDE_KERNEL))
		synthesize_mapping(out, event, CPU_MODE_KERNEL, &mmap, 0);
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
	CLEANUP(file_release) struct file_content text = { 0 };
	CLEANUP(kallsyms_free) struct kallsyms table = { 0 };

	if (!kernel->reference || !list_modules(kernel))
		return;
	read_symbols(&text, &table, kernel->warnings);
	take_new_modules(kernel, &table);
	map_new_modules(kernel, out, event, time);
}

static void hit_part(struct kernel_part *part, u64 address)
{
	size_t count = vec_count_keys_up_to(&part->symbols.ranges, address), range = count - 1;

	if (!count || part->is_hit[range] ||
	    part->symbols.ranges.items[range].entry == NO_SYMBOL_ENTRY)
		return;
	part->has_hits = part->is_hit[range] = true;
	vec_push(&part->new_hits, range);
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
	hit_part(part, address);
	hit_part(part, address - 1);
	hit_part(part, address - 2); /* past the Thumb bit too */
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

void live_kernel_list_build_ids(const struct live_kernel *kernel, bool all, struct encoder *out)
{
	vec_for_each(each, &kernel->parts) {
		const struct kernel_part *part = *each;

		if (part->build_id.size && (all || part->has_hits || part == &kernel->image))
			encode_build_id_entry(out,
					      &(struct build_id_entry){ part->name, part->build_id,
									-1, CPU_MODE_KERNEL });
	}
}

static void encode_symbol(const struct symbol_table *table, size_t index, struct encoder *content)
{
	const struct symbol_range *range = &table->ranges.items[index];

	if (index + 1 == table->ranges.count || range->entry == NO_SYMBOL_ENTRY)
		return;

	struct bytes name = symbol_table_name(table, range->entry);
	u64 size = range[1].start - range->start;

	if (name.size)
		encode_attached_symbol(content, range->start, (u32)MIN(size, UINT32_MAX), name);
}

static void encode_symbols(const struct kernel_part *part, bool all, struct encoder *content)
{
	for (size_t i = 0; i < part->symbols.ranges.count; i++)
		if (all || part->is_hit[i])
			encode_symbol(&part->symbols, i, content);
}

static void attach_symbols(const struct kernel_part *part, const struct encoder *content,
			   struct encoder *attachments)
{
	if (content->out.size)
		encode_attachment(attachments,
				  &(struct attachment){ ATTACHMENT_KERNEL_SYMBOLS, part->start,
							part->build_id, part->name,
							encoder_bytes(content) });
}

void live_kernel_attach(const struct live_kernel *kernel, bool all, struct encoder *attachments)
{
	vec_for_each(part, &kernel->parts) {
		CLEANUP(encoder_free) struct encoder content = HOST_ENCODER;

		encode_symbols(*part, all, &content);
		attach_symbols(*part, &content, attachments);
	}
}

void live_kernel_attach_new(struct live_kernel *kernel, struct encoder *attachments)
{
	vec_for_each(each, &kernel->parts) {
		CLEANUP(encoder_free) struct encoder content = HOST_ENCODER;
		struct kernel_part *part = *each;

		vec_for_each(range, &part->new_hits)
			encode_symbol(&part->symbols, *range, &content);
		part->new_hits.count = 0;
		attach_symbols(part, &content, attachments);
	}
}

void live_kernel_lend(struct live_kernel *kernel, struct attachments *attachments,
		      struct arena *arena)
{
	while (kernel->lent_count < kernel->parts.count) {
		CLEANUP(encoder_free) struct encoder content = HOST_ENCODER;
		const struct kernel_part *part = kernel->parts.items[kernel->lent_count++];

		encode_symbols(part, true, &content);

		struct bytes kept = { arena_copy(arena, buffer_text(&content.out),
						 content.out.size),
				      content.out.size };

		vec_push(&attachments->all,
			 (struct attachment){ ATTACHMENT_KERNEL_SYMBOLS, part->start,
					      part->build_id, part->name, kept });
	}
}

struct error *live_kernel_store(const struct live_kernel *kernel, const char *cache_root)
{
	if (!kernel->image.has_hits || cache_store_has(cache_root, &kernel->image.build_id))
		return NULL;
	return cache_store_add_kallsyms(cache_root, &kernel->image.build_id, kernel->text.bytes);
}
