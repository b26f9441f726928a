/* What the descriptors of a target's processes stand for when recording starts. */
#pragma once

#include "events/target.h"
#include "perfdata/encoder.h"

/* Zeroed at first, but for the first three. */
struct open_files {
	bool replaces_output; /* the command will get another standard output than it has now */
	bool would_be_stale;  /* calls are recorded only from some later time, so none are listed */
	bool misses_threads;  /* which may close any descriptor unseen */

	bool is_read;
	struct encoder list;
};

/* Appends ATTACHMENT_OPEN_FILES, as of the first call. */
void open_files_attach(struct open_files *files, const struct target *target,
		       struct encoder *attachments);
