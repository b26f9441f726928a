/* Running another program for what it prints. No shell is involved. Thread-safe. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/*
 * `words` ends with NULL; the first is sought in PATH. Appends standard output to `output`, and
 * standard error to `messages`. An exit status other than 0 is an error that quotes the first
 * message. `system_code` is ENOENT if there is no such program.
 */
struct error *program_run(const char *const *words, struct buffer *output, struct buffer *messages);
/*
 * Starts a program that may outlive afar, in a session of its own and without the terminal. Fails
 * if it ends with a status other than 0 within `patience_ms`.
 */
struct error *program_start(const char *const *words, unsigned patience_ms);

const char *temporary_folder(void);

/* A private file for such a program to read. Zeroed when there is none. */
struct scratch_file {
	char *path;
};

struct error *scratch_file_write(struct scratch_file *file, struct bytes content);
/* Fit for CLEANUP. */
void scratch_file_remove(struct scratch_file *file);
