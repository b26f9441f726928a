#include "runtimes/hotspot/code_cache.h"

#include "base/sort.h"
#include "runtimes/process_memory.h"

#define FREE_SEGMENT 0xff
#define LARGEST_SEGMENT_SHIFT 12
#define MAP_WINDOW 512
#define MOST_MAP_WINDOWS 256

bool code_cache_read_heaps(struct code_cache *cache, const struct jvm *jvm)
{
	const struct vm_layout *layout = &jvm->layout;
	const u64 list = jvm_read(jvm, 0, VM_CODE_HEAPS);
	const u64 count = jvm_read(jvm, list, VM_ARRAY_LENGTH);
	const u64 items = jvm_read(jvm, list, VM_ARRAY_DATA);

	if (!count || count > MOST_CODE_HEAPS)
		return false;
	for (u64 i = 0; i < count; i++) {
		u64 heap = process_number(jvm->process, items + i * sizeof(u64), sizeof(u64));
		u64 memory = heap + vm_value(layout, VM_HEAP_MEMORY);
		u64 map = heap + vm_value(layout, VM_HEAP_SEGMENT_MAP);
		u64 shift = jvm_read(jvm, heap, VM_HEAP_SEGMENT_SHIFT);

		if (!shift || shift > LARGEST_SEGMENT_SHIFT)
			return false;
		cache->heaps[i] =
			(struct code_heap){ jvm_read(jvm, memory, VM_SPACE_START),
					    jvm_read(jvm, memory, VM_SPACE_END),
					    jvm_read(jvm, map, VM_SPACE_START), (u8)shift };
	}
	cache->heap_count = count;
	return true;
}

void code_cache_forget_blobs(struct code_cache *cache, struct jvm *jvm)
{
	vec_for_each(blob, &cache->blobs)
		code_blob_free(*blob, jvm);
	vec_free(&cache->blobs);
}

static const struct code_heap *heap_of(const struct code_cache *cache, u64 address)
{
	array_for_each(heap, cache->heaps, cache->heap_count)
		if (address >= heap->start && address < heap->end)
			return heap;
	return NULL;
}

bool code_cache_holds(const struct code_cache *cache, u64 address)
{
	return heap_of(cache, address);
}

/* Of the block around `address`, which may be a free one; 0 if there is none. */
static u64 block_start(const struct code_heap *heap, const struct jvm *jvm, u64 address)
{
	u64 segment = (address - heap->start) >> heap->segment_shift;
	u8 window[MAP_WINDOW];

	for (unsigned i = 0; i < MOST_MAP_WINDOWS; i++) {
		const u64 first = segment - MIN(segment, MAP_WINDOW - 1);

		if (!process_read(jvm->process, heap->segment_map + first, window,
				  segment - first + 1))
			return 0;
		while (segment >= first) {
			u8 distance = window[segment - first];

			if (distance == FREE_SEGMENT || distance > segment)
				return 0;
			if (!distance)
				return heap->start + (segment << heap->segment_shift);
			segment -= distance;
		}
	}
	return 0;
}

/* Of the blob around `address` now; 0 if there is none. */
static u64 blob_start(const struct code_cache *cache, const struct jvm *jvm, u64 address)
{
	const struct code_heap *heap = heap_of(cache, address);
	const u64 block = heap ? block_start(heap, jvm, address) : 0;

	return block && jvm_read(jvm, block, VM_BLOCK_IS_USED)
		       ? block + vm_value(&jvm->layout, VM_BLOCK_SIZE)
		       : 0;
}

/* Drops the blobs that the new one overlaps, and says whether there were any. */
static bool insert(struct code_cache *cache, struct jvm *jvm, struct code_blob *blob)
{
	const size_t count = cache->blobs.count;
	const size_t first = COUNT_LEADING(
		i, count, cache->blobs.items[i]->identity.end <= blob->identity.start);
	size_t end = first;

	while (end < count && cache->blobs.items[end]->identity.start < blob->identity.end)
		code_blob_free(cache->blobs.items[end++], jvm);
	vec_reserve(&cache->blobs, 1);
	memmove((void *)&cache->blobs.items[first + 1], (void *)&cache->blobs.items[end],
		(count - end) * sizeof(struct code_blob *));
	cache->blobs.items[first] = blob;
	cache->blobs.count = count + 1 - (end - first);
	return end > first;
}

static bool is_still_there(const struct code_blob *blob, const struct jvm *jvm,
			   struct buffer *header)
{
	struct code_blob now = { 0 };

	return code_blob_read_header(&now, jvm, blob->identity.start, header) &&
	       !memcmp(&now.identity, &blob->identity, sizeof(now.identity));
}

/* Gives `known` if it is still there, or if the JVM has ended since the sample. */
static struct code_blob *look_at(struct code_cache *cache, struct jvm *jvm, u64 address,
				 struct code_blob *known)
{
	CLEANUP(buffer_free) struct buffer header = { 0 };
	const u64 start = blob_start(cache, jvm, address);

	if (!start)
		return jvm_has_ended(jvm) ? known : NULL;
	if (known && known->identity.start == start && is_still_there(known, jvm, &header)) {
		code_blob_reread_stubs(known, jvm);
		return known;
	}

	struct code_blob *blob = NEW(struct code_blob);

	/* The second look at the header catches a blob that was freed while it was being read. */
	if (!code_blob_read_header(blob, jvm, start, &header) ||
	    !code_blob_read_body(blob, jvm, buffer_bytes(&header)) ||
	    !code_blob_has_code_at(blob, address) || !is_still_there(blob, jvm, &header)) {
		code_blob_free(blob, jvm);
		return NULL;
	}
	blob->sighting = jvm_sight(jvm, insert(cache, jvm, blob));
	return blob;
}

struct code_blob *code_cache_find(struct code_cache *cache, struct jvm *jvm, u64 address)
{
	const size_t before = COUNT_LEADING(i, cache->blobs.count,
					    cache->blobs.items[i]->identity.start <= address);
	struct code_blob *blob = before ? cache->blobs.items[before - 1] : NULL;

	if (blob && !code_blob_has_code_at(blob, address))
		blob = NULL;
	if (!blob || jvm_must_check(jvm, &blob->sighting)) {
		blob = look_at(cache, jvm, address, blob);
		if (!blob)
			return NULL;
		blob->sighting.checked_at = jvm->walk_time;
	}
	return jvm_doubts(jvm, &blob->sighting) ? NULL : blob;
}
