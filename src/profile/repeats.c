#include "profile/repeats.h"

#include "symbols/recorded_sites.h"

/* The workers share this much room for records, within the two bounds. */
#define ROOM_OF_ALL (16 * MIB)
#define LEAST_ROOM (128 * KIB)
#define PLACE_BITS 20
#define MOST_ROOM (sizeof(u64) << PLACE_BITS)
#define ROOM_FOR_EACH_SLOT 128
#define MOST_PROBES 8

/* After so many new samples it is known whether any repeat. If few do, the search rests. */
#define TRIAL_SAMPLES 2048
#define RESTING_BATCHES 128
#define BATCHES_OF_SMALL_RECORDING 2 /* which is not worth a table */
/* These bound how many outdated address spaces are kept alive. */
#define MOST_NEW_SAMPLES 65536
#define MOST_BATCHES 8192

#define PREFETCH_DISTANCE 16
#define NEEDED_FIELDS (SAMPLE_IP | SAMPLE_TID)
#define SELDOM_EQUAL_FIELDS (SAMPLE_READ | SAMPLE_RAW | SAMPLE_BRANCH_STACK | SAMPLE_STACK_USER)
#define IP_AND_TID_SIZE 16

/* A sample that has gone through the pipeline, and the sums of those like it that have not. */
struct repeated {
	struct sample_context context; /* `counted` sums their periods */
	u32 count, size;
	u8 bytes[];
};

/* Where the samples of one event have their fields. */
struct repeat_layout {
	const struct event *event;
	bool can_repeat;
	bool ignores_chain; /* the only field after the fixed ones, and the pass has no use for it
			     */
	u8 ip, period;      /* 0 without a period */
	u8 rest;            /* all from here on is compared */
};

/* One worker's. */
struct repeat_table {
	const struct profile *profile;
	bool needs_chains;
	struct repeat_layout layout; /* of the last sample */

	u8 *room;
	size_t used, room_size;
	u32 *slots; /* some bits of a hash, above the place in `room` in words; 0 if free */
	u32 slot_mask;

	u32 new_samples, repeated_samples, batches, batches_to_rest;
	bool is_full;
	u8 padding[128]; /* keeps the next worker's fields out of this one's cache lines */
};

struct repeats {
	const struct pass *pass;
	unsigned workers;
	_Atomic u64 *first_held; /* by worker */
	struct repeat_table tables[];
};

struct repeats *repeats_new(const struct profile *profile, const struct pass *pass)
{
	/* What a pipe says about generated code can change between a sample and its repeats. */
	if (!pass->sums_repeats || filter_judges_samples(profile->filter) || profile->off_cpu ||
	    profile->summed || profile->recording->attachments.is_live)
		return NULL;

	const unsigned workers = profile->options.jobs;
	struct repeats *repeats = xcalloc(1, sizeof(*repeats) + workers * sizeof(*repeats->tables));
	struct repeat_table empty = {
		.profile = profile,
		.needs_chains = pass->needs & NEED_STACKS || recorded_sites_update(profile->sites),
		.room_size = MOST_ROOM,
		.batches_to_rest = BATCHES_OF_SMALL_RECORDING,
	};

	while (empty.room_size > MAX(ROOM_OF_ALL / workers, LEAST_ROOM))
		empty.room_size /= 2;
	empty.slot_mask = (u32)(empty.room_size / ROOM_FOR_EACH_SLOT - 1);
	repeats->pass = pass;
	repeats->workers = workers;
	repeats->first_held = xcalloc(workers, sizeof(*repeats->first_held));
	for (unsigned i = 0; i < workers; i++) {
		repeats->tables[i] = empty;
		repeats->first_held[i] = UINT64_MAX;
	}
	return repeats;
}

void repeats_free(struct repeats *repeats)
{
	if (!repeats)
		return;
	array_for_each(table, repeats->tables, repeats->workers) {
		free(table->room);
		free(table->slots);
	}
	free(repeats->first_held);
	free(repeats);
}

