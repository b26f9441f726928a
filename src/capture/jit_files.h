/* The files in which processes name the code that they generate: perf-PID.map and jit-PID.dump. */
#pragma once

#include "base/notes.h"
#include "capture/process_files.h"
#include "perfdata/encoder.h"

/* Zeroed when empty, but for `notes`. */
struct jit_files {
	struct notes *notes;
	struct map by_pid;
	VEC(struct jit_process *) all;
	struct containers containers;
};

/* Give it each mapping as early as possible. */
void jit_files_meet(struct jit_files *files, const struct mmap_fields *mmap);
/* A sample lies in code that the process generated. */
void jit_files_hit(struct jit_files *files, s32 pid);
/* Ends a recording: attaches the files of the processes that were hit, and forgets the hits. */
void jit_files_finish(struct jit_files *files, struct encoder *attachments);
void jit_files_free(struct jit_files *files);
