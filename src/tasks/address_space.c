/*
 * A treap with counted references. A change copies the nodes on its path that others also hold,
 * and alters the rest in place, so a fork costs nothing and a mapping O(log n).
 */
#include "tasks/address_space.h"

#include "base/hash.h"

struct mapping_tree {
	struct mapping_tree *lower, *higher;
	struct mapping mapping;
	u32 priority;
	u32 references;
};

const struct mapping *mapping_tree_find(const struct mapping_tree *tree, u64 address)
{
	while (tree) {
		if (address < tree->mapping.start)
			tree = tree->lower;
		else if (address > tree->mapping.last)
			tree = tree->higher;
		else
			return &tree->mapping;
	}
	return NULL;
}

void mapping_tree_visit(const struct mapping_tree *tree,
			void (*visit)(void *context, const struct mapping *mapping), void *context)
{
	for (; tree; tree = tree->higher) {
		mapping_tree_visit(tree->lower, visit, context);
		visit(context, &tree->mapping);
	}
}

const struct mapping *mapping_tree_find_below(const struct mapping_tree *tree, u64 address)
{
	const struct mapping *found = NULL;

	while (tree) {
		bool is_below = tree->mapping.start <= address;

		found = is_below ? &tree->mapping : found;
		tree = is_below ? tree->higher : tree->lower;
	}
	return found;
}

bool mapping_tree_has_code(const struct mapping_tree *tree, u64 start, u64 last)
{
	if (!tree)
		return false;
	if (last < tree->mapping.start)
		return mapping_tree_has_code(tree->lower, start, last);
	if (start > tree->mapping.last)
		return mapping_tree_has_code(tree->higher, start, last);
	return tree->mapping.executable || mapping_tree_has_code(tree->lower, start, last) ||
	       mapping_tree_has_code(tree->higher, start, last);
}

struct mapping_tree *mapping_tree_hold(struct mapping_tree *tree)
{
	if (tree)
		tree->references++;
	return tree;
}

void mapping_tree_release(struct mapping_tree *tree)
{
	if (!tree || --tree->references)
		return;
	mapping_tree_release(tree->lower);
	mapping_tree_release(tree->higher);
	free(tree);
}

static struct mapping_tree *new_node(const struct mapping *mapping)
{
	struct mapping_tree *node = xmalloc(sizeof(*node));

	*node = (struct mapping_tree){ NULL, NULL, *mapping, (u32)hash_u64(mapping->start), 1 };
	return node;
}

/* Exchanges a reference for one to an equal node that nobody else can see. */
static struct mapping_tree *make_private(struct mapping_tree *node)
{
	if (node->references == 1)
		return node;

	struct mapping_tree *copy = new_node(&node->mapping);

	copy->lower = mapping_tree_hold(node->lower);
	copy->higher = mapping_tree_hold(node->higher);
	node->references--;
	return copy;
}

/* Into the mappings that start before `address`, and the rest. */
static void split(struct mapping_tree *tree, u64 address, struct mapping_tree **before,
		  struct mapping_tree **rest)
{
	while (tree) {
		struct mapping_tree *node = make_private(tree);

		if (node->mapping.start < address) {
			*before = node;
			before = &node->higher;
			tree = node->higher;
		} else {
			*rest = node;
			rest = &node->lower;
			tree = node->lower;
		}
	}
	*before = *rest = NULL;
}

static struct mapping_tree *join(struct mapping_tree *low, struct mapping_tree *high)
{
	struct mapping_tree *root, **place = &root;

	while (low && high) {
		if (low->priority > high->priority) {
			*place = low = make_private(low);
			place = &low->higher;
			low = low->higher;
		} else {
			*place = high = make_private(high);
			place = &high->lower;
			high = high->lower;
		}
	}
	*place = low ?: high;
	return root;
}

/* Like split(), but a mapping that lies across `address` is cut in two. */
static void cut(struct mapping_tree *tree, u64 address, struct mapping_tree **before,
		struct mapping_tree **rest)
{
	split(tree, address, before, rest);

	/* The split made this whole edge private. */
	struct mapping_tree *highest = *before;

	while (highest && highest->higher)
		highest = highest->higher;
	if (!highest || highest->mapping.last < address)
		return;

	struct mapping tail = highest->mapping;

	tail.offset += address - tail.start;
	tail.start = address;
	highest->mapping.last = address - 1;
	*rest = join(new_node(&tail), *rest);
}

static struct mapping_tree *replace(struct mapping_tree *tree, u64 start, u64 last,
				    struct mapping_tree *replacement)
{
	struct mapping_tree *below, *covered, *above = NULL;

	cut(tree, start, &below, &covered);
	if (last != UINT64_MAX)
		cut(covered, last + 1, &covered, &above);
	mapping_tree_release(covered);
	return join(join(below, replacement), above);
}

/* For a node that overlaps no other. */
static struct mapping_tree *insert(struct mapping_tree *tree, struct mapping_tree *added)
{
	struct mapping_tree **place = &tree;

	while (*place && (*place)->priority > added->priority) {
		struct mapping_tree *node = *place = make_private(*place);

		place = added->mapping.start < node->mapping.start ? &node->lower : &node->higher;
	}
	split(*place, added->mapping.start, &added->lower, &added->higher);
	*place = added;
	return tree;
}

struct mapping_tree *mapping_tree_add(struct mapping_tree *tree, const struct mapping *mapping)
{
	const struct mapping *below = mapping_tree_find_below(tree, mapping->last);

	if (!below || below->last < mapping->start)
		return insert(tree, new_node(mapping));
	return replace(tree, mapping->start, mapping->last, new_node(mapping));
}

struct mapping_tree *mapping_tree_remove(struct mapping_tree *tree, u64 start, u64 last)
{
	return replace(tree, start, last, NULL);
}
