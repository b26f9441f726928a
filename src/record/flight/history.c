#include "record/flight/history.h"

#include "record/carry_over.h"
#include "record/synthesis.h"
#include "sys/ring.h"

/* Any record fits. */
#define BLOCK_SIZE (64 * KIB)
#define FEWEST_CHANGES_TO_AGE 4096

struct history_block {
	u8 *data;
	size_t size;
	u64 newest_time;
};

/* The machine as the records that have left describe it. */
struct past {
	struct dsos dsos;
	struct tasks *tasks;
	struct carry_over *carry;
	struct map kernel_symbols; /* by address: a copy of the record that registered each */
};

struct history {
	const struct open_events *events;
	size_t most_blocks;
	VEC(struct history_block) blocks; /* oldest first */
	struct buffer incoming;           /* a writer cuts records anywhere */
	u64 start;
	bool is_crowded;
	struct past past;
	/* Records that add to the tables: those held, and those since and at the last restating. */
	size_t changes_held, new_changes, old_changes;
};

struct history *history_new(const struct open_events *events, size_t limit, bool carries_waits,
			    u64 now)
{
	struct history *history = NEW(struct history);

	*history = (struct history){ events, MAX(limit / BLOCK_SIZE, 2), .start = now };
	history->past.tasks = tasks_new(&history->past.dsos);
	history->past.carry = carry_over_new(history->past.tasks, carries_waits);
	return history;
}

void history_free(struct history *history)
{
	if (!history)
		return;
	vec_for_each(block, &history->blocks)
		free(block->data);
	vec_free(&history->blocks);
	buffer_free(&history->incoming);
	map_for_each(slot, &history->past.kernel_symbols)
		free(slot->value);
	map_free(&history->past.kernel_symbols);
	carry_over_free(history->past.carry);
	tasks_free(history->past.tasks);
	dsos_free(&history->past.dsos);
	free(history);
}

static bool is_change(const struct record *record)
{
	return record->type == RECORD_FORK || record->type == RECORD_COMM ||
	       record->type == RECORD_MMAP || record->type == RECORD_MMAP2 ||
	       record->type == RECORD_KSYMBOL;
}

static bool maps_kernel(const struct record *record)
{
	return record->type == RECORD_MMAP2 &&
	       (record_misc(record, HOST_BIG_ENDIAN) & MISC_CPU_MODE) != CPU_MODE_USER;
}

static void follow_kernel_symbol(struct past *past, const struct record *record,
				 const struct event *event)
{
	struct ksymbol_fields symbol;

	if (!ksymbol_decode(record, event, &symbol))
		return;
	free(map_remove(&past->kernel_symbols, symbol.start));
	if (!symbol.is_removal)
		map_put(&past->kernel_symbols, symbol.start, xmemdup(record->bytes, record->size));
}

/* A sample in user space shows that an exec is over, and its old mappings needless. */
static void follow_sample(struct past *past, const struct record *record, const struct event *event)
{
	const u8 *ids = record->bytes + event->layout.sample_tid;
	struct task *task = tasks_find(past->tasks, (s32)load_u32(ids, HOST_BIG_ENDIAN),
				       (s32)load_u32(ids + sizeof(u32), HOST_BIG_ENDIAN));

	tasks_user_space(past->tasks, task, record_misc(record, HOST_BIG_ENDIAN) & MISC_CPU_MODE);
}

/* Each dump lists the kernel's modules afresh. */
static void let_go(struct history *history, const struct record *record)
{
	const struct event *event = history->events->all.items[record->event];
	struct past *past = &history->past;

	history->changes_held -= is_change(record);
	if (maps_kernel(record))
		return;
	if (record->type == RECORD_SAMPLE)
		follow_sample(past, record, event);
	else if (record->type == RECORD_KSYMBOL)
		follow_kernel_symbol(past, record, event);
	else
		tasks_apply(past->tasks, record, event);
	carry_over_take(past->carry, record, event);
}

static void sift_block(struct history *history, struct history_block *block, u64 earliest)
{
	size_t kept = 0;

	for (size_t at = 0; at < block->size;) {
		struct record record = open_events_record(history->events, block->data + at);

		at += record.size;
		if (record.time < earliest) {
			let_go(history, &record);
		} else {
			memmove(block->data + kept, record.bytes, record.size);
			kept += record.size;
		}
	}
	block->size = kept;
	tasks_release_epochs(history->past.tasks, UINT64_MAX);
}

static void drop_oldest_block(struct history *history, bool for_room)
{
	struct history_block *block = history->blocks.items;

	history->start = MAX(history->start, block->newest_time + 1);
	history->is_crowded = for_room;
	sift_block(history, block, UINT64_MAX);
	free(block->data);
	vec_drop_front(&history->blocks, 1);
}

