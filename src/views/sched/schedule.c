#include "views/sched/schedule.h"

#include "perfdata/joining.h"

static struct error *check_events(const struct schedule *schedule, bool power_will_do)
{
	const struct recording *recording = schedule->profile->recording;
	bool is_usable = false;

	vec_for_each(each, &recording->events) {
		const struct sched_event *event = &schedule->events[(*each)->index];
		u64 missing = ~(*each)->attr.sample_type & (SAMPLE_TIME | SAMPLE_CPU);

		if (event->kind == SCHED_EVENT_OTHER)
			continue;
		if (missing)
			return error_new("%s: the samples of %s have no %s", recording->path,
					 (*each)->name, missing & SAMPLE_TIME ? "time" : "CPU");
		if (event->kind < SCHED_EVENT_IDLE &&
		    (!event->own_tid.type.size || !event->other_tid.type.size))
			return error_new("%s: the format of %s has no fields for its threads' ids",
					 recording->path, (*each)->name);
		is_usable |= event->kind == SCHED_EVENT_SWITCH ||
			     (power_will_do && event->kind >= SCHED_EVENT_IDLE);
	}
	if (!is_usable)
		return error_new("%s: has no sched:sched_switch events; record with 'afar sched "
				 "record'",
				 recording->path);
	return NULL;
}

struct error *schedule_init(struct schedule *schedule, struct profile *profile, bool power_will_do)
{
	*schedule = (struct schedule){ .profile = profile, .events = sched_events_find(profile) };
	return check_events(schedule, power_will_do);
}

void schedule_free(struct schedule *schedule)
{
	free(schedule->events);
	sched_threads_free(&schedule->threads);
	vec_free(&schedule->cpus);
	vec_free(&schedule->gaps);
}

static inline void enter_state(struct schedule *schedule, struct sched_thread *thread,
			       enum thread_state state, u64 time)
{
	if (schedule->on_state && thread->state != THREAD_UNKNOWN && time > thread->since)
		schedule->on_state(schedule->context, thread, thread->since, time);
	thread->state = state;
	thread->since = MAX(thread->since, time);
}

/* Its state is known to have lasted until `time`, and no further. */
static void lose_track(struct schedule *schedule, struct sched_thread *thread, u64 time)
{
	if (thread->state == THREAD_RUNNING && schedule->cpus.items[thread->cpu].current == thread)
		schedule->cpus.items[thread->cpu].current = NULL;
	enter_state(schedule, thread, THREAD_UNKNOWN, time);
	thread->left_at = thread->ready_at = thread->migrated_at = 0;
	thread->left_in = 0;
}

/* Any thread that was off the CPUs may have run in a gap. */
static inline void catch_up(struct schedule *schedule, struct sched_thread *thread)
{
	if (likely(thread->gaps_seen == schedule->gaps.count))
		return;
	if (thread->state != THREAD_RUNNING)
		lose_track(schedule, thread, schedule->gaps.items[thread->gaps_seen].start);
	thread->gaps_seen = schedule->gaps.count;
}

static inline struct sched_thread *find_thread(struct schedule *schedule, struct sched_cpu *cpu,
					       s32 tid)
{
	if (unlikely(!cpu->idle))
		cpu->idle = sched_threads_add(&schedule->threads, 0);

	struct sched_thread *thread = tid ? sched_threads_find(&schedule->threads, tid) : cpu->idle;

	catch_up(schedule, thread);
	return thread;
}

/* Whatever a thread does on a CPU that has no events is not known. */
static inline void check_migration(struct schedule *schedule, struct sched_thread *thread)
{
	if (unlikely(thread->migrated_at) && !schedule->is_partial &&
	    thread->state != THREAD_RUNNING &&
	    (thread->migrated_to >= schedule->cpus.count ||
	     !schedule->cpus.items[thread->migrated_to].last_event))
		lose_track(schedule, thread, thread->migrated_at);
}

