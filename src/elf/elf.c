/* The file header, the tables of sections and segments, and the build id. */
#include "elf/elf.h"
#include "base/alloc.h"
#include "base/text.h"
#include "compression/decompress.h"

#define UNPACKED_FILE_LIMIT (1024 * MIB)

struct header_table {
	u64 offset, count;
	u16 entry_size;
};

struct elf_layout {
	struct header_table sections, segments;
	u32 names_index;
};

static u64 read_word(const struct elf_file *elf, struct cursor *cursor)
{
	return cursor_uint(cursor, elf_word_size(elf));
}

static struct error *read_header(struct elf_file *elf, struct elf_layout *layout)
{
	static const struct arch unknown;
	const u8 *ident = elf->bytes.data;

	if (elf->bytes.size < EI_NIDENT || memcmp(ident, ELFMAG, SELFMAG))
		return error_new("%s: not an ELF file", elf->path);
	if (ident[EI_CLASS] != ELFCLASS32 && ident[EI_CLASS] != ELFCLASS64)
		return error_at(elf->path, EI_CLASS, "unknown ELF class %u", ident[EI_CLASS]);
	if (ident[EI_DATA] != ELFDATA2LSB && ident[EI_DATA] != ELFDATA2MSB)
		return error_at(elf->path, EI_DATA, "unknown ELF byte order %u", ident[EI_DATA]);
	elf->is_64_bit = ident[EI_CLASS] == ELFCLASS64;
	elf->big_endian = ident[EI_DATA] == ELFDATA2MSB;

	struct cursor cursor = cursor_over(elf->bytes, elf->big_endian);

	cursor_skip(&cursor, EI_NIDENT);
	elf->type = cursor_u16(&cursor);
	elf->machine = cursor_u16(&cursor);
	elf->arch = arch_by_elf_machine(elf->machine, elf->is_64_bit) ?: arch_by_elf_machine(elf->machine, !elf->is_64_bit) ?: &unknown;
	cursor_u32(&cursor); /* version */
	elf->entry = read_word(elf, &cursor);
	layout->segments.offset = read_word(elf, &cursor);
	layout->sections.offset = read_word(elf, &cursor);
	elf->flags = cursor_u32(&cursor);
	cursor_u16(&cursor); /* size of this header */
	layout->segments.entry_size = cursor_u16(&cursor);
	layout->segments.count = cursor_u16(&cursor);
	layout->sections.entry_size = cursor_u16(&cursor);
	layout->sections.count = cursor_u16(&cursor);
	layout->names_index = cursor_u16(&cursor);
	if (cursor.failed)
		return error_at(elf->path, elf->bytes.size, "the ELF header is cut short");
	return NULL;
}

static struct error *check_table(const struct elf_file *elf, const struct header_table *place,
				 size_t least_entry_size, const char *what)
{
	struct cursor cursor = cursor_over(elf->bytes, elf->big_endian);

	if (place->entry_size < least_entry_size)
		return error_at(elf->path, place->offset, "%s headers of %u bytes are too small",
				what, place->entry_size);
	cursor_seek(&cursor, place->offset);
	if (!cursor_take_array(&cursor, place->count, place->entry_size) || cursor.failed)
		return error_at(elf->path, place->offset,
				"%" PRIu64 " %s headers run past the end of the file", place->count,
				what);
	return NULL;
}

static struct cursor table_entry(const struct elf_file *elf, const struct header_table *place,
				 u64 index)
{
	struct cursor cursor = cursor_over(elf->bytes, elf->big_endian);

	cursor_seek(&cursor, place->offset + index * place->entry_size);
	return cursor;
}

static struct elf_section read_section(const struct elf_file *elf, const struct elf_layout *layout,
				       u64 index, struct bytes names)
{
	struct cursor cursor = table_entry(elf, &layout->sections, index);
	struct elf_section section = { .name = elf_string(names, cursor_u32(&cursor)) };

	section.type = cursor_u32(&cursor);
	section.flags = read_word(elf, &cursor);
	section.address = read_word(elf, &cursor);
	section.offset = read_word(elf, &cursor);
	section.size = read_word(elf, &cursor);
	section.link = cursor_u32(&cursor);
	section.info = cursor_u32(&cursor);
	section.alignment = read_word(elf, &cursor);
	section.entry_size = read_word(elf, &cursor);
	return section;
}

