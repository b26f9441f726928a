#include "views/activity/activity.h"

#include "base/sort.h"
#include "profile/timing/span_reader.h"

/* A wake-up's span is shown already, as a runnable stretch. */
#define SHOWN_SPANS (ALL_SPAN_KINDS & ~(1u << SPAN_WAKEUP))

struct placed_span {
	struct stretch stretch;
	u32 owner; /* the index of a thread, or the number of a CPU */
	bool is_of_cpu;
};

struct span_gatherer {
	struct activity *activity;
	struct span_reader *reader;
	VEC(struct placed_span) spans;
	VEC(u64) last_event; /* by CPU */
	struct buffer label;
};

static const struct time_range all_time = { 0, UINT64_MAX };

static const struct filter *filter_of(const struct activity *activity)
{
	return activity->set->profile->filter;
}

/* False once there is no room. The first item that finds none sets the end of everything. */
static bool takes_item(struct activity *activity, u64 start, u64 now)
{
	if (++activity->counted == activity->limit)
		activity->cut_at = MIN(activity->cut_at, now);
	return start < activity->cut_at;
}

/* Stretches that touch become one. */
static void extend(stretch_list *list, u64 start, u64 end)
{
	if (list->count && start <= vec_last(list).end)
		vec_last(list).end = MAX(vec_last(list).end, end);
	else if (start < end)
		vec_push(list, (struct stretch){ start, end });
}

static bool shows_thread(const struct activity *activity, const struct sched_thread *thread)
{
	return filter_shows_thread(filter_of(activity),
				   thread->pid == -1 ? thread->tid : thread->pid, thread->tid,
				   sched_thread_name(thread));
}

static void add_stretch(struct activity *activity, const struct sched_thread *thread, u64 start,
			u64 end)
{
	struct thread_activity *row = vec_slot(&activity->threads, thread->index);
	struct stretch stretch = { start, end, thread->state };

	if (thread->state == THREAD_RUNNING) {
		if (!filter_admits(filter_of(activity), start, thread->cpu))
			return;
		stretch.detail = (s32)thread->cpu;
	} else if (thread->state == THREAD_RUNNABLE) {
		stretch.detail = row->woken_at != thread->since ? WAKER_NONE
				 : start == thread->since       ? row->waker
								: WAKER_UNKNOWN;
	}
	if (start >= activity->cut_at)
		return;
	if (thread->state == THREAD_RUNNING)
		extend(&vec_slot(&activity->cpus, thread->cpu)->known, start, end);
	if (thread->tid && takes_item(activity, start, end))
		vec_push(&row->states, stretch);
}

static void add_state(void *context, struct sched_thread *thread, u64 start, u64 end)
{
	struct activity *activity = context;
	const time_range_list *times = filter_times(filter_of(activity));

	if (thread->tid && !shows_thread(activity, thread))
		return;
	array_for_each(range, times->count ? times->items : &all_time, MAX(times->count, 1))
		if (MAX(start, range->first) < MIN(end, range->last))
			add_stretch(activity, thread, MAX(start, range->first),
				    MIN(end, range->last));
}

static void note_wakeup(struct activity *activity, const struct sched_step *step, u64 time)
{
	struct thread_activity *row = vec_slot(&activity->threads, step->other->index);

	if (step->other->ready_at != time)
		return;
	row->woken_at = time;
	row->waker = step->in_interrupt || !step->thread->tid ? WAKER_INTERRUPT
							      : (s32)step->thread->index;
}

static void follow_batch(void *context, struct batch *batch)
{
	struct activity *activity = context;

	array_for_each(sample, batch->samples, batch->count) {
		struct sched_step step;

		if (schedule_step(&activity->schedule, sample, &step) == STEP_WAKEUP)
			note_wakeup(activity, &step, sample->time);
	}
}

static void register_life(struct activity *activity, struct thread_activity *row)
{
	row->earlier_life = (u32)(uintptr_t)map_get(&activity->latest_life, (u32)row->tid);
	map_put(&activity->latest_life, (u32)row->tid, (void *)(uintptr_t)(row->index + 1));
}

