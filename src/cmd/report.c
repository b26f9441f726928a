/* afar report: where the samples of a recording fell. */
#include "views/report/report.h"
#include "views/report/histogram.h"

#include "base/names.h"
#include "base/text.h"
#include "cli/browsing.h"
#include "cli/guest_options.h"
#include "cli/perf_flags.h"
#include "cli/terminal.h"
#include "cli/view_options.h"
#include "cmd/commands.h"
#include "cmd/kvm.h"
#include "cmd/report.h"
#include "text/quantity.h"
#include "views/doctor/quality_warning.h"
#include "views/dump/dump.h"
#include "views/dump/header.h"
#include "views/tasks/task_tree.h"
#include "views/tasks/thread_counts.h"

#define FIELD(name) offsetof(struct report_settings, name)

#define LOAD_KEYS \
	"local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat"
#define STORE_KEYS "mem,sym,dso,symbol_daddr,dso_daddr,tlb,locked"

struct report_settings {
	struct reading_settings reading;
	struct query_options query;
	struct report_style style;
	enum choice branches, groups, colour;
	bool asks_for_graph, inverted;
	struct interface_choice interface;
	struct annotation_settings annotation;
	bool uses_browser;
	struct browser_exits exits;
	unsigned access_kinds;
	bool physical_addresses, page_sizes;
	char *memory_keys;
	bool header, header_only, topology, statistics, dump;
	bool tasks, mappings, thread_counts;
	const char *count_style;
};

static struct error *parse_graph(void *field, const char *value)
{
	struct report_settings *settings = field;
	struct graph_options *graph = &settings->query.graph;

	if (!settings->asks_for_graph)
		graph->style = GRAPH_ABSOLUTE;
	TRY(graph_options_parse(graph, value ?: ""));
	settings->asks_for_graph = graph->style != GRAPH_NONE;
	return NULL;
}

static struct error *parse_time_quantum(void *field, const char *value)
{
	bool has_unit = value[strspn(value, "0123456789 ")];
	AUTO_FREE char *text = xasprintf("%s%s", value, has_unit ? "" : "ns");

	if (text_to_duration(text, field))
		return NULL;
	return error_new("'%s' is not a length of time, such as 1s, 10ms, 500us or 100ns", value);
}

static struct error *parse_separator(void *field, const char *value)
{
	if (!*value || *value == '.')
		return error_new("the separator cannot be empty or start with a dot, which takes "
				 "its place in names");
	*(const char **)field = value;
	return NULL;
}

