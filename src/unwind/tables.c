#include "unwind/tables.h"

#define PPC64_ABI_VERSION_MASK 3

static const char *const section_names[] = { ".eh_frame", ".debug_frame" };

static u64 entry_address(const struct unwind_tables *tables)
{
	const struct elf_file *elf = tables->elf;

	if (!elf->arch->has_function_descriptors || (elf->flags & PPC64_ABI_VERSION_MASK) == 2 ||
	    !elf->entry)
		return arch_code_address(elf->arch, elf->entry);

	/* In ELFv1 it is the address of a function descriptor. */
	struct cursor descriptor =
		cursor_over(tables_code(tables, elf->entry).code, elf->big_endian);

	return cursor_u64(&descriptor);
}

static void find_stub_sections(struct unwind_tables *tables)
{
	static const char *const names[ARRAY_SIZE(tables->stub_sections)] = {
		".plt", ".iplt", ".plt.got", ".plt.sec", ".plt.bnd",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct elf_section *section = elf_find_section(tables->elf, names[i]);

		if (section && section->flags & SHF_EXECINSTR)
			tables->stub_sections[i] = section;
	}
}

static void find_text(struct unwind_tables *tables)
{
	array_for_each(segment, tables->elf->segments, tables->elf->segment_count) {
		if (segment->type == PT_LOAD && segment->flags & PF_X) {
			tables->text_address = segment->address;
			tables->text = elf_bytes_at(tables->elf, segment->address);
			return;
		}
	}
}

struct unwind_tables *unwind_tables_new(const struct binary *binary, struct warnings *warnings)
{
	struct unwind_tables *tables = NEW(struct unwind_tables);

	tables->binary = binary;
	tables->warnings = warnings;
	tables->elf = binary->image ? binary->image : binary->debug;
	if (!tables->elf)
		return tables;
	tables->entry = entry_address(tables);
	tables->is_program =
		tables->elf->type == ET_EXEC || elf_find_segment(tables->elf, PT_INTERP);
	if (binary->image) {
		tables->exidx = exidx_table_of(binary->image);
		find_stub_sections(tables);
		find_text(tables);
	}
	return tables;
}

void unwind_tables_free(struct unwind_tables *tables)
{
	if (!tables)
		return;
	vec_free(&tables->eh_frame.table.index);
	vec_free(&tables->debug_frame.table.index);
	vec_free(&tables->bounds.functions);
	shared_map_free(&tables->rules);
	interner_free(&tables->distinct_rules);
	shared_map_free(&tables->frame_builders);
	free(tables);
}

static struct cfi_section section_of(const struct elf_file *elf, u64 address, struct bytes bytes)
{
	return (struct cfi_section){
		.bytes = bytes,
		.address = address,
		.big_endian = elf->big_endian,
		.address_size = elf->is_64_bit ? 8 : 4,
	};
}

/* Through the program headers, which a file stripped of its section headers still has. */
static void load_through_header(const struct elf_file *elf, struct cfi_table *table)
{
	const struct elf_segment *segment = elf_find_segment(elf, PT_GNU_EH_FRAME);
	u64 address;

	if (!segment)
		return;

	struct cfi_section header =
		section_of(elf, segment->address, elf_bytes_at(elf, segment->address));

	if (cfi_index_from_header(table, &header, &address))
		table->section = section_of(elf, address, elf_bytes_at(elf, address));
}

static struct error *load(struct cfi_source *source, const struct binary *binary,
			  enum cfi_kind kind)
{
	const char *name = section_names[kind];
	const struct elf_section *section = NULL;
	struct cfi_table *table = &source->table;

