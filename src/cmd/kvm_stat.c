/* afar kvm stat report and afar kvm stat live: why guests stopped. */
#include <time.h>

#include "base/names.h"
#include "base/text.h"
#include "cli/guest_options.h"
#include "cmd/kvm.h"
#include "cmd/record.h"
#include "record/live/live_source.h"
#include "sys/clock.h"
#include "sys/signals.h"
#include "views/kvm/exits.h"

#define SHORTEST_DISPLAY 0.01
#define LONGEST_DISPLAY 86400.0
#define REPORT(name) offsetof(struct exit_report_settings, name)
#define LIVE(name) offsetof(struct exit_session, name)

struct exit_report_settings {
	struct reading_settings reading;
	struct exit_options exits;
};

struct exit_session {
	struct exit_options options;
	struct target_options target_options;
	struct live_options live;
	double display;
	unsigned iterations;

	struct warnings warnings;
	struct event_list event_list;
	struct target target;
	struct held_signals signals;
	struct live_source source;
	struct exits *exits;
	struct pass pass;
	u64 lost;
};

static struct error *parse_kind(void *field, const char *value)
{
	static const char *const names[] = { [EXITS_BY_REASON] = "vmexit",
					     [EXITS_BY_MMIO] = "mmio",
					     [EXITS_BY_PORT] = "ioport",
					     NULL };

	if (!is_among(value, names))
		return error_new("'%s' is none of vmexit, mmio and ioport", value);
	*(enum exit_kind *)field = name_index(value, names);
	return NULL;
}

static struct error *parse_order(void *field, const char *value)
{
	static const char *const names[] = { [EXITS_BY_COUNT] = "sample",
					     [EXITS_BY_NAME] = "ev_name",
					     [EXITS_BY_TOTAL_TIME] = "time",
					     [EXITS_BY_LONGEST] = "max_t",
					     [EXITS_BY_SHORTEST] = "min_t",
					     [EXITS_BY_MEAN] = "mean_t",
					     NULL };
	const char *name = is_among(value, NAMES("percent_sample", "percent_time"))
				   ? strchr(value, '_') + 1
				   : value;

	if (!is_among(name, names))
		return error_new("'%s' is none of sample, time, max_t, min_t, mean_t and ev_name",
				 value);
	*(enum exit_order *)field = name_index(name, names);
	return NULL;
}

static struct error *parse_vcpu(void *field, const char *value)
{
	struct exit_options *options = field;
	u64 number = 0;

	options->has_vcpu = strcmp(value, "-1");
	if (options->has_vcpu && (!text_to_u64(value, &number) || number > INT32_MAX))
		return error_new("'%s' is not the number of a virtual CPU", value);
	options->vcpu = (u32)number;
	return NULL;
}

static struct error *parse_duration(void *field, const char *value)
{
	u64 microseconds;

	if (!text_to_u64(value, &microseconds) || microseconds > UINT64_MAX / 1000)
		return error_new("'%s' is not a number of microseconds", value);
	*(u64 *)field = microseconds * 1000;
	return NULL;
}

static const struct option table_options[] = {
	{ OPTION_CALL, 0, "event", offsetof(struct exit_options, kind), "KIND",
	  "One row for each reason (vmexit, the default), address (mmio) or x86 port (ioport)",
	  .call = parse_kind },
	{ OPTION_CALL, 'k', "key", offsetof(struct exit_options, order), "KEY",
	  "Order by sample (the default), time, max_t, min_t, mean_t or ev_name",
	  .call = parse_order },
	{ OPTION_CALL, 0, "vcpu", 0, "N", "Only this virtual CPU of each guest (x86)",
	  .call = parse_vcpu },
	{ OPTION_CALL, 0, "duration", offsetof(struct exit_options, long_exit_time), "MICROSECONDS",
	  "List each exit that takes longer, but for those of an idle guest",
	  .call = parse_duration },
	{ 0 },
};

static struct error *accept_stdio(void *field UNUSED, const char *value UNUSED)
{
	return NULL;
}

static const struct option report_options[] = {
	{ OPTION_GROUP, .offset = REPORT(exits), .group = table_options },
	{ OPTION_STRING, 'p', "pid", REPORT(reading.profile.filter.pids), "LIST",
	  "Only the guests of these processes" },
	{ OPTION_STRING, 't', "tid", REPORT(reading.profile.filter.tids), "LIST",
	  "Only the virtual CPUs of these threads" },
	{ OPTION_CALL, 0, "stdio", 0, NULL, "Print text (the default)", .call = accept_stdio },
	{ OPTION_GROUP, .offset = REPORT(reading), .group = input_options },
	{ OPTION_GROUP, .offset = REPORT(reading.profile.guests), .group = guest_side_options },
	{ 0 },
};

static struct error *run_report(int argc, char **argv, int *status UNUSED)
{
	struct exit_report_settings settings = {
		.reading.profile = { .off_cpu = OFF_CPU_NEVER, .guests = GUESTS_BY_DEFAULT }
	};
	CLEANUP(reading_close) struct reading reading = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct pass pass;