static struct repeat_layout layout_of(const struct repeat_table *table, const struct event *event)
{
	const u64 type = event->attr.sample_type;
	const u8 rest = event->layout.sample_fixed_size;

	return (struct repeat_layout){
		.event = event,
		.can_repeat = (type & (NEEDED_FIELDS | SELDOM_EQUAL_FIELDS)) == NEEDED_FIELDS,
		.ignores_chain = !table->needs_chains && type & SAMPLE_CALLCHAIN &&
				 (type & ~(u64)SAMPLE_IDENTIFIER) < SAMPLE_BRANCH_STACK,
		.ip = event->layout.sample_tid - sizeof(u64),
		.period = type & SAMPLE_PERIOD ? rest - sizeof(u64) : 0,
		.rest = rest,
	};
}

/* A sample that is being looked for. */
struct candidate {
	const u8 *bytes;
	u64 period;
	u32 hash;
	u32 size; /* without an ignored chain; 0 if it cannot be a repeat */
	u8 ip, rest;
	bool ignores_chain;
};

static inline u64 word_at(const u8 *at)
{
	return load_u64(at, HOST_BIG_ENDIAN);
}

static inline struct candidate describe(const struct repeat_layout *layout,
					const struct record *record,
					const struct sample_context *context)
{
	const struct event *event = layout->event;
	const u8 *bytes = record->bytes;
	u32 size = record->size;

	if (unlikely(!layout->can_repeat || record->type != RECORD_SAMPLE || size < layout->rest ||
		     size % sizeof(u64)))
		return (struct candidate){ 0 };
	if (layout->ignores_chain) {
		if (unlikely(size == layout->rest ||
			     load_u64(bytes + layout->rest, event->big_endian) >=
				     (size - layout->rest) / sizeof(u64)))
			return (struct candidate){ 0 };
		size = layout->rest;
	}

	u64 hash = hash_add((uintptr_t)context->task ^ (uintptr_t)context->user_space << 16,
			    word_at(bytes + layout->ip));

	for (u32 at = layout->rest; at < size; at += sizeof(u64))
		hash = (hash << 7 | hash >> 57) + word_at(bytes + at);
	return (struct candidate){
		bytes,
		layout->period ? load_u64(bytes + layout->period, event->big_endian)
			       : event->attr.sample_period,
		(u32)hash_add(hash, context->event),
		size,
		layout->ip,
		layout->rest,
		layout->ignores_chain,
	};
}

static inline struct repeated *repeated_in(const struct repeat_table *table, u32 slot)
{
	return (struct repeated *)(table->room + (slot & (BIT(PLACE_BITS) - 1)) * sizeof(u64));
}

/* Never 0. */
static inline u32 tag_of(u32 hash)
{
	return hash >> PLACE_BITS | 1;
}

static inline u32 stored_size(const struct candidate *candidate)
{
	return candidate->size + (candidate->ignores_chain ? sizeof(u64) : 0);
}

static inline bool is_repeat_of(const struct repeated *first, const struct candidate *candidate,
				const struct sample_context *context)
{
	const struct sample_context *known = &first->context;
	const u8 *bytes = candidate->bytes;
	const u32 rest = candidate->rest, misc = 4;

	return known->event == context->event && first->size == stored_size(candidate) &&
	       known->task == context->task && known->comm == context->comm &&
	       known->comm_is_known == context->comm_is_known &&
	       known->user_space == context->user_space &&
	       known->kernel_space == context->kernel_space &&
	       !memcmp(first->bytes + misc, bytes + misc, sizeof(u16)) &&
	       !memcmp(first->bytes + candidate->ip, bytes + candidate->ip, IP_AND_TID_SIZE) &&
	       (candidate->size == rest ||
		!memcmp(first->bytes + rest, bytes + rest, candidate->size - rest));
}

