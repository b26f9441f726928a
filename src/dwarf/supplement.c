#include "dwarf/supplement.h"

/* What a file says of its supplement, or a supplement of itself. */
struct supplement_link {
	const char *path; /* NULL if there is no link */
	struct bytes identity;
	bool is_standard; /* from .debug_sup, where the identity need not be a build id */
};

static struct supplement_link read_link(struct sections *sections)
{
	struct supplement_link link = { .is_standard = sections_get(sections, SECTION_SUP).size };
	struct section_reader reader =
		section_reader_begin(sections, link.is_standard ? SECTION_SUP : SECTION_ALTLINK, 0);
	struct cursor *cursor = &reader.cursor;

	if (!cursor_left(cursor))
		return link;
	if (link.is_standard)
		cursor_skip(cursor, sizeof(u16) + sizeof(u8)); /* version, is_supplementary */
	link.path = cursor_string(cursor);
	link.identity =
		cursor_bytes(cursor, link.is_standard ? cursor_uleb(cursor) : cursor_left(cursor));
	return section_reader_end(&reader, "the link to a supplementary file")
		       ? link
		       : (struct supplement_link){ 0 };
}

static bool is_linked_file(const struct supplement_link *link, struct dwarf_file *candidate)
{
	if (!link->is_standard) {
		struct build_id id = build_id_from(link->identity);

		return build_id_equal(&id, &candidate->sections.elf->build_id);
	}

	struct supplement_link own = read_link(&candidate->sections);

	return own.path && own.identity.size == link->identity.size &&
	       !memcmp(own.identity.data, link->identity.data, own.identity.size);
}

static struct dwarf_file *open_supplement(struct dwarf_file *file)
{
	struct sections *sections = &file->sections;
	struct supplement_link link = read_link(sections);

	if (!link.path || !file->finder.open)
		return NULL;

	struct build_id id =
		link.is_standard ? (struct build_id){ 0 } : build_id_from(link.identity);
	const struct elf_file *elf =
		file->finder.open(file->finder.context, sections->elf, link.path, &id);
	struct dwarf_file *supplement = elf ? dwarf_file_new(elf, sections->warnings) : NULL;

	if (supplement && is_linked_file(&link, supplement))
		return supplement;
	warnings_add(sections->warnings,
		     "%s: its dwz file %s is %s, so some inlined calls have no name; "
		     "copy the one that was built with it",
		     sections->elf->path, link.path, elf ? "from another build" : "missing");
	dwarf_file_free(supplement);
	return NULL;
}

struct dwarf_file *supplement_of(struct dwarf_file *file)
{
	if (once_begin(&file->supplement_sought)) {
		file->supplement = open_supplement(file);
		once_end(&file->supplement_sought);
	}
	return file->supplement;
}
