/* How large the rings are made. */
#pragma once

#include "events/event_list.h"

#define SMALLEST_DEFAULT_RING (512 * KIB)
#define LARGEST_DEFAULT_RING (32 * MIB)
#define LARGEST_RING (1024 * MIB)
#define RING_DURATION (NS_PER_SECOND / 8)

/* For each of `count` rings: a power of two up to `largest`, to last RING_DURATION or more. */
size_t ring_size_for(const struct event_list *event_list, size_t largest, size_t count);
/* The least nanoseconds that a busy CPU takes to fill a ring with samples; 0 if unknown. */
u64 ring_lasts(const struct event_list *event_list, size_t ring_size);
/*
 * Shortens the copies of the stack that the kernel is to make, where a ring would otherwise be full
 * before its reader can wake. Gives their new size, or 0 if all stay as they are.
 */
size_t ring_fit_stack_copies(struct event_list *event_list, size_t ring_size);
/* The largest size that this user could lock for each of `count` rings. */
size_t ring_largest_lockable(size_t count);
/* Makes the kernel wake the reader when a quarter of a ring is full, or else for each record. */
void ring_set_wakeup(struct event_list *event_list, size_t ring_size, bool for_each_record);
/* Adds the settings that limit locked memory to the error of mapping a ring. */
struct error *ring_explain_limit(struct error *error);
/* After how many bytes the kernel then wakes the reader, unless it does for each record. */
size_t ring_wakeup_bytes(size_t ring_size);
