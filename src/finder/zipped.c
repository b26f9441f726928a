/* Libraries that are mapped straight from a zip file, as Android maps them from an APK. */
#include "base/text.h"
#include "finder/finder.h"
#include "finder/jail.h"
#include "finder/search.h"
#include "finder/zip.h"

static bool is_elf(struct bytes bytes)
{
	return bytes.size >= SELFMAG && !memcmp(bytes.data, ELFMAG, SELFMAG);
}

static void list_libraries(struct finder *finder, const char *recorded_path, const char *path,
			   zipped_libraries *libraries)
{
	struct file_content content = { 0 };
	zip_members members = { 0 };

	error_free(file_map(path, &content));
	if (!is_elf(content.bytes))
		zip_list_stored(content.bytes, &members);
	vec_for_each(member, &members) {
		if (!is_elf((struct bytes){ content.bytes.data + member->offset,
					    (size_t)member->size }))
			continue;

		const char *name = arena_printf(&finder->zips.names, "%s" ZIP_MEMBER_MARK "%.*s",
						recorded_path, (int)member->name.size,
						(const char *)member->name.data ?: "");

		vec_push(libraries, (struct zipped_library){ member->offset, member->size, name });
	}
	vec_free(&members);
	file_release(&content);
}

/* Each path is looked at once. */
static struct zip_file zip_file_at(struct finder *finder, const char *recorded_path)
{
	struct zip_index *zips = &finder->zips;

	GUARD(&zips->lock);

	u32 id = interner_add(&zips->recorded_paths, recorded_path, strlen(recorded_path));

	if (id < zips->files.count)
		return zips->files.items[id];

	AUTO_FREE char *path =
		archived_find(finder->paths->archive, archived_by_path(recorded_path))
			?: resolve_in(finder->root, recorded_path);
	struct zip_file file = { 0 };

	if (path)
		list_libraries(finder, recorded_path, path, &file.libraries);
	if (file.libraries.count) {
		file.path = arena_strdup(&zips->names, path);
		finder_remember_side_file(finder, archived_by_path(recorded_path), path);
	}
	vec_push(&zips->files, file);
	return file;
}

void finder_look_into_zip(struct finder *finder, const char **recorded_path, u64 *offset)
{
	struct zip_file file = zip_file_at(finder, *recorded_path);

	vec_for_each(library, &file.libraries) {
		if (*offset - library->offset < library->size) {
			*recorded_path = library->recorded_path;
			*offset -= library->offset;
			return;
		}
	}
}

static void offer_library(struct search *search, const char *zip_path, const char *name,
			  const struct zipped_library *library)
{
	AUTO_FREE char *shown = xasprintf("%s%s", zip_path, name);
	struct elf_file *elf;
	struct error *error = elf_open_part(zip_path, library->offset, library->size, shown, &elf);

	if (error)
		search_refuse_unreadable(search, shown, error);
	else
		search_try_file(search, elf);
	error_free(error);
}

void offer_zipped(struct search *search)
{
	const char *path = search->query.path;

	for (const char *mark = path; (mark = strstr(mark, ZIP_MEMBER_MARK)); mark++) {
		AUTO_FREE char *outer = xstrndup(path, (size_t)(mark - path));
		struct zip_file file = zip_file_at(search->finder, outer);

		vec_for_each(library, &file.libraries)
			if (!search->binary.image && !strcmp(library->recorded_path, path))
				offer_library(search, file.path, mark, library);
	}
}

void zip_index_free(struct zip_index *zips)
{
	vec_for_each(file, &zips->files)
		vec_free(&file->libraries);
	vec_free(&zips->files);
	interner_free(&zips->recorded_paths);
	arena_free(&zips->names);
}
