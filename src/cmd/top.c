/* afar top: where samples fall now, as a table that is printed again and again. */
#include "views/top/top.h"

#include <ctype.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/browsing.h"
#include "cli/guest_options.h"
#include "cli/perf_flags.h"
#include "cli/remote_top.h"
#include "cli/terminal.h"
#include "cli/top_browser.h"
#include "cli/view_options.h"
#include "cmd/commands.h"
#include "cmd/kvm.h"
#include "cmd/record.h"
#include "sys/clock.h"
#include "sys/signals.h"

#define FIELD(name) offsetof(struct top_settings, name)
#define SAMPLING(name) FIELD(monitor.live.recorder.sampling.name)
#define QUERY(name) FIELD(monitor.query.name)
#define PROFILE(name) FIELD(monitor.live.profile.name)

#define DEFAULT_ENTRIES 20
#define LINES_AROUND_TABLE 7
#define SHORTEST_DELAY 0.01
#define LONGEST_DELAY 86400.0
#define PERFS_STACK_COPY 8192

struct top_settings {
	struct event_list event_list;
	struct target_options target;
	struct monitor_options monitor;
	struct report_style style;
	const char *cgroups;
	double delay;
	unsigned entries, iterations, priority;
	struct interface_choice interface;
	struct annotation_settings annotation;
	bool uses_browser, wants_stacks, forgets;
};

/* What `record` takes, then what `report` takes: "dwarf,4096,graph,2,callee". */
static struct error *parse_call_graph(void *field, const char *value)
{
	struct top_settings *settings = field;
	struct call_graph *graph = &settings->monitor.live.recorder.sampling.call_graph;
	const char *rest = value + strcspn(value, ",");

	if (*rest && isdigit((u8)rest[1]) && rest[1 + strspn(rest + 1, "0123456789")] != '.')
		rest += 1 + strcspn(rest + 1, ",");

	AUTO_FREE char *recording = xstrndup(value, (size_t)(rest - value));
	AUTO_FREE char *mode = xstrndup(value, strcspn(value, ","));
	struct error *not_a_mode = call_graph_parse(mode, graph);

	settings->wants_stacks = not_a_mode;
	error_free(not_a_mode);
	if (settings->wants_stacks)
		return graph_options_parse(&settings->monitor.query.graph, value);
	TRY(call_graph_parse(recording, graph));
	/* No copy is kept for later, so there is no reason to unwind it twice. */
	if (graph->mode == CALL_GRAPH_DWARF)
		*graph = (struct call_graph){ CALL_GRAPH_UNWIND, graph->size ?: PERFS_STACK_COPY };
	return graph_options_parse(&settings->monitor.query.graph, rest + !!*rest);
}

static struct error *parse_branch_kinds(void *field, const char *value)
{
	return branch_filter_parse(value ?: "any", field);
}

