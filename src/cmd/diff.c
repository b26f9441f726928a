/* afar diff: what has changed between two recordings, and whether that is more than noise. */
#include <math.h>
#include <unistd.h>

#include "base/file.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/folded_input.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "fleet/store.h"
#include "views/diff/diff.h"
#include "views/export/flame.h"
#include "views/web/web_report.h"

#define FIELD(name) offsetof(struct diff_settings, name)
#define EXIT_REGRESSION 2

struct diff_settings {
	struct reading_settings reading;
	struct comparison_options comparison;
	struct comparison_style style;
	string_list recordings, symfs, kallsyms, vmlinux;
	struct conditions against;
	const char *output;
	double fail_above;
};

struct diff {
	struct diff_settings settings;
	struct reading readings[SIDE_COUNT];
	bool is_folded;
	struct folded_input folded[SIDE_COUNT];
	struct stack_set sets[SIDE_COUNT];
	event_pairs events;
};

static struct error *parse_measure(void *field, const char *value)
{
	static const char *const names[] = { [MEASURE_DELTA_BY_SIZE] = "delta-abs",
					     [MEASURE_DELTA] = "delta",
					     [MEASURE_RATIO] = "ratio",
					     NULL };

	*(enum measure *)field = name_index(value, names);
	if (is_among(value, names))
		return NULL;
	return error_new("'%s' is none of delta, delta-abs and ratio; afar lacks perf's wdiff and "
			 "cycles",
			 value);
}

static struct error *parse_keys(void *field, const char *value)
{
	struct comparison_options *options = field;
	AUTO_FREE char *copy = xstrdup(value);

	options->by_thread = options->by_dso = options->by_function = false;
	for (char *rest = copy, *key; (key = strsep(&rest, ","));) {
		if (!strcmp(key, "comm"))
			options->by_thread = true;
		else if (!strcmp(key, "dso"))
			options->by_dso = true;
		else if (!strcmp(key, "sym") || !strcmp(key, "symbol"))
			options->by_function = true;
		else
			return error_new("afar compares by comm, dso and symbol, not by '%s'", key);
	}
	return NULL;
}

static const struct option options[] = {
	{ OPTION_CALL, 'c', "compute", FIELD(comparison.measure), "MEASURE",
	  "delta or delta-abs (the default) for the change in share, ratio for that of the periods",
	  .call = parse_measure },
	{ OPTION_CALL, 's', "sort", FIELD(comparison), "KEYS",
	  "What a row is: any of comm, dso and symbol (default: dso,symbol)", .call = parse_keys },
	{ OPTION_DOUBLE, 0, "fail-above", FIELD(fail_above), "PCT",
	  "Exit with status 2 if a row grows beyond noise and by over PCT: points of share, or "
	  "with "
	  "-c ratio percent of its period" },
	{ OPTION_STRING, 'o', "output", FIELD(output), "FILE",
	  "Draw a differential flame graph in FILE.svg or FILE.html, instead of the table" },
	{ OPTION_FLAG, 'b', "baseline-only", FIELD(style.baseline_only), NULL,
	  "Only the rows that the old recording has" },
	{ OPTION_FLAG, 'p', "period", FIELD(style.show_periods), NULL, "Show both periods" },
	{ OPTION_STRING, 't', "field-separator", FIELD(style.separator), "TEXT",
	  "Put TEXT between columns, and no padding" },
	{ OPTION_FLAG, 'q', "quiet", FIELD(reading.quiet), NULL, "No headings and no warnings" },
	{ OPTION_LIST, 0, "symfs", FIELD(symfs), "DIR",
	  "Look for the recorded machine's files under DIR. Given twice: the old side's, then the "
	  "new side's; '' for none" },
	{ OPTION_LIST, 0, "kallsyms", FIELD(kallsyms), "FILE",
	  "A copy of the recorded machine's /proc/kallsyms; once or twice, as --symfs" },
	{ OPTION_LIST, 'k', "vmlinux", FIELD(vmlinux), "FILE",
	  "The recorded machine's kernel, with symbols; once or twice, as --symfs" },
	{ OPTION_STRING, 'C', "comms", FIELD(reading.profile.filter.comms), "LIST",
	  "Only threads with these names" },
	{ OPTION_CALL, 0, "against", FIELD(against), "NAME=VALUE",
	  "In a store, the old side has this label in place of that of --where. Can be repeated",
	  .call = parse_condition_option },
	{ OPTION_CALL, 'i', "input", FIELD(reading.input), "FILE", "Another way to name NEW",
	  .call = parse_only_input_option },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = reading_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = filter_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = store_options },
	{ OPTION_MISSING, 'D', "dump-raw-trace" },
	{ OPTION_MISSING, 'F', "formula" },
	{ OPTION_MISSING, 'm', "modules" },
	{ OPTION_MISSING, 0, "order" },
	{ OPTION_MISSING, 0, "cycles-hist" },
	{ OPTION_MISSING, 0, "percentage" },
	{ OPTION_MISSING, 0, "stream" },
	{ 0 },
};

