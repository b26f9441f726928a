#include "views/report/row_sums.h"

#include "base/sort.h"

#define LARGEST_CHAIN_BLOCK 1024
#define EVENT_BITS 16
/* Sorting so few stacks costs more than it saves. */
#define FEW_STACKS 4
#define PREFETCH_DISTANCE ((size_t)8)

struct ordered_stack {
	u64 key; /* at first the context, above the event */
	size_t index;
};

struct frame_key_slot {
	struct row *row;
	u32 context_plus_one; /* that `row` is of */
	u32 open_plus_one;    /* its place among the open rows; 0 if it has none */
};

/* A row that each of the latest stacks has at the same place. They are added to it together. */
struct open_row {
	u32 frame_key, start;
	u32 first_stack;
	u32 longest; /* of those stacks, but for what the rows after it have yet to pass on */
	u64 period_before;
};

struct row_summer {
	struct stack_slice *slice;
	const struct query *query;
	const struct stack_table *source;
	struct frame_key_slot *slots; /* by frame key */

	/* Of the present context and event. */
	const struct table *table;
	const union stack_label *values;
	u32 context_plus_one, member;
	bool has_chains;

	u32 next_stack;      /* in `tables->stacks` */
	struct weight total; /* of all before it */
	struct table_stack previous;
	VEC(u32) frame_ends;       /* the calls of `previous` up to each frame, after a 0 */
	VEC(struct open_row) open; /* each row once, however deep the recursion */
};

/* `context` is room for the table's index and the values. */
static void write_context(const struct row_summer *summer, const struct stack_head *head,
			  union stack_label *context)
{
	union stack_label *values = context + 1;

	context->number = summer->slice->seats[head->event].table;
	for (size_t i = 0; i < summer->query->valued.count; i++) {
		values[i] = head->labels[i];
		if (head->lacks_comm && summer->source->label_kinds.items[i] == LABEL_COMM)
			values[i].name = stack_comm(head, head->labels[i]);
	}
}

static struct ordered_stack *order_stacks(const struct row_summer *summer)
{
	struct stack_slice *slice = summer->slice;
	const size_t size = (summer->query->valued.count + 1) * sizeof(union stack_label);
	struct ordered_stack *ordered = xmalloc(slice->count * sizeof(*ordered));
	AUTO_FREE union stack_label *context = xcalloc(1, size);

	for (size_t i = 0; i < slice->count; i++) {
		const size_t index = slice->first + i;
		const struct stack_head *head = stack_table_stack(summer->source, index).head;

		write_context(summer, head, context);

		u64 id = interner_add(&slice->contexts, context, size);

		ordered[i] = (struct ordered_stack){ id << EVENT_BITS | head->event, index };
	}
	sort_by_key(ordered, slice->count, sizeof(*ordered));
	return ordered;
}

/* Of the stacks from `at` on, in two steps. */
static ALWAYS_INLINE void prefetch_stacks(const struct stack_table *source,
					  const struct ordered_stack *at,
					  const struct ordered_stack *end, size_t frame)
{
	if ((size_t)(end - at) <= 2 * PREFETCH_DISTANCE)
		return;

	const struct bytes *stacks = source->sums.stacks.keys.items;
	const u8 *soon = stacks[at[PREFETCH_DISTANCE].index].data + stack_size(source, frame);

	__builtin_prefetch(&stacks[at[2 * PREFETCH_DISTANCE].index]);
	__builtin_prefetch(soon - stack_size(source, 0));
	__builtin_prefetch(soon + 48);
}

/* Stacks that share the first `depth` frames. */
struct unsorted_run {
	struct ordered_stack *stacks;
	size_t count, depth;
};

/* Sorts by as many frames at a time as fit in a key, and then each run of equal keys again. */
static void bring_like_stacks_together(const struct stack_table *source, struct unsorted_run all)
{
	const unsigned bits = 64 - (unsigned)__builtin_clzll(source->frames.keys.count | 1);
	AUTO_FREE VEC(struct unsorted_run) runs = { 0 };

	vec_push(&runs, all);
	while (runs.count) {
		const struct unsorted_run run = runs.items[--runs.count];
		const size_t depth = run.depth + 64 / bits;
		struct ordered_stack *const end = run.stacks + run.count;

		array_for_each(ordered, run.stacks, run.count) {
			struct table_stack stack = stack_table_stack(source, ordered->index);
			u64 key = 0;

			prefetch_stacks(source, ordered, end, run.depth);
			for (size_t i = run.depth; i < depth; i++)
				key = key << bits |
				      (i < stack.frame_count ? stack.frames[i] + 1 : 0);
			ordered->key = key;
		}
		sort_by_key(run.stacks, run.count, sizeof(*run.stacks));
		for (struct ordered_stack *first = run.stacks, *at = first; first < end;
		     first = at) {
			while (at < end && at->key == first->key)
				at++;
			if (at - first > FEW_STACKS && first->key & (BIT(bits) - 1))
				vec_push(&runs, (struct unsorted_run){ first, (size_t)(at - first),
								       depth });
		}
	}
}

