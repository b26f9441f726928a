#include "profile/off_cpu.h"

#include "perfdata/joining.h"

/* A thread can still be sampled for a moment after it has begun to leave its CPU. */
#define LONGEST_LEAVING 50000 /* ns */
#define MOST_CPUS 8192

enum off_cpu_activity {
	ACTIVITY_RUNNING,
	ACTIVITY_BLOCKED,
	ACTIVITY_PREEMPTED,
	ACTIVITY_LOST,
	ACTIVITY_UNKNOWN,
	ACTIVITY_EXITED
};

static const char *const marker_names[] = { "[running]", "[blocked]", "[preempted]", "[lost]" };

struct off_cpu_thread {
	enum off_cpu_activity activity;
	u64 since;
	u64 unsampled; /* time on a CPU that no sample has stood for yet */
	size_t gaps_seen;
	bool awaits_switch_record;
	struct sample latest;     /* for who it is, and where */
	VEC(struct frame) frames; /* with which it left */
};

struct off_cpu {
	struct profile *profile;
	const struct off_cpu_plan *plan;
	unsigned needs;
	u32 max_stack;
	struct frame markers[ARRAY_SIZE(marker_names)];
	struct state_letters states;
	struct number_field next_tid;
	u8 record[64]; /* for every sample: a header, and fields that are all zero */

	struct map by_tid;
	VEC(struct off_cpu_thread *) threads;
	VEC(u64) gap_starts;
	VEC(u64) last_on_cpu;
	u64 now, unseen_returns;
	struct resolved *resolved, rewritten;
};

/* A derived sample has no addresses to look up, and may outlive its thread's memory. */
static const struct address_space no_memory = { BIT(41), BIT(41) };

static struct frame make_marker(struct profile *profile, const char *name)
{
	const struct dso wanted = { .kind = DSO_KERNEL_SYMBOL, .path = name, .size = 1 };
	const struct location *location = location_table_intern(
		profile->location_table, dsos_intern(&profile->dsos, &wanted), 0, false);

	location_symbolize(profile->location_table, location);
	return (struct frame){ 0, location };
}

bool off_cpu_is_marker(const struct dso *dso)
{
	for (size_t i = 0; dso->kind == DSO_KERNEL_SYMBOL && i < ARRAY_SIZE(marker_names); i++)
		if (!strcmp(dso->path, marker_names[i]))
			return true;
	return false;
}

struct off_cpu *off_cpu_new(struct profile *profile, const struct pass *pass)
{
	struct off_cpu *stage = NEW(struct off_cpu);
	const struct off_cpu_plan *plan = profile->off_cpu;

	stage->profile = profile;
	stage->plan = plan;
	stage->needs = pass->needs;
	stage->max_stack = MIN(pass->max_stack ?: DEFAULT_MAX_STACK, LARGEST_MAX_STACK);
	for (size_t i = 0; i < ARRAY_SIZE(marker_names); i++)
		stage->markers[i] = make_marker(profile, marker_names[i]);
	if (plan->sched_switch) {
		stage->states = state_letters_of(plan->sched_switch);
		stage->next_tid = number_field_named(plan->sched_switch, "next_pid");
	}
	store_u32(stage->record, RECORD_SAMPLE, plan->event->big_endian);
	store_u16(stage->record + 4, CPU_MODE_KERNEL, plan->event->big_endian);
	store_u16(stage->record + 6, sizeof(stage->record), plan->event->big_endian);
	return stage;
}

void off_cpu_free(struct off_cpu *stage)
{
	if (!stage)
		return;
	vec_for_each(thread, &stage->threads) {
		vec_free(&(*thread)->frames);
		free(*thread);
	}
	vec_free(&stage->threads);
	map_free(&stage->by_tid);
	vec_free(&stage->gap_starts);
	vec_free(&stage->last_on_cpu);
	resolved_free(&stage->rewritten);
	free(stage);
}

/* Hands on a copy without frames, or gives NULL if the filter leaves the thread out. */
static struct sample *hand_on(struct off_cpu *stage, const struct sample *sample)
{
	bool hidden = sample->hidden || !filter_shows_thread(stage->profile->filter, sample->pid,
							     sample->tid, sample->comm);

	if (hidden && !(stage->needs & NEED_HIDDEN))
		return NULL;
	vec_push(&stage->rewritten.samples, *sample);
	vec_last(&stage->rewritten.samples).hidden = hidden;
	vec_last(&stage->rewritten.samples).frame_count = 0;
	return &vec_last(&stage->rewritten.samples);
}

