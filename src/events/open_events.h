/* The events of an event list whose counters are open, as a recording describes them. */
#pragma once

#include "base/map.h"
#include "events/event_list.h"
#include "perfdata/record.h"

struct open_events {
	VEC(struct event *) all; /* in the order of the event list */
	struct map by_id;
};

void open_events_init(struct open_events *events, const struct event_list *event_list);
void open_events_free(struct open_events *events);

/* A record from a ring, or one that was made up for the first event, with its event and time. */
struct record open_events_record(const struct open_events *events, const u8 *bytes);
/* The id of the counter that wrote it; 0 if the events do not record that. */
u64 open_events_counter_id(const struct open_events *events, const struct record *record);
