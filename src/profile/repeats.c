/*
 * Sampled addresses vary far more than their callers. So a sample is looked up in two steps: all
 * but its address among a few patterns, which stay in the processor's cache, and then the pair.
 */
#include "profile/repeats.h"

#include "symbols/recorded_sites.h"

/* The workers share this much room for patterns, within the two bounds. */
#define ROOM_OF_ALL (8 * MIB)
#define LEAST_ROOM (512 * KIB)
#define MOST_ROOM (4 * MIB)
#define PLACE_BITS 22
#define ROOM_FOR_EACH_PATTERN_SLOT 128
#define ROOM_FOR_EACH_TALLY 64
#define MOST_PROBES 16

/* After so many new samples it is known whether any repeat. If few do, the search rests. */
#define TRIAL_SAMPLES 2048
#define RESTING_BATCHES 128
#define BATCHES_OF_SMALL_RECORDING 2 /* which is not worth a table */
#define MOST_BATCHES 8192            /* so that no count overflows */
#define MOST_HELD_SPACES 512

#define PREFETCH_DISTANCE 16
#define UNCOUNTED ((size_t)8)
#define BYTES_PREFETCHED (2 * KIB)
#define NEEDED_FIELDS (SAMPLE_IP | SAMPLE_TID)
#define SELDOM_EQUAL_FIELDS (SAMPLE_RAW | SAMPLE_BRANCH_STACK | SAMPLE_STACK_USER)
/* A chain starts with its length and a marker, and mostly goes on with the sampled address. */
#define BEFORE_LEAF (2 * sizeof(u64))
#define AFTER_LEAF (3 * sizeof(u64))

/* A sample that stands for those which differ only in their time, period and sampled address. */
struct pattern {
	struct sample_context context;
	u32 size;
	u32 has_leaf; /* its chain has the sampled address too */
	u8 bytes[];
};

/* The sums of the samples with one pattern and address, after the first. */
struct tally {
	u64 ip, period;
	u32 pattern; /* its place in the room, plus one; 0 in a free tally */
	u32 count;
};

/* Where the samples of one event have their fields. */
struct repeat_layout {
	u64 fixed_period;
	bool can_repeat, big_endian;
	/* It is the only field after the fixed ones, and the pass has no use for it. */
	bool ignores_chain;
	u8 ip, period; /* the pid and tid follow the first; the second is 0 if absent */
	u8 rest;       /* all from here on is compared */
};

/* One worker's. */
struct repeat_table {
	u8 *room;
	size_t used, room_size;
	u32 *pattern_slots; /* some bits of a hash, above a place in the room; 0 if free */
	struct tally *tallies;
	u32 pattern_mask, tally_mask;

	u32 new_samples, repeated_samples, batches, batches_to_rest;
	bool is_full;

	/* The present batch as it came. */
	struct record records[BATCH_RECORDS];
	struct sample_context contexts[BATCH_RECORDS];
};

struct repeats {
	const struct profile *profile;
	const struct pass *pass;
	struct repeat_layout *layouts; /* by event */
	unsigned workers;
	_Atomic u64 *first_held;       /* by worker */
	_Atomic u64 due_before;        /* a worker that holds an earlier batch is due */
	struct repeat_table *tables[]; /* each is made when its worker first needs it */
};

static bool can_repeat(const struct event *event)
{
	return (event->attr.sample_type & (NEEDED_FIELDS | SELDOM_EQUAL_FIELDS)) == NEEDED_FIELDS;
}

static bool is_worth_searching(const struct profile *profile)
{
	bool has_any = false;

	vec_for_each(event, &profile->recording->events) {
		if ((*event)->attr.sample_type & SAMPLE_READ)
			return false;
		has_any |= can_repeat(*event);
	}
	/* What a pipe says about generated code can change between a sample and its repeats. */
	return has_any && !filter_judges_samples(profile->filter) && !profile->off_cpu &&
	       !profile->summed && !profile->recording->attachments.is_live;
}

static struct repeat_layout layout_of(const struct event *event, bool needs_chains)
{
	const u64 type = event->attr.sample_type;
	const u8 rest = event->layout.sample_fixed_size;

