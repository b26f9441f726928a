#include "views/report/table.h"

#include "base/sort.h"

#define USUAL_DEPTH 127

/* Stacks with equal tables and values share a context, in which a frame key is one row. */
struct ordered_stack {
	u64 context;
	u32 index;
	u32 stack;
};

struct frame_key_slot {
	struct row *row; /* in the present context */
	u64 visit;       /* the last in which the frame key was met */
};

/* Where an event's sums go. */
struct seat {
	u32 table, member;
};

struct table_builder {
	struct tables *tables;
	const struct stack_table *source;
	struct seat *seats;           /* by event */
	struct interner contexts;     /* a table's index, then the values */
	struct frame_key_slot *slots; /* by frame key */
	u64 *frame_visits;            /* by frame, as in a slot */
	u64 visit;

	struct table *table;
	const union stack_label *values;
	VEC(u32) used_frame_keys;
};

struct weight table_total(const struct table *table)
{
	struct weight total = { 0 };

	for (u32 i = 0; i < table->event_count; i++)
		weight_add(&total, table->totals[i]);
	return total;
}

bool table_shows(const struct table *table, const struct row *row)
{
	u32 member = table->sort_member;

	return percent_of(row->sums[member][SUM_CHILDREN], table->totals[member].period) >=
	       table->tables->query->options.percent_limit;
}

u64 table_graph_threshold(const struct table *table)
{
	u64 total = table->totals[0].period;
	double least = (double)total * (table->tables->query->options.graph.threshold / 100);

	return least < (double)total ? (u64)least : total;
}

struct row *row_new(const struct table *table, struct arena *arena)
{
	return arena_alloc(arena, sizeof(struct row) + table->event_count * sizeof(u64[SUM_COUNT]));
}

static u32 events_in_table(const struct query *query, size_t first)
{
	const struct recording *recording = query->profile->recording;
	const struct event *event = recording->events.items[first];
	size_t left = recording->events.count - first;

	if (query->options.one_group)
		return (u32)left;
	if (query->options.recorded_groups && event->leader == event)
		return (u32)MIN(MAX(event->group_size, 1), left);
	return 1;
}

/* For `count` events from `first`. If none has samples, the first stands for them. */
static void add_table(struct table_builder *builder, size_t first, u32 count)
{
	struct tables *tables = builder->tables;
	const struct query_options *options = &tables->query->options;
	struct event *const *members = &tables->query->profile->recording->events.items[first];
	struct event **shown = arena_alloc(&tables->arena, count * sizeof(struct event *));
	struct table *table = vec_add(&tables->all);

	table->tables = tables;
	table->events = shown;
	table->is_group = count > 1;
	table->is_recorded_group = count > 1 && count == members[0]->group_size;
	table->totals = arena_alloc(&tables->arena, count * sizeof(struct weight));
	shown[0] = members[0];
	for (u32 i = 0; i < count; i++) {
		struct weight total = stack_table_total(builder->source, first + i);

		if (!total.samples && !options->keeps_empty)
			continue;
		if (i == options->sort_member)
			table->sort_member = table->event_count;
		builder->seats[first + i] =
			(struct seat){ (u32)tables->all.count - 1, table->event_count };
		table->totals[table->event_count] = total;
		shown[table->event_count++] = members[i];
	}
	table->event_count = MAX(table->event_count, 1);
}

static void make_tables(struct table_builder *builder)
{
	const struct query *query = builder->tables->query;
	size_t count = query->profile->recording->events.count;

	builder->seats = xcalloc(count, sizeof(*builder->seats));
	for (size_t event = 0; event < count; event += events_in_table(query, event))
		add_table(builder, event, events_in_table(query, event));
}

/* `context` is room for the table's index and the values. */
static u32 find_context(struct table_builder *builder, const struct stack_head *head,
			union stack_label *context)
{
	const key_list *valued = &builder->tables->query->valued;
	union stack_label *values = context + 1;

	context->number = builder->seats[head->event].table;
	for (size_t i = 0; i < valued->count; i++) {
		values[i] = head->labels[i];
		if (head->lacks_comm && builder->source->label_kinds.items[i] == LABEL_COMM)
			values[i].name = stack_comm(head, head->labels[i]);
	}
	return interner_add(&builder->contexts, context, (valued->count + 1) * sizeof(*context));
}

static struct ordered_stack *order_stacks(struct table_builder *builder, size_t count)
{
	struct ordered_stack *ordered = xcalloc(count, sizeof(*ordered));
	AUTO_FREE union stack_label *context =
		xcalloc(builder->tables->query->valued.count + 1, sizeof(*context));

	for (size_t i = 0; i < count; i++) {
		ordered[i].index = (u32)i;
		ordered[i].context =
			find_context(builder, stack_table_stack(builder->source, i).head, context);
	}
	sort_by_key(ordered, count, sizeof(*ordered));
	return ordered;
}

