/* Counts as the text, CSV and JSON of `stat`. */
#pragma once

#include "events/metrics/metric_set.h"
#include "views/stat/count_table.h"

#define INTERVALS_PER_HEADING 25

struct stat_style {
	const char *separator; /* makes it CSV */
	bool json;
	bool groups_digits; /* as the locale does; only in text */
	bool shows_noise;   /* of repeated runs */
	bool hides_zeros;
	enum count_split split;
	const struct metric_set *metrics; /* or NULL */
	bool metrics_only;                /* a column for each, and no counts */
};

/* What surrounds the counts in text. */
struct stat_frame {
	const char *subject; /* "'sleep 1'", "process id '7'" */
	bool has_usage;
	double user, system;   /* in seconds */
	const double *lengths; /* of each run, for a table of them; or NULL */
};

static inline bool stat_style_is_text(const struct stat_style *style)
{
	return !style->separator && !style->json;
}

/* The lines of counts. Each starts with `stamp`, the end of an interval, unless that is NULL. */
void stat_print_counts(const struct count_table *table, const struct stat_style *style,
		       const char *stamp, struct buffer *out);
/* With `metrics_only`, names the columns in text and CSV. */
void stat_print_metric_names(const struct stat_style *style, bool has_stamp, struct buffer *out);
/* The counts of the interval that ends at `time`. Only text can have a heading. */
void stat_print_interval(const struct count_table *table, const struct stat_style *style, u64 time,
			 bool has_heading, struct buffer *out);
/* These print only in text. */
void stat_print_heading(const struct count_table *table, const struct stat_style *style,
			const struct stat_frame *frame, struct buffer *out);
void stat_print_times(const struct count_table *table, const struct stat_style *style,
		      const struct stat_frame *frame, struct buffer *out);
