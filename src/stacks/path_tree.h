/*
 * A call tree, kept as the sorted list of its paths. Its nodes are numbered depth first but not
 * stored, so stacks that share little cost 4 bytes a call.
 */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/* Its own nodes are those from depth `shared` on, of which there is at least one. */
struct call_path {
	u32 *steps; /* outermost first */
	u32 length;
	u32 shared;     /* how many steps it starts with that the path before has too */
	u32 trunk;      /* if any are shared: the path that owns the last of them */
	u32 first_node; /* the number of its first own node */
};

typedef VEC(u32) id_list;

/* Zeroed when empty. */
struct path_tree {
	VEC(struct call_path) paths;
	u32 node_count;
	struct arena arena;
};

/* Appends a path of at least one step, and gives its steps to fill in. */
u32 *path_tree_add(struct path_tree *tree, size_t length);
/* As sort_and_renumber(), by steps. Only then do the paths form a tree. */
u32 *path_tree_sort(struct path_tree *tree);
void path_tree_free(struct path_tree *tree);

/* The number of the node at `depth` of a path. Moves `path` to that node's owner. */
static inline u32 path_tree_node(const struct path_tree *tree, const struct call_path **path,
				 u32 depth)
{
	while (depth < (*path)->shared)
		*path = &tree->paths.items[(*path)->trunk];
	return (*path)->first_node + depth - (*path)->shared;
}

/*
 * Sorts an array and keeps one of each run of equal items. Gives each item's new index by its old
 * one, for the caller to free.
 */
u32 *sort_and_renumber(void *items, size_t *count, size_t item_size,
		       int (*compare)(const void *, const void *));

#define vec_sort_and_renumber(vec, compare) \
	sort_and_renumber((vec)->items, &(vec)->count, sizeof(*(vec)->items), compare)