static void add_record(struct history *history, const struct record *record)
{
	/* The recorder's own description of the kernel comes again with each dump. */
	if (!record->time && (maps_kernel(record) || record->type == RECORD_KSYMBOL))
		return;
	if (!history->blocks.count || vec_last(&history->blocks).size + record->size > BLOCK_SIZE) {
		if (history->blocks.count == history->most_blocks)
			drop_oldest_block(history, true);
		vec_push(&history->blocks, (struct history_block){ xmalloc(BLOCK_SIZE) });
	}

	struct history_block *block = &vec_last(&history->blocks);

	memcpy(block->data + block->size, record->bytes, record->size);
	block->size += record->size;
	block->newest_time = MAX(block->newest_time, record->time);
	history->changes_held += is_change(record);
	history->new_changes += is_change(record);
}

static struct error *take_pieces(void *context, struct iovec *pieces, size_t count)
{
	struct history *history = context;
	struct buffer *incoming = &history->incoming;
	size_t at = 0;

	for (size_t i = 0; i < count; i++)
		buffer_add(incoming, pieces[i].iov_base, pieces[i].iov_len);
	while (incoming->size - at >= RECORD_HEADER_SIZE) {
		const u8 *bytes = (const u8 *)incoming->data + at;
		size_t size = native_record_size(bytes);

		if (size > incoming->size - at)
			break;
		at += size;
		if (load_u32(bytes, HOST_BIG_ENDIAN) < RECORD_FIRST_FROM_TOOL) {
			struct record record = open_events_record(history->events, bytes);

			add_record(history, &record);
		}
	}
	if (at)
		memmove(incoming->data, incoming->data + at, incoming->size -= at);
	return NULL;
}

struct destination history_destination(struct history *history)
{
	return (struct destination){ -1, "memory", true, .context = history, .write = take_pieces };
}

u64 history_start(const struct history *history)
{
	return history->start;
}

bool history_is_crowded(const struct history *history)
{
	return history->is_crowded;
}

void history_trim(struct history *history, u64 time)
{
	while (history->blocks.count && history->blocks.items[0].newest_time < time)
		drop_oldest_block(history, false);
}

/* Samples may have overtaken others, so old ones can lie in any block. */
void history_forget_before(struct history *history, u64 time)
{
	history->is_crowded &= time < history->start;
	history->start = MAX(history->start, time);
	history_trim(history, time);
	vec_for_each(block, &history->blocks)
		sift_block(history, block, history->start);
}

bool history_has_aged(const struct history *history)
{
	return history->new_changes > FEWEST_CHANGES_TO_AGE + history->old_changes;
}

/* Names, files and ended tasks stay in a table for as long as it lasts. */
static size_t renew_past(struct history *history, u64 now, struct bytes state)
{
	struct past *past = &history->past;
	size_t count = 0;

	tasks_free(past->tasks);
	dsos_free(&past->dsos);
	past->dsos = (struct dsos){ 0 };
	past->tasks = tasks_new(&past->dsos);
	carry_over_move(past->carry, past->tasks, now);
	for (size_t at = 0; at < state.size; count++) {
		struct record record = open_events_record(history->events, state.data + at);
		const struct event *event = history->events->all.items[record.event];

		at += record.size;
		tasks_apply(past->tasks, &record, event);
		if (record.type == RECORD_MMAP || record.type == RECORD_MMAP2)
			carry_over_take(past->carry, &record, event);
	}
	return count;
}

void history_restate(struct history *history, u64 now, struct encoder *state, struct encoder *waits)
{
	const struct event *first = history->events->all.items[0];

	carry_over_write(history->past.carry, first, history->start, state, waits);
	history->old_changes =
		renew_past(history, now, encoder_bytes(state)) + history->changes_held;
	history->new_changes = 0;
	map_for_each(slot, &history->past.kernel_symbols) {
		struct record record = open_events_record(history->events, slot->value);
		struct ksymbol_fields symbol;

		if (ksymbol_decode(&record, history->events->all.items[record.event], &symbol))
			synthesize_kernel_symbol(state, first, &symbol);
	}
}

bool history_next(const struct history *history, struct history_walk *walk, struct record *record)
{
	for (; walk->block < history->blocks.count; walk->block++, walk->at = 0) {
		const struct history_block *block = &history->blocks.items[walk->block];

		if (walk->at < block->size) {
			*record = open_events_record(history->events, block->data + walk->at);
			walk->at += record->size;
			return true;
		}
	}
	return false;
}
