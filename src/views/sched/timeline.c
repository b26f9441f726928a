#include "views/sched/timeline.h"

/* Spans are merged as they come, at this many to a pixel of the time so far or more. */
#define GRAINS_PER_PIXEL 2

static const struct time_range forever = { 0, UINT64_MAX };
static const time_range_list all_time = { (struct time_range *)&forever, 1 };

/* The last span, if what lasts from `start` to `end` is to be merged with it. Else NULL. */
static inline struct span *span_to_join(const span_list *spans, u64 start, u64 end, u64 grain)
{
	struct span *last = spans->count ? &vec_last(spans) : NULL;

	return last && last->end - last->start < grain && end - start < grain &&
			       start - last->end < grain
		       ? last
		       : NULL;
}

void spans_add(span_list *spans, const struct span *span, u64 grain)
{
	struct span *last = span_to_join(spans, span->start, span->end, grain);

	if (!last) {
		vec_push(spans, *span);
		return;
	}
	if (last->level != span->level) {
		double old = (double)last->in_state[THREAD_RUNNING];
		double added = (double)span->in_state[THREAD_RUNNING];

		last->level = (last->level * old + span->level * added) / (old + added);
	}
	for (int state = 0; state < THREAD_STATE_COUNT; state++)
		last->in_state[state] += span->in_state[state];
	last->end = span->end;
	last->is_mixed = true;
}

/* What spans_add() does, for the millions of stretches that have one state and no level. */
static inline struct span *add_stretch(span_list *spans, enum thread_state state, u64 start,
				       u64 end, u64 grain)
{
	struct span *span = span_to_join(spans, start, end, grain);

	if (likely(span)) {
		span->is_mixed = true;
	} else {
		span = vec_add(spans);
		span->start = start;
	}
	span->in_state[state] += end - start;
	span->end = end;
	return span;
}

static inline u64 chart_start(const struct timeline *timeline)
{
	return MAX(timeline->start, timeline->schedule->first_time);
}

static inline u64 grain_at(const struct timeline *timeline, u64 time)
{
	return (time - MIN(time, chart_start(timeline))) >> timeline->grain_shift;
}

/* Gives the part of a stretch that lies in one range of --time, if there is any. */
static inline bool cut_to(const struct time_range *range, u64 start, u64 end, u64 *from, u64 *to)
{
	*from = MAX(start, range->first);
	*to = MIN(end, range->last);
	return *from < *to;
}

static inline void add_to_thread(struct timeline *timeline, struct thread_track *track,
				 enum thread_state state, u64 start, u64 end)
{
	u64 from, to;

	vec_for_each(range, timeline->times) {
		if (!cut_to(range, start, end, &from, &to))
			continue;
		track->in_state[state] += to - from;
		add_stretch(&track->spans, state, from, to, grain_at(timeline, to));
	}
	track->known_until = end;
}

/* Without a `thread` the stretch is unknown. */
static inline void add_to_cpu(struct timeline *timeline, struct cpu_track *track,
			      struct sched_thread *thread, u64 start, u64 end)
{
	u64 from, to;

	vec_for_each(range, timeline->times) {
		if (!cut_to(range, start, end, &from, &to))
			continue;

		struct span *span =
			add_stretch(&track->work, thread ? THREAD_RUNNING : THREAD_UNKNOWN, from,
				    to, grain_at(timeline, to));

		if (thread && !span->is_mixed)
			span->owner = sched_thread_label(&timeline->schedule->threads, thread);
	}
}

static inline void fill_with_unknown(struct timeline *timeline, struct cpu_track *track, u64 end)
{
	u64 start = track->known_until ?: timeline->schedule->first_time;

	if (unlikely(start < end) && start)
		add_to_cpu(timeline, track, NULL, start, end);
}

/* What lies between two known states, of a thread or of a CPU, was not recorded. */
static void add_state(void *context, struct sched_thread *thread, u64 start, u64 end)
{
	struct timeline *timeline = context;

	if (thread->tid) {
		struct thread_track *track = vec_slot(&timeline->threads, thread->index);

		if (unlikely(track->known_until < start) && track->known_until)
			add_to_thread(timeline, track, THREAD_UNKNOWN, track->known_until, start);
		add_to_thread(timeline, track, thread->state, start, end);
	}
	if (thread->state != THREAD_RUNNING)
		return;

	struct cpu_track *track = vec_slot(&timeline->cpus, thread->cpu);

	fill_with_unknown(timeline, track, start);
	if (thread->tid)
		add_to_cpu(timeline, track, thread, start, end);
	track->known_until = end;
}

