/* Many small allocations that are freed together. A zeroed arena is empty. Not thread-safe. */
#pragma once

#include "base/types.h"

struct arena {
	struct arena_block *newest;
	u8 *at;
	size_t left;
};

/* Zeroed and aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *memory, size_t size);
/* Adds the NUL. */
char *arena_text(struct arena *arena, const char *text, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
/* What lies in `from` then lives as long as `arena`, and `from` is empty. */
void arena_absorb(struct arena *arena, struct arena *from);
void arena_free(struct arena *arena);

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