	TRY(options_parse(&kvm_stat_report_command, argc, argv, &settings, NULL));
	TRY(guest_options_settle(&settings.reading));
	TRY(reading_open(&reading, &settings.reading));
	settings.exits.pids = settings.reading.profile.filter.pids;

	struct exits *exits = exits_new(&settings.exits);
	struct error *error =
		exits_pass(exits, reading.profile, &pass) ?: profile_run(reading.profile, &pass);

	exits_print(exits, true, &text);
	exits_free(exits);
	TRY(error);
	terminal_start_pager();
	return terminal_write(&text);
}

const struct command kvm_stat_report_command = {
	.name = "report",
	.title = "kvm stat report",
	.summary = "Show the exits in a recording, by their cause",
	.usage = "[OPTIONS]",
	.options = report_options,
	.run = run_report,
};

static const struct option live_options[] = {
	{ OPTION_GROUP, .offset = LIVE(options), .group = table_options },
	{ OPTION_STRING, 'p', "pid", LIVE(target_options.pids), "LIST",
	  "Only the guests of these processes" },
	{ OPTION_STRING, 't', "tid", LIVE(target_options.tids), "LIST",
	  "Only the virtual CPUs of these threads" },
	{ OPTION_FLAG, 'a', "all-cpus", LIVE(target_options.all_cpus), NULL,
	  "All guests (the default)" },
	{ OPTION_DOUBLE, 'd', "display", LIVE(display), "SECONDS",
	  "The time that each table covers (default: 1)" },
	{ OPTION_UNSIGNED, 0, "iterations", LIVE(iterations), "N", "Stop after N tables" },
	{ OPTION_CALL, 'm', "mmap-pages", LIVE(live.recorder.ring_size), "SIZE",
	  "The kernel's buffer for each CPU, in pages or as a size such as 8M",
	  .call = parse_ring_size_option },
	{ OPTION_MISSING, 0, "proc-map-timeout" },
	{ OPTION_MISSING, 'v', "verbose" },
	{ 0 },
};

static void session_free(struct exit_session *session)
{
	exits_free(session->exits);
	live_source_close(&session->source);
	signals_release(&session->signals);
	terminal_say_warnings(&session->warnings);
	warnings_free(&session->warnings);
	target_free(&session->target);
	event_list_free(&session->event_list);
}

static struct error *read_until_due(struct exit_session *session, bool *is_last)
{
	struct live_source *source = &session->source;
	const int fd = recorder_fd(source->recorder);
	u64 due = monotonic_now() + (u64)(session->display * NS_PER_SECOND);

	for (u64 now; !*is_last && (now = monotonic_now()) < due;) {
		int event = signals_wait(&session->signals, &fd, 1,
					 MIN(due, now + RECORDER_PUMP_INTERVAL));

		*is_last = signal_asks_to_stop(event) ||
			   recorder_status(source->recorder).target_ended;
		TRY(live_source_read(source, &session->pass, *is_last));
	}
	return NULL;
}

static struct error *show(struct exit_session *session, bool is_last)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	u64 lost = live_source_lost(&session->source);
	time_t now = time(NULL);
	struct tm local;

	if (terminal_can_redraw())
		buffer_string(&text, CLEAR_SCREEN);
	if (localtime_r(&now, &local))
		buffer_printf(&text, "%02d:%02d:%02d\n", local.tm_hour, local.tm_min, local.tm_sec);
	exits_print(session->exits, is_last, &text);
	if (lost > session->lost)
		buffer_printf(&text, "Lost events: %" PRIu64 "\n\n", lost - session->lost);
	session->lost = lost;
	return terminal_write(&text);
}

static struct error *show_until_done(struct exit_session *session)
{
	struct live_source *source = &session->source;
	bool is_last = false;

	for (u64 shown = 1; !is_last; shown++) {
		if (live_source_is_full(source))
			TRY(live_source_renew(source));
		TRY(exits_pass(session->exits, source->profile, &session->pass));
		TRY(read_until_due(session, &is_last));
		is_last |= shown == session->iterations;
		TRY(show(session, is_last));
	}
	return NULL;
}

static struct error *run_live(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(session_free) struct exit_session session = { .display = 1 };

	TRY(options_parse(&kvm_stat_live_command, argc, argv, &session, NULL));
	if (!(session.display >= SHORTEST_DISPLAY && session.display <= LONGEST_DISPLAY))
		return error_new("-d takes from %g to %g seconds", SHORTEST_DISPLAY,
				 LONGEST_DISPLAY);
	session.options.pids = session.target_options.pids;
	session.live.recorder.warnings = &session.warnings;
	session.live.profile.off_cpu = OFF_CPU_NEVER;
	session.exits = exits_new(&session.options);
	TRY(kvm_add_exit_events(&session.event_list));
	TRY(target_resolve(&session.target_options, 0, &session.target));
	TRY(signals_hold(&session.signals));
	TRY(live_source_open(&session.source, &session.event_list, &session.target, &session.live));
	return show_until_done(&session);
}

const struct command kvm_stat_live_command = {
	.name = "live",
	.title = "kvm stat live",
	.summary = "Show the exits as they happen, in a table that is printed again and again",
	.usage = "[OPTIONS]",
	.options = live_options,
	.run = run_live,
};