static void add_frames(struct off_cpu *stage, struct sample *sample, const struct frame *frames,
		       size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (sample->frame_count == stage->max_stack) {
			sample->stack_end = STACK_DEPTH_LIMIT;
			return;
		}
		vec_push(&stage->rewritten.frames, frames[i]);
		sample->frame_count++;
	}
}

static struct sample *hand_on_whole(struct off_cpu *stage, const struct sample *sample)
{
	struct sample *copy = filter_admits(stage->profile->filter, sample->time, sample->cpu)
				      ? hand_on(stage, sample)
				      : NULL;

	if (copy)
		add_frames(stage, copy, sample->frames, sample->frame_count);
	return copy;
}

static void derive(struct off_cpu *stage, struct off_cpu_thread *thread,
		   enum off_cpu_activity activity, u64 end, u64 length)
{
	const struct event *event = stage->plan->event;
	struct sample *sample = length ? hand_on(stage, &thread->latest) : NULL;
	bool has_stack = activity == ACTIVITY_BLOCKED || activity == ACTIVITY_PREEMPTED;

	if (length && !sample)
		filter_tally_sample(stage->profile->filter,
				    &(struct sample){ .event = event,
						      .period = length,
						      .pid = thread->latest.pid,
						      .tid = thread->latest.tid,
						      .cpu = NO_CPU,
						      .comm = thread->latest.comm });
	if (!sample)
		return;
	sample->record = (struct record){ end,
					  stage->record,
					  sample->record.offset,
					  sizeof(stage->record),
					  (u16)event->index,
					  RECORD_SAMPLE,
					  sample->record.file };
	sample->event = event;
	sample->time = end;
	sample->period = length;
	sample->mode = CPU_MODE_KERNEL;
	sample->ip = stage->markers[activity];
	sample->raw = (struct bytes){ 0 };
	sample->user_space = sample->kernel_space = &no_memory;
	if (!has_stack || !thread->frames.count)
		sample->stack_end = STACK_NOT_UNWOUND;
	if (!(stage->needs & NEED_STACKS))
		return;
	add_frames(stage, sample, &sample->ip, 1);
	add_frames(stage, sample, thread->frames.items, has_stack ? thread->frames.count : 0);
	/* These frames come from an earlier batch, which may not have been symbolized yet. */
	for (size_t i = 0; has_stack && i < thread->frames.count; i++) {
		if (!once_is_done(&thread->frames.items[i].location->named))
			resolved_add_unnamed(stage->resolved, thread->frames.items[i].location);
	}
}

/* Accounts for what the thread was doing until `time`. */
static void change_activity(struct off_cpu *stage, struct off_cpu_thread *thread,
			    enum off_cpu_activity activity, u64 time)
{
	const struct filter *filter = stage->profile->filter;
	u64 end = time, length = 0;

	if (thread->activity < ACTIVITY_UNKNOWN) {
		u64 within = time_ranges_overlap(filter_times(filter), thread->since, &end);

		length = filter_admits(filter, 0, thread->latest.cpu) ? within : 0;
		if (thread->activity != ACTIVITY_RUNNING || stage->plan->is_wall) {
			filter_tally(filter, stage->plan->event, FILTER_TIME,
				     time - MIN(time, thread->since) - within);
			filter_tally(filter, stage->plan->event, FILTER_CPU, within - length);
		}
	}
	if (thread->activity == ACTIVITY_RUNNING)
		thread->unsampled += length;
	else
		derive(stage, thread, thread->activity, end, length);
	thread->activity = activity;
	thread->since = MAX(thread->since, time);
	thread->awaits_switch_record = false;
}

static bool is_away(const struct off_cpu_thread *thread)
{
	return thread->activity == ACTIVITY_BLOCKED || thread->activity == ACTIVITY_PREEMPTED;
}

/* The thread may have come and gone while records were lost. */
static void catch_up(struct off_cpu *stage, struct off_cpu_thread *thread)
{
	if (thread->gaps_seen < stage->gap_starts.count && thread->activity < ACTIVITY_LOST)
		change_activity(stage, thread,
				is_away(thread) || stage->plan->is_wall ? ACTIVITY_LOST
									: ACTIVITY_UNKNOWN,
				stage->gap_starts.items[thread->gaps_seen]);
	thread->gaps_seen = stage->gap_starts.count;
}

/* The thread that a sample or record is of. NULL for the idle one and for those that have ended. */
static struct off_cpu_thread *thread_of(struct off_cpu *stage, const struct sample *sample)
{
	if (sample->tid <= 0)
		return NULL;

