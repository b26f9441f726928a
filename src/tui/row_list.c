#include "tui/row_list.h"

static void forget_entries(struct row_list *list)
{
	vec_for_each(entry, &list->entries) {
		if (!entry->expanded)
			continue;
		call_tree_free(&entry->expanded->tree);
		arena_free(&entry->expanded->arena);
		vec_free(&entry->expanded->lines);
		free(entry->expanded);
	}
	list->entries.count = 0;
}

void row_list_free(struct row_list *list)
{
	forget_entries(list);
	vec_free(&list->entries);
	outline_free(&list->outline);
	layout_free(&list->layout);
	vec_free(&list->table.rows);
	free(list->table.totals);
	folds_set_all(&list->folds, false);
	free(list->zoom.dso);
	buffer_free(&list->zoom.text);
}

void row_list_set_table(struct row_list *list, const struct table *table,
			const struct report_style *style)
{
	list->whole = table;
	layout_free(&list->layout);
	layout_init(&list->layout, table, style);
	list->layout.table = &list->table;
	row_list_apply_zoom(list);
}

/* Without a column of symbols, any cell may hold the text. */
static bool has_text(const struct row_list *list, const struct row *row, struct buffer *scratch)
{
	const char *text = list->zoom.text.data;

	if (row->frame_key->function)
		return strstr(row->frame_key->function, text);
	if (list->table.tables->query->row_facets & FACET_FUNCTION)
		return false;
	scratch->size = 0;
	vec_for_each(column, &list->layout.columns)
		if (!column_shows_sums(column))
			print_cell(&list->layout, column, row, scratch);
	return strstr(buffer_text(scratch), text);
}

static bool passes(const struct row_list *list, const struct row *row, struct buffer *scratch)
{
	const struct zoom *zoom = &list->zoom;

	if (zoom->has_thread && row_list_value(list, row, zoom->thread_slot) != zoom->thread)
		return false;
	if (zoom->has_socket && row_list_value(list, row, zoom->socket_slot) != zoom->socket)
		return false;
	if (zoom->dso && compare_names(row->frame_key->dso, zoom->dso))
		return false;
	if (zoom->kernel && row->frame_key->mode != CPU_MODE_KERNEL)
		return false;
	return !zoom->text.size || has_text(list, row, scratch);
}

static void choose_rows(struct row_list *list)
{
	const struct table *whole = list->whole;
	struct table *table = &list->table;
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	vec_free(&table->rows);
	free(table->totals);
	*table = *whole;
	memset(&table->rows, 0, sizeof(table->rows));
	table->totals = xcalloc(whole->event_count, sizeof(*table->totals));
	buffer_text(&list->zoom.text);
	vec_for_each(row, &whole->rows) {
		if (!passes(list, *row, &scratch))
			continue;
		vec_push(&table->rows, *row);
		for (u32 i = 0; i < table->event_count; i++)
			weight_add(&table->totals[i],
				   (struct weight){ (*row)->sums[i][SUM_PERIOD],
						    (*row)->sums[i][SUM_SAMPLES] });
	}
	if (!list->zoom.relative)
		memcpy(table->totals, whole->totals, whole->event_count * sizeof(*table->totals));
}

void row_list_apply_zoom(struct row_list *list)
{
	choose_rows(list);
	if (list->order && list->order <= list->table.event_count) {
		list->table.sort_member = list->order - 1;
		vec_sort_with(&list->table.rows, compare_row_pointers, &list->table);
	}
	outline_free(&list->outline);
	outline_build(&list->outline, &list->layout);
	row_list_apply_folds(list);
}

static struct fold fold_of(const struct row_list *list, size_t entry)
{
	struct fold parent = list->entries.items[entry].parent_fold;

	if (!list->folds.changes.count)
		return folds_get(&list->folds, 0, parent);
	return folds_get(&list->folds, row_list_identity(list, entry), parent);
}

