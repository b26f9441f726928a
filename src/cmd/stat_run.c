#include "cmd/stat_run.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/built_with.h"
#include "base/file.h"
#include "cli/control.h"
#include "cli/terminal.h"
#include "sys/clock.h"
#include "sys/signals.h"
#include "sys/workload.h"

#define TARGET_CHECK_PERIOD (100 * NS_PER_MILLISECOND)

struct stat_session {
	struct stat_plan *plan;
	struct held_signals signals;
	struct warnings warnings;
	struct buffer text;
	struct count_table table;
	struct stat_frame frame;
	VEC(double) lengths;
	struct control control;
	int stop_signal;
	bool was_told_to_stop;
};

struct stat_run {
	struct stat_session *session;
	struct workload workload;
	struct target target;
	struct counting counting;
	struct count_writer *file; /* or NULL */
	struct count *totals;      /* of the intervals so far */
	u64 elapsed;
	unsigned intervals;
	bool was_cut_short; /* by --timeout, --interval-count or --control */
};

static void session_free(struct stat_session *session)
{
	terminal_say_warnings(&session->warnings);
	signals_release(&session->signals);
	control_close(&session->control);
	warnings_free(&session->warnings);
	buffer_free(&session->text);
	count_table_free(&session->table);
	vec_free(&session->lengths);
}

static void run_free(struct stat_run *run)
{
	count_writer_free(run->file);
	counting_close(&run->counting);
	workload_end(&run->workload);
	target_free(&run->target);
	free(run->totals);
}

static struct error *flush(struct stat_session *session)
{
	const struct stat_plan *plan = session->plan;
	size_t size = plan->quiet ? 0 : session->text.size;

	session->text.size = 0;
	return write_all(plan->fd, session->text.data, size, plan->output_name);
}

static struct error *print_interval(struct stat_run *run)
{
	CLEANUP(count_table_free) struct count_table table = { 0 };
	const struct stat_plan *plan = run->session->plan;
	struct buffer *text = &run->session->text;

	if (plan->clears)
		buffer_string(text, CLEAR_SCREEN);
	if (!run->intervals && plan->style.separator)
		stat_print_metric_names(&plan->style, true, text);
	count_table_add(&table, &run->counting, run->counting.counts, run->counting.elapsed,
			plan->scales);
	stat_print_interval(&table, &plan->style, run->elapsed,
			    run->intervals++ % INTERVALS_PER_HEADING == 0 || plan->clears, text);
	return flush(run->session);
}

static u64 nanoseconds_of(struct timeval time)
{
	return (u64)time.tv_sec * NS_PER_SECOND + (u64)time.tv_usec * 1000;
}

static void take_usage(struct stat_run *run)
{
	struct stat_frame *frame = &run->session->frame;
	u64 user = nanoseconds_of(run->workload.usage.ru_utime);
	u64 system = nanoseconds_of(run->workload.usage.ru_stime);

	counting_set_tool_event(&run->counting, TOOL_USER_TIME, user);
	counting_set_tool_event(&run->counting, TOOL_SYSTEM_TIME, system);
	frame->has_usage = run->target.kind == TARGET_COMMAND;
	frame->user = (double)user / NS_PER_SECOND;
	frame->system = (double)system / NS_PER_SECOND;
}

static struct error *take_counts(struct stat_run *run)
{
	TRY(counting_take(&run->counting));
	if (run->workload.has_ended)
		take_usage(run);
	run->elapsed += run->counting.elapsed;
	for (size_t i = 0; i < counting_size(&run->counting); i++)
		count_add(&run->totals[i], &run->counting.counts[i]);
	if (run->file)
		TRY(count_writer_add(run->file, run->elapsed));
	return run->session->plan->interval ? print_interval(run) : NULL;
}

/* As in perf, the elapsed time goes on meanwhile. */
static void set_enabled(struct stat_run *run, bool enabled)
{
	counters_set_enabled(run->counting.event_list, enabled);
	counters_set_enabled(&run->counting.core_clocks, enabled);
}

static void obey_control(struct stat_run *run)
{
	struct stat_session *session = run->session;
	enum control_request request = control_read(&session->control, run->counting.event_list);

	if (request == CONTROL_ENABLE || request == CONTROL_DISABLE)
		set_enabled(run, request == CONTROL_ENABLE);
	if (request == CONTROL_ENABLED_ONE)
		counters_set_enabled(&run->counting.core_clocks, true);
	if (request == CONTROL_SNAPSHOT)
		terminal_say("--control: snapshot is for 'afar record'");
	run->was_cut_short = session->was_told_to_stop = request == CONTROL_STOP;
	control_acknowledge(&session->control);
}

