/* Decides from a recording's events whether, and from which, time off the CPU is derived. */
#include "profile/off_cpu.h"

#define SOFTWARE_CONTEXT_SWITCHES 3
#define NEEDED_FIELDS (SAMPLE_TID | SAMPLE_TIME)

static bool is_software(const struct event *event, u64 config)
{
	return event->attr.type == EVENT_SOFTWARE && event->attr.config == config;
}

static bool has_stacks(const struct event *event)
{
	return event && event->attr.sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER);
}

static void consider(const struct profile *profile, const struct event *event,
		     struct off_cpu_plan *plan)
{
	const struct trace_format *sched_switch =
		profile_tracepoint_named(profile, event, "sched", "sched_switch");
	const struct event_attr *attr = &event->attr;

	if ((attr->sample_type & NEEDED_FIELDS) != NEEDED_FIELDS)
		return;
	plan->has_switch_records |=
		attr->flags & ATTR_CONTEXT_SWITCH && attr->flags & ATTR_SAMPLE_ID_ALL;
	if (sched_switch || is_software(event, SOFTWARE_CONTEXT_SWITCHES)) {
		bool samples_all = !(attr->flags & ATTR_FREQ) && attr->sample_period == 1;

		if ((samples_all || sched_switch) && !has_stacks(plan->leaving)) {
			plan->leaving = event;
			plan->sched_switch = sched_switch;
		}
	} else if (!plan->on_cpu && attr_samples_by_interrupt(attr)) {
		plan->on_cpu = event;
	}
}

static const struct event *add_event(struct recording *recording, const struct off_cpu_plan *plan)
{
	struct event *event = ARENA_NEW(&recording->arena, struct event);
	const struct event *model = plan->leaving ?: recording->events.items[0];

	*event = (struct event){
		.index = (u32)recording->events.count,
		.name = plan->is_wall ? "wall-time" : "offcpu-time",
		/* Like task-clock, it counts a thread's nanoseconds. */
		.attr = { EVENT_SOFTWARE, ATTR_SMALLEST_SIZE, SOFTWARE_TASK_CLOCK, 1,
			  NEEDED_FIELDS | SAMPLE_IP | SAMPLE_PERIOD | SAMPLE_CALLCHAIN |
				  (model->attr.sample_type & SAMPLE_CPU) },
		.big_endian = recording->big_endian,
		.named_by_recording = true,
		.is_derived = true,
		.leader = event,
		.group_size = 1,
	};
	event->layout = attr_layout(&event->attr);
	vec_push(&recording->events, event);
	return event;
}

/* Without the right to sample the kernel, `record --off-cpu` gets only switch records. */
static bool was_asked_of_recorder(const struct recording *recording)
{
	vec_for_each(word, &recording->command_line) {
		if (!strcmp(*word, "--off-cpu"))
			return recording->attachments.version;
		if (!strcmp(*word, "--"))
			break;
	}
	return false;
}

static bool is_wanted(const struct profile *profile, const struct off_cpu_plan *plan)
{
	enum off_cpu_choice choice = profile->options.off_cpu;

	if (choice == OFF_CPU_ALWAYS || choice == OFF_CPU_NEVER || plan->is_wall)
		return choice != OFF_CPU_NEVER;
	if (plan->has_switch_records && was_asked_of_recorder(profile->recording))
		return true;
	if (!has_stacks(plan->leaving))
		return false;
	return plan->sched_switch ? choice == OFF_CPU_IF_POSSIBLE : plan->has_switch_records;
}

struct error *off_cpu_plan(struct profile *profile)
{
	struct recording *recording = profile->recording;
	const struct profile_options *options = &profile->options;
	struct off_cpu_plan plan = { .is_wall = options->wall };

	if (options->wall && options->off_cpu == OFF_CPU_NEVER)
		return error_new("--wall needs the time off the CPU; add --off-cpu");
	if (options->wall && options->filter.cores.kind)
		return error_new("--wall follows threads over all cores, so it excludes --cputype");
	vec_for_each(event, &recording->events)
		consider(profile, *event, &plan);
	if (!is_wanted(profile, &plan))
		return NULL;
	if (!plan.sched_switch && !plan.has_switch_records)
		return error_new("%s: does not tell when threads were off the CPU; record with "
				 "--off-cpu",
				 recording->path);
	if (recording->events.count == MAX_EVENTS)
		return error_new("%s: has too many events to add one for time off the CPU",
				 recording->path);
	if (!has_stacks(plan.leaving))
		warnings_add(profile->warnings,
			     "%s: has no stacks of threads leaving the CPU; they need 'record "
			     "--off-cpu' and a kernel.perf_event_paranoid below 2",
			     recording->path);
	plan.event = add_event(recording, &plan);
	profile->off_cpu = arena_copy(&recording->arena, &plan, sizeof(plan));
	return NULL;
}
