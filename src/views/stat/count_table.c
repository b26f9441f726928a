#include "views/stat/count_table.h"

#include <math.h>

/* Welford's method, which stays exact where the values are large and close together. */
void spread_add(struct spread *spread, double value)
{
	double before = value - spread->mean;

	spread->mean += before / (double)++spread->count;
	spread->squares += before * (value - spread->mean);
}

double spread_error(const struct spread *spread)
{
	double count = (double)spread->count;

	return count > 1 ? sqrt(spread->squares / (count - 1) / count) : 0;
}

bool event_is_clock(const struct selected_event *event)
{
	return event->attr.type == EVENT_SOFTWARE && (event->attr.config == SOFTWARE_CPU_CLOCK ||
						      event->attr.config == SOFTWARE_TASK_CLOCK);
}

const char *count_unit(const struct selected_event *event)
{
	if (event_is_clock(event))
		return "msec";
	return event->tool ? "ns" : event->unit ?: "";
}

double count_scale(const struct selected_event *event)
{
	return event_is_clock(event) ? 1.0 / NS_PER_MILLISECOND : event->scale;
}

static void add_count(struct count_cell *cell, const struct count *count, double value)
{
	if (count->running)
		spread_add(&cell->value, value);
	cell->enabled += count->enabled;
	cell->running += count->running;
	cell->counters = MAX(cell->counters, count->counters);
}

void count_table_add(struct count_table *table, const struct counting *counting,
		     const struct count *counts, u64 elapsed, bool scales)
{
	size_t events = counting->event_list->events.count, places = counting->places.keys.count;

	table->event_list = counting->event_list;
	spread_add(&table->elapsed, (double)elapsed / NS_PER_SECOND);
	for (size_t place = 0; place < places; place++) {
		/* By name, since threads come and go between runs. */
		struct bytes name = counting->places.keys.items[place];
		size_t first = interner_add(&table->places, name.data, name.size) * events;

		for (size_t event = 0; event < events; event++) {
			const struct count *count = &counts[event * places + place];

			add_count(vec_slot(&table->cells, first + event), count,
				  (double)(scales ? count->estimate : count->value) *
					  count_scale(&table->event_list->events.items[event]));
		}
	}
}

bool count_table_has_line(const struct count_table *table, size_t event, size_t place)
{
	const struct selected_event *selected = &table->event_list->events.items[event];

	/* An event of a package is counted on only one of its CPUs. */
	return selected->merge_role != MERGED_AWAY &&
	       (count_table_cell(table, event, place)->counters || selected->is_unsupported ||
		table->places.keys.count == 1);
}

void count_table_free(struct count_table *table)
{
	interner_free(&table->places);
	vec_free(&table->cells);
	*table = (struct count_table){ 0 };
}
