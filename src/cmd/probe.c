/* `afar probe`: adds, lists and deletes dynamic tracepoints. */
#include "views/probe/probe.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/reading.h"
#include "cli/remote_probe.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "probe/events.h"
#include "probe/inspect.h"
#include "probe/points/resolve.h"
#include "sys/tracefs.h"

#define DEFAULT_MOST_SITES 128
#define LARGEST_DEFINITION_FILE MIB
#define DEFAULT_FUNCTION_FILTER "!_*"
#define DEFAULT_VARIABLE_FILTER "!__k???tab_* & !__crc_*"

struct probe_options {
	string_list additions, removals, definitions, variable_points;
	const char *lines, *functions, *list, *apply, *filter;
	struct probe_settings settings;
	struct variable_view view;
	bool force, is_dry_run, is_quiet, is_for_boot, keeps_mangled, demangles_kernel;
	unsigned verbosity;
};

struct probe_run {
	struct probe_options options;
	struct warnings warnings;
	struct arena arena;
	struct probe_target target;
	struct inspector inspector;
	char *tracefs;
	definition_list existing, definitions;
	struct buffer out;
};

/* "" stands for an option that was given no value. */
static struct error *store_optional(void *field, const char *value)
{
	*(const char **)field = value ? value : "";
	return NULL;
}

#define FIELD(name) offsetof(struct probe_options, name)

static const struct option probe_options[] = {
	{ OPTION_LIST, 'a', "add", FIELD(additions), "PROBE",
	  "Add [[GROUP:]EVENT=]POINT [[NAME=]ARGUMENT[:TYPE]...], where POINT is "
	  "FUNC[@FILE][+OFFSET|:LINE|;PATTERN|%return], FILE:LINE, FILE;PATTERN or "
	  "%PROVIDER:MARKER" },
	{ OPTION_LIST, 'D', "definition", FIELD(definitions), "PROBE",
	  "Print a probe as the target's kernel takes it, and add nothing" },
	{ OPTION_STRING, 0, "apply", FIELD(apply), "FILE",
	  "Add the probes that -D printed, if the build ids fit; - is standard input" },
	{ OPTION_LIST, 'd', "del", FIELD(removals), "[GROUP:]EVENT",
	  "Remove the events that match" },
	{ OPTION_CALL, 'l', "list", FIELD(list), "[GROUP:]EVENT",
	  "List the probes that the kernel has", .value_is_optional = true,
	  .call = store_optional },
	{ OPTION_STRING, 'L', "line", FIELD(lines), "FUNC|FILE[:FIRST[-LAST|+COUNT]]",
	  "Show source, with the lines that can be probed numbered" },
	{ OPTION_LIST, 'V', "vars", FIELD(variable_points), "POINT",
	  "Show the variables that a probe there can record" },
	{ OPTION_CALL, 'F', "funcs", FIELD(functions), "FILTER",
	  "List the functions, or with '%*' the SDT markers", .value_is_optional = true,
	  .call = store_optional },
	{ OPTION_STRING, 'x', "exec", FIELD(settings.program), "PATH",
	  "Probe this program or library" },
	{ OPTION_STRING, 'm', "module", FIELD(settings.module), "NAME|PATH",
	  "Probe this kernel module" },
	{ OPTION_STRING, 'k', "vmlinux", FIELD(settings.paths.vmlinux), "FILE",
	  "Use this kernel image" },
	{ OPTION_STRING, 0, "symfs", FIELD(settings.paths.symfs), "DIR",
	  "Find the target's files, debug files and sources under this folder" },
	{ OPTION_GROUP, .offset = FIELD(settings.paths.debug_dirs), .group = debug_dir_options },
	{ OPTION_LIST, 's', "source", FIELD(settings.sources.folders), "DIR",
	  "Find source files under this folder, by the longest ending of their path" },
	{ OPTION_LIST, 0, "source-dir", FIELD(settings.sources.folders), "DIR", "The same as -s" },
	{ OPTION_FLAG, 'f', "force", FIELD(force), NULL,
	  "Add an event under a new name if its own is taken" },
	{ OPTION_FLAG, 'n', "dry-run", FIELD(is_dry_run), NULL,
	  "Say what would be added or removed" },
	{ OPTION_FLAG, 0, "no-inlines", FIELD(settings.skips_inlines), NULL,
	  "Leave out inlined calls" },
	{ OPTION_UNSIGNED, 0, "max-probes", FIELD(settings.most_sites), "N",
	  "Allow one probe this many places (default: 128)" },
	{ OPTION_FLAG, 0, "externs", FIELD(view.shows_globals), NULL,
	  "With -V, show global variables too" },
	{ OPTION_FLAG, 0, "range", FIELD(view.shows_ranges), NULL,
	  "With -V, show at which offsets each variable has a value" },
	{ OPTION_STRING, 0, "filter", FIELD(filter), "FILTER",
	  "With -V or -F, show the names that match patterns joined by !, & and |" },
	{ OPTION_FLAG, 0, "bootconfig", FIELD(is_for_boot), NULL,
	  "With -D, print the syntax of the kernel's boot configuration" },
	{ OPTION_FLAG, 0, "no-demangle", FIELD(keeps_mangled), NULL,
	  "Use a program's names as they are mangled" },
	{ OPTION_FLAG, 0, "demangle-kernel", FIELD(demangles_kernel), NULL,
	  "Demangle the kernel's names" },
	{ OPTION_FLAG, 'q', "quiet", FIELD(is_quiet), NULL,
	  "Print no warnings, and no account of what changed" },
	{ OPTION_COUNT, 'v', "verbose", FIELD(verbosity), NULL,
	  "Say which files are read and which definitions are added" },
	{ OPTION_GROUP, .group = remote_options },
	{ OPTION_MISSING, 0, "cache" },
	{ OPTION_MISSING, 0, "target-ns", .value = "PID" },
	{ 0 },
};

