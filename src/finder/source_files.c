#include "finder/source_files.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/text.h"
#include "finder/jail.h"
#include "finder/md5.h"

#define LARGEST_SOURCE (256 * MIB)

/* What the user said comes first. */
struct source_search {
	struct source_file file;
	const struct source_paths *paths;
	struct source_query query;
	const char *simple_path; /* path_simplified() of the query's */
	struct file_content content;
	struct once done;
	struct arena arena;
};

struct source_finder {
	const struct source_paths *paths;
	struct warnings *warnings;
	pthread_mutex_t lock; /* for the next two */
	struct interner queries;
	VEC(struct source_search *) searches; /* by query */
};

struct error *source_paths_check(const struct source_paths *paths)
{
	vec_for_each(folder, &paths->folders)
		TRY(folder_check("--source-dir", *folder));
	if (paths->prefix_strip && !paths->prefix)
		return error_new("--prefix-strip needs --prefix");
	return paths->prefix ? folder_check("--prefix", paths->prefix) : NULL;
}

static bool is_complete(const struct source_search *search)
{
	return search->file.path && !search->file.has_changed;
}

static bool has_other_checksum(const struct source_search *search, struct bytes content)
{
	if (!search->query.md5)
		return false;

	struct md5 sum = md5_of(content);

	return memcmp(sum.bytes, search->query.md5, MD5_SIZE);
}

/* Gives the reason why the file is not the right one, or NULL. */
static const char *consider(struct source_search *search, const char *path)
{
	struct file_content content;
	struct error *error = file_read_regular(path, LARGEST_SOURCE, &content);

	if (error) {
		int code = error->system_code;

		error_free(error);
		if (code == EFBIG)
			return "too large for a source file";
		return code ? arena_strdup(&search->arena, strerror(code)) : "not a regular file";
	}

	bool has_changed = has_other_checksum(search, content.bytes);

	if (has_changed && search->file.path) {
		file_release(&content);
	} else {
		file_release(&search->content);
		search->content = content;
		search->file.path = arena_strdup(&search->arena, path);
		search->file.has_changed = has_changed;
	}
	return has_changed ? "changed since it was compiled" : NULL;
}

/* The first file that can be read is kept, and gives way only to one with the right checksum. */
static void source_search_try(struct source_search *search, const char *root, const char *path)
{
	if (is_complete(search))
		return;

	const char *shown = arena_printf(&search->arena, "%s%s%s", root,
					 *root && *path != '/' ? "/" : "", path);
	AUTO_FREE char *resolved = resolve_in(root, path);
	const char *refusal = resolved ? consider(search, resolved)
				       : arena_strdup(&search->arena, strerror(errno));

	vec_push(&search->file.attempts, (struct attempt){ shown, refusal });
}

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

static void offer_under_prefix(struct source_search *search)
{
	const char *rest = search->query.path;

	if (!search->paths->prefix || rest[0] != '/')
		return;
	for (unsigned i = 0; i < search->paths->prefix_strip && after_first_folder(rest); i++)
		rest = after_first_folder(rest);
	try_joined(search, search->paths->prefix, rest);
}

static void offer_in_source_folders(struct source_search *search)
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

static void offer_under_sysroot(struct source_search *search)
{
	const char *symfs = search->paths->symfs;
	size_t length = symfs ? strlen(symfs) : 0;

	while (length && symfs[length - 1] == '/')
		length--;
	if (length)
		try_both_spellings(search, arena_text(&search->arena, symfs, length));
}

/* A build tree has a root for each package, too many to list among the attempts. */
static void offer_under_debug_dirs(struct source_search *search)
{
	if (!search->paths->finder || !starts_with(search->simple_path, PACKAGED_SOURCES "/"))
		return;
	vec_for_each(root, finder_source_roots(search->paths->finder)) {
		AUTO_FREE char *path = resolve_in(*root, search->simple_path);

		if (path && !access(path, F_OK))
			source_search_try(search, *root, search->simple_path);
	}
}

/* Also with --symfs: what runs on the board has often been compiled here. */
static void offer_compiled_path(struct source_search *search)
{
	try_both_spellings(search, "");
}

static void offer_archived_source(struct source_search *search)
{
	const struct finder *finder = search->paths->finder;
	AUTO_FREE char *path = archived_find(finder ? finder_paths(finder)->archive : NULL,
					     archived_source(search->query.path));

	if (path)
		source_search_try(search, "", path);
}