/* Numbers too large for the file header are kept in section 0. */
static void read_large_numbers(const struct elf_file *elf, struct elf_layout *layout)
{
	struct elf_section first = read_section(elf, layout, 0, (struct bytes){ 0 });

	if (!layout->sections.count)
		layout->sections.count = first.size;
	if (layout->names_index == SHN_XINDEX)
		layout->names_index = first.link;
	if (layout->segments.count == PN_XNUM)
		layout->segments.count = first.info;
}

static void place_relocatable_sections(const struct elf_file *elf, struct elf_section *sections)
{
	struct elf_section *text = NULL;

	for (size_t i = 0; i < elf->section_count && !text; i++)
		if (!strcmp(sections[i].name, ".text"))
			text = &sections[i];

	u64 next = text ? text->size : 0;

	for (struct elf_section *section = sections; section < sections + elf->section_count;
	     section++) {
		section->address = 0;
		if (section == text || !(section->flags & SHF_ALLOC))
			continue;
		section->address = ROUND_UP(next, MAX(section->alignment, 1));
		next = section->address + section->size;
	}
}

static struct error *read_sections(struct elf_file *elf, struct elf_layout *layout)
{
	struct bytes names = { 0 };

	if (!layout->sections.offset)
		return NULL;
	read_large_numbers(elf, layout);
	TRY(check_table(elf, &layout->sections,
			elf->is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr), "section"));
	if (!layout->sections.count)
		return NULL;
	if (layout->names_index < layout->sections.count) {
		struct elf_section table = read_section(elf, layout, layout->names_index, names);

		names = elf_string_table(elf_file_range(elf, table.offset, table.size));
	}
	elf->section_count = (size_t)layout->sections.count;

	struct elf_section *sections = xcalloc(elf->section_count, sizeof(*sections));

	for (size_t i = 0; i < elf->section_count; i++)
		sections[i] = read_section(elf, layout, i, names);
	if (elf->type == ET_REL)
		place_relocatable_sections(elf, sections);
	elf->sections = sections;
	elf->prepared = xcalloc(elf->section_count, sizeof(*elf->prepared));
	return NULL;
}

static struct elf_segment read_segment(const struct elf_file *elf, struct cursor cursor)
{
	struct elf_segment segment = { .type = cursor_u32(&cursor) };

	if (elf->is_64_bit)
		segment.flags = cursor_u32(&cursor);
	segment.offset = read_word(elf, &cursor);
	segment.address = read_word(elf, &cursor);
	read_word(elf, &cursor); /* physical address */
	segment.file_size = read_word(elf, &cursor);
	segment.memory_size = read_word(elf, &cursor);
	if (!elf->is_64_bit)
		segment.flags = cursor_u32(&cursor);
	segment.alignment = read_word(elf, &cursor);
	return segment;
}

static struct error *read_segments(struct elf_file *elf, const struct header_table *place)
{
	if (!place->offset || !place->count)
		return NULL;
	TRY(check_table(elf, place, elf->is_64_bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr),
			"program"));
	elf->segment_count = (size_t)place->count;

	struct elf_segment *segments = xcalloc(elf->segment_count, sizeof(*segments));

	for (size_t i = 0; i < elf->segment_count; i++)
		segments[i] = read_segment(elf, table_entry(elf, place, i));
	elf->segments = segments;
	return NULL;
}

static struct bytes find_build_id_note(struct bytes notes, bool big_endian, u64 alignment)
{
	struct cursor cursor = cursor_over(notes, big_endian);
	size_t unit = alignment == 8 ? 8 : 4;

	while (cursor_left(&cursor)) {
		u32 name_size = cursor_u32(&cursor), content_size = cursor_u32(&cursor);
		u32 type = cursor_u32(&cursor);
		struct bytes name = cursor_bytes(&cursor, name_size);

		cursor_seek(&cursor, ROUND_UP(cursor_offset(&cursor), unit));

		struct bytes content = cursor_bytes(&cursor, content_size);

		if (type == NT_GNU_BUILD_ID && name.size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name.data, ELF_NOTE_GNU, name.size))
			return content;
		cursor_seek(&cursor, ROUND_UP(cursor_offset(&cursor), unit));
	}
	return (struct bytes){ 0 };
}

struct build_id elf_notes_build_id(struct bytes notes, bool big_endian, u64 alignment)
{
	return build_id_from(find_build_id_note(notes, big_endian, alignment));
}

