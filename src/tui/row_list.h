/* The lines of the report's browser: rows that pass the zoom, and their calls where expanded. */
#pragma once

#include "tui/folds.h"
#include "views/report/call_tree.h"
#include "views/report/outline.h"
#include "views/report/report_cell.h"

/* A zeroed one lets all rows pass. */
struct zoom {
	bool has_thread;
	u32 thread_slot; /* among a row's values */
	u64 thread;      /* as row_list_value() gives it */
	bool has_socket;
	u32 socket_slot, socket_number;
	u64 socket; /* as row_list_value() gives it */
	char *dso;
	bool kernel;
	struct buffer text; /* that the symbol must hold */
	bool relative;      /* shares are of the rows that pass */
};

/* One frame key of a node in a row's call tree. */
struct call_line {
	u64 identity; /* of the node */
	u32 node, index, depth;
	bool can_fold, is_open;
};

struct list_entry {
	struct outline_entry outline;
	struct fold parent_fold;
	u64 parent_identity;
	bool has_rows_below;
	struct expanded_row *expanded; /* made when first shown open */
};

struct expanded_row {
	struct call_tree tree;
	struct arena arena;
	VEC(struct call_line) lines;
};

/* `line` is 0 for the row itself; the lines of its calls follow. */
struct position {
	size_t entry, line;
};

struct row_list {
	struct zoom zoom;
	struct folds folds;
	enum call_direction direction;
	u32 order; /* 0 as the table has it; else one more than the event that orders the rows */

	const struct table *whole;
	struct table table; /* with the rows that pass */
	struct layout layout;
	struct outline outline;
	VEC(struct list_entry) entries;
};

/* Each does the later steps too. The table must last until the next call of the first. */
void row_list_set_table(struct row_list *list, const struct table *table,
			const struct report_style *style);
void row_list_apply_zoom(struct row_list *list);
void row_list_apply_folds(struct row_list *list);
void row_list_free(struct row_list *list);

/* These are hashes of what is shown, so they stay the same in the next table of top. */
u64 row_list_value(const struct row_list *list, const struct row *row, u32 slot);
u64 row_list_identity(const struct row_list *list, size_t index);
/* The index of the entry with that identity, or of none. */
size_t row_list_find(const struct row_list *list, u64 identity);
bool row_list_can_fold(const struct row_list *list, size_t index);
bool row_list_is_open(const struct row_list *list, size_t index);
/* 1 for a closed row. Builds the call tree of an open one if need be. */
size_t row_list_line_count(struct row_list *list, size_t index);
/* NULL for the line of the row itself. */
const struct call_line *row_list_call(struct row_list *list, struct position at);
const struct frame_key *row_list_frame_key(struct row_list *list, struct position at);

/* Opens or closes what is there. False if nothing is below it. */
bool row_list_toggle(struct row_list *list, struct position at, bool all_below);
/* Moves by up to so many lines, and gives how many it was. The list is not empty. */
size_t row_list_move(struct row_list *list, struct position *at, s64 distance);