static const struct option options[] = {
	{ OPTION_STRING, 's', "sort", FIELD(query.sort), "KEYS",
	  "What tells rows apart: comm, pid, tgid, dso, sym, symoff, srcline, srcfile, cpu, time, "
	  "parent, trace, a tracepoint's field, and more (default: comm,dso,sym)" },
	{ OPTION_STRING, 'F', "fields", FIELD(query.fields), "KEYS",
	  "The columns: overhead, overhead_children, overhead_sys, overhead_us, sample, period or "
	  "any sort key. Start with + to add to the default" },
	{ OPTION_FLAG, 'n', "show-nr-samples", FIELD(query.show_samples), NULL,
	  "Add a column with the number of samples" },
	{ OPTION_FLAG, 0, "show-total-period", FIELD(query.show_period), NULL,
	  "Add a column with the sum of their periods" },
	{ OPTION_FLAG, 0, "show-cpu-utilization", FIELD(query.show_modes), NULL,
	  "Add columns with the kernel's share and the user's" },
	{ OPTION_CALL, 't', "field-separator", FIELD(style.separator), "TEXT",
	  "Put TEXT between columns; within names it becomes a dot", .call = parse_separator },
	{ OPTION_CALL, 'w', "column-widths", FIELD(style), "LIST",
	  "The width of each column, or 0 to fit it", .call = parse_widths },
	{ OPTION_FLAG, 'H', "hierarchy", FIELD(style.hierarchy), NULL,
	  "Nest the rows, one level for each sort key" },
	{ OPTION_FLAG, 0, "children", FIELD(query.children), NULL,
	  "Count each sample toward its callers too (the default where there are stacks)" },
	{ OPTION_CALL, 'g', "call-graph", 0, "WORDS",
	  "How call graphs look: graph, fractal, flat, folded or none; a threshold in percent, "
	  "then a limit; caller or callee; function, address or srcline; percent, period or count",
	  .value_is_optional = true, .call = parse_graph },
	{ OPTION_FLAG, 'G', "inverted", FIELD(inverted), NULL, "Start call graphs at the caller" },
	{ OPTION_UNSIGNED, 0, "max-stack", FIELD(query.max_stack), "N",
	  "Keep the innermost N frames of each stack (default: all)" },
	{ OPTION_FLAG, 0, "inline", FIELD(query.inlines), NULL,
	  "Show inlined calls in stacks (the default)" },
	{ OPTION_STRING, 'p', "parent", FIELD(query.parent), "REGEX",
	  "Tell samples apart by the function in their stack that matches" },
	{ OPTION_FLAG, 'x', "exclude-other", FIELD(query.needs_parent), NULL,
	  "Hide the samples that have no such function" },
	{ OPTION_STRING, 0, "ignore-callees", FIELD(query.leaf), "REGEX",
	  "Count all that the matching functions call as their own time" },
	{ OPTION_FLAG, 'U', "hide-unresolved", FIELD(query.hide_unresolved), NULL,
	  "Leave out samples and frames that have no symbol" },
	{ OPTION_CALL, 0, "percent-limit", FIELD(query), "PERCENT",
	  "Hide rows, and branches of call graphs, below this share", .call = parse_percent_limit },
	{ OPTION_CALL, 0, "percentage", FIELD(query.relative), "KIND",
	  "Whether shares are of all samples (absolute, the default) or of those that pass the "
	  "filters (relative)",
	  .call = parse_percentage },
	{ OPTION_CHOICE, 0, "group", FIELD(groups), NULL,
	  "Show events side by side (the default for those recorded as a group)" },
	{ OPTION_UNSIGNED, 0, "group-sort-idx", FIELD(query.sort_member), "N",
	  "Order a group's rows by its event number N, from 0" },
	{ OPTION_FLAG, 0, "no-skip-empty", FIELD(query.keeps_empty), NULL,
	  "Give events without samples a table or a column, too" },
	{ OPTION_CHOICE, 'b', "branch-stack", FIELD(branches), NULL,
	  "Count branches instead of samples (the default where they were recorded)" },
	{ OPTION_FLAG, 0, "branch-history", FIELD(query.branch_history), NULL,
	  "Show the branches that led to each sample in its call graph" },
	{ OPTION_FLAG, 0, "mem-mode", FIELD(query.by_weight), NULL,
	  "Weigh memory accesses by their latency, and show their data and its source" },
	{ OPTION_CALL, 0, "time-quantum", FIELD(query.time_quantum), "TIME",
	  "The step of the time key, in ns, us, ms, s, m, h or d (default: 100ms)",
	  .call = parse_time_quantum },
	{ OPTION_FLAG, 0, "ns", FIELD(style.nanoseconds), NULL, "Show times to the nanosecond" },
	{ OPTION_FLAG, 0, "raw-trace", FIELD(query.raw_trace), NULL,
	  "Show tracepoint fields as they are stored, without their print format" },
	{ OPTION_FLAG, 0, "full-source-path", FIELD(query.full_source_paths), NULL,
	  "Show source files with their folders" },
	{ OPTION_CALL, 0, "stdio-color", FIELD(colour), "WHEN",
	  "Colour large shares: always, never or auto", .value_is_optional = true,
	  .call = parse_colour },
	{ OPTION_FLAG, 'q', "quiet", FIELD(reading.quiet), NULL,
	  "Print no comment lines and no warnings" },
	{ OPTION_FLAG, 0, "header", FIELD(header), NULL,
	  "Describe the recorded machine and events first" },
	{ OPTION_FLAG, 0, "header-only", FIELD(header_only), NULL, "Print only that description" },
	{ OPTION_FLAG, 'I', "show-info", FIELD(topology), NULL,
	  "Describe the machine's CPUs, caches and memory too" },
	{ OPTION_FLAG, 0, "stats", FIELD(statistics), NULL, "Only count the records of each type" },
	{ OPTION_FLAG, 'D', "dump-raw-trace", FIELD(dump), NULL, "Only print every record" },
	{ OPTION_FLAG, 0, "tasks", FIELD(tasks), NULL, "Only list the threads, as a tree" },
	{ OPTION_FLAG, 0, "mmaps", FIELD(mappings), NULL, "The same with each process's mappings" },
	{ OPTION_FLAG, 'T', "threads", FIELD(thread_counts), NULL,
	  "End with each thread's counts, from 'record -s'" },
	{ OPTION_STRING, 0, "pretty", FIELD(count_style), "STYLE",
	  "Give those a line for each thread (normal) or each count (raw)" },
	{ OPTION_FLAG, 0, "latency", FIELD(query.by_latency), NULL,
	  "Take shares of elapsed time: divide each sample among the threads that ran then" },
	{ OPTION_STRING, 0, "parallelism", FIELD(query.parallelism), "LIST",
	  "Only samples taken while so many threads ran, such as 1-2" },
	{ OPTION_STRING, 0, "symbol-filter", FIELD(query.symbol_part), "TEXT",
	  "Only the rows whose symbol holds TEXT" },
	{ OPTION_STRING, 0, "socket-filter", FIELD(reading.profile.filter.socket), "N",
	  "Only the CPUs of this socket" },
	{ OPTION_GROUP, .offset = FIELD(reading.profile.switches),
	  .group = event_switch_option_group },
	{ OPTION_GROUP, .group = naming_tuning_options },
	{ OPTION_GROUP, .offset = FIELD(interface), .group = interface_options },
	{ OPTION_GROUP, .offset = FIELD(annotation), .group = annotation_option_group },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = reading_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = filter_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = store_options },

	{ OPTION_MISSING, 0, "disable-order" },
	{ OPTION_MISSING, 0, "gtk" },
	{ OPTION_MISSING, 0, "itrace" },
	{ OPTION_MISSING, 0, "samples" },
	{ OPTION_MISSING, 0, "show-ref-call-graph" },
	{ OPTION_MISSING, 0, "stitch-lbr" },
	{ OPTION_MISSING, 0, "total-cycles" },
	{ 0 },
};