static void probe_run_free(struct probe_run *run)
{
	vec_free(&run->options.additions);
	vec_free(&run->options.removals);
	vec_free(&run->options.definitions);
	vec_free(&run->options.variable_points);
	vec_free(&run->options.settings.sources.folders);
	inspector_free(&run->inspector);
	probe_target_close(&run->target);
	vec_free(&run->existing);
	vec_free(&run->definitions);
	free(run->tracefs);
	buffer_free(&run->out);
	arena_free(&run->arena);
	warnings_free(&run->warnings);
}

/* As in perf, the first operand may be the target's path, and the others make up one probe. */
static void take_operands(struct probe_run *run, string_list operands)
{
	struct probe_settings *settings = &run->options.settings;
	CLEANUP(buffer_free) struct buffer probe = { 0 };

	vec_for_each(operand, &operands) {
		bool is_target = operand == operands.items && **operand == '/' &&
				 !strpbrk(*operand, ":;") && !settings->program &&
				 !settings->module;

		if (is_target)
			*(strstr(*operand, ".ko") ? &settings->module : &settings->program) =
				*operand;
		else
			buffer_printf(&probe, "%s%s", probe.size ? " " : "", *operand);
	}
	if (probe.size)
		vec_push(&run->options.additions, arena_strdup(&run->arena, buffer_text(&probe)));
}

static bool only_removes_from_program(const struct probe_options *options)
{
	return options->settings.program && options->removals.count && !options->additions.count &&
	       !options->apply;
}

static struct error *check_modifiers(const struct probe_options *options)
{
	const struct probe_settings *settings = &options->settings;
	bool adds = options->additions.count || options->apply,
	     shows_variables = options->variable_points.count;
	bool finds_sites =
		options->additions.count || options->definitions.count || shows_variables;
	bool has_target = finds_sites || options->lines || options->functions;
	const struct {
		bool is_given, is_used;
		const char *name, *actions;
	} modifiers[] = {
		{ settings->program || settings->module,
		  has_target || only_removes_from_program(options), "-x and -m go",
		  "-a, -D, -L, -V or -F" },
		{ settings->paths.vmlinux || settings->paths.symfs ||
			  settings->paths.debug_dirs.count,
		  has_target || options->list, "-k, --symfs and --debug-dir go",
		  "-a, -D, -l, -L, -V or -F" },
		{ settings->sources.folders.count || settings->skips_inlines,
		  finds_sites || options->lines, "-s and --no-inlines go", "-a, -D, -L or -V" },
		{ options->force, adds, "-f goes", "-a or --apply" },
		{ options->is_dry_run, adds || options->removals.count, "-n goes",
		  "-a, -d or --apply" },
		{ options->view.shows_globals || options->view.shows_ranges, shows_variables,
		  "--externs and --range go", "-V" },
		{ options->filter, shows_variables || options->functions, "--filter goes",
		  "-V or -F" },
		{ options->is_for_boot, options->definitions.count, "--bootconfig goes", "-D" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(modifiers); i++)
		if (modifiers[i].is_given && !modifiers[i].is_used)
			return error_new("%s only with %s", modifiers[i].name,
					 modifiers[i].actions);
	return NULL;
}

static struct error *check_options(const struct probe_options *options)
{
	const struct probe_settings *settings = &options->settings;
	unsigned actions = (options->additions.count || options->removals.count || options->apply) +
			   !!options->definitions.count + !!options->variable_points.count +
			   !!options->lines + !!options->functions + !!options->list;

