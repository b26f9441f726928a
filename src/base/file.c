#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"

void close_variable(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

struct error *file_map(const char *path, struct file_content *content)
{
	struct stat status;

	*content = (struct file_content){ 0 };
	/* Before opening, because opening a device can have effects. */
	if (stat(path, &status))
		return error_system("%s", path);
	if (!S_ISREG(status.st_mode))
		return error_new("%s: not a regular file", path);

	CLEANUP(close_variable) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0 || fstat(fd, &status))
		return error_system("%s", path);
	if ((u64)status.st_size > SIZE_MAX / 2)
		return error_new("%s: too large for this machine's address space", path);
	if (!status.st_size)
		return NULL;

	void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (data == MAP_FAILED)
		return error_system("%s", path);
	*content = (struct file_content){ { data, (size_t)status.st_size }, true };
	return NULL;
}

struct error *file_read(const char *path, size_t limit, struct file_content *content)
{
	CLEANUP(close_variable) int fd = open(path, O_RDONLY | O_CLOEXEC);
	CLEANUP(buffer_free) struct buffer buffer = { 0 };

	*content = (struct file_content){ 0 };
	if (fd < 0)
		return error_system("%s", path);
	for (;;) {
		char *room = buffer_room(&buffer, 4 * KIB);
		ssize_t got = read(fd, room, buffer.capacity - buffer.size - 1);

		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return error_system("%s", path);
		if (!got)
			break;
		buffer.size += (size_t)got;
		if (buffer.size > limit)
			return error_new("%s: larger than the limit of %zu bytes", path, limit);
	}
	content->bytes = (struct bytes){ (const u8 *)buffer_text(&buffer), buffer.size };
	buffer.data = NULL;
	return NULL;
}

void file_release(struct file_content *content)
{
	if (content->mapped)
		munmap((void *)content->bytes.data, content->bytes.size);
	else
		free((void *)content->bytes.data);
	*content = (struct file_content){ 0 };
}

bool is_same_file(const char *left, const char *right)
{
	struct stat one, other;

	return !stat(left, &one) && !stat(right, &other) && one.st_dev == other.st_dev &&
	       one.st_ino == other.st_ino;
}

struct error *write_all(int fd, const void *data, size_t size, const char *name)
{
	for (const u8 *at = data; size;) {
		ssize_t written = write(fd, at, size);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return error_system("%s", name);
		at += written;
		size -= (size_t)written;
	}
	return NULL;
}

bool write_all_pieces(int fd, struct iovec *pieces, size_t count)
{
	while (count) {
		ssize_t written = writev(fd, pieces, (int)count);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return false;

		size_t left = (size_t)written;

		for (; count && left >= pieces->iov_len; count--)
			left -= pieces++->iov_len;
		if (count)
			*pieces = (struct iovec){ (char *)pieces->iov_base + left,
						  pieces->iov_len - left };
	}
	return true;
}