struct error *parse_access_kinds(void *field, const char *value)
{
	int index = name_index(value, NAMES("load", "store", "load,store", "store,load"));

	*(unsigned *)field = (unsigned)MIN(index + 1, LOADS | STORES);
	return index < 0 ? error_new("'%s' is none of load, store and load,store", value) : NULL;
}

static const struct option mem_options[] = {
	{ OPTION_CALL, 't', "type", FIELD(access_kinds), "KINDS",
	  "With store, leave out the columns that only loads have", .call = parse_access_kinds },
	{ OPTION_FLAG, 'p', "phys-data", FIELD(physical_addresses), NULL,
	  "Add a column with physical addresses" },
	{ OPTION_FLAG, 0, "data-page-size", FIELD(page_sizes), NULL,
	  "Add a column with the sizes of the data's pages" },
	{ OPTION_MISSING, 'D', "dump-raw-samples",
	  .help = "use 'afar script -F pid,tid,ip,addr,weight,data_src,sym'" },
	{ OPTION_MISSING, 'x', .help = "it goes with -D" },
	{ OPTION_MISSING, 'T', "type-profile" },
	{ OPTION_GROUP, .group = options },
	{ 0 },
};

static struct error *settle_memory(struct report_settings *settings,
				   const struct recording *recording)
{
	bool has_sources = false;

	vec_for_each(event, &recording->events)
		has_sources |= ((*event)->attr.sample_type & SAMPLE_DATA_SRC) != 0;
	if (!has_sources)
		return error_new("%s: has no memory accesses; make it with 'afar mem record'",
				 recording->path);
	if (settings->branches == CHOICE_YES || settings->query.branch_history)
		return error_new("memory accesses and branches cannot be shown together");
	settings->branches = CHOICE_NO;
	settings->query.children = false;
	settings->query.default_keys = settings->memory_keys =
		xasprintf("%s%s%s", settings->access_kinds == STORES ? STORE_KEYS : LOAD_KEYS,
			  settings->physical_addresses ? ",phys_daddr" : "",
			  settings->page_sizes ? ",data_page_size" : "");
	return NULL;
}

