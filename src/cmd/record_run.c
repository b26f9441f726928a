/* One run of `afar record`: the command, the signals, the timers and the files. */
#include <stdio.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "cmd/record_settings.h"
#include "sys/clock.h"
#include "sys/signals.h"
#include "sys/workload.h"

/* A runtime may write its map file as it exits. */
#define WAIT_FOR_COMMAND_NS (500 * NS_PER_MILLISECOND)
#define NS_PER_HUNDREDTH (10 * NS_PER_MILLISECOND)
/* Once told to stop, afar waits two seconds for a reader that takes nothing. */
#define OUTPUT_CHECK_NS (250 * NS_PER_MILLISECOND)
#define MOST_OUTPUT_CHECKS 8
#define SWITCHES_PER_TOGGLE 4
#define SWITCH_GAP_NS (10 * NS_PER_MILLISECOND)

struct record_session {
	struct record_settings *settings;
	struct workload workload;
	struct target target;
	struct held_signals signals;
	struct recorder *recorder;
	struct destination destination;

	u64 start_time, file_start_time, bytes_in_earlier_files;
	size_t toggles_done;
	unsigned switches_left; /* for the last toggle */
	u64 next_switch;
	VEC(char *) files; /* that were given a timestamp, oldest first */
	int stop_signal;
	bool ended_command;
};

static void say_warnings(const struct record_session *run)
{
	if (!run->settings->quiet)
		terminal_say_warnings(run->settings->recorder.warnings);
}

static void say_events(const struct record_session *run)
{
	const struct recorder_room room = recorder_status(run->recorder).room;

	vec_for_each(event, &run->settings->event_list.events)
		terminal_say("%s: %zu counters, %s %" PRIu64, event->name, event->counters.count,
			     event->attr.flags & ATTR_FREQ ? "frequency" : "period",
			     event->attr.sample_period);
	terminal_say("buffers of %zu KiB for each CPU", room.ring_size / KIB);
	terminal_say("at most %" PRIu64 " KiB of memory", room.budget.total / KIB);
}

static void say_result(const struct record_session *run, const char *name)
{
	struct recorder_status status = recorder_status(run->recorder);
	CLEANUP(warnings_free) struct warnings losses = { 0 };

	say_warnings(run);
	if (run->settings->quiet)
		return;
	losses_tell(&status.losses, status.samples, &status.room, &losses);
	terminal_say_warnings(&losses);
	if (status.unfinished > status.samples / 20)
		terminal_say("%" PRIu64 " samples could not be unwound here and keep their stack "
			     "copies; they are finished where the debug files are",
			     status.unfinished);
	terminal_say("wrote %" PRIu64 " samples, %.3f MB, to %s", status.samples,
		     (double)status.bytes / MIB, name);
}

static char *name_with_time(const char *path, u64 time)
{
	time_t second = (time_t)(time / NS_PER_SECOND);
	char text[sizeof("YYYYYYYYmmddHHMMSS")] = "";
	struct tm local;

	if (localtime_r(&second, &local))
		strftime(text, sizeof(text), "%Y%m%d%H%M%S", &local);
	return xasprintf("%s.%s%02u", path, text,
			 (unsigned)(time % NS_PER_SECOND / NS_PER_HUNDREDTH));
}

static struct error *add_timestamp(struct record_session *run)
{
	const struct record_settings *settings = run->settings;
	u64 time = clock_now(CLOCK_REALTIME);
	char *name = name_with_time(settings->output, time);

	while (destination_exists(name)) {
		free(name);
		name = name_with_time(settings->output, time += NS_PER_HUNDREDTH);
	}
	vec_push(&run->files, name);
	TRY(destination_move(settings->output, name));
	if (settings->most_files && run->files.count > settings->most_files) {
		destination_remove(run->files.items[0]);
		free(run->files.items[0]);
		vec_drop_front(&run->files, 1);
	}
	return NULL;
}

static bool gives_up_on_reader(void *context, unsigned checks)
{
	struct record_session *run = context;

	run->stop_signal = run->stop_signal ?: signals_waiting_stop();
	return run->stop_signal && checks >= MOST_OUTPUT_CHECKS;
}

static struct error *begin_file(struct record_session *run)
{
	run->file_start_time = monotonic_now();
	TRY(destination_prepare(run->settings->output, &run->destination));
	TRY(recorder_begin(run->recorder, &run->destination));

	u64 limit = run->settings->max_size;

	if (limit)
		recorder_limit_size(run->recorder,
				    limit - MIN(limit - 1, run->bytes_in_earlier_files));
	return NULL;
}

static struct error *end_file(struct record_session *run, bool goes_on)
{
	TRY(recorder_end(run->recorder, goes_on));
	run->bytes_in_earlier_files += recorder_status(run->recorder).bytes;
	if (run->settings->timestamp_in_name)
		TRY(add_timestamp(run));

	const char *name = run->files.count ? vec_last(&run->files) : run->destination.name;

	TRY(destination_sync(&run->destination, name));
	TRY(destination_close(&run->destination));
	say_result(run, name);
	return NULL;
}