/* Waits until `deadline`; false if the run is over before that. */
static bool goes_on_until(struct stat_run *run, u64 deadline)
{
	struct stat_session *session = run->session;

	while (!session->stop_signal && !session->was_told_to_stop) {
		if (run->workload.pid ? workload_reap(&run->workload, false)
				      : target_has_ended(&run->target))
			return false;

		u64 now = monotonic_now();
		bool must_check = !run->workload.pid && run->target.kind != TARGET_CPUS;
		int event = signals_wait(&session->signals, &session->control.fd, 1,
					 must_check ? MIN(deadline, now + TARGET_CHECK_PERIOD)
						    : deadline);

		if (BUILT_WITH(flight) && event == WAIT_READABLE)
			obey_control(run);
		if (signal_asks_to_stop(event))
			session->stop_signal = event;
		else if (monotonic_now() >= deadline)
			return true;
	}
	return false;
}

static u64 after(u64 start, u64 milliseconds)
{
	return start + milliseconds * NS_PER_MILLISECOND;
}

static struct error *start(struct stat_run *run)
{
	const struct stat_plan *plan = run->session->plan;

	if (plan->syncs)
		sync();
	if (plan->counting.starts_on_exec || plan->starts_disabled)
		counting_start_clock(&run->counting);
	else
		counting_start(&run->counting);
	/* The clock's start has started the uncore's counters. */
	if (plan->starts_disabled)
		set_enabled(run, false);
	if (run->workload.pid)
		TRY(workload_start(&run->workload));
	/* Only now, so that a command that cannot start displaces no earlier file. */
	if (run->file)
		TRY(count_writer_commit(run->file));
	if (!plan->delay)
		return NULL;
	/* Count during the delay and drop that: enabling late could miss a starting task. */
	if (!goes_on_until(run, after(monotonic_now(), plan->delay)))
		counting_stop(&run->counting);
	return counting_take(&run->counting);
}

/* Prints all intervals but the last. */
static struct error *await_end(struct stat_run *run)
{
	const struct stat_plan *plan = run->session->plan;
	u64 begun = monotonic_now(), period = after(0, plan->interval);
	u64 timeout = plan->timeout ? after(begun, plan->timeout) : NO_DEADLINE;

	for (;;) {
		/* Ticks stay on their grid, and those that were missed are skipped. */
		u64 tick = period ? begun + ((monotonic_now() - begun) / period + 1) * period
				  : NO_DEADLINE;

		if (!goes_on_until(run, MIN(tick, timeout)))
			return NULL;
		if (timeout <= tick || run->intervals + 1 == plan->interval_count) {
			run->was_cut_short = true;
			return NULL;
		}
		TRY(take_counts(run));
	}
}

/* Ctrl-C has reached the command too, and it may be tidying up. */
static void end_workload(struct stat_run *run)
{
	struct stat_session *session = run->session;
	u64 patience = monotonic_now() + NS_PER_SECOND;

	while (session->stop_signal == SIGINT && run->workload.pid &&
	       !workload_reap(&run->workload, false) &&
	       signals_wait(&session->signals, NULL, 0, patience) == SIGCHLD)
		;
	workload_end(&run->workload);
}

static void print_raw_counts(const struct stat_run *run, struct buffer *text)
{
	const struct counting *counting = &run->counting;
	size_t places = counting->places.keys.count;

	for (size_t i = 0; i < counting_size(counting); i++) {
		const char *place = (const char *)counting->places.keys.items[i % places].data;
		const struct count *count = &run->totals[i];

		if (counting->event_list->events.items[i / places].merge_role == MERGED_AWAY)
			continue;
		buffer_name(text, counting->event_list->events.items[i / places].name, 0);
		buffer_string(text, *place ? ": " : "");
		buffer_name(text, place, 0);
		buffer_printf(text, ": %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", count->value,
			      count->enabled, count->running);
	}
}

static bool writes_to_output(const struct stat_plan *plan)
{
	return plan->file.path && !strcmp(plan->file.path, STANDARD_OUTPUT);
}

static struct error *run_shell_command(const struct stat_plan *plan, const char *option,
				       const char *text)
{
	CLEANUP(workload_end) struct workload shell = { 0 };
	const char *const words[] = { "/bin/sh", "-c", text, NULL };

	if (!text)
		return NULL;
	TRY(workload_prepare(&shell, words, writes_to_output(plan)));
	TRY(workload_start(&shell));
	workload_reap(&shell, true);

	int status = workload_exit_status(&shell);

	return status ? error_new("%s ended with status %d", option, status) : NULL;
}

