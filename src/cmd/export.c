/* afar export: a recording in the formats of other viewers. */
#include "cmd/export.h"

#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/folded_input.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "views/export/exports.h"
#include "views/export/flame.h"
#include "views/web/web_report.h"

#define FIELD(name) offsetof(struct export_settings, name)

struct export
{
	const struct export_settings *settings;
	struct profile *profile;
	struct stack_set_options wanted;
	enum weighting weighting;
	const char *title;

	struct stack_set set;
	struct atomic_file output;
};

struct format {
	const char *name, *extensions[2];
	struct error *(*write)(struct export *export);
	bool has_title, has_code, lists_samples;
};

const struct option export_content_options[] = {
	{ OPTION_STRING, 0, "weight", FIELD(weight), "KIND",
	  "What a stack weighs: period (the default) or samples" },
	{ OPTION_STRING, 'e', "event", FIELD(event), "NAME",
	  "Only this event (default: all, or the first with samples if the format holds one)" },
	{ OPTION_STRING, 0, "title", FIELD(title), "TEXT",
	  "The heading (default: the recording's file name)" },
	{ OPTION_UNSIGNED, 0, "max-stack", FIELD(calls.max_stack), "N",
	  "Keep the innermost N frames of each stack (default: all)" },
	{ OPTION_FLAG, 0, "inline", FIELD(calls.inlines), NULL,
	  "Show inlined calls in stacks (the default)" },
	{ OPTION_FLAG, 0, "lines", FIELD(calls.lines), NULL,
	  "Split each frame by source line, and name it FUNCTION (FILE:LINE)" },
	{ OPTION_FLAG, 'U', "hide-unresolved", FIELD(calls.hide_unresolved), NULL,
	  "Leave out samples and frames that have no symbol" },
	{ OPTION_FLAG, 'q', "quiet", FIELD(reading.quiet), NULL, "Print nothing but errors" },
	{ OPTION_GROUP, .offset = FIELD(annotation), .group = code_option_group },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = reading_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = filter_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = store_options },
	{ 0 },
};

static const struct option options[] = {
	{ OPTION_STRING, 'o', "output", FIELD(output), "FILE",
	  "Where the export goes, or - for standard output. Its extension tells the format: .html, "
	  ".svg, .folded, .pb.gz, .firefox.json, .speedscope.json, .perfetto.json or .jsonl" },
	{ OPTION_STRING, 0, "format", FIELD(format), "FORMAT",
	  "html, svg, folded, pprof, firefox, speedscope, perfetto or jsonl" },
	{ OPTION_GROUP, .group = export_content_options },
	{ 0 },
};

static struct error *no_samples(const struct export *export)
{
	return error_new("%s: has no samples to export", export->profile->recording->path);
}

static struct error *read_stacks(struct export *export)
{
	TRY(stack_set_read(&export->set, export->profile, &export->wanted));
	return export->set.stacks.count ? NULL : no_samples(export);
}

/* For the formats that hold one event. */
static u32 only_event(const struct stack_set *set)
{
	u32 first = stack_set_next_event(set, 0), second = stack_set_next_event(set, first + 1);

	if (second != NO_EVENT)
		warnings_add(
			set->profile->warnings,
			"%s: this format holds one event, so it has %s; -e chooses another, such "
			"as %s",
			set->profile->recording->path, stack_set_event(set, first)->name,
			stack_set_event(set, second)->name);
	return first;
}

static struct error *read_flame_graph(struct export *export, struct flame_graph *graph)
{
	TRY(read_stacks(export));
	graph->weighting = export->weighting;
	graph->starts_at_thread = !export->wanted.folded;
	flame_graph_add(graph, &export->set, only_event(&export->set), FLAME_SHOWN);
	flame_graph_finish(graph);
	return NULL;
}

static struct error *write_graph_page(struct export *export)
{
	CLEANUP(flame_graph_free) struct flame_graph graph = { 0 };

	TRY(read_flame_graph(export, &graph));
	web_report_write_graph(&graph, export->title, &export->output);
	return NULL;
}

static struct error *write_page(struct export *export)
{
	if (export->wanted.folded)
		return write_graph_page(export);

	const struct annotation_settings *annotation = &export->settings->annotation;
	struct web_report_options page = { export->title, export->weighting, annotation->options };