/* As in perf, the graph goes by address and from the sample outwards, unless -g was given. */
static struct error *settle_history(struct report_settings *settings,
				    const struct recording *recording)
{
	if (!recording_has_branches(recording))
		return error_new("%s: has no branches; record with -b", recording->path);
	if (settings->branches == CHOICE_YES)
		return error_new("use either -b or --branch-history");
	settings->branches = CHOICE_NO;
	settings->query.default_keys = "srcline,symbol,dso";
	if (settings->query.graph.order == GRAPH_ORDER_DEFAULT)
		settings->query.graph.order = GRAPH_CALLEE_FIRST;
	if (!settings->asks_for_graph)
		settings->query.graph.key = GRAPH_BY_ADDRESS;
	return NULL;
}

/* Decides what the options left to the recording. */
static struct error *settle(struct report_settings *settings, const struct recording *recording)
{
	struct query_options *query = &settings->query;
	struct report_style *style = &settings->style;
	bool has_branches = recording_has_branches(recording);

	if (query->by_weight)
		TRY(settle_memory(settings, recording));
	if (query->branch_history)
		TRY(settle_history(settings, recording));
	if (settings->branches == CHOICE_YES && !has_branches)
		return error_new("%s: has no branches; record with -b", recording->path);
	if (settings->asks_for_graph && !query->branch_history && !recording_has_stacks(recording))
		return error_new("%s: has no call stacks; record with -g", recording->path);

	query->branches = settings->branches == CHOICE_DEFAULT
				  ? has_branches && !settings->asks_for_graph
				  : settings->branches == CHOICE_YES;
	if (query->branches && settings->asks_for_graph)
		return error_new("branches have no call graphs; use either -b or -g");
	query->recorded_groups = settings->groups != CHOICE_NO;
	query->one_group = settings->groups == CHOICE_YES && !recording_has_groups(recording);
	query->children &= !style->hierarchy;
	if (settings->inverted)
		query->graph.order = GRAPH_CALLER_FIRST;

	style->quiet = settings->reading.quiet;
	style->verbose = query->full_dso_paths = settings->reading.verbose && !style->quiet;
	style->colour = wants_colour(settings->colour);
	return NULL;
}

static struct error *print_header(const struct report_settings *settings,
				  const struct profile *profile)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	if (settings->header || settings->header_only || settings->topology)
		header_print(profile, settings->topology, &text);
	else if (!settings->reading.quiet && !settings->statistics)
		buffer_string(&text, "# To display the perf.data header info, please use "
				     "--header/--header-only options.\n#\n");
	return terminal_write(&text);
}

static struct error *print_tables(const struct report_settings *settings,
				  struct histogram *histogram)
{
	struct profile *profile = histogram->query->profile;
	struct tables tables;

	tables_build(&tables, histogram->query, histogram_gather(histogram));
	if (!histogram->stacks.sums.totals.count)
		warnings_add(profile->warnings, "%s: has no samples to show",
			     profile->recording->path);
	terminal_start_pager();

	struct error *error = print_header(settings, profile)
				      ?: report_print(&tables, &settings->style, terminal_write);

	if (FREE_BEFORE_EXIT)
		tables_free(&tables);
	return error;
}

static struct error *browse(struct report_settings *settings, struct reading *reading,
			    struct query *query)
{
	struct browser_exits *exits = &settings->exits;

