#include "sys/cgroups.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "sys/kernel_file.h"

struct error *cgroups_find_root(char **root)
{
	*root = mount_point_of("cgroup", "perf_event") ?: mount_point_of("cgroup2", NULL);
	if (*root)
		return NULL;
	return error_new(
		"no cgroup file system is mounted: run `mount -t cgroup2 none /sys/fs/cgroup`");
}

static bool is_folder(const char *root, const char *parent, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s%s/%s", root, parent, name);
	struct stat status;

	return !lstat(path, &status) && S_ISDIR(status.st_mode);
}

void cgroups_list(const char *root, struct arena *arena, string_list *paths)
{
	const size_t top = paths->count;

	vec_push(paths, "/");
	for (size_t next = top; next < paths->count; next++) {
		CLEANUP(arena_free) struct arena scratch = { 0 };
		AUTO_FREE string_list names = { 0 };
		const char *parent = next == top ? "" : paths->items[next];

		kernel_folder_names(&scratch, &names, "%s%s", root, parent);
		vec_for_each(name, &names)
			if (is_folder(root, parent, *name))
				vec_push(paths, arena_printf(arena, "%s/%s", parent, *name));
	}
}

/* The inode's number would lack the upper half on a 32-bit kernel. */
bool cgroup_id(const char *root, const char *path, u64 *id)
{
	AUTO_FREE char *folder = xasprintf("%s%s", root, path);
	AUTO_FREE struct file_handle *handle = xcalloc(1, sizeof(*handle) + sizeof(*id));
	int mount;

	handle->handle_bytes = sizeof(*id);
	if (name_to_handle_at(AT_FDCWD, folder, handle, &mount, 0))
		return false;
	memcpy(id, handle->f_handle, sizeof(*id));
	return true;
}
