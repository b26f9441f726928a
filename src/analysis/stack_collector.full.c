#include "analysis/stack_collector.h"

static u32 frame_id(struct stack_collector *collector, const struct stack_set_options *options,
		    const struct sample *sample, const struct frame *frame)
{
	const struct location *location = frame->location;

	if (likely(location->module)) {
		*vec_slot(&collector->locations, location->id) = location;
		return location->id;
	}

	struct unmapped_frame unmapped = { options->by_address ? frame->address : 0,
					   frame_kind(sample, frame) };

	collector->nowhere = location;
	return UNMAPPED_FRAME | interner_add(&collector->unmapped, &unmapped, sizeof(unmapped));
}

static u32 find_key(struct stack_collector *collector, const struct stack_set_options *options,
		    const struct sample *sample)
{
	size_t count = collector->frames.count;
	size_t size = offsetof(struct collected_key, frames) + count * sizeof(u32);
	struct collected_key *key = (void *)buffer_room(&collector->key, size);

	key->task = sample->task;
	key->comm = sample->comm_is_known ? sample->comm : NULL;
	key->pid = sample->pid;
	key->tid = sample->tid;
	key->event = sample->event->index;
	for (size_t i = 0; i < count; i++)
		key->frames[count - 1 - i] =
			frame_id(collector, options, sample, &collector->frames.items[i]);
	return interner_add(&collector->keys, key, size);
}

void stack_collector_add(struct stack_collector *collector, const struct stack_set_options *options,
			 const struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct sample *sample = &batch->samples[i];

		if ((options->event && sample->event != options->event) ||
		    !sample_kept_frames(sample, &options->calls, &collector->frames))
			continue;
		if (!collector->weights.count || sample->time < collector->first_time)
			collector->first_time = sample->time;
		collector->last_time = MAX(collector->last_time, sample->time);

		u32 key = find_key(collector, options, sample);

		weight_add(vec_slot(&collector->weights, key),
			   (struct weight){ sample->period, 1 });
		if (options->keeps_samples)
			vec_push(&collector->samples,
				 (struct timed_sample){ sample->time, sample->period, key });
	}
}

void stack_collector_free(struct stack_collector *collector)
{
	interner_free(&collector->keys);
	vec_free(&collector->weights);
	vec_free(&collector->samples);
	vec_free(&collector->locations);
	interner_free(&collector->unmapped);
	vec_free(&collector->frames);
	buffer_free(&collector->key);
}
