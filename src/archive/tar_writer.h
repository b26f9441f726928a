/* Writes a tar file, compressed as its name says. */
#pragma once

#include "base/error.h"

struct tar_writer;

/* "-" is standard output. A file appears under its name only once it is whole. */
struct error *tar_writer_open(const char *path, struct tar_writer **result);
/* Each does nothing if the archive has a member of that name already. */
struct error *tar_add_bytes(struct tar_writer *writer, const char *name, struct bytes content);
struct error *tar_add_file(struct tar_writer *writer, const char *name, const char *path);
struct error *tar_add_symlink(struct tar_writer *writer, const char *name, const char *target);
/* Frees the writer. After `error`, which it passes on, it leaves no file. */
struct error *tar_writer_finish(struct tar_writer *writer, struct error *error);
