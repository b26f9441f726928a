#include "views/stat/count_figures.h"

#include "events/generic_events.h"

#define LEVELS                                                                           \
	(ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_IDLE | \
	 ATTR_EXCLUDE_HOST)

static const struct ratio {
	const char *part, *whole;
	enum figure_kind kind;
	const char *unit;
} ratios[] = {
	{ "instructions", "cycles", FIGURE_RATIO, "insn per cycle" },
	{ "branch-misses", "branches", FIGURE_PERCENT, "of all branches" },
	{ "cache-misses", "cache-references", FIGURE_PERCENT, "of all cache refs" },
	{ "stalled-cycles-frontend", "cycles", FIGURE_PERCENT, "frontend cycles idle" },
	{ "stalled-cycles-backend", "cycles", FIGURE_PERCENT, "backend cycles idle" },
	{ "L1-dcache-load-misses", "L1-dcache-loads", FIGURE_PERCENT, "of all L1-dcache accesses" },
	{ "L1-icache-load-misses", "L1-icache-loads", FIGURE_PERCENT, "of all L1-icache accesses" },
	{ "LLC-load-misses", "LLC-loads", FIGURE_PERCENT, "of all LL-cache accesses" },
	{ "dTLB-load-misses", "dTLB-loads", FIGURE_PERCENT, "of all dTLB cache accesses" },
	{ "iTLB-load-misses", "iTLB-loads", FIGURE_PERCENT, "of all iTLB cache accesses" },
};

struct figure_subject {
	const struct count_table *table;
	const struct selected_event *event;
	size_t place;
	double value, milliseconds_enabled;
};

/* NULL if its count is that of all cores. */
static const struct pmu *kind_of_core(const struct selected_event *event)
{
	return event->merge_role == MERGED_TOTAL ? NULL : event->core;
}

static bool same_cgroup(const struct selected_event *left, const struct selected_event *right)
{
	return !strcmp(left->cgroup ?: "", right->cgroup ?: "");
}

static bool measures_the_same(const struct selected_event *left, const struct selected_event *right)
{
	return same_cgroup(left, right) && !((left->attr.flags ^ right->attr.flags) & LEVELS) &&
	       kind_of_core(left) == kind_of_core(right);
}

/*
 * The count of the event `name`, or of a clock if that is NULL; 0 without one. One in the same
 * group is the best, since it was counted at the same moments.
 */
static double partner(const struct figure_subject *subject, const char *name)
{
	const struct event_list *event_list = subject->table->event_list;
	double found = 0;

	for (size_t i = 0; i < event_list->events.count; i++) {
		const struct selected_event *other = &event_list->events.items[i];
		double value = count_table_cell(subject->table, i, subject->place)->value.mean;

		if (value <= 0 || (found > 0 && other->leader != subject->event->leader))
			continue;
		if (name ? measures_the_same(subject->event, other) && event_is_generic(other, name)
			 : event_is_clock(other) && !kind_of_core(other) &&
				    same_cgroup(subject->event, other))
			found = value;
	}
	return found;
}

static size_t rate(const struct figure_subject *subject, struct figure *figure)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double milliseconds = partner(subject, NULL);
	size_t unit = 0;

	/* The clock also ran on the other kinds of core. */
	if (milliseconds > 0 && kind_of_core(subject->event))
		milliseconds = subject->milliseconds_enabled;
	if (milliseconds <= 0 || *count_unit(subject->event))
		return 0;

	double value = subject->value / milliseconds * 1e3;

	if (event_is_generic(subject->event, "cycles")) {
		*figure = (struct figure){ FIGURE_RATE, value / 1e9, "GHz" };
		return 1;
	}
	for (; value >= 1e3 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1e3;
	*figure = (struct figure){ FIGURE_RATE, value, units[unit] };
	return 1;
}

static size_t stalls(const struct figure_subject *subject, struct figure *figure)
{
	if (!event_is_generic(subject->event, "instructions") || subject->value <= 0)
		return 0;

	double frontend = partner(subject, "stalled-cycles-frontend");
	double backend = partner(subject, "stalled-cycles-backend");

	*figure = (struct figure){ FIGURE_RATIO, MAX(frontend, backend) / subject->value,
				   "stalled cycles per insn" };
	return figure->value > 0;
}

size_t count_figures(const struct count_table *table, size_t event, size_t place,
		     struct figure figures[MOST_FIGURES])
{
	const struct count_cell *cell = count_table_cell(table, event, place);
	const struct spread *count = &cell->value;
	const struct figure_subject subject = { table, &table->event_list->events.items[event],
						place, count->mean,
						(double)cell->enabled / NS_PER_MILLISECOND /
							(double)table->elapsed.count };

	if (!count->count)
		return 0;
	if (event_is_clock(subject.event)) {
		figures[0] = (struct figure){ FIGURE_RATE, count->mean / 1e3 / table->elapsed.mean,
					      "CPUs utilized" };
		return table->elapsed.mean > 0;
	}
	for (const struct ratio *ratio = ratios; ratio < ratios + ARRAY_SIZE(ratios); ratio++) {
		double whole = event_is_generic(subject.event, ratio->part)
				       ? partner(&subject, ratio->whole)
				       : 0;
		double factor = ratio->kind == FIGURE_PERCENT ? 100 : 1;

		if (whole > 0) {
			figures[0] = (struct figure){ ratio->kind, factor * count->mean / whole,
						      ratio->unit };
			return 1 + stalls(&subject, &figures[1]);
		}
	}
	return rate(&subject, figures);
}