	if (actions != 1 || (options->apply && options->additions.count))
		return error_new(
			"give one of -a, --apply, -d, -D, -l, -L, -V and -F; only -d can join "
			"-a or --apply");
	if (settings->program && (settings->module || settings->paths.vmlinux))
		return error_new("-x cannot be combined with -m or -k");
	if (options->is_quiet && options->verbosity)
		return error_new("-q cannot be combined with -v");
	TRY(check_modifiers(options));
	TRY(search_paths_check(&settings->paths, NULL));
	return source_paths_check(&settings->sources);
}

static struct error *open_target(struct probe_run *run)
{
	struct probe_target *target = &run->target;

	TRY(probe_target_open(target, &run->options.settings, &run->warnings));
	if (run->options.verbosity)
		terminal_say("%s: %s are read from %s", probe_target_name(target),
			     probe_target_catalog(target) ? "symbols and DWARF" : "symbols",
			     target->symbols_path);
	return NULL;
}

static struct error *resolve_all(struct probe_run *run, const string_list *texts)
{
	struct probe_request *requests = arena_alloc(&run->arena, texts->count * sizeof(*requests));

	for (size_t i = 0; i < texts->count; i++)
		TRY(probe_request_parse(texts->items[i], &run->arena, &requests[i]));
	TRY(open_target(run));
	for (size_t i = 0; i < texts->count; i++)
		TRY(probe_resolve(&run->target, &requests[i], &run->definitions));
	return NULL;
}

static struct error *show_definitions(struct probe_run *run)
{
	TRY(resolve_all(run, &run->options.definitions));
	if (run->options.is_for_boot)
		return print_boot_configuration(&run->definitions, &run->out);
	definitions_write(&run->definitions, &run->out);
	return NULL;
}

static struct error *show_lines(struct probe_run *run)
{
	CLEANUP(listing_list_free) listing_list listings = { 0 };
	struct line_request request;

	TRY(line_request_parse(run->options.lines, &run->arena, &request));
	TRY(open_target(run));
	TRY(probe_list_lines(&run->target, &request, &listings));
	print_line_listings(&listings, &run->out);
	return NULL;
}

static struct error *show_variables(struct probe_run *run)
{
	struct probe_options *options = &run->options;

	TRY(name_filter_parse(options->filter ? options->filter : DEFAULT_VARIABLE_FILTER,
			      &run->arena, &options->view.filter));
	TRY(open_target(run));
	TRY(probe_target_require_dwarf(&run->target));
	vec_for_each(text, &options->variable_points) {
		AUTO_FREE site_list sites = { 0 };
		struct probe_request request;

		TRY(probe_request_parse(*text, &run->arena, &request));
		if (request.argument_count || request.point.kind == POINT_RETURN)
			return error_new(
				"%s: -V takes a point alone, without arguments or %%return", *text);
		TRY(error_wrap(probe_find_sites(&run->target, &request.point, true, &sites), "%s",
			       *text));
		print_variables(&run->target, &request.point, &sites, &options->view, &run->out);
	}
	return NULL;
}

static struct error *show_functions(struct probe_run *run)
{
	const char *own = run->options.functions, *other = run->options.filter;
	const char *text = *own ? own : other ? other : DEFAULT_FUNCTION_FILTER;
	const struct name_filter *filter;

	TRY(name_filter_parse(*own && other ? arena_printf(&run->arena, "(%s) & (%s)", own, other)
					    : text,
			      &run->arena, &filter));
	TRY(open_target(run));
	if (*text == '%')
		return print_markers(&run->target, filter, &run->out);
	print_functions(&run->target, filter, &run->out);
	return NULL;
}

static struct error *read_existing(struct probe_run *run)
{
	TRY(tracefs_find(&run->tracefs));
	return events_read(run->tracefs, &run->arena, &run->existing);
}

static struct error *list_events(struct probe_run *run)
{
	const struct name_filter *filter;

