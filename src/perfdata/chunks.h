/* The memory that records lie in, and when it can be given back. */
#pragma once

#include "base/sigbus.h"
#include "base/vec.h"

struct chunk {
	u8 *data;
	size_t size;
	bool is_mapped, was_dropped;
	bool in_use;     /* a stream is still reading it */
	u64 newest_time; /* of its records that went into the queue */
	u64 last_record; /* once retired: how many records had been given out */
};

struct chunks {
	VEC(struct chunk *) live, retired;
	size_t trimmed; /* so many of the oldest live chunks have had their pages dropped */
	bool has_buffers;
};

/* Both give a chunk that is in use. Mapping is as by guarded_map(), and can fail. */
struct chunk *chunks_allocate(struct chunks *chunks, size_t size);
struct chunk *chunks_map(struct chunks *chunks, int fd, u64 offset, size_t size,
			 atomic_bool *was_cut);

/* Says that no record older than `oldest_queued` is left, after `given` records were given out. */
void chunks_retire(struct chunks *chunks, u64 oldest_queued, u64 given);
/* Frees the chunks that only the first `count` records used. */
void chunks_release(struct chunks *chunks, u64 count);
/* The same chunks, if mapped, stay valid but leave memory until they are touched again. */
void chunks_drop_pages(struct chunks *chunks, u64 count);
void chunks_free(struct chunks *chunks);
