/* `afar record`, for the commands that record a set of events of their own. */
#pragma once

#include "capture/recorder.h"
#include "cli/options.h"

/*
 * Runs `afar record PRESET... WORDS...`, where `preset` ends with NULL and the words are argv[1]
 * onwards. The user's options thus win. Gives what a command's `run` gives.
 */
struct error *record_with(const char *const *preset, int argc, char **argv, int *status);

/* For OPTION_CALL. Their fields: a struct call_graph, a u64 for -F, and a size_t for -m. */
struct error *parse_call_graph_option(void *field, const char *value);
struct error *parse_frequency_option(void *field, const char *value);
struct error *parse_ring_size_option(void *field, const char *value);
/* Likewise: a u64 for -c, and a struct selection for -e and --filter. */
struct error *parse_positive_option(void *field, const char *value);
struct error *parse_events_option(void *field, const char *value);
struct error *parse_filter_option(void *field, const char *value);
