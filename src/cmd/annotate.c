/* afar annotate: the samples of functions, instruction by instruction. */
#include "cli/browsing.h"
#include "cli/perf_flags.h"
#include "cli/spelling.h"
#include "cli/terminal.h"
#include "cli/view_options.h"
#include "cmd/commands.h"
#include "tui/browser.h"
#include "views/dump/dump.h"
#include "views/report/table.h"

#define MOST_SOURCE_WARNINGS 5
#define FIELD(name) offsetof(struct annotate_settings, name)

struct annotate_settings {
	struct reading_settings reading;
	struct annotation_settings annotation;
	string_list operands;
	const char *symbol;
	double percent_limit;
	enum choice groups, colour;
	struct interface_choice interface;
	bool uses_browser, show_samples, show_period, skip_missing, dump;
};

typedef VEC(struct annotation_section) section_list;

static const struct option options[] = {
	{ OPTION_FLAG, 0, "stdio2", FIELD(annotation.style.offsets), NULL,
	  "Print text with offsets for addresses and arrows at branches" },
	{ OPTION_STRING, 's', "symbol", FIELD(symbol), "NAME",
	  "Only this function (default: all that have samples, the heaviest first)" },
	{ OPTION_FLAG, 'l', "print-line", FIELD(annotation.style.places), NULL,
	  "Sum the samples by source line too, and name the line of each sampled instruction" },
	{ OPTION_FLAG, 'P', "full-paths", FIELD(annotation.style.full_paths), NULL,
	  "Show files with their folders" },
	{ OPTION_FLAG, 'n', "show-nr-samples", FIELD(show_samples), NULL,
	  "Show numbers of samples instead of shares" },
	{ OPTION_FLAG, 0, "show-total-period", FIELD(show_period), NULL,
	  "Show sums of periods instead of shares" },
	{ OPTION_CALL, 0, "percent-limit", FIELD(percent_limit), "PERCENT",
	  "Leave out functions below this share of the recording", .call = parse_percent },
	{ OPTION_CHOICE, 0, "group", FIELD(groups), NULL,
	  "Show events side by side (the default for those recorded as a group)" },
	{ OPTION_FLAG, 0, "skip-missing", FIELD(skip_missing), NULL,
	  "Say nothing of functions whose code cannot be found" },
	{ OPTION_CALL, 0, "stdio-color", FIELD(colour), "WHEN",
	  "Colour large shares: always, never or auto", .value_is_optional = true,
	  .call = parse_colour },
	{ OPTION_FLAG, 'q', "quiet", FIELD(reading.quiet), NULL, "Print no warnings" },
	{ OPTION_FLAG, 'D', "dump-raw-trace", FIELD(dump), NULL, "Only print every record" },
	{ OPTION_GROUP, .group = naming_tuning_options },
	{ OPTION_GROUP, .offset = FIELD(interface), .group = interface_options },
	{ OPTION_GROUP, .offset = FIELD(annotation), .group = annotation_option_group },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = reading_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = filter_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = store_options },

	{ OPTION_MISSING, 0, "code-with-type" },
	{ OPTION_MISSING, 0, "data-type" },
	{ OPTION_MISSING, 0, "gtk" },
	{ OPTION_MISSING, 0, "insn-stat" },
	{ OPTION_MISSING, 0, "itrace" },
	{ OPTION_MISSING, 0, "skip-empty" },
	{ OPTION_MISSING, 0, "type-stat" },
	{ 0 },
};

/* An option that was given and that the browser has no use for, or NULL. */
static const char *text_option(const struct annotate_settings *settings)
{
	if (settings->annotation.style.offsets)
		return "--stdio2";
	if (settings->skip_missing || settings->dump)
		return settings->dump ? "-D" : "--skip-missing";
	return settings->colour != CHOICE_DEFAULT ? "--stdio-color" : NULL;
}

static struct error *settle(struct annotate_settings *settings)
{
	struct annotation_settings *annotation = &settings->annotation;

