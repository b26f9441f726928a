/* The order of rows. It depends on their content alone, never on an id or an address. */
#include "views/report/table.h"

const struct frame_key *row_frame_key(const struct table *table, const struct row *row,
				      const struct key *key)
{
	if (!key_has_slot(key))
		return row->frame_key;
	return stack_table_key(table->tables->stack_table, (u32)row->values[key->slot].number);
}

static int compare_sums(const struct table *table, enum sum sum, const struct row *left,
			const struct row *right)
{
	u32 first = table->sort_member;
	int order = COMPARE(right->sums[first][sum], left->sums[first][sum]);

	for (u32 i = 0; i < table->event_count && !order; i++)
		order = COMPARE(right->sums[i][sum], left->sums[i][sum]);
	return order;
}

/* Of two rows with the same children, the caller comes first. */
static int compare_depths(const struct table *table, const struct row *left,
			  const struct row *right)
{
	int order = COMPARE(left->longest_chain, right->longest_chain);

	return table->tables->query->options.graph.order == GRAPH_CALLER_FIRST ? -order : order;
}

int rows_compare_by(const struct table *table, const struct key *key, const struct row *left,
		    const struct row *right)
{
	const struct key_type *type = key->type;

	if (type->source == SOURCE_SUM) {
		int order = compare_sums(table, type->sum, left, right);

		return order || type->sum != SUM_CHILDREN ? order
							  : compare_depths(table, left, right);
	}
	if (key_facets(key))
		return type->format->compare_frames(row_frame_key(table, left, key),
						    row_frame_key(table, right, key));

	union stack_label first = left->values[key->slot], second = right->values[key->slot];

	if (first.number == second.number || !type->format->compare)
		return COMPARE(first.number, second.number);
	return type->format->compare(first, second);
}

int rows_compare(const struct table *table, const struct row *left, const struct row *right)
{
	const struct query *query = table->tables->query;
	int order = 0;

	for (size_t i = 0; i < query->order.count && !order; i++)
		order = rows_compare_by(table, query->order.items[i], left, right);
	for (size_t i = 0; i < query->keys.count && !order; i++) {
		const struct key *key = query->keys.items[i];

		if (key_facets(key))
			order = frame_key_compare(row_frame_key(table, left, key),
						  row_frame_key(table, right, key));
	}
	return order;
}
