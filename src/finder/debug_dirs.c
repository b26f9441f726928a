/* --debug-dir: every ELF file under some folders, known by its build id or its layout. */
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parallel.h"
#include "base/text.h"
#include "elf/identity.h"
#include "finder/finder.h"
#include "finder/search.h"

#define MAX_FOLDER_DEPTH 64
#define MAX_NAMESAKES 3

struct error *debug_dirs_add(struct debug_dirs *dirs, const char *folder)
{
	if (dirs->count == MAX_DEBUG_DIRS)
		return error_new("more than the limit of %d folders; give one that holds several",
				 MAX_DEBUG_DIRS);
	dirs->items[dirs->count++] = folder;
	return NULL;
}

static bool is_folder(DIR *listing, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return !fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) &&
	       S_ISDIR(status.st_mode);
}

/* The user may have named a folder inside such a root, such as ROOT/usr/lib/debug. */
static void add_root_above(struct tree_index *index, const char *folder)
{
	AUTO_FREE char *real = realpath(folder, NULL);
	AUTO_FREE char *path = real ? xasprintf("%s/", real) : NULL;

	for (const char *usr = path; usr && (usr = strstr(usr, "/usr/")); usr++) {
		const char *root = arena_text(&index->paths, path, (size_t)(usr - path));

		if (*root &&
		    !access(arena_printf(&index->paths, "%s" PACKAGED_SOURCES, root), X_OK))
			vec_push(&index->source_roots, root);
	}
}

/* Links to folders are not followed: in a root file system they lead into this machine's. */
static void list_files(struct tree_index *index, const char *folder, unsigned depth)
{
	DIR *listing = depth < MAX_FOLDER_DEPTH ? opendir(folder) : NULL;

	if (!listing)
		return;
	if (ends_with(folder, PACKAGED_SOURCES))
		vec_push(&index->source_roots,
			 arena_text(&index->paths, folder,
				    strlen(folder) - strlen(PACKAGED_SOURCES)));
	for (struct dirent *entry; (entry = readdir(listing));) {
		const char *name = entry->d_name;

		if (!strcmp(name, ".") || !strcmp(name, "..") || !strcmp(name, ".git"))
			continue;

		const char *path = arena_printf(&index->paths, "%s%s%s", folder,
						ends_with(folder, "/") ? "" : "/", name);

		if (is_folder(listing, entry))
			list_files(index, path, depth + 1);
		else
			vec_push(&index->files, (struct tree_file){ .path = path });
	}
	closedir(listing);
}

/* Only modules and debug files are unpacked to look inside: a tree also holds large tarballs. */
static bool may_be_elf(const char *path)
{
	const char *name = path_base_name(path);
	char magic[SELFMAG];
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	if (strstr(name, ".ko.") || strstr(name, ".debug."))
		return true;

	CLEANUP(close_variable) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd >= 0 && read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

static void identify(void *context, size_t number, unsigned worker UNUSED)
{
	struct tree_file *file = &((struct tree_index *)context)->files.items[number];
	struct elf_file *elf = NULL;

	if (may_be_elf(file->path))
		error_free(elf_open(file->path, &elf));
	if (elf) {
		file->is_elf = true;
		file->build_id = elf->build_id;
	}
	if (elf && !elf->build_id.size) {
		file->section_layout = elf_layout_hash(elf, CODE_ID_SECTIONS);
		file->segment_layout = elf_layout_hash(elf, CODE_ID_SEGMENTS);
	}
	elf_close(elf);
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(((const struct tree_file *)left)->path,
		      ((const struct tree_file *)right)->path);
}

static const struct tree_index *index_of(struct finder *finder)
{
	struct tree_index *index = &finder->tree;

	if (!once_begin(&index->made))
		return index;
	vec_for_each(folder, &finder->paths->debug_dirs) {
		add_root_above(index, *folder);
		list_files(index, *folder, 0);
	}
	vec_sort(&index->source_roots, compare_strings);
	parallel_for(parallel_default_jobs(), index->files.count, identify, index);
	vec_keep(file, &index->files, file->is_elf);
	vec_sort(&index->files, compare_paths);
	once_end(&index->made);
	return index;
}

const string_list *finder_source_roots(struct finder *finder)
{
	return &index_of(finder)->source_roots;
}

static bool is_namesake(const struct search *search, const char *path)
{
	const char *name = path_base_name(path), *own = path_base_name(search->query.path);

	if (search->query.kind == BINARY_KERNEL)
		own = "vmlinux";
	return starts_with(name, own) &&
	       (!name[strlen(own)] || !strcmp(name + strlen(own), ".debug"));
}

static bool may_be_wanted(const struct search *search, const struct tree_file *file)
{
	const struct code_id *id = &search->query.code_id;

	if (search->wanted.size || file->build_id.size)
		return build_id_equal(&file->build_id, &search->wanted);
	return id->layout ==
	       (id->basis == CODE_ID_SECTIONS ? file->section_layout : file->segment_layout);
}

/* They will be refused, and so tell the user that the program has been rebuilt. */
static void offer_namesakes(struct search *search, const struct tree_index *index)
{
	unsigned count = 0;

	vec_for_each(file, &index->files)
		if (is_namesake(search, file->path) && !may_be_wanted(search, file) &&
		    count++ < MAX_NAMESAKES)
			search_try_in(search, "", file->path);
}

void offer_debug_dirs(struct search *search)
{
	const struct debug_dirs *folders = &search->finder->paths->debug_dirs;
	bool is_there = false;

	if (!folders->count || !search_has_id(search))
		return;

	const struct tree_index *index = index_of(search->finder);

	vec_for_each(file, &index->files) {
		if (may_be_wanted(search, file)) {
			search_try_in(search, "", file->path);
			is_there = true;
		}
	}
	if (!binary_symbol_file(&search->binary))
		offer_namesakes(search, index);
	for (size_t i = 0; !is_there && i < folders->count; i++)
		search_miss(search, folders->items[i],
			    search->wanted.size ? "holds no file with this build id"
						: "holds no file with this code");
}

static size_t common_ending(const char *left, const char *right)
{
	size_t left_length = strlen(left), right_length = strlen(right), count = 0;

	while (count < MIN(left_length, right_length) &&
	       left[left_length - count - 1] == right[right_length - count - 1])
		count++;
	return count;
}

const char *debug_dirs_companion(struct finder *finder, const char *path, const struct build_id *id)
{
	const char *best = NULL;

	if (!finder->paths->debug_dirs.count)
		return NULL;

	const struct tree_index *index = index_of(finder);

	vec_for_each(file, &index->files) {
		if (id ? !build_id_equal(id, &file->build_id)
		       : strcmp(path_base_name(file->path), path_base_name(path)))
			continue;
		if (!best || common_ending(file->path, path) > common_ending(best, path))
			best = file->path;
	}
	return best;
}
