#include "base/arena.h"

#include <string.h>

#include "base/alloc.h"

#define SMALLEST_BLOCK KIB
#define LARGEST_BLOCK (4 * MIB)

struct arena_block {
	struct arena_block *older;
	size_t size;
	u64 data[];
};

static void add_block(struct arena *arena, size_t needed)
{
	size_t usual = arena->newest ? MIN(2 * arena->newest->size, LARGEST_BLOCK) : SMALLEST_BLOCK;
	size_t size = MAX(usual, needed);
	struct arena_block *block = xcalloc(1, sizeof(*block) + size);

	block->older = arena->newest;
	block->size = size;
	*arena = (struct arena){ block, (u8 *)block->data, size };
}

void *arena_alloc(struct arena *arena, size_t size)
{
	size = ROUND_UP(size, sizeof(u64));
	if (unlikely(size >= arena->left))
		add_block(arena, size);

	void *memory = arena->at;

	arena->at += size;
	arena->left -= size;
	return memory;
}

void *arena_copy(struct arena *arena, const void *memory, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return size ? memcpy(copy, memory, size) : copy;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_alloc(arena, length + 1);

	return length ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_text(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	AUTO_FREE char *text = FORMATTED(format);

	return arena_strdup(arena, text);
}

void arena_absorb(struct arena *arena, struct arena *from)
{
	struct arena_block **end = &from->newest;

	while (*end)
		end = &(*end)->older;
	*end = arena->newest;
	*arena = *from;
	*from = (struct arena){ 0 };
}

void arena_free(struct arena *arena)
{
	for (struct arena_block *block = arena->newest, *older; block; block = older) {
		older = block->older;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
