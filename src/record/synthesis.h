/* Records that the kernel would have written had it been asked earlier. They are `event`'s. */
#pragma once

#include "perfdata/encoder.h"
#include "sys/ids.h"

/* Ends what encode_record_start() began. The time 0 stands for before the start. */
void synthesize_end(struct encoder *out, const struct event *event, size_t start, u64 time);

/* With a build id, that takes the place of the device and inode. */
void synthesize_mapping(struct encoder *out, const struct event *event, enum cpu_mode mode,
			const struct mmap_fields *mmap, u64 time);
/* As an MMAP record, which has no room for a build id. */
void synthesize_short_kernel_mapping(struct encoder *out, const struct event *event,
				     const struct mmap_fields *mmap);
void synthesize_kernel_symbol(struct encoder *out, const struct event *event,
			      const struct ksymbol_fields *symbol);
void synthesize_name(struct encoder *out, const struct event *event, s32 pid, s32 tid,
		     const char *name, u16 misc);
/* A task that was there already, and so has none of its parent's mappings. */
void synthesize_fork(struct encoder *out, const struct event *event, s32 pid, s32 tid,
		     s32 parent_pid);
/* `type` is RECORD_LOST or RECORD_LOST_SAMPLES. */
void synthesize_loss(struct encoder *out, const struct event *event, enum record_type type,
		     u64 count, u64 time);

/*
 * The threads and mappings of a running process, from /proc; with `data`, also those that are not
 * code. False if its mappings are hidden from this user. One that has gone gives nothing.
 * `time` is 0 at the start of a recording.
 */
bool synthesize_process(struct encoder *out, const struct event *event, s32 pid, bool data,
			u64 time);
/* The same without the mappings, at the start. */
void synthesize_threads(struct encoder *out, const struct event *event, s32 pid);
