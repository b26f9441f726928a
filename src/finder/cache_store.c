#include "finder/cache_store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/text.h"
#include "finder/cache_copy.h"
#include "finder/richness.h"

#define LINK_TO_ROOT "../../"
#define PRIVATE_MODE 0600

struct build_id_path build_id_path(const struct build_id *id)
{
	struct build_id_text text = build_id_format(id);
	struct build_id_path path;

	snprintf(path.text, sizeof(path.text), ".build-id/%.2s/%.38s", text.hex, text.hex + 2);
	return path;
}

char *cache_store_default_root(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (is_known(chosen))
		return strcmp(chosen, "/dev/null") ? xstrdup(chosen) : NULL;
	return is_known(home) ? xasprintf("%s/.debug", home) : NULL;
}

/* Where folders cannot be locked, as on NFS, each step is still atomic. */
static struct error *lock_cache(const char *root, int *lock)
{
	*lock = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*lock < 0)
		return error_system("%s", root);
	while (flock(*lock, LOCK_EX) && errno == EINTR)
		;
	return NULL;
}

static char *link_path(const char *root, const struct build_id *id)
{
	return xasprintf("%s/%s", root, build_id_path(id).text);
}

/* "NAME/ID", for the caller to free. NULL unless the link has that form and stays in the cache. */
static char *linked_entry(const char *root, const struct build_id *id)
{
	AUTO_FREE char *link = link_path(root, id);
	char target[PATH_MAX] = "";

	if (readlink(link, target, sizeof(target) - 1) < 0 || !starts_with(target, LINK_TO_ROOT) ||
	    strcmp(path_base_name(target), build_id_format(id).hex))
		return NULL;
	return path_confined(target);
}

char *cache_entry_name(const char *name, const struct build_id *id)
{
	AUTO_FREE char *joined = xasprintf("%s/%s", name, build_id_format(id).hex);

	return path_confined(joined);
}

static struct error *set_link(const char *root, const struct build_id *id, const char *entry)
{
	AUTO_FREE char *link = link_path(root, id);
	AUTO_FREE char *folder = xstrndup(link, (size_t)(path_base_name(link) - link));
	AUTO_FREE char *output = xasprintf("%s.%d", link, (int)gettid());
	AUTO_FREE char *target = xasprintf(LINK_TO_ROOT "%s", entry);

	TRY(folder_make(folder));
	unlink(output);
	if (!symlink(target, output) && !rename(output, link))
		return NULL;

	struct error *error = error_system("%s", link);

	unlink(output);
	return error;
}

/* In the old layout the entry is the file itself, which then moves into the folder. */
static struct error *make_entry_folder(const char *folder, const char *slot)
{
	AUTO_FREE char *aside = xasprintf("%s.old", folder);
	AUTO_FREE char *inside = xasprintf("%s/%s", folder, slot);
	struct stat status;

	if (lstat(folder, &status) || !S_ISREG(status.st_mode))
		return folder_make(folder);
	if (rename(folder, aside) || mkdir(folder, 0777) || rename(aside, inside))
		return error_system("%s", folder);
	return NULL;
}

struct held_file {
	bool is_sound, has_code;
	unsigned richness;
};

/* A cached file can be a hard link, and so can have been overwritten by a later build. */
static struct held_file examine(const char *folder, const char *slot, const struct build_id *id)
{
	AUTO_FREE char *path = slot ? xasprintf("%s/%s", folder, slot) : xstrdup(folder);
	struct held_file held = { 0 };
	struct elf_file *elf;

	error_free(elf_open(path, &elf));
	if (elf && build_id_equal(&elf->build_id, id))
		held = (struct held_file){ true, elf_has_code(elf), elf_richness(elf) };
	elf_close(elf);
	return held;
}

static struct error *put_file(const char *folder, const char *slot, const struct elf_file *elf)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, slot);

	return cache_copy(folder, path, elf);
}

static struct error *keep_richest(const char *folder, const char *slot, const struct elf_file *elf)
{
	struct held_file image = examine(folder, slot, &elf->build_id);
	struct held_file debug = examine(folder, "debug", &elf->build_id);
	unsigned richness = elf_richness(elf);

	if (!elf_has_code(elf)) {
		bool adds = richness > MAX(image.richness, debug.richness) ||
			    (!image.is_sound && !debug.is_sound);

		return adds ? put_file(folder, "debug", elf) : NULL;
	}
	if (image.has_code && image.richness >= richness)
		return NULL;
	/* perf takes a debug file for the program. That keeps its use when the program arrives. */
	if (image.richness > MAX(richness, debug.richness)) {
		AUTO_FREE char *from = xasprintf("%s/%s", folder, slot);
		AUTO_FREE char *to = xasprintf("%s/debug", folder);

		rename(from, to);
	}
	return put_file(folder, slot, elf);
}

static bool exists_in(const char *root, const char *entry)
{
	AUTO_FREE char *path = entry ? xasprintf("%s/%s", root, entry) : NULL;

	return path && !access(path, F_OK);
}

static struct error *store(const char *root, const char *name, const struct elf_file *elf,
			   bool replaces)
{
	const char *slot = starts_with(name, "[vdso") ? "vdso" : "elf";
	CLEANUP(close_variable) int lock = -1;

	if (!elf->build_id.size)
		return error_new("%s: has no build id; link it with --build-id", elf->path);
	TRY(folder_make(root));
	TRY(lock_cache(root, &lock));

	AUTO_FREE char *linked = linked_entry(root, &elf->build_id);
	bool is_linked = exists_in(root, linked);
	AUTO_FREE char *entry =
		is_linked ? xstrdup(linked) : cache_entry_name(name, &elf->build_id);
	AUTO_FREE char *folder = xasprintf("%s/%s", root, entry);

	TRY(make_entry_folder(folder, slot));

	struct error *error = replaces ? put_file(folder, elf_has_code(elf) ? slot : "debug", elf)
				       : keep_richest(folder, slot, elf);

	if (error)
		rmdir(folder);
	return error || is_linked ? error : set_link(root, &elf->build_id, entry);
}