static const struct option options[] = {
	{ OPTION_GROUP, .offset = FIELD(interface), .group = interface_options },
	{ OPTION_DOUBLE, 'd', "delay", FIELD(delay), "SECONDS",
	  "The time between two tables (default: 2)" },
	{ OPTION_UNSIGNED, 0, "iterations", FIELD(iterations), "N", "Stop after N tables" },
	{ OPTION_UNSIGNED, 'E', "entries", FIELD(entries), "N",
	  "Show N rows (default: what fits the terminal, or else 20)" },
	{ OPTION_FLAG, 'z', "zero", FIELD(forgets), NULL,
	  "Show only the samples since the last table. Otherwise older ones fade out" },

	{ OPTION_STRING, 'p', "pid", FIELD(target.pids), "LIST",
	  "Sample these processes, by pid or name" },
	{ OPTION_STRING, 't', "tid", FIELD(target.tids), "LIST", "Sample these threads" },
	{ OPTION_STRING, 'u', "uid", FIELD(target.user), "USER", "Sample a user's processes" },
	{ OPTION_FLAG, 'a', "all-cpus", FIELD(target.all_cpus), NULL,
	  "Sample the whole machine (the default)" },
	{ OPTION_STRING, 'C', "cpu", FIELD(target.cpus), "LIST", "Only these CPUs, such as 0,2-3" },
	{ OPTION_STRING, 'G', "cgroup", FIELD(cgroups), "LIST",
	  "Only this cgroup, or one for each event" },
	{ OPTION_FLAG, 'i', "no-inherit", SAMPLING(no_inherit), NULL,
	  "Do not follow new threads and children" },
	{ OPTION_FLAG, 'K', "hide_kernel_symbols", SAMPLING(user_only), NULL,
	  "Sample only in user space" },
	{ OPTION_FLAG, 'U', "hide_user_symbols", SAMPLING(kernel_only), NULL,
	  "Sample only in the kernel" },

	{ OPTION_CALL, 'e', "event", FIELD(event_list), "EVENTS",
	  "What to sample (default: cycles, or else cpu-clock); see 'afar list'",
	  .call = parse_events_option },
	{ OPTION_CALL, 0, "filter", FIELD(event_list), "FILTER",
	  "For the tracepoints of the -e before it", .call = parse_filter_option },
	{ OPTION_CALL, 'F', "freq", SAMPLING(frequency), "HZ",
	  "Samples per second, or max (default: 4000)", .call = parse_frequency_option },
	{ OPTION_CALL, 'c', "count", SAMPLING(period), "N", "One sample for every N events",
	  .call = parse_positive_option },
	{ OPTION_CALL, 'm', "mmap-pages", FIELD(monitor.live.recorder.ring_size), "SIZE",
	  "The kernel's buffer for each CPU, in pages or as a size such as 8M",
	  .call = parse_ring_size_option },
	{ OPTION_CALL, 0, "max-memory", FIELD(monitor.live.recorder.max_memory), "SIZE",
	  "The most memory for buffers and tables (default: half of what is free)",
	  .call = parse_size_option },
	{ OPTION_FLAG, 'g', NULL, FIELD(wants_stacks), NULL,
	  "Show call graphs: by frame pointers, unless --call-graph says how" },
	{ OPTION_CALL, 0, "call-graph", 0, "WORDS",
	  "How stacks are taken, as for record, then how they look, as for report -g: "
	  "unwind,graph,2,callee",
	  .call = parse_call_graph },
	{ OPTION_FLAG, 0, "children", QUERY(children), NULL,
	  "Count each sample toward its callers too (the default with -g)" },
	{ OPTION_UNSIGNED, 0, "max-stack", QUERY(max_stack), "N",
	  "Keep the innermost N frames of each stack (default: all)" },
	{ OPTION_FLAG, 0, "inline", QUERY(inlines), NULL, "Show inlined calls in stacks" },
	{ OPTION_STRING, 0, "ignore-callees", QUERY(leaf), "REGEX",
	  "Count all that the matching functions call as their own time" },
	{ OPTION_CALL, 'b', "branch-any", SAMPLING(branches), NULL,
	  "Count the last taken branches instead of samples", .call = parse_branch_kinds },
	{ OPTION_CALL, 'j', "branch-filter", SAMPLING(branches), "KINDS",
	  "The same for these kinds, such as any_call,u", .call = parse_branch_kinds },
	{ OPTION_FLAG, 0, "branch-history", QUERY(branch_history), NULL,
	  "Show the branches that led to each sample in its call graph" },
	{ OPTION_FLAG, 0, "no-bpf-event", SAMPLING(no_bpf_symbols), NULL,
	  "Do not record BPF programs that are loaded meanwhile" },
	{ OPTION_FLAG, 0, "all-cgroups", SAMPLING(cgroups), NULL,
	  "Note each sample's cgroup, for -s cgroup" },
	{ OPTION_UNSIGNED, 'r', "realtime", FIELD(priority), "N",
	  "Run at this SCHED_FIFO priority" },

	{ OPTION_STRING, 's', "sort", QUERY(sort), "KEYS",
	  "What tells rows apart, as for report (default: dso,sym)" },
	{ OPTION_STRING, 0, "fields", QUERY(fields), "KEYS", "The columns, as for report" },
	{ OPTION_FLAG, 'n', "show-nr-samples", QUERY(show_samples), NULL,
	  "Add a column with the number of samples" },
	{ OPTION_FLAG, 0, "show-total-period", QUERY(show_period), NULL,
	  "Add a column with the sum of their periods" },
	{ OPTION_FLAG, 'H', "hierarchy", FIELD(style.hierarchy), NULL,
	  "Nest the rows, one level for each sort key" },
	{ OPTION_CALL, 'w', "column-widths", FIELD(style), "LIST",
	  "The width of each column, or 0 to fit it", .call = parse_widths },
	{ OPTION_CALL, 0, "percent-limit", FIELD(monitor.query), "PERCENT",
	  "Hide rows, and branches of call graphs, below this share", .call = parse_percent_limit },
	{ OPTION_U64, 'f', "count-filter", QUERY(count_limit), "N",
	  "Only the rows with more than N samples" },
	{ OPTION_FLAG, 'v', "verbose", FIELD(style.verbose), NULL,
	  "Show functions' addresses and parameters, and files' folders" },
	{ OPTION_CALL, 0, "percentage", QUERY(relative), "KIND",
	  "Whether shares are of all samples (absolute) or of those that pass the filters "
	  "(relative)",
	  .call = parse_percentage },
	{ OPTION_UNSIGNED, 0, "group-sort-idx", QUERY(sort_member), "N",
	  "Order a group's rows by its event number N, from 0" },
	{ OPTION_FLAG, 0, "raw-trace", QUERY(raw_trace), NULL,
	  "Show tracepoint fields as they are stored" },
	{ OPTION_STRING, 0, "comms", PROFILE(filter.comms), "LIST",
	  "Only threads with these names" },
	{ OPTION_STRING, 0, "dsos", PROFILE(filter.dsos), "LIST",
	  "Only samples in these programs, libraries or modules" },
	{ OPTION_STRING, 0, "symbols", PROFILE(filter.symbols), "LIST",
	  "Only samples in these functions" },
	{ OPTION_STRING, 0, "symfs", PROFILE(paths.symfs), "DIR",
	  "Look for the sampled machine's files under DIR" },
	{ OPTION_GROUP, .offset = PROFILE(paths.debug_dirs), .group = debug_dir_options },
	{ OPTION_STRING, 'k', "vmlinux", PROFILE(paths.vmlinux), "FILE",
	  "The kernel, with symbols" },
	{ OPTION_FLAG, 0, "ignore-vmlinux", PROFILE(paths.ignores_vmlinux), NULL,
	  "Name the kernel's code from kallsyms, even if a vmlinux is found" },
	{ OPTION_STRING, 0, "kallsyms", PROFILE(paths.kallsyms), "FILE",
	  "A copy of /proc/kallsyms" },
	{ OPTION_FLAG, 0, "no-demangle", PROFILE(symbols.no_demangle), NULL,
	  "Show C++ and Rust names as the linker spells them" },
	{ OPTION_FLAG, 0, "demangle-kernel", PROFILE(symbols.demangle_kernel), NULL,
	  "Demangle the kernel's names too" },
	{ OPTION_FLAG, 0, "interpreter-frames", PROFILE(shows_interpreter), NULL,
	  "Show the interpreter's own C functions among Python's frames" },
	{ OPTION_FLAG, 0, "no-runtimes", SAMPLING(no_runtimes), NULL,
	  "With --call-graph unwind, leave Python and Java functions out of stacks" },
	{ OPTION_GROUP, .offset = PROFILE(filter.cores), .group = core_option_group },
	{ OPTION_GROUP, .offset = FIELD(annotation), .group = annotation_option_group },
	{ OPTION_GROUP, .group = remote_options },
	{ OPTION_GROUP, .offset = PROFILE(switches), .group = event_switch_option_group },
	{ OPTION_GROUP, .group = naming_tuning_options },
	{ OPTION_GROUP, .group = live_tuning_options },

	{ OPTION_MISSING, 'D', "dump-symtab" },
	{ OPTION_MISSING, 0, "force" },
	{ OPTION_MISSING, 0, "namespaces" },
	{ OPTION_MISSING, 0, "stitch-lbr" },
	{ OPTION_MISSING, 0, "sym-annotate" },
	{ 0 },
};