	page.annotation.no_source_text = annotation->no_source;
	TRY(web_report_write(export->profile, export->wanted, &page, &export->set,
			     &export->output));
	return export->set.stacks.count ? NULL : no_samples(export);
}

static struct error *write_svg(struct export *export)
{
	CLEANUP(flame_graph_free) struct flame_graph graph = { 0 };

	export->wanted.splits_namesakes = true;
	TRY(read_flame_graph(export, &graph));
	flame_write_svg(&graph, export->title, &export->output);
	return NULL;
}

static struct error *write_folded(struct export *export)
{
	CLEANUP(flame_graph_free) struct flame_graph graph = { .by_name_alone = true };

	TRY(read_flame_graph(export, &graph));
	flame_write_folded(&graph, &export->output);
	return NULL;
}

static struct error *write_pprof(struct export *export)
{
	export->wanted.by_address = true;
	TRY(read_stacks(export));
	pprof_write(&export->set, export->weighting, &export->output);
	return NULL;
}

static struct error *write_firefox(struct export *export)
{
	export->wanted.keeps_samples = true;
	TRY(read_stacks(export));
	firefox_write(&export->set, only_event(&export->set), export->weighting, export->title,
		      &export->output);
	return NULL;
}

static struct error *write_speedscope(struct export *export)
{
	export->wanted.keeps_samples = true;
	TRY(read_stacks(export));
	speedscope_write(&export->set, export->weighting, export->title, &export->output);
	return NULL;
}

static struct error *write_perfetto(struct export *export)
{
	if (export->settings->weight)
		return error_new("--weight: perfetto has single samples, and no sums");
	export->wanted.keeps_samples = true;
	TRY(read_stacks(export));
	return perfetto_write(&export->set, &export->output);
}

static struct error *write_lines(struct export *export)
{
	if (export->settings->weight)
		return error_new("--weight: each line of jsonl is one sample, and has its period");
	TRY(sample_lines_write(export->profile, &export->wanted.calls, export->wanted.event,
			       &export->output));
	return export->output.size ? NULL : no_samples(export);
}

static const struct format formats[] = {
	{ "html", { ".html", ".htm" }, write_page, .has_title = true, .has_code = true },
	{ "svg", { ".svg" }, write_svg, .has_title = true },
	{ "folded", { ".folded", ".collapsed" }, write_folded },
	{ "pprof", { ".pb.gz", ".pprof" }, write_pprof },
	{ "firefox", { ".firefox.json" }, write_firefox, .has_title = true, .lists_samples = true },
	{ "speedscope",
	  { ".speedscope.json" },
	  write_speedscope,
	  .has_title = true,
	  .lists_samples = true },
	{ "perfetto", { ".perfetto.json", ".trace.json" }, write_perfetto, .lists_samples = true },
	{ "jsonl", { ".jsonl", ".ndjson" }, write_lines, .lists_samples = true },
};

static bool is_extension_of(const struct format *format, const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(format->extensions); i++)
		if (format->extensions[i] && ends_with(path, format->extensions[i]))
			return true;
	return false;
}

static struct error *choose_format(const struct export_settings *settings,
				   const struct format **chosen)
{
	CLEANUP(buffer_free) struct buffer names = { 0 };

	if (!settings->output)
		return error_new("name the file to write, as in: afar export -o profile.html");
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		*chosen = &formats[i];
		if (settings->format ? !strcmp(settings->format, formats[i].name)
				     : is_extension_of(&formats[i], settings->output))
			return NULL;
		buffer_printf(&names, "%s%s", i ? ", " : "", formats[i].name);
	}
	if (settings->format)
		return error_new("--format: '%s' is none of %s", settings->format,
				 buffer_text(&names));
	return error_new("the name '%s' does not tell the format; add --format with one of %s",
			 settings->output, buffer_text(&names));
}

static struct error *check_options(struct export_settings *settings, const struct format *format)
{
	const char *weight = settings->weight;

	if (weight && strcmp(weight, "period") && strcmp(weight, "samples"))
		return error_new("--weight: '%s' is neither period nor samples", weight);
	if (settings->title && !format->has_title)
		return error_new("--title: the %s format has no place for one", format->name);
	if (annotation_settings_are_used(&settings->annotation) && !format->has_code)
		return error_new(
			"options for source and disassembly apply only to the html format");
	return annotation_settings_settle(&settings->annotation);
}