	for (size_t i = 0; i < settings->reading.input_count; i++) {
		vec_push(&exits->script_options, "--input");
		vec_push(&exits->script_options, settings->reading.inputs[i]);
	}
	return report_in_browser(reading, query, &settings->style, &settings->annotation, exits);
}

static struct error *report(struct report_settings *settings, struct reading *reading)
{
	CLEANUP(query_free) struct query query = { 0 };
	struct profile *profile = reading->profile;

	TRY(settle(settings, profile->recording));
	TRY(query_init(&query, profile, &settings->query));
	if (BUILT_WITH(browser) && settings->uses_browser)
		return browse(settings, reading, &query);

	CLEANUP(buffer_free) struct buffer counts = { 0 };

	if (BUILT_WITH(desk_flags) && settings->thread_counts)
		TRY(thread_counts_print(profile, !strcmp(settings->count_style ?: "", "raw"),
					&counts));

	struct histogram *histogram = histogram_new(&query);
	struct pass pass = histogram_pass(histogram);

	pass.sums_repeats = !IS_BOARD_BUILD && query_ignores_repeats(&query);

	struct error *error = profile_run_with_quality_warning(profile, &pass)
				      ?: print_tables(settings, histogram) ?: terminal_write(&counts);

	if (FREE_BEFORE_EXIT)
		histogram_free(histogram);
	return error;
}

static struct error *describe(const struct report_settings *settings, struct profile *profile)
{
	if (settings->query.keeps_empty && !settings->header_only)
		return error_new("--no-skip-empty applies to tables, and not to --stats or -D");
	terminal_start_pager();
	TRY(print_header(settings, profile));
	if (settings->header_only)
		return NULL;
	return (settings->dump ? dump_records : dump_statistics)(profile, terminal_write);
}

static struct error *list_tasks(const struct report_settings *settings, struct profile *profile)
{
	terminal_start_pager();
	if (settings->header || settings->topology)
		TRY(print_header(settings, profile));
	return task_tree_print(profile, settings->mappings, terminal_write);
}

/* An option that was given and that only the full build has, or NULL. */
static const char *desk_option(const struct report_settings *settings)
{
	if (settings->tasks || settings->mappings)
		return settings->tasks ? "--tasks" : "--mmaps";
	if (settings->query.by_latency || settings->query.parallelism)
		return settings->query.by_latency ? "--latency" : "--parallelism";
	if (settings->reading.profile.filter.socket)
		return "--socket-filter";
	return settings->thread_counts ? "-T" : NULL;
}

static struct error *check_settings(struct report_settings *settings)
{
	struct profile_options *profile = &settings->reading.profile;
	const bool lists_tasks = settings->tasks || settings->mappings;

	if (!BUILT_WITH(desk_flags)) {
		const char *flag = settings->count_style ? "--pretty" : desk_option(settings);

		return flag ? needs_full_build(flag) : NULL;
	}
	if (settings->count_style &&
	    !(settings->thread_counts && is_among(settings->count_style, NAMES("normal", "raw"))))
		return error_new("--pretty takes normal or raw, and goes with -T");
	if (lists_tasks + settings->thread_counts + (settings->statistics || settings->dump) > 1)
		return error_new("use only one of --tasks or --mmaps, -T, and --stats or -D");
	if (!settings->query.by_latency && !settings->query.parallelism)
		return NULL;
	if (profile->wall || profile->off_cpu == OFF_CPU_ALWAYS)
		return error_new("--latency and --parallelism are about time on the CPU, so they "
				 "cannot go with --off-cpu or --wall");
	profile->off_cpu = OFF_CPU_NEVER;
	return NULL;
}

/* An option that was given and that the browser has no use for, or NULL. */
static const char *text_option(const struct report_settings *settings)
{
	if (settings->header || settings->header_only || settings->topology)
		return "--header";
	if (settings->statistics || settings->dump)
		return settings->dump ? "-D" : "--stats";
	if (settings->tasks || settings->mappings || settings->thread_counts)
		return settings->tasks ? "--tasks" : settings->mappings ? "--mmaps" : "-T";
	if (settings->colour != CHOICE_DEFAULT)
		return "--stdio-color";
	return settings->style.separator ? "-t" : graph_text_option(&settings->query.graph);
}

