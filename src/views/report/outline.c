#include "views/report/outline.h"

struct level {
	struct outline *outline;
	const struct table *table;
	const struct column *const *columns; /* by depth */
	u32 depth, depth_count;
};

/* Rows that are equal on one level. */
struct branch_of_rows {
	struct row *sum;
	struct row **rows;
	size_t count;
};

static int compare_on_level(const struct level *level, const struct row *left,
			    const struct row *right)
{
	return rows_compare_by(level->table, level->columns[level->depth]->key, left, right);
}

static int compare_rows(const void *left_pointer, const void *right_pointer, void *context)
{
	const struct row *left = *(struct row *const *)left_pointer;
	const struct row *right = *(struct row *const *)right_pointer;
	const struct level *level = context;

	return compare_on_level(level, left, right) ?: rows_compare(level->table, left, right);
}

/* By the sums that the query's order puts before this level's key, then by that key. */
static int compare_branches(const void *left_branch, const void *right_branch, void *context)
{
	const struct row *left = ((const struct branch_of_rows *)left_branch)->sum;
	const struct row *right = ((const struct branch_of_rows *)right_branch)->sum;
	const struct level *level = context;
	int order = 0;

	vec_for_each(key, &level->table->tables->query->order) {
		if (order || *key == level->columns[level->depth]->key)
			break;
		if ((*key)->type->source == SOURCE_SUM)
			order = rows_compare_by(level->table, *key, left, right);
	}
	return order ?: compare_rows(&left, &right, context);
}

/* Takes the first rows, as long as they are equal on this level. */
static struct branch_of_rows take_branch(const struct level *level, struct row **rows, size_t count)
{
	struct branch_of_rows branch = { row_new(level->table, &level->outline->arena), rows, 0 };

	branch.sum->values = rows[0]->values;
	branch.sum->frame_key = rows[0]->frame_key;
	while (branch.count < count && !compare_on_level(level, rows[0], rows[branch.count])) {
		const struct row *row = rows[branch.count++];

		for (u32 event = 0; event < level->table->event_count; event++)
			for (unsigned sum = 0; sum < SUM_COUNT; sum++)
				branch.sum->sums[event][sum] += row->sums[event][sum];
	}
	return branch;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as there are keys */
static void add_level(struct level level, struct row **rows, size_t count)
{
	AUTO_FREE VEC(struct branch_of_rows) branches = { 0 };
	struct outline *outline = level.outline;
	bool is_last = level.depth + 1 == level.depth_count;
	struct level next = level;

	next.depth++;
	if (!is_last)
		qsort_r(rows, count, sizeof(struct row *), compare_rows, &level);
	for (size_t at = 0; at < count; at += vec_last(&branches).count)
		vec_push(&branches, is_last ? (struct branch_of_rows){ rows[at], rows + at, 1 }
					    : take_branch(&level, rows + at, count - at));
	qsort_r(branches.items, branches.count, sizeof(*branches.items), compare_branches, &level);

	vec_for_each(branch, &branches) {
		size_t index = outline->entries.count;

		if (!table_shows(level.table, branch->sum))
			continue;
		vec_push(&outline->entries, (struct outline_entry){ branch->sum, level.depth });
		if (is_last)
			continue;
		add_level(next, branch->rows, branch->count);
		outline->entries.items[index].hides_all_below = outline->entries.count == index + 1;
	}
}

void outline_build(struct outline *outline, const struct layout *layout)
{
	const struct table *table = layout->table;
	size_t count = table->rows.count;

	if (layout->levels.count && count) {
		AUTO_FREE struct row **rows =
			xmemdup(table->rows.items, count * sizeof(struct row *));

		add_level((struct level){ outline, table, layout->levels.items, 0,
					  (u32)layout->levels.count },
			  rows, count);
		return;
	}
	vec_for_each(row, &table->rows)
		if (table_shows(table, *row))
			vec_push(&outline->entries, (struct outline_entry){ .row = *row });
}

void outline_free(struct outline *outline)
{
	vec_free(&outline->entries);
	arena_free(&outline->arena);
}
