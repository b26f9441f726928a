/* The files that DWARF refers to. */
#include <errno.h>

#include "base/text.h"
#include "finder/archived.h"
#include "finder/cache_store.h"
#include "finder/finder.h"
#include "finder/jail.h"
#include "finder/search.h"

struct companion_search {
	struct finder *finder;
	const struct build_id *build_id;
	struct elf_file *found;
	char *complaint;
};

static void try_path(struct companion_search *search, const char *root, const char *path)
{
	AUTO_FREE char *resolved = search->found ? NULL : resolve_in(root, path);
	struct elf_file *elf;

	if (!resolved)
		return;

	struct error *error = elf_open(resolved, &elf);

	if (error) {
		if (error->system_code != ENOENT && error->system_code != ENOTDIR &&
		    !search->complaint)
			search->complaint = xstrdup(error->message);
		error_free(error);
	} else if (!search->build_id || build_id_equal(search->build_id, &elf->build_id)) {
		search->found = elf;
	} else {
		if (!search->complaint)
			search->complaint =
				xasprintf("%s: does not have build id %s; install the debug files "
					  "of one build",
					  resolved, build_id_format(search->build_id).hex);
		elf_close(elf);
	}
}

static void try_beside(struct companion_search *search, const char *referrer, const char *path)
{
	const char *root = search->finder->root;
	bool jailed = *root && starts_with(referrer, root) && referrer[strlen(root)] == '/';
	/* The links in .build-id lead to the folder that the path is relative to. */
	AUTO_FREE char *real = jailed ? xstrdup(referrer + strlen(root)) : realpath(referrer, NULL);

	if (!real)
		return;

	AUTO_FREE char *joined =
		xasprintf("%.*s%s", (int)(path_base_name(real) - real), real, path);

	try_path(search, jailed ? root : "", joined);
}

static void try_far_away(struct companion_search *search, const char *path)
{
	struct finder *finder = search->finder;
	const char *in_tree = debug_dirs_companion(finder, path, search->build_id);

	if (in_tree)
		try_path(search, "", in_tree);
	if (search->found || !search->build_id || !BUILT_WITH(debuginfod) || !finder->servers)
		return;

	const struct bytes id = { search->build_id->bytes, search->build_id->size };
	AUTO_FREE char *served =
		servers_fetch(finder->servers, (struct served_request){ SERVED_DEBUG_FILE, id })
			.path;

	if (served)
		try_path(search, "", served);
}

const struct elf_file *finder_find_companion(struct finder *finder, const struct elf_file *referrer,
					     const char *path, const struct build_id *build_id)
{
	struct companion_search search = { finder, build_id && build_id->size ? build_id : NULL };
	AUTO_FREE char *archived =
		finder->paths->archive
			? archived_find(finder->paths->archive, archived_companion(referrer, path))
			: NULL;

	if (archived)
		try_path(&search, "", archived);
	if (path[0] == '/')
		try_path(&search, finder->root, path);
	else
		try_beside(&search, referrer->path, path);
	if (!search.found && search.build_id) {
		AUTO_FREE char *installed =
			xasprintf("/usr/lib/debug/%s.debug", build_id_path(build_id).text);

		try_path(&search, finder->root, installed);
	}
	/* It may have been copied along with the file that refers to it. */
	if (!search.found && strchr(path, '/'))
		try_beside(&search, referrer->path, path_base_name(path));
	if (!search.found)
		try_far_away(&search, path);

	if (search.found) {
		finder_remember_side_file(finder, archived_companion(referrer, path),
					  search.found->path);
		pthread_mutex_lock(&finder->lock);
		vec_push(&finder->companions, search.found);
		pthread_mutex_unlock(&finder->lock);
	} else if (search.complaint) {
		warnings_add(finder->warnings, "%s", search.complaint);
	}
	free(search.complaint);
	return search.found;
}
