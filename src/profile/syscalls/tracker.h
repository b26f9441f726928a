/*
 * Follows the system calls in a recording of raw_syscalls:sys_enter and sys_exit: which call it is
 * for the task's ABI, which return belongs to it, its paths, and the names of its descriptors.
 *
 * It gives no durations, since a loss can be told later. For those, call spans_begin() at
 * SYSCALL_ENTERED, spans_end() at SYSCALL_RETURNED and spans_cancel() at SYSCALL_ABANDONED.
 */
#pragma once

#include "profile/sample.h"
#include "profile/state.h"
#include "profile/syscalls/call.h"

enum syscall_phase {
	SYSCALL_ENTERED,   /* its paths are not known yet */
	SYSCALL_RETURNED,  /* after SYSCALL_ENTERED */
	SYSCALL_ABANDONED, /* after SYSCALL_ENTERED: no return was recorded, and it has no result */
	SYSCALL_CONTINUED, /* a return whose entry was not recorded, so it has no arguments */
	SYSCALL_INHERITED  /* likewise, of a new task from its parent's call */
};

/* One life of a tid. */
struct calling_thread {
	s32 pid, tid;
	u64 index;        /* dense, in order of appearance */
	const char *name; /* its present one, which lasts; NULL if the recording has not told */
	u64 entry_time;   /* of its latest call, and its CPU */
	u32 entry_cpu;
};

/* All three last only during the call. `sample` is NULL for SYSCALL_ABANDONED. */
typedef void syscall_taker(void *context, enum syscall_phase phase, const struct syscall *call,
			   const struct calling_thread *thread, const struct sample *sample);

struct syscall_tracker;

struct syscall_tracker *syscall_tracker_new(syscall_taker *take, void *context);
/* Takes NULL. */
void syscall_tracker_free(struct syscall_tracker *tracker);

/*
 * Finds its events in the profile, and again after a live source is renewed. It is no error if
 * there are none.
 */
struct error *syscall_tracker_bind(struct syscall_tracker *tracker, const struct profile *profile);
bool syscall_tracker_has_calls(const struct syscall_tracker *tracker);
bool syscall_tracker_has_paths(const struct syscall_tracker *tracker);
/* Whether the event is one of those that it reads. */
bool syscall_tracker_reads(const struct syscall_tracker *tracker, const struct event *event);

/* For each record in order, of a pass with NEED_RECORDS or NEED_ONLY_FIELDS. */
void syscall_tracker_follow(struct syscall_tracker *tracker, const struct sample *sample);
/* Abandons the calls that are still going on, the oldest first. */
void syscall_tracker_finish(struct syscall_tracker *tracker);

/* The sample's thread, which is made if it is new. It lasts until the next record is followed. */
const struct calling_thread *syscall_tracker_thread(struct syscall_tracker *tracker,
						    const struct sample *sample);
/* NULL if there is no such thread now. */
const struct calling_thread *syscall_tracker_find(const struct syscall_tracker *tracker, s32 tid);
/* The call that the thread is in; NULL if there is none, or its paths may be still to come. */
const struct syscall *syscall_tracker_ongoing(struct syscall_tracker *tracker,
					      const struct calling_thread *thread);
