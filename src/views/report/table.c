#include "views/report/table.h"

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

int compare_row_pointers(const void *left, const void *right, void *table)
{
	return rows_compare(table, *(struct row *const *)left, *(struct row *const *)right);
}

void tables_free(struct tables *tables)
{
	vec_for_each(table, &tables->all)
		vec_free(&table->rows);
	vec_free(&tables->all);
	free(tables->stacks);
	tables->stacks = NULL;
	arena_free(&tables->arena);
}
