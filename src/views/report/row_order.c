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

static int compare_frame_keys(enum cell_kind kind, const struct frame_key *left,
			      const struct frame_key *right)
{
	switch (kind) {
	case VALUE_DSO:
		return compare_names(left->dso, right->dso);
	case VALUE_FUNCTION:
		return frame_key_compare_functions(left, right);
	case VALUE_FUNCTION_OFFSET:
		return frame_key_compare_offsets(left, right);
	case VALUE_FUNCTION_SIZE:
		return COMPARE(right->size, left->size);
	case VALUE_LINE:
		return frame_key_compare_lines(left, right);
	default:
		return compare_names(left->file, right->file);
	}
}

/* perf lists their files from Z to A, and their functions by address. */
static int compare_branch_ends(enum cell_kind kind, const struct frame_key *left,
			       const struct frame_key *right)
{
	if (kind == VALUE_DSO)
		return compare_frame_keys(kind, right, left);
	if (kind == VALUE_FUNCTION && left->function && right->function &&
	    left->start != right->start)
		return COMPARE(left->start, right->start);
	return compare_frame_keys(kind, left, right);
}

static int compare_values(enum cell_kind kind, union stack_label left, union stack_label right)
{
	if (left.number == right.number)
		return 0;
	switch (kind) {
	case VALUE_NAME:
	case VALUE_TRACE:
		return strcmp(left.name, right.name);
	case VALUE_TRACE_FIELD:
		return strverscmp(left.name, right.name);
	case VALUE_TASK:
		return COMPARE(left.task->tid, right.task->tid)
			       ?: COMPARE(left.task->index, right.task->index);
	case VALUE_ADDRESS:
		return COMPARE((s64)left.number, (s64)right.number);
	default:
		return COMPARE(left.number, right.number);
	}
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
		return (key_has_slot(key) ? compare_branch_ends : compare_frame_keys)(
			type->kind, row_frame_key(table, left, key),
			row_frame_key(table, right, key));
	return compare_values(type->kind, left->values[key->slot], right->values[key->slot]);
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
