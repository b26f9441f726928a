/* The places on this machine where a source file may be. */
#include "finder/archived.h"
#include "finder/source_search.h"

static void try_joined(struct source_search *search, const char *folder, const char *rest)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, rest + strspn(rest, "/"));

	source_search_try(search, "", path);
}

/* What follows the first folder of `path`; NULL if it is a bare name. */
static const char *after_first_folder(const char *path)
{
	return strchr(path + strspn(path, "/"), '/');
}

void offer_under_prefix(struct source_search *search)
{
	const char *rest = search->query.path;

	if (!search->paths->prefix || rest[0] != '/')
		return;
	for (unsigned i = 0; i < search->paths->prefix_strip && after_first_folder(rest); i++)
		rest = after_first_folder(rest);
	try_joined(search, search->paths->prefix, rest);
}

void offer_in_source_folders(struct source_search *search)
{
	const char *ending = search->simple_path;

	while (!strncmp(ending, "../", strlen("../")))
		ending += strlen("../");
	for (; ending; ending = after_first_folder(ending))
		vec_for_each(folder, &search->paths->folders)
			try_joined(search, *folder, ending);
}

/* "build/../src/a.c" can be there as "src/a.c" although the build folder is long gone. */
static void try_both_spellings(struct source_search *search, const char *root)
{
	source_search_try(search, root, search->query.path);
	if (strstr(search->query.path, "/../"))
		source_search_try(search, root, search->simple_path);
}

void offer_under_sysroot(struct source_search *search)
{
	const char *symfs = search->paths->symfs;
	size_t length = symfs ? strlen(symfs) : 0;

	while (length && symfs[length - 1] == '/')
		length--;
	if (length)
		try_both_spellings(search, arena_text(&search->arena, symfs, length));
}

/* Also with --symfs: what runs on the board has often been compiled here. */
void offer_compiled_path(struct source_search *search)
{
	try_both_spellings(search, "");
}

void offer_archived_source(struct source_search *search)
{
	const struct finder *finder = search->paths->finder;
	AUTO_FREE char *path = archived_find(finder ? finder_paths(finder)->archive : NULL,
					     archived_source(search->query.path));

	if (path)
		source_search_try(search, "", path);
}

void offer_served_source(struct source_search *search)
{
	const struct source_query *query = &search->query;
	struct servers *servers =
		search->paths->finder ? finder_servers(search->paths->finder) : NULL;

	/* The protocol has no way to ask for a relative path. */
	if (!BUILT_WITH(debuginfod) || !servers || !query->build_id.size || query->path[0] != '/')
		return;

	const struct bytes id = { query->build_id.bytes, query->build_id.size };
	struct served_file file = servers_fetch(
		servers, (struct served_request){ SERVED_SOURCE, id, query->path, query->md5 });

	if (file.path)
		source_search_try(search, "", file.path);
	else
		vec_push(&search->file.attempts, (struct attempt){ "debuginfod", file.refusal });
	free(file.path);
}
