#include <errno.h>
#include <limits.h>

#include "base/buffer.h"
#include "base/folder.h"
#include "base/text.h"
#include "finder/md5.h"
#include "finder/search.h"
#include "finder/source_search.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LARGEST_SOURCE (256 * MIB)

/* What the user said comes first. */
static source_place *const places[] = {
	offer_under_prefix,  offer_in_source_folders, offer_archived_source,
	offer_under_sysroot, offer_compiled_path,     offer_served_source,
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

char *path_simplified(const char *path)
{
	AUTO_FREE VEC(struct bytes) parts = { 0 };
	struct buffer simple = { 0 };
	bool is_absolute = path[0] == '/';
	size_t leading_ups = 0;

	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");

		bool is_up = length == 2 && starts_with(path, "..");

		if (is_up && parts.count > leading_ups) {
			parts.count--;
		} else if (is_up ? !is_absolute : length > 1 || path[0] != '.') {
			vec_push(&parts, (struct bytes){ (const u8 *)path, length });
			leading_ups += is_up;
		}
	}
	vec_for_each(part, &parts) {
		if (is_absolute || part > parts.items)
			buffer_char(&simple, '/');
		buffer_add(&simple, part->data, part->size);
	}
	if (!parts.count)
		buffer_char(&simple, is_absolute ? '/' : '.');
	buffer_char(&simple, 0);
	return simple.data;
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

void source_search_try(struct source_search *search, const char *root, const char *path)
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

static void split_lines(struct source_file *file, struct bytes text)
{
	size_t mark = strlen(BYTE_ORDER_MARK);
	size_t at = text.size >= mark && !memcmp(text.data, BYTE_ORDER_MARK, mark) ? mark : 0;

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
	for (size_t i = 0; i < ARRAY_SIZE(places) && !is_complete(search); i++)
		places[i](search);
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
	pthread_mutex_lock(&finder->lock);

	u32 id = interner_add(&finder->queries, key.data, key.size);

	if (id == finder->searches.count)
		vec_push(&finder->searches, search_new(finder, query));

	struct source_search *search = finder->searches.items[id];

	pthread_mutex_unlock(&finder->lock);
	return search;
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
	pthread_mutex_init(&finder->lock, NULL);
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
	pthread_mutex_destroy(&finder->lock);
	free(finder);
}
