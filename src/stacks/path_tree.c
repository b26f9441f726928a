#include "stacks/path_tree.h"

u32 *path_tree_add(struct path_tree *tree, size_t length)
{
	u32 *steps = arena_alloc(&tree->arena, length * sizeof(*steps));

	vec_push(&tree->paths, (struct call_path){ steps, (u32)length });
	return steps;
}

static inline u32 count_shared(const struct call_path *a, const struct call_path *b)
{
	u32 count = 0;

	while (count < MIN(a->length, b->length) && a->steps[count] == b->steps[count])
		count++;
	return count;
}

static int compare_paths(const void *left, const void *right)
{
	const struct call_path *a = left, *b = right;
	u32 at = count_shared(a, b);

	return at < MIN(a->length, b->length) ? COMPARE(a->steps[at], b->steps[at])
					      : COMPARE(a->length, b->length);
}

u32 *path_tree_sort(struct path_tree *tree)
{
	u32 *numbers = vec_sort_and_renumber(&tree->paths, compare_paths);
	struct call_path *paths = tree->paths.items;

	for (u32 i = 0; i < tree->paths.count; i++) {
		struct call_path *path = &paths[i];

		path->shared = i ? count_shared(path - 1, path) : 0;
		path->trunk = i - 1;
		while (path->shared && paths[path->trunk].shared >= path->shared)
			path->trunk = paths[path->trunk].trunk;
		path->first_node = tree->node_count;
		tree->node_count += path->length - path->shared;
	}
	return numbers;
}

void path_tree_free(struct path_tree *tree)
{
	vec_free(&tree->paths);
	arena_free(&tree->arena);
}

struct sorting {
	const u8 *items;
	size_t item_size;
	int (*compare)(const void *, const void *);
};

static int compare_indexed(const void *left, const void *right, void *context)
{
	const struct sorting *sorting = context;

	return sorting->compare(sorting->items + *(const u32 *)left * sorting->item_size,
				sorting->items + *(const u32 *)right * sorting->item_size);
}

u32 *sort_and_renumber(void *items, size_t *count, size_t item_size,
		       int (*compare)(const void *, const void *))
{
	u32 *numbers = xcalloc(*count, sizeof(*numbers)), kept = 0;
	AUTO_FREE u8 *old = xmemdup(items, *count * item_size);
	AUTO_FREE u32 *order = xcalloc(*count, sizeof(*order));
	struct sorting sorting = { old, item_size, compare };

	for (u32 i = 0; i < *count; i++)
		order[i] = i;
	qsort_r(order, *count, sizeof(*order), compare_indexed, &sorting);
	for (u32 i = 0; i < *count; i++) {
		if (!i || compare_indexed(&order[i - 1], &order[i], &sorting))
			memcpy((u8 *)items + kept++ * item_size, old + order[i] * item_size,
			       item_size);
		numbers[order[i]] = kept - 1;
	}
	*count = kept;
	return numbers;
}