	struct off_cpu_thread *thread = map_get(&stage->by_tid, (u32)sample->tid);

	if (!thread || thread->latest.task != sample->task) {
		thread = NEW(struct off_cpu_thread);
		*thread = (struct off_cpu_thread){ ACTIVITY_UNKNOWN, .latest = *sample };
		map_put(&stage->by_tid, (u32)sample->tid, thread);
		vec_push(&stage->threads, thread);
	}
	catch_up(stage, thread);
	return thread->activity == ACTIVITY_EXITED ? NULL : thread;
}

/* `sample` shows that the thread is running, as it has been since `time` at least. */
static void mark_running(struct off_cpu *stage, struct off_cpu_thread *thread,
			 const struct sample *sample, u64 time)
{
	/* The record of the thread's return to a CPU is missing; if one is due, it was lost. */
	if (is_away(thread) && stage->plan->has_switch_records)
		thread->activity = ACTIVITY_LOST;
	else if (is_away(thread))
		stage->unseen_returns++;
	if (thread->activity != ACTIVITY_RUNNING)
		change_activity(stage, thread, ACTIVITY_RUNNING, time);
	thread->latest = *sample;
}

static void finish_thread(struct off_cpu *stage, struct off_cpu_thread *thread, u64 time)
{
	change_activity(stage, thread, ACTIVITY_EXITED, time);
	if (stage->plan->is_wall)
		derive(stage, thread, ACTIVITY_RUNNING, time, thread->unsampled);
	thread->unsampled = 0;
	vec_free(&thread->frames);
}

static void leave(struct off_cpu *stage, struct off_cpu_thread *thread, const struct sample *sample,
		  bool is_preempted)
{
	mark_running(stage, thread, sample, sample->time);
	change_activity(stage, thread, is_preempted ? ACTIVITY_PREEMPTED : ACTIVITY_BLOCKED,
			sample->time);
	thread->frames.count = 0;
	for (u32 i = 0; i < sample->frame_count; i++)
		vec_push(&thread->frames, sample->frames[i]);
}

static void take_leaving_sample(struct off_cpu *stage, const struct sample *sample)
{
	struct off_cpu_thread *thread = thread_of(stage, sample);
	char state = stage->plan->sched_switch ? state_letter_read(&stage->states, sample->raw) : 0;

	if (thread) {
		leave(stage, thread, sample, state == 'R');
		thread->awaits_switch_record = true;
		if (state == 'X' || state == 'Z')
			finish_thread(stage, thread, sample->time);
	}
	if (stage->plan->has_switch_records)
		return;
	thread = map_get(&stage->by_tid, (u32)number_field_read(&stage->next_tid, sample->raw));
	if (thread && thread->activity != ACTIVITY_EXITED) {
		catch_up(stage, thread);
		change_activity(stage, thread, ACTIVITY_RUNNING, sample->time);
	}
}

static void take_switch_record(struct off_cpu *stage, const struct sample *record)
{
	struct off_cpu_thread *thread = thread_of(stage, record);
	struct switch_fields change;

	if (!thread || !switch_decode(&record->record, record->event, &change))
		return;
	if (!change.is_out) {
		change_activity(stage, thread, ACTIVITY_RUNNING, record->time);
		thread->latest = *record;
	} else if (!thread->awaits_switch_record) {
		leave(stage, thread, record, change.is_preemption);
	} else if (change.is_preemption) {
		thread->activity = ACTIVITY_PREEMPTED;
	}
	thread->awaits_switch_record = false;
}

/* The time that a sample stands for, where no switch has told of it. */
static u64 nominal_length(const struct sample *sample)
{
	const struct event_attr *attr = &sample->event->attr;

	if (attr->type == EVENT_SOFTWARE)
		return sample->period;
	return attr->flags & ATTR_FREQ && attr->sample_period ? NS_PER_SECOND / attr->sample_period
							      : 0;
}

/* An on-CPU sample weighs the time for which its thread has run since its last sample. */
static void take_running_sample(struct off_cpu *stage, const struct sample *sample)
{
	struct off_cpu_thread *thread = thread_of(stage, sample);

	if (!thread || (is_away(thread) && sample->time - thread->since < LONGEST_LEAVING))
		return;
	mark_running(stage, thread, sample,
		     sample->time - MIN(sample->time, nominal_length(sample)));
	change_activity(stage, thread, ACTIVITY_RUNNING, sample->time);

	struct sample *copy =
		stage->plan->is_wall && thread->unsampled ? hand_on_whole(stage, sample) : NULL;

	if (copy) {
		copy->event = stage->plan->event;
		copy->period = thread->unsampled;
		thread->unsampled = 0;
	}
}