	TRY(name_filter_parse(*run->options.list ? run->options.list : "*", &run->arena, &filter));
	TRY(read_existing(run));
	vec_for_each(event, &run->existing) {
		if (!name_filter_passes_event(filter, event->group, event->event))
			continue;
		event->where = inspector_where(&run->inspector, event, &run->arena);
		vec_push(&run->definitions, *event);
	}
	print_events(&run->definitions, &run->out);
	return NULL;
}

static struct error *remove_matching(struct probe_run *run, const char *pattern)
{
	const struct name_filter *filter;
	size_t count = run->existing.count;

	TRY(name_filter_parse(pattern, &run->arena, &filter));
	vec_for_each(event, &run->existing) {
		if (!name_filter_passes_event(filter, event->group, event->event) ||
		    !is_first_of_event(&run->existing, event))
			continue;
		if (!run->options.is_dry_run)
			TRY(events_remove(run->tracefs, event));
		if (!run->options.is_quiet)
			buffer_printf(&run->out, "%s event: %s:%s\n",
				      run->options.is_dry_run ? "Would remove" : "Removed",
				      event->group, event->event);
		TRY(terminal_write(&run->out));
	}
	vec_keep(event, &run->existing,
		 !name_filter_passes_event(filter, event->group, event->event));
	/* With a wildcard, or to make room for -a, finding no probe to delete is no mistake. */
	if (count == run->existing.count && !has_wildcard(pattern) && !run->definitions.count)
		return error_new("no event matches %s; -l lists them", pattern);

	return NULL;
}

/* A small board has no /dev/stdin. */
static const char *definition_file(const struct probe_options *options)
{
	return strcmp(options->apply, "-") ? options->apply : "/proc/self/fd/0";
}

static struct error *read_definition_file(struct probe_run *run)
{
	const char *path = definition_file(&run->options);
	CLEANUP(file_release) struct file_content text = { 0 };

	TRY(file_read(path, LARGEST_DEFINITION_FILE, &text));
	TRY(definitions_parse(path, text.bytes, &run->arena, &run->definitions));
	if (!run->definitions.count)
		return error_new("%s: holds no definitions; `afar probe -D` prints them", path);
	vec_for_each(definition, &run->definitions) {
		TRY(error_wrap(inspector_check(&run->inspector, definition), "%s: %s:%s", path,
			       definition->group, definition->event));
		definition->where = inspector_where(&run->inspector, definition, &run->arena);
	}
	return NULL;
}

/* With --symfs the definitions came from a copy, so the file that the kernel opens is checked. */
static struct error *prepare_additions(struct probe_run *run)
{
	struct probe_settings here = { 0 };
	CLEANUP(inspector_free) struct inspector inspector = { &here };

	run->options.settings.is_live = true;
	TRY(resolve_all(run, &run->options.additions));
	if (run->target.kind == TARGET_PROGRAM)
		TRY(inspector_check(&inspector, &run->definitions.items[0]));
	return NULL;
}

/* The file may have gone since it was probed. */
static void keep_events_of_program(struct probe_run *run)
{
	const char *given = run->options.settings.program;
	AUTO_FREE char *real = realpath(given, NULL);

	vec_keep(event, &run->existing, !strcmp(event->file, real ?: given));
}

static struct error *change_events(struct probe_run *run)
{
	const struct probe_options *options = &run->options;

	/* Nothing is removed unless what is to replace it is sound. */
	if (options->apply)
		TRY(read_definition_file(run));
	else if (BUILT_WITH(probe_points) && options->additions.count)
		TRY(prepare_additions(run));
	TRY(read_existing(run));
	if (only_removes_from_program(options))
		keep_events_of_program(run);
	vec_for_each(pattern, &options->removals)
		TRY(remove_matching(run, *pattern));
	if (!run->definitions.count)
		return NULL;
	TRY(events_choose_names(run->tracefs, &run->existing, options->force, &run->arena,
				&run->definitions));
	if (!options->is_dry_run)
		TRY(events_add(run->tracefs, &run->definitions));
	if (options->verbosity)
		definitions_write(&run->definitions, &run->out);
	if (!options->is_quiet)
		print_added_events(&run->definitions, options->is_dry_run, &run->out);
	return NULL;
}

static struct error *perform(struct probe_run *run)
{
	const struct probe_options *options = &run->options;

