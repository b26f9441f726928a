/* Has the kernel walk the frames of chosen processes at each sample, and finds a sample's walk. */
#pragma once

#include "events/event_list.h"
#include "runtimes/cpython/layout.h"
#include "runtimes/cpython/walk.h"

struct walker;

/* It takes about `memory` bytes once it has a process. `event_list` must outlive it. */
struct walker *walker_new(const struct event_list *event_list, size_t memory);
void walker_free(struct walker *walker);
/* Makes all that does not depend on a process or an event, and lets go of it again. */
struct error *walker_check_kernel(void);

/*
 * Call it whenever counters have been opened. Those of tasks get a program at once, since their
 * children inherit it. Until there is a process to walk, it has three instructions.
 */
void walker_watch_counters(struct walker *walker);
/* Whether an event's samples can have walks. A tracepoint's program would run for all tasks. */
bool walker_suits(const struct event_attr *attr);

/* Fills in the namespace and the slot of `process`. */
struct error *walker_add(struct walker *walker, s32 pid, const struct python_layout *layout,
			 struct walked_process *process);
void walker_remove(struct walker *walker, s32 pid);

/* The present by the samples' clock. */
u64 walker_now(const struct walker *walker);
/* NULL if it was lost. It lasts until the round ends. */
const struct walk *walker_find(struct walker *walker, s32 tid, u64 sample_time);
void walker_end_round(struct walker *walker);