static void add_row(struct row_summer *summer, u32 frame_key)
{
	struct row *row = row_new(summer->table, &summer->slice->arena);

	row->values = summer->values;
	row->frame_key = stack_table_key(summer->source, frame_key);
	summer->slots[frame_key] = (struct frame_key_slot){ row, summer->context_plus_one };
	vec_push(&summer->slice->rows, (struct keyed_row){ row, frame_key });
}

static inline struct frame_key_slot *slot_of(struct row_summer *summer, u32 frame_key)
{
	if (unlikely(summer->slots[frame_key].context_plus_one != summer->context_plus_one))
		add_row(summer, frame_key);
	return &summer->slots[frame_key];
}

static void add_chain_block(struct row *row, struct arena *arena)
{
	const u32 capacity = MIN(row->chain_count + 1, LARGEST_CHAIN_BLOCK);
	struct chain_block *block =
		arena_alloc(arena, sizeof(*block) + capacity * sizeof(*block->chains));

	*block = (struct chain_block){ row->chains, 0, capacity };
	row->chains = block;
}

static inline void add_to_row(struct row_summer *summer, struct row *row, struct chain chain,
			      u64 period, u32 longest)
{
	row->sums[summer->member][SUM_CHILDREN] += period;
	if (!summer->has_chains)
		return;
	row->longest_chain = MAX(row->longest_chain, longest - chain.start);
	if (!chain.count)
		return;
	if (unlikely(!row->chains || row->chains->count == row->chains->capacity))
		add_chain_block(row, &summer->slice->arena);
	row->chains->chains[row->chains->count++] = chain;
	row->chain_count++;
}

/* Adds the stacks that came since it was opened. */
static inline void settle_row(struct row_summer *summer, const struct open_row *open)
{
	add_to_row(summer, summer->slots[open->frame_key].row,
		   (struct chain){ open->first_stack, summer->next_stack - open->first_stack,
				   open->start },
		   summer->total.period - open->period_before, open->longest);
}

static void close_rows_from(struct row_summer *summer, u32 start)
{
	while (summer->open.count && vec_last(&summer->open).start >= start) {
		struct open_row *open = &summer->open.items[--summer->open.count];

		settle_row(summer, open);
		summer->slots[open->frame_key].open_plus_one = 0;
		if (summer->open.count)
			open[-1].longest = MAX(open[-1].longest, open->longest);
	}
}

/* For the frames from `first` on, and so for those that the previous stack does not have. */
static void open_rows(struct row_summer *summer, const struct table_stack *summed, size_t first)
{
	const u32 *ends = summer->frame_ends.items, length = ends[summed->frame_count];

	close_rows_from(summer, ends[first]);
	for (size_t frame = first; frame < summed->frame_count; frame++) {
		struct table_frame calls = stack_table_frame(summer->source, summed->frames[frame]);

		for (u32 i = 0; i < calls.count; i++) {
			if (calls.rows[i] == NO_FRAME_KEY)
				continue;

			struct frame_key_slot *slot = slot_of(summer, calls.rows[i]);

			if (slot->open_plus_one)
				continue;
			vec_reserve(&summer->open, 1);
			summer->open.items[summer->open.count++] =
				(struct open_row){ calls.rows[i], ends[frame] + i,
						   summer->next_stack, length,
						   summer->total.period };
			slot->open_plus_one = (u32)summer->open.count;
		}
	}
	if (summer->open.count)
		vec_last(&summer->open).longest = MAX(vec_last(&summer->open).longest, length);
}

/* Gives how many frames it shares with the previous stack. */
static size_t find_frame_ends(struct row_summer *summer, const struct table_stack *summed)
{
	const size_t most = MIN(summed->frame_count, summer->previous.frame_count);
	size_t shared = 0;

	while (shared < most && summed->frames[shared] == summer->previous.frames[shared])
		shared++;
	vec_slot(&summer->frame_ends, summed->frame_count);

	u32 *ends = summer->frame_ends.items;

	for (size_t i = shared; i < summed->frame_count; i++)
		ends[i + 1] = ends[i] + stack_table_frame(summer->source, summed->frames[i]).count;
	return shared;
}

static void list_stack(struct row_summer *summer, const struct table_stack *summed,
		       size_t shared_frames)
{
	const u32 *ends = summer->frame_ends.items;
	struct stack *stack = &summer->slice->tables->stacks[summer->next_stack];
	const u32 *before = stack[-1].frame_keys;
	u32 *frame_keys = arena_alloc(&summer->slice->arena,
				      ((size_t)ends[summed->frame_count] + 1) * sizeof(u32));
	u32 shared = ends[shared_frames], *at = frame_keys + shared;

	if (shared)
		memcpy(frame_keys, before, shared * sizeof(u32));
	for (size_t i = shared_frames; i < summed->frame_count; i++) {
		struct table_frame calls = stack_table_frame(summer->source, summed->frames[i]);

		for (u32 call = 0; call < calls.count; call++)
			*at++ = calls.nodes[call];
	}
	*at = NO_FRAME_KEY;
	while (before && frame_keys[shared] == before[shared] && before[shared] != NO_FRAME_KEY)
		shared++;
	*stack = (struct stack){ frame_keys, stack[-1].up_to, shared };
	weight_add(&stack->up_to, summed->weight);
}

