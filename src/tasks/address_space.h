/* What is mapped where. A tree is shared by every version of an address space that includes it. */
#pragma once

#include "tasks/dso.h"

struct mapping {
	u64 start, last; /* `last` is its last byte, so that it can reach the top of memory */
	u64 offset;      /* in the DSO, of `start` */
	struct dso *dso;
	bool executable;
	/* For a copy of the file's code (copied_code.h): what a JIT's map would name. Else NULL. */
	struct dso *generated;
};

/* NULL when empty. Finding is thread-safe; all other calls must come from one thread at a time. */
struct mapping_tree;

const struct mapping *mapping_tree_find(const struct mapping_tree *tree, u64 address);
/* In the order of addresses. Thread-safe, too. */
void mapping_tree_visit(const struct mapping_tree *tree,
			void (*visit)(void *context, const struct mapping *mapping), void *context);
/* The last mapping that starts at or below `address`, whether it reaches it or not. */
const struct mapping *mapping_tree_find_below(const struct mapping_tree *tree, u64 address);
bool mapping_tree_has_code(const struct mapping_tree *tree, u64 start, u64 last);
/* These take over the caller's reference and give a new one. Other holders see no change. */
struct mapping_tree *mapping_tree_add(struct mapping_tree *tree, const struct mapping *mapping);
struct mapping_tree *mapping_tree_remove(struct mapping_tree *tree, u64 start, u64 last);
struct mapping_tree *mapping_tree_hold(struct mapping_tree *tree);
void mapping_tree_release(struct mapping_tree *tree);

/* One moment of a process's memory, or the kernel's. Immutable. */
struct address_space {
	u64 version;      /* never 0; equal versions have equal mappings */
	u64 code_version; /* the same for executable mappings alone */
	struct mapping_tree *mappings;
	/* Until a new program runs, the user registers in its samples are still the old one's. */
	struct mapping_tree *before_exec;
	/* Functions from a jitdump. They hide `mappings` until a newer file is mapped there. */
	struct mapping_tree *jitted;
};

static inline const struct mapping *address_space_find(const struct address_space *space,
						       u64 address)
{
	const struct mapping *mapping = mapping_tree_find(space->mappings, address);

	if (unlikely(space->jitted))
		mapping = mapping_tree_find(space->jitted, address) ?: mapping;
	return mapping ? mapping : mapping_tree_find(space->before_exec, address);
}