static struct error *check_settings(struct diff_settings *settings)
{
	const struct comparison_style *style = &settings->style;
	const char *output = settings->output;

	if (settings->reading.input)
		vec_push(&settings->recordings, settings->reading.input);
	if (settings->recordings.count == 1 && is_store(settings->recordings.items[0])) {
		if (!settings->against.count)
			return error_new(
				"choose the old side of the store, as with --against firmware=2.3");
		vec_push(&settings->recordings, settings->recordings.items[0]);
	}
	if (settings->against.count && !(settings->recordings.count == SIDE_COUNT &&
					 is_store(settings->recordings.items[SIDE_OLD])))
		return error_new("--against needs a store as the old side");
	if (settings->recordings.count > SIDE_COUNT)
		return error_new("afar compares two recordings, not %zu",
				 settings->recordings.count);
	if (MAX(settings->symfs.count, MAX(settings->kallsyms.count, settings->vmlinux.count)) >
	    SIDE_COUNT)
		return error_new(
			"give --symfs, --kallsyms and --vmlinux at most once for each side");
	if (settings->against.count && !settings->reading.question.where.count)
		return error_new(
			"choose the new side of the store too, as with --where firmware=2.4");
	if (settings->fail_above < 0)
		return error_new("--fail-above: the limit cannot be negative");
	if (output && !ends_with(output, ".svg") && !ends_with(output, ".html"))
		return error_new(
			"-o: '%s' ends in neither .svg nor .html; afar lacks perf's --order",
			output);
	if (output && (style->baseline_only || style->show_periods || style->separator))
		return error_new("-b, -p and -t shape the table, so they cannot go with -o");
	return NULL;
}

static const char *path_for(const string_list *paths, enum side side)
{
	const char *path = paths->count ? paths->items[MIN(side, paths->count - 1)] : "";

	return *path ? path : NULL;
}

static const char *recording_for(const string_list *recordings, enum side side)
{
	if (side == SIDE_NEW)
		return recordings->count ? vec_last(recordings) : DEFAULT_INPUT;
	return recordings->count == SIDE_COUNT ? recordings->items[0] : DEFAULT_INPUT ".old";
}

/* A folded stack ends in an inlined call and does not mark the kernel, so rows would not match. */
static struct error *settle_folded(struct diff *diff)
{
	struct diff_settings *settings = &diff->settings;
	const char *old = recording_for(&settings->recordings, SIDE_OLD),
		   *new = recording_for(&settings->recordings, SIDE_NEW);

	diff->is_folded = is_folded_input(old);
	if (diff->is_folded != is_folded_input(new))
		return error_new("%s is text and %s is not: folded stacks are compared only with "
				 "folded stacks, which 'afar export -o FILE.folded' writes",
				 diff->is_folded ? old : new, diff->is_folded ? new : old);
	if (!diff->is_folded)
		return NULL;
	if (settings->comparison.by_thread || !settings->comparison.by_function)
		return error_new("folded stacks can be compared only by symbol");
	settings->comparison.by_dso = false;
	return NULL;
}

static struct error *open_side(struct diff *diff, enum side side,
			       const struct reading_settings *reading)
{
	if (!diff->is_folded)
		return reading_open(&diff->readings[side], reading);
	TRY(folded_input_open(&diff->folded[side], &diff->readings[side], reading));
	if (diff->folded[side].stacks.unit_is_a_guess)
		warnings_add(&diff->readings[side].warnings,
			     "%s: its counts look like periods, so the number of samples and the "
			     "intervals are guesses; export it with --weight samples",
			     reading->input);
	return NULL;
}