	if (settings->operands.count + !!settings->symbol > 1)
		return error_new("name one function, or several with --symbols A,B");
	if (settings->operands.count)
		settings->symbol = settings->operands.items[0];
	if (settings->show_samples && settings->show_period)
		return error_new("use either -n or --show-total-period");
	if (settings->show_samples || settings->show_period)
		annotation->style.figure = settings->show_samples ? FIGURE_SAMPLES : FIGURE_PERIOD;
	annotation->style.colour = wants_colour(settings->colour);
	TRY(interface_choose(settings->interface, text_option(settings), &settings->uses_browser));
	return annotation_settings_settle(annotation);
}

static u32 events_side_by_side(const struct annotate_settings *settings,
			       const struct recording *recording, u32 first)
{
	u32 left = (u32)recording->events.count - first;

	if (settings->groups == CHOICE_YES && !recording_has_groups(recording))
		return left;
	if (settings->groups == CHOICE_NO)
		return 1;
	return MIN(MAX(recording->events.items[first]->group_size, 1), left);
}

static bool is_wanted(const struct annotate_settings *settings,
		      const struct hot_functions *functions, const struct hot_function *function,
		      u32 event)
{
	return (!settings->symbol || !strcmp(function->symbol->name, settings->symbol)) &&
	       percent_of(function->weights[event].period, functions->totals[event].period) >=
		       settings->percent_limit;
}

static void choose_functions(const struct annotate_settings *settings,
			     const struct hot_functions *functions, section_list *sections)
{
	const struct recording *recording = functions->profile->recording;

	for (u32 first = 0, count; first < recording->events.count; first += count) {
		count = events_side_by_side(settings, recording, first);

		hot_function_list ranked = hot_functions_ranked(functions, first, count);

		vec_keep(function, &ranked, is_wanted(settings, functions, *function, first));
		if (ranked.count)
			vec_push(sections, (struct annotation_section){ first, count, ranked });
		else
			vec_free(&ranked);
	}
}

static void sections_free(section_list *sections)
{
	vec_for_each(section, sections)
		vec_free(&section->functions);
	vec_free(sections);
}

static struct error *explain_no_functions(const struct annotate_settings *settings,
					  const struct hot_functions *functions)
{
	const char *path = functions->profile->recording->path, *nearest = NULL;
	AUTO_FREE string_list names = { 0 };

	vec_for_each(function, &functions->all)
		vec_push(&names, function->symbol->name);
	if (settings->symbol)
		nearest = spelling_nearest(settings->symbol, names);
	if (!functions->all.count)
		return error_new("%s: has no samples to show in any function with a name", path);
	if (!settings->symbol || (nearest && !strcmp(nearest, settings->symbol)))
		return error_new("%s: %s %g%% of the samples; lower --percent-limit", path,
				 settings->symbol ? "that function lacks" : "no function has",
				 settings->percent_limit);
	if (nearest)
		return error_new("%s: has no samples in '%s'; did you mean '%s'?", path,
				 settings->symbol, nearest);
	return error_new("%s: has no samples in '%s'; 'afar report' lists the functions that have",
			 path, settings->symbol);
}

/* With nothing printed, the first reason is the error. */
static struct error *tell_failures(const struct annotate_settings *settings,
				   const struct annotation_printer *printer)
{
	AUTO_FREE string_list reasons = warnings_take(printer->failures);
	struct error *error = NULL;

	for (size_t i = 0; i < reasons.count && !settings->skip_missing; i++) {
		if (!printer->printed && !error)
			error = error_new("cannot annotate: %s", reasons.items[i]);
		else
			warnings_add(printer->functions->profile->warnings, "%s", reasons.items[i]);
	}
	return error;
}

/* A distribution's library can lack hundreds of files. */
static void tell_of_sources(const struct annotate_settings *settings, struct warnings *complaints,
			    struct warnings *warnings)
{
	AUTO_FREE string_list lines = warnings_take(complaints);
	size_t told =
		settings->reading.verbose ? lines.count : MIN(lines.count, MOST_SOURCE_WARNINGS);

