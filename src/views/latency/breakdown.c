#include "views/latency/breakdown.h"

#include "base/sort.h"
#include "base/text.h"
#include "views/latency/span_text.h"
#include "views/latency/stack_text.h"
#include "views/sched/schedule.h"

#define INTERRUPT_KINDS (1u << SPAN_IRQ | 1u << SPAN_SOFTIRQ)

/* From `since` on, a CPU runs `thread`. */
struct cpu_tenure {
	u64 since;
	const char *thread;
};

typedef VEC(struct cpu_tenure) tenure_list;

struct thread_watch {
	struct breakdown *result;
	const struct named_span *span;
	unsigned max_stack;
	struct sched_event *events;
	VEC(tenure_list) cpus; /* from the last switch before the span */
	struct span_reader *interrupt_reader;
	VEC(struct named_span) interrupts;

	s32 kernel_tid; /* as tracepoints count; it differs in a pid namespace */
	enum time_use use;
	u64 since;
	const char *sleep_stack;
	bool was_woken_early; /* on its way to sleep, while it still had the CPU */
	bool lacks_arrival;
};

static void add_cause(struct breakdown *breakdown, enum time_use use, struct time_cause cause)
{
	const char *const key[] = { cause.text, cause.stack, cause.waker_stack };
	struct time_cause *sum =
		vec_slot(&breakdown->causes[use],
			 interner_add(&breakdown->cause_keys[use], key, sizeof(key)));

	cause.time += sum->time;
	cause.count = sum->count + 1;
	*sum = cause;
}

static const char *keep_text(struct thread_watch *watch, struct buffer *text)
{
	return interner_string(&watch->result->texts, buffer_text(text));
}

static const char *thread_text(struct thread_watch *watch, struct bytes name, s32 tid)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	if (tid)
		buffer_thread(&text, name, tid);
	else
		buffer_string(&text, "no thread: the CPU was leaving idle");
	return keep_text(watch, &text);
}

static void change_use(struct thread_watch *watch, enum time_use use, u64 time)
{
	time = MAX(time, watch->since);
	watch->result->times[watch->use] += time - watch->since;
	watch->use = use;
	watch->since = time;
}

/* The wait since the last change was for `cpu`. */
static void blame_tenants(struct thread_watch *watch, u32 cpu, u64 end)
{
	const tenure_list *tenures = cpu < watch->cpus.count ? &watch->cpus.items[cpu] : NULL;

	for (size_t i = tenures ? tenures->count : 0; i-- && end > watch->since;) {
		u64 start = MAX(tenures->items[i].since, watch->since);

		if (start >= end)
			continue;
		add_cause(watch->result, USE_WAITING,
			  (struct time_cause){ tenures->items[i].thread, .time = end - start });
		end = start;
	}
}

static void end_sleep(struct thread_watch *watch, const char *waker, const char *waker_stack,
		      u64 time)
{
	add_cause(watch->result, USE_SLEEPING,
		  (struct time_cause){ waker, watch->sleep_stack, waker_stack,
				       time - MIN(time, watch->since) });
}

static void arrive(struct thread_watch *watch, u32 cpu, u64 time)
{
	/* Where wake-ups go unrecorded, an early one may as well have cancelled a former sleep. */
	if (watch->use == USE_SLEEPING && watch->was_woken_early &&
	    !watch->result->has_only_some_tasks)
		watch->use = USE_WAITING;
	if (watch->use == USE_SLEEPING)
		end_sleep(watch, "no wake-up was recorded, so this may include a wait for a CPU",
			  NULL, time);
	if (watch->use == USE_WAITING)
		blame_tenants(watch, cpu, time);
	if (watch->use != USE_RUNNING)
		watch->was_woken_early = false;
	change_use(watch, USE_RUNNING, time);
}

static void begin_tenure(struct thread_watch *watch, const struct sample *sample,
			 const char *thread)
{
	tenure_list *tenures = vec_slot(&watch->cpus, sample->cpu);

	if (sample->time <= watch->span->start)
		tenures->count = 0;
	vec_push(tenures, (struct cpu_tenure){ sample->time, thread });
}

static const char *switched_thread(struct thread_watch *watch, const struct sched_event *event,
				   const struct trace_field *name, s32 tid, struct bytes raw)
{
	return thread_text(watch, name ? trace_field_bytes(event->format, name, raw) : bytes_of(""),
			   tid);
}