static void name_threads(struct activity *activity)
{
	const struct schedule *schedule = &activity->schedule;

	vec_for_each(each, &schedule->threads.all) {
		const struct sched_thread *thread = *each;
		struct thread_activity *row = vec_slot(&activity->threads, thread->index);

		row->pid = thread->pid == -1 ? thread->tid : thread->pid;
		row->tid = thread->tid;
		row->name = sched_thread_name(thread);
		row->index = thread->index;
		if (!schedule_followed(schedule, thread))
			vec_keep(stretch, &row->states, stretch->state == THREAD_RUNNING);
		/* With foreign tids, a sample's tid is not that of the same thread here. */
		if (row->states.count && !schedule->has_foreign_tids)
			register_life(activity, row);
	}
}

static void add_loss(struct activity *activity, struct sched_gap gap)
{
	if (filter_admits(filter_of(activity), gap.start, gap.cpu) ||
	    filter_admits(filter_of(activity), gap.end, gap.cpu))
		extend(&vec_slot(&activity->cpus, gap.cpu)->lost, gap.start, gap.end);
}

static struct error *read_states(struct activity *activity)
{
	struct schedule *schedule = &activity->schedule;
	struct pass pass = { .needs = SCHEDULE_NEEDS, .follow = follow_batch, .context = activity };

	if (!succeeded(schedule_init(schedule, activity->set->profile, false)))
		return NULL;
	schedule->on_state = add_state;
	schedule->context = activity;
	TRY(profile_run(schedule->profile, &pass));
	schedule_finish(schedule);
	name_threads(activity);
	vec_for_each(gap, &schedule->gaps)
		add_loss(activity, *gap);
	return NULL;
}

/* The life that a tid had at `time`. One that the scheduler did not tell of gets a new row. */
static struct thread_activity *find_thread(struct activity *activity, s32 pid, s32 tid,
					   const char *name, u64 time)
{
	u32 life = (u32)(uintptr_t)map_get(&activity->latest_life, (u32)tid);
	struct thread_activity *row;

	if (!life) {
		row = vec_add(&activity->threads);
		*row = (struct thread_activity){ pid, tid, name, (u32)activity->threads.count - 1 };
		register_life(activity, row);
		return row;
	}
	row = &activity->threads.items[life - 1];
	while (row->earlier_life && time < row->states.items[0].start)
		row = &activity->threads.items[row->earlier_life - 1];
	if (!row->states.count)
		row->name = name;
	return row;
}

static void take_span(void *context, const struct named_span *span)
{
	struct span_gatherer *gatherer = context;
	struct activity *activity = gatherer->activity;
	const struct filter *filter = filter_of(activity);
	const s32 pid = span->pid == -1 ? span->tid : span->pid;
	struct placed_span placed = { { span->start, span->end }, span->cpu };

	placed.is_of_cpu = span->kind == SPAN_IRQ || span->kind == SPAN_SOFTIRQ || span->tid <= 0;
	if (!filter_admits(filter, span->start, span->cpu) ||
	    !filter_admits(filter, span->end, span->cpu) ||
	    !filter_shows_thread(filter, pid, span->tid, span->thread_name) ||
	    (placed.is_of_cpu && span->cpu >= MAX_SCHED_CPUS) ||
	    !takes_item(activity, span->start, span->end))
		return;
	if (!placed.is_of_cpu) {
		const char *name = interner_string(&activity->names, span->thread_name);

		placed.owner = find_thread(activity, pid, span->tid, name, span->start)->index;
	}
	gatherer->label.size = 0;
	buffer_string(&gatherer->label, span_kind_name(span->kind));
	buffer_char(&gatherer->label, ' ');
	buffer_string(&gatherer->label, span->name);
	placed.stretch.detail =
		(s32)interner_add(&activity->labels, gatherer->label.data, gatherer->label.size);
	vec_push(&gatherer->spans, placed);
}

/* Without the scheduler's events, no other pass tells where spans may be missing. */
static void watch_for_loss(struct span_gatherer *gatherer, const struct sample *sample)
{
	u64 *last_event = vec_slot(&gatherer->last_event, sample->cpu);

	if (sample->record.type == RECORD_LOST)
		add_loss(gatherer->activity,
			 (struct sched_gap){ *last_event, sample->time, sample->cpu });
	if (sample->record.type == RECORD_LOST || sample->record.type == RECORD_SAMPLE)
		*last_event = sample->time;
}

