/* Hash functions for in-memory tables. Their values differ between hosts: never let one out. */
#pragma once

#include <string.h>

#include "base/types.h"

/* Adds one word to a running hash, which may start as anything. */
static inline u64 hash_add(u64 hash, u64 word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static inline u64 hash_u64(u64 word)
{
	return hash_add(hash_add(0, word), 0);
}

static inline u64 hash_bytes(const void *data, size_t size)
{
	const u8 *at = data;
	u64 hash = size, word;

	for (; size >= sizeof(word); at += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = hash_add(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *at++;
	return hash_add(hash_add(hash, word), 0);
}
