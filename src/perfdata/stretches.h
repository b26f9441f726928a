/*
 * A stretch is consecutive samples of one thread, event and `misc`, in user mode. Unless a fork was
 * lost, no other sample changes what they mean. So a reader that does not mind their order can take
 * them as one record. They then pass the samples of other CPUs, but no record of another kind.
 */
#pragma once

#include "perfdata/queue.h"
#include "perfdata/stream.h"

/* The times that no stretch may reach. Zeroed until a reader wants stretches. */
struct barriers {
	bool are_noted;
	u64 unnoted_until; /* the newest time in the queue before they were noted */
	VEC(u64) heap;
};

/* For each record of the kernel's that is no sample. */
void barriers_note(struct barriers *barriers, u64 time);
/* Says that all records before `oldest` were given out. */
void barriers_pass(struct barriers *barriers, u64 oldest);
u64 barriers_first(const struct barriers *barriers);

/*
 * After a sample of `event` went from the stream to the queue: moves up to `most` more the same
 * way, but faster, and marks the stretches. Gives their number.
 */
size_t queue_like_samples(struct queue *queue, struct stream *stream, const struct event *event,
			  size_t most);
/* Whether that can be done for an event. */
static inline bool event_has_stretches(const struct event *event)
{
	const u64 needed = SAMPLE_TID | SAMPLE_TIME;

	return (event->attr.sample_type &
		(needed | SAMPLE_READ | SAMPLE_RAW | SAMPLE_STACK_USER)) == needed;
}