static void take_sample(struct off_cpu *stage, const struct sample *sample)
{
	const struct off_cpu_plan *plan = stage->plan;

	if (sample->event == plan->leaving)
		take_leaving_sample(stage, sample);
	else if (plan->on_cpu &&
		 filter_cores(stage->profile->filter)->by_index[sample->event->index].first ==
			 plan->on_cpu->index)
		take_running_sample(stage, sample);
	/* A sample of context-switches was taken only for its stack. */
	if (!plan->is_wall && (sample->event != plan->leaving || plan->sched_switch) &&
	    !hand_on_whole(stage, sample)) {
		struct sample dropped = *sample;

		dropped.ip.location = NULL; /* it has no name yet */
		filter_tally_sample(stage->profile->filter, &dropped);
	}
}

static void take_exec(struct off_cpu *stage, const struct sample *record)
{
	struct off_cpu_thread *thread = map_get(&stage->by_tid, (u32)record->tid);

	/* A thread that calls exec takes over the tid of its leader, which has exited. */
	if (thread && thread->activity == ACTIVITY_EXITED)
		thread->activity = ACTIVITY_UNKNOWN;
	if ((thread = thread_of(stage, record)))
		mark_running(stage, thread, record, record->time);
}

static void take_exit(struct off_cpu *stage, const struct sample *record)
{
	struct task_fields exit;
	struct off_cpu_thread *thread = task_decode(&record->record, record->event, &exit)
						? map_get(&stage->by_tid, (u32)exit.tid)
						: NULL;

	if (!thread || thread->activity == ACTIVITY_EXITED)
		return;
	catch_up(stage, thread);
	mark_running(stage, thread, &thread->latest, record->time);
	finish_thread(stage, thread, record->time);
}

static void finish_threads(struct off_cpu *stage, u64 end)
{
	vec_for_each(thread, &stage->threads) {
		catch_up(stage, *thread);
		finish_thread(stage, *thread, end);
	}
	map_free(&stage->by_tid);
}

static void take_record(struct off_cpu *stage, const struct sample *record)
{
	u8 type = record->time ? record->record.type : 0;

	if (type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE)
		take_switch_record(stage, record);
	else if (type == RECORD_EXIT)
		take_exit(stage, record);
	else if (type == RECORD_COMM &&
		 record_misc(&record->record, record->event->big_endian) & MISC_COMM_EXEC)
		take_exec(stage, record);
	else if (record_ends_file(&record->record))
		finish_threads(stage, record->time); /* the next file tells of its own waits */
	else if (type == RECORD_LOST)
		vec_push(&stage->gap_starts, record->cpu < stage->last_on_cpu.count
						     ? stage->last_on_cpu.items[record->cpu]
						     : 0);
	if (stage->needs & NEED_RECORDS)
		vec_push(&stage->rewritten.samples, *record);
}

static void finish_all(struct off_cpu *stage)
{
	const struct recording *recording = stage->profile->recording;

	finish_threads(stage, MAX(stage->now, recording_end_time(recording)));
	if (stage->unseen_returns)
		warnings_add(
			stage->profile->warnings,
			"%s: lacks a thread's return to the CPU %" PRIu64
			" times, so those absences last until its next sample and may be too long; "
			"record with --switch-events or -a",
			recording->path, stage->unseen_returns);
}

void off_cpu_rewrite(struct off_cpu *stage, struct resolved *resolved, bool is_last)
{
	struct resolved *rewritten = &stage->rewritten;

	stage->resolved = resolved;
	rewritten->samples.count = rewritten->frames.count = 0;
	vec_for_each(sample, &resolved->samples) {
		if (sample->record.type == RECORD_SAMPLE)
			take_sample(stage, sample);
		else
			take_record(stage, sample);
		stage->now = MAX(stage->now, sample->time);
		if (sample->cpu < MOST_CPUS && sample->time)
			*vec_slot(&stage->last_on_cpu, sample->cpu) = sample->time;
	}
	if (is_last)
		finish_all(stage);

	struct resolved old = *resolved;

	resolved->samples = rewritten->samples;
	resolved->frames = rewritten->frames;
	rewritten->samples = old.samples;
	rewritten->frames = old.frames;
	resolved_point_at_frames(resolved);
}
