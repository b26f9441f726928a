/*
 * Gives each distinct run of bytes (a name, a stack, a struct without padding) a dense id, in
 * order of arrival from 0, and one lasting copy. A zeroed interner is empty. Not thread-safe.
 */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#define INTERNER_ABSENT UINT32_MAX
#define INTERNER_MANY 32

struct interner {
	VEC(struct bytes) keys; /* by id; each is aligned to 8 bytes and followed by a NUL */
	struct interner_slot *slots;
	size_t capacity;
	struct arena arena;
};

/* The key is new if its id equals what `keys.count` was before the call. */
u32 interner_add(struct interner *interner, const void *key, size_t size);
/* As interner_add() for up to INTERNER_MANY keys in turn, but their cache misses overlap. */
void interner_add_many(struct interner *interner, const struct bytes *keys, size_t count, u32 *ids);
/* Moves all keys of `from` here without copying them, and gives their new ids by their old ones. */
void interner_absorb(struct interner *interner, struct interner *from, u32 *ids);
/* Whether it has an eighth or more of the other's keys, as far as a few of them tell. */
bool interner_overlaps(const struct interner *interner, const struct interner *other);
/* Faster than absorbing, but all keys get new ids, in their order, and cannot be found. */
void interner_append(struct interner *interner, struct interner *from);
u32 interner_find(const struct interner *interner, const void *key, size_t size);
/* The lasting copy, so that equal strings are equal pointers. */
const char *interner_string(struct interner *interner, const char *text);
/* Adds `text`, and tells whether it was missing. */
bool interner_add_new(struct interner *interner, const char *text);
void interner_free(struct interner *interner);
