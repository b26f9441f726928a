/* Sequences of numbers that share their beginnings, as stacks do. The full build only. */
#pragma once

#include "base/interner.h"

/* The empty path, which is the parent of those with one step. */
#define NO_PATH UINT32_MAX

struct path {
	u32 parent;
	u32 step; /* its last */
};

typedef VEC(u32) id_list;

/* Zeroed when empty. A path always comes after its parent. */
struct path_tree {
	VEC(struct path) paths;
	struct interner known;
};

u32 path_tree_add(struct path_tree *tree, u32 parent, u32 step);
/*
 * Replaces each step by `new_steps[step]`, then puts the paths in depth-first order, siblings by
 * their steps. Gives each old path's new number, for the caller to free. Nothing can be added
 * after.
 */
u32 *path_tree_sort(struct path_tree *tree, const u32 *new_steps);
/* Replaces `steps` by those of a path, from the first on. */
void path_tree_steps(const struct path_tree *tree, u32 path, id_list *steps);
void path_tree_free(struct path_tree *tree);

/* Sorts an array, and gives each item's new index by its old one, for the caller to free. */
u32 *sort_and_renumber(void *items, size_t count, size_t item_size,
		       int (*compare)(const void *, const void *));

#define vec_sort_and_renumber(vec, compare) \
	sort_and_renumber((vec)->items, (vec)->count, sizeof(*(vec)->items), compare)
