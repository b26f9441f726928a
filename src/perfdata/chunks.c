#include "perfdata/chunks.h"

#include <sys/mman.h>

/* A file without rounds is queued whole, so past this size its pages are dropped until needed. */
#define MOST_RESIDENT (96 * MIB)
#define MAPPED_BY_ONE_FAULT (64 * KIB)

static struct chunk *add_chunk(struct chunks *chunks, void *data, size_t size, bool is_mapped)
{
	struct chunk *chunk = NEW(struct chunk);

	*chunk = (struct chunk){
		.data = data, .size = size, .is_mapped = is_mapped, .in_use = true
	};
	vec_push(&chunks->live, chunk);
	return chunk;
}

struct chunk *chunks_allocate(struct chunks *chunks, size_t size)
{
	chunks->has_buffers = true;
	return add_chunk(chunks, xmalloc(size), size, false);
}

static void drop_oldest_pages(struct chunks *chunks, size_t chunk_size)
{
	while ((chunks->live.count - chunks->trimmed) * (u64)chunk_size > MOST_RESIDENT) {
		struct chunk *old = chunks->live.items[chunks->trimmed++];

		if (old->is_mapped)
			madvise(old->data, old->size, MADV_DONTNEED);
	}
}

struct chunk *chunks_map(struct chunks *chunks, int fd, u64 offset, size_t size,
			 atomic_bool *was_cut)
{
	void *data = guarded_map(fd, offset, size, was_cut);

	if (!data)
		return NULL;
	/* What must come from disk is then cached in huge pages, which are far cheaper to map. */
	if (size >= 2 * HUGE_PAGE)
		madvise(data, size, MADV_HUGEPAGE);
	drop_oldest_pages(chunks, size);
	return add_chunk(chunks, data, size, true);
}

void chunks_retire(struct chunks *chunks, u64 oldest_queued, u64 given)
{
	size_t kept = 0, trimmed = chunks->trimmed;

	for (size_t i = 0; i < chunks->live.count; i++) {
		struct chunk *chunk = chunks->live.items[i];

		if (chunk->in_use || chunk->newest_time >= oldest_queued) {
			chunks->live.items[kept++] = chunk;
			continue;
		}
		chunk->last_record = given;
		chunks->trimmed -= i < trimmed;
		vec_push(&chunks->retired, chunk);
	}
	chunks->live.count = kept;
}

static void free_chunk(struct chunk *chunk)
{
	if (chunk->is_mapped)
		guarded_unmap(chunk->data);
	else
		free(chunk->data);
	free(chunk);
}

void chunks_release_later(struct chunks *chunks, u64 count, struct chunk_chores *chores)
{
	size_t freed = 0;

	vec_for_each(chunk, &chunks->retired) {
		if ((*chunk)->last_record > count || (*chunk)->is_being_touched)
			break;
		vec_push(&chores->spent, *chunk);
		freed++;
	}
	vec_drop_front(&chunks->retired, freed);
}

void chunk_chores_do(struct chunk_chores *chores)
{
	struct chunk *coming = chores->coming;

	vec_for_each(chunk, &chores->spent)
		free_chunk(*chunk);
	vec_free(&chores->spent);
	if (!coming)
		return;
	/* Each read makes the kernel map the pages around it. */
	for (size_t at = 0; at < coming->size; at += MAPPED_BY_ONE_FAULT)
		(void)((volatile u8 *)coming->data)[at];
	coming->is_being_touched = false;
	chores->coming = NULL;
}

void chunks_release(struct chunks *chunks, u64 count)
{
	struct chunk_chores chores = { 0 };

	chunks_release_later(chunks, count, &chores);
	chunk_chores_do(&chores);
}

void chunks_drop_pages(struct chunks *chunks, u64 count)
{
	vec_for_each(retired, &chunks->retired) {
		struct chunk *chunk = *retired;

		if (chunk->last_record > count)
			break;
		if (chunk->is_mapped && !chunk->was_dropped)
			madvise(chunk->data, chunk->size, MADV_DONTNEED);
		chunk->was_dropped = true;
	}
}

void chunks_free(struct chunks *chunks)
{
	chunks_release(chunks, UINT64_MAX);
	vec_for_each(chunk, &chunks->live)
		free_chunk(*chunk);
	vec_free(&chunks->live);
	vec_free(&chunks->retired);
	chunks->trimmed = 0;
}