static struct error *gather_spans(void *context, struct batch *batch)
{
	struct span_gatherer *gatherer = context;

	array_for_each(sample, batch->samples, batch->count) {
		span_reader_follow(gatherer->reader, batch, sample);
		if (!gatherer->activity->schedule.on_state && sample->cpu < MAX_SCHED_CPUS)
			watch_for_loss(gatherer, sample);
	}
	return NULL;
}

/* In the first lane that is free. Spans come by their starts, so a call lies above its callees. */
static void add_to_lanes(lane_list *lanes, const struct stretch *span)
{
	size_t lane = 0;

	while (lane < lanes->count && vec_last(&lanes->items[lane]).end > span->start)
		lane++;

	stretch_list *list = vec_slot(lanes, lane);

	vec_push(list, *span);
}

static void span_gatherer_free(struct span_gatherer *gatherer)
{
	span_reader_free(&gatherer->reader);
	vec_free(&gatherer->spans);
	vec_free(&gatherer->last_event);
	buffer_free(&gatherer->label);
}

static struct error *read_spans(struct activity *activity)
{
	struct profile *profile = activity->set->profile;
	CLEANUP(span_gatherer_free) struct span_gatherer gatherer = { activity };
	struct pass pass = { .work = gather_spans, .sequential = true, .context = &gatherer };
	struct error *unpaired =
		span_reader_new(profile, SHOWN_SPANS, take_span, &gatherer, &gatherer.reader);

	if (unpaired) {
		warnings_add(profile->warnings, "%s; the timeline has no spans", unpaired->message);
		error_free(unpaired);
		return NULL;
	}
	if (!span_reader_kinds(gatherer.reader))
		return NULL;
	activity->counted = 0;
	pass.needs = span_reader_needs(gatherer.reader);
	TRY(profile_run(profile, &pass));
	span_reader_finish(gatherer.reader);
	vec_sort_by_key(&gatherer.spans);
	vec_for_each(span, &gatherer.spans)
		add_to_lanes(span->is_of_cpu ? &vec_slot(&activity->cpus, span->owner)->lanes
					     : &activity->threads.items[span->owner].lanes,
			     &span->stretch);
	return NULL;
}

/* A tracepoint's own address is always the same, so without a stack its sample tells nothing. */
static bool tells_place(const struct event *event)
{
	return !event->is_derived &&
	       (event->attr.type != EVENT_TRACEPOINT ||
		event->attr.sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER));
}

static void add_samples(struct activity *activity)
{
	const struct stack_set *set = activity->set;

	activity->counted = 0;
	vec_for_each(sample, &set->samples) {
		const struct weighted_stack *stack = &set->stacks.items[sample->stack];
		const struct named_thread *thread = &set->threads.items[stack->thread];

		if (thread->tid <= 0 || !tells_place(stack_set_event(set, stack->event)) ||
		    !takes_item(activity, sample->time, sample->time))
			continue;

		struct thread_activity *row =
			find_thread(activity, thread->pid, thread->tid, thread->name, sample->time);

		vec_push(&row->samples, *sample);
	}
}

static void add_triggers(struct activity *activity)
{
	const struct attachments *attachments = &activity->set->profile->recording->attachments;
	struct attachment_walk walk = { 0 };

	for (struct trigger_mark mark; trigger_marks_next(attachments, &walk, &mark);)
		if (mark.time < activity->cut_at &&
		    time_ranges_contain(filter_times(filter_of(activity)), mark.time))
			vec_push(&activity->triggers, mark);
}

static void cover(struct activity *activity, u64 start, u64 end)
{
	activity->start = MIN(activity->start, start);
	activity->end = MAX(activity->end, end);
}

/* Applies the limit, which may have come down since the list was made. */
static void settle_stretches(struct activity *activity, stretch_list *list)
{
	while (list->count && vec_last(list).start >= activity->cut_at)
		list->count--;
	if (!list->count)
		return;
	vec_last(list).end = MIN(vec_last(list).end, activity->cut_at);
	cover(activity, list->items[0].start, vec_last(list).end);
}

