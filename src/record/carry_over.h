/*
 * What one recording hands to the next: the threads and mappings as the records have told them,
 * and the waits that go on. /proc would not do, since it is ahead of the records.
 */
#pragma once

#include "perfdata/encoder.h"
#include "tasks/tasks.h"

struct carry_over;

struct carry_over *carry_over_new(struct tasks *tasks, bool carries_waits);
/* Takes NULL. */
void carry_over_free(struct carry_over *carry);

/* Each record as it was written, once `tasks` has had it. */
void carry_over_take(struct carry_over *carry, const struct record *record,
		     const struct event *event);
/*
 * Starts a file at `time`. Appends to `out` the threads and mappings, as records of `event`, and to
 * `waits` each thread's last switch and the sample with which it left, as if they happened now.
 */
void carry_over_write(struct carry_over *carry, const struct event *event, u64 time,
		      struct encoder *out, struct encoder *waits);
/*
 * Keeps the threads, but goes on with other `tasks`, whose mappings it must be given again. The
 * records may be far behind `now`.
 */
void carry_over_move(struct carry_over *carry, struct tasks *tasks, u64 now);
