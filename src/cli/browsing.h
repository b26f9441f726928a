/* Whether a command opens the browser, and the way there from report. */
#pragma once

#include "base/built_with.h"
#include "cli/annotation_options.h"
#include "cli/reading.h"
#include "views/report/report.h"

struct interface_choice {
	bool stdio, tui;
};

/* For OPTION_GROUP, over a struct interface_choice. */
extern const struct option interface_options[];

/*
 * The browser is the default on a terminal. `text_option` names an option that was given and that
 * only text can honour, or is NULL.
 */
struct error *interface_choose(struct interface_choice choice, const char *text_option,
			       bool *uses_browser);

/* The `text_option` for call graphs that are lists, which the browser cannot show. */
const char *graph_text_option(const struct graph_options *graph);

/* What the keys that lead out of a report need. Zeroed at first. */
struct browser_exits {
	string_list script_options; /* those of the report's that choose samples and find files */
	char *next_recording;       /* which the user has asked for; the caller frees it */
	struct arena arena;
};

/* For options_parse_some(). It keeps every option, and notes those that script takes too. */
bool browser_exits_note_option(void *exits, const struct option *option, const char *spelling,
			       const char *value);
void browser_exits_free(struct browser_exits *exits);

/* Reads the recording, and stays until the user quits. */
struct error *report_in_browser(struct reading *reading, struct query *query,
				const struct report_style *style,
				const struct annotation_settings *annotation,
				struct browser_exits *exits);