	for (size_t i = 0; i < told; i++)
		warnings_add(warnings, "%s", lines.items[i]);
	if (told < lines.count)
		warnings_add(
			warnings,
			"yet more source files are missing or changed (%zu); -v lists them all",
			lines.count - told);
}

static struct error *print_sections(const struct annotate_settings *settings,
				    const struct hot_functions *functions,
				    const section_list *sections)
{
	struct annotation_options wanted = settings->annotation.options;
	CLEANUP(warnings_free) struct warnings failures = { 0 }, complaints = { 0 };
	struct error *error = NULL;

	wanted.source_warnings = &complaints;
	wanted.no_source_text = settings->annotation.no_source;
	wanted.no_source_lines = wanted.no_source_text && !settings->annotation.style.places;

	struct annotation_printer printer = { annotator_new(functions->profile, &wanted), functions,
					      &settings->annotation.style, terminal_write,
					      &failures };

	terminal_start_pager();
	vec_for_each(section, sections)
		error = error ?: print_annotation_section(&printer, section);
	annotator_free(printer.annotator);
	tell_of_sources(settings, &complaints, functions->profile->warnings);
	return error ?: tell_failures(settings, &printer);
}

struct browsed_code {
	struct hot_functions *functions;
	struct block_cycles blocks;
};

static struct error *add_with_cycles(void *context, struct batch *batch)
{
	struct browsed_code *code = context;

	hot_functions_add(code->functions, batch);
	block_cycles_add(&code->blocks, code->functions->profile->recording, batch);
	return NULL;
}

static void browsed_code_free(struct browsed_code *code)
{
	block_cycles_free(&code->blocks);
}

static struct error *show(const struct annotate_settings *settings, struct reading *reading,
			  struct hot_functions *functions)
{
	CLEANUP(sections_free) section_list sections = { 0 };
	CLEANUP(browsed_code_free) struct browsed_code code = { functions };
	struct pass pass = hot_functions_pass(functions);

	if (settings->uses_browser) {
		pass.work = add_with_cycles;
		pass.context = &code;
	}
	TRY(profile_run(functions->profile, &pass));
	hot_functions_gather(functions);
	choose_functions(settings, functions, &sections);
	if (!sections.count)
		return explain_no_functions(settings, functions);
	if (!settings->uses_browser)
		return print_sections(settings, functions, &sections);

	struct browser_source source = { .functions = functions,
					 .blocks = &code.blocks,
					 .annotation_options = &settings->annotation.options,
					 .annotation_style = settings->annotation.style,
					 .colour = terminal_wants_colour() };

	reading_end_progress(reading);
	return browse_annotations(&source, sections.items, sections.count);
}

static void settings_free(struct annotate_settings *settings)
{
	annotation_settings_free(&settings->annotation);
	vec_free(&settings->operands);
}

static struct error *run(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(settings_free)
	struct annotate_settings settings = { 0 };
	CLEANUP(reading_close) struct reading reading = { 0 };

	TRY(options_parse(&annotate_command, argc, argv, &settings, &settings.operands));
	TRY(settle(&settings));
	/* Time off the CPU has no instructions, so it is worked out only on request. */
	if (settings.reading.profile.off_cpu == OFF_CPU_IF_POSSIBLE &&
	    !settings.reading.profile.wall)
		settings.reading.profile.off_cpu = OFF_CPU_NEVER;
	settings.reading.profile.filter.cores.no_merge |= settings.dump;
	settings.reading.takes_stores = !settings.dump;
	TRY(reading_open(&reading, &settings.reading));
	if (settings.dump) {
		terminal_start_pager();
		return dump_records(reading.profile, terminal_write);
	}

	struct hot_functions *functions = hot_functions_new(reading.profile);
	struct error *error = show(&settings, &reading, functions);

	hot_functions_free(functions);
	return error;
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show a function's instructions and source, with the samples of each",
	.usage = "[OPTIONS] [FUNCTION]",
	.options = options,
	.run = run,
};
