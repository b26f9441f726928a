/* The metrics that a user asked for, compiled for this machine. */
#pragma once

#include "base/warnings.h"
#include "events/metrics/available.h"
#include "events/metrics/formula.h"

#define ALL_TOPDOWN_LEVELS UINT32_MAX

struct metric_request {
	string_list names;      /* of metrics and groups, each with commas */
	unsigned topdown_level; /* adds the tree down to it */
	const char *core_kind;  /* as --cputype has it; or NULL */
	bool no_group;          /* a metric's events need not be counted at the same moments */
	bool no_merge;          /* metrics share no events */
	bool counts_cpus, counts_all_cpus;
};

/* An event of a formula. */
struct metric_input {
	const char *text; /* as -e takes it */
	bool is_on_core;
	u32 first_family, last_family; /* of the selected events whose sum it is */
};

struct chosen_metric {
	struct available_metric source;
	const char *label; /* "%  retiring" */
	struct formula formula;
	VEC(struct metric_input) inputs; /* as the formula has them */
};

/* Zeroed when empty. */
struct metric_set {
	VEC(struct chosen_metric) chosen;
	u32 first_family; /* the events from this family on are counted only for the metrics */
};

/*
 * Adds no events yet. A metric that this machine cannot count is an error if it was named, and a
 * warning if its group was.
 */
struct error *metric_set_choose(struct metric_set *set, struct event_list *event_list,
				const struct metric_request *request, struct warnings *warnings);
void metric_set_free(struct metric_set *set);

static inline bool metric_input_has(const struct metric_input *input,
				    const struct selected_event *event)
{
	return input->first_family <= event->family && event->family <= input->last_family;
}
