#include "views/sched/events.h"

static const struct tracepoint {
	const char *system, *name;
	enum sched_event_kind kind;
	/* Kernels that have both report the same thing twice, and this one does it better. */
	const char *successor;
} tracepoints[] = {
	{ "sched", "sched_switch", SCHED_EVENT_SWITCH },
	{ "sched", "sched_waking", SCHED_EVENT_WAKEUP },
	{ "sched", "sched_wakeup", SCHED_EVENT_WAKEUP, "sched_waking" },
	{ "sched", "sched_wakeup_new", SCHED_EVENT_WAKEUP },
	{ "sched", "sched_migrate_task", SCHED_EVENT_MIGRATION },
	{ "power", "cpu_idle", SCHED_EVENT_IDLE },
	{ "power", "power_start", SCHED_EVENT_IDLE, "cpu_idle" },
	{ "power", "power_end", SCHED_EVENT_IDLE_END, "cpu_idle" },
	{ "power", "cpu_frequency", SCHED_EVENT_FREQUENCY },
	{ "power", "power_frequency", SCHED_EVENT_FREQUENCY, "cpu_frequency" },
};

static bool is_recorded(const struct profile *profile, const char *system, const char *name)
{
	vec_for_each(event, &profile->recording->events) {
		if (profile_tracepoint_named(profile, *event, system, name))
			return true;
	}
	return false;
}

static struct sched_event describe(const struct trace_format *format, enum sched_event_kind kind)
{
	bool is_switch = kind == SCHED_EVENT_SWITCH;

	return (struct sched_event){
		.kind = kind,
		.format = format,
		.own_tid = number_field_named(format, is_switch ? "prev_pid" : "common_pid"),
		.other_tid = number_field_named(format, is_switch ? "next_pid" : "pid"),
		.own_name = trace_format_field(format, "prev_comm"),
		.other_name = trace_format_field(format, is_switch ? "next_comm" : "comm"),
		.flags = number_field_named(format, "common_flags"),
		.priority = number_field_named(format, "prev_prio"),
		.succeeded = number_field_named(format, "success"),
		.from_cpu = number_field_named(format, "orig_cpu"),
		.cpu = number_field_named(format,
					  kind == SCHED_EVENT_MIGRATION ? "dest_cpu" : "cpu_id"),
		.value = number_field_named(format, "state"),
		.states = state_letters_of(format),
	};
}

struct sched_event *sched_events_find(const struct profile *profile)
{
	struct sched_event *events = xcalloc(profile->recording->events.count, sizeof(*events));

	vec_for_each(event, &profile->recording->events) {
		array_for_each(wanted, tracepoints, ARRAY_SIZE(tracepoints)) {
			const struct trace_format *format = profile_tracepoint_named(
				profile, *event, wanted->system, wanted->name);

			if (format && !(wanted->successor &&
					is_recorded(profile, wanted->system, wanted->successor)))
				events[(*event)->index] = describe(format, wanted->kind);
		}
	}
	return events;
}