	return (struct repeat_layout){
		.fixed_period = event->attr.sample_period,
		.can_repeat = can_repeat(event),
		.big_endian = event->big_endian,
		.ignores_chain = !needs_chains && type & SAMPLE_CALLCHAIN &&
				 (type & ~(u64)SAMPLE_IDENTIFIER) < SAMPLE_BRANCH_STACK,
		.ip = event->layout.sample_tid - sizeof(u64),
		.period = type & SAMPLE_PERIOD ? rest - sizeof(u64) : 0,
		.rest = rest,
	};
}

struct repeats *repeats_new(const struct profile *profile, const struct pass *pass)
{
	if (!pass->sums_repeats || !is_worth_searching(profile))
		return NULL;

	const struct recording *recording = profile->recording;
	const bool needs_chains =
		pass->needs & NEED_STACKS || recorded_sites_update(profile->sites);
	const unsigned workers = profile->options.jobs;
	struct repeats *repeats = xcalloc(1, sizeof(*repeats) + workers * sizeof(void *));

	*repeats = (struct repeats){ profile, pass,
				     xcalloc(recording->events.count, sizeof(*repeats->layouts)),
				     workers, xcalloc(workers, sizeof(*repeats->first_held)) };
	for (size_t i = 0; i < recording->events.count; i++)
		repeats->layouts[i] = layout_of(recording->events.items[i], needs_chains);
	for (unsigned i = 0; i < workers; i++)
		repeats->first_held[i] = UINT64_MAX;
	return repeats;
}

static struct repeat_table *table_new(unsigned workers)
{
	struct repeat_table *table = NEW(struct repeat_table);

	table->room_size = MOST_ROOM;
	while (table->room_size > MAX(ROOM_OF_ALL / workers, LEAST_ROOM))
		table->room_size /= 2;
	table->pattern_mask = (u32)(table->room_size / ROOM_FOR_EACH_PATTERN_SLOT - 1);
	table->tally_mask = (u32)(table->room_size / ROOM_FOR_EACH_TALLY - 1);
	table->batches_to_rest = BATCHES_OF_SMALL_RECORDING;
	return table;
}

void repeats_free(struct repeats *repeats)
{
	if (!repeats)
		return;
	array_for_each(table, repeats->tables, repeats->workers) {
		if (!*table)
			continue;
		free((*table)->room);
		free((*table)->pattern_slots);
		free((*table)->tallies);
		free(*table);
	}
	free(repeats->layouts);
	free(repeats->first_held);
	free(repeats);
}

static inline u64 word_at(const u8 *at)
{
	return load_u64(at, HOST_BIG_ENDIAN);
}

/* A sample that is being looked up. */
struct newcomer {
	const struct sample_context *context;
	const u8 *bytes;
	u32 size; /* as its pattern would have it */
	u32 hash; /* of that */
	bool has_leaf;
};

static inline u64 hash_of_context(const struct sample_context *context)
{
	return hash_add((uintptr_t)context->task << 16 ^ (uintptr_t)context->comm, context->event) ^
	       (uintptr_t)context->user_space ^ (uintptr_t)context->kernel_space << 16;
}

/* `hash` is that of its context. */
static ALWAYS_INLINE struct newcomer describe(const struct sample_context *context, const u8 *bytes,
					      u32 size, u64 hash,
					      const struct repeat_layout *layout)
{
	const u8 *rest = bytes + layout->rest;

	if (layout->ignores_chain)
		return (struct newcomer){ context, bytes, layout->rest + sizeof(u64),
					  (u32)hash_u64(hash) };

	const bool has_leaf = size >= layout->rest + AFTER_LEAF &&
			      word_at(rest + BEFORE_LEAF) == word_at(bytes + layout->ip);

	for (const u8 *at = rest + (has_leaf ? AFTER_LEAF : 0); at < bytes + size;
	     at += sizeof(u64))
		hash = (hash << 7 | hash >> 57) + word_at(at);
	return (struct newcomer){ context, bytes, size, (u32)hash_u64(hash), has_leaf };
}

