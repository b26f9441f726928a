/* `afar script`: prints each sample, or hands it to a Python script. */
#include <sys/stat.h>
#include <unistd.h>

#include "cli/guest_options.h"
#include "cli/perf_flags.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "cmd/script_python.h"
#include "finder/guest_files.h"
#include "views/dump/dump.h"
#include "views/dump/header.h"
#include "views/script/script.h"

struct script_settings {
	struct reading_settings reading;
	struct script_options script;
	struct python_script python;
	bool header, header_only, show_info, dump;
	bool checks_order, lists_scripts;
	const char *language; /* of the script to generate */
};

#define FIELD(name) offsetof(struct script_settings, name)

static struct error *add_fields(void *field, const char *value)
{
	return field_request_add(field, value);
}

/* For the flags that ask for what afar always does. */
static struct error *accept_default(void *field UNUSED, const char *value UNUSED)
{
	return NULL;
}

static const struct option script_options[] = {
	{ OPTION_CALL, 'F', "fields", FIELD(script.fields), "[TYPE:]LIST",
	  "The fields to print, or changes to them such as +pid,-cpu; for all events, or those of "
	  "one TYPE (hw, sw, trace, raw, break). Fields: comm pid tid cpu misc tod time period "
	  "event flags trace addr data_src weight ins_lat retire_lat cgroup ip sym symoff dso "
	  "dsoff srcline iregs uregs brstack brstacksym brstackoff bpf-output insnlen insn "
	  "brstackinsn phys_addr data_page_size code_page_size srccode",
	  .call = add_fields },
	{ OPTION_STRING, 's', "script", FIELD(python.path), "FILE.py",
	  "Give the samples to a Python script that was written for perf. Words after the options "
	  "are its arguments" },
	{ OPTION_STRING, 'g', "gen-script", FIELD(language), "python",
	  "Write perf-script.py, with a handler for each event of the recording" },
	{ OPTION_FLAG, 'l', "list", FIELD(lists_scripts), NULL,
	  "List the scripts of an installed perf, which 'script report NAME' runs" },
	{ OPTION_FLAG, 'd', "debug-mode", FIELD(checks_order), NULL,
	  "Only count the records that are out of order, and those that were lost" },
	{ OPTION_U64, 0, "addr-range", FIELD(reading.profile.filter.address_range), "N",
	  "Take N bytes from each 0x address of -S" },
	{ OPTION_UNSIGNED, 0, "max-blocks", FIELD(script.max_blocks), "N",
	  "Print only the last N blocks between branches in brstackinsn" },
	{ OPTION_LIST, 0, "source-dir", FIELD(script.source_folders), "DIR",
	  "Look for the source files of srccode under DIR" },
	{ OPTION_FLAG, 'G', "hide-call-graph", FIELD(script.hide_call_graph), NULL,
	  "Print the sampled address in place of its stack" },
	{ OPTION_FLAG, 0, "no-inline", FIELD(script.no_inline), NULL,
	  "Leave inlined functions out of stacks" },
	{ OPTION_UNSIGNED, 0, "max-stack", FIELD(script.max_stack), "N",
	  "Print at most N frames of a stack, not counting inlined ones (default: all)" },
	{ OPTION_STRING, 0, "stop-bt", FIELD(script.stop_symbols), "LIST",
	  "End each stack at the first of these functions" },
	{ OPTION_FLAG, 0, "full-source-path", FIELD(script.full_source_path), NULL,
	  "Print source files with their folders" },
	{ OPTION_FLAG, 0, "show-kernel-path", FIELD(script.show_kernel_path), NULL,
	  "Name the kernel by its vmlinux file, if one is in use" },
	{ OPTION_FLAG, 0, "ns", FIELD(script.nanoseconds), NULL, "Print times to the nanosecond" },
	{ OPTION_FLAG, 0, "reltime", FIELD(script.relative_time), NULL,
	  "Count times from the first line" },
	{ OPTION_FLAG, 0, "deltatime", FIELD(script.delta_time), NULL,
	  "Count each time from the line before" },
	{ OPTION_FLAG, 'L', "Latency", FIELD(script.narrow), NULL,
	  "Use narrow columns for the thread's name and the CPU" },
	{ OPTION_FLAG, 0, "per-event-dump", FIELD(script.file_per_event), NULL,
	  "Write each event's samples to RECORDING.EVENT.dump" },
	{ OPTION_FLAG, 0, "header", FIELD(header), NULL,
	  "Start with a description of the recording" },
	{ OPTION_FLAG, 0, "header-only", FIELD(header_only), NULL, "Print that description alone" },
	{ OPTION_FLAG, 'I', "show-info", FIELD(show_info), NULL,
	  "Like --header, with the layout of CPUs, caches and memory" },
	{ OPTION_FLAG, 'D', "dump-raw-trace", FIELD(dump), NULL,
	  "Print every record, as bytes and decoded" },
	{ OPTION_FLAG, 0, "show-task-events", FIELD(script.show.task), NULL,
	  "Also print when threads start, are renamed and end" },
	{ OPTION_FLAG, 0, "show-mmap-events", FIELD(script.show.mmap), NULL,
	  "Also print new mappings" },
	{ OPTION_FLAG, 0, "show-switch-events", FIELD(script.show.switches), NULL,
	  "Also print context switches" },
	{ OPTION_FLAG, 0, "show-lost-events", FIELD(script.show.lost), NULL,
	  "Also print where records were lost" },
	{ OPTION_FLAG, 0, "show-round-events", FIELD(script.show.round), NULL,
	  "Also print the end of each of the recorder's rounds" },
	{ OPTION_FLAG, 0, "show-namespace-events", FIELD(script.show.namespaces), NULL,
	  "Also print the namespaces of threads" },
	{ OPTION_FLAG, 0, "show-cgroup-events", FIELD(script.show.cgroup), NULL,
	  "Also print new cgroups" },
	{ OPTION_FLAG, 0, "show-bpf-events", FIELD(script.show.bpf), NULL,
	  "Also print BPF programs and their symbols" },
	{ OPTION_FLAG, 0, "show-text-poke-events", FIELD(script.show.text_poke), NULL,
	  "Also print changes to the kernel's code" },
	{ OPTION_CALL, 0, "no-itrace", 0, NULL,
	  "Do not decode hardware traces, which afar never does", .call = accept_default },
	{ OPTION_CALL, 0, "merge-callchains", 0, NULL,
	  "Join deferred user stacks to their samples, which afar always does",
	  .call = accept_default },
	{ OPTION_MISSING, 0, "no-merge-callchains" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = reading_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = filter_options },
	{ OPTION_GROUP, .offset = FIELD(reading.profile.switches),
	  .group = event_switch_option_group },
	{ OPTION_GROUP, .group = naming_tuning_options },
	{ OPTION_MISSING, 'a', "all-cpus" },
	{ OPTION_MISSING, 0, "call-ret-trace" },
	{ OPTION_MISSING, 0, "call-trace" },
	{ OPTION_MISSING, 0, "dlarg" },
	{ OPTION_MISSING, 0, "dlfilter" },
	{ OPTION_MISSING, 0, "dump-unsorted-raw-trace" },
	{ OPTION_MISSING, 0, "graph-function" },
	{ OPTION_GROUP, .offset = FIELD(reading.profile.guests), .group = guest_file_options },
	{ OPTION_MISSING, 0, "insn-trace" },
	{ OPTION_MISSING, 0, "itrace" },
	{ OPTION_MISSING, 0, "list-dlfilters" },
	{ OPTION_MISSING, 0, "stitch-lbr" },
	{ OPTION_MISSING, 0, "xed" },
	{ 0 },
};

