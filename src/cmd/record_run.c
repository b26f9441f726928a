/* One run of `afar record`: the command, the signals, the timers and the files. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/built_with.h"
#include "cli/control.h"
#include "cli/terminal.h"
#include "cmd/record_settings.h"
#include "events/counters.h"
#include "profile/trigger_text.h"
#include "record/flight/flight.h"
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
	struct control control;
	struct triggers triggers;
	struct flight flight;
	VEC(int) awaited; /* descriptors */

	u64 start_time, file_start_time, bytes_in_earlier_files;
	size_t toggles_done;
	bool is_enabled;        /* as the last toggle wants it */
	unsigned switches_left; /* for the last toggle */
	u64 next_switch;
	VEC(char *) files; /* that were given a timestamp, oldest first */
	int stop_signal;
	u64 dumps;
	bool ended_command, was_told_to_stop;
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

static const char *new_name_with_time(struct record_session *run)
{
	const struct record_settings *settings = run->settings;
	u64 time = clock_now(CLOCK_REALTIME);
	char *name = name_with_time(settings->output, time);

	while (destination_exists(name)) {
		free(name);
		name = name_with_time(settings->output, time += NS_PER_HUNDREDTH);
	}
	vec_push(&run->files, name);
	return name;
}

/* Each finished file or dump goes through here, once it has its last name. */
static struct error *deliver_file(struct record_session *run, const char *name)
{
	const struct record_settings *settings = run->settings;

	run->bytes_in_earlier_files += recorder_status(run->recorder).bytes;
	TRY(destination_sync(&run->destination, name));
	TRY(destination_close(&run->destination));
	say_result(run, name);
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
	const char *output = run->settings->output;

	TRY(recorder_end(run->recorder, goes_on));
	if (!run->settings->timestamp_in_name)
		return deliver_file(run, run->destination.name);

	const char *name = new_name_with_time(run);

	TRY(destination_move(output, name));
	return deliver_file(run, name);
}

/* These are macros, so that a build without optimisation drops the calls behind them too. */
#define keeps_history(run) (BUILT_WITH(flight) && (run)->settings->recorder.keeps_history)
#define has_triggers(run) \
	(keeps_history(run) || (BUILT_WITH(flight) && (run)->settings->flight.triggers.count))

static struct error *prepare_triggers(struct record_session *run, const char *const *command)
{
	struct record_settings *settings = run->settings;
	AUTO_FREE char *program = command ? workload_find_program(command[0]) : NULL;
	const size_t own_events = settings->event_list.events.count;

	run->triggers.events = (struct trigger_events){ &settings->flight.triggers,
							&settings->event_list,
							&run->target,
							program,
							&settings->recorder.sampling,
							.warnings = settings->recorder.warnings };
	TRY(triggers_prepare(&run->triggers));
	if (settings->event_list.events.count > own_events)
		settings->recorder.watcher = &run->triggers.watcher;
	return NULL;
}

/* A folder that cannot be written is found out now, and not when the glitch has come. */
static struct error *begin_flight(struct record_session *run)
{
	const struct record_settings *settings = run->settings;

	if (!destination_is_stream(settings->output)) {
		TRY(destination_prepare(settings->output, &run->destination));
		TRY(destination_close(&run->destination));
	}
	run->file_start_time = monotonic_now();
	run->flight = (struct flight){ settings->flight.last, settings->flight.after,
				       &run->triggers, &settings->recorder };
	return flight_begin(&run->flight, run->recorder);
}

static void fire(struct record_session *run, const char *trigger)
{
	triggers_fire(&run->triggers,
		      (struct trigger_mark){ trigger, .time = recorder_now(run->recorder) });
}

static void say_trigger(const struct record_session *run)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	if (run->settings->quiet || !run->triggers.marks.count)
		return;
	buffer_trigger(&text, run->triggers.marks.items);
	terminal_say("triggered by %s", buffer_text(&text));
}

/* Call flight_catch_up() first. */
static struct error *write_dump(struct record_session *run)
{
	const struct record_settings *settings = run->settings;

	say_trigger(run);
	TRY(destination_prepare(settings->timestamp_in_name ? new_name_with_time(run)
							    : settings->output,
				&run->destination));
	TRY(flight_dump(&run->flight, &run->destination));
	TRY(destination_commit(&run->destination));
	run->dumps++;
	return deliver_file(run, run->destination.name);
}

static bool has_enough_dumps(const struct record_session *run)
{
	const struct record_settings *settings = run->settings;

	return run->dumps && (run->dumps == settings->flight.most_dumps ||
			      run->bytes_in_earlier_files >= (settings->max_size ?: UINT64_MAX));
}

