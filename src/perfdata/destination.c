#include "perfdata/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/retry.h"
#include "base/text.h"

static struct {
	file_proxy *ask; /* NULL while files are on this machine */
	int fd;
} elsewhere;

void destinations_use_proxy(file_proxy *proxy, int fd)
{
	elsewhere.ask = proxy;
	elsewhere.fd = fd;
}

bool destinations_are_elsewhere(void)
{
	return elsewhere.ask;
}

static struct error *ask(enum file_operation operation, int file, struct bytes bytes, u64 *number)
{
	struct file_request request = { operation, file, number ? *number : 0,
					&(struct iovec){ (void *)bytes.data, bytes.size }, 1 };
	struct error *error = elsewhere.ask(&request);

	if (number)
		*number = request.number;
	return error;
}

static struct error *ask_about(enum file_operation operation, const struct destination *destination)
{
	return ask(operation, destination->fd, (struct bytes){ 0 }, NULL);
}

static struct error *ask_with_two(enum file_operation operation, const char *first,
				  const char *second)
{
	CLEANUP(buffer_free) struct buffer both = { 0 };

	buffer_add(&both, first, strlen(first) + 1);
	buffer_string(&both, second);
	return ask(operation, -1, buffer_bytes(&both), NULL);
}

static bool is_so_elsewhere(enum file_operation question, const char *path)
{
	u64 answer = 0;

	return succeeded(ask(question, -1, bytes_of(path), &answer)) && answer;
}

void destinations_tell_of_sampled_file(const char *path, const struct build_id *id)
{
	if (elsewhere.ask)
		error_free(ask_with_two(FILE_SAMPLED, build_id_format(id).hex, path));
}

static struct error *put_aside(const char *path, const struct stat *status)
{
	AUTO_FREE char *old = xasprintf("%s.old", path);

	/* An empty file, as from mktemp, must not displace the recording before it. */
	if (status->st_size ? rename(path, old) : unlink(path))
		return error_system("cannot move %s to %s", path, old);
	return NULL;
}

/* Such as /dev/stdout and /dev/fd/3, which must not be renamed even if they lead to a file. */
static bool names_descriptor(const char *path)
{
	struct stat status;

	return (starts_with(path, "/dev/") || starts_with(path, "/proc/")) &&
	       !lstat(path, &status) && S_ISLNK(status.st_mode);
}

bool destination_is_stream(const char *path)
{
	struct stat status;

	if (elsewhere.ask)
		return is_so_elsewhere(FILE_IS_STREAM, path);
	return !strcmp(path, STANDARD_OUTPUT) ||
	       (!stat(path, &status) && (!S_ISREG(status.st_mode) || names_descriptor(path)));
}

bool destination_output_is_pipe(void)
{
	struct stat status;

	if (elsewhere.ask)
		return is_so_elsewhere(FILE_OUTPUT_IS_PIPE, "");
	return !fstat(STDOUT_FILENO, &status) && S_ISFIFO(status.st_mode);
}

bool destination_exists(const char *path)
{
	return elsewhere.ask ? is_so_elsewhere(FILE_EXISTS, path) : !access(path, F_OK);
}

struct error *destination_move(const char *from, const char *to)
{
	if (elsewhere.ask)
		return ask_with_two(FILE_MOVE, from, to);
	return rename(from, to) ? error_system("cannot move %s to %s", from, to) : NULL;
}

void destination_remove(const char *path)
{
	if (elsewhere.ask)
		error_free(ask(FILE_REMOVE, -1, bytes_of(path), NULL));
	else
		unlink(path);
}

/* After a system call has failed. */
static bool tries_again(const struct destination *destination, unsigned *interruptions)
{
	return errno == EINTR && !(destination->gives_up &&
				   destination->gives_up(destination->context, ++*interruptions));
}

static struct error *write_failure(const struct destination *destination)
{
	return errno == EINTR ? error_new("%s: nothing is reading it, so the rest of the recording "
					  "is dropped",
					  destination->name)
			      : error_system("%s", destination->name);
}

static char *beside(const char *path, const char *name)
{
	return xasprintf("%.*s%s", (int)(path_base_name(path) - path), path, name);
}

static struct error *prepare_elsewhere(const char *path, struct destination *destination)
{
	u64 is_stream = 0;

	destination->fd = fcntl(elsewhere.fd, F_DUPFD_CLOEXEC, 0);
	if (destination->fd < 0)
		return error_system("cannot write %s", destination->name);
	TRY(ask(FILE_PREPARE, destination->fd, bytes_of(path), &is_stream));
	destination->is_stream = is_stream;
	return NULL;
}

struct error *destination_prepare(const char *path, struct destination *destination)
{
	unsigned interruptions = 0;

