#include "dwarf/line_files.h"

#include "base/buffer.h"

#define LONGEST_PATH_PART 4096
#define DATA16_SIZE 16

static struct value read_inline_string(struct cursor *cursor, bool *is_empty)
{
	struct value value = { cursor_offset(cursor), DW_FORM_string };

	*is_empty = !*cursor_string(cursor);
	return value;
}

bool line_files_read_old_entry(struct line_files *list, struct cursor *cursor)
{
	bool is_empty;
	struct value name = read_inline_string(cursor, &is_empty);

	if (is_empty)
		return false;

	struct line_file *file = vec_add(&list->files);

	file->name = name;
	file->folder = read_small_uleb(cursor);
	read_small_uleb(cursor); /* time */
	read_small_uleb(cursor); /* size */
	return true;
}

/* Folder 0 stands for the unit's own, and there is no file 0. */
static void read_old_lists(struct line_files *list, struct cursor *cursor)
{
	vec_add(&list->folders);
	vec_add(&list->files);
	for (;;) {
		bool is_empty;
		struct value name = read_inline_string(cursor, &is_empty);

		if (is_empty)
			break;
		vec_add(&list->folders)->name = name;
	}
	while (line_files_read_old_entry(list, cursor))
		continue;
}

static void read_described_list(line_file_list *entries, struct section_reader *reader,
				struct encoding encoding)
{
	struct cursor *cursor = &reader->cursor;
	struct {
		u64 content, form;
	} fields[UINT8_MAX];
	unsigned field_count = cursor_u8(cursor);

	for (unsigned i = 0; i < field_count; i++) {
		fields[i].content = cursor_uleb(cursor);
		fields[i].form = cursor_uleb(cursor);
	}

	u64 count = cursor_uleb(cursor);

	if (count > cursor_left(cursor))
		section_reader_fail(reader, "a line table cannot hold %" PRIu64 " paths", count);
	for (; count && !cursor->failed; count--) {
		struct line_file *entry = vec_add(entries);
		size_t start = cursor_offset(cursor);

		for (unsigned i = 0; i < field_count; i++) {
			struct value value = form_read(reader, fields[i].form, encoding);

			if (fields[i].content == DW_LNCT_path)
				entry->name = value;
			else if (fields[i].content == DW_LNCT_directory_index)
				entry->folder = value.number;
			else if (fields[i].content == DW_LNCT_MD5 && value.form == DW_FORM_data16)
				entry->md5 = cursor->failed ? NULL : cursor->at - DATA16_SIZE;
		}
		if (cursor_offset(cursor) == start && !cursor->failed)
			section_reader_fail(reader, "the paths of a line table have no content");
	}
}

void line_files_read(struct line_files *list, struct section_reader *reader,
		     struct encoding encoding)
{
	if (encoding.version >= 5) {
		read_described_list(&list->folders, reader, encoding);
		read_described_list(&list->files, reader, encoding);
	} else {
		read_old_lists(list, &reader->cursor);
	}
}

void line_files_free(struct line_files *list)
{
	vec_for_each(file, &list->files)
		free(file->path);
	vec_free(&list->files);
	vec_free(&list->folders);
}

static const char *folder_name(const struct line_files *list, u64 index)
{
	return index < list->folders.count
		       ? unit_string(list->unit, SECTION_LINE, list->folders.items[index].name)
		       : NULL;
}

/* DWARF 5 repeats DW_AT_comp_dir as folder 0. */
static const char *compilation_folder(const struct line_files *list)
{
	const char *listed = folder_name(list, 0);

	return listed && *listed ? listed : unit_string(list->unit, SECTION_INFO, list->comp_dir);
}

/* An absolute `part` starts the path anew. */
static void append_part(struct buffer *path, const char *part)
{
	if (!part || !*part)
		return;
	if (*part == '/')
		path->size = 0;
	if (path->size && path->data[path->size - 1] != '/')
		buffer_char(path, '/');
	buffer_add(path, part, strnlen(part, LONGEST_PATH_PART));
}

static char *join_path(const struct line_files *list, const struct line_file *file)
{
	const char *name = unit_string(list->unit, SECTION_LINE, file->name);
	struct buffer path = { 0 };

	if (!name)
		return NULL;
	append_part(&path, compilation_folder(list));
	if (file->folder)
		append_part(&path, folder_name(list, file->folder));
	append_part(&path, name);
	buffer_char(&path, 0);
	return path.data;
}

const char *line_files_path(const struct line_files *list, u64 index)
{
	if (index >= list->files.count)
		return NULL;

	struct line_file *file = &list->files.items[index];
	char *known = file->path;

	if (known)
		return known;

	char *joined = join_path(list, file);

	if (atomic_compare_exchange_strong(&file->path, &known, joined))
		return joined;
	free(joined);
	return known;
}

const u8 *line_files_md5(const struct line_files *list, u64 index)
{
	static const u8 unknown[DATA16_SIZE]; /* what an assembler fills the column with */
	const u8 *md5 = index < list->files.count ? list->files.items[index].md5 : NULL;

	return md5 && memcmp(md5, unknown, sizeof(unknown)) ? md5 : NULL;
}
