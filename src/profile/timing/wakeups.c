#include "profile/timing/wakeups.h"

/* Which process the thread is of, and which tid it has in the recording, shows when it arrives. */
void wakeup_begin(struct span_pairing *pairing, const struct span_event *event,
		  const struct sample *sample)
{
	s32 tid = (s32)span_event_number(event, 0, sample);
	u32 name = pairing_text(pairing, event, sample);
	const struct span_identity woken = { 0, name, name, -1, tid, SPAN_WAKEUP };

	if (tid > 0)
		spans_begin(&pairing->spans, span_key(SPAN_WAKEUP, (u32)tid),
			    pairing_label(pairing, &woken), sample->cpu, sample->time);
}

static void arrive(struct span_pairing *pairing, s32 kernel_tid, s32 tid,
		   const struct sample *sample)
{
	u64 key = span_key(SPAN_WAKEUP, (u32)kernel_tid);
	struct event_span *span = spans_find(&pairing->spans, key);

	if (!span)
		return;

	const struct calling_thread *thread = syscall_tracker_find(pairing->tracker, tid);
	struct span_identity woken = *pairing_identity(pairing, span->label);

	woken.pid = thread ? thread->pid : -1;
	woken.tid = tid;
	span->label = pairing_label(pairing, &woken);
	span->detail = sample->cpu;
	spans_end(&pairing->spans, key, sample->cpu, sample->time);
}

static void note_leaving(struct span_pairing *pairing, s32 kernel_tid, const struct sample *sample)
{
	pairing->sees_idle |= !kernel_tid;
	/* It may have been woken just before it fell asleep, or have arrived unseen. */
	spans_cancel(&pairing->spans, span_key(SPAN_WAKEUP, (u32)kernel_tid));
	if (sample->tid <= 0)
		return;

	s32 *known = map_get(&pairing->kernel_tids, (u32)sample->tid);

	if (!known)
		map_put(&pairing->kernel_tids, (u32)sample->tid,
			known = ARENA_NEW(&pairing->arena, s32));
	*known = kernel_tid;
	pairing->has_foreign_tids |= kernel_tid != sample->tid;
}

/*
 * A thread that is not recorded can run and be woken again unseen. Only a recording of whole CPUs
 * has the idle thread's switches.
 */
void wakeup_see_switch(struct span_pairing *pairing, const struct span_event *event,
		       const struct sample *sample)
{
	s32 next = (s32)span_event_number(event, 1, sample);

	note_leaving(pairing, (s32)span_event_number(event, 0, sample), sample);
	if (!pairing->has_switch_records &&
	    (pairing->sees_idle ||
	     (!pairing->has_foreign_tids && map_get(&pairing->kernel_tids, (u32)next))))
		arrive(pairing, next, next, sample);
}

void wakeup_see_switch_record(struct span_pairing *pairing, const struct sample *record)
{
	struct switch_fields change;

	if (!switch_decode(&record->record, record->event, &change) || change.is_out ||
	    record->tid <= 0)
		return;

	const s32 *kernel_tid = map_get(&pairing->kernel_tids, (u32)record->tid);

	if (kernel_tid || !pairing->has_foreign_tids)
		arrive(pairing, kernel_tid ? *kernel_tid : record->tid, record->tid, record);
}
