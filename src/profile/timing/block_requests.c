#include "profile/timing/block_requests.h"

#include <stdio.h>

#include "base/text.h"

#define MINOR_BITS 20
#define SECTOR_SIZE 512

/* An F before the operation's own letter asks for a flush first. */
static char operation_letter(const struct span_event *event, const struct sample *sample)
{
	struct bytes letters = trace_field_bytes(event->format, event->text, sample->raw);

	if (letters.size > 1 && letters.data[0] == 'F' && strchr("RWDFN", letters.data[1]))
		return (char)letters.data[1];
	return letters.size ? (char)letters.data[0] : 'N';
}

static const char *operation_name(char letter)
{
	switch (letter) {
	case 'R':
		return "read";
	case 'W':
		return "write";
	case 'D':
		return "discard";
	case 'F':
		return "flush";
	default:
		return "other";
	}
}

/* The events have no address of the request. One without data has no meaningful sector. */
static u64 request_key(const struct span_event *event, const struct sample *sample)
{
	u64 device = span_event_number(event, 0, sample);
	u64 sector = span_event_number(event, 2, sample) ? span_event_number(event, 1, sample)
							 : UINT64_MAX;

	return span_key(
		SPAN_BLOCK,
		hash_add(hash_u64(device << 8 | (u8)operation_letter(event, sample)), sector));
}

/* Requests that look alike and overlap cannot be told apart, so `detail` only counts them. */
void block_issue(struct span_pairing *pairing, const struct span_event *event,
		 const struct sample *sample)
{
	u64 key = request_key(event, sample), device = span_event_number(event, 0, sample);
	struct event_span *twin = spans_find(&pairing->spans, key);
	char name[48];

	if (twin) {
		twin->label = UNTIMED_SPAN;
		twin->detail++;
		return;
	}
	snprintf(name, sizeof(name), "%u:%u %s", (u32)device >> MINOR_BITS,
		 (u32)(device % BIT(MINOR_BITS)), operation_name(operation_letter(event, sample)));
	pairing_begin(pairing, key, pairing_name(pairing, bytes_of(name)),
		      span_event_number(event, 2, sample) * SECTOR_SIZE, sample);
}

static void leave_device(struct span_pairing *pairing, u64 key, bool is_done,
			 const struct sample *sample)
{
	struct event_span *span = spans_find(&pairing->spans, key);

	if (span && span->detail)
		span->detail--;
	else if (span && is_done && span->label != UNTIMED_SPAN)
		spans_end(&pairing->spans, key, sample->cpu, sample->time);
	else
		spans_cancel(&pairing->spans, key);
}

void block_requeue(struct span_pairing *pairing, const struct span_event *event,
		   const struct sample *sample)
{
	leave_device(pairing, request_key(event, sample), false, sample);
}

void block_complete(struct span_pairing *pairing, const struct span_event *event,
		    const struct sample *sample)
{
	leave_device(pairing, request_key(event, sample), true, sample);
}
