/* The file, pipe or device that a recording is written to. */
#pragma once

#include <sys/uio.h>

#include "base/error.h"

#define STANDARD_OUTPUT "-"

struct destination {
	int fd;
	const char *name;     /* for messages */
	bool is_stream;       /* it cannot be rewritten, so it takes the pipe format */
	char *temporary_path; /* of a file until destination_commit() */

	/* If set, asked at the nth signal in a row that interrupts a wait for the reader. */
	bool (*gives_up)(void *context, unsigned nth);
	void *context;
	/* If set, it does destination_write()'s work. */
	struct error *(*write)(void *context, struct iovec *pieces, size_t count);
};

/* Whether the path names standard output, a pipe or a device. */
bool destination_is_stream(const char *path);
/* A file is made anew with mode 0600, and one that was there becomes PATH.old. */
struct error *destination_open(const char *path, struct destination *destination);
/*
 * The same in two steps, of which the first leaves earlier files alone. It keeps `gives_up` and
 * `context`. A file that is closed between the two is removed.
 */
struct error *destination_prepare(const char *path, struct destination *destination);
struct error *destination_commit(struct destination *destination);

/* Uses the pieces up. */
struct error *destination_write(const struct destination *destination, struct iovec *pieces,
				size_t count);
/* Returns once a file would outlast a loss of power, under the name `path`. */
struct error *destination_sync(const struct destination *destination, const char *path);
/* Some file systems tell of a failed write only now. */
struct error *destination_close(struct destination *destination);
