/* Whole files in memory, and whole writes. */
#pragma once

#include <sys/uio.h>

#include "base/error.h"

struct file_content {
	struct bytes bytes;
	bool mapped;
};

/* Maps a regular file. Anything else is refused, so a path from a recording cannot block. */
struct error *file_map(const char *path, struct file_content *content);
/* Reads to the end, which suits /proc and pipes, and adds a NUL. Refuses more than `limit`. */
struct error *file_read(const char *path, size_t limit, struct file_content *content);
void file_release(struct file_content *content);

bool is_same_file(const char *left, const char *right);

/* `name` is for the message. */
struct error *write_all(int fd, const void *data, size_t size, const char *name);
/* Uses the pieces up. False, with errno set, if they cannot all be written. */
bool write_all_pieces(int fd, struct iovec *pieces, size_t count);

/* For CLEANUP(close_variable) int fd. */
void close_variable(const int *fd);
