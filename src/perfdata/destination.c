#include "perfdata/destination.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define PRIVATE_MODE 0600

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

struct error *destination_open(const char *path, struct destination *destination)
{
	struct stat status;

	*destination = (struct destination){ -1, path, true };
	if (!strcmp(path, STANDARD_OUTPUT)) {
		destination->name = "standard output";
		if (isatty(STDOUT_FILENO))
			return error_new("standard output is a terminal; pipe the recording into "
					 "a program, or name a file with -o");
		destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (!stat(path, &status) && (!S_ISREG(status.st_mode) || names_descriptor(path))) {
		destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_TRUNC);
	} else {
		if (!lstat(path, &status))
			TRY(put_aside(path, &status));
		destination->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
		destination->is_stream = false;
	}
	return destination->fd < 0 ? error_system("cannot write %s", destination->name) : NULL;
}

struct error *destination_close(struct destination *destination)
{
	int fd = destination->fd;

	destination->fd = -1;
	return fd >= 0 && close(fd) ? error_system("%s", destination->name) : NULL;
}
