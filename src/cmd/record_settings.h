/* What the options of `afar record` say. */
#pragma once

#include "cli/options.h"
#include "record/flight/trigger_syntax.h"
#include "record/recorder.h"

/* --switch-output: SIGUSR2 starts a new file, and so does a size or an interval that is not 0. */
struct switch_conditions {
	bool is_on;
	u64 size, interval_ns;
};

/* -D: the times, in nanoseconds from the start, at which events go on, off, on and so forth. */
typedef VEC(u64) toggle_list;
#define NEVER_TOGGLES (UINT64_MAX / 2) /* -D -1 */

/* --last and the options that go with it. */
struct flight_settings {
	u64 last, after, most_dumps; /* 0 if not given */
	bool overwrites;
	trigger_list triggers;
	size_t events_before; /* how many -e had given at the last trigger */
	struct arena arena;
};

struct record_settings {
	struct event_list event_list;
	struct target_options target;
	struct recorder_options recorder;
	string_list debug_dirs; /* of the desk, with --host */
	const char *output, *cgroups, *control;
	bool wants_call_graph, quiet, no_cache, timestamp_in_name, dry_run;
	bool is_per_thread;
	enum choice build_ids_in_mappings;
	unsigned verbose, most_files, priority;
	u64 max_size;
	toggle_list toggles;
	struct switch_conditions switching;
	struct flight_settings flight;
};

extern const struct option record_options[];

/* Records until the command or the target ends, or a signal comes. `command` may be NULL. */
struct error *record_run(struct record_settings *settings, const char *const *command, int *status);

/* Checks the flight recorder's options against the others, and changes those that they imply. */
struct error *flight_settings_settle(struct record_settings *settings);
void flight_settings_free(struct flight_settings *flight);

/* For OPTION_CALL over the whole settings. A filter is for the -e or the trigger that came last. */
struct error *parse_when_option(void *field, const char *value);
struct error *parse_switch_event_option(void *field, const char *value);
struct error *parse_record_filter_option(void *field, const char *value);
/* For OPTION_CALL. Their fields: a struct call_graph, a u64 for -F, and a size_t for -m. */
struct error *parse_call_graph_option(void *field, const char *value);
struct error *parse_frequency_option(void *field, const char *value);
struct error *parse_ring_size_option(void *field, const char *value);
/* Likewise: a u64 for -c or a size, and a struct event_list for -e and --filter. */
struct error *parse_positive_option(void *field, const char *value);
struct error *parse_size_option(void *field, const char *value);
struct error *parse_events_option(void *field, const char *value);
struct error *parse_filter_option(void *field, const char *value);

/* For -r. The threads that start later inherit it; a command that exists already does not. */
struct error *raise_priority(unsigned priority);