static void remember(struct repeat_table *table, u32 *slot, const struct candidate *candidate,
		     const struct sample_context *context)
{
	struct repeated *first = (struct repeated *)(table->room + table->used);
	const u32 size = stored_size(candidate);

	table->is_full |= sizeof(*first) + size > table->room_size - table->used;
	if (table->is_full)
		return;
	*first = (struct repeated){ *context, .size = size };
	memcpy(first->bytes, candidate->bytes, candidate->size);
	if (candidate->ignores_chain)
		memset(first->bytes + candidate->size, 0, sizeof(u64));
	*slot = tag_of(candidate->hash) << PLACE_BITS | (u32)(table->used / sizeof(u64));
	table->used += sizeof(*first) + size;
}

/* False for the first of its kind. */
static inline bool count_repeat(struct repeat_table *table, const struct candidate *candidate,
				const struct sample_context *context)
{
	for (u32 probe = 0; probe < MOST_PROBES; probe++) {
		u32 *slot = &table->slots[(candidate->hash + probe) & table->slot_mask];
		struct repeated *first = repeated_in(table, *slot);

		if (likely(*slot >> PLACE_BITS == tag_of(candidate->hash) &&
			   is_repeat_of(first, candidate, context))) {
			first->count++;
			first->context.counted += candidate->period;
			return true;
		}
		if (!*slot) {
			remember(table, slot, candidate, context);
			break;
		}
	}
	return false;
}

static ALWAYS_INLINE void prefetch_lines(const void *start, size_t count)
{
	for (size_t line = 0; line < count; line++)
		__builtin_prefetch((const u8 *)start + 64 * line);
}

/* False if none can be a repeat. */
static bool describe_all(struct repeat_table *table, const struct record_batch *record_batch,
			 struct candidate *candidates)
{
	const struct sample_context *contexts = record_batch->contexts.items;
	struct repeat_layout layout = table->layout;
	u32 sizes = 0;

	for (size_t i = 0; i < record_batch->contexts.count; i++) {
		const struct record *record = &record_batch->records[contexts[i].record];

		if (unlikely(!layout.event || layout.event->index != record->event))
			layout = layout_of(table,
					   table->profile->recording->events.items[record->event]);
		if (layout.can_repeat &&
		    contexts[i].record + PREFETCH_DISTANCE < (int)record_batch->record_count) {
			__builtin_prefetch(record[PREFETCH_DISTANCE].bytes + layout.rest);
			prefetch_lines(record[PREFETCH_DISTANCE].bytes,
				       layout.ignores_chain ? 1 : 3);
		}
		candidates[i] = describe(&layout, record, &contexts[i]);
		sizes |= candidates[i].size;
	}
	table->layout = layout;
	return sizes;
}

static void take_out_repeats(struct repeat_table *table, struct record_batch *record_batch,
			     const struct candidate *candidates)
{
	struct sample_context *contexts = record_batch->contexts.items;
	const size_t count = record_batch->contexts.count;
	size_t kept = 0;

	if (!table->room) {
		table->room = xmalloc(table->room_size);
		table->slots = xcalloc(table->slot_mask + 1, sizeof(*table->slots));
	}
	for (size_t i = 0; i < count; i++) {
		if (i + PREFETCH_DISTANCE < count) {
			u32 later = candidates[i + PREFETCH_DISTANCE].hash & table->slot_mask;
			u32 soon = candidates[i + PREFETCH_DISTANCE / 2].hash & table->slot_mask;

			__builtin_prefetch(&table->slots[later]);
			prefetch_lines(repeated_in(table, table->slots[soon]),
				       table->needs_chains ? 4 : 2);
		}
		if (!candidates[i].size || !count_repeat(table, &candidates[i], &contexts[i]))
			contexts[kept++] = contexts[i];
	}
	table->repeated_samples += (u32)(count - kept);
	record_batch->contexts.count = kept;
}

void repeats_absorb(struct repeats *repeats, unsigned worker, struct record_batch *record_batch,
		    u64 number)
{
	struct repeat_table *table = &repeats->tables[worker];
	struct candidate candidates[BATCH_RECORDS];

	if (table->batches_to_rest) {
		table->batches_to_rest--;
		return;
	}
	if (record_batch->contexts.count <= BATCH_RECORDS &&
	    record_batch->arch == table->profile->origin.arch &&
	    describe_all(table, record_batch, candidates))
		take_out_repeats(table, record_batch, candidates);
	if (!table->used)
		return;
	if (!table->batches++)
		repeats->first_held[worker] = number;
	table->new_samples += (u32)record_batch->contexts.count;
}

