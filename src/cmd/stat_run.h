/* What `stat` does once its options are settled: runs, intervals and printing. */
#pragma once

#include "views/stat/count_writer.h"
#include "views/stat/stat.h"

struct stat_plan {
	struct event_list event_list;
	struct target_options target;
	struct counting_options counting;
	struct metric_set metrics;
	struct stat_style style;
	const char *const *command; /* ends with NULL; NULL if there is none */
	const char *subject;

	unsigned runs;                       /* 0 for as many as fit before a signal */
	unsigned interval, timeout, delay;   /* in milliseconds; 0 for none */
	bool starts_disabled;                /* -D -1 */
	const char *control;                 /* or NULL */
	unsigned interval_count;             /* 0 for no limit */
	bool scales, syncs, clears, verbose; /* --scale --sync --interval-clear -v */
	bool summary, lists_runs, quiet;     /* --summary --table --quiet */
	bool has_bare_summary;               /* --no-csv-summary */
	const char *before, *after;          /* shell commands around each run, or NULL */

	struct count_file_options file; /* its path is NULL but for `stat record` */
	int fd;
	const char *output_name;
};

/* `status` gets that of the last run of the command. */
struct error *stat_run(struct stat_plan *plan, int *status);
