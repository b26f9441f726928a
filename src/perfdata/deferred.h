/*
 * The kernel can put off the user part of a call chain until the task returns to user space. The
 * samples that wait for it are held here, and come out with the whole chain in them.
 */
#pragma once

#include "perfdata/chunks.h"
#include "perfdata/recording.h"

typedef VEC(struct record) record_list;

/* Zeroed when empty. */
struct deferred {
	struct map waiting_by_tid;
};

/* Sees every record in order, and appends to `ready` what can be given out now, if anything. */
void deferred_filter(struct deferred *deferred, const struct recording *recording,
		     const struct record *record, struct chunks *chunks, record_list *ready);
/* Appends the samples whose chains never came, and leaves `deferred` empty. */
void deferred_flush(struct deferred *deferred, struct chunks *chunks, record_list *ready);