/* Gives when to be called again. A switch can miss a task that is starting, so each is repeated. */
static u64 apply_toggles(struct record_session *run)
{
	const toggle_list *toggles = &run->settings->toggles;
	u64 now = monotonic_now(), next = NO_DEADLINE;

	for (; run->toggles_done < toggles->count; run->toggles_done++) {
		u64 due = run->start_time + toggles->items[run->toggles_done];

		if (due > now) {
			next = due;
			break;
		}
		run->switches_left = SWITCHES_PER_TOGGLE;
		run->next_switch = now;
	}
	if (run->switches_left && run->next_switch <= now) {
		recorder_set_enabled(run->recorder, run->toggles_done % 2);
		run->switches_left--;
		run->next_switch = now + SWITCH_GAP_NS;
	}
	return run->switches_left ? MIN(next, run->next_switch) : next;
}

static bool must_switch(const struct record_session *run, int woken_by)
{
	const struct switch_conditions *when = &run->settings->switching;
	struct recorder_status status = recorder_status(run->recorder);

	return (when->is_on && woken_by == SIGUSR2) ||
	       (when->size && status.samples &&
		status.bytes - status.supplement_bytes >= when->size) ||
	       (when->interval_ns && monotonic_now() - run->file_start_time >= when->interval_ns);
}

static bool is_full(const struct record_session *run)
{
	if (!recorder_status(run->recorder).is_full)
		return false;
	if (!run->settings->quiet)
		terminal_say("stopping, since --max-size is reached");
	return true;
}

static struct error *record_until_done(struct record_session *run)
{
	for (run->start_time = monotonic_now();;) {
		u64 next_toggle = apply_toggles(run);
		struct next_round next = recorder_next_round(run->recorder);
		int woken_by = signals_wait(&run->signals, next.fds, next.fd_count,
					    MIN(next_toggle, next.deadline));

		if (signal_asks_to_stop(woken_by))
			run->stop_signal = woken_by;
		if (run->stop_signal || workload_reap(&run->workload, false))
			return NULL;
		TRY(recorder_pump(run->recorder));
		if (recorder_status(run->recorder).target_ended || is_full(run))
			return NULL;
		if (must_switch(run, woken_by)) {
			TRY(end_file(run, true));
			TRY(begin_file(run));
			TRY(destination_commit(&run->destination));
		}
	}
}

/* The events of a command that is exiting end just before it can be reaped. */
static void stop_command(struct record_session *run)
{
	struct workload *workload = &run->workload;
	u64 deadline = monotonic_now() + WAIT_FOR_COMMAND_NS;
	bool is_exiting =
		run->target.kind == TARGET_COMMAND && recorder_status(run->recorder).target_ended;

	recorder_set_enabled(run->recorder, false);
	if (!workload->pid || workload_reap(workload, false))
		return;
	if (!is_exiting)
		run->ended_command = !kill(workload->pid, SIGTERM);
	while (!workload_reap(workload, false) && signals_wait(&run->signals, NULL, 0, deadline))
		;
}

/* Someone may be watching a pipe, and limits are looked at once in each round. */
static bool needs_frequent_rounds(const struct record_settings *settings)
{
	return destination_is_stream(settings->output) || settings->recorder.hurries ||
	       settings->max_size || settings->switching.size || settings->switching.interval_ns;
}

static struct error *record(struct record_session *run, const char *const *command)
{
	struct record_settings *settings = run->settings;

	if (command)
		TRY(workload_prepare(&run->workload, command,
				     !strcmp(settings->output, STANDARD_OUTPUT)));
	TRY(target_resolve(&settings->target, run->workload.pid, &run->target));
	TRY(signals_hold(&run->signals));
	settings->recorder.may_sleep_long = !needs_frequent_rounds(settings);
	TRY(recorder_open(&settings->event_list, &run->target, &settings->recorder,
			  &run->recorder));
	if (settings->verbose)
		say_events(run);
	if (destination_is_stream(settings->output))
		signals_interrupt_every(OUTPUT_CHECK_NS);
	TRY(begin_file(run));
	say_warnings(run);
	if (command)
		TRY(workload_start(&run->workload));
	/* Only now, so that a command that cannot start displaces no earlier recording. */
	TRY(destination_commit(&run->destination));
	TRY(record_until_done(run));
	stop_command(run);
	return end_file(run, false);
}

/* As with perf, whoever waits for us sees the signal that ended the run, and not a status. */
static void pass_on_signal(const struct record_session *run)
{
	int wait_status = run->workload.wait_status, number = run->stop_signal;

	if (!number && !run->ended_command && WIFSIGNALED(wait_status))
		number = WTERMSIG(wait_status);
	if (signal_asks_to_stop(number)) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

struct error *record_run(struct record_settings *settings, const char *const *command, int *status)
{
	struct record_session run = { settings, .destination = { -1, .gives_up = gives_up_on_reader,
								 .context = &run } };
	struct error *error = record(&run, command);

	recorder_close(run.recorder);
	error_free(destination_close(&run.destination));
	signals_interrupt_every(0);
	signals_release(&run.signals);
	if (!error)
		workload_reap(&run.workload, true);
	workload_end(&run.workload);
	target_free(&run.target);
	vec_for_each(name, &run.files)
		free(*name);
	vec_free(&run.files);
	if (error && run.stop_signal) {
		terminal_say("%s", error->message);
		pass_on_signal(&run);
	}
	TRY(error);
	pass_on_signal(&run);
	if (command && !run.ended_command)
		*status = workload_exit_status(&run.workload);
	return NULL;
}
