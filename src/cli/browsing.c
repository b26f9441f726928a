#include "cli/browsing.h"

#include "tui/browser.h"
#include "views/report/histogram.h"

struct browsed_report {
	struct histogram *histogram;
	struct pass histogram_pass;
	struct hot_functions *functions;
	struct tables tables;
};

/* The instructions are counted in the same pass, since a pipe allows no second one. */
static struct error *add_batch(void *context, struct batch *batch)
{
	struct browsed_report *report = context;

	hot_functions_add(report->functions, batch);
	return report->histogram_pass.work(report->histogram_pass.context, batch);
}

static void rebuild(void *context)
{
	struct browsed_report *report = context;

	tables_free(&report->tables);
	tables_build(&report->tables, report->histogram->query, &report->histogram->stacks);
}

static void report_free(struct browsed_report *report)
{
	if (!FREE_BEFORE_EXIT)
		return;
	tables_free(&report->tables);
	hot_functions_free(report->functions);
	histogram_free(report->histogram);
}

struct error *report_in_browser(struct reading *reading, struct query *query,
				const struct report_style *style,
				const struct annotation_settings *annotation)
{
	CLEANUP(report_free) struct browsed_report report = { histogram_new(query) };
	struct pass pass = report.histogram_pass = histogram_pass(report.histogram);

	report.functions = hot_functions_new(reading->profile);
	pass.work = add_batch;
	pass.context = &report;
	TRY(profile_run(reading->profile, &pass));
	hot_functions_gather(report.functions);
	tables_build(&report.tables, query, histogram_gather(report.histogram));
	reading_end_progress(reading);
	if (!report.histogram->stacks.sums.totals.count) {
		warnings_add(&reading->warnings, "%s: has no samples to show",
			     reading->profile->recording->path);
		return NULL;
	}
	return browse_report(&(struct browser_source){ .functions = report.functions,
						       .annotation_options = &annotation->options,
						       .annotation_style = annotation->style,
						       .colour = terminal_wants_colour(),
						       .query = query,
						       .tables = &report.tables,
						       .report_style = *style,
						       .rebuild = rebuild,
						       .rebuild_context = &report });
}