static inline void arrive(struct schedule *schedule, struct sched_thread *thread, u32 cpu, u64 time)
{
	struct sched_thread *displaced = schedule->cpus.items[cpu].current;

	check_migration(schedule, thread);

	u64 ready = thread->ready_at, migrated = thread->migrated_at;

	if (unlikely(displaced))
		lose_track(schedule, displaced, displaced->seen_at);
	if (unlikely(thread->state == THREAD_RUNNING))
		lose_track(schedule, thread, thread->seen_at);
	thread->arrival = (struct arrival){
		.time = time,
		.wait = thread->left_at && thread->left_at < time ? time - thread->left_at : 0,
		.delay = ready && ready < time ? time - ready : 0,
		.pre_migration =
			ready && ready < migrated && migrated < time ? migrated - ready : 0,
		.waited_in = thread->left_in,
		.has_delay = ready,
	};
	thread->ready_at = thread->migrated_at = 0;
	enter_state(schedule, thread, THREAD_RUNNING, time);
	thread->cpu = cpu;
	thread->seen_at = time;
	schedule->cpus.items[cpu].current = thread;
}

/*
 * No switch told of the thread's arrival, so what it did since it was last seen is not known.
 * Only if it was woken while this CPU was idle is it taken to have started at once: some kernels
 * record nothing that happens in the idle thread.
 */
static void arrive_unseen(struct schedule *schedule, struct sched_thread *thread, u32 number,
			  u64 time)
{
	struct sched_cpu *cpu = &schedule->cpus.items[number];
	bool woke_idle_cpu = cpu->switched_at && cpu->current == cpu->idle &&
			     thread->state == THREAD_RUNNABLE && thread->left_in != 'R';

	schedule->may_be_partial |= cpu->switched_at || thread->left_at;
	schedule->is_partial |= !!cpu->switched_at;
	schedule->unseen_arrivals += !!cpu->switched_at;
	if (woke_idle_cpu) {
		arrive(schedule, thread, number, MIN(time, MAX(cpu->switched_at, thread->since)));
		thread->arrival.has_delay = false;
		thread->arrival.delay = thread->arrival.pre_migration = 0;
		return;
	}
	if (thread->state != THREAD_RUNNING)
		lose_track(schedule, thread, thread->since);
	arrive(schedule, thread, number, time);
	thread->arrival = (struct arrival){ 0 };
}

/* An event shows that its thread is running. */
static inline struct sched_thread *find_running(struct schedule *schedule, u32 number, s32 tid,
						u64 time)
{
	struct sched_cpu *cpu = &schedule->cpus.items[number];
	struct sched_thread *thread = find_thread(schedule, cpu, tid);

	if (unlikely(thread != cpu->current))
		arrive_unseen(schedule, thread, number, time);
	thread->seen_at = time;
	return thread;
}

/*
 * A tracepoint has a name for the threads that the recorder knew nothing of. Where the recorder
 * counted threads in a namespace of its own, its names are of other threads than they seem.
 */
static inline void learn_name(struct schedule *schedule, struct sched_thread *thread,
			      const struct sched_event *event, const struct trace_field *field,
			      struct bytes raw)
{
	if (unlikely(!thread->name || schedule->has_foreign_tids) && field && thread->tid)
		sched_threads_rename(&schedule->threads, thread,
				     trace_field_bytes(event->format, field, raw));
}

static void learn_ids(struct schedule *schedule, struct sched_thread *thread,
		      const struct sample *sample)
{
	thread->was_sampled = true;
	/* Late in its exit a thread has no tid; outside the recorder's namespace it has none. */
	if (sample->tid <= 0 || !thread->tid)
		return;
	if (sample->tid == thread->tid)
		thread->pid = sample->pid;
	else
		schedule->has_foreign_tids = true;
	thread->label = NULL;
}

static inline void find_threads(struct schedule *schedule, const struct sched_event *event,
				const struct sample *sample, struct sched_step *step)
{
	s32 own = (s32)number_field_read(&event->own_tid, sample->raw);
	s32 other = (s32)number_field_read(&event->other_tid, sample->raw);

	step->thread = find_running(schedule, sample->cpu, own, sample->time);
	step->other = find_thread(schedule, &schedule->cpus.items[sample->cpu], other);
	if (unlikely(!step->thread->was_sampled))
		learn_ids(schedule, step->thread, sample);
	learn_name(schedule, step->thread, event, event->own_name, sample->raw);
	learn_name(schedule, step->other, event, event->other_name, sample->raw);
}