static void see_switch(struct thread_watch *watch, struct sched_event *event,
		       const struct sample *sample)
{
	s32 leaving = (s32)number_field_read(&event->own_tid, sample->raw);
	s32 coming = (s32)number_field_read(&event->other_tid, sample->raw);
	tenure_list *tenures = vec_slot(&watch->cpus, sample->cpu);
	bool is_inside = sample->time >= watch->span->start;

	if (!tenures->count)
		vec_push(tenures,
			 (struct cpu_tenure){ 0, switched_thread(watch, event, event->own_name,
								 leaving, sample->raw) });
	begin_tenure(watch, sample,
		     switched_thread(watch, event, event->other_name, coming, sample->raw));
	if (sample->tid == watch->span->tid)
		watch->kernel_tid = leaving;
	if (!is_inside)
		return;
	if (coming == watch->kernel_tid) {
		arrive(watch, sample->cpu, sample->time);
	} else if (leaving == watch->kernel_tid) {
		bool is_preempted = state_letter_read(&event->states, sample->raw) == 'R';

		watch->lacks_arrival |= watch->use != USE_RUNNING;
		change_use(watch, is_preempted ? USE_WAITING : USE_SLEEPING, sample->time);
		watch->sleep_stack = stack_text(sample, watch->max_stack, &watch->result->texts);
	}
}

static void see_wakeup(struct thread_watch *watch, const struct sched_event *event,
		       const struct sample *sample)
{
	CLEANUP(buffer_free) struct buffer waker = { 0 };

	watch->was_woken_early = watch->use == USE_RUNNING;
	if (watch->use != USE_SLEEPING)
		return;
	buffer_string(&waker, "woken by ");
	if (number_field_read(&event->flags, sample->raw) & INTERRUPT_FLAGS)
		buffer_printf(&waker, "an interrupt on CPU %u", sample->cpu);
	else
		buffer_thread(&waker, bytes_of(sample->comm_is_known ? sample->comm : ""),
			      sample->tid);
	end_sleep(watch, keep_text(watch, &waker),
		  stack_text(sample, watch->max_stack, &watch->result->texts), sample->time);
	change_use(watch, USE_WAITING, sample->time);
}

/* Other events do not sample in proportion to the time on the CPU. */
static bool is_timer_or_cycles(const struct event *event)
{
	const struct event_attr *attr = &event->attr;

	return attr->type == EVENT_SOFTWARE ? attr->config <= SOFTWARE_TASK_CLOCK
					    : attr->type == EVENT_HARDWARE && !(u32)attr->config;
}

static void see_sample(struct thread_watch *watch, const struct sample *sample)
{
	struct sched_event *event = &watch->events[sample->event->index];
	const struct named_span *span = watch->span;

	if (event->kind == SCHED_EVENT_SWITCH && span->tid && sample->cpu < MAX_SCHED_CPUS)
		see_switch(watch, event, sample);
	if (sample->time < span->start)
		return;

	bool is_about_thread =
		span->tid &&
		(s32)number_field_read(&event->other_tid, sample->raw) == watch->kernel_tid;

	if (event->kind == SCHED_EVENT_WAKEUP && is_about_thread) {
		see_wakeup(watch, event, sample);
	} else if (event->kind == SCHED_EVENT_MIGRATION && is_about_thread &&
		   watch->use == USE_WAITING) {
		blame_tenants(watch, (u32)number_field_read(&event->from_cpu, sample->raw),
			      sample->time);
		change_use(watch, USE_WAITING, sample->time);
	} else if (is_timer_or_cycles(sample->event) && sample->tid == span->tid &&
		   (span->tid || sample->cpu == span->cpu)) {
		const struct sample leaf = { .frames = &sample->ip, .frame_count = 1 };

		add_cause(watch->result, USE_RUNNING,
			  (struct time_cause){ stack_text(sample->frame_count ? sample : &leaf,
							  MAX(watch->max_stack, 1u),
							  &watch->result->texts) });
	}
}

static void see_record(struct thread_watch *watch, const struct sample *record)
{
	struct switch_fields change;

	if (record->record.type != RECORD_SWITCH ||
	    !switch_decode(&record->record, record->event, &change) || change.is_out)
		return;
	watch->result->has_only_some_tasks = true;
	if (record->tid == watch->span->tid && record->time >= watch->span->start)
		arrive(watch, record->cpu, record->time);
	begin_tenure(watch, record,
		     thread_text(watch, bytes_of(record->comm_is_known ? record->comm : ""),
				 record->tid));
}

static struct error *watch_batch(void *context, struct batch *batch)
{
	struct thread_watch *watch = context;

	array_for_each(sample, batch->samples, batch->count) {
		if (sample->time > watch->span->end)
			continue;
		span_reader_follow(watch->interrupt_reader, batch, sample);
		if (sample->record.type == RECORD_SAMPLE)
			see_sample(watch, sample);
		else if (sample->cpu < MAX_SCHED_CPUS)
			see_record(watch, sample);
	}
	return NULL;
}

