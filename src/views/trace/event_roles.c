#include "views/trace/event_roles.h"

#include "base/text.h"
#include "base/wildcard.h"
#include "record/syscalls/syscall_events.h"
#include "views/trace/sample_text.h"

/* "sched:sched_switch" also answers to its name without the system, and to patterns for either. */
static bool fits(const struct event *event, const char *pattern)
{
	const char *colon = strchr(event->name, ':');

	return pattern && (wildcard_matches(pattern, event->name) ||
			   (colon && wildcard_matches(pattern, colon + 1)));
}

static bool is_named(const struct event *event, const string_list *patterns)
{
	if (!patterns)
		return true;
	vec_for_each(pattern, patterns)
		if (fits(event, *pattern))
			return true;
	return false;
}

/* A call's own tracepoint tells paths, but is listed too if the user recorded it. */
static bool serves_tracker(const struct profile *profile, const struct syscall_tracker *tracker,
			   const struct event *event)
{
	return syscall_tracker_reads(tracker, event) &&
	       (strcmp(profile_trace_format(profile, event)->system, "syscalls") ||
		starts_with(event->name, PATH_EVENT_PREFIX));
}

static struct event_role role_of(const struct profile *profile,
				 const struct syscall_tracker *tracker,
				 const struct trace_options *options, const struct event *event)
{
	const struct trace_format *runtime =
		profile_tracepoint_named(profile, event, "sched", "sched_stat_runtime");
	struct event_role role = { .switches_on = fits(event, options->switch_on),
				   .switches_off = fits(event, options->switch_off),
				   .fault = fault_kind_of(event) };
	bool is_dummy = event->attr.type == EVENT_SOFTWARE && event->attr.config == SOFTWARE_DUMMY;

	if (runtime && options->runtimes) {
		role.runtime = number_field_named(runtime, "runtime");
		role.runner = number_field_named(runtime, "pid");
	} else if (role.switches_on || role.switches_off) {
		role.is_listed = options->shows_switches;
	} else if (role.fault && options->faults) {
		role.is_listed = role.fault & options->faults;
	} else {
		role.is_listed = !is_dummy && !serves_tracker(profile, tracker, event) &&
				 is_named(event, options->events);
	}
	return role;
}

static struct error *check_recorded(const struct recording *recording, const char *pattern)
{
	vec_for_each(event, &recording->events)
		if (!pattern || fits(*event, pattern))
			return NULL;
	return error_new("'%s' is neither a system call nor an event of this recording", pattern);
}

/* Its thread may have left one call and entered the next on a CPU that was not recorded. */
static void warn_of_missing_cpus(const struct profile *profile)
{
	const struct recording *recording = profile->recording;

	vec_for_each(word, &recording->command_line) {
		if (!strcmp(*word, "--"))
			return;
		if ((starts_with(*word, "-C") || starts_with(*word, "--cpu")) &&
		    recording->events.items[0]->ids.count < recording->cpus_online)
			warnings_add(profile->warnings,
				     "%s was recorded with -C, so durations are right only for "
				     "threads that are pinned to those CPUs",
				     recording->path);
	}
}

static struct error *check_asked(const struct profile *profile,
				 const struct syscall_tracker *tracker,
				 const struct trace_options *options,
				 const struct event_roles *roles)
{
	const struct recording *recording = profile->recording;
	bool has_calls = syscall_tracker_has_calls(tracker), has_runtimes = false,
	     has_stacks = false;
	bool lists_others = false;
	unsigned faults = 0;

	vec_for_each(event, &recording->events) {
		const struct event_role *role = &roles->by_index.items[(*event)->index];

		faults |= role->fault;
		has_runtimes |= role->runtime.type.size != 0;
		has_stacks |= ((*event)->attr.sample_type & SAMPLE_CALLCHAIN) != 0;
		lists_others |= role->is_listed;
	}
	for (size_t i = 0; options->events && i < options->events->count; i++)
		TRY(check_recorded(recording, options->events->items[i]));
	TRY(check_recorded(recording, options->switch_on));
	TRY(check_recorded(recording, options->switch_off));
	if (options->faults & ~faults)
		return error_new("it lacks the page faults that -F asks for; record with --pf");
	if (options->runtimes && !has_runtimes)
		return error_new("--sched needs the event sched:sched_stat_runtime");
	if ((options->min_stack || options->max_stack || options->kernel_stacks) && !has_stacks)
		return error_new("it has no stacks; record with --call-graph");
	if (!has_calls && !options->no_calls &&
	    (!lists_others || !options->lists || call_choice_is_made(&options->calls)))
		return error_new("it has no system calls; record with 'afar trace record'");
	if (options->expects_paths && !syscall_tracker_has_paths(tracker))
		warnings_add(profile->warnings, NO_PATHS_WARNING);
	if (has_calls)
		warn_of_missing_cpus(profile);
	return NULL;
}

struct error *event_roles_find(const struct profile *profile, const struct syscall_tracker *tracker,
			       const struct trace_options *options, struct event_roles *roles)
{
	vec_for_each(event, &profile->recording->events) {
		struct event_role role = role_of(profile, tracker, options, *event);

		*vec_slot(&roles->by_index, (*event)->index) = role;
		roles->need_names |=
			options->lists &&
			(role.is_listed || (*event)->attr.sample_type & SAMPLE_CALLCHAIN);
	}
	return error_wrap(check_asked(profile, tracker, options, roles), "%s",
			  profile->recording->path);
}
