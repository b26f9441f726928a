#include "profile/timing/pairing.h"

#include "base/text.h"

u32 pairing_name(struct span_pairing *pairing, struct bytes name)
{
	return interner_add(&pairing->names, name.size ? name.data : (const u8 *)"", name.size);
}

u32 pairing_text(struct span_pairing *pairing, const struct span_event *event,
		 const struct sample *sample)
{
	return pairing_name(pairing, trace_field_bytes(event->format, event->text, sample->raw));
}

u64 pairing_label(struct span_pairing *pairing, const struct span_identity *identity)
{
	return interner_add(&pairing->identities, identity, sizeof(*identity));
}

const struct span_identity *pairing_identity(const struct span_pairing *pairing, u64 label)
{
	return (const void *)pairing->identities.keys.items[label].data;
}

struct event_span *pairing_begin(struct span_pairing *pairing, u64 key, u32 name, u64 number,
				 const struct sample *sample)
{
	const char *thread_name =
		sample->tid ? syscall_tracker_thread(pairing->tracker, sample)->name : "swapper";
	const struct span_identity identity = {
		number,      name,        pairing_name(pairing, bytes_of(thread_name ?: "")),
		sample->pid, sample->tid, (u8)key,
	};

	spans_begin(&pairing->spans, key, pairing_label(pairing, &identity), sample->cpu,
		    sample->time);
	return spans_find(&pairing->spans, key);
}

void pairing_end(struct span_pairing *pairing, u64 key, u64 number, const struct sample *sample)
{
	const struct event_span *span = spans_find(&pairing->spans, key);

	if (span && pairing_identity(pairing, span->label)->number == number)
		spans_end(&pairing->spans, key, sample->cpu, sample->time);
	else
		spans_cancel(&pairing->spans, key);
}
