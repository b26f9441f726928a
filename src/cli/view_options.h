/* Values of options that report, annotate and the like have in common. */
#pragma once

#include "cli/options.h"

/* For OPTION_CALL: a double from 0 to 100. */
struct error *parse_percent(void *field, const char *value);
/* For OPTION_CALL: an enum choice, from always, never or auto. */
struct error *parse_colour(void *field, const char *value);
bool wants_colour(enum choice colour);
/* For OPTION_CALL. Their fields: a struct query_options, its `relative`, a struct report_style. */
struct error *parse_percent_limit(void *field, const char *value);
struct error *parse_percentage(void *field, const char *value);
struct error *parse_widths(void *field, const char *value);
