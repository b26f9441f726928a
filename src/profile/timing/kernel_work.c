#include "profile/timing/kernel_work.h"

#include "base/text.h"

/* The wait before a run is an open span that never ends, so that a loss drops it too. */
#define SOFTIRQ_RAISED SPAN_KINDS
#define WORK_ACTIVATED (SPAN_KINDS + 1)
#define ACTION_LABEL "action="

/* Handlers do not nest, so a CPU has one at a time. */
void irq_enter(struct span_pairing *pairing, const struct span_event *event,
	       const struct sample *sample)
{
	pairing_begin(pairing, span_key(SPAN_IRQ, sample->cpu),
		      event->text ? pairing_text(pairing, event, sample) : event->name,
		      span_event_number(event, 0, sample), sample);
}

void irq_leave(struct span_pairing *pairing, const struct span_event *event,
	       const struct sample *sample)
{
	pairing_end(pairing, span_key(SPAN_IRQ, sample->cpu), span_event_number(event, 0, sample),
		    sample);
}

static u64 take_queued_time(struct span_pairing *pairing, u64 key)
{
	const struct event_span *wait = spans_find(&pairing->spans, key);
	u64 time = wait ? wait->start : 0;

	spans_cancel(&pairing->spans, key);
	return time;
}

static u64 raise_key(u64 vector, const struct sample *sample)
{
	return (vector << 32 | sample->cpu) << 8 | SOFTIRQ_RAISED;
}

/* One run serves all raises before it, and the first has waited longest. */
void softirq_raise(struct span_pairing *pairing, const struct span_event *event,
		   const struct sample *sample)
{
	u64 key = raise_key(span_event_number(event, 0, sample), sample);

	if (!spans_find(&pairing->spans, key))
		spans_begin(&pairing->spans, key, UNTIMED_SPAN, sample->cpu, sample->time);
}

/* The numbers have changed between kernels, and the print format has the recorded one's names. */
static u32 softirq_name(struct span_pairing *pairing, const struct span_event *event,
			const struct sample *sample)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	trace_format_print(event->format, sample->raw, NULL, &text);

	const char *label = strstr(buffer_text(&text), ACTION_LABEL);
	const char *name = label ? label + strlen(ACTION_LABEL) : "softirq";

	return pairing_name(pairing, (struct bytes){ (const u8 *)name, strcspn(name, "]") });
}

void softirq_enter(struct span_pairing *pairing, const struct span_event *event,
		   const struct sample *sample)
{
	u64 vector = span_event_number(event, 0, sample);
	u64 raised = take_queued_time(pairing, raise_key(vector, sample));

	pairing_begin(pairing, span_key(SPAN_SOFTIRQ, sample->cpu),
		      softirq_name(pairing, event, sample), vector, sample)
		->detail = raised;
}

void softirq_leave(struct span_pairing *pairing, const struct span_event *event,
		   const struct sample *sample)
{
	pairing_end(pairing, span_key(SPAN_SOFTIRQ, sample->cpu),
		    span_event_number(event, 0, sample), sample);
}

/* A pending item is not activated again, so a second activation follows a cancellation. */
void work_activate(struct span_pairing *pairing, const struct span_event *event,
		   const struct sample *sample)
{
	spans_begin(&pairing->spans, span_event_number(event, 0, sample) << 8 | WORK_ACTIVATED,
		    UNTIMED_SPAN, sample->cpu, sample->time);
}

static u32 function_name(struct span_pairing *pairing, u64 address, const struct sample *sample)
{
	struct kernel_address_symbolizer kernel = batch_kernel_symbolizer(pairing->batch, sample);
	const char *module;
	u64 start;
	const char *name = kernel.name(kernel.context, address, &start, &module);
	AUTO_FREE char *number = name ? NULL : xasprintf("%#" PRIx64, address);

	return pairing_name(pairing, bytes_of(name ?: number));
}

/* An item may sleep and go on elsewhere, but it stays with its worker. */
void work_start(struct span_pairing *pairing, const struct span_event *event,
		const struct sample *sample)
{
	u64 item = span_event_number(event, 0, sample);
	u64 activated = take_queued_time(pairing, item << 8 | WORK_ACTIVATED);

	pairing_begin(pairing, span_key(SPAN_WORKQUEUE, (u32)span_event_number(event, 1, sample)),
		      function_name(pairing, span_event_number(event, 2, sample), sample), item,
		      sample)
		->detail = activated;
}

void work_end(struct span_pairing *pairing, const struct span_event *event,
	      const struct sample *sample)
{
	pairing_end(pairing, span_key(SPAN_WORKQUEUE, (u32)span_event_number(event, 1, sample)),
		    span_event_number(event, 0, sample), sample);
}