static void add_own_sums(u64 *sums, const struct table_stack *summed)
{
	static const enum sum by_mode[MISC_CPU_MODE + 1] = {
		[CPU_MODE_KERNEL] = SUM_KERNEL,
		[CPU_MODE_USER] = SUM_USER,
		[CPU_MODE_GUEST_KERNEL] = SUM_GUEST_KERNEL,
		[CPU_MODE_GUEST_USER] = SUM_GUEST_USER,
	};
	enum sum mode = by_mode[summed->head->mode & MISC_CPU_MODE];

	sums[SUM_PERIOD] += summed->weight.period;
	sums[SUM_SAMPLES] += summed->weight.samples;
	if (mode != SUM_PERIOD)
		sums[mode] += summed->weight.period;
}

/* The sample's own row gets the whole stack, and so not the part from its own call on. */
static void sum_stack(struct row_summer *summer, const struct table_stack *summed)
{
	const size_t shared_frames = find_frame_ends(summer, summed);

	if (summer->has_chains)
		list_stack(summer, summed, shared_frames);
	if (summer->query->options.children)
		open_rows(summer, summed, shared_frames);

	const struct frame_key_slot *own = slot_of(summer, summed->head->frame_key);

	if (own->open_plus_one) {
		struct open_row *open = &summer->open.items[own->open_plus_one - 1];

		settle_row(summer, open);
		open->first_stack = summer->next_stack + summer->has_chains;
		open->period_before = summer->total.period + summed->weight.period;
	}
	add_own_sums(own->row->sums[summer->member], summed);
	add_to_row(summer, own->row, (struct chain){ summer->next_stack, 1, 0 },
		   summed->weight.period, summer->frame_ends.items[summed->frame_count]);
	weight_add(&summer->total, summed->weight);
	summer->next_stack += summer->has_chains;
	summer->previous = *summed;
}

/* For stacks of one context and event. */
static void sum_run(struct row_summer *summer, struct ordered_stack *ordered, size_t count)
{
	struct stack_slice *slice = summer->slice;
	const u32 context = (u32)(ordered->key >> EVENT_BITS), event = (u16)ordered->key;

	if (summer->context_plus_one != context + 1) {
		struct bytes key = slice->contexts.keys.items[context];
		const union stack_label *labels = arena_copy(&slice->arena, key.data, key.size);

		summer->table = &slice->tables->all.items[labels->number];
		summer->values = labels + 1;
		summer->context_plus_one = context + 1;
	}
	summer->member = slice->seats[event].member;
	summer->has_chains = summer->query->node_facets && event == summer->table->events[0]->index;
	summer->previous.frame_count = 0;
	if (summer->has_chains && summer->query->options.children && count > FEW_STACKS)
		bring_like_stacks_together(summer->source, (struct unsorted_run){ ordered, count });
	for (size_t i = 0; i < count; i++) {
		struct table_stack summed = stack_table_stack(summer->source, ordered[i].index);

		prefetch_stacks(summer->source, ordered + i, ordered + count, 0);
		if (i + PREFETCH_DISTANCE < count)
			__builtin_prefetch(&summer->source->sums.weights
						    .items[ordered[i + PREFETCH_DISTANCE].index]);
		sum_stack(summer, &summed);
	}
	close_rows_from(summer, 0);
	*vec_slot(&slice->row_ends, context) = slice->rows.count;
}

static void link_stacks(struct stack *stacks, u32 first, u32 end)
{
	for (u32 i = end; i-- > first;) {
		u32 next = i + 1;

		while (stacks[i].shared && stacks[next].shared >= stacks[i].shared)
			next = stacks[next].shares_less;
		stacks[i].shares_less = next;
	}
}

void stack_slice_sum(struct stack_slice *slice)
{
	const struct stack_table *source = slice->tables->stack_table;
	AUTO_FREE struct frame_key_slot *slots =
		xcalloc(source->frame_keys.keys.count, sizeof(*slots));
	struct row_summer summer = { slice, slice->tables->query, source, slots,
				     .next_stack = slice->first_listed };
	AUTO_FREE struct ordered_stack *ordered = order_stacks(&summer);

	for (size_t first = 0, end = 0; first < slice->count; first = end) {
		while (end < slice->count && ordered[end].key == ordered[first].key)
			end++;
		sum_run(&summer, &ordered[first], end - first);
	}
	link_stacks(slice->tables->stacks, slice->first_listed, summer.next_stack);
	vec_free(&summer.frame_ends);
	vec_free(&summer.open);
}

void row_absorb(const struct table *table, struct row *row, const struct row *other)
{
	struct chain_block *chains = other->chains, **end = &chains;

	for (u32 event = 0; event < table->event_count; event++)
		for (unsigned sum = 0; sum < SUM_COUNT; sum++)
			row->sums[event][sum] += other->sums[event][sum];
	while (*end)
		end = &(*end)->next;
	*end = row->chains;
	row->chains = chains;
	row->chain_count += other->chain_count;
	row->longest_chain = MAX(row->longest_chain, other->longest_chain);
}
