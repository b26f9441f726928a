#include "base/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/text.h"
#include "base/vec.h"

#define OPEN_FOLDERS 16

struct error *folder_check(const char *flag, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return error_system("%s %s", flag, path);
	if (!S_ISDIR(status.st_mode))
		return error_new("%s %s: not a folder", flag, path);
	return access(path, X_OK) ? error_system("%s %s", flag, path) : NULL;
}

struct error *folder_make(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);

	if (!mkdir(path, 0777) || errno == EEXIST)
		return NULL;
	for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(copy, 0777) && errno != EEXIST && access(copy, F_OK))
			break;
		*slash = '/';
	}
	return mkdir(copy, 0777) && errno != EEXIST ? error_system("%s", copy) : NULL;
}

static int remove_visited(const char *path, const struct stat *status UNUSED, int kind UNUSED,
			  struct FTW *place UNUSED)
{
	return remove(path);
}

struct error *folder_remove(const char *path)
{
	if (nftw(path, remove_visited, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) && errno != ENOENT)
		return error_system("removing %s", path);
	return NULL;
}

struct error *file_replace(const char *path, struct bytes content, mode_t mode)
{
	AUTO_FREE char *output = xasprintf("%s.XXXXXX", path);
	int fd = mkostemp(output, O_CLOEXEC);

	if (fd < 0)
		return error_system("%s", path);

	struct error *error = write_all(fd, content.data, content.size, path);

	/* File systems without modes, such as FAT, refuse this; the file is good all the same. */
	fchmod(fd, mode);
	if (close(fd) && !error)
		error = error_system("%s", path);
	if (!error && rename(output, path))
		error = error_system("%s", path);
	if (error)
		unlink(output);
	return error;
}

char *path_confined(const char *path)
{
	CLEANUP(buffer_free) struct buffer kept = { 0 };

	while (*(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");

		if (length > 2 || strncmp(path, "..", length)) {
			if (kept.size)
				buffer_char(&kept, '/');
			buffer_add(&kept, path, length);
		}
		path += length;
	}
	return xstrdup(buffer_text(&kept));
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