static struct error *check_settings(const struct script_settings *settings,
				    const struct script_options *defaults)
{
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): one began as the other's bytes */
	if (settings->dump && memcmp(&settings->script, defaults, sizeof(*defaults)) != 0)
		return error_new("-D has one layout, so it takes no option that shapes the lines "
				 "of samples");
	if (settings->dump + settings->checks_order + settings->lists_scripts +
		    !!settings->language + !!settings->python.path >
	    1)
		return error_new("use only one of -D, -d, -l, -g and a script");
	if (!BUILT_WITH(python) && (settings->language || settings->lists_scripts))
		return needs_full_build(settings->language ? "-g" : "-l");
	if (settings->script.relative_time && settings->script.delta_time)
		return error_new("--reltime and --deltatime cannot be used together");
	if (settings->script.max_stack > LARGEST_MAX_STACK)
		return error_new("--max-stack: %u is more than %d", settings->script.max_stack,
				 LARGEST_MAX_STACK);
	return NULL;
}

static struct error *settle_python(struct script_settings *settings,
				   const struct script_options *defaults)
{
	struct python_script *python = &settings->python;
	struct script_options allowed;

	if (!python->path)
		return python->arguments.count
			       ? error_new("script takes only options, and '%s' is not one; "
					   "name a script with -s, or with 'report NAME'",
					   python->arguments.items[0])
			       : NULL;
	memcpy(&allowed, defaults, sizeof(allowed));
	allowed.max_stack = python->max_stack = settings->script.max_stack;
	allowed.no_inline = python->no_inline = settings->script.no_inline;
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both began as the same bytes */
	if (settings->dump || memcmp(&settings->script, &allowed, sizeof(allowed)) != 0)
		return error_new("with -s the script prints, so afar takes no option that shapes "
				 "the lines of samples");
	if (!BUILT_WITH(python))
		return error_new(
			"-s is not in the board build; copy the recording to a desk machine");
	return python_script_check(python);
}

