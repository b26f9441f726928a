#include "record/flight/triggers.h"

#include <signal.h>
#include <sys/wait.h>

#include "record/machine.h"
#include "sys/proc.h"

/* musl has no W_EXITCODE. */
#define WAIT_STATUS(code, signal) ((code) << 8 | (signal))

#define MOST_MARKS 64
#define FEWEST_SPANS_TO_PRUNE 1024

void triggers_fire(struct triggers *triggers, struct trigger_mark mark)
{
	triggers->first_time = MIN(triggers->first_time ?: mark.time, mark.time);
	triggers->last_time = MAX(triggers->last_time, mark.time);
	if (triggers->marks.count == MOST_MARKS)
		return;
	mark.detail = arena_strdup(&triggers->arena, mark.detail ?: "");
	mark.start = mark.start ?: mark.time;
	vec_push(&triggers->marks, mark);
}

void triggers_rearm(struct triggers *triggers)
{
	vec_free(&triggers->marks);
	arena_free(&triggers->arena);
	triggers->first_time = triggers->last_time = 0;
}

static void take_span(void *context, const struct event_span *span)
{
	struct triggers *triggers = context;
	const struct trigger *trigger = &triggers->events.triggers->items[span->label];
	/* While the events were off, it may have ended and another begun. */
	bool has_gap = span->start < triggers->enabled_at && span->end > triggers->enabled_at;

	if (span->end - span->start > trigger->limit && !has_gap)
		triggers_fire(triggers, (struct trigger_mark){ trigger->text, NULL, span->start,
							       span->end, thread_of_span(span) });
}

static bool is_named(const struct triggers *triggers, s32 pid)
{
	return id_set_has(&triggers->events.target->tasks, pid);
}

/* Says whether it fires. What a process does after its first failure is no news. */
static bool see_end(struct triggers *triggers, s32 pid, s32 tid, int wait_status, u64 time)
{
	if (!triggers->crash || id_set_has(&triggers->ending, pid))
		return false;
	if (is_named(triggers, pid))
		id_set_add(&triggers->ending, pid);
	if (!wait_status)
		return false;

	int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
	AUTO_FREE char *detail = signal ? xstrdup(strsignal(signal))
					: xasprintf("exit status %d", WEXITSTATUS(wait_status));

	triggers_fire(triggers,
		      (struct trigger_mark){ triggers->crash->text, detail, 0, time, tid });
	return true;
}

void triggers_see_end(struct triggers *triggers, s32 pid, int wait_status, u64 time)
{
	see_end(triggers, pid, pid, wait_status, time);
}

/* An exit or an exec also ends the other threads with SIGKILL. */
static bool see_fatal_signal(struct triggers *triggers, const struct sample_fields *fields,
			     int signal)
{
	if (signal == SIGKILL && !(triggers->sees_exits && is_named(triggers, fields->tid)))
		return false;
	return see_end(triggers, fields->pid, fields->tid, WAIT_STATUS(0, signal), fields->time);
}

static void begin_delay(struct triggers *triggers, s32 tid, u32 cpu, u64 time)
{
	if (tid > 0)
		spans_begin(&triggers->spans, (u32)tid,
			    (u64)(triggers->delay - triggers->events.triggers->items), cpu, time);
}

static bool see_sample(struct triggers *triggers, const struct trigger_event *event,
		       const struct sample_fields *fields, struct tasks *tasks)
{
	const s32 number =
		event->field ? (s32)trace_field_number(event->format, event->field, fields->raw)
			     : 0;
	const struct trigger *trigger = &triggers->events.triggers->items[event->trigger];
	bool is_kept = event->role == ROLE_OF_NO_TRIGGER;

	spans_see(&triggers->spans, fields->cpu, fields->time);
	switch (event->role) {
	case ROLE_OF_NO_TRIGGER:
		break;
	case ROLE_FIRES:
		triggers_fire(triggers, (struct trigger_mark){ trigger->text, NULL, 0, fields->time,
							       fields->tid });
		is_kept = !trigger->is_unrecorded;
		break;
	case ROLE_CALL_ENTRY:
		open_calls_enter(&triggers->calls, event->trigger, fields);
		is_kept = trigger->is_only_timed;
		break;
	case ROLE_CALL_RETURN:
		open_calls_return(&triggers->calls, event->trigger, fields);
		is_kept = trigger->is_only_timed;
		break;
	case ROLE_WAKEUP:
		/* A thread that was preempted on its way to sleep is waiting already. */
		if (!spans_find(&triggers->spans, (u32)number))
			begin_delay(triggers, number, fields->cpu, fields->time);
		break;
	case ROLE_FATAL_SIGNAL:
		is_kept = see_fatal_signal(triggers, fields, number);
		break;
	case ROLE_EXIT:
		if (is_named(triggers, fields->pid))
			see_end(triggers, fields->pid, fields->tid, WAIT_STATUS(number & 0xff, 0),
				fields->time);
		break;
	}
	if (is_kept)
		open_calls_mend_stack(&triggers->calls, fields, tasks);
	return is_kept;
}

