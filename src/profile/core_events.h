/* On mixed cores a recording has an event for each kind of core. Views show them as one. */
#pragma once

#include "perfdata/recording.h"
#include "profile/sample.h"

struct core_options {
	bool no_merge;    /* the events stay as they were recorded */
	const char *kind; /* only the samples of this kind of core count; or NULL */
};

struct core_event {
	const char *pmu; /* equal names are equal pointers */
	u16 first;       /* the index of the first that counts the same on any kind of core */
	const struct event *shown_as;
	bool is_left_out;
};

struct core_events {
	const struct core_event *by_index; /* derived events are not among them */
	size_t count;
	bool changes_samples;
};

/* Gives the event that stands for several the name that they share. */
struct error *core_events_plan(struct recording *recording, const struct core_options *options,
			       struct core_events *cores);

/* Gives samples the events that they are shown as, and drops those left out. Gives their number. */
size_t core_events_apply(const struct core_events *cores, struct sample *samples, size_t count);

/* Whether no sample is shown as its own, since another event stands for it. */
static inline bool core_events_hide(const struct core_events *cores, u32 index)
{
	return index < cores->count && (cores->by_index[index].shown_as->index != index ||
					cores->by_index[index].is_left_out);
}