struct error *cache_store_add(const char *root, const char *name, const struct elf_file *elf)
{
	return store(root, name, elf, false);
}

struct error *cache_store_replace(const char *root, const char *name, const struct elf_file *elf)
{
	return store(root, name, elf, true);
}

struct error *cache_store_add_path(const char *root, const char *name, const char *path,
				   const struct build_id *expected)
{
	struct elf_file *elf;
	struct error *error;

	TRY(elf_open(path, &elf));
	if (expected && !build_id_equal(expected, &elf->build_id))
		error = error_new("%s: does not have build id %s", path,
				  build_id_format(expected).hex);
	else
		error = cache_store_add(root, name, elf);
	elf_close(elf);
	return error;
}

static bool shows_addresses(struct bytes kallsyms)
{
	struct lines lines = lines_of(kallsyms);

	for (struct bytes line; lines_next(&lines, &line);)
		for (size_t i = 0; i < line.size && line.data[i] != ' '; i++)
			if (line.data[i] != '0')
				return true;
	return false;
}

/* perf looks for it under the kernel's name, wherever the link leads. */
struct error *cache_store_add_kallsyms(const char *root, const struct build_id *kernel,
				       struct bytes kallsyms)
{
	CLEANUP(close_variable) int lock = -1;

	if (!kernel->size || !shows_addresses(kallsyms))
		return NULL;
	TRY(folder_make(root));
	TRY(lock_cache(root, &lock));

	AUTO_FREE char *linked = linked_entry(root, kernel);
	bool is_linked = exists_in(root, linked);
	AUTO_FREE char *entry = cache_entry_name(CACHED_KERNEL_NAME, kernel);
	AUTO_FREE char *folder = xasprintf("%s/%s", root, entry);
	AUTO_FREE char *path = xasprintf("%s/kallsyms", folder);

	TRY(cache_check_room(root, kallsyms.size));
	TRY(make_entry_folder(folder, "kallsyms"));
	TRY(file_replace(path, kallsyms, PRIVATE_MODE));
	return is_linked ? NULL : set_link(root, kernel, entry);
}

bool cache_store_has(const char *root, const struct build_id *id)
{
	static const char *const slots[] = { "elf", "vdso", "debug", NULL };
	AUTO_FREE char *link = link_path(root, id);
	AUTO_FREE char *kernel = cache_entry_name(CACHED_KERNEL_NAME, id);

	for (size_t i = 0; i < ARRAY_SIZE(slots); i++)
		if (examine(link, slots[i], id).is_sound)
			return true;
	return exists_in(root, kernel);
}

/* Takes the folders that this leaves empty, too. */
static struct error *remove_inside(const char *root, const char *entry)
{
	AUTO_FREE char *path = xasprintf("%s/%s", root, entry);
	char *slash;

	TRY(folder_remove(path));
	while ((slash = strrchr(path + strlen(root) + 1, '/'))) {
		*slash = '\0';
		if (rmdir(path))
			break;
	}
	return NULL;
}

struct error *cache_store_remove(const char *root, const struct build_id *id)
{
	CLEANUP(close_variable) int lock = -1;

	if (access(root, F_OK))
		return NULL;
	TRY(lock_cache(root, &lock));

	AUTO_FREE char *linked = linked_entry(root, id);
	AUTO_FREE char *kernel = cache_entry_name(CACHED_KERNEL_NAME, id);

	/* The link goes first, so that it never dangles. */
	TRY(remove_inside(root, build_id_path(id).text));
	TRY(remove_inside(root, kernel));
	return linked ? remove_inside(root, linked) : NULL;
}

static void list_prefix(const char *root, u8 prefix, struct arena *arena, cache_entries *entries)
{
	AUTO_FREE char *folder = xasprintf("%s/.build-id/%02x", root, prefix);
	DIR *listing = opendir(folder);

	if (!listing)
		return;
	for (struct dirent *file; (file = readdir(listing));) {
		AUTO_FREE char *hex = xasprintf("%02x%s", prefix, file->d_name);
		struct build_id id;
		AUTO_FREE char *entry = build_id_parse(hex, &id) ? linked_entry(root, &id) : NULL;

		if (!entry)
			continue;

		int length = MAX((int)(path_base_name(entry) - entry) - 1, 0);
		const char *name =
			arena_printf(arena, "%s%.*s", entry[0] == '[' ? "" : "/", length, entry);

		vec_push(entries, (struct cache_entry){ id, name });
	}
	closedir(listing);
}

static int compare_entries(const void *left, const void *right)
{
	return memcmp(((const struct cache_entry *)left)->id.bytes,
		      ((const struct cache_entry *)right)->id.bytes, BUILD_ID_MAX_SIZE);
}

cache_entries cache_store_list(const char *root, struct arena *arena)
{
	cache_entries entries = { 0 };

	for (unsigned prefix = 0; prefix <= UINT8_MAX; prefix++)
		list_prefix(root, (u8)prefix, arena, &entries);
	vec_sort(&entries, compare_entries);
	return entries;
}
