/* The places where a kernel, its modules and its symbol table are kept. */
#include <dirent.h>
#include <sys/stat.h>

#include "base/text.h"
#include "finder/archived.h"
#include "finder/cache_store.h"
#include "finder/finder.h"
#include "finder/jail.h"
#include "finder/search.h"

#define MAX_FOLDER_DEPTH 16

void offer_given_vmlinux(struct search *search)
{
	const char *path = search->finder->paths->vmlinux;

	if (path)
		search_try_in(search, "", path);
}

void offer_installed_vmlinux(struct search *search)
{
	static const char *const places[] = {
		"/usr/lib/debug/boot/vmlinux-%s",
		"/usr/lib/debug/boot/vmlinux-%s.debug",
		"/usr/lib/debug/lib/modules/%s/vmlinux",
		"/lib/modules/%s/build/vmlinux",
		"/boot/vmlinux-%s",
	};
	const struct finder *finder = search->finder;

	if (finder->paths->vmlinux)
		return;
	for (size_t i = 0; is_known(finder->origin->release) && i < ARRAY_SIZE(places); i++)
		search_try(search, places[i], finder->origin->release);
	/* These names say nothing of the kernel in them. */
	if (search->wanted.size) {
		search_try(search, "/boot/vmlinux");
		search_try(search, "vmlinux");
	}
}

void offer_installed_vdso(struct search *search)
{
	static const char *const names[] = { "vdso.so", "vdso64.so", "vdso32.so" };
	const char *release = search->finder->origin->release;
	const char *complaint = search->binary.complaint;

	for (size_t i = 0; search->wanted.size && is_known(release) && i < ARRAY_SIZE(names); i++)
		search_try(search, "/lib/modules/%s/vdso/%s", release, names[i]);
	/* All but one of them are meant to differ. */
	search->binary.complaint = complaint;
}

/* How much of a file's name comes before ".ko"; all of it if that is not there. */
static size_t module_stem_length(const char *name)
{
	const char *packed = strstr(name, ".ko.");

	if (ends_with(name, ".ko"))
		return strlen(name) - strlen(".ko");
	return packed ? (size_t)(packed - name) : strlen(name);
}

char *kernel_module_name(const char *path)
{
	const char *base = path_base_name(path);
	char *name = base[0] == '[' ? xstrndup(base + 1, strcspn(base + 1, "]"))
				    : xstrndup(base, module_stem_length(base));

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* Symlinks are not followed: "build" and "source" lead to a whole kernel tree. */
static void list_modules(struct finder *finder, const char *folder, unsigned depth)
{
	AUTO_FREE char *resolved = resolve_in(finder->root, folder);
	DIR *listing = resolved && depth < MAX_FOLDER_DEPTH ? opendir(resolved) : NULL;

	if (!listing)
		return;
	for (struct dirent *entry; (entry = readdir(listing));) {
		if (entry->d_name[0] == '.')
			continue;

		const char *path =
			arena_printf(&finder->module_names, "%s/%s", folder, entry->d_name);

		if (entry->d_name[module_stem_length(entry->d_name)]) {
			AUTO_FREE char *name = kernel_module_name(path);

			vec_push(&finder->modules,
				 (struct installed_module){
					 arena_strdup(&finder->module_names, name), path });
		} else if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) {
			list_modules(finder, path, depth + 1);
		}
	}
	closedir(listing);
}

/* Backwards, since "updates" takes the place of "kernel". */
static int compare_modules(const void *left, const void *right)
{
	return strcmp(((const struct installed_module *)right)->path,
		      ((const struct installed_module *)left)->path);
}

static void offer_installed_module(struct search *search)
{
	struct finder *finder = search->finder;
	AUTO_FREE char *name = kernel_module_name(search->query.path);

	if (once_begin(&finder->modules_listed)) {
		AUTO_FREE char *folder = xasprintf("/lib/modules/%s", finder->origin->release);

		list_modules(finder, folder, 0);
		vec_sort(&finder->modules, compare_modules);
		once_end(&finder->modules_listed);
	}
	vec_for_each(module, &finder->modules)
		if (!strcmp(module->name, name))
			search_try(search, "%s", module->path);
}

void offer_module_files(struct search *search)
{
	static const char *const suffixes[] = { ".ko", ".ko.xz", ".ko.zst", ".ko.gz" };
	const char *path = search->query.path, *base = path_base_name(path);
	int stem = (int)((size_t)(base - path) + module_stem_length(base));

	offer_recorded_path(search);
	for (size_t i = 0; path[0] == '/' && !search->binary.image && i < ARRAY_SIZE(suffixes); i++)
		search_try(search, "%.*s%s", stem, path, suffixes[i]);
	if (!search->binary.image && is_known(search->finder->origin->release))
		offer_installed_module(search);
}

static char *regular_file(const char *root, const char *path)
{
	char *resolved = resolve_in(root, path);
	struct stat status;

	/* The size also rules out this machine's own /proc, if it is mounted in the sysroot. */
	if (resolved && !stat(resolved, &status) && S_ISREG(status.st_mode) && status.st_size)
		return resolved;
	free(resolved);
	return NULL;
}

static char *cached_kallsyms(const struct finder *finder, const struct build_id *id)
{
	char *found = NULL;

	for (size_t i = 0; id->size && i < finder->cache_count && !found; i++) {
		const struct cache *cache = &finder->caches[i];
		AUTO_FREE char *linked =
			xasprintf("%s/%s/kallsyms", cache->folder, build_id_path(id).text);
		AUTO_FREE char *old = xasprintf("%s/[kernel.kallsyms]/%s", cache->folder,
						build_id_format(id).hex);
		AUTO_FREE char *current = xasprintf("%s/kallsyms", old);
		const char *paths[] = { linked, current, old };

		for (size_t j = 0; j < ARRAY_SIZE(paths) && !found; j++)
			found = regular_file(cache->root, paths[j]);
	}
	return found;
}

static char *local_kallsyms(struct finder *finder, enum kallsyms_kind kind,
			    const struct build_id *id)
{
	if (kind == KALLSYMS_CACHED)
		return cached_kallsyms(finder, id);
	if (kind == KALLSYMS_SYSROOT)
		return *finder->root ? regular_file(finder->root, "/proc/kallsyms") : NULL;
	return runs_recorded_kernel(finder, id) ? xstrdup("/proc/kallsyms") : NULL;
}

size_t finder_find_kallsyms(struct finder *finder, const struct build_id *build_id,
			    struct kallsyms_path places[MAX_KALLSYMS_PATHS])
{
	static const enum kallsyms_kind kinds[MAX_KALLSYMS_PATHS] = { KALLSYMS_CACHED,
								      KALLSYMS_SYSROOT,
								      KALLSYMS_RUNNING };
	size_t count = 0;

	if (finder->paths->kallsyms) {
		places[0] =
			(struct kallsyms_path){ KALLSYMS_GIVEN, xstrdup(finder->paths->kallsyms) };
		return 1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		char *path = archived_find(finder->paths->archive, archived_kallsyms(kinds[i]))
				     ?: local_kallsyms(finder, kinds[i], build_id);

		if (path)
			places[count++] = (struct kallsyms_path){ kinds[i], path };
	}
	return count;
}
