#include "record/thrift/fast_lane.h"

#include "record/samples/stack_copy.h"

/* Samples are processed without the reader's lock, in batches that stay in the CPU's cache. */
#define BATCH_SIZE (24 * KIB)
#define WORTH_LENDING (32 * KIB)
#define WORTH_WARMING_UP (4 * MIB)

struct lane_run {
	struct fast_lane *lane;
	struct ring_reader *reader;
	struct record_processor *processor;
	struct thread_race *race;
	const struct open_events *events;
	bool has_stack_copies;
	bool has_weighed; /* some samples, in the survey, which a batch may hold again */
	struct sample_tally lent;
};

void fast_lane_free(struct fast_lane *lane)
{
	vec_free(&lane->shares);
	vec_free(&lane->loans);
	encoder_free(&lane->batch);
	buffer_free(&lane->joined);
}

static bool is_sample(struct bytes record)
{
	return load_u32(record.data, HOST_BIG_ENDIAN) == RECORD_SAMPLE;
}

/* Of the next `most` bytes, as far as they lie in one piece; or else of the record that wraps. */
static struct familiar_run next_run(const struct lane_run *run, struct ring_cursor at, size_t most)
{
	const size_t start = ring_place(&at);
	struct bytes piece = { at.data + start, MIN(most, at.size - start) };

	if (native_record_size(piece.data) > piece.size)
		piece = ring_next(&at, &run->lane->joined);
	return familiar_run_at(run->processor, run->race, piece, true);
}

/* Fetching a ring is much of the work, so its samples are checked on the way. */
static void pass_familiar(struct lane_run *run, struct ring_cursor *at, struct ring_share *share)
{
	const size_t start = ring_place(at);
	struct familiar_run found;
	struct sample_tally tally = { 0 };
	size_t size = 0;

	for (; size < share->size && (found = next_run(run, *at, share->size - size)).size;
	     size += found.size) {
		tally_add(&tally, found.tally);
		ring_skip(at, found.size);
	}
	run->has_weighed |= size > 0;
	if (size < WORTH_LENDING)
		return;

	const size_t before_end = MIN(size, at->size - start);

	share->familiar = size;
	tally_add(&run->lent, tally);
	vec_push(&run->lane->loans, (struct bytes){ at->data + start, before_end });
	if (size > before_end)
		vec_push(&run->lane->loans, (struct bytes){ at->data, size - before_end });
}

/*
 * A mapping is in its ring before any sample of its code is in another. So the round's samples are
 * chosen first, and then each ring is searched up to its very end.
 */
static void survey(struct lane_run *run)
{
	struct fast_lane *lane = run->lane;
	struct ring *ring;

	lane->shares.count = lane->loans.count = 0;
	for (size_t i = 0; (ring = ring_reader_ring(run->reader, i)); i++)
		vec_push(&lane->shares, (struct ring_share){ ring_waiting(ring) });
	for (size_t i = 0; (ring = ring_reader_ring(run->reader, i)); i++) {
		struct ring_share *share = &lane->shares.items[i];
		struct ring_cursor at = ring_cursor(ring, ring_waiting(ring));

		lane->largest_share = MAX(lane->largest_share, share->size);
		if (lane->may_lend && !lane->pending.has_any && share->size >= WORTH_LENDING)
			pass_familiar(run, &at, share);
		while (at.left) {
			struct bytes record = ring_next(&at, &lane->joined);

			ring_fetch_headers_ahead(&at, record.size);
			if (unlikely(!is_sample(record)))
				pending_tasks_note(&lane->pending, record.data);
		}
	}
}

/*
 * A write may be slow, so it runs without the lock. If the reader's thread takes the samples
 * meanwhile, the kernel may overwrite them: then they are taken back, and false is given.
 */
static bool write_from_rings(const struct lane_run *run)
{
	struct writer *writer = run->processor->writer;
	const u64 start = writer_size(writer);

	ring_reader_release(run->reader);
	writer_pass(writer, run->lane->loans.items, run->lane->loans.count);
	if (!ring_reader_hold(run->reader)) {
		writer_take_back(writer, start);
		return false;
	}
	tally_add(&run->processor->counts.samples, run->lent);
	for (size_t i = 0; i < run->lane->shares.count; i++) {
		struct ring_share *share = &run->lane->shares.items[i];
		struct ring *ring = ring_reader_ring(run->reader, i);
		struct ring_cursor at = ring_cursor(ring, share->familiar);

		if (!at.left)
			continue;
		share->size -= at.left;
		ring_skip(&at, at.left);
		ring_give_back(ring, &at);
	}
	return true;
}

static void warm_up_unwinder(const struct lane_run *run)
{
	if (run->processor->unwinder && run->lane->largest_share >= WORTH_WARMING_UP)
		unwinder_warm_up(run->processor->unwinder);
}

static bool must_wait(const struct lane_run *run, struct bytes record)
{
	if (!is_sample(record))
		return true;
	if (likely(!run->lane->pending.has_any))
		return false;

	const u8 *ids = record.data + run->events->all.items[0]->layout.sample_tid;

	return pending_tasks_have(&run->lane->pending, load_u32(ids, HOST_BIG_ENDIAN),
				  load_u32(ids + sizeof(u32), HOST_BIG_ENDIAN));
}