/* A span that was cut short would have a false duration, so it goes. */
static void settle_lanes(struct activity *activity, lane_list *lanes)
{
	vec_for_each(lane, lanes) {
		vec_keep(span, lane, span->end <= activity->cut_at);
		settle_stretches(activity, lane);
	}
}

static bool is_empty(const struct thread_activity *thread)
{
	return !thread->states.count && !thread->lanes.count && !thread->samples.count;
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread_activity *a = left, *b = right;
	int order = COMPARE(is_empty(a), is_empty(b)) ?: COMPARE(a->pid, b->pid);

	return order ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->index, b->index);
}

static void free_lanes(lane_list *lanes)
{
	vec_for_each(lane, lanes)
		vec_free(lane);
	vec_free(lanes);
}

static void free_thread(struct thread_activity *thread)
{
	vec_free(&thread->states);
	free_lanes(&thread->lanes);
	vec_free(&thread->samples);
}

static void sort_threads(struct activity *activity)
{
	if (!activity->threads.count)
		return;

	AUTO_FREE u32 *numbers = vec_sort_and_renumber(&activity->threads, compare_threads);

	while (activity->threads.count && is_empty(&vec_last(&activity->threads))) {
		free_thread(&vec_last(&activity->threads));
		activity->threads.count--;
	}
	vec_for_each(thread, &activity->threads) {
		vec_for_each(stretch, &thread->states) {
			if (stretch->state != THREAD_RUNNABLE || stretch->detail < 0)
				continue;

			u32 waker = numbers[stretch->detail];

			stretch->detail =
				waker < activity->threads.count ? (s32)waker : WAKER_UNKNOWN;
		}
	}
}

static void settle(struct activity *activity)
{
	vec_for_each(thread, &activity->threads) {
		settle_stretches(activity, &thread->states);
		settle_lanes(activity, &thread->lanes);
		vec_keep(sample, &thread->samples, sample->time < activity->cut_at);
		if (thread->samples.count)
			cover(activity, thread->samples.items[0].time,
			      vec_last(&thread->samples).time);
	}
	vec_for_each(cpu, &activity->cpus) {
		settle_stretches(activity, &cpu->known);
		settle_lanes(activity, &cpu->lanes);
	}
	vec_for_each(mark, &activity->triggers)
		cover(activity, mark->time, mark->time);
	activity->start = MIN(activity->start, activity->end);
	vec_for_each(cpu, &activity->cpus) {
		vec_for_each(loss, &cpu->lost) {
			loss->start = MAX(loss->start, activity->start);
			loss->end = MIN(loss->end, activity->end);
		}
		vec_keep(loss, &cpu->lost, loss->start < loss->end);
	}
	sort_threads(activity);
}

bool activity_is_recorded(struct profile *profile)
{
	CLEANUP(schedule_free) struct schedule schedule = { 0 };
	CLEANUP(span_reader_free) struct span_reader *reader = NULL;
	struct attachment_walk walk = { 0 };
	struct trigger_mark mark;

	return succeeded(schedule_init(&schedule, profile, false)) ||
	       (succeeded(span_reader_new(profile, SHOWN_SPANS, NULL, NULL, &reader)) &&
		span_reader_kinds(reader)) ||
	       trigger_marks_next(&profile->recording->attachments, &walk, &mark);
}

struct error *activity_read(struct activity *activity, const struct stack_set *set, size_t limit)
{
	*activity =
		(struct activity){ set, .start = UINT64_MAX, .cut_at = UINT64_MAX, .limit = limit };
	TRY(read_states(activity));
	TRY(read_spans(activity));
	add_samples(activity);
	add_triggers(activity);
	settle(activity);
	return NULL;
}

void activity_free(struct activity *activity)
{
	vec_for_each(thread, &activity->threads)
		free_thread(thread);
	vec_for_each(cpu, &activity->cpus) {
		vec_free(&cpu->known);
		vec_free(&cpu->lost);
		free_lanes(&cpu->lanes);
	}
	vec_free(&activity->threads);
	vec_free(&activity->cpus);
	vec_free(&activity->triggers);
	interner_free(&activity->labels);
	interner_free(&activity->names);
	map_free(&activity->latest_life);
	schedule_free(&activity->schedule);
}