static void end_level(const struct timeline *timeline, struct level_track *track, u64 time)
{
	vec_for_each(range, timeline->times) {
		struct span span = { .level = (double)track->level };

		if (!track->since || !cut_to(range, track->since, time, &span.start, &span.end))
			continue;
		span.in_state[THREAD_RUNNING] = span.end - span.start;
		spans_add(&track->spans, &span, grain_at(timeline, span.end));
		track->highest = MAX(track->highest, track->level);
	}
	track->since = 0;
}

static void change_level(struct timeline *timeline, enum step_kind kind,
			 const struct sched_step *step, u64 time)
{
	struct cpu_track *cpu = vec_slot(&timeline->cpus, step->to_cpu);
	struct level_track *track = kind == STEP_IDLE ? &cpu->idle : &cpu->frequency;

	end_level(timeline, track, time);
	if (kind == STEP_FREQUENCY || step->value != LEAVES_IDLE) {
		track->since = time;
		track->level = step->value;
	}
}

static void add_gap(struct timeline *timeline, const struct sched_gap *gap)
{
	struct cpu_track *cpu = vec_slot(&timeline->cpus, gap->cpu);

	end_level(timeline, &cpu->idle, gap->start);
	end_level(timeline, &cpu->frequency, gap->start);
}

static inline void add_wakeup(struct timeline *timeline, const struct sched_step *step, u64 time)
{
	struct thread_track *track = vec_slot(&timeline->threads, step->other->index);
	const struct sched_thread *waker = step->in_interrupt ? step->other : step->thread;

	if (time - track->last_wakeup < grain_at(timeline, time) ||
	    !time_ranges_contain(timeline->times, time))
		return;
	track->last_wakeup = time;
	vec_push(&timeline->wakeups, (struct wakeup){ time, waker->index, step->other->index });
}

static void follow_batch(void *context, struct batch *batch)
{
	struct timeline *timeline = context;

	array_for_each(sample, batch->samples, batch->count) {
		struct sched_step step;
		enum step_kind kind = schedule_step(timeline->schedule, sample, &step);

		if (kind == STEP_WAKEUP)
			add_wakeup(timeline, &step, sample->time);
		else if (kind == STEP_IDLE || kind == STEP_FREQUENCY)
			change_level(timeline, kind, &step, sample->time);
		else if (kind == STEP_GAP)
			add_gap(timeline, &vec_last(&timeline->schedule->gaps));
	}
}

struct error *timeline_build(struct timeline *timeline, struct schedule *schedule, u32 pixels)
{
	const time_range_list *times = filter_times(schedule->profile->filter);
	struct pass pass = { .needs = SCHEDULE_NEEDS, .follow = follow_batch, .context = timeline };

	*timeline = (struct timeline){ schedule, times->count ? times : &all_time };
	timeline->start = timeline->times->items[0].first;
	while (BIT(timeline->grain_shift) < (u64)pixels * GRAINS_PER_PIXEL)
		timeline->grain_shift++;
	schedule->on_state = add_state;
	schedule->context = timeline;
	TRY(profile_run(schedule->profile, &pass));
	schedule_finish(schedule);
	if (schedule->cpus.count)
		vec_slot(&timeline->cpus, schedule->cpus.count - 1);
	vec_for_each(cpu, &timeline->cpus) {
		fill_with_unknown(timeline, cpu, schedule->last_time);
		end_level(timeline, &cpu->idle, schedule->last_time);
		end_level(timeline, &cpu->frequency, schedule->last_time);
	}
	timeline->start = chart_start(timeline);
	timeline->end = MIN(vec_last(timeline->times).last, schedule->last_time);
	if (timeline->start >= timeline->end)
		return error_new("%s: has no stretch of scheduler or power events to draw%s",
				 schedule->profile->recording->path,
				 times->count ? " within --time" : "");
	return NULL;
}

void timeline_free(struct timeline *timeline)
{
	vec_for_each(track, &timeline->threads)
		vec_free(&track->spans);
	vec_for_each(cpu, &timeline->cpus) {
		vec_free(&cpu->work);
		vec_free(&cpu->idle.spans);
		vec_free(&cpu->frequency.spans);
	}
	vec_free(&timeline->threads);
	vec_free(&timeline->cpus);
	vec_free(&timeline->wakeups);
}