	if (binary->image) {
		source->elf = binary->image;
		section = elf_find_section(binary->image, name);
		if (kind == CFI_EH_FRAME)
			load_through_header(binary->image, table);
	}
	if (table->search_table.size)
		return NULL;
	if (!section && !table->section.bytes.size && binary->debug) {
		source->elf = binary->debug;
		section = elf_find_section(binary->debug, name);
	}
	if (section) {
		struct bytes bytes;

		TRY(elf_section_bytes(source->elf, section, &bytes));
		table->section = section_of(source->elf, section->address, bytes);
		table->section.is_debug_frame = kind == CFI_DEBUG_FRAME;
	}
	return error_wrap(cfi_index_by_scanning(table), "%s: %s", source->elf->path, name);
}

static void warn_of_malformed(struct unwind_tables *tables, const struct elf_file *elf,
			      const char *section)
{
	warnings_add(tables->warnings, "%s: %s has a malformed entry, so some stacks may end early",
		     elf->path, section);
}

static const struct cfi_source *loaded_source(struct unwind_tables *tables, enum cfi_kind kind)
{
	struct cfi_source *source = kind == CFI_EH_FRAME ? &tables->eh_frame : &tables->debug_frame;

	if (once_begin(&source->loaded)) {
		warnings_add_error(tables->warnings, load(source, tables->binary, kind));
		once_end(&source->loaded);
	}
	return source;
}

bool tables_cfi_row(struct unwind_tables *tables, enum cfi_kind kind, const struct unwind_abi *abi,
		    u64 address, struct cfi_row *row, struct function_range *function)
{
	const struct cfi_source *source = loaded_source(tables, kind);
	struct fde fde;
	enum cfi_result result = cfi_find(&source->table, address, &fde);

	if (result == CFI_FOUND && cfi_row_at(&fde, abi, address, row)) {
		*function = (struct function_range){ fde.start, fde.end, fde_is_blank(&fde) };
		return true;
	}
	if (result != CFI_ABSENT)
		warn_of_malformed(tables, source->elf, section_names[kind]);
	return false;
}

bool tables_exidx_row(struct unwind_tables *tables, u64 address, struct cfi_row *row)
{
	enum cfi_result result = exidx_row_at(&tables->exidx, address, row);

	if (result == CFI_MALFORMED)
		warn_of_malformed(tables, tables->elf, ".ARM.exidx");
	return result == CFI_FOUND;
}

u64 tables_function_end(struct unwind_tables *tables, u64 start)
{
	u64 end = exidx_next_start(&tables->exidx, start);

	for (enum cfi_kind kind = CFI_EH_FRAME; kind <= CFI_DEBUG_FRAME; kind++) {
		const struct cfi_table *table = &loaded_source(tables, kind)->table;
		struct fde fde;
		u64 limit = cfi_find(table, start, &fde) == CFI_FOUND
				    ? fde.end
				    : cfi_next_start(table, start);

		end = MIN(end, limit);
	}
	return end;
}

struct code_position tables_code(const struct unwind_tables *tables, u64 address)
{
	const struct elf_file *image = tables->binary->image;
	struct code_position at = { .address = address,
				    .big_endian = tables->elf->big_endian,
				    .elf_flags = tables->elf->flags };

	if (!image)
		return at;

	const u64 in_text = address - LOOK_BEHIND - tables->text_address;
	struct bytes earlier = likely(in_text < tables->text.size)
				       ? (struct bytes){ tables->text.data + in_text,
							 tables->text.size - (size_t)in_text }
				       : elf_bytes_at(image, address - LOOK_BEHIND);

	if (earlier.size >= LOOK_BEHIND) {
		at.behind = LOOK_BEHIND;
		at.code = (struct bytes){ earlier.data + LOOK_BEHIND, earlier.size - LOOK_BEHIND };
	} else {
		at.code = elf_bytes_at(image, address);
	}
	return at;
}

const struct elf_section *tables_stub_section(const struct unwind_tables *tables, u64 address)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables->stub_sections); i++) {
		const struct elf_section *section = tables->stub_sections[i];

		if (section && address - section->address < section->size)
			return section;
	}
	return NULL;
}