static inline enum thread_state state_after(char letter)
{
	switch (letter) {
	case 'R':
		return THREAD_RUNNABLE;
	case 'D':
		return THREAD_BLOCKED;
	case 'X':
	case 'Z':
		return THREAD_UNKNOWN;
	default:
		return THREAD_SLEEPING;
	}
}

static inline enum step_kind step_switch(struct schedule *schedule, struct sched_event *event,
					 const struct sample *sample, struct sched_step *step)
{
	struct sched_cpu *cpu = &schedule->cpus.items[sample->cpu];
	struct sched_thread *leaving = step->thread;

	leaving->left_in = state_letter_read(&event->states, sample->raw);
	leaving->left_at = sample->time;
	leaving->ready_at = leaving->left_in == 'R' ? sample->time : 0;
	leaving->migrated_at = 0;
	enter_state(schedule, leaving, state_after(leaving->left_in), sample->time);
	cpu->current = NULL;
	cpu->switched_at = sample->time;
	arrive(schedule, step->other, sample->cpu, sample->time);
	return STEP_SWITCH;
}

static inline enum step_kind step_wakeup(struct schedule *schedule, const struct sched_event *event,
					 const struct sample *sample, struct sched_step *step)
{
	struct sched_thread *woken = step->other;

	if (event->succeeded.type.size && !number_field_read(&event->succeeded, sample->raw))
		return STEP_NONE;
	step->in_interrupt = number_field_read(&event->flags, sample->raw) & INTERRUPT_FLAGS;
	/* Woken twice: it has run in between, on a CPU that was not recorded. */
	if (unlikely(woken->state == THREAD_RUNNABLE && woken->left_in != 'R'))
		lose_track(schedule, woken, woken->since);
	if (woken->state != THREAD_RUNNING && woken->state != THREAD_RUNNABLE) {
		woken->ready_at = sample->time;
		enter_state(schedule, woken, THREAD_RUNNABLE, sample->time);
	}
	return STEP_WAKEUP;
}

static enum step_kind step_migration(const struct sched_event *event, const struct sample *sample,
				     struct sched_step *step)
{
	step->from_cpu = (u32)number_field_read(&event->from_cpu, sample->raw);
	step->to_cpu = (u32)number_field_read(&event->cpu, sample->raw);
	step->other->migrated_at = sample->time;
	step->other->migrated_to = step->to_cpu;
	return STEP_MIGRATION;
}

static enum step_kind step_power(struct schedule *schedule, const struct sched_event *event,
				 const struct sample *sample, struct sched_step *step)
{
	u64 cpu = event->cpu.type.size ? number_field_read(&event->cpu, sample->raw) : sample->cpu;

	if (cpu >= MAX_SCHED_CPUS) {
		schedule->stray_events++;
		return STEP_NONE;
	}
	step->to_cpu = (u32)cpu;
	step->value = event->kind == SCHED_EVENT_IDLE_END
			      ? LEAVES_IDLE
			      : (u32)number_field_read(&event->value, sample->raw);
	return event->kind == SCHED_EVENT_FREQUENCY ? STEP_FREQUENCY : STEP_IDLE;
}

/* The kernel writes a LOST record once there is room again, so the gap lies before it. */
static enum step_kind step_loss(struct schedule *schedule, const struct sample *record,
				struct sched_step *step)
{
	struct lost_fields lost;

	if (!lost_decode(&record->record, record->event, &lost))
		return STEP_NONE;

	struct sched_cpu *cpu = vec_slot(&schedule->cpus, record->cpu);
	u64 start = MIN(cpu->last_event ?: schedule->first_time, record->time);

	if (cpu->current)
		lose_track(schedule, cpu->current, start);
	cpu->switched_at = 0;
	cpu->last_event = record->time;
	vec_push(&schedule->gaps, (struct sched_gap){ start, record->time, record->cpu });
	step->value = lost.count;
	return STEP_GAP;
}

/* A recording of some threads alone lacks the switches to them, but may have these records. */
static enum step_kind step_switch_record(struct schedule *schedule, const struct sample *record,
					 struct sched_step *step)
{
	struct switch_fields change;

	if (!switch_decode(&record->record, record->event, &change) || change.is_out ||
	    record->tid <= 0 || schedule->has_foreign_tids)
		return STEP_NONE;

