#include "symbols/followed_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

struct error *followed_file_read(struct followed_file *file, size_t limit, struct buffer *added,
				 bool *restarted)
{
	struct stat status;

	*restarted = false;
	if (!file->path || stat(file->path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	*restarted =
		file->size && (file->inode != status.st_ino || (u64)status.st_size < file->size);
	if (*restarted)
		file->size = 0;
	file->inode = status.st_ino;
	if ((u64)status.st_size > limit)
		return error_new("%s: larger than the limit of %zu bytes", file->path, limit);
	if ((u64)status.st_size == file->size)
		return NULL;

	CLEANUP(close_variable) int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	size_t wanted = (size_t)((u64)status.st_size - file->size);
	ssize_t got =
		fd < 0 ? -1 : pread(fd, buffer_room(added, wanted), wanted, (off_t)file->size);

	if (got < 0)
		return error_system("%s", file->path);
	added->size += (size_t)got;
	file->size += (u64)got;
	return NULL;
}