static void see_switch(struct triggers *triggers, const struct record *record,
		       const struct event *event)
{
	const struct record_trailer who = record_trailer(record, event);
	struct switch_fields change;

	if (!switch_decode(record, event, &change))
		return;
	spans_see(&triggers->spans, who.cpu, record->time);
	if (!change.is_out)
		spans_end(&triggers->spans, (u32)who.tid, who.cpu, record->time);
	else if (change.is_preemption)
		begin_delay(triggers, who.tid, who.cpu, record->time);
	else
		spans_cancel(&triggers->spans, (u32)who.tid);
}

static void see_other(struct triggers *triggers, struct record *record, const struct event *event)
{
	const enum record_type type = record->type;
	struct task_fields task;
	struct comm_fields comm;

	if (type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE) {
		if (triggers->delay)
			see_switch(triggers, record, event);
	} else if ((type == RECORD_FORK || type == RECORD_EXIT) &&
		   task_decode(record, event, &task)) {
		spans_cancel(&triggers->spans, (u32)task.tid);
		open_calls_forget_thread(&triggers->calls, task.tid);
	} else if (type == RECORD_COMM && comm_decode(record, event, &comm) && comm.is_exec) {
		open_calls_forget_thread(&triggers->calls, comm.tid);
	} else if (type == RECORD_LOST) {
		spans_notice(&triggers->spans, record, event);
		open_calls_free(&triggers->calls);
	}
}

/* The kernel lets any event of a ring tell of its losses, and perf refuses an unknown id. */
static void give_to_first_event(const struct triggers *triggers, struct record *record,
				const struct event *event)
{
	const u64 id = triggers->first_event->ids.count ? triggers->first_event->ids.items[0] : 0;
	u8 *bytes = (u8 *)record->bytes;

	store_u64(bytes + record->size - event->layout.trailer_id, id, HOST_BIG_ENDIAN);
	if (record->type == RECORD_LOST)
		store_u64(bytes + RECORD_HEADER_SIZE, id, HOST_BIG_ENDIAN);
}

static bool see(struct record_watcher *watcher, struct record *record, const struct event *event,
		struct tasks *tasks)
{
	struct triggers *triggers = (struct triggers *)watcher;
	struct sample_fields fields;

	if (record->type == RECORD_SAMPLE)
		return sample_decode(record, event, &fields) &&
		       see_sample(triggers, vec_slot(&triggers->events.by_index, record->event),
				  &fields, tasks);
	if (watcher_hides(watcher, record->event))
		give_to_first_event(triggers, record, event);
	see_other(triggers, record, event);
	return true;
}

/* The target also wakes threads that are not recorded, and so are never seen to run or end. */
static void prune_spans(struct triggers *triggers)
{
	AUTO_FREE VEC(u64) keys = { 0 };

	if (triggers->spans.open.count < FEWEST_SPANS_TO_PRUNE + 2 * triggers->open_after_pruning)
		return;
	map_for_each(slot, &triggers->spans.open)
		if (task_is_gone(thread_of_span(slot->value)))
			vec_push(&keys, slot->key);
	vec_for_each(key, &keys)
		spans_cancel(&triggers->spans, *key);
	triggers->open_after_pruning = triggers->spans.open.count;
}

void triggers_end_round(struct triggers *triggers, u64 dropped, bool is_last)
{
	/* Without one call's return and the next one's entry, two would pass for a long one. */
	if (dropped > triggers->dropped || triggers->has_just_dropped) {
		vec_keep(span, &triggers->spans.ended, !is_span_of_call(span));
		open_calls_free(&triggers->calls);
	}
	triggers->has_just_dropped = dropped > triggers->dropped;
	triggers->dropped = dropped;
	spans_settle(&triggers->spans, is_last);
	prune_spans(triggers);
}

struct error *triggers_prepare(struct triggers *triggers)
{
	const struct arch *arch = machine_arch();

	triggers->watcher.see = see;
	triggers->spans = (struct spans){ take_span, triggers };
	triggers->calls = (struct open_calls){ arch ? arch->abi : NULL, &triggers->spans };
	triggers->events.calls = &triggers->calls;
	vec_for_each(trigger, triggers->events.triggers) {
		if (trigger->kind == TRIGGER_DELAY)
			triggers->delay = trigger;
		if (trigger->kind == TRIGGER_CRASH)
			triggers->crash = trigger;
	}
	TRY(trigger_events_add(&triggers->events, &triggers->watcher));
	vec_for_each(event, &triggers->events.by_index)
		triggers->sees_exits |= event->role == ROLE_EXIT;
	return NULL;
}

void triggers_free(struct triggers *triggers)
{
	triggers_rearm(triggers);
	open_calls_free(&triggers->calls);
	spans_free(&triggers->spans);
	id_set_free(&triggers->ending);
	trigger_events_free(&triggers->events);
}
