/* The events of an event list whose counters are open, as a recording describes them. */
#pragma once

#include "base/map.h"
#include "events/event_list.h"
#include "perfdata/record.h"

struct open_events {
	VEC(struct event *) all; /* in the order of the event list */
	struct map by_id;
	u64 first_late_id; /* 0 if there is none. The kernel counts ids up. */
};

void open_events_init(struct open_events *events, const struct event_list *event_list);
void open_events_free(struct open_events *events);
/* Takes note of counters that were opened since, of which the recording does not know. */
void open_events_add_late(struct open_events *events, const struct event_list *event_list);
/* If a late counter wrote the record, gives it, in place, an id of its event that readers know. */
void open_events_rename_late(const struct open_events *events, const struct record *record);

/* A record from a ring, or one that was made up for the first event, with its event and time. */
struct record open_events_record(const struct open_events *events, const u8 *bytes);
/* The id of the counter that wrote it; 0 if the events do not record that. */
u64 open_events_counter_id(const struct open_events *events, const struct record *record);
/* Whether the mappings of data are recorded too. */
bool open_events_map_data(const struct open_events *events);