static ALWAYS_INLINE bool fits(const struct pattern *pattern, const struct newcomer *newcomer,
			       const struct repeat_layout *layout)
{
	const struct sample_context *known = &pattern->context, *context = newcomer->context;
	const u8 *own = pattern->bytes, *bytes = newcomer->bytes;
	const size_t tid = layout->ip + sizeof(u64), misc = 4;
	size_t rest = layout->rest;

	if (known->event != context->event || known->task != context->task ||
	    known->comm != context->comm || known->comm_is_known != context->comm_is_known ||
	    known->user_space != context->user_space ||
	    known->kernel_space != context->kernel_space || pattern->size != newcomer->size ||
	    pattern->has_leaf != newcomer->has_leaf || word_at(own + tid) != word_at(bytes + tid) ||
	    load_u16(own + misc, false) != load_u16(bytes + misc, false))
		return false;
	if (layout->ignores_chain)
		return true;
	if (newcomer->has_leaf) {
		if (word_at(own + rest) != word_at(bytes + rest) ||
		    word_at(own + rest + sizeof(u64)) != word_at(bytes + rest + sizeof(u64)))
			return false;
		rest += AFTER_LEAF;
	}
	return !memcmp(own + rest, bytes + rest, newcomer->size - rest);
}

/* Gives what a tally has of it; 0 if there is no room. */
static u32 add_pattern(struct repeat_table *table, struct newcomer newcomer,
		       const struct repeat_layout *layout)
{
	const size_t place = table->used, size = sizeof(struct pattern) + newcomer.size;
	struct pattern *pattern = (struct pattern *)(table->room + place);

	table->is_full |= size > table->room_size - place;
	if (table->is_full)
		return 0;
	*pattern = (struct pattern){ *newcomer.context, newcomer.size, newcomer.has_leaf };
	memcpy(pattern->bytes, newcomer.bytes, newcomer.size);
	if (layout->ignores_chain)
		memset(pattern->bytes + layout->rest, 0, sizeof(u64));
	table->used += size;
	return (u32)place + 1;
}

static inline const struct pattern *pattern_at(const struct repeat_table *table, u32 place_plus_one)
{
	return (const struct pattern *)(table->room + place_plus_one - 1);
}

/* As add_pattern(), unless there is one that fits. */
static ALWAYS_INLINE u32 find_pattern(struct repeat_table *table, const struct newcomer *newcomer,
				      const struct repeat_layout *layout)
{
	const u32 place_mask = BIT(PLACE_BITS) - 1, tag = newcomer->hash & ~place_mask;

	for (u32 probe = 0; probe < MOST_PROBES; probe++) {
		u32 *slot = &table->pattern_slots[(newcomer->hash + probe) & table->pattern_mask];

		if (unlikely(!*slot)) {
			const u32 added = add_pattern(table, *newcomer, layout);

			*slot = added ? tag | added : 0;
			return added;
		}
		if (likely((*slot & ~place_mask) == tag &&
			   fits(pattern_at(table, *slot & place_mask), newcomer, layout)))
			return *slot & place_mask;
	}
	return 0;
}

/* A sample whose tally is being fetched from memory. */
struct uncounted {
	const u8 *bytes;
	u32 size, hash, pattern;
};

/* False for the first of its kind. */
static ALWAYS_INLINE bool count_repeat(struct repeat_table *table, const struct uncounted *sample,
				       const struct repeat_layout *layout)
{
	const u64 ip = word_at(sample->bytes + layout->ip);

	for (u32 probe = 0; probe < MOST_PROBES; probe++) {
		struct tally *tally = &table->tallies[(sample->hash + probe) & table->tally_mask];

		if (likely(tally->pattern == sample->pattern && tally->ip == ip)) {
			tally->period += layout->period ? load_u64(sample->bytes + layout->period,
								   layout->big_endian)
							: layout->fixed_period;
			tally->count++;
			return true;
		}
		if (!tally->pattern) {
			*tally = (struct tally){ ip, .pattern = sample->pattern };
			break;
		}
	}
	return false;
}

/* An ignored chain must be checked here. In a pattern, it was checked with the first sample. */
static inline bool is_well_formed(const u8 *bytes, u32 size, const struct repeat_layout *layout)
{
	const u32 rest = layout->rest;

	if (!layout->ignores_chain)
		return size >= rest && size % sizeof(u64) == 0;
	return size >= rest + sizeof(u64) &&
	       load_u64(bytes + rest, layout->big_endian) < (size - rest) / sizeof(u64);
}

static void put_back(const struct repeat_table *table, const struct sample_context *context,
		     const u8 *bytes, u32 size, struct record_batch *record_batch)
{
	const size_t index = record_batch->contexts.count++;
	struct record *record = &record_batch->records[index];

	*record = table->records[context->record];
	record->offset += (size_t)(bytes - record->bytes);
	record->bytes = bytes;
	record->size = size;
	record_batch->contexts.items[index] = *context;
	record_batch->contexts.items[index].record = (u16)index;
}