static struct error *open_run(struct stat_run *run)
{
	struct stat_plan *plan = run->session->plan;

	if (plan->command)
		TRY(workload_prepare(&run->workload, plan->command, writes_to_output(plan)));
	TRY(target_resolve(&plan->target, run->workload.pid, &run->target));
	plan->counting.starts_on_exec =
		run->target.kind == TARGET_COMMAND && !plan->starts_disabled;
	plan->counting.command_pid = run->workload.pid;
	plan->counting.command_path = plan->command ? plan->command[0] : NULL;
	TRY(counting_open(&run->counting, &plan->event_list, &run->target, &plan->counting));
	run->totals = xcalloc(counting_size(&run->counting), sizeof(*run->totals));
	if (plan->file.path)
		TRY(count_writer_open(&plan->file, &run->counting, &run->target, &run->file));
	terminal_say_warnings(&run->session->warnings);
	return NULL;
}

static struct error *run_once(struct stat_session *session, int *status)
{
	CLEANUP(run_free) struct stat_run run = { session };
	const struct stat_plan *plan = session->plan;

	TRY(run_shell_command(plan, "--pre", plan->before));
	TRY(open_run(&run));
	TRY(start(&run));
	TRY(await_end(&run));
	counting_stop(&run.counting);
	end_workload(&run);
	TRY(take_counts(&run));
	if (run.file)
		TRY(count_writer_finish(run.file));

	/* The part of a run that a signal has cut would spoil the mean of the whole ones. */
	if (session->stop_signal && session->table.elapsed.count)
		return NULL;
	if (plan->verbose)
		print_raw_counts(&run, &session->text);
	count_table_add(&session->table, &run.counting, run.totals, run.elapsed, plan->scales);
	if (plan->lists_runs)
		vec_push(&session->lengths, (double)run.elapsed / NS_PER_SECOND);
	if (!run.workload.pid || run.was_cut_short)
		return flush(session);
	if (WIFSIGNALED(run.workload.wait_status) && !session->stop_signal)
		warnings_add(&session->warnings, "%s: %s", run.workload.name,
			     strsignal(WTERMSIG(run.workload.wait_status)));
	*status = workload_exit_status(&run.workload);
	return flush(session);
}

static struct error *print_result(struct stat_session *session)
{
	const struct stat_plan *plan = session->plan;
	const struct stat_style *style = &plan->style;

	session->frame.lengths = session->lengths.items;
	stat_print_heading(&session->table, style, &session->frame, &session->text);
	if (!plan->interval || !style->separator)
		stat_print_metric_names(style, false, &session->text);
	stat_print_counts(&session->table, style,
			  plan->interval && style->separator && !plan->has_bare_summary ? "summary"
											: NULL,
			  &session->text);
	stat_print_times(&session->table, style, &session->frame, &session->text);
	return flush(session);
}

/* A signal that came between two runs. */
static bool is_asked_to_stop(struct stat_session *session)
{
	for (int event;
	     !session->stop_signal && (event = signals_wait(&session->signals, NULL, 0, 0));)
		session->stop_signal = signal_asks_to_stop(event) ? event : 0;
	return session->stop_signal || session->was_told_to_stop;
}

struct error *stat_run(struct stat_plan *plan, int *status)
{
	CLEANUP(session_free)
	struct stat_session session = { plan, .frame.subject = plan->subject,
					.control = NO_CONTROL };
	struct rlimit file_limit;
	struct error *failure_after = NULL;

	plan->counting.warnings = plan->quiet ? NULL : &session.warnings;
	if (getrlimit(RLIMIT_NOFILE, &file_limit))
		return error_system("getrlimit");
	TRY(signals_hold(&session.signals));
	if (BUILT_WITH(flight) && plan->control)
		TRY(control_open(&session.control, plan->control));
	session.control.quiet = plan->quiet;
	do {
		struct error *error = run_once(&session, status);

		/* Opening the counters raised it, which the next command must not inherit. */
		setrlimit(RLIMIT_NOFILE, &file_limit);
		/* Ctrl-C also ends a command that is still waiting to start. */
		if (error && !(session.table.elapsed.count && is_asked_to_stop(&session)))
			return error;
		error_free(error);
		failure_after = run_shell_command(plan, "--post", plan->after);
	} while (!failure_after && session.table.elapsed.count != plan->runs &&
		 !is_asked_to_stop(&session));
	terminal_say_warnings(&session.warnings);

	struct error *error = !plan->interval || plan->summary ? print_result(&session) : NULL;

	if (error)
		error_free(failure_after);
	return error ?: failure_after;
}
