/* Decodes only fields, for passes that read millions of tracepoints and need no stacks. */
#include "profile/resolver.h"

#define PREFETCH_DISTANCE 16
#define USUAL_FIELDS (SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_RAW)

/* Nothing whose size varies comes before the raw data, so each field has a fixed place. */
static inline bool has_usual_layout(const struct event *event)
{
	return (event->attr.sample_type & (USUAL_FIELDS | SAMPLE_READ | SAMPLE_CALLCHAIN)) ==
	       USUAL_FIELDS;
}

static inline bool take_usual_sample(const struct record *record, const struct event *event,
				     struct sample *sample)
{
	const bool big_endian = event->big_endian;
	const u32 raw_at = event->layout.sample_fixed_size + 4u;
	const u32 cpu_at = raw_at - 4 - (event->attr.sample_type & SAMPLE_PERIOD ? 16 : 8);

	if (unlikely(raw_at > record->size))
		return false;
	sample->pid = (s32)load_u32(record->bytes + event->layout.sample_tid, big_endian);
	sample->tid = (s32)load_u32(record->bytes + event->layout.sample_tid + 4, big_endian);
	sample->cpu = load_u32(record->bytes + cpu_at, big_endian);
	sample->raw.data = record->bytes + raw_at;
	sample->raw.size = load_u32(record->bytes + raw_at - 4, big_endian);
	return sample->raw.size <= record->size - raw_at;
}

static bool take_any_record(const struct record *record, const struct event *event,
			    struct sample *sample)
{
	struct sample_fields fields = { 0 };

	if (record->type != RECORD_SAMPLE) {
		struct record_trailer trailer = record_trailer(record, event);

		fields.pid = trailer.pid;
		fields.tid = trailer.tid;
		fields.cpu = trailer.cpu;
	} else if (!sample_decode(record, event, &fields)) {
		return false;
	}
	sample->pid = fields.pid;
	sample->tid = fields.tid;
	sample->cpu = fields.cpu;
	sample->raw = fields.raw;
	return true;
}

struct error *resolve_fields_only(const struct recording *recording,
				  const struct record_batch *record_batch,
				  struct resolved *resolved)
{
	vec_reserve(&resolved->samples, record_batch->record_count);
	for (size_t i = 0; i < record_batch->record_count; i++) {
		const struct record *record = &record_batch->records[i];
		const struct event *event = recording->events.items[record->event];
		struct sample *sample = &resolved->samples.items[i];

		if (i + PREFETCH_DISTANCE < record_batch->record_count) {
			__builtin_prefetch(record[PREFETCH_DISTANCE].bytes + 16);
			__builtin_prefetch(record[PREFETCH_DISTANCE].bytes + 80);
		}
		sample->record = *record;
		sample->event = event;
		sample->time = record->time;
		if (!(likely(record->type == RECORD_SAMPLE && has_usual_layout(event))
			      ? take_usual_sample(record, event, sample)
			      : take_any_record(record, event, sample))) {
			resolved->samples.count = i;
			return malformed_record(recording, record);
		}
	}
	resolved->samples.count = record_batch->record_count;
	return NULL;
}
