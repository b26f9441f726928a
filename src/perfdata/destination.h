/* The file, pipe or device that a recording is written to. */
#pragma once

#include <sys/uio.h>

#include "base/build_id.h"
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
bool destination_output_is_pipe(void);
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
/* These two are not for a stream. */
struct error *destination_rewrite_start(const struct destination *destination, struct bytes bytes);
struct error *destination_cut(const struct destination *destination, u64 size);
/* Cuts a file of this machine, and lets the next write follow. */
struct error *destination_take_back(const struct destination *destination, u64 size);
/* Returns once a file would outlast a loss of power, under the name `path`. */
struct error *destination_sync(const struct destination *destination, const char *path);
/* Some file systems tell of a failed write only now. */
struct error *destination_close(struct destination *destination);

/* For files that were written here. In place of the system's calls, since they may be at a desk. */
bool destination_exists(const char *path);
struct error *destination_move(const char *from, const char *to);
void destination_remove(const char *path);

/* Each stands for the function above of a like name. Two texts have a NUL between them. */
enum file_operation {
	FILE_OUTPUT_IS_PIPE,
	FILE_IS_STREAM,
	FILE_EXISTS,
	FILE_PREPARE, /* its result is `is_stream` */
	FILE_MOVE,
	FILE_SYNC,
	/* The rest get no answer, since the recorder cannot wait. Their failure ends the link. */
	FILE_COMMIT,
	FILE_WRITE,
	FILE_REWRITE_START,
	FILE_CUT,
	FILE_CLOSE,
	FILE_REMOVE,
	FILE_SAMPLED, /* a build id in hexadecimal, and a path */
	FILE_OPERATION_COUNT
};

static inline bool file_operation_is_answered(enum file_operation operation)
{
	return operation < FILE_COMMIT;
}

struct file_request {
	enum file_operation operation;
	int file;
	u64 number; /* becomes the result */
	const struct iovec *pieces;
	size_t count;
};

typedef struct error *file_proxy(struct file_request *request);

/* Puts this process's destinations on another machine, for good. Their `fd` is a copy of `fd`. */
void destinations_use_proxy(file_proxy *proxy, int fd);
bool destinations_are_elsewhere(void);
/* Tells that machine, if there is one, of a file that it will need. */
void destinations_tell_of_sampled_file(const char *path, const struct build_id *id);