static void free_settings(struct script_settings *settings)
{
	vec_free(&settings->script.fields);
	vec_free(&settings->script.source_folders);
	vec_free(&settings->python.arguments);
	free(settings->python.found_path);
}

static struct error *write_header(const struct profile *profile, bool show_info)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	header_print(profile, show_info, &text);
	return terminal_write(&text);
}

/* A screen or a pipe needs the care that terminal_write() takes. A file does not. */
static struct script_output standard_output(void)
{
	struct stat status;
	bool is_file = !fstat(STDOUT_FILENO, &status) && !isatty(STDOUT_FILENO) &&
		       (S_ISREG(status.st_mode) || S_ISCHR(status.st_mode));

	return (struct script_output){ terminal_write, is_file ? STDOUT_FILENO : -1 };
}

/* As in perf, to give a guest's files is to ask for its samples. */
static struct error *settle_guests(struct guest_options *guests)
{
	if (!guest_files_are_given(&guests->files))
		return NULL;
	if (!BUILT_WITH(guests))
		return error_new("the board build does not read guests; use the full build");
	guests->guest = guests->host = true;
	return guest_options_check(guests);
}

static struct error *check_order(struct profile *profile)
{
	const struct record_counts *counts = &profile->recording->counts;
	CLEANUP(buffer_free) struct buffer text = { 0 };

	TRY(profile_run(profile, &(struct pass){ .needs = NEED_UNFILTERED }));
	buffer_printf(&text, "Misordered timestamps: %" PRIu64 "\nLost events: %" PRIu64 "\n",
		      counts->out_of_order, MAX(counts->lost_records, counts->lost_samples));
	return terminal_write(&text);
}

static struct error *run_script(int argc, char **argv, int *status)
{
	static const struct script_options defaults = { .max_stack = DEFAULT_MAX_STACK };
	CLEANUP(free_settings)
	struct script_settings settings = { .reading.profile.off_cpu = OFF_CPU_IF_RECORDED,
					    .reading.profile.filter.cores.no_merge = true };
	CLEANUP(reading_close) struct reading reading = { 0 };

	memcpy(&settings.script, &defaults, sizeof(defaults));
	TRY(options_parse(&script_command, argc, argv, &settings, &settings.python.arguments));
	if (BUILT_WITH(python))
		TRY(python_script_take_name(&settings.python, &settings.reading));
	TRY(check_settings(&settings, &defaults));
	TRY(settle_python(&settings, &defaults));
	TRY(settle_guests(&settings.reading.profile.guests));
	if (BUILT_WITH(python) && settings.lists_scripts)
		return python_scripts_list();
	TRY(reading_open(&reading, &settings.reading));
	if (BUILT_WITH(python) && settings.language)
		return python_script_generate(settings.language, reading.profile);
	if (settings.python.path)
		reading_end_progress(&reading);
	else
		terminal_start_pager();
	if (settings.header || settings.header_only || settings.show_info)
		TRY(write_header(reading.profile, settings.show_info));
	if (settings.header_only)
		return NULL;
	if (BUILT_WITH(python) && settings.python.path)
		return python_script_run(&settings.python, reading.profile, status);
	if (settings.checks_order)
		return check_order(reading.profile);
	if (settings.dump)
		return dump_records(reading.profile, terminal_write);
	return script_print(reading.profile, &settings.script, standard_output());
}

const struct command script_command = {
	.name = "script",
	.summary = "Print every sample of a recording, with its stack",
	.usage = "[OPTIONS] [-s FILE.py | report NAME] [ARGUMENT...]",
	.options = script_options,
	.options_come_first = true,
	.run = run_script,
};
