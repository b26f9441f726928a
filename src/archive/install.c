#include "archive/install.h"

#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/text.h"
#include "finder/archived.h"
#include "finder/cache_store.h"

static struct error *add_kallsyms(const char *root, const struct build_id *id, const char *path)
{
	CLEANUP(file_release) struct file_content table = { 0 };

	TRY(file_map(path, &table));
	return cache_store_add_kallsyms(root, id, table.bytes);
}

/* A file that is not what its name says is left out; a cache that cannot be written is an error. */
static struct error *add_binary(const char *root, const struct cache_entry *entry, const char *path,
				struct warnings *warnings)
{
	struct error *error = cache_store_add_path(root, entry->name, path, &entry->id);

	if (!error || error->system_code)
		return error;
	warnings_add(warnings, "left out %s: the archive's copy is not a whole file of build id %s",
		     entry->name, build_id_format(&entry->id).hex);
	error_free(error);
	return NULL;
}

static struct error *add_entry(const struct unpacked *unpacked, const char *root,
			       const struct cache_entry *entry, struct warnings *warnings)
{
	static const char *const slots[] = { "kallsyms", "elf", "vdso", "debug" };
	struct build_id_path link = build_id_path(&entry->id);
	AUTO_FREE char *whole =
		archived_find(unpacked->folder, xasprintf(ARCHIVED_CACHE "/%s", link.text));
	AUTO_FREE char *inside = whole ? xasprintf("%s/.", whole) : NULL;

	/* In the old layout the link leads to the file itself. */
	if (whole && access(inside, F_OK))
		return strcmp(entry->name, CACHED_KERNEL_NAME)
			       ? add_binary(root, entry, whole, warnings)
			       : add_kallsyms(root, &entry->id, whole);
	for (size_t i = 0; i < ARRAY_SIZE(slots); i++) {
		AUTO_FREE char *path = archived_find(
			unpacked->folder, xasprintf(ARCHIVED_CACHE "/%s/%s", link.text, slots[i]));

		if (path)
			TRY(i ? add_binary(root, entry, path, warnings)
			      : add_kallsyms(root, &entry->id, path));
	}
	return NULL;
}

struct error *unpacked_fill_cache(const struct unpacked *unpacked, const char *root,
				  struct warnings *warnings, size_t *count)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE cache_entries entries = cache_store_list(
		arena_printf(&arena, "%s/" ARCHIVED_CACHE, unpacked->folder), &arena);

	*count = 0;
	vec_for_each(entry, &entries) {
		TRY(add_entry(unpacked, root, entry, warnings));
		*count += cache_store_has(root, &entry->id);
	}
	return NULL;
}

static struct error *copy_file(const char *from, const char *to)
{
	CLEANUP(file_release) struct file_content content = { 0 };

	TRY(file_map(from, &content));
	return file_replace(to, content.bytes, 0600);
}

struct error *unpacked_copy_recording(const struct unpacked *unpacked, const char *path)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	const char *header = arena_printf(&arena, "%s/data", unpacked->recording);

	if (access(header, F_OK))
		return copy_file(unpacked->recording, path);
	TRY(folder_make(path));
	TRY(copy_file(header, arena_printf(&arena, "%s/data", path)));
	for (unsigned number = 0;; number++) {
		const char *from = arena_printf(&arena, "%s.%u", header, number);
		const char *to = arena_printf(&arena, "%s/data.%u", path, number);

		/* A file of an older recording would be read as part of this one. */
		if (access(from, F_OK))
			return folder_remove(to);
		TRY(copy_file(from, to));
	}
}

bool unpacked_has_more(const struct unpacked *unpacked)
{
	static const char *const folders[] = { ARCHIVED_FILES, ARCHIVED_COMPANIONS,
					       ARCHIVED_SOURCES };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		AUTO_FREE char *path = archived_find(unpacked->folder, xstrdup(folders[i]));

		if (path)
			return true;
	}
	return false;
}