struct top_session {
	struct top_settings settings;
	struct warnings warnings;
	struct target target;
	struct held_signals signals;
	struct monitor *monitor;
	struct remote_top *remote; /* or NULL */
	bool is_on_screen;
	int keyboard; /* or -1 */
	struct termios keyboard_before;
};

/* An option that was given and that the browser has no use for, or NULL. */
static const char *text_option(const struct top_settings *settings)
{
	if (settings->iterations || settings->entries)
		return settings->entries ? "-E" : "--iterations";
	return graph_text_option(&settings->monitor.query.graph);
}

static struct error *settle_guests(struct top_settings *settings)
{
	const struct guest_options *guests = &settings->monitor.live.profile.guests;

	TRY(guest_options_check(guests));
	return guest_options_choose_events(guests, &settings->event_list);
}

static struct error *settle_branches(struct monitor_options *monitor)
{
	struct query_options *query = &monitor->query;
	u64 *branches = &monitor->live.recorder.sampling.branches;

	query->branches = *branches && !query->branch_history;
	if (query->branches)
		query->default_keys = "dso_from,symbol_from,symbol_to";
	if (query->branch_history && query->graph.order == GRAPH_ORDER_DEFAULT)
		query->graph.order = GRAPH_CALLEE_FIRST;
	return query->branch_history && !*branches ? branch_filter_parse("any", branches) : NULL;
}