	struct sched_cpu *cpu = vec_slot(&schedule->cpus, record->cpu);

	step->other = find_thread(schedule, cpu, record->tid);
	step->other->has_switch_records = true;
	if (step->other == cpu->current)
		return STEP_NONE;
	cpu->switched_at = cpu->last_event = record->time;
	schedule->last_time = MAX(schedule->last_time, record->time);
	schedule->is_partial = schedule->may_be_partial = true;
	arrive(schedule, step->other, record->cpu, record->time);
	return STEP_ARRIVAL;
}

/* A thread's own events end with this record, before its last switch. */
static void apply_exit(struct schedule *schedule, const struct sample *record)
{
	struct sched_thread *thread = vec_slot(&schedule->cpus, record->cpu)->current;

	if (!thread || thread->tid != record->tid || schedule->has_foreign_tids)
		return;
	thread->has_exited = true;
	thread->seen_at = record->time;
	schedule->last_time = MAX(schedule->last_time, record->time);
}

/* At the end, and where a gap between two files begins. */
static void end_all_states(struct schedule *schedule)
{
	vec_for_each(each, &schedule->threads.all) {
		struct sched_thread *thread = *each;

		catch_up(schedule, thread);
		check_migration(schedule, thread);

		bool is_state_sure =
			thread->state != THREAD_RUNNING ||
			(schedule_sees_leaving(schedule, thread) && !thread->has_exited);

		lose_track(schedule, thread, is_state_sure ? schedule->last_time : thread->seen_at);
	}
	vec_for_each(cpu, &schedule->cpus)
		cpu->switched_at = 0;
}

static enum step_kind step_record(struct schedule *schedule, const struct sample *record,
				  struct sched_step *step)
{
	u8 type = record->record.type;

	if (record_starts_gap(&record->record))
		end_all_states(schedule);
	if (type == RECORD_COMM || type == RECORD_FORK)
		sched_threads_apply(&schedule->threads, record);
	if (record->cpu >= MAX_SCHED_CPUS || !record->time)
		return STEP_NONE;
	if (type == RECORD_EXIT)
		apply_exit(schedule, record);
	if (type == RECORD_LOST)
		return step_loss(schedule, record, step);
	return type == RECORD_SWITCH ? step_switch_record(schedule, record, step) : STEP_NONE;
}

enum step_kind schedule_step(struct schedule *schedule, const struct sample *sample,
			     struct sched_step *step)
{
	if (unlikely(sample->record.type != RECORD_SAMPLE))
		return step_record(schedule, sample, step);

	struct sched_event *event = &schedule->events[sample->event->index];

	if (event->kind == SCHED_EVENT_OTHER)
		return STEP_NONE;
	if (unlikely(sample->cpu >= MAX_SCHED_CPUS || !sample->time)) {
		schedule->stray_events++;
		return STEP_NONE;
	}
	vec_slot(&schedule->cpus, sample->cpu)->last_event = sample->time;
	schedule->first_time = schedule->first_time ?: sample->time;
	schedule->last_time = MAX(schedule->last_time, sample->time);
	if (event->kind >= SCHED_EVENT_IDLE)
		return step_power(schedule, event, sample, step);
	find_threads(schedule, event, sample, step);
	if (event->kind == SCHED_EVENT_SWITCH)
		return step_switch(schedule, event, sample, step);
	if (event->kind == SCHED_EVENT_WAKEUP)
		return step_wakeup(schedule, event, sample, step);
	return step_migration(event, sample, step);
}

void schedule_finish(struct schedule *schedule)
{
	const struct profile *profile = schedule->profile;

	end_all_states(schedule);
	if (schedule->unseen_arrivals)
		warnings_add(profile->warnings,
			     "%s: lacks the switch to a thread %" PRIu64
			     " times, so the times before those runs are unknown or estimates; "
			     "record with -a or --switch-events",
			     profile->recording->path, schedule->unseen_arrivals);
	if (schedule->stray_events)
		warnings_add(profile->warnings,
			     "%s: skipped %" PRIu64 " events that have no time, or a CPU past %d",
			     profile->recording->path, schedule->stray_events, MAX_SCHED_CPUS - 1);
}
