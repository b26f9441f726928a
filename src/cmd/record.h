/* `afar record`, for the commands that record a set of events of their own. */
#pragma once

#include "cli/options.h"
#include "record/recorder.h"

struct record_settings;

/* Changes the settings once the user's options are in them. */
typedef struct error *record_preparer(struct record_settings *settings);

/* The `run` of a command with record's options. Frees what `settings` come to hold. */
struct error *record_as(const struct command *command, struct record_settings *settings,
			record_preparer *prepare, int argc, char **argv, int *status);

/* For OPTION_CALL. Their fields: a struct call_graph, a u64 for -F, and a size_t for -m. */
struct error *parse_call_graph_option(void *field, const char *value);
struct error *parse_frequency_option(void *field, const char *value);
struct error *parse_ring_size_option(void *field, const char *value);
/* Likewise: a u64 for -c, and a struct event_list for -e and --filter. */
struct error *parse_positive_option(void *field, const char *value);
struct error *parse_events_option(void *field, const char *value);
struct error *parse_filter_option(void *field, const char *value);