static void offer_served_source(struct source_search *search)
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

/* Each passes the paths that it knows of to source_search_try(). They are asked in order. */
static void (*const offers[])(struct source_search *search) = {
	offer_under_prefix,     offer_in_source_folders, offer_archived_source, offer_under_sysroot,
	offer_under_debug_dirs, offer_compiled_path,     offer_served_source,
};

static void split_lines(struct source_file *file, struct bytes text)
{
	size_t at = text.size - without_byte_order_mark(text).size;

	while (at < text.size) {
		const u8 *start = text.data + at, *newline = memchr(start, '\n', text.size - at);
		size_t length = newline ? (size_t)(newline - start) : text.size - at;

		at += length + 1;
		if (length && start[length - 1] == '\r')
			length--;
		vec_push(&file->lines, (struct bytes){ start, length });
	}
}

static const char *complaint_of(struct source_search *search)
{
	CLEANUP(buffer_free) struct buffer tried = { 0 };
	const struct source_file *file = &search->file;

	if (file->path)
		return arena_printf(
			&search->arena,
			"%s has changed since it was compiled, so its lines may be wrong; "
			"give the tree that was compiled with --source-dir",
			file->path);
	vec_for_each(attempt, &file->attempts) {
		buffer_printf(&tried, "%s%s", tried.size ? ", " : "", attempt->path);
		if (strcmp(attempt->refusal, strerror(ENOENT)))
			buffer_printf(&tried, " (%s)", attempt->refusal);
	}
	return arena_printf(
		&search->arena,
		"the source file %s was not found; give its tree with --source-dir (tried %s)",
		search->query.path, buffer_text(&tried));
}

static void run_search(struct source_finder *finder, struct source_search *search)
{
	AUTO_FREE char *simple = path_simplified(search->query.path);

	search->simple_path = arena_strdup(&search->arena, simple);
	for (size_t i = 0; i < ARRAY_SIZE(offers) && !is_complete(search); i++)
		offers[i](search);
	split_lines(&search->file, search->content.bytes);
	if (is_complete(search))
		return;
	search->file.complaint = complaint_of(search);
	warnings_add(finder->warnings, "%s", search->file.complaint);
}

static struct source_search *search_new(struct source_finder *finder,
					const struct source_query *query)
{
	struct source_search *search = NEW(struct source_search);

	search->paths = finder->paths;
	search->query = (struct source_query){
		.path = arena_text(&search->arena, query->path, strnlen(query->path, PATH_MAX)),
		.md5 = query->md5 ? arena_copy(&search->arena, query->md5, MD5_SIZE) : NULL,
		.build_id = query->build_id,
	};
	return search;
}

static struct source_search *search_for(struct source_finder *finder,
					const struct source_query *query)
{
	CLEANUP(buffer_free) struct buffer key = { 0 };

	buffer_add(&key, &query->build_id, sizeof(query->build_id));
	buffer_add(&key, query->path, strlen(query->path) + 1);
	buffer_add(&key, query->md5, query->md5 ? MD5_SIZE : 0);
	GUARD(&finder->lock);

	u32 id = interner_add(&finder->queries, key.data, key.size);

	if (id == finder->searches.count)
		vec_push(&finder->searches, search_new(finder, query));
	return finder->searches.items[id];
}

const struct source_file *source_finder_find(struct source_finder *finder,
					     const struct source_query *query)
{
	struct source_search *search = search_for(finder, query);

	if (once_begin(&search->done)) {
		run_search(finder, search);
		once_end(&search->done);
	}
	return &search->file;
}

struct source_finder *source_finder_new(const struct source_paths *paths, struct warnings *warnings)
{
	struct source_finder *finder = NEW(struct source_finder);

	finder->paths = paths;
	finder->warnings = warnings;
	return finder;
}

static void search_free(struct source_search *search)
{
	vec_free(&search->file.attempts);
	vec_free(&search->file.lines);
	file_release(&search->content);
	arena_free(&search->arena);
	free(search);
}

void source_finder_free(struct source_finder *finder)
{
	if (!finder)
		return;
	vec_for_each(search, &finder->searches)
		search_free(*search);
	vec_free(&finder->searches);
	interner_free(&finder->queries);
	free(finder);
}
