#include "perfdata/stretches.h"

#include "base/binary_heap.h"

#define PREFETCH_DISTANCE (3 * KIB)

static inline bool is_earlier(u64 left, u64 right)
{
	return left < right;
}

void barriers_note(struct barriers *barriers, u64 time)
{
	binary_heap_push(&barriers->heap, time, is_earlier);
}

void barriers_pass(struct barriers *barriers, u64 oldest)
{
	while (barriers->heap.count && barriers->heap.items[0] < oldest)
		binary_heap_pop(&barriers->heap, is_earlier);
	if (oldest > barriers->unnoted_until)
		barriers->unnoted_until = 0;
}

u64 barriers_first(const struct barriers *barriers)
{
	if (barriers->unnoted_until)
		return 0;
	return barriers->heap.count ? barriers->heap.items[0] : UINT64_MAX;
}

static ALWAYS_INLINE size_t queue_in_byte_order(struct queue *queue, struct stream *stream,
						const struct event *event, size_t most,
						bool big_endian)
{
	const struct event_layout layout = event->layout;
	const u8 *const start = stream->stored.at, *const end = stream->stored.end;
	const u8 *at = start, *last = queue->last.bytes;
	const u64 id = load_u64(last + layout.sample_id, HOST_BIG_ENDIAN);
	const u16 index = (u16)event->index;
	struct queue_step *const first = queue->steps.items + queue->steps.count, *step = first;
	u64 time = queue->last.time, thread = load_u64(last + layout.sample_tid, big_endian);
	u16 misc = load_u16(last + 4, big_endian);

	for (; step < first + most && end - at >= layout.sample_fixed_size; step++) {
		const u16 size = load_u16(at + 6, big_endian);
		const u64 now = load_u64(at + layout.sample_time, big_endian);
		const u64 earlier_thread = thread, earlier_misc = misc;

		if (load_u32(at, big_endian) != RECORD_SAMPLE || size < layout.sample_fixed_size ||
		    size > end - at || now < time || (now - time) >> STEP_TIME_BITS ||
		    now == UINT64_MAX ||
		    (layout.sample_id && load_u64(at + layout.sample_id, HOST_BIG_ENDIAN) != id))
			break;
		__builtin_prefetch(at + PREFETCH_DISTANCE);
		__builtin_prefetch(at + PREFETCH_DISTANCE + CACHE_LINE);
		thread = load_u64(at + layout.sample_tid, big_endian);
		misc = load_u16(at + 4, big_endian);
		*step = (struct queue_step){ RECORD_SAMPLE, index, size, now - time,
					     thread == earlier_thread && misc == earlier_misc &&
						     (misc & MISC_CPU_MODE) == CPU_MODE_USER };
		time = now;
		last = at;
		at += size;
	}
	queue->last.time = time;
	queue->last.offset += (size_t)(last - queue->last.bytes);
	queue->last.bytes = last;
	queue->last.size = (u32)(at - last);
	stream->stored.at += at - start;
	stream->offset += (size_t)(at - start);
	return (size_t)(step - first);
}

size_t queue_like_samples(struct queue *queue, struct stream *stream, const struct event *event,
			  size_t most)
{
	const struct record *last = &queue->last;

	if (stream->is_unpacking ||
	    (uintptr_t)last->bytes + last->size != (uintptr_t)stream->stored.at ||
	    last->size < event->layout.sample_fixed_size || event->index >> STEP_EVENT_BITS)
		return 0;
	vec_reserve(&queue->steps, most + 1);

	size_t count = stream->big_endian ? queue_in_byte_order(queue, stream, event, most, true)
					  : queue_in_byte_order(queue, stream, event, most, false);

	queue->shares_offset = false;
	queue->steps.count += count;
	return count;
}
