#include "perfdata/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/retry.h"
#include "base/text.h"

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

	return !strcmp(path, STANDARD_OUTPUT) ||
	       (!stat(path, &status) && (!S_ISREG(status.st_mode) || names_descriptor(path)));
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

struct error *destination_prepare(const char *path, struct destination *destination)
{
	unsigned interruptions = 0;

	*destination = (struct destination){ -1, path, true, .gives_up = destination->gives_up,
					     .context = destination->context };
	if (!strcmp(path, STANDARD_OUTPUT)) {
		destination->name = "standard output";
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
	for (unsigned interruptions = 0; count;) {
		if (write_some_pieces(destination->fd, &pieces, &count))
			interruptions = 0;
		else if (!tries_again(destination, &interruptions))
			return write_failure(destination);
	}
	return NULL;
}

/* EINVAL comes from what has no storage, such as a pipe. */
static bool sync_descriptor(int fd)
{
	return !RETRY_ON_EINTR(fsync(fd)) || errno == EINVAL;
}

struct error *destination_sync(const struct destination *destination, const char *path)
{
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

	if (fd >= 0 && destination->temporary_path)
		unlink(destination->temporary_path);
	free(destination->temporary_path);
	destination->temporary_path = NULL;
	destination->fd = -1;
	return fd >= 0 && close(fd) ? error_system("%s", destination->name) : NULL;
}
