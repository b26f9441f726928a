/* What `view` shares with `export`. */
#pragma once

#include "cli/annotation_options.h"
#include "cli/reading.h"
#include "stacks/calls.h"

struct export_settings {
	struct reading_settings reading;
	struct annotation_settings annotation;
	struct call_options calls;
	const char *output, *format, *weight, *event, *title;
};

#define EXPORT_DEFAULTS                                                     \
	{                                                                   \
		.calls = {.max_stack = DEFAULT_MAX_STACK, .inlines = true } \
	}

/* For OPTION_GROUP, over a struct export_settings: all but -o and --format. */
extern const struct option export_content_options[];

struct error *export_write(struct export_settings *settings);
void export_settings_free(struct export_settings *settings);