	if (options->list)
		return list_events(run);
	if (!BUILT_WITH(probe_points))
		return options->apply || (options->removals.count && !options->additions.count)
			       ? change_events(run)
			       : error_new("this build only applies, lists and removes probes; "
					   "run 'afar probe -D' at the desk, and give what it "
					   "prints to --apply");
	if (options->definitions.count)
		return show_definitions(run);
	if (options->lines)
		return show_lines(run);
	if (options->variable_points.count)
		return show_variables(run);
	if (options->functions)
		return show_functions(run);
	return change_events(run);
}

/* Has the board remove what -d names and add `definitions`, if their build ids fit. */
static struct error *apply_on_board(struct remote *remote, const struct probe_options *options,
				    struct bytes definitions, int *status)
{
	const char *const flags[] = { "probe",
				      "--apply=-",
				      options->force ? "-f" : NULL,
				      options->is_dry_run ? "-n" : NULL,
				      options->is_quiet ? "-q" : NULL,
				      options->verbosity ? "-v" : NULL };
	struct board_job job = { .input = definitions };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i])
			vec_push(&job.words, flags[i]);
	vec_for_each(pattern, &options->removals)
		vec_push(&job.words, arena_printf(&remote->arena, "--del=%s", *pattern));

	struct error *error = remote_run_job(remote, &job, status);

	vec_free(&job.words);
	return error;
}

static struct error *perform_with_board(struct probe_run *run, struct remote *remote, int argc,
					char **argv, int *status)
{
	struct probe_options *options = &run->options;
	CLEANUP(file_release) struct file_content file = { 0 };
	CLEANUP(borrowed_root_remove) struct borrowed_root root = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };

	if (options->apply) {
		TRY(file_read(definition_file(options), LARGEST_DEFINITION_FILE, &file));
		return remote_connect(remote)
			       ?: apply_on_board(remote, options, file.bytes, status);
	}
	if (!remote_probe_needs_desk(&options->settings))
		return remote_run(remote, &probe_command, argc, argv,
				  (struct board_job){ .output = &run->out }, status);
	if (options->list)
		return error_new("-l on a board reads no files here, so it takes none of -k, "
				 "--symfs and --debug-dir");
	TRY(remote_connect(remote));
	TRY(remote_probe_borrow(remote, &options->settings, &root));
	if (!options->additions.count)
		return perform(run);
	TRY(resolve_all(run, &options->additions));
	definitions_write(&run->definitions, &text);
	return apply_on_board(remote, options, buffer_bytes(&text), status);
}

static struct error *run_probe(int argc, char **argv, int *status)
{
	CLEANUP(probe_run_free)
	struct probe_run run = { .options.settings.most_sites = DEFAULT_MOST_SITES };
	struct probe_options *options = &run.options;
	AUTO_FREE string_list operands = { 0 };
	struct remote remote = { 0 };
	const bool is_remote = remote_is_asked(&probe_command, argc, argv, &remote.options.address);
	struct error *error = options_parse_some(
		&probe_command, argc, argv, options, &operands,
		(struct option_sieve){ BUILT_WITH(remote) && is_remote ? remote_keeps_other_options
								       : NULL });

	take_operands(&run, operands);
	TRY(error);
	TRY(check_options(options));

	bool may_be_program = options->settings.program || options->list || options->apply;

	options->settings.demangles =
		may_be_program ? !options->keeps_mangled : options->demangles_kernel;
	run.inspector = (struct inspector){ &options->settings, &run.warnings };
	remote.is_quiet = options->is_quiet;
	if (BUILT_WITH(remote) && is_remote)
		error = remote_end(&remote, perform_with_board(&run, &remote, argc, argv, status));
	else
		error = perform(&run);
	if (!options->is_quiet)
		terminal_say_warnings(&run.warnings);
	TRY(error);
	if (options->lines || options->variable_points.count || options->functions)
		terminal_start_pager();
	return terminal_write(&run.out);
}

const struct command probe_command = {
	.name = "probe",
	.summary = "Add events at functions, source lines and SDT markers",
	.usage = "[OPTIONS] [PROBE]",
	.options = probe_options,
	.run = run_probe,
};