/*
 * Unwinding may have to read files, so it runs without the lock. If the reader's thread takes the
 * record meanwhile, the kernel may overwrite it: then the frames are discarded, and false is given.
 */
static bool add_with_copy(const struct lane_run *run, struct bytes bytes, const u8 *next)
{
	struct encoder *batch = &run->lane->batch;
	struct record record = open_events_record(run->events, bytes.data);
	const struct event *event = run->events->all.items[record.event];
	size_t start = batch->out.size;
	struct sample_fields fields;

	if (!(event->attr.sample_type & SAMPLE_STACK_USER) ||
	    !sample_decode(&record, event, &fields)) {
		encode_bytes(batch, bytes);
		return true;
	}
	if (run->processor->event_list->events.items[event->index].is_unwound &&
	    fields.user_registers.values) {
		ring_reader_release(run->reader);
		record_processor_unwind(run->processor, &record, &fields, next, batch);
		if (!ring_reader_hold(run->reader)) {
			batch->out.size = start;
			return false;
		}
	}
	ring_reader_count_copy(run->reader, fields.stack.size);
	if (batch->out.size == start)
		stack_copy_encode_trimmed(run->processor->arch, batch, &record, &fields);
	return true;
}

/* The next `size` bytes; NULL if there are fewer, or if they wrap around. */
static const u8 *next_in_one_piece(const struct ring_cursor *at, size_t size)
{
	size_t start = ring_place(at);

	return size <= MIN(at->left, at->size - start) ? at->data + start : NULL;
}

/* Gives whether the lock is still held. */
static bool fill_batch_with_copies(const struct lane_run *run, struct ring *ring,
				   struct ring_cursor *at)
{
	while (at->left && run->lane->batch.out.size < BATCH_SIZE) {
		struct bytes record = ring_next(at, &run->lane->joined);

		ring_fetch_samples_ahead(at, record.size);
		if (must_wait(run, record))
			ring_reader_keep(run->reader, record);
		else if (!add_with_copy(run, record, next_in_one_piece(at, record.size)))
			return false;
		ring_give_back(ring, at);
	}
	return true;
}

/* The bytes are copied first, since the steps between records are quicker in the copy. */
static void fill_batch_as_they_are(const struct lane_run *run, struct ring *ring,
				   struct ring_cursor *at)
{
	struct buffer *batch = &run->lane->batch.out;
	size_t first_size = native_record_size(at->data + ring_place(at));
	struct bytes copy = ring_copy(at, MIN(at->left, MAX(first_size, BATCH_SIZE)), batch);
	size_t taken = 0, kept = 0;

	while (taken < copy.size && native_record_size(copy.data + taken) <= copy.size - taken) {
		struct bytes record = { copy.data + taken, native_record_size(copy.data + taken) };

		taken += record.size;
		if (unlikely(must_wait(run, record))) {
			ring_reader_keep(run->reader, record);
			continue;
		}
		if (unlikely(kept + record.size != taken))
			memmove(batch->data + kept, record.data, record.size);
		kept += record.size;
	}
	batch->size = kept;
	ring_skip(at, taken);
	ring_give_back(ring, at);
}

static void process_batch(const struct lane_run *run)
{
	struct record_processor *processor = run->processor;

	for (struct bytes left = encoder_bytes(&run->lane->batch); left.size;) {
		struct familiar_run found =
			familiar_run_at(processor, run->race, left, !run->has_weighed);
		size_t size = found.size;

		tally_add(&processor->counts.samples, found.tally);
		writer_add(processor->writer, (struct bytes){ left.data, size });
		if (size < left.size) {
			struct record sample = open_events_record(run->events, left.data + size);

			size += sample.size;
			if (!attach_is_double(run->race, run->events, &sample))
				record_processor_take_early(processor, &sample);
		}
		left = (struct bytes){ left.data + size, left.size - size };
	}
	run->lane->batch.out.size = 0;
}

/* Is called with the lock, and gives whether that is still held. */
static bool empty_ring(const struct lane_run *run, size_t index)
{
	struct ring *ring = ring_reader_ring(run->reader, index);
	struct ring_cursor at = ring_cursor(ring, run->lane->shares.items[index].size);

	for (bool is_held = true; at.left;) {
		if (run->has_stack_copies)
			is_held = fill_batch_with_copies(run, ring, &at);
		else
			fill_batch_as_they_are(run, ring, &at);
		if (is_held)
			ring_reader_release(run->reader);
		process_batch(run);
		if (!is_held || !ring_reader_hold(run->reader))
			return false;
	}
	return true;
}

bool fast_lane_run(struct fast_lane *lane, struct ring_reader *reader,
		   struct record_processor *processor, struct thread_race *race)
{
	struct lane_run run = { lane, reader, processor, race, processor->events };

	lane->batch.big_endian = HOST_BIG_ENDIAN;
	lane->largest_share = 0;
	vec_for_each(event, &run.events->all)
		run.has_stack_copies |= !!((*event)->attr.sample_type & SAMPLE_STACK_USER);
	if (!ring_reader_hold(reader))
		return false;
	survey(&run);
	if (lane->loans.count && !lane->pending.has_any && !write_from_rings(&run))
		return false;
	warm_up_unwinder(&run);
	for (size_t i = 0; i < lane->shares.count; i++)
		if (!empty_ring(&run, i))
			return false;
	ring_reader_release(reader);
	return true;
}