static struct error *dump_if_due(struct record_session *run)
{
	TRY(flight_end_round(&run->flight));
	if (flight_deadline(&run->flight) > monotonic_now())
		return NULL;
	TRY(flight_catch_up(&run->flight, true));
	TRY(write_dump(run));
	triggers_rearm(&run->triggers);
	return flight_resume(&run->flight);
}

static struct error *end_flight(struct record_session *run)
{
	const struct record_settings *settings = run->settings;
	const struct workload *workload = &run->workload;

	/* Ctrl-C may have ended the command first. */
	run->stop_signal = run->stop_signal ?: signals_waiting_stop();

	const bool was_interrupted = run->stop_signal || run->was_told_to_stop;

	if (has_enough_dumps(run))
		return NULL;
	TRY(flight_catch_up(&run->flight, false));
	if (run->target.kind == TARGET_COMMAND && workload->has_ended && !run->ended_command &&
	    !was_interrupted)
		triggers_see_end(&run->triggers, workload->pid, workload->wait_status,
				 recorder_status(run->recorder).end_time);
	if (run->triggers.marks.count || was_interrupted || !settings->flight.last ||
	    !settings->flight.triggers.count)
		return write_dump(run);
	say_warnings(run);
	if (!run->dumps && !settings->quiet)
		terminal_say("no trigger fired, so nothing was written");
	return NULL;
}

static void toggle(struct record_session *run, bool is_enabled)
{
	run->is_enabled = is_enabled;
	run->switches_left = SWITCHES_PER_TOGGLE;
	run->next_switch = 0;
	if (is_enabled)
		run->triggers.enabled_at = recorder_now(run->recorder);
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
		toggle(run, run->toggles_done % 2 == 0);
	}
	if (run->switches_left && run->next_switch <= now) {
		recorder_set_enabled(run->recorder, run->is_enabled);
		run->switches_left--;
		run->next_switch = now + SWITCH_GAP_NS;
	}
	return run->switches_left ? MIN(next, run->next_switch) : next;
}

static void obey_control(struct record_session *run)
{
	enum control_request request = control_read(&run->control, &run->settings->event_list);

	if (request == CONTROL_ENABLE || request == CONTROL_DISABLE) {
		toggle(run, request == CONTROL_ENABLE);
		apply_toggles(run);
	} else if (request == CONTROL_ENABLED_ONE || request == CONTROL_DISABLED_ONE) {
		run->switches_left = 0;
	} else if (request == CONTROL_SNAPSHOT && run->settings->switching.is_on) {
		fire(run, "snapshot");
	} else if (request == CONTROL_SNAPSHOT) {
		terminal_say("--control: snapshot needs --last or --switch-output");
	}
	run->was_told_to_stop = request == CONTROL_STOP;
	control_acknowledge(&run->control);
}

static bool is_file_complete(const struct record_session *run)
{
	const struct switch_conditions *when = &run->settings->switching;
	struct recorder_status status = recorder_status(run->recorder);

	return (when->size && status.samples &&
		status.bytes - status.supplement_bytes >= when->size) ||
	       (when->interval_ns && monotonic_now() - run->file_start_time >= when->interval_ns);
}

static struct error *switch_if_due(struct record_session *run, int woken_by)
{
	const bool is_complete = is_file_complete(run);
	const bool was_signalled = run->settings->switching.is_on && woken_by == SIGUSR2;

	if (has_triggers(run))
		triggers_end_round(&run->triggers,
				   recorder_status(run->recorder).losses.pressure.dropped, false);
	if (keeps_history(run) && is_complete) {
		fire(run, "--switch-output");
		run->file_start_time = monotonic_now();
	}
	if (keeps_history(run))
		return dump_if_due(run);
	if (!is_complete && !was_signalled && !run->triggers.marks.count)
		return NULL;
	TRY(end_file(run, true));
	if (BUILT_WITH(flight))
		triggers_rearm(&run->triggers);
	TRY(begin_file(run));
	return destination_commit(&run->destination);
}

static bool is_full(const struct record_session *run)
{
	if (!recorder_status(run->recorder).is_full)
		return false;
	if (!run->settings->quiet)
		terminal_say("stopping, since --max-size is reached");
	return true;
}

