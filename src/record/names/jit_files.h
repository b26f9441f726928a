/* The files in which processes name the code that they generate: perf-PID.map and jit-PID.dump. */
#pragma once

#include "base/map.h"
#include "base/warnings.h"
#include "perfdata/writer.h"
#include "record/names/map_copy.h"
#include "record/process_files.h"
#include "record/size_limit.h"

/* Zeroed when empty, but for the first two. */
struct jit_files {
	struct warnings *warnings;
	struct size_limit *limit;
	struct map by_pid;
	VEC(struct jit_process *) all;
	struct containers containers;
	struct map_copies copies; /* the owner sets their limit */
	bool has_restarts;        /* that no supplement has told of */
	bool has_hits;            /* in this recording */
};

/* Give it each mapping as early as possible. */
void jit_files_meet(struct jit_files *files, const struct mmap_fields *mmap);
bool jit_files_have_dump(const struct jit_files *files, s32 pid);
/* Takes over the open files of a process, which may have gone, but none of its hits. */
void jit_files_inherit(struct jit_files *files, struct jit_files *earlier, s32 pid);
/* A sample lies in code that the process generated. */
void jit_files_hit(struct jit_files *files, s32 pid);
/* An exec or a fork has given the pid to a new program, at that time of the records and of day. */
void jit_files_new_program(struct jit_files *files, s32 pid, u64 time, u64 time_of_day);
/* How much of `room` the files would take if the recording ended now. */
u64 jit_files_size_due(const struct jit_files *files, u64 room);

static inline bool jit_files_have_hits(const struct jit_files *files)
{
	return files->has_hits;
}

/*
 * Ends a recording: attaches the rest of the files of the processes that were hit, and forgets the
 * hits. `index` gets the supplements that have their starts; it is NULL for a pipe.
 */
void jit_files_finish(struct jit_files *files, struct encoder *index, struct encoder *attachments);
/* Sends what is new since the last call. */
void jit_files_send_new(struct jit_files *files, struct writer *writer);
/* Call it first, and in every round: a replaced program's map must not name the next one's code. */
void jit_files_send_restarts(struct jit_files *files, struct writer *writer);
void jit_files_free(struct jit_files *files);
