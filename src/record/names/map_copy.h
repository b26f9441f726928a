/*
 * A copy of a perf-PID.map that grows with it. After an exec the new program writes the file anew,
 * well before the recorder hears of that. Times are of day, in nanoseconds.
 */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

#define LARGEST_MAP_COPIES (2 * MIB)

/* The bytes of all copies. */
struct map_copies {
	size_t size, limit;
};

struct map_length {
	u64 time; /* by when it had been read */
	size_t size;
};

/* Zeroed when empty. */
struct map_copy {
	struct buffer text;
	VEC(struct map_length) lengths;
	bool has_stopped; /* the file was written anew, or outgrew the limit */
};

/* Reads what the file has gained. */
void map_copy_update(struct map_copy *copy, int fd, struct map_copies *all);
/* The whole lines that the file is known to have had at that time. */
struct bytes map_copy_as_of(const struct map_copy *copy, u64 time);
void map_copy_free(struct map_copy *copy, struct map_copies *all);