static void take_interrupt(void *context, const struct named_span *interrupt)
{
	struct thread_watch *watch = context;
	const struct named_span *span = watch->span;

	if (interrupt->tid == span->tid && (span->tid || interrupt->cpu == span->cpu) &&
	    interrupt->start >= span->start && interrupt->kind != span->kind &&
	    span->kind != SPAN_IRQ)
		vec_push(&watch->interrupts, *interrupt);
}

/* A softirq can itself be interrupted. All of it is taken from the time that the thread ran. */
static void charge_interrupts(struct thread_watch *watch)
{
	struct breakdown *result = watch->result;
	const struct named_span *end = watch->interrupts.items + watch->interrupts.count;

	vec_for_each(interrupt, &watch->interrupts) {
		CLEANUP(buffer_free) struct buffer name = { 0 };
		u64 time = span_duration(interrupt);

		for (const struct named_span *inner = interrupt + 1;
		     interrupt->kind == SPAN_SOFTIRQ && inner < end && inner->end <= interrupt->end;
		     inner++)
			time -= MIN(time, span_duration(inner));
		time = MIN(time, result->times[USE_RUNNING]);
		result->times[USE_RUNNING] -= time;
		result->times[USE_INTERRUPTS] += time;
		buffer_printf(&name, "%s ", span_kind_name(interrupt->kind));
		buffer_name(&name, interrupt->name, 0);
		add_cause(result, USE_INTERRUPTS,
			  (struct time_cause){ keep_text(watch, &name), .time = time });
	}
}

static void finish(struct thread_watch *watch)
{
	const struct named_span *span = watch->span;

	if (watch->use == USE_SLEEPING)
		end_sleep(watch, "still asleep at the end", NULL, span->end);
	if (watch->use == USE_WAITING && span->kind == SPAN_WAKEUP)
		blame_tenants(watch, span->cpu, span->end);
	change_use(watch, USE_RUNNING, span->end);
	vec_sort_by_key(&watch->interrupts);
	if (watch->interrupts.count)
		charge_interrupts(watch);
}

static struct error *watch_thread(struct thread_watch *watch, struct profile *profile)
{
	const struct pass pass = { STACK_NEEDS, .work = watch_batch, .sequential = true,
				   .context = watch };
	bool has_switches = false;

	vec_for_each(event, &profile->recording->events)
		has_switches |= watch->events[(*event)->index].kind == SCHED_EVENT_SWITCH;
	if (!has_switches)
		return error_new(
			"%s: --explain needs sched:sched_switch, which 'afar latency record' "
			"records unless --no-explain is given",
			profile->recording->path);
	TRY(span_reader_new(profile, INTERRUPT_KINDS, take_interrupt, watch,
			    &watch->interrupt_reader));
	watch->result->has_interrupt_events = span_reader_kinds(watch->interrupt_reader);
	TRY(profile_run(profile, &pass));
	span_reader_finish(watch->interrupt_reader);
	/* These two end in another thread's event. */
	if (watch->span->kind != SPAN_BLOCK && watch->span->kind != SPAN_WAKEUP)
		watch->lacks_arrival |= watch->use != USE_RUNNING;
	if (watch->lacks_arrival)
		return error_new("%s: does not tell when the thread got a CPU; record with -a or "
				 "--switch-events",
				 profile->recording->path);
	finish(watch);
	return NULL;
}

struct error *breakdown_read(struct breakdown *breakdown, struct profile *profile,
			     const struct named_span *span, unsigned max_stack)
{
	/* Any other span starts with an event in its thread, which is thus running. */
	struct thread_watch watch = { breakdown,
				      span,
				      max_stack,
				      sched_events_find(profile),
				      .kernel_tid = span->tid,
				      .use = span->kind == SPAN_WAKEUP ? USE_WAITING : USE_RUNNING,
				      .since = span->start };
	struct error *error = watch_thread(&watch, profile);

	vec_for_each(tenures, &watch.cpus)
		vec_free(tenures);
	vec_free(&watch.cpus);
	vec_free(&watch.interrupts);
	span_reader_free(&watch.interrupt_reader);
	free(watch.events);
	return error;
}

void breakdown_free(struct breakdown *breakdown)
{
	for (enum time_use use = 0; use < TIME_USES; use++) {
		vec_free(&breakdown->causes[use]);
		interner_free(&breakdown->cause_keys[use]);
	}
	interner_free(&breakdown->texts);
}
