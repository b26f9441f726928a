#include "cmd/record_presets.h"

#include "cmd/record.h"
#include "record/machine.h"
#include "sys/tracefs.h"

struct preset_settings {
	struct record_settings record;
	bool power_only, tasks_only;
};

struct error *preset_add_if_present(struct record_settings *settings, const char *system,
				    const char *name, const char *terms, unsigned *count)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE char *folder = NULL;
	AUTO_FREE tracepoint_list matches = { 0 };

	TRY(tracefs_find(&folder));
	tracefs_match(folder, system, name, &arena, &matches);

	bool is_present = matches.count;

	*count += is_present;
	return is_present ? event_list_add(&settings->event_list,
					   arena_printf(&arena, "%s:%s%s", system, name, terms))
			  : NULL;
}

struct error *preset_add_scheduler(struct record_settings *settings)
{
	unsigned wakings = 0, others = 0;

	TRY(event_list_add(&settings->event_list, "sched:sched_switch"));
	TRY(preset_add_if_present(settings, "sched", "sched_waking", "", &wakings));
	if (!wakings)
		TRY(event_list_add(&settings->event_list, "sched:sched_wakeup"));
	TRY(preset_add_if_present(settings, "sched", "sched_wakeup_new", "", &others));
	return preset_add_if_present(settings, "sched", "sched_migrate_task", "", &others);
}

void preset_settle_target(struct record_settings *settings)
{
	struct target_options *target = &settings->target;

	target->all_cpus &= !target->pids && !target->tids && !target->user;
	/* A task's own events do not include the switches to it. */
	settings->recorder.sampling.switches |= !target->all_cpus;
}

static struct error *prepare_sched(struct record_settings *settings)
{
	preset_settle_target(settings);
	return preset_add_scheduler(settings);
}

static struct error *add_power_events(struct record_settings *settings, unsigned *count)
{
	TRY(preset_add_if_present(settings, "power", "cpu_idle", "", count));
	return preset_add_if_present(settings, "power", "cpu_frequency", "", count);
}

static struct error *prepare_timechart(struct record_settings *record)
{
	const struct preset_settings *settings = (const struct preset_settings *)record;
	unsigned power_events = 0;

	if (settings->power_only && settings->tasks_only)
		return error_new("-P and -T exclude each other");
	preset_settle_target(record);
	if (settings->power_only && !record->target.all_cpus)
		return error_new("-P needs whole CPUs, and not some tasks");
	if (!settings->power_only)
		TRY(preset_add_scheduler(record));
	if (!settings->tasks_only && record->target.all_cpus)
		TRY(add_power_events(record, &power_events));
	if (settings->power_only && !power_events)
		return error_new("this kernel has neither power:cpu_idle nor power:cpu_frequency");
	return NULL;
}

static struct error *add_raw_calls(struct record_settings *settings, const char *name,
				   const char *terms, const char *filter, unsigned *count)
{
	const unsigned before = *count;

	TRY(preset_add_if_present(settings, "raw_syscalls", name, terms, count));
	return *count > before ? event_list_add_filter(&settings->event_list, filter) : NULL;
}

static struct error *add_compat_futex_calls(struct record_settings *settings, unsigned *count)
{
	CLEANUP(buffer_free) struct buffer filter = { 0 };

	if (!machine_arch())
		return NULL;
	for (const u16 *number = machine_arch()->compat_futex_numbers; *number; number++)
		buffer_printf(&filter, "%sid == %u", filter.size ? " || " : "", *number);
	if (!filter.size)
		return NULL;
	TRY(add_raw_calls(settings, "sys_enter", "", buffer_text(&filter), count));
	return add_raw_calls(settings, "sys_exit", "/call-graph=no/", buffer_text(&filter), count);
}

