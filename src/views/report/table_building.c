/* Makes the tables from slices of the stacks that are summed side by side. */
#include "base/parallel.h"
#include "base/sort.h"
#include "views/report/row_sums.h"

/* Each slice has rows of its own to join, so a thread is worth no fewer stacks than this. */
#define SMALLEST_SLICE 2048
#define MOST_SLICES 16

/* The rows that one slice has in one context. */
struct row_group {
	u64 context;
	const struct keyed_row *rows;
	size_t count;
};

struct table_builder {
	struct tables *tables;
	const struct stack_table *source;
	struct seat *seats;       /* by event */
	struct interner contexts; /* of all slices */
	VEC(struct row_group) groups;
};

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

/* Works on a copy, since slices share cache lines. */
static void sum_slice(void *slices, size_t index, unsigned worker UNUSED)
{
	struct stack_slice *shared = (struct stack_slice *)slices + index, slice = *shared;

	stack_slice_sum(&slice);
	*shared = slice;
}

static void list_groups(struct table_builder *builder, const struct stack_slice *slice)
{
	for (size_t i = 0, first = 0; i < slice->row_ends.count; i++) {
		struct bytes key = slice->contexts.keys.items[i];
		size_t end = slice->row_ends.items[i];

		vec_push(&builder->groups,
			 (struct row_group){ interner_add(&builder->contexts, key.data, key.size),
					     slice->rows.items + first, end - first });
		first = end;
	}
}

/* Gives each table one row for each of its contexts and frame keys. */
static void join_groups(struct table_builder *builder)
{
	AUTO_FREE struct {
		struct row *row;
		u64 context;
	} *latest = xcalloc(builder->source->frame_keys.keys.count, sizeof(*latest));

	vec_sort_by_key(&builder->groups);
	vec_for_each(group, &builder->groups) {
		const union stack_label *context =
			(const void *)builder->contexts.keys.items[group->context].data;
		struct table *table = &builder->tables->all.items[context->number];

		array_for_each(keyed, group->rows, group->count) {
			typeof(latest) known = &latest[keyed->frame_key];

			if (known->row && known->context == group->context) {
				row_absorb(table, known->row, keyed->row);
				continue;
			}
			known->row = keyed->row;
			known->context = group->context;
			vec_push(&table->rows, keyed->row);
		}
	}
}

static void add_rows(struct table_builder *builder)
{
	struct tables *tables = builder->tables;
	const size_t stacks = stack_table_count(builder->source);
	const size_t jobs = MIN(tables->query->profile->options.jobs, MOST_SLICES);
	const size_t count = MIN(stacks / SMALLEST_SLICE + 1, jobs);
	struct stack_slice slices[MOST_SLICES];

	if (tables->query->node_facets)
		tables->stacks = xcalloc(stacks + count + 1, sizeof(*tables->stacks));
	for (size_t i = 0, first = 0; i < count; first += slices[i++].count)
		slices[i] = (struct stack_slice){ tables, builder->seats, first,
						  (stacks - first) / (count - i),
						  (u32)(first + i + 1) };
	parallel_for((unsigned)jobs, count, sum_slice, slices);
	array_for_each(slice, slices, count)
		list_groups(builder, slice);
	join_groups(builder);
	array_for_each(slice, slices, count) {
		arena_absorb(&tables->arena, &slice->arena);
		interner_free(&slice->contexts);
		vec_free(&slice->rows);
		vec_free(&slice->row_ends);
	}
}

static void drop_light_chains(const struct table *table)
{
	bool is_fractal = table->tables->query->options.graph.style == GRAPH_FRACTAL;
	u64 least = is_fractal ? 0 : table_graph_threshold(table);

	vec_for_each(row, &table->rows) {
		if ((*row)->sums[0][SUM_CHILDREN] < least || !table_shows(table, *row)) {
			(*row)->chains = NULL;
			(*row)->chain_count = 0;
		}
	}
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
	add_rows(&builder);
	vec_for_each(table, &tables->all) {
		drop_light_chains(table);
		if (query->options.symbol_part || query->options.count_limit)
			keep_chosen_rows(table);
		sort_pointers(table->rows.items, table->rows.count, compare_row_pointers, table,
			      query->profile->options.jobs);
	}

	free(builder.seats);
	interner_free(&builder.contexts);
	vec_free(&builder.groups);
}
