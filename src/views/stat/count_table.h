/* Counts as they are shown: in their units, averaged over runs, with the figures that follow. */
#pragma once

#include "events/counting.h"

/* A running mean. Zeroed when empty. */
struct spread {
	u64 count;
	double mean, squares;
};

void spread_add(struct spread *spread, double value);
/* The standard error of the mean. */
double spread_error(const struct spread *spread);

struct count_cell {
	struct spread value;  /* in the event's unit, over the runs in which it was counted */
	u64 enabled, running; /* sums over the runs */
	u32 counters;
};

/* Zeroed when empty. */
struct count_table {
	const struct event_list *event_list;
	struct interner places;
	VEC(struct count_cell) cells; /* for each place, one for each event */
	struct spread elapsed;        /* in seconds; its count is that of the runs */
};

/* One run or interval, with counts laid out as in `counting`. Uses estimates if `scales`. */
void count_table_add(struct count_table *table, const struct counting *counting,
		     const struct count *counts, u64 elapsed, bool scales);
void count_table_free(struct count_table *table);

static inline const struct count_cell *count_table_cell(const struct count_table *table,
							size_t event, size_t place)
{
	return &table->cells.items[place * table->event_list->events.count + event];
}

bool count_table_has_line(const struct count_table *table, size_t event, size_t place);

/* "msec", "ns", what sysfs says, or "". */
const char *count_unit(const struct selected_event *event);
/* What a count is multiplied by to be in that unit. */
double count_scale(const struct selected_event *event);
bool event_is_clock(const struct selected_event *event);