void row_list_apply_folds(struct row_list *list)
{
	const struct outline_entry *all = list->outline.entries.items;
	size_t count = list->outline.entries.count;
	AUTO_FREE struct list_entry *inherited =
		xcalloc(list->layout.levels.count + 1, sizeof(*inherited));
	u32 deepest = 0;

	forget_entries(list);
	inherited->parent_fold = folds_root(&list->folds);
	for (size_t i = 0; i < count; i++) {
		u32 level = all[i].level;

		if (level > deepest)
			continue;

		struct list_entry entry = inherited[level];
		size_t index = list->entries.count;

		entry.outline = all[i];
		entry.has_rows_below = i + 1 < count && all[i + 1].level > level;
		vec_push(&list->entries, entry);
		deepest = level;
		if (entry.has_rows_below && row_list_is_open(list, index)) {
			inherited[++deepest].parent_fold = fold_of(list, index);
			inherited[deepest].parent_identity = row_list_identity(list, index);
		}
	}
}

static u64 hash_name(u64 hash, const char *name)
{
	return hash_add(hash, name ? hash_bytes(name, strlen(name)) : 0);
}

static u64 hash_frame_key(u64 hash, const struct frame_key *frame)
{
	hash = hash_name(hash_name(hash_name(hash, frame->function), frame->dso), frame->file);
	hash = hash_add(hash_add(hash, frame->start), frame->offset);
	return hash_add(hash, 2 * (u64)frame->line + frame->is_inlined);
}

static u64 hash_cell(u64 hash, const struct row_list *list, const struct key *key,
		     const struct row *row)
{
	if (key->type->source == SOURCE_SUM)
		return hash;
	if (key_facets(key) == FACET_DSO)
		return hash_name(hash, row_frame_key(&list->table, row, key)->dso);
	if (key_facets(key))
		return hash_frame_key(hash, row_frame_key(&list->table, row, key));
	if (key->type->format->label == LABEL_NAME || key->type->format->label == LABEL_COMM)
		return hash_name(hash, row->values[key->slot].name);
	if (key->type->format->label == LABEL_TASK)
		return hash_add(hash, (u32)row->values[key->slot].task->tid);
	return hash_add(hash, row->values[key->slot].number);
}

u64 row_list_value(const struct row_list *list, const struct row *row, u32 slot)
{
	return hash_cell(0, list, list->table.tables->query->valued.items[slot], row);
}

u64 row_list_identity(const struct row_list *list, size_t index)
{
	const struct list_entry *entry = &list->entries.items[index];
	u64 hash = hash_add(entry->parent_identity, 1);

	if (list->layout.levels.count)
		return hash_cell(hash, list, list->layout.levels.items[entry->outline.level]->key,
				 entry->outline.row);
	vec_for_each(key, &list->table.tables->query->keys)
		hash = hash_cell(hash, list, *key, entry->outline.row);
	return hash;
}

size_t row_list_find(const struct row_list *list, u64 identity)
{
	size_t index = 0;

	while (index < list->entries.count && row_list_identity(list, index) != identity)
		index++;
	return index;
}

bool row_list_can_fold(const struct row_list *list, size_t index)
{
	const struct list_entry *entry = &list->entries.items[index];

	return entry->has_rows_below || entry->outline.row->chains;
}

bool row_list_is_open(const struct row_list *list, size_t index)
{
	return row_list_can_fold(list, index) && fold_of(list, index).is_open;
}

/* A node whose lines are still to be listed. */
struct pending_node {
	u32 node, depth;
	u64 parent_identity;
	struct fold parent_fold;
};

typedef VEC(struct pending_node) pending_list;

/* Last first, so that the heaviest is taken first. */
static void push_children(pending_list *pending, const struct row_list *list,
			  const struct call_node *parent, struct pending_node child)
{
	u32 limit = list->table.tables->query->options.graph.limit ?: UINT32_MAX;

	for (u32 i = MIN(parent->child_count, limit); i--;) {
		child.node = parent->first_child + i;
		vec_push(pending, child);
	}
}