static struct error *settle(struct top_settings *settings)
{
	struct monitor_options *monitor = &settings->monitor;
	struct call_graph *graph = &monitor->live.recorder.sampling.call_graph;

	if (!(settings->delay >= SHORTEST_DELAY && settings->delay <= LONGEST_DELAY))
		return error_new("-d takes from %g to %g seconds", SHORTEST_DELAY, LONGEST_DELAY);
	if (monitor->live.recorder.sampling.user_only &&
	    monitor->live.recorder.sampling.kernel_only)
		return error_new("-K and -U exclude each other");
	if (settings->wants_stacks && graph->mode == CALL_GRAPH_NONE)
		graph->mode = CALL_GRAPH_FP;
	TRY(settle_branches(monitor));
	if (monitor->query.branches && graph->mode != CALL_GRAPH_NONE)
		return error_new("branches have no call graphs; use -g with --branch-history");
	monitor->query.full_dso_paths = monitor->live.profile.symbols.parameter_lists =
		settings->style.verbose;
	monitor->live.recorder.sampling.cpu = true;
	monitor->query.children &= !settings->style.hierarchy;
	settings->style.quiet = true;
	settings->style.colour = terminal_wants_colour();
	TRY(interface_choose(settings->interface, text_option(settings), &settings->uses_browser));
	TRY(annotation_settings_for_browser(&settings->annotation, settings->uses_browser));
	monitor->live.profile.off_cpu = OFF_CPU_NEVER;
	return search_paths_check(&monitor->live.profile.paths, monitor->live.recorder.warnings);
}

static struct error *settle_here(struct top_session *session)
{
	struct top_settings *settings = &session->settings;

	if (BUILT_WITH(guests) && settings->monitor.live.profile.guests.guest)
		TRY(settle_guests(settings));
	TRY(sampling_add_default_event(&settings->event_list));
	if (settings->cgroups)
		TRY(event_list_set_cgroups(&settings->event_list, settings->cgroups));
	if (settings->priority)
		TRY(raise_priority(settings->priority));
	return target_resolve(&settings->target, 0, &session->target);
}

/* A job in the background would be stopped for touching the terminal. */
static void take_keyboard(struct top_session *session)
{
	if (!session->is_on_screen || tcgetpgrp(STDIN_FILENO) != getpgrp() ||
	    tcgetattr(STDIN_FILENO, &session->keyboard_before))
		return;

	struct termios single_keys = session->keyboard_before;

	single_keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	single_keys.c_cc[VMIN] = single_keys.c_cc[VTIME] = 0;
	if (!tcsetattr(STDIN_FILENO, TCSANOW, &single_keys))
		session->keyboard = STDIN_FILENO;
}

/* Gives whether the key asks to stop. */
static bool read_key(struct top_session *session)
{
	char key = 0;

	if (read(session->keyboard, &key, 1) != 1)
		return true;
	session->settings.forgets ^= key == 'z';
	return key == 'q' || key == 'Q';
}

static void session_free(struct top_session *session)
{
	if (session->keyboard >= 0)
		tcsetattr(session->keyboard, TCSAFLUSH, &session->keyboard_before);
	if (session->monitor)
		monitor_tell_losses(session->monitor);
	monitor_close(session->monitor);
	if (BUILT_WITH(remote))
		remote_top_free(session->remote);
	signals_release(&session->signals);
	terminal_say_warnings(&session->warnings);
	warnings_free(&session->warnings);
	target_free(&session->target);
	event_list_free(&session->settings.event_list);
	vec_free(&session->settings.style.widths);
	annotation_settings_free(&session->settings.annotation);
}

static u32 rows_to_show(const struct top_session *session)
{
	struct winsize size;

	if (session->settings.entries)
		return session->settings.entries;
	if (!session->is_on_screen || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ||
	    size.ws_row <= LINES_AROUND_TABLE)
		return DEFAULT_ENTRIES;
	return size.ws_row - LINES_AROUND_TABLE;
}

