/* Finds the blob that holds an address of generated code, as of a sample's time. */
#pragma once

#include "runtimes/hotspot/blob.h"

#define MOST_CODE_HEAPS 8

/* A zeroed one is empty. */
struct code_cache {
	struct code_heap {
		u64 start, end;
		u64 segment_map; /* a byte for each segment leads back to the start of its block */
		u8 segment_shift;
	} heaps[MOST_CODE_HEAPS];
	size_t heap_count;
	VEC(struct code_blob *) blobs; /* in order of address */
};

/* False if the JVM has not made its heaps yet. */
bool code_cache_read_heaps(struct code_cache *cache, const struct jvm *jvm);
void code_cache_forget_blobs(struct code_cache *cache, struct jvm *jvm);
bool code_cache_holds(const struct code_cache *cache, u64 address);
/* NULL if that is not known. The blob lasts until the next call. */
struct code_blob *code_cache_find(struct code_cache *cache, struct jvm *jvm, u64 address);