static void list_calls(struct row_list *list, size_t entry)
{
	struct expanded_row *expanded = list->entries.items[entry].expanded;
	const struct call_node *nodes = expanded->tree.nodes.items;
	AUTO_FREE pending_list pending = { 0 };

	expanded->lines.count = 0;
	push_children(
		&pending, list, nodes,
		(struct pending_node){ .parent_identity = hash_add(row_list_identity(list, entry),
								   list->direction),
				       .parent_fold = fold_of(list, entry) });
	while (pending.count) {
		struct pending_node next = pending.items[--pending.count];
		const struct call_node *node = &nodes[next.node];
		u64 identity = hash_frame_key(
			next.parent_identity,
			stack_table_key(list->table.tables->stack_table, node->frame_keys[0]));
		/* The only node under a row is always open: closed, it would say nothing new. */
		struct fold fold = folds_get(&list->folds, identity, next.parent_fold);
		bool is_trunk = !next.depth && nodes->child_count == 1;
		struct call_line line = { identity,
					  next.node,
					  0,
					  next.depth,
					  !is_trunk &&
						  (node->frame_key_count > 1 || node->child_count),
					  fold.is_open || is_trunk };

		vec_push(&expanded->lines, line);
		if (!line.is_open)
			continue;
		for (line.index = 1; line.index < node->frame_key_count; line.index++)
			vec_push(&expanded->lines, line);
		push_children(&pending, list, node,
			      (struct pending_node){ 0, next.depth + 1, identity, fold });
	}
}

size_t row_list_line_count(struct row_list *list, size_t index)
{
	struct list_entry *entry = &list->entries.items[index];

	if (!entry->outline.row->chains || !row_list_is_open(list, index))
		return 1;
	if (!entry->expanded) {
		struct expanded_row *expanded = entry->expanded = NEW(struct expanded_row);

		row_calls_build(&expanded->tree, &list->table, entry->outline.row, list->direction,
				&expanded->arena);
		call_tree_trim(&expanded->tree);
		list_calls(list, index);
	}
	return 1 + entry->expanded->lines.count;
}

const struct call_line *row_list_call(struct row_list *list, struct position at)
{
	if (!at.line || at.line >= row_list_line_count(list, at.entry))
		return NULL;
	return &list->entries.items[at.entry].expanded->lines.items[at.line - 1];
}

const struct frame_key *row_list_frame_key(struct row_list *list, struct position at)
{
	const struct list_entry *entry = &list->entries.items[at.entry];
	const struct call_line *call = row_list_call(list, at);

	if (!call)
		return entry->outline.row->frame_key;
	return stack_table_key(
		list->table.tables->stack_table,
		entry->expanded->tree.nodes.items[call->node].frame_keys[call->index]);
}

bool row_list_toggle(struct row_list *list, struct position at, bool all_below)
{
	const struct list_entry *entry = &list->entries.items[at.entry];
	const struct call_line *call = row_list_call(list, at);

	if (call ? !call->can_fold && !all_below : !row_list_can_fold(list, at.entry))
		return false;
	if (call)
		folds_set(&list->folds, call->identity, !call->is_open || !call->can_fold,
			  all_below);
	else
		folds_set(&list->folds, row_list_identity(list, at.entry),
			  !row_list_is_open(list, at.entry), all_below);
	if (entry->has_rows_below)
		row_list_apply_folds(list);
	else if (entry->expanded)
		list_calls(list, at.entry);
	return true;
}

size_t row_list_move(struct row_list *list, struct position *at, s64 distance)
{
	size_t moved = 0;

	for (; distance > 0; distance--, moved++) {
		if (at->line + 1 < row_list_line_count(list, at->entry))
			at->line++;
		else if (at->entry + 1 < list->entries.count)
			*at = (struct position){ at->entry + 1, 0 };
		else
			break;
	}
	for (; distance < 0 && (at->line || at->entry); distance++, moved++) {
		if (!at->line)
			at->line = row_list_line_count(list, --at->entry);
		at->line--;
	}
	return moved;
}