static void add_row(struct table_builder *builder, u32 frame_key)
{
	struct row *row = row_new(builder->table, &builder->tables->arena);

	row->values = builder->values;
	row->frame_key = stack_table_key(builder->tables->stack_table, frame_key);
	builder->slots[frame_key].row = row;
	vec_push(&builder->table->rows, row);
	vec_push(&builder->used_frame_keys, frame_key);
}

static inline struct row *row_at(struct table_builder *builder, u32 frame_key)
{
	if (unlikely(!builder->slots[frame_key].row))
		add_row(builder, frame_key);
	return builder->slots[frame_key].row;
}

/* What a walk over one stack does to each row that it meets. */
struct chain_walk {
	bool lists_chains; /* else it sums and counts them */
	bool has_chain;
	u32 member, stack, length;
	u64 period;
};

static inline void meet_row(struct row *row, const struct chain_walk *walk, u32 start)
{
	if (walk->lists_chains) {
		if (row->chains)
			row->chains[row->chain_count++] = (struct chain){ walk->stack, start };
		return;
	}
	row->sums[walk->member][SUM_CHILDREN] += walk->period;
	if (walk->has_chain) {
		row->chain_count++;
		row->longest_chain = MAX(row->longest_chain, walk->length - start);
	}
}

/* Meets each row once, however deep the recursion. The sample's own row gets the whole stack. */
static inline void walk_rows(struct table_builder *builder, const struct table_stack *summed,
			     const struct chain_walk *walk)
{
	u64 visit = ++builder->visit;
	u32 position = 0;

	builder->slots[summed->head->frame_key].visit = visit;
	meet_row(row_at(builder, summed->head->frame_key), walk, 0);
	if (!builder->tables->query->options.children)
		return;
	for (size_t frame = 0; frame < summed->frame_count; frame++) {
		u32 id = summed->frames[frame];
		struct table_frame calls = stack_table_frame(builder->source, id);
		u32 unseen = builder->frame_visits[id] == visit ? 0 : calls.count;

		builder->frame_visits[id] = visit;
		for (u32 i = 0; i < unseen; i++) {
			u32 frame_key = calls.rows[i];

			if (frame_key == NO_FRAME_KEY || builder->slots[frame_key].visit == visit)
				continue;
			builder->slots[frame_key].visit = visit;
			meet_row(row_at(builder, frame_key), walk, position + i);
		}
		position += calls.count;
	}
}

static void count_shared_frame_keys(struct stack *stack, const struct stack *before)
{
	while (stack->frame_keys[stack->shared] == before->frame_keys[stack->shared] &&
	       stack->frame_keys[stack->shared] != NO_FRAME_KEY)
		stack->shared++;
}

