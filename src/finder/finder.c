/* Runs the chain of sources for each binary, once, and keeps the best of what they offer. */
#include <unistd.h>

#include "base/folder.h"
#include "base/text.h"
#include "finder/cache_store.h"
#include "finder/finder.h"
#include "finder/jail.h"
#include "finder/search.h"
#include "sys/uname.h"

#define DELETED_SUFFIX " (deleted)"

#define FOR_USER (1u << BINARY_USER)
#define FOR_VDSO (1u << BINARY_VDSO)
#define FOR_KERNEL (1u << BINARY_KERNEL)
#define FOR_MODULE (1u << BINARY_KERNEL_MODULE)
#define FOR_ALL (FOR_USER | FOR_VDSO | FOR_KERNEL | FOR_MODULE)

/* Those that can tell the build id, where the recording has none, come first. */
static const struct {
	file_source *offer;
	unsigned kinds;
	bool seeks_image; /* so once that is found, what it refuses is no loss */
} chain[] = {
	{ offer_given_vmlinux, FOR_KERNEL },
	{ offer_attached, FOR_USER | FOR_VDSO },
	{ offer_archived, FOR_ALL },
	{ offer_zipped, FOR_USER, true },
	{ offer_recorded_path, FOR_USER, true },
	{ offer_module_files, FOR_MODULE, true },
	{ offer_running_vdso, FOR_VDSO, true },
	{ offer_caches, FOR_ALL },
	{ offer_installed_vmlinux, FOR_KERNEL },
	{ offer_installed_vdso, FOR_VDSO },
	{ offer_flat_sysroot, FOR_USER | FOR_MODULE },
	{ offer_debug_by_build_id, FOR_ALL },
	{ offer_debug_link, FOR_USER | FOR_MODULE },
	{ offer_debug_by_path, FOR_USER | FOR_MODULE },
	{ offer_debug_dirs, FOR_ALL },
	{ offer_served, FOR_ALL },
};

struct error *search_paths_check(const struct search_paths *paths, struct warnings *warnings)
{
	vec_for_each(folder, &paths->debug_dirs)
		TRY(folder_check("--debug-dir", *folder));
	if (!warnings && is_known(paths->symfs))
		TRY(folder_check("--symfs", paths->symfs));
	if (paths->kallsyms && access(paths->kallsyms, R_OK))
		return error_system("--kallsyms: %s", paths->kallsyms);
	if (paths->vmlinux && paths->ignores_vmlinux)
		return error_new("use either --vmlinux or --ignore-vmlinux");
	if (paths->vmlinux && !paths->symfs && access(paths->vmlinux, R_OK))
		return error_system("--vmlinux: %s", paths->vmlinux);
	if (is_known(paths->symfs) && !paths->symfs_is_checked && !strchr(paths->symfs, ','))
		warnings_add_error(warnings, folder_check("--symfs", paths->symfs));
	return NULL;
}

static void add_cache(struct finder *finder, const char *root, const char *folder)
{
	AUTO_FREE char *path = resolve_in(root, folder);

	if (path && !access(path, X_OK))
		finder->caches[finder->cache_count++] =
			(struct cache){ root, arena_strdup(&finder->settings, folder) };
}

static void add_caches(struct finder *finder)
{
	AUTO_FREE char *own = cache_store_default_root();

	if (finder->paths->archive)
		add_cache(finder, finder->paths->archive, "/" ARCHIVED_CACHE);
	if (finder->paths->build_id_dir) {
		add_cache(finder, "", finder->paths->build_id_dir);
		return;
	}
	if (*finder->root)
		add_cache(finder, finder->root, "/.debug");
	if (own)
		add_cache(finder, "", own);
}

struct finder *finder_new(const struct search_paths *paths, const struct origin *origin,
			  struct warnings *warnings)
{
	struct finder *finder = NEW(struct finder);
	const char *symfs = paths->symfs ? paths->symfs : "";
	size_t length = strlen(symfs);

	while (length && symfs[length - 1] == '/')
		length--;
	finder->paths = paths;
	finder->origin = origin;
	finder->warnings = warnings;
	finder->root = arena_text(&finder->settings, symfs, length);
	kernel_uname(&finder->host);
	add_caches(finder);
	if (BUILT_WITH(debuginfod) && !paths->no_servers)
		finder->servers =
			servers_new(warnings, paths->watch_downloads, paths->watcher_context);
	return finder;
}

static void search_free(struct search *search)
{
	vec_for_each(file, &search->files)
		elf_close(*file);
	vec_free(&search->files);
	vec_free(&search->binary.attempts);
	arena_free(&search->arena);
	free(search);
}