/* Goes through the samples of one context, but no more than `most`. Gives their number. */
static size_t sift(struct repeat_table *table, const struct sample_context *context,
		   const struct repeat_layout layout, size_t most,
		   struct record_batch *record_batch)
{
	const struct record *record = &table->records[context->record];
	const u8 *const end = record->bytes + record->size;
	const bool has_stretches = record_batch->has_stretches;
	const u64 seed = hash_of_context(context);
	struct uncounted ring[UNCOUNTED];
	u32 pattern = 0, size;
	size_t count = 0, listed = 0;

	for (const u8 *at = record->bytes; at < end && count < most; at += size, count++) {
		size = has_stretches ? load_u16(at + 6, layout.big_endian) : record->size;
		/* Only a file that was overwritten meanwhile has other sizes than were scanned. */
		if (unlikely(!size || size > (size_t)(end - at)))
			break;
		__builtin_prefetch(at + BYTES_PREFETCHED);
		__builtin_prefetch(at + BYTES_PREFETCHED + CACHE_LINE);
		if (unlikely(!layout.can_repeat || !is_well_formed(at, size, &layout))) {
			pattern = 0;
		} else if (!layout.ignores_chain || !pattern) {
			/* Without its chains, a stretch has one pattern. */
			const struct newcomer newcomer = describe(context, at, size, seed, &layout);

			pattern = find_pattern(table, &newcomer, &layout);
		}
		if (unlikely(!pattern)) {
			put_back(table, context, at, size, record_batch);
			continue;
		}

		const u32 hash = (u32)hash_add(hash_add(0, pattern), word_at(at + layout.ip));
		struct uncounted *oldest = &ring[listed % UNCOUNTED];

		__builtin_prefetch(&table->tallies[hash & table->tally_mask].ip);
		__builtin_prefetch(&table->tallies[hash & table->tally_mask].count);
		if (listed++ >= UNCOUNTED && unlikely(!count_repeat(table, oldest, &layout)))
			put_back(table, context, oldest->bytes, oldest->size, record_batch);
		*oldest = (struct uncounted){ at, size, hash, pattern };
	}
	array_for_each(sample, ring, MIN(listed, UNCOUNTED))
		if (!count_repeat(table, sample, &layout))
			put_back(table, context, sample->bytes, sample->size, record_batch);
	return count;
}

void repeats_absorb(struct repeats *repeats, unsigned worker, struct record_batch *record_batch,
		    u64 number)
{
	const size_t contexts = record_batch->contexts.count;

	if (!contexts)
		return;
	if (!repeats->tables[worker])
		repeats->tables[worker] = table_new(repeats->workers);

	struct repeat_table *table = repeats->tables[worker];
	const bool searches =
		!table->batches_to_rest && record_batch->arch == repeats->profile->origin.arch;

	table->batches_to_rest -= table->batches_to_rest > 0;
	if (!searches && !record_batch->has_stretches)
		return;
	if (searches && !table->room) {
		table->room = xmalloc(table->room_size);
		table->pattern_slots = xcalloc_touched(table->pattern_mask + 1, sizeof(u32));
		table->tallies = xcalloc_touched(table->tally_mask + 1, sizeof(*table->tallies));
	}
	memcpy(table->records, record_batch->records,
	       record_batch->record_count * sizeof(*table->records));
	memcpy(table->contexts, record_batch->contexts.items, contexts * sizeof(*table->contexts));
	record_batch->contexts.count = 0;
	vec_reserve(&record_batch->contexts, BATCH_RECORDS);

	size_t count = 0;

	for (u32 i = 0; i < contexts; i++) {
		const struct sample_context *context = &table->contexts[i];
		struct repeat_layout layout = repeats->layouts[context->event];

		if (i + PREFETCH_DISTANCE < contexts)
			__builtin_prefetch(table->records[context[PREFETCH_DISTANCE].record].bytes);
		layout.can_repeat &= searches;
		count += sift(table, context, layout, BATCH_RECORDS - count, record_batch);
	}
	record_batch->record_count = record_batch->contexts.count;
	record_batch->has_stretches = false;
	if (!table->used)
		return;
	if (!table->batches++)
		repeats->first_held[worker] = number;
	table->new_samples += (u32)record_batch->contexts.count;
	table->repeated_samples += (u32)(count - record_batch->contexts.count);
}