static void find_build_id(struct elf_file *elf)
{
	for (size_t i = 0; i < elf->section_count && !elf->whole_build_id.size; i++) {
		const struct elf_section *section = &elf->sections[i];

		if (section->type == SHT_NOTE)
			elf->whole_build_id = find_build_id_note(
				elf_file_range(elf, section->offset, section->size),
				elf->big_endian, section->alignment);
	}
	for (size_t i = 0; i < elf->segment_count && !elf->whole_build_id.size; i++) {
		const struct elf_segment *segment = &elf->segments[i];

		if (segment->type == PT_NOTE)
			elf->whole_build_id = find_build_id_note(
				elf_file_range(elf, segment->offset, segment->file_size),
				elf->big_endian, segment->alignment);
	}
	elf->build_id = build_id_from(elf->whole_build_id);
}

static struct error *parse(struct elf_file *elf)
{
	struct elf_layout layout = { 0 };

	TRY(read_header(elf, &layout));
	TRY(read_sections(elf, &layout));
	TRY(read_segments(elf, &layout.segments));
	find_build_id(elf);
	return NULL;
}

/* Takes over `content`. */
static struct error *open_owning(const char *path, struct bytes bytes, struct file_content content,
				 struct elf_file **result)
{
	struct elf_file *elf = NEW(struct elf_file);

	*elf = (struct elf_file){ .path = xstrdup(path), .bytes = bytes, .content = content };

	struct error *error = parse(elf);

	if (error)
		elf_close(elf);
	*result = error ? NULL : elf;
	return error;
}

struct error *elf_open_bytes(const char *path, struct bytes bytes, struct elf_file **elf)
{
	enum compression compression = compression_of(bytes);
	struct file_content unpacked = { 0 };

	*elf = NULL;
	if (compression == COMPRESSION_NONE)
		return open_owning(path, bytes, unpacked, elf);
	if (!BUILT_WITH(compression))
		return error_wrap(compression_not_built(compression), "%s", path);
	TRY(error_wrap(decompress_all(compression, bytes, UNPACKED_FILE_LIMIT, &unpacked.bytes),
		       "%s", path));
	return open_owning(path, unpacked.bytes, unpacked, elf);
}

struct error *elf_open(const char *path, struct elf_file **elf)
{
	struct file_content content;

	*elf = NULL;
	TRY(file_map(path, &content));
	if (compression_of(content.bytes) == COMPRESSION_NONE)
		return open_owning(path, content.bytes, content, elf);

	struct error *error = elf_open_bytes(path, content.bytes, elf);

	file_release(&content);
	return error;
}

struct error *elf_open_part(const char *path, u64 offset, u64 size, const char *name,
			    struct elf_file **elf)
{
	struct file_content content;

	*elf = NULL;
	TRY(file_map(path, &content));

	struct cursor whole = cursor_over(content.bytes, false);

	cursor_seek(&whole, offset);
	return open_owning(name, cursor_bytes(&whole, size), content, elf);
}

void elf_close(struct elf_file *elf)
{
	if (!elf)
		return;
	for (size_t i = 0; i < elf->section_count; i++) {
		free((void *)elf->prepared[i].bytes.data);
		error_free(elf->prepared[i].error);
	}
	free(elf->prepared);
	free((void *)elf->sections);
	free((void *)elf->segments);
	free((void *)elf->path);
	file_release(&elf->content);
	free(elf);
}

struct error *elf_check_unchanged(const struct elf_file *elf)
{
	return elf ? file_check_unchanged(&elf->content) : NULL;
}

struct bytes elf_file_range(const struct elf_file *elf, u64 offset, u64 size)
{
	if (offset > elf->bytes.size || size > elf->bytes.size - offset)
		return (struct bytes){ 0 };
	return (struct bytes){ elf->bytes.data + offset, (size_t)size };
}

bool elf_offset_to_address(const struct elf_file *elf, u64 offset, u64 *address)
{
	array_for_each(segment, elf->segments, elf->segment_count) {
		if (segment->type == PT_LOAD && offset - segment->offset < segment->file_size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

static const struct elf_segment *segment_at(const struct elf_file *elf, u64 address)
{
	array_for_each(segment, elf->segments, elf->segment_count)
		if (segment->type == PT_LOAD && address - segment->address < segment->file_size)
			return segment;
	return NULL;
}

bool elf_address_to_offset(const struct elf_file *elf, u64 address, u64 *offset)
{
	const struct elf_segment *segment = segment_at(elf, address);

	if (segment)
		*offset = address - segment->address + segment->offset;
	return segment;
}

struct bytes elf_bytes_at(const struct elf_file *elf, u64 address)
{
	const struct elf_segment *segment = segment_at(elf, address);

	if (!segment)
		return (struct bytes){ 0 };

	u64 skipped = address - segment->address;

	return elf_file_range(elf, segment->offset + skipped, segment->file_size - skipped);
}
