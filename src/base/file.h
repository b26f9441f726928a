/* Whole files in memory, and whole writes. */
#pragma once

#include <sys/stat.h>
#include <sys/uio.h>

#include "base/error.h"

struct file_content {
	struct bytes bytes;
	struct mapped_version *mapped; /* NULL if the bytes are a copy */
};

/*
 * Maps a regular file. Anything else is refused, so a path from a recording cannot block.
 * If the file is then cut or overwritten, reading stays safe but gives other bytes.
 */
struct error *file_map(const char *path, struct file_content *content);
/* An error if the bytes may have changed since file_map(). Ask after reading them. Thread-safe. */
struct error *file_check_unchanged(const struct file_content *content);
struct error *file_changed_error(const char *path) MUST_CHECK;
/* As file_read() for a regular file, and refuses anything else. EFBIG tells of the limit. */
struct error *file_read_regular(const char *path, size_t limit, struct file_content *content);
/* Reads to the end, which suits /proc and pipes, and adds a NUL. Refuses more than `limit`. */
struct error *file_read(const char *path, size_t limit, struct file_content *content);
void file_release(struct file_content *content);

bool is_same_file(const char *left, const char *right);
/* Whether the open file is the one that `path` leads to. */
bool file_is_at(int fd, const char *path);
/* 0 if `fd` is not open. */
u64 file_size_of(int fd);
/* Whether the size or the time of the last write differs between two looks at one file. */
bool was_written_between(const struct stat *before, const struct stat *after);

/* `name` is for the message. */
struct error *write_all(int fd, const void *data, size_t size, const char *name);
/* One writev(). Moves the pieces on past what it wrote. False, with errno set, if it fails. */
bool write_some_pieces(int fd, struct iovec **pieces, size_t *count);
/* Uses the pieces up. False, with errno set, if they cannot all be written. */
bool write_all_pieces(int fd, struct iovec *pieces, size_t count);

/* For CLEANUP(close_variable) int fd. */
void close_variable(const int *fd);
