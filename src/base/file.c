#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/retry.h"
#include "base/sigbus.h"

/* The file as it was when it was mapped. */
struct mapped_version {
	char *path;
	struct stat status;
	atomic_bool was_cut;
};

void close_variable(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static struct error *open_regular(const char *path, int *fd, struct stat *status)
{
	/* Before opening, because opening a device can have effects. */
	if (stat(path, status))
		return error_system("%s", path);
	if (!S_ISREG(status->st_mode))
		return error_new("%s: not a regular file", path);
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return *fd < 0 || fstat(*fd, status) ? error_system("%s", path) : NULL;
}

struct error *file_map(const char *path, struct file_content *content)
{
	CLEANUP(close_variable) int fd = -1;
	struct stat status;

	*content = (struct file_content){ 0 };
	TRY(open_regular(path, &fd, &status));
	if ((u64)status.st_size > SIZE_MAX / 2)
		return error_new("%s: too large for this machine's address space", path);
	if (!status.st_size)
		return NULL;

	struct mapped_version *version = NEW(struct mapped_version);
	void *data = guarded_map(fd, 0, (size_t)status.st_size, &version->was_cut);

	if (!data) {
		free(version);
		return error_system("%s", path);
	}
	version->path = xstrdup(path);
	version->status = status;
	*content = (struct file_content){ { data, (size_t)status.st_size }, version };
	return NULL;
}

static bool is_same_inode(const struct stat *one, const struct stat *other)
{
	return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

bool was_written_between(const struct stat *before, const struct stat *after)
{
	return before->st_size != after->st_size ||
	       before->st_mtim.tv_sec != after->st_mtim.tv_sec ||
	       before->st_mtim.tv_nsec != after->st_mtim.tv_nsec;
}

struct error *file_changed_error(const char *path)
{
	return error_new("%s: was cut or overwritten while it was being read; read it again", path);
}

/* By path, as there can be more mapped files than descriptors. A new file there changes nothing. */
struct error *file_check_unchanged(const struct file_content *content)
{
	const struct mapped_version *version = content->mapped;
	struct stat now;

	if (!version)
		return NULL;
	if (version->was_cut ||
	    (!stat(version->path, &now) && is_same_inode(&version->status, &now) &&
	     was_written_between(&version->status, &now)))
		return file_changed_error(version->path);
	return NULL;
}

static struct error *too_large(const char *path, size_t limit)
{
	return error_new("%s: larger than the limit of %zu bytes", path, limit);
}

static struct error *read_to_end(int fd, const char *path, size_t expected, size_t limit,
				 struct file_content *content)
{
	CLEANUP(buffer_free) struct buffer buffer = { 0 };

	buffer_room(&buffer, expected + 4 * KIB);
	for (;;) {
		char *room = buffer_room(&buffer, 4 * KIB);
		ssize_t got = RETRY_ON_EINTR(read(fd, room, buffer.capacity - buffer.size - 1));

		if (got < 0)
			return error_system("%s", path);
		if (!got)
			break;
		buffer.size += (size_t)got;
		if (buffer.size > limit)
			return too_large(path, limit);
	}
	content->bytes = (struct bytes){ (const u8 *)buffer_text(&buffer), buffer.size };
	buffer.data = NULL;
	return NULL;
}

struct error *file_read(const char *path, size_t limit, struct file_content *content)
{
	CLEANUP(close_variable) int fd = open(path, O_RDONLY | O_CLOEXEC);

	*content = (struct file_content){ 0 };
	return fd < 0 ? error_system("%s", path) : read_to_end(fd, path, 0, limit, content);
}

struct error *file_read_regular(const char *path, size_t limit, struct file_content *content)
{
	CLEANUP(close_variable) int fd = -1;
	struct stat status;

	*content = (struct file_content){ 0 };
	TRY(open_regular(path, &fd, &status));
	if ((u64)status.st_size <= limit)
		return read_to_end(fd, path, (size_t)status.st_size, limit, content);

	struct error *error = too_large(path, limit);

	error->system_code = EFBIG;
	return error;
}

void file_release(struct file_content *content)
{
	if (content->mapped) {
		guarded_unmap(content->bytes.data);
		free(content->mapped->path);
		free(content->mapped);
	} else {
		free((void *)content->bytes.data);
	}
	*content = (struct file_content){ 0 };
}

bool is_same_file(const char *left, const char *right)
{
	struct stat one, other;

	return !stat(left, &one) && !stat(right, &other) && is_same_inode(&one, &other);
}

bool file_is_at(int fd, const char *path)
{
	struct stat open, named;

	return !fstat(fd, &open) && !stat(path, &named) && is_same_inode(&open, &named);
}

u64 file_size_of(int fd)
{
	struct stat status;

	return fd < 0 || fstat(fd, &status) ? 0 : (u64)status.st_size;
}

struct error *write_all(int fd, const void *data, size_t size, const char *name)
{
	for (const u8 *at = data; size;) {
		ssize_t written = RETRY_ON_EINTR(write(fd, at, size));

		if (written < 0)
			return error_system("%s", name);
		at += written;
		size -= (size_t)written;
	}
	return NULL;
}

bool write_some_pieces(int fd, struct iovec **pieces, size_t *count)
{
	struct iovec *next = *pieces;
	ssize_t written = writev(fd, next, (int)*count);

	if (written < 0)
		return false;

	size_t left = (size_t)written;

	for (; *count && left >= next->iov_len; --*count)
		left -= next++->iov_len;
	if (*count)
		*next = (struct iovec){ (char *)next->iov_base + left, next->iov_len - left };
	*pieces = next;
	return true;
}

bool write_all_pieces(int fd, struct iovec *pieces, size_t count)
{
	while (count)
		if (!write_some_pieces(fd, &pieces, &count) && errno != EINTR)
			return false;
	return true;
}
