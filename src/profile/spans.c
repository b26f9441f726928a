#include "profile/spans.h"

#include "perfdata/joining.h"

#define MOST_WAITING ((size_t)1 << 18)

struct event_span *spans_find(struct spans *spans, u64 key)
{
	return map_get(&spans->open, key);
}

void spans_begin(struct spans *spans, u64 key, u64 label, u32 cpu, u64 time)
{
	struct event_span *span = spans_find(spans, key);

	if (!span) {
		span = spans->spare ?: NEW(struct event_span);
		spans->spare = NULL;
		map_put(&spans->open, key, span);
	}
	*span = (struct event_span){ .key = key, .label = label, .start = time, .cpu = cpu };
}

void spans_cancel(struct spans *spans, u64 key)
{
	struct event_span *span = spans->open.count ? map_remove(&spans->open, key) : NULL;

	if (!spans->spare)
		spans->spare = span;
	else if (span)
		free(span);
}

/*
 * A full ring tells of its loss with its next record, which on a CPU that the thread has left can
 * be much later. So a span that changed CPU waits twice as long.
 */
static void give_oldest(struct spans *spans, size_t count, bool is_last)
{
	size_t kept = 0;

	for (size_t i = 0; i < spans->ended.count; i++) {
		struct event_span *span = &spans->ended.items[i];

		if (i < count && (is_last || !span->changed_cpu || span->was_held)) {
			spans->take(spans->context, span);
			continue;
		}
		span->was_held |= i < count;
		spans->ended.items[kept++] = *span;
	}
	spans->ended.count = kept;
}

struct event_span *spans_add_ended(struct spans *spans)
{
	while (spans->ended.count >= MOST_WAITING)
		give_oldest(spans, MOST_WAITING / 2, false);
	return vec_add(&spans->ended);
}

void spans_end(struct spans *spans, u64 key, u32 cpu, u64 time)
{
	struct event_span *span = spans_find(spans, key);

	if (span && time >= span->start) {
		struct event_span *ended = spans_add_ended(spans);

		*ended = *span;
		ended->end = time;
		ended->changed_cpu = cpu != span->cpu;
	}
	spans_cancel(spans, key);
}

static void cancel_all(struct spans *spans)
{
	map_for_each(slot, &spans->open)
		free(slot->value);
	map_free(&spans->open);
	spans->cancellations++;
}

/* Any thread may have run on that CPU while its ring was full. */
static void lose_since_last_event(struct spans *spans, u32 cpu)
{
	u64 since = cpu < spans->last_event.count ? spans->last_event.items[cpu] : 0;

	while (spans->ended.count && vec_last(&spans->ended).end > since)
		spans->ended.count--;
	cancel_all(spans);
}

void spans_notice(struct spans *spans, const struct record *record, const struct event *event)
{
	struct lost_fields lost = { 0 };

	if (record->type == RECORD_THROTTLE || record->type == RECORD_UNTHROTTLE) {
		lose_since_last_event(spans, record_trailer(record, event).cpu);
	} else if (record_starts_gap(record)) {
		cancel_all(spans);
	} else if (record->type == RECORD_LOST) {
		struct record_trailer trailer = record_trailer(record, event);

		lost_decode(record, event, &lost);
		spans->lost_records += lost.count;
		/* Without an id it is the recorder's own, which drops samples of any CPU. */
		lose_since_last_event(spans, lost.id ? trailer.cpu : UINT32_MAX);
	} else if (record->type == RECORD_LOST_SAMPLES && lost_decode(record, event, &lost)) {
		/* A recorder's last count repeats the others. Any more is of rings that stayed
		 * full. */
		spans->lost_samples += lost.count;
		if (spans->lost_samples > spans->lost_records) {
			vec_keep(span, &spans->ended, !span->changed_cpu);
			cancel_all(spans);
		}
	}
}

void spans_settle(struct spans *spans, bool is_last)
{
	give_oldest(spans, spans->ended.count, is_last);
}

void spans_free(struct spans *spans)
{
	cancel_all(spans);
	free(spans->spare);
	spans->spare = NULL;
	vec_free(&spans->ended);
	vec_free(&spans->last_event);
}
