#include "perfdata/deferred.h"

#include "base/sort.h"
#include "perfdata/sample.h"

struct held_sample {
	struct record record; /* its bytes are a copy of our own */
	size_t chain_offset, chain_length;
	u64 cookie;
	bool big_endian;
};

typedef VEC(struct held_sample) held_list;

static bool hold(struct deferred *deferred, const struct record *record, const struct event *event)
{
	struct sample_fields sample;

	if (!sample_decode(record, event, &sample) || sample.chain_length < 2)
		return false;

	const u8 *marker = sample.chain + 8 * (sample.chain_length - 2);

	if (load_u64(marker, event->big_endian) != CHAIN_USER_DEFERRED)
		return false;

	held_list *waiting = map_get(&deferred->waiting_by_tid, (u32)sample.tid);
	struct held_sample held = { *record, (size_t)(sample.chain - record->bytes),
				    (size_t)sample.chain_length,
				    load_u64(marker + 8, event->big_endian), event->big_endian };

	if (!waiting)
		map_put(&deferred->waiting_by_tid, (u32)sample.tid, waiting = NEW(held_list));
	held.record.bytes = xmemdup(record->bytes, record->size);
	vec_push(waiting, held);
	return true;
}

/* The held sample with `user_chain` in place of its cookie. */
static struct record complete(const struct held_sample *held, struct bytes user_chain,
			      struct chunks *chunks)
{
	struct record record = held->record;
	size_t cookie_offset = held->chain_offset + 8 * (held->chain_length - 1);
	size_t tail = record.size - cookie_offset - 8;
	struct chunk *chunk = chunks_allocate(chunks, cookie_offset + user_chain.size + tail);

	memcpy(chunk->data, record.bytes, cookie_offset);
	if (user_chain.size)
		memcpy(chunk->data + cookie_offset, user_chain.data, user_chain.size);
	memcpy(chunk->data + cookie_offset + user_chain.size, record.bytes + cookie_offset + 8,
	       tail);
	store_u16(chunk->data + 6, (u16)MIN(chunk->size, UINT16_MAX), held->big_endian);
	store_u64(chunk->data + held->chain_offset - 8,
		  held->chain_length - 1 + user_chain.size / 8, held->big_endian);
	store_u64(chunk->data + cookie_offset - 8, CHAIN_USER, held->big_endian);
	chunk->in_use = false;

	free((void *)record.bytes);
	record.bytes = chunk->data;
	record.size = (u32)chunk->size;
	return record;
}

static void release(held_list *waiting, u64 cookie, struct bytes user_chain, struct chunks *chunks,
		    record_list *ready)
{
	if (!waiting)
		return;
	vec_for_each(held, waiting)
		vec_push(ready,
			 complete(held, held->cookie == cookie ? user_chain : (struct bytes){ 0 },
				  chunks));
	vec_free(waiting);
	free(waiting);
}

void deferred_filter(struct deferred *deferred, const struct recording *recording,
		     const struct record *record, struct chunks *chunks, record_list *ready)
{
	const struct event *event = recording->events.items[record->event];
	struct task_fields task;

	if (record->type == RECORD_SAMPLE && hold(deferred, record, event))
		return;
	if (record->type == RECORD_CALLCHAIN_DEFERRED) {
		struct cursor in = record_body(record, event);
		u64 cookie = cursor_u64(&in), length = cursor_u64(&in);
		const u8 *chain = cursor_take_array(&in, length, 8);
		u32 tid = (u32)record_trailer(record, event).tid;

		release(map_remove(&deferred->waiting_by_tid, tid), cookie,
			(struct bytes){ chain, chain ? 8 * (size_t)length : 0 }, chunks, ready);
	} else if (record->type == RECORD_EXIT && task_decode(record, event, &task)) {
		release(map_remove(&deferred->waiting_by_tid, (u32)task.tid), 0,
			(struct bytes){ 0 }, chunks, ready);
	}
	vec_push(ready, *record);
}

void deferred_flush(struct deferred *deferred, struct chunks *chunks, record_list *ready)
{
	AUTO_FREE VEC(struct map_slot) threads = { 0 };
	size_t first = ready->count;

	map_for_each(slot, &deferred->waiting_by_tid)
		vec_push(&threads, *slot);
	vec_sort_by_key(&threads);
	vec_for_each(thread, &threads)
		release(thread->value, 0, (struct bytes){ 0 }, chunks, ready);
	if (ready->count > first)
		sort_by_key(ready->items + first, ready->count - first, sizeof(*ready->items));
	map_free(&deferred->waiting_by_tid);
}
