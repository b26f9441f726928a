#include "analysis/path_tree.h"

#include "base/sort.h"

struct child {
	u64 parent_and_step;
	u32 path;
};

u32 path_tree_add(struct path_tree *tree, u32 parent, u32 step)
{
	struct path path = { parent, step };
	u32 id = interner_add(&tree->known, &path, sizeof(path));

	if (id == tree->paths.count)
		vec_push(&tree->paths, path);
	return id;
}

/* For each path, how many start with it, itself included. */
static u32 *count_descendants(const struct path_tree *tree)
{
	u32 *sizes = xcalloc(tree->paths.count, sizeof(*sizes));

	for (size_t i = tree->paths.count; i--;) {
		sizes[i]++;
		if (tree->paths.items[i].parent != NO_PATH)
			sizes[tree->paths.items[i].parent] += sizes[i];
	}
	return sizes;
}

static u32 *number_depth_first(const struct path_tree *tree, const u32 *new_steps)
{
	const struct path *paths = tree->paths.items;
	size_t count = tree->paths.count;
	AUTO_FREE struct child *children = xcalloc(count, sizeof(*children));
	AUTO_FREE u32 *sizes = count_descendants(tree);
	u32 *numbers = xcalloc(count, sizeof(*numbers)), parent = NO_PATH, next = 0;

	/* NO_PATH wraps around to come first, so every parent is numbered before its children. */
	for (u32 i = 0; i < count; i++)
		children[i] = (struct child){
			(u64)(u32)(paths[i].parent + 1) << 32 | new_steps[paths[i].step], i
		};
	sort_by_key(children, count, sizeof(*children));
	for (size_t i = 0; i < count; i++) {
		u32 path = children[i].path;

		if (paths[path].parent != parent) {
			parent = paths[path].parent;
			next = numbers[parent] + 1;
		}
		numbers[path] = next;
		next += sizes[path];
	}
	return numbers;
}

u32 *path_tree_sort(struct path_tree *tree, const u32 *new_steps)
{
	u32 *numbers = number_depth_first(tree, new_steps);
	size_t count = tree->paths.count;
	AUTO_FREE struct path *old = tree->paths.items;

	tree->paths.items = xcalloc(count, sizeof(*old));
	tree->paths.capacity = count;
	for (size_t i = 0; i < count; i++)
		tree->paths.items[numbers[i]] =
			(struct path){ old[i].parent == NO_PATH ? NO_PATH : numbers[old[i].parent],
				       new_steps[old[i].step] };
	return numbers;
}

void path_tree_steps(const struct path_tree *tree, u32 path, id_list *steps)
{
	size_t count = 0;

	for (u32 at = path; at != NO_PATH; at = tree->paths.items[at].parent)
		count++;
	steps->count = 0;
	vec_reserve(steps, count);
	steps->count = count;
	for (u32 at = path; count; at = tree->paths.items[at].parent)
		steps->items[--count] = tree->paths.items[at].step;
}

void path_tree_free(struct path_tree *tree)
{
	vec_free(&tree->paths);
	interner_free(&tree->known);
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

u32 *sort_and_renumber(void *items, size_t count, size_t item_size,
		       int (*compare)(const void *, const void *))
{
	u32 *numbers = xcalloc(count, sizeof(*numbers));

	if (!count)
		return numbers;

	AUTO_FREE u8 *old = xmemdup(items, count * item_size);
	AUTO_FREE u32 *order = xcalloc(count, sizeof(*order));

	for (u32 i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_indexed,
		&(struct sorting){ old, item_size, compare });
	for (u32 i = 0; i < count; i++) {
		memcpy((u8 *)items + i * item_size, old + order[i] * item_size, item_size);
		numbers[order[i]] = i;
	}
	return numbers;
}