static struct error *show(struct top_session *session)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct top_settings *settings = &session->settings;
	struct monitor_view view;

	TRY(monitor_refresh(session->monitor, settings->forgets, &view));
	/* On a screen the next table would erase the warnings, so they wait for the end. */
	if (session->is_on_screen)
		buffer_string(&text, CLEAR_SCREEN);
	else
		terminal_say_warnings(&session->warnings);
	TRY(terminal_write(&text));
	settings->style.most_rows = rows_to_show(session);
	top_describe(&view, &settings->target, &session->target, &text);
	return top_print(&view, buffer_text(&text), &settings->style, terminal_write);
}

/* Takes samples until the next table is due or the target has ended, unless it is to `stop`. */
static struct error *sample_for_a_while(struct top_session *session, bool *stop)
{
	const int fds[] = { session->keyboard, monitor_fd(session->monitor) };
	u64 due = monotonic_now() + (u64)(session->settings.delay * NS_PER_SECOND);

	for (u64 now; (now = monotonic_now()) < due && !monitor_target_ended(session->monitor);) {
		int event = signals_wait(&session->signals, fds, ARRAY_SIZE(fds),
					 MIN(due, now + MONITOR_PUMP_INTERVAL));

		*stop = signal_asks_to_stop(event) || (event == WAIT_READABLE && read_key(session));
		if (*stop)
			break;
		TRY(monitor_pump(session->monitor));
	}
	return NULL;
}

static struct error *show_until_done(struct top_session *session)
{
	for (u64 shown = 0; !session->settings.iterations || shown < session->settings.iterations;
	     shown++) {
		bool stop = false;

		TRY(sample_for_a_while(session, &stop));

		bool has_ended = monitor_target_ended(session->monitor);

		if (stop)
			break;
		TRY(show(session));
		if (has_ended)
			break;
	}
	return NULL;
}

static struct error *run_as(const struct command *command, struct guest_options guests, int argc,
			    char **argv)
{
	CLEANUP(session_free) struct top_session session = { .keyboard = -1 };
	struct top_settings *settings = &session.settings;

	settings->delay = 2;
	settings->monitor.live.recorder.warnings = &session.warnings;
	settings->monitor.query = query_defaults();
	settings->monitor.query.default_keys = "dso,sym";
	settings->monitor.query.inlines = false;
	settings->monitor.live.profile.guests = guests;
	if (BUILT_WITH(remote))
		session.remote = remote_top_if_asked(command, argc, argv);
	if (BUILT_WITH(remote) && session.remote) {
		TRY(remote_top_parse(session.remote, command, argc, argv, settings));
		TRY(settle(settings));
		TRY(remote_top_connect(session.remote, &settings->monitor.live));
	} else {
		TRY(options_parse(command, argc, argv, settings, NULL));
		TRY(settle(settings));
		TRY(settle_here(&session));
	}
	if (BUILT_WITH(browser) && settings->uses_browser)
		return top_in_browser(&(struct top_browsing){
			&settings->event_list, &session.target, &settings->monitor,
			&settings->style, &settings->annotation, settings->delay,
			settings->forgets });
	TRY(signals_hold(&session.signals));
	TRY(monitor_open(&settings->event_list, &session.target, &settings->monitor,
			 &session.monitor));
	session.is_on_screen = terminal_can_redraw();
	take_keyboard(&session);
	return show_until_done(&session);
}

static struct error *run(int argc, char **argv, int *status UNUSED)
{
	return run_as(&top_command, (struct guest_options){ 0 }, argc, argv);
}

const struct command top_command = {
	.name = "top",
	.summary = "Show where samples fall now, again and again",
	.usage = "[OPTIONS]",
	.options = options,
	.run = run,
};

static struct error *run_for_guests(int argc, char **argv, int *status UNUSED)
{
	return run_as(&kvm_top_command, GUESTS_BY_DEFAULT, argc, argv);
}

static const struct option kvm_options[] = {
	{ OPTION_GROUP, .offset = PROFILE(guests), .group = guest_option_group },
	{ OPTION_GROUP, .group = options },
	{ 0 },
};

const struct command kvm_top_command = {
	.name = "top",
	.title = "kvm top",
	.summary = "Show where the samples of guests fall now, again and again",
	.usage = "[OPTIONS]",
	.options = kvm_options,
	.run = run_for_guests,
};