	*destination = (struct destination){ -1, path, true, .gives_up = destination->gives_up,
					     .context = destination->context };
	if (!strcmp(path, STANDARD_OUTPUT))
		destination->name = "standard output";
	if (elsewhere.ask)
		return prepare_elsewhere(path, destination);
	if (!strcmp(path, STANDARD_OUTPUT)) {
		if (isatty(STDOUT_FILENO))
			return error_new("standard output is a terminal; pipe the recording into "
					 "a program, or name a file with -o");
		destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (destination_is_stream(path)) {
		do
			destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_TRUNC);
		while (destination->fd < 0 && tries_again(destination, &interruptions));
		if (destination->fd < 0 && errno == EINTR)
			return write_failure(destination);
	} else {
		destination->temporary_path = beside(path, ".afar-XXXXXX");
		destination->fd = mkostemp(destination->temporary_path, O_CLOEXEC);
		destination->is_stream = false;
	}
	return destination->fd < 0 ? error_system("cannot write %s", destination->name) : NULL;
}

struct error *destination_commit(struct destination *destination)
{
	struct stat status;

	if (elsewhere.ask && destination->fd >= 0)
		return ask_about(FILE_COMMIT, destination);
	if (!destination->temporary_path)
		return NULL;
	if (!lstat(destination->name, &status))
		TRY(put_aside(destination->name, &status));
	if (rename(destination->temporary_path, destination->name))
		return error_system("cannot write %s", destination->name);
	free(destination->temporary_path);
	destination->temporary_path = NULL;
	return NULL;
}

struct error *destination_open(const char *path, struct destination *destination)
{
	*destination = (struct destination){ 0 };

	struct error *error =
		destination_prepare(path, destination) ?: destination_commit(destination);

	if (error)
		error_free(destination_close(destination));
	return error;
}

struct error *destination_write(const struct destination *destination, struct iovec *pieces,
				size_t count)
{
	if (destination->write)
		return destination->write(destination->context, pieces, count);
	if (elsewhere.ask && count)
		return elsewhere.ask(
			&(struct file_request){ FILE_WRITE, destination->fd, 0, pieces, count });
	for (unsigned interruptions = 0; count;) {
		if (write_some_pieces(destination->fd, &pieces, &count))
			interruptions = 0;
		else if (!tries_again(destination, &interruptions))
			return write_failure(destination);
	}
	return NULL;
}

struct error *destination_rewrite_start(const struct destination *destination, struct bytes bytes)
{
	if (elsewhere.ask)
		return ask(FILE_REWRITE_START, destination->fd, bytes, NULL);
	if (pwrite(destination->fd, bytes.data, bytes.size, 0) != (ssize_t)bytes.size)
		return error_system("%s", destination->name);
	return NULL;
}

struct error *destination_cut(const struct destination *destination, u64 size)
{
	if (elsewhere.ask)
		return ask(FILE_CUT, destination->fd, (struct bytes){ 0 }, &size);
	return ftruncate(destination->fd, (off_t)size) ? error_system("%s", destination->name)
						       : NULL;
}

struct error *destination_take_back(const struct destination *destination, u64 size)
{
	/* A write that failed may not have come that far. */
	if (lseek(destination->fd, 0, SEEK_CUR) <= (off_t)size)
		return NULL;
	TRY(destination_cut(destination, size));
	return lseek(destination->fd, (off_t)size, SEEK_SET) < 0
		       ? error_system("%s", destination->name)
		       : NULL;
}

/* EINVAL comes from what has no storage, such as a pipe. */
static bool sync_descriptor(int fd)
{
	return !RETRY_ON_EINTR(fsync(fd)) || errno == EINVAL;
}

struct error *destination_sync(const struct destination *destination, const char *path)
{
	if (elsewhere.ask)
		return ask_about(FILE_SYNC, destination);
	if (!sync_descriptor(destination->fd))
		return error_system("%s", path);
	if (destination->is_stream)
		return NULL;

	AUTO_FREE char *folder = beside(path, ".");
	/* A folder that may be written but not read cannot be synced. */
	CLEANUP(close_variable) int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 || sync_descriptor(fd) ? NULL : error_system("%s", folder);
}

struct error *destination_close(struct destination *destination)
{
	int fd = destination->fd;

	if (fd >= 0 && elsewhere.ask)
		error_free(ask_about(FILE_CLOSE, destination));
	if (fd >= 0 && destination->temporary_path)
		unlink(destination->temporary_path);
	free(destination->temporary_path);
	destination->temporary_path = NULL;
	destination->fd = -1;
	return fd >= 0 && close(fd) ? error_system("%s", destination->name) : NULL;
}
