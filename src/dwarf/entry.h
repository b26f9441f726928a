/*
 * A unit's entries as a tree, with any attribute on request: for variables and types, which need
 * more than die.h keeps. Not thread-safe.
 */
#pragma once

#include "dwarf/line_table.h"

/* Its descendants follow it in memory. */
struct entry {
	u64 offset;
	struct entry_tree *tree;
	u32 parent_distance; /* 0 for the root */
	u32 descendant_count;
	u32 first_range, range_count; /* in the tree's `ranges` */
	u16 tag;
};

struct entry_tree {
	struct entry_forest *forest;
	const struct unit *unit;
	VEC(struct entry) entries;
	range_list ranges;
	struct line_table lines; /* use tree_statements() */
};

/* The trees that have been built. Zeroed when empty. */
struct entry_forest {
	struct map by_unit;
};

/* NULL if the unit cannot be read. */
const struct entry *forest_root(struct entry_forest *forest, const struct unit *unit);
void entry_forest_free(struct entry_forest *forest);

/* The rows at which statements start. */
const struct line_table *tree_statements(struct entry_tree *tree);

static inline const struct entry *entry_parent(const struct entry *entry)
{
	return entry->parent_distance ? entry - entry->parent_distance : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define for_each_child(child, parent)                  \
	for (const struct entry *child = (parent) + 1; \
	     child <= (parent) + (parent)->descendant_count; child += child->descendant_count + 1)
#define for_each_descendant(each, parent)             \
	for (const struct entry *each = (parent) + 1; \
	     each <= (parent) + (parent)->descendant_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct attribute {
	const struct entry *owner; /* NULL if the attribute is absent */
	struct value value;
	bool is_block;
	struct bytes block;
};

struct attribute entry_own_attribute(const struct entry *entry, u16 name);
/* The entry's own, else that of what it is an instance or a definition of. */
struct attribute entry_attribute(const struct entry *entry, u16 name);

/* These give NULL, or 0, for what is absent or cannot be read. */
const struct entry *attribute_entry(struct attribute attribute);
const char *entry_string(const struct entry *entry, u16 name);
const char *entry_file(const struct entry *entry, u16 name);

static inline u64 entry_number(const struct entry *entry, u16 name)
{
	return entry_attribute(entry, name).value.number;
}

static inline const char *entry_name(const struct entry *entry)
{
	return entry_string(entry, DW_AT_name);
}

/* A function with code of its own, or a call that was inlined. */
bool entry_is_instance(const struct entry *entry);
/* Where an instance is entered. */
u64 entry_start(const struct entry *entry);
/* An inlined call holds the address at which it is entered, even with no instruction there. */
bool entry_holds(const struct entry *entry, u64 address);
/* The function, not inlined, that `entry` is or lies in; or NULL. */
const struct entry *entry_function(const struct entry *entry);
