#include "dwarf/sections.h"

#include "elf/pages.h"

#define MOST_PASSES_PER_BYTE 8
#define FREE_BYTES (64 * KIB)
#define RELEASE_STEP (8 * MIB)
/* A smaller section comes from disk sooner as a whole than in many parts. */
#define SMALLEST_SPARSE_SECTION MIB

#define LENGTH_IS_64_BIT 0xffffffff

static const struct {
	const char *plain, *split;
} section_names[SECTION_COUNT] = {
	[SECTION_INFO] = { ".debug_info", ".debug_info.dwo" },
	[SECTION_ABBREV] = { ".debug_abbrev", ".debug_abbrev.dwo" },
	[SECTION_LINE] = { ".debug_line" },
	[SECTION_LINE_STR] = { ".debug_line_str" },
	[SECTION_STR] = { ".debug_str", ".debug_str.dwo" },
	[SECTION_STR_OFFSETS] = { ".debug_str_offsets", ".debug_str_offsets.dwo" },
	[SECTION_ADDR] = { ".debug_addr" },
	[SECTION_RANGES] = { ".debug_ranges" },
	[SECTION_RNGLISTS] = { ".debug_rnglists", ".debug_rnglists.dwo" },
	[SECTION_LOC] = { ".debug_loc", ".debug_loc.dwo" },
	[SECTION_LOCLISTS] = { ".debug_loclists", ".debug_loclists.dwo" },
	[SECTION_ARANGES] = { ".debug_aranges" },
	[SECTION_CU_INDEX] = { ".debug_cu_index" },
	[SECTION_SUP] = { ".debug_sup" },
	[SECTION_ALTLINK] = { ".gnu_debugaltlink" },
};

static const char *section_name(const struct sections *sections, enum section_id id)
{
	return sections->is_split && section_names[id].split ? section_names[id].split
							     : section_names[id].plain;
}

static struct sections *whole_file(struct sections *sections)
{
	return sections->whole ? sections->whole : sections;
}

static bool is_first_complaint(struct sections *sections)
{
	return !atomic_exchange(&whole_file(sections)->complained, true);
}

void sections_complain(struct sections *sections, enum section_id id, u64 offset,
		       const char *format, ...)
{
	if (!is_first_complaint(sections))
		return;

	AUTO_FREE char *cause = FORMATTED(format);

	if (once_is_done(&sections->content[id].loaded))
		offset += sections->content[id].start;
	warnings_add(sections->warnings,
		     "%s: %s offset %" PRIu64
		     ": %s; some source lines or inlined calls are not shown",
		     sections->elf->path, section_name(sections, id), offset, cause);
}

/* Until they are linked, type units are in sections of their own, before the real one. */
static const struct elf_section *find_section(const struct elf_file *elf, const char *name)
{
	const struct elf_section *found = elf_find_section(elf, name);

	for (const struct elf_section *later = found;
	     later && later < elf->sections + elf->section_count; later++)
		if (!(later->flags & SHF_GROUP) && !strcmp(later->name, found->name))
			found = later;
	return found;
}

static bool is_sparse(const struct sections *sections, struct bytes section)
{
	return sections->is_read_sparsely && section.size >= SMALLEST_SPARSE_SECTION;
}

static struct bytes load_section(struct sections *sections, enum section_id id)
{
	const struct elf_section *section = find_section(sections->elf, section_name(sections, id));
	struct bytes bytes;
	struct error *error = elf_section_bytes(sections->elf, section, &bytes);

	if (error) {
		warnings_add_error(is_first_complaint(sections) ? sections->warnings : NULL, error);
		return (struct bytes){ 0 };
	}
	if (is_sparse(sections, bytes))
		elf_stop_readahead(sections->elf, bytes);
	sections->bytes_loaded += bytes.size;
	return id == SECTION_STR || id == SECTION_LINE_STR ? elf_string_table(bytes) : bytes;
}

struct bytes sections_get(struct sections *sections, enum section_id id)
{
	struct section_content *content = &sections->content[id];

	if (once_begin(&content->loaded)) {
		content->bytes = sections->whole ? sections_get(sections->whole, id)
						 : load_section(sections, id);
		once_end(&content->loaded);
	}
	return content->bytes;
}

bool sections_narrow(struct sections *view, enum section_id id, u64 offset, u64 size)
{
	struct cursor cursor = cursor_over(sections_get(view, id), false);

	cursor_seek(&cursor, offset);
	view->content[id].bytes = cursor_bytes(&cursor, size);
	view->content[id].start = offset;
	return !cursor.failed;
}

void sections_release_behind(struct sections *sections, enum section_id id, u64 *released,
			     u64 offset)
{
	struct bytes bytes = sections_get(sections, id);

	if (offset < *released + RELEASE_STEP || offset > bytes.size)
		return;
	elf_release_pages(sections->elf,
			  (struct bytes){ bytes.data + *released, offset - *released });
	*released = offset;
}

void sections_announce(struct sections *sections, enum section_id id, u64 offset, u64 size)
{
	struct bytes bytes = sections_get(sections, id);

	if (is_sparse(sections, bytes) && offset < bytes.size)
		elf_request_pages(sections->elf, (struct bytes){ bytes.data + offset,
								 MIN(size, bytes.size - offset) });
}

const char *sections_string(struct sections *sections, enum section_id id, u64 offset)
{
	struct bytes strings = sections_get(sections, id);

	if (offset < strings.size)
		return (const char *)strings.data + offset;
	sections_complain(sections, id, offset, "a string lies outside the section");
	return NULL;
}

struct section_reader section_reader_begin(struct sections *sections, enum section_id id,
					   u64 offset)
{
	struct cursor cursor = cursor_over(sections_get(sections, id), sections->elf->big_endian);
	struct section_reader reader = { cursor, sections, id, offset };
	struct sections *file = whole_file(sections);

	cursor_seek(&reader.cursor, offset);
	if (file->bytes_decoded / MOST_PASSES_PER_BYTE > file->bytes_loaded + FREE_BYTES)
		section_reader_fail(&reader, "tables overlap more than %d times over",
				    MOST_PASSES_PER_BYTE);
	if (reader.cursor.failed)
		reader.cursor.at = reader.cursor.end = reader.cursor.start;
	return reader;
}

void sections_forget_passes(struct sections *sections)
{
	whole_file(sections)->bytes_decoded = 0;
}

u8 section_reader_enter_contribution(struct section_reader *reader)
{
	struct cursor *cursor = &reader->cursor;
	u64 length = cursor_u32(cursor);
	bool is_64_bit = length == LENGTH_IS_64_BIT;

	if (is_64_bit)
		length = cursor_u64(cursor);
	if (length <= cursor_left(cursor)) {
		cursor->end = cursor->at + length;
	} else {
		sections_complain(reader->sections, reader->id, reader->start,
				  "a length of %" PRIu64 " reaches past the section", length);
		cursor->end = cursor->at;
		cursor_fail(cursor);
	}
	return is_64_bit ? 8 : 4;
}

bool section_reader_end(struct section_reader *reader, const char *what)
{
	size_t reached = cursor_offset(&reader->cursor);

	if (reached > reader->start)
		whole_file(reader->sections)->bytes_decoded += reached - reader->start;
	if (reader->cursor.failed)
		sections_complain(reader->sections, reader->id, reader->start, "%s is cut short",
				  what);
	return !reader->cursor.failed;
}
