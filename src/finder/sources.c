/* The places where the files of programs and libraries are kept. */
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"
#include "finder/cache_store.h"
#include "finder/finder.h"
#include "finder/jail.h"
#include "finder/search.h"

#define DEBUG_ROOT "/usr/lib/debug"

void offer_recorded_path(struct search *search)
{
	if (search->query.path[0] == '/')
		search_try(search, "%s", search->query.path);
}

/* An entry is the file itself in the old layout, and a folder in the current one. */
static void offer_cache_entry(struct search *search, const struct cache *cache,
			      const struct build_id *id)
{
	AUTO_FREE char *entry = xasprintf("%s/%s", cache->folder, build_id_path(id).text);
	AUTO_FREE char *resolved = resolve_in(cache->root, entry);
	const char *names[] = { search->query.kind == BINARY_VDSO ? "vdso" : "elf", "debug" };
	struct stat status;

	if (!resolved || stat(resolved, &status) || !S_ISDIR(status.st_mode)) {
		search_try_in(search, cache->root, entry);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", entry, names[i]);

		search_try_in(search, cache->root, path);
	}
}

void search_try_cache(struct search *search, const struct cache *cache)
{
	struct build_id id = search->query.build_id.size ? search->query.build_id : search->wanted;
	struct build_id short_id = build_id_without_padding(id);

	if (id.size)
		offer_cache_entry(search, cache, &id);
	if (short_id.size != id.size)
		offer_cache_entry(search, cache, &short_id);
}

void offer_caches(struct search *search)
{
	for (size_t i = 0; i < search->finder->cache_count; i++)
		search_try_cache(search, &search->finder->caches[i]);
}

static void try_served(struct search *search, enum served_kind kind, const char *place)
{
	const struct elf_file *found = search->binary.image ?: search->binary.debug;
	struct build_id recorded = build_id_without_padding(search->wanted);
	struct served_request request = { kind, { recorded.bytes, recorded.size } };

	if (found && found->whole_build_id.size)
		request.id = found->whole_build_id;

	struct served_file file = servers_fetch(search->finder->servers, request);

	if (file.path)
		search_try_in(search, "", file.path);
	else
		search_miss(search, place, file.refusal);
	if (file.remedy)
		vec_last(&search->binary.attempts).server_remedy = file.remedy;
	free(file.path);
}

static bool has_kallsyms(struct finder *finder)
{
	struct kallsyms_path places[MAX_KALLSYMS_PATHS];
	size_t count = finder_find_kallsyms(finder, &finder->origin->kernel_build_id, places);

	for (size_t i = 0; i < count; i++)
		free(places[i].path);
	return count;
}

void offer_served(struct search *search)
{
	struct finder *finder = search->finder;
	const struct binary *binary = &search->binary;
	bool in_kernel =
		search->query.kind == BINARY_KERNEL || search->query.kind == BINARY_KERNEL_MODULE;

	if (!BUILT_WITH(debuginfod) || !finder->servers || !search->wanted.size ||
	    (in_kernel && !finder->wants_kernel_lines && has_kallsyms(finder)))
		return;
	if (!binary->debug || !elf_find_section(binary->debug, ".debug_info"))
		try_served(search, SERVED_DEBUG_FILE, "debuginfod's debug file");
	if (!binary->image)
		try_served(search, SERVED_EXECUTABLE, "debuginfod's executable");
}

/* A folder into which the files were simply copied. Only an id makes that safe. */
void offer_flat_sysroot(struct search *search)
{
	if (*search->finder->root && search_has_id(search) && !search->binary.image)
		search_try(search, "/%s", path_base_name(search->query.path));
}

void offer_debug_by_build_id(struct search *search)
{
	struct build_id id = build_id_without_padding(search->wanted);

	if (!id.size)
		return;

	/* Recordings cut an id to 20 bytes, and packages use all of it. */
	const struct elf_file *image = search->binary.image;
	CLEANUP(buffer_free) struct buffer rest = { 0 };

	for (size_t i = BUILD_ID_MAX_SIZE; image && i < image->whole_build_id.size; i++)
		buffer_printf(&rest, "%02x", image->whole_build_id.data[i]);
	if (rest.size)
		search_try(search, DEBUG_ROOT "/%s%s.debug", build_id_path(&id).text,
			   buffer_text(&rest));
	search_try(search, DEBUG_ROOT "/%s.debug", build_id_path(&id).text);
}

/* Where /lib is a link to /usr/lib, debug files may be installed under either name. */
static void try_under_debug_root(struct search *search, const char *path, const char *suffix)
{
	search_try(search, DEBUG_ROOT "%s%s", path, suffix);
	if (starts_with(path, "/usr/"))
		search_try(search, DEBUG_ROOT "%s%s", path + strlen("/usr"), suffix);
	else if (starts_with(path, "/lib") || starts_with(path, "/bin/") ||
		 starts_with(path, "/sbin/"))
		search_try(search, DEBUG_ROOT "/usr%s%s", path, suffix);
}

static void try_beside(struct search *search, const char *path, const char *name)
{
	int folder = (int)(path_base_name(path) - path);
	AUTO_FREE char *beside = xasprintf("%.*s%s", folder, path, name);

	if (path[0] != '/')
		return;
	search_try(search, "%s", beside);
	search_try(search, "%.*s.debug/%s", folder, path, name);
	try_under_debug_root(search, beside, "");
}

void offer_debug_link(struct search *search)
{
	const struct elf_file *image = search->binary.image;
	const char *name = image ? debug_link_of(image).name : NULL, *root = search->finder->root;

	if (!name)
		return;
	try_beside(search, search->query.path, name);
	/* A symlink may have led to another folder. */
	if (*root && starts_with(image->path, root) &&
	    strcmp(image->path + strlen(root), search->query.path))
		try_beside(search, image->path + strlen(root), name);
}

void offer_debug_by_path(struct search *search)
{
	const char *path = search->query.path, *name = path_base_name(path);
	const char *module_end = search->query.kind == BINARY_USER ? NULL : strstr(name, ".ko.");
	AUTO_FREE char *plain = xstrndup(
		path, module_end ? (size_t)(module_end - path) + strlen(".ko") : strlen(path));

	/* With neither an id nor the file itself, nothing could vouch for a debug file. */
	if (path[0] != '/' || (!search_has_id(search) && !search->binary.image))
		return;
	try_under_debug_root(search, plain, ".debug");
	try_under_debug_root(search, plain, "");
	search_try(search, "%.*s.debug/%s", (int)(name - path), path, name);
}

static void try_member(struct search *search, char *name)
{
	AUTO_FREE char *path = archived_find(search->finder->paths->archive, name);

	if (path)
		search_try_in(search, "", path);
}

void offer_archived(struct search *search)
{
	if (!search->finder->paths->archive)
		return;
	if (search->query.build_id.size) {
		search_try_cache(search, &(struct cache){ search->finder->paths->archive,
							  "/" ARCHIVED_CACHE });
		return;
	}
	try_member(search, archived_by_path(search->binary.unique_path));
	try_member(search, archived_debug_by_path(search->binary.unique_path));
}
