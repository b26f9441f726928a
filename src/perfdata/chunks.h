/* The memory that records lie in, and when it can be given back. */
#pragma once

#include "base/sigbus.h"
#include "base/vec.h"

struct chunk {
	u8 *data;
	size_t size;
	bool is_mapped, was_dropped;
	bool in_use;                  /* a stream is still reading it */
	atomic_bool is_being_touched; /* as the `coming` one of some chores; so it must stay */
	u64 newest_time;              /* of its records that went into the queue */
	u64 last_record;              /* once retired: how many records had been given out */
};

struct chunks {
	VEC(struct chunk *) live, retired;
	size_t trimmed; /* so many of the oldest live chunks have had their pages dropped */
	bool has_buffers;
};

/*
 * Mapping and unmapping pages can take twice as long as reading the records in them. Only one
 * thread can read at a time, so it puts that work aside until the next has taken over.
 */
struct chunk_chores {
	VEC(struct chunk *) spent;
	struct chunk *coming; /* its pages are to be faulted in; may be NULL */
};

/* Both give a chunk that is in use. Mapping is as by guarded_map(), and can fail. */
struct chunk *chunks_allocate(struct chunks *chunks, size_t size);
struct chunk *chunks_map(struct chunks *chunks, int fd, u64 offset, size_t size,
			 atomic_bool *was_cut);

/* Says that no record older than `oldest_queued` is left, after `given` records were given out. */
void chunks_retire(struct chunks *chunks, u64 oldest_queued, u64 given);
/* Frees the chunks that only the first `count` records used. */
void chunks_release(struct chunks *chunks, u64 count);
/* As chunks_release(), but leaves the freeing to `chores`. */
void chunks_release_later(struct chunks *chunks, u64 count, struct chunk_chores *chores);
/* The same chunks, if mapped, stay valid but leave memory until they are touched again. */
void chunks_drop_pages(struct chunks *chunks, u64 count);
void chunks_free(struct chunks *chunks);

/* May run beside any of the above but chunks_free(). Leaves `chores` empty. */
void chunk_chores_do(struct chunk_chores *chores);
