/* The browsers of report, top and annotate. See docs/browser.md. */
#pragma once

#include "views/annotate/annotate.h"
#include "views/annotate/block_cycles.h"
#include "views/report/report.h"

/* For top: samples that keep coming. */
struct live_updates {
	unsigned period;       /* in milliseconds */
	pthread_mutex_t *lock; /* for the profile, which another thread is filling */
	/*
	 * With the lock held, brings the source up to date. Its tables are then new, and unless it
	 * `keeps_profile` so may be all else. It sets `has_ended` when no more will come.
	 */
	struct error *(*refresh)(void *context, bool keeps_profile, bool *has_ended);
	void (*describe)(void *context, struct buffer *title);
	bool *forgets; /* whether each refresh starts from nothing; the user can change it */
	void *context;
};

struct browser_source {
	struct hot_functions *functions;
	unsigned generation;         /* raised when they are of another profile */
	struct block_cycles *blocks; /* or NULL */
	const struct annotation_options *annotation_options;
	struct annotation_style annotation_style;
	bool colour;

	/* For browse_report(). The user can change the query's limit and the style. */
	struct query *query;
	const struct tables *tables;
	struct report_style report_style;
	/* Builds `tables` again with a lower limit. NULL if the next refresh will. */
	void (*rebuild)(void *context);
	void *rebuild_context;
	/* With these, `afar script` reads the same samples. NULL if it cannot. */
	const string_list *script_options;
	/* Gets the path that the user wants to go on with, which the caller frees. May be NULL. */
	char **next_recording;
	const struct live_updates *live; /* or NULL */
};

/* Each takes over the terminal until the user leaves. */
struct error *browse_report(struct browser_source *source);
/* Starts with the first function that can be annotated; it is an error if none can. */
struct error *browse_annotations(struct browser_source *source,
				 const struct annotation_section *sections, size_t count);
