/* The events that every kernel calls the same. */
#pragma once

#include "perfdata/event.h"

struct named_event {
	const char *name;
	const char *alias; /* or NULL */
	enum event_type type;
	u64 config;
};

/* The hardware and software events. Ends with a zeroed entry. */
extern const struct named_event named_events[];

#define CACHE_EVENT_COUNT (7 * 3 * 2)

/*
 * The cache event with an index below CACHE_EVENT_COUNT, such as "L1-dcache-load-misses". NULL for
 * one that makes no sense, as a store to the instruction cache. The caller frees the name.
 */
char *cache_event_at(unsigned index, u64 *config);

/* Sets the type and config for a hardware, software, cache or raw ("r1a8") name. */
bool event_by_name(const char *name, struct event_attr *attr);