bool repeats_release_epochs(struct repeats *repeats, u64 count)
{
	struct tasks *tasks = repeats->profile->tasks;
	u64 first_held = count;

	for (unsigned i = 0; i < repeats->workers; i++) {
		u64 held = repeats->first_held[i];

		first_held = MIN(first_held, held);
	}
	tasks_release_epochs(tasks, first_held);
	if (!tasks_would_release(tasks, count, MOST_HELD_SPACES))
		return false;
	repeats->due_before = count;
	return true;
}

static bool are_few(const struct repeat_table *table)
{
	return table->new_samples >= TRIAL_SAMPLES &&
	       table->repeated_samples < table->new_samples / 4;
}

bool repeats_are_due(const struct repeats *repeats, unsigned worker)
{
	const struct repeat_table *table = repeats->tables[worker];

	return table &&
	       (table->is_full || are_few(table) ||
		repeats->first_held[worker] < repeats->due_before ||
		table->new_samples >= table->tally_mask / 4 * 3 || table->batches >= MOST_BATCHES);
}

/* The samples that were counted, as records again. Each comes after its tally. */
struct revived {
	struct record_batch record_batch;
	struct arena arena;
	struct resolved resolved;
};

static void revive(const struct repeats *repeats, const struct pattern *pattern,
		   const struct tally *tally, struct revived *revived)
{
	const struct repeat_layout *layout = &repeats->layouts[pattern->context.event];
	struct record_batch *record_batch = &revived->record_batch;
	struct tally *copy = arena_alloc(&revived->arena, sizeof(*copy) + pattern->size);
	u8 *bytes = memcpy(copy + 1, pattern->bytes, pattern->size);

	*copy = *tally;
	store_u64(bytes + layout->ip, tally->ip, HOST_BIG_ENDIAN);
	if (pattern->has_leaf)
		store_u64(bytes + layout->rest + BEFORE_LEAF, tally->ip, HOST_BIG_ENDIAN);
	vec_push(&record_batch->contexts, pattern->context);
	vec_last(&record_batch->contexts).record = (u16)record_batch->record_count;
	record_batch->records[record_batch->record_count++] = (struct record){
		.bytes = bytes, .size = pattern->size, pattern->context.event, RECORD_SAMPLE
	};
}

static struct error *work_on(struct revived *revived, const struct pass *pass, struct batch batch)
{
	const struct filter *filter = batch.resolver->profile->filter;
	struct resolved *resolved = &revived->resolved;

	/* A malformed sample is told where it was first met. */
	error_free(resolver_unwind(batch.resolver, &revived->record_batch, resolved));
	vec_for_each(sample, &resolved->samples) {
		const struct tally *tally = (const struct tally *)sample->record.bytes - 1;

		sample->period = tally->period;
		sample->repeats = tally->count - 1;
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
	struct repeat_table *table = repeats->tables[worker];

	if (!table || !table->used)
		return NULL;

	AUTO_FREE struct revived *revived = NEW(struct revived);
	struct record_batch *record_batch = &revived->record_batch;
	struct error *error = NULL;

	record_batch->arch = repeats->profile->origin.arch;
	for (size_t i = 0; !error && i <= table->tally_mask; i++) {
		const struct tally *tally = &table->tallies[i];

		if (tally->count)
			revive(repeats, pattern_at(table, tally->pattern), tally, revived);
		if (record_batch->record_count < BATCH_RECORDS && i < table->tally_mask)
			continue;
		error = work_on(revived, repeats->pass,
				(struct batch){ .worker = worker, .resolver = resolver });
		record_batch->record_count = record_batch->contexts.count = 0;
		arena_free(&revived->arena);
	}
	vec_free(&record_batch->contexts);
	resolved_free(&revived->resolved);
	memset(table->pattern_slots, 0, (table->pattern_mask + 1) * sizeof(u32));
	memset(table->tallies, 0, (table->tally_mask + 1) * sizeof(*table->tallies));
	table->batches_to_rest = are_few(table) ? RESTING_BATCHES : 0;
	table->new_samples = table->repeated_samples = table->batches = 0;
	table->used = 0;
	table->is_full = false;
	repeats->first_held[worker] = UINT64_MAX;
	return error;
}
