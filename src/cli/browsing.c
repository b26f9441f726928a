#include "cli/browsing.h"

#include "base/names.h"
#include "base/text.h"
#include "tui/browser.h"
#include "views/report/histogram.h"

struct browsed_report {
	struct histogram *histogram;
	struct pass histogram_pass;
	struct hot_functions *functions;
	struct block_cycles blocks;
	struct tables tables;
	const struct browser_exits *exits;
};

bool browser_exits_note_option(void *context, const struct option *option, const char *spelling,
			       const char *value)
{
	struct browser_exits *exits = context;
	const char *name = starts_with(spelling, "--") ? spelling + 2 : option->name;

	if (is_among(option->name ?: "",
		     NAMES("force", "symfs", "kallsyms", "vmlinux", "ignore-vmlinux", "debug-dir",
			   "verbose", "no-demangle", "demangle-kernel", "comms", "dsos", "symbols",
			   "pid", "tid", "cpu", "time", "utc", "cputype", "off-cpu", "no-off-cpu",
			   "wall", "switch-on", "switch-off", "show-on-off-events", "source-dir",
			   "guestmount", "guestkallsyms", "guestmodules", "guestvmlinux")))
		vec_push(&exits->script_options, arena_printf(&exits->arena, "--%s%s%s", name,
							      value ? "=" : "", value ?: ""));
	return true;
}

void browser_exits_free(struct browser_exits *exits)
{
	vec_free(&exits->script_options);
	arena_free(&exits->arena);
}

/* The instructions are counted in the same pass, since a pipe allows no second one. */
static struct error *add_batch(void *context, struct batch *batch)
{
	struct browsed_report *report = context;

	hot_functions_add(report->functions, batch);
	block_cycles_add(&report->blocks, report->functions->profile->recording, batch);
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
	if (!FREE_BEFORE_EXIT && !report->exits->next_recording)
		return;
	tables_free(&report->tables);
	hot_functions_free(report->functions);
	block_cycles_free(&report->blocks);
	histogram_free(report->histogram);
}

struct error *report_in_browser(struct reading *reading, struct query *query,
				const struct report_style *style,
				const struct annotation_settings *annotation,
				struct browser_exits *exits)
{
	CLEANUP(report_free)
	struct browsed_report report = { histogram_new(query), .exits = exits };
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
	return browse_report(&(struct browser_source){
		.functions = report.functions,
		.annotation_options = &annotation->options,
		.annotation_style = annotation->style,
		.colour = terminal_wants_colour(),
		.query = query,
		.tables = &report.tables,
		.report_style = *style,
		.rebuild = rebuild,
		.rebuild_context = &report,
		.blocks = &report.blocks,
		.script_options =
			reading->profile->recording->is_pipe ? NULL : &exits->script_options,
		.next_recording = &exits->next_recording });
}