static void settings_free(struct report_settings *settings)
{
	annotation_settings_free(&settings->annotation);
	vec_free(&settings->style.widths);
	free(settings->memory_keys);
	if (BUILT_WITH(browser))
		browser_exits_free(&settings->exits);
}

/* An `input` takes the place of -i. In the browser the user may choose the `next` one. */
static struct error *run_on(const struct command *command, struct guest_options guests, int argc,
			    char **argv, const char *input, char **next)
{
	CLEANUP(settings_free) struct report_settings settings = { .query = query_defaults() };
	CLEANUP(reading_close) struct reading reading = { 0 };

	settings.reading.profile.guests = guests;
	settings.query.by_weight = settings.query.show_samples = command->options == mem_options;
	TRY(options_parse_some(
		command, argc, argv, &settings, NULL,
		(struct option_sieve){ BUILT_WITH(browser) ? browser_exits_note_option : NULL,
				       &settings.exits }));
	if (input) {
		settings.reading.input = settings.reading.inputs[0] = input;
		settings.reading.input_count = 1;
	}
	TRY(check_settings(&settings));
	if (BUILT_WITH(guests) && guests.guest)
		TRY(guest_options_settle(&settings.reading));
	TRY(interface_choose(settings.interface, text_option(&settings), &settings.uses_browser));
	TRY(annotation_settings_for_browser(&settings.annotation, settings.uses_browser));
	settings.reading.profile.filter.cores.no_merge |= settings.statistics || settings.dump;
	settings.reading.takes_stores = !(settings.statistics || settings.dump ||
					  settings.query.by_weight || desk_option(&settings));
	settings.reading.question.kept_names[0] = settings.query.sort;
	settings.reading.question.kept_names[1] = settings.query.fields;
	TRY(reading_open(&reading, &settings.reading));
	if (settings.header_only || settings.statistics || settings.dump)
		return describe(&settings, reading.profile);
	if (BUILT_WITH(desk_flags) && (settings.tasks || settings.mappings))
		return list_tasks(&settings, reading.profile);

	struct error *error = report(&settings, &reading);

	*next = settings.exits.next_recording;
	reading.frees_all = *next;
	return error;
}

static struct error *run_as(const struct command *command, struct guest_options guests, int argc,
			    char **argv)
{
	struct error *error;
	char *next = NULL;

	do {
		AUTO_FREE char *input = next;

		next = NULL;
		error = run_on(command, guests, argc, argv, input, &next);
	} while (next && !error);
	free(next);
	return error;
}

static struct error *run(int argc, char **argv, int *status UNUSED)
{
	return run_as(&report_command, (struct guest_options){ 0 }, argc, argv);
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where the samples of a recording fell, with call graphs",
	.usage = "[OPTIONS]",
	.options = options,
	.run = run,
};

static struct error *run_for_guests(int argc, char **argv, int *status UNUSED)
{
	return run_as(&kvm_report_command, GUESTS_BY_DEFAULT, argc, argv);
}

static const struct option kvm_options[] = {
	{ OPTION_GROUP, .offset = FIELD(reading.profile.guests), .group = guest_option_group },
	{ OPTION_GROUP, .group = options },
	{ 0 },
};

const struct command kvm_report_command = {
	.name = "report",
	.title = "kvm report",
	.summary = "Show where the samples of guests fell",
	.usage = "[OPTIONS]",
	.options = kvm_options,
	.run = run_for_guests,
};

static struct error *run_for_memory(int argc, char **argv, int *status UNUSED)
{
	return run_as(&mem_report_command, (struct guest_options){ 0 }, argc, argv);
}

const struct command mem_report_command = {
	.name = "report",
	.title = "mem report",
	.summary = "Rank memory accesses by their latency",
	.usage = "[OPTIONS]",
	.options = mem_options,
	.run = run_for_memory,
};