static struct error *read_side(struct diff *diff, enum side side)
{
	const struct diff_settings *settings = &diff->settings;
	struct reading_settings reading = settings->reading;
	struct stack_set_options wanted = { .folded = diff->is_folded ? &diff->folded[side].stacks
								      : NULL };

	if (settings->output)
		wanted.calls = (struct call_options){ DEFAULT_MAX_STACK, .inlines = true };
	reading.input = recording_for(&settings->recordings, side);
	reading.profile.paths.symfs = path_for(&settings->symfs, side);
	reading.profile.paths.kallsyms = path_for(&settings->kallsyms, side);
	reading.profile.paths.vmlinux = path_for(&settings->vmlinux, side);
	reading.takes_stores = true;
	/* The other side may be a store where this one is a recording. */
	if (!is_store(reading.input) && is_store(recording_for(&settings->recordings, !side)))
		reading.question = (struct store_question){ 0 };
	if (side == SIDE_OLD)
		TRY(conditions_replace(&reading.question.where, &settings->against));
	if (settings->output)
		TRY(reading_check_output(&reading, settings->output));
	TRY(open_side(diff, side, &reading));
	TRY(stack_set_read(&diff->sets[side], diff->readings[side].profile, &wanted));
	reading_end_progress(&diff->readings[side]);
	return diff->sets[side].stacks.count
		       ? NULL
		       : error_new("%s: has no samples to compare", reading.input);
}

static void add_side_name(struct buffer *title, const struct diff_settings *settings,
			  enum side side)
{
	const struct conditions *labels =
		side == SIDE_OLD ? &settings->against : &settings->reading.question.where;
	const char *input = recording_for(&settings->recordings, side);

	buffer_string(title, path_base_name(input));
	for (size_t i = 0; i < labels->count && is_store(input); i++)
		buffer_printf(title, " %s", labels->items[i]);
}

static struct error *draw(struct diff *diff)
{
	const struct diff_settings *settings = &diff->settings;
	const u32 *events = diff->events.items[0].sides;
	struct profile *old = diff->readings[SIDE_OLD].profile,
		       *new = diff->readings[SIDE_NEW].profile;
	CLEANUP(flame_graph_free)
	struct flame_graph graph = { .merges_clones = true,
				     .compares_ratio =
					     settings->comparison.measure == MEASURE_RATIO };
	CLEANUP(atomic_file_free) struct atomic_file output = { 0 };
	CLEANUP(buffer_free) struct buffer title = { 0 };

	add_side_name(&title, settings, SIDE_NEW);
	buffer_string(&title, " against ");
	add_side_name(&title, settings, SIDE_OLD);
	flame_graph_add(&graph, &diff->sets[SIDE_NEW], events[SIDE_NEW], FLAME_SHOWN);
	path_tree_free(&diff->sets[SIDE_NEW].tree); /* the graph has a copy */
	flame_graph_add(&graph, &diff->sets[SIDE_OLD], events[SIDE_OLD], FLAME_BASELINE);
	path_tree_free(&diff->sets[SIDE_OLD].tree);
	flame_graph_finish(&graph);
	TRY(atomic_file_open_for(&output, settings->output,
				 (old->recording->is_public ? new : old)->recording));
	(ends_with(settings->output, ".svg") ? flame_write_svg : web_report_write_graph)(
		&graph, buffer_text(&title), &output);
	TRY(profile_check_unchanged(old));
	TRY(profile_check_unchanged(new));
	return atomic_file_publish(&output);
}

/* These are said even with --quiet, since they explain the exit status. */
static void tell_regressions(const struct comparison *comparison, double limit, int *status)
{
	const char *unit = comparison->options.measure == MEASURE_RATIO ? "%" : " points";

	vec_for_each(row, &comparison->rows) {
		double growth = comparison_growth(comparison, row);

		if (row->is_noise || growth <= limit || isinf(limit))
			continue;

		const char *name = *row->function ? row->function
				   : *row->dso    ? row->dso
						  : row->thread;

		if (isinf(growth))
			terminal_say("%s is new, which is above any --fail-above", name);
		else
			terminal_say("%s has grown by %.2f%s, which is above --fail-above %g", name,
				     growth, unit, limit);
		*status = EXIT_REGRESSION;
	}
}

