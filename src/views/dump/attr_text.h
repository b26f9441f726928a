/* The fields of a perf_event_attr as text. */
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

/*
 * Appends each field that is set, as "NAME" + `equals` + "VALUE", with ", " between them. `name`
 * is that of the event, if the recording gave it one; else NULL.
 */
void attr_describe(const struct recording *recording, const struct event_attr *attr,
		   const char *name, const char *equals, struct buffer *out);

/* The first of those bits of a sample_type, such as "ADDR". */
const char *sample_bit_name(u64 bits);

static inline void event_describe_attr(const struct recording *recording, const struct event *event,
				       const char *equals, struct buffer *out)
{
	attr_describe(recording, &event->attr, event->named_by_recording ? event->name : NULL,
		      equals, out);
}

/* "{cycles,instructions}" for the leader of a group, or the name of an event outside one. */
void group_describe(const struct recording *recording, const struct event *leader,
		    struct buffer *out);