static struct error *open_folded(const struct export_settings *settings,
				 const struct format *format, struct folded_input *folded,
				 struct reading *reading)
{
	const char *path = settings->reading.input;

	if (format->lists_samples)
		return error_new("%s: folded stacks have no times or threads, which the %s format "
				 "needs; use html, svg, folded or pprof",
				 path, format->name);
	if (settings->weight || settings->calls.lines || !settings->calls.inlines ||
	    settings->calls.hide_unresolved || annotation_settings_are_used(&settings->annotation))
		return error_new(
			"%s: folded stacks hold only names and counts, so --weight, --lines, "
			"--no-inline, -U and the options for source do not apply",
			path);
	TRY(folded_input_open(folded, reading, &settings->reading));
	folded->stacks.unit = 1; /* an export passes the counts on, and no guess at the samples */
	return NULL;
}

static struct error *find_event(const struct recording *recording, const char *name,
				const struct event **found)
{
	CLEANUP(buffer_free) struct buffer names = { 0 };
	size_t matches = events_find(recording->events.items, recording->events.count, name,
				     FITS_STEM, found);

	vec_for_each(event, &recording->events)
		buffer_printf(&names, "%s%s", names.size ? ", " : "", (*event)->name);
	return matches == 1 ? NULL
			    : error_new("%s: has %s '%s'; its events are %s", recording->path,
					matches ? "several events like" : "no event", name,
					buffer_text(&names));
}

static void export_free(struct export *export)
{
	if (FREE_BEFORE_EXIT)
		stack_set_free(&export->set);
	atomic_file_free(&export->output);
}

static struct error *export_as(const struct format *format, const struct export_settings *settings,
			       struct profile *profile, const struct folded_stacks *folded)
{
	bool by_samples = folded || (settings->weight && !strcmp(settings->weight, "samples"));
	CLEANUP(export_free)
	struct export export = {
		.settings = settings,
		.profile = profile,
		.wanted = { .calls = settings->calls, .folded = folded },
		.weighting = by_samples ? WEIGH_SAMPLES : WEIGH_PERIOD,
		.title = settings->title ?: path_base_name(profile->recording->path),
	};

	TRY(reading_check_output(&settings->reading, settings->output));
	if (settings->event)
		TRY(find_event(profile->recording, settings->event, &export.wanted.event));
	TRY(atomic_file_open_for(&export.output, settings->output, profile->recording));
	TRY(format->write(&export));
	TRY(profile_check_unchanged(profile));
	TRY(atomic_file_publish(&export.output));
	if (export.output.target && !settings->reading.quiet)
		terminal_say("wrote %s (%.1f kB)", settings->output,
			     (double)export.output.size / 1000);
	return NULL;
}

void export_settings_free(struct export_settings *settings)
{
	annotation_settings_free(&settings->annotation);
}

struct error *export_write(struct export_settings *settings)
{
	CLEANUP(reading_close) struct reading reading = { 0 };
	CLEANUP(folded_input_close) struct folded_input folded = { 0 };
	const bool is_folded = is_folded_input(settings->reading.input);
	const struct format *format = NULL;

	TRY(choose_format(settings, &format));
	TRY(check_options(settings, format));
	/* The event of one kind of core is asked for by the name that it was recorded under. */
	settings->reading.profile.filter.cores.no_merge |= settings->event &&
							   strchr(settings->event, '/') &&
							   !starts_with(settings->event, "cpu/");
	settings->reading.takes_stores = true;
	settings->reading.question.keeps_all_labels = format->write == write_lines;
	TRY(is_folded ? open_folded(settings, format, &folded, &reading)
		      : reading_open(&reading, &settings->reading));

	struct error *error =
		export_as(format, settings, reading.profile, is_folded ? &folded.stacks : NULL);

	/* The reader of a pipe has seen enough. */
	if (error && error->system_code == EPIPE) {
		error_free(error);
		return NULL;
	}
	return error;
}

static struct error *run(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(export_settings_free) struct export_settings settings = EXPORT_DEFAULTS;

	TRY(options_parse(&export_command, argc, argv, &settings, NULL));
	return export_write(&settings);
}

const struct command export_command = {
	.name = "export",
	.summary = "Write a web report, a flame graph, or a profile for another viewer",
	.usage = "-o FILE [OPTIONS]",
	.options = options,
	.run = run,
};