static struct error *check_units(const struct diff *diff, struct event_pair events)
{
	const struct event *old = stack_set_event(&diff->sets[SIDE_OLD], events.sides[SIDE_OLD]);
	const struct event *new = stack_set_event(&diff->sets[SIDE_NEW], events.sides[SIDE_NEW]);

	if (diff->settings.comparison.measure != MEASURE_RATIO || events_match(old, new) ||
	    (event_counts_time(old) && event_counts_time(new)))
		return NULL;
	return error_new("-c ratio cannot divide %s by %s; compare their shares with -c delta",
			 new->name, old->name);
}

static void warn_of_unpaired_events(struct diff *diff, enum side side)
{
	stack_set_for_each_event(index, &diff->sets[side]) {
		bool is_paired = false;

		vec_for_each(events, &diff->events)
			is_paired |= events->sides[side] == index;
		if (!is_paired)
			warnings_add(&diff->readings[side].warnings,
				     "the event %s is left out: only %s has samples of it",
				     stack_set_event(&diff->sets[side], index)->name,
				     recording_for(&diff->settings.recordings, side));
	}
}

static void compare(struct diff *diff, struct event_pair events, struct buffer *table, int *status)
{
	CLEANUP(comparison_free) struct comparison comparison = { diff->settings.comparison };

	comparison_build(&comparison, diff->sets, events, diff->events.count);

	const char *old = comparison.events[SIDE_OLD]->name,
		   *new = comparison.events[SIDE_NEW]->name;

	if (strcmp(old, new))
		warnings_add(&diff->readings[SIDE_NEW].warnings, "comparing the event %s with %s",
			     old, new);
	if (comparison.rows.count == 1 && comparison.options.measure != MEASURE_RATIO)
		warnings_add(&diff->readings[SIDE_NEW].warnings,
			     "%s has one row, whose share cannot change; compare it with -c ratio",
			     new);
	if (table->size)
		buffer_char(table, '\n');
	comparison_print(&comparison, &diff->settings.style, table);
	tell_regressions(&comparison, diff->settings.fail_above, status);
}

static void diff_free(struct diff *diff)
{
	/* A warning that both sides have is said once. */
	AUTO_FREE string_list warnings = warnings_take(&diff->readings[SIDE_NEW].warnings);

	vec_for_each(line, &warnings)
		warnings_add(&diff->readings[SIDE_OLD].warnings, "%s", *line);
	for (int side = 0; side < SIDE_COUNT; side++) {
		stack_set_free(&diff->sets[side]);
		reading_close(&diff->readings[side]);
		folded_input_close(&diff->folded[side]);
	}
	vec_free(&diff->events);
	vec_free(&diff->settings.recordings);
	vec_free(&diff->settings.symfs);
	vec_free(&diff->settings.kallsyms);
	vec_free(&diff->settings.vmlinux);
}

static struct error *run(int argc, char **argv, int *status)
{
	CLEANUP(diff_free)
	struct diff diff = { .settings = { .comparison = { .by_dso = true, .by_function = true },
					   .fail_above = INFINITY } };
	CLEANUP(buffer_free) struct buffer table = { 0 };
	struct diff_settings *settings = &diff.settings;

	TRY(options_parse(&diff_command, argc, argv, settings, &settings->recordings));
	TRY(check_settings(settings));
	TRY(settle_folded(&diff));
	settings->style.no_heading = settings->reading.quiet;
	TRY(read_side(&diff, SIDE_OLD));
	TRY(read_side(&diff, SIDE_NEW));
	diff.events = comparison_pair_events(diff.sets);
	for (int side = 0; side < SIDE_COUNT; side++)
		warn_of_unpaired_events(&diff, side);
	if (!diff.events.count)
		return error_new("the two recordings have samples of no common event");
	vec_for_each(events, &diff.events) {
		TRY(check_units(&diff, *events));
		compare(&diff, *events, &table, status);
	}
	if (settings->output)
		return draw(&diff);
	/* A reader who leaves a pager or a pipe early would turn the verdict into success. */
	if (*status)
		return write_all(STDOUT_FILENO, table.data, table.size, "standard output");
	terminal_start_pager();
	return terminal_write(&table);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Compare two recordings, and tell changes from noise",
	.usage = "[OPTIONS] [[OLD] NEW]",
	.options = options,
	.run = run,
};