u64 repeats_first_held(const struct repeats *repeats, u64 first)
{
	for (unsigned i = 0; i < repeats->workers; i++) {
		u64 held = repeats->first_held[i];

		first = MIN(first, held);
	}
	return first;
}

static bool are_few(const struct repeat_table *table)
{
	return table->new_samples >= TRIAL_SAMPLES &&
	       table->repeated_samples < table->new_samples / 4;
}

bool repeats_are_due(const struct repeats *repeats, unsigned worker)
{
	const struct repeat_table *table = &repeats->tables[worker];

	return table->is_full || are_few(table) || table->new_samples >= MOST_NEW_SAMPLES ||
	       table->batches >= MOST_BATCHES;
}

/* Fills the batch with the samples from `at` on that were repeated. Gives where it stopped. */
static size_t list_repeated(const struct repeat_table *table, size_t at,
			    struct record_batch *record_batch)
{
	size_t count = record_batch->contexts.count = 0;

	while (at < table->used && count < BATCH_RECORDS) {
		const struct repeated *first = (const struct repeated *)(table->room + at);

		at += sizeof(*first) + first->size;
		if (!first->count)
			continue;
		record_batch->records[count] = (struct record){ .bytes = first->bytes,
								.size = first->size,
								.event = first->context.event,
								.type = RECORD_SAMPLE };
		vec_push(&record_batch->contexts, first->context);
		vec_last(&record_batch->contexts).record = (u16)count++;
	}
	record_batch->record_count = count;
	return at;
}

static struct error *work_on(const struct record_batch *record_batch, struct resolved *resolved,
			     const struct pass *pass, struct batch batch)
{
	const struct filter *filter = batch.resolver->profile->filter;

	/* A malformed sample is told where it was first met. */
	error_free(resolver_unwind(batch.resolver, record_batch, resolved));
	vec_for_each(sample, &resolved->samples) {
		const struct repeated *first =
			(const void *)(sample->record.bytes - offsetof(struct repeated, bytes));

		sample->period = first->context.counted;
		sample->repeats = first->count - 1;
	}
	filter_tally_cores(filter, resolved->samples.items, resolved->samples.count);
	resolved->samples.count = core_events_apply(filter_cores(filter), resolved->samples.items,
						    resolved->samples.count);
	vec_for_each(location, &resolved->to_name)
		location_symbolize(batch.resolver->location_table, *location);
	resolver_name(batch.resolver, resolved);
	batch.samples = resolved->samples.items;
	batch.count = resolved->samples.count;
	return batch.count ? pass->work(pass->context, &batch) : NULL;
}

struct error *repeats_flush(struct repeats *repeats, unsigned worker, struct resolver *resolver)
{
	struct repeat_table *table = &repeats->tables[worker];

	if (!table->used)
		return NULL;

	AUTO_FREE struct record_batch *record_batch = NEW(struct record_batch);
	CLEANUP(resolved_free) struct resolved resolved = { 0 };
	struct error *error = NULL;

	record_batch->arch = table->profile->origin.arch;
	for (size_t at = 0; !error && at < table->used;) {
		at = list_repeated(table, at, record_batch);
		error = work_on(record_batch, &resolved, repeats->pass,
				(struct batch){ .worker = worker, .resolver = resolver });
	}
	vec_free(&record_batch->contexts);
	memset(table->slots, 0, (table->slot_mask + 1) * sizeof(*table->slots));
	table->batches_to_rest = are_few(table) ? RESTING_BATCHES : 0;
	table->new_samples = table->repeated_samples = table->batches = 0;
	table->used = 0;
	table->is_full = false;
	repeats->first_held[worker] = UINT64_MAX;
	return error;
}