void finder_free(struct finder *finder)
{
	if (!finder)
		return;
	vec_for_each(search, &finder->searches)
		search_free(*search);
	vec_for_each(file, &finder->companions)
		elf_close(*file);
	vec_free(&finder->searches);
	vec_free(&finder->companions);
	vec_free(&finder->modules);
	vec_free(&finder->side_files);
	arena_free(&finder->side_names);
	vec_free(&finder->tree.files);
	vec_free(&finder->tree.source_roots);
	arena_free(&finder->tree.paths);
	zip_index_free(&finder->zips);
	if (BUILT_WITH(debuginfod))
		servers_free(finder->servers);
	interner_free(&finder->queries);
	arena_free(&finder->module_names);
	arena_free(&finder->settings);
	free(finder);
}

struct error *finder_check_unchanged(struct finder *finder)
{
	GUARD(&finder->lock);
	vec_for_each(search, &finder->searches) {
		if (!once_is_done(&(*search)->done))
			continue;
		vec_for_each(file, &(*search)->files)
			TRY(elf_check_unchanged(*file));
	}
	vec_for_each(file, &finder->companions)
		TRY(elf_check_unchanged(*file));
	return NULL;
}

const struct search_paths *finder_paths(const struct finder *finder)
{
	return finder->paths;
}

const struct origin *finder_origin(const struct finder *finder)
{
	return finder->origin;
}

struct servers *finder_servers(const struct finder *finder)
{
	return finder->servers;
}

void finder_want_kernel_lines(struct finder *finder)
{
	finder->wants_kernel_lines = true;
}

bool finder_is_archived(const struct finder *finder, const char *path)
{
	return finder->paths->archive && starts_with(path, finder->paths->archive);
}

/* A file with no .symtab is all there is of a vdso, and often of a library. */
static bool refusal_cost_names(const struct search *search, bool refused_before_image)
{
	const struct binary *binary = &search->binary;

	if (binary_symbol_file(binary))
		return false;
	return !binary->image || !refused_before_image;
}

/* A debug file alone has no code to compare, so it takes its symbols to be sure of it. */
static bool is_unverified(const struct search *search)
{
	const struct binary_query *query = &search->query;

	if (query->kind != BINARY_USER || query->build_id.size || !search->files.count)
		return false;
	return !code_id_has_hashes(&query->code_id) ||
	       (!search->binary.image && !query->code_id.globals);
}

static void run_chain(struct search *search)
{
	struct binary *binary = &search->binary;
	unsigned kind = 1u << search->query.kind;
	bool refused_before_image = false;

	if (kind == FOR_KERNEL && search->finder->paths->ignores_vmlinux)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(chain) && !search_is_complete(search); i++) {
		bool had_image = binary->image;
		const char *complaint = binary->complaint;

		if (chain[i].kinds & kind)
			chain[i].offer(search);
		if (had_image && chain[i].seeks_image)
			binary->complaint = complaint;
		if (!had_image)
			refused_before_image = binary->complaint;
	}
	binary->is_unverified = is_unverified(search);
	if (!refusal_cost_names(search, refused_before_image))
		binary->complaint = NULL;
	if (binary->complaint && kind & (FOR_USER | FOR_VDSO))
		warnings_add(search->finder->warnings, "%s", binary->complaint);
}

static struct search *search_new(struct finder *finder, const struct binary_query *query)
{
	struct search *search = NEW(struct search);
	size_t length = strlen(query->path);

	search->finder = finder;
	search->query = *query;
	search->binary.query = &search->query;
	search->wanted = query->build_id;
	search->was_deleted = ends_with(query->path, DELETED_SUFFIX);
	if (search->was_deleted)
		length -= strlen(DELETED_SUFFIX);
	search->query.path = arena_text(&search->arena, query->path, length);
	search->binary.unique_path = search->recorded_path =
		arena_strdup(&search->arena, query->path);
	if (query->code_id.basis) {
		struct build_id stored = code_id_encode(&query->code_id);

		search->binary.unique_path = arena_printf(
			&search->arena, "%s@%s", search->query.path, build_id_format(&stored).hex);
	}
	return search;
}

const struct binary *finder_find(struct finder *finder, const struct binary_query *query)
{
	CLEANUP(buffer_free) struct buffer key = { 0 };

	buffer_char(&key, (char)query->kind);
	buffer_add(&key, query->build_id.bytes, BUILD_ID_MAX_SIZE);
	buffer_add(&key, &query->code_id, sizeof(query->code_id));
	buffer_string(&key, query->path);

	pthread_mutex_lock(&finder->lock);
	struct search **slot =
		vec_slot(&finder->searches, interner_add(&finder->queries, key.data, key.size));
	if (!*slot)
		*slot = search_new(finder, query);
	struct search *search = *slot;
	pthread_mutex_unlock(&finder->lock);

	if (once_begin(&search->done)) {
		run_chain(search);
		once_end(&search->done);
	}
	return &search->binary;
}