/* Gives its length. */
static u32 add_stack(struct table_builder *builder, const struct table_stack *summed)
{
	size_t length = 0;

	for (size_t i = 0; i < summed->frame_count; i++)
		length += stack_table_frame(builder->source, summed->frames[i]).count;

	u32 *frame_keys = arena_alloc(&builder->tables->arena, (length + 1) * sizeof(*frame_keys));

	vec_push(&builder->tables->stacks, (struct stack){ frame_keys, summed->weight });
	for (size_t i = 0; i < summed->frame_count; i++) {
		struct table_frame calls = stack_table_frame(builder->source, summed->frames[i]);

		for (u32 call = 0; call < calls.count; call++)
			*frame_keys++ = calls.nodes[call];
	}
	*frame_keys = NO_FRAME_KEY;
	if (builder->tables->stacks.count > 1) {
		struct stack *stack = &vec_last(&builder->tables->stacks);

		count_shared_frame_keys(stack, stack - 1);
	}
	return (u32)length;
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

static bool has_chain(const struct table_builder *builder, const struct table_stack *summed)
{
	return builder->tables->query->node_facets &&
	       summed->head->event == builder->table->events[0]->index;
}

static void sum_stack(struct table_builder *builder, struct ordered_stack *ordered)
{
	struct table_stack summed = stack_table_stack(builder->source, ordered->index);
	struct chain_walk walk = { .has_chain = has_chain(builder, &summed),
				   .member = builder->seats[summed.head->event].member,
				   .period = summed.weight.period };

	if (walk.has_chain) {
		ordered->stack = (u32)builder->tables->stacks.count;
		walk.length = add_stack(builder, &summed);
	}
	add_own_sums(row_at(builder, summed.head->frame_key)->sums[walk.member], &summed);
	walk_rows(builder, &summed, &walk);
}

static void list_chains(struct table_builder *builder, const struct ordered_stack *ordered)
{
	struct table_stack summed = stack_table_stack(builder->source, ordered->index);

	if (has_chain(builder, &summed))
		walk_rows(builder, &summed,
			  &(struct chain_walk){ .lists_chains = true, .stack = ordered->stack });
}

/* Says whether any row of the context can have a call graph. */
static bool make_room_for_chains(struct table_builder *builder)
{
	bool is_fractal = builder->tables->query->options.graph.style == GRAPH_FRACTAL;
	u64 least = is_fractal ? 0 : table_graph_threshold(builder->table);
	bool any = false;

	vec_for_each(frame_key, &builder->used_frame_keys) {
		struct row *row = builder->slots[*frame_key].row;

		if (row->chain_count && row->sums[0][SUM_CHILDREN] >= least &&
		    table_shows(builder->table, row)) {
			row->chains = arena_alloc(&builder->tables->arena,
						  row->chain_count * sizeof(*row->chains));
			any = true;
		}
		row->chain_count = 0;
	}
	return any;
}

static int compare_frames(const void *left_stack, const void *right_stack, void *source)
{
	struct table_stack left =
		stack_table_stack(source, ((const struct ordered_stack *)left_stack)->index);
	struct table_stack right =
		stack_table_stack(source, ((const struct ordered_stack *)right_stack)->index);

	return memcmp(left.frames, right.frames,
		      MIN(left.frame_count, right.frame_count) * sizeof(u32))
		       ?: COMPARE(left.frame_count, right.frame_count);
}

static bool has_deep_stack(const struct stack_table *source, const struct ordered_stack *ordered,
			   size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (stack_table_stack(source, ordered[i].index).frame_count > USUAL_DEPTH)
			return true;
	return false;
}

/*
 * Each call of a deep stack has a row, whose graph would compare all stacks from there on. Between
 * neighbours that is done once. For stacks of the usual depth, sorting costs more than it saves.
 */
static void bring_like_stacks_together(struct table_builder *builder, struct ordered_stack *ordered,
				       size_t count)
{
	const struct query *query = builder->tables->query;

	if (query->node_facets && query->options.children &&
	    has_deep_stack(builder->source, ordered, count))
		qsort_r(ordered, count, sizeof(*ordered), compare_frames, (void *)builder->source);
}

static void add_context(struct table_builder *builder, struct ordered_stack *ordered, size_t count)
{
	struct bytes key = builder->contexts.keys.items[ordered->context];
	const union stack_label *context = arena_copy(&builder->tables->arena, key.data, key.size);

	builder->table = &builder->tables->all.items[context->number];
	builder->values = context + 1;
	bring_like_stacks_together(builder, ordered, count);
	for (size_t i = 0; i < count; i++)
		sum_stack(builder, &ordered[i]);
	if (make_room_for_chains(builder))
		for (size_t i = 0; i < count; i++)
			list_chains(builder, &ordered[i]);

	vec_for_each(frame_key, &builder->used_frame_keys)
		builder->slots[*frame_key].row = NULL;
	builder->used_frame_keys.count = 0;
}

int compare_row_pointers(const void *left, const void *right, void *table)
{
	return rows_compare(table, *(struct row *const *)left, *(struct row *const *)right);
}

static bool is_chosen(const struct table *table, const struct row *row)
{
	const struct query_options *options = &table->tables->query->options;
	const char *function = row->frame_key->function;

	if (options->symbol_part && !(function && strstr(function, options->symbol_part)))
		return false;
	return !options->count_limit ||
	       row->sums[table->sort_member][SUM_SAMPLES] > options->count_limit;
}

/* With children a sample counts in many rows, so the rows that stay have no total of their own. */
static void keep_chosen_rows(struct table *table)
{
	const struct query_options *options = &table->tables->query->options;

	vec_for_each(row, &table->rows) {
		if (!options->relative || options->children || is_chosen(table, *row))
			continue;
		for (u32 i = 0; i < table->event_count; i++) {
			table->totals[i].period -= (*row)->sums[i][SUM_PERIOD];
			table->totals[i].samples -= (*row)->sums[i][SUM_SAMPLES];
		}
	}
	vec_keep(row, &table->rows, is_chosen(table, *row));
}

void tables_build(struct tables *tables, const struct query *query,
		  const struct stack_table *source)
{
	struct table_builder builder = { .tables = tables, .source = source };

	*tables = (struct tables){ .query = query, .stack_table = source };
	make_tables(&builder);
	builder.slots = xcalloc(source->frame_keys.keys.count, sizeof(*builder.slots));
	builder.frame_visits = xcalloc(source->frames.keys.count, sizeof(u64));

	size_t count = stack_table_count(source);
	AUTO_FREE struct ordered_stack *ordered = order_stacks(&builder, count);

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && ordered[end].context == ordered[first].context)
			end++;
		add_context(&builder, &ordered[first], end - first);
	}
	vec_for_each(table, &tables->all) {
		if (query->options.symbol_part || query->options.count_limit)
			keep_chosen_rows(table);
		sort_pointers(table->rows.items, table->rows.count, compare_row_pointers, table,
			      query->profile->options.jobs);
	}

	free(builder.seats);
	interner_free(&builder.contexts);
	free(builder.slots);
	free(builder.frame_visits);
	vec_free(&builder.used_frame_keys);
}

void tables_free(struct tables *tables)
{
	vec_for_each(table, &tables->all)
		vec_free(&table->rows);
	vec_free(&tables->all);
	vec_free(&tables->stacks);
	arena_free(&tables->arena);
}