/* A 32-bit kernel has a futex call for each size of time_t. */
static struct error *prepare_lock(struct record_settings *settings)
{
	static const char *const calls[][2] = {
		{ "sys_enter_futex", "sys_exit_futex" },
		{ "sys_enter_futex_time32", "sys_exit_futex_time32" },
		{ "sys_enter_futex_time64", "sys_exit_futex_time64" },
	};
	struct call_graph *graph = &settings->recorder.sampling.call_graph;
	const bool only_raw = machine_arch() && machine_arch()->has_only_raw_calls;
	unsigned user_events = 0, raw_events = 0, kernel_events = 0;

	/* Few builds of libc keep frame pointers. */
	if (graph->mode == CALL_GRAPH_NONE)
		graph->mode = CALL_GRAPH_UNWIND;
	for (size_t i = 0; !only_raw && i < ARRAY_SIZE(calls); i++) {
		TRY(preset_add_if_present(settings, "syscalls", calls[i][0], "", &user_events));
		TRY(preset_add_if_present(settings, "syscalls", calls[i][1], "/call-graph=no/",
					  &user_events));
	}
	TRY(add_compat_futex_calls(settings, only_raw ? &user_events : &raw_events));
	TRY(preset_add_if_present(settings, "lock", "contention_begin", "/call-graph=fp/",
				  &kernel_events));
	TRY(preset_add_if_present(settings, "lock", "contention_end", "/call-graph=no/",
				  &kernel_events));
	if (!user_events && !kernel_events)
		return error_new("this kernel traces no locks: user locks need "
				 "CONFIG_FTRACE_SYSCALLS, and its own Linux 5.19");
	if (!user_events || !kernel_events)
		warnings_add(settings->recorder.warnings, "%s",
			     user_events
				     ? "only user locks are recorded: the kernel's need Linux 5.19"
				     : "only kernel locks are recorded: user locks need a kernel "
				       "with CONFIG_FTRACE_SYSCALLS");
	return NULL;
}

static struct error *run_sched_record(int argc, char **argv, int *status)
{
	struct record_settings settings = { .target.all_cpus = true };

	return record_as(&sched_record_command, &settings, prepare_sched, argc, argv, status);
}

static struct error *run_timechart_record(int argc, char **argv, int *status)
{
	struct preset_settings settings = { .record.target.all_cpus = true };

	return record_as(&timechart_record_command, &settings.record, prepare_timechart, argc, argv,
			 status);
}

static struct error *run_lock_record(int argc, char **argv, int *status)
{
	struct record_settings settings = { 0 };

	return record_as(&lock_record_command, &settings, prepare_lock, argc, argv, status);
}

const struct command sched_record_command = {
	.name = "record",
	.title = "sched record",
	.summary = "Record the scheduler's events on all CPUs, or with --no-all-cpus a command's",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.options = record_options,
	.options_come_first = true,
	.run = run_sched_record,
};

static const struct option timechart_options[] = {
	{ OPTION_FLAG, 'P', "power-only", offsetof(struct preset_settings, power_only), NULL,
	  "Record only idle states and frequencies" },
	{ OPTION_FLAG, 'T', "tasks-only", offsetof(struct preset_settings, tasks_only), NULL,
	  "Record only the scheduler's events" },
	{ OPTION_FLAG, 'g', "callchain", offsetof(struct preset_settings, record.wants_call_graph),
	  NULL, "Record stacks, for 'sched timehist' and 'report'" },
	{ OPTION_MISSING, 'I', "io-only" },
	{ OPTION_GROUP, .group = record_options },
	{ 0 },
};

const struct command timechart_record_command = {
	.name = "record",
	.title = "timechart record",
	.summary = "Record the scheduler's events, idle states and frequencies of all CPUs",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.options = timechart_options,
	.options_come_first = true,
	.run = run_timechart_record,
};

const struct command lock_record_command = {
	.name = "record",
	.title = "lock record",
	.summary = "Record waits on user and kernel locks, with their stacks",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.options = record_options,
	.options_come_first = true,
	.run = run_lock_record,
};