/* Gives what signals_wait() does. */
static int await_round(struct record_session *run)
{
	u64 deadline = apply_toggles(run);
	struct next_round next = recorder_next_round(run->recorder);

	if (keeps_history(run))
		deadline = MIN(deadline, flight_deadline(&run->flight));
	run->awaited.count = 0;
	vec_push(&run->awaited, run->control.fd);
	array_for_each(fd, next.fds, next.fd_count)
		vec_push(&run->awaited, *fd);

	int woken_by = signals_wait(&run->signals, run->awaited.items, run->awaited.count,
				    MIN(deadline, next.deadline));

	if (BUILT_WITH(flight) && woken_by == WAIT_READABLE)
		obey_control(run);
	return woken_by;
}

/* Having its glitch recorded must not cost the program its life. */
static void retire(struct record_session *run)
{
	const bool has_command = run->target.kind == TARGET_COMMAND;

	counters_set_enabled(&run->settings->event_list, false);
	if (!run->settings->quiet)
		terminal_say("that was the last dump that %s allows%s",
			     run->dumps == run->settings->flight.most_dumps ? "--dumps"
									    : "--max-size",
			     has_command ? "; the command goes on" : "");
	while (has_command && !run->stop_signal && !run->was_told_to_stop &&
	       !workload_reap(&run->workload, false)) {
		int woken_by = signals_wait(&run->signals, &run->control.fd, 1, NO_DEADLINE);

		if (signal_asks_to_stop(woken_by))
			run->stop_signal = woken_by;
		if (woken_by == WAIT_READABLE)
			obey_control(run);
	}
}

static struct error *record_until_done(struct record_session *run)
{
	for (run->start_time = monotonic_now();;) {
		int woken_by = await_round(run);

		if (keeps_history(run) && run->settings->switching.is_on && woken_by == SIGUSR2)
			fire(run, "SIGUSR2");
		if (signal_asks_to_stop(woken_by))
			run->stop_signal = woken_by;
		if (run->stop_signal || run->was_told_to_stop ||
		    workload_reap(&run->workload, false))
			return NULL;
		TRY(recorder_pump(run->recorder));
		if (recorder_status(run->recorder).target_ended || is_full(run))
			return NULL;
		TRY(switch_if_due(run, woken_by));
		if (keeps_history(run) && has_enough_dumps(run)) {
			retire(run);
			return NULL;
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
	       settings->recorder.watcher || settings->max_size || settings->switching.size ||
	       settings->switching.interval_ns;
}

struct error *raise_priority(unsigned priority)
{
	const struct sched_param wanted = { .sched_priority = (int)MIN(priority, INT32_MAX) };

	errno = pthread_setschedparam(pthread_self(), SCHED_FIFO, &wanted);
	return errno ? error_system("-r needs a priority from 1 to 99, and root or CAP_SYS_NICE")
		     : NULL;
}

static struct error *record(struct record_session *run, const char *const *command)
{
	struct record_settings *settings = run->settings;

	if (command)
		TRY(workload_prepare(&run->workload, command,
				     !strcmp(settings->output, STANDARD_OUTPUT)));
	TRY(target_resolve(&settings->target, run->workload.pid, &run->target));
	TRY(signals_hold(&run->signals));
	if (settings->priority)
		TRY(raise_priority(settings->priority));
	if (BUILT_WITH(flight) && settings->control)
		TRY(control_open(&run->control, settings->control));
	run->control.quiet = settings->quiet;
	if (has_triggers(run))
		TRY(prepare_triggers(run, command));
	settings->recorder.may_sleep_long = !needs_frequent_rounds(settings);
	TRY(recorder_open(&settings->event_list, &run->target, &settings->recorder,
			  &run->recorder));
	if (has_triggers(run))
		run->triggers.first_event = recorder_events(run->recorder)->all.items[0];
	if (settings->verbose)
		say_events(run);
	if (destination_is_stream(settings->output))
		signals_interrupt_every(OUTPUT_CHECK_NS);
	TRY(keeps_history(run) ? begin_flight(run) : begin_file(run));
	say_warnings(run);
	if (command)
		TRY(workload_start(&run->workload));
	/* Only now, so that a command that cannot start displaces no earlier recording. */
	TRY(destination_commit(&run->destination));
	TRY(record_until_done(run));
	if (keeps_history(run) && settings->switching.is_on && signal_is_waiting(SIGUSR2))
		fire(run, "SIGUSR2");
	stop_command(run);
	return keeps_history(run) ? end_flight(run) : end_file(run, false);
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
	struct record_session run = {
		settings, .destination = { -1, .gives_up = gives_up_on_reader, .context = &run },
		.control = NO_CONTROL
	};
	struct error *error = record(&run, command);

	recorder_close(run.recorder);
	if (BUILT_WITH(flight)) {
		flight_free(&run.flight);
		triggers_free(&run.triggers);
		control_close(&run.control);
		say_warnings(&run);
	}
	vec_free(&run.awaited);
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
