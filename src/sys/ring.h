/* The ring buffer through which the kernel delivers an event's records. One reader. */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"
#include "base/cursor.h"

#define RING_FETCH_STEP (2 * KIB)
#define RING_RECORDS_AHEAD 12

struct ring {
	struct perf_event_mmap_page *control;
	const u8 *data;
	size_t size;
};

/* `size` is a power of two, and at least a page. False, with errno, on failure. */
bool ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);

/*
 * The low half of the count of bytes written. A 32-bit machine cannot read both halves at once, and
 * in a 32-bit kernel the upper one stays zero when the lower one wraps.
 */
u32 ring_head(const struct perf_event_mmap_page *control);
/* The bytes that are there now; 0 if the ring is not mapped. */
size_t ring_waiting(const struct ring *ring);

/* Walks over records without taking them. */
struct ring_cursor {
	const u8 *data;
	size_t size;
	u64 tail;
	size_t left;
};

/* Over the oldest `size` bytes, which ring_waiting() gave. */
struct ring_cursor ring_cursor(const struct ring *ring, size_t size);
/* Replaces the content of `copy` by the next `size` bytes. */
struct bytes ring_copy(const struct ring_cursor *at, size_t size, struct buffer *copy);

/* Of a record that this machine's kernel wrote. */
static inline u16 native_record_size(const u8 *record)
{
	return load_u16(record + offsetof(struct perf_event_header, size), HOST_BIG_ENDIAN);
}

/* Of the next record, in the ring's data. */
static inline size_t ring_place(const struct ring_cursor *at)
{
	return (size_t)at->tail & (at->size - 1);
}

static inline void ring_skip(struct ring_cursor *at, size_t size)
{
	at->tail += size;
	at->left -= size;
}

static inline void ring_fetch(const struct ring_cursor *at, size_t distance)
{
	__builtin_prefetch(at->data + (((size_t)at->tail + distance) & (at->size - 1)));
}

/* There must be bytes `left`. A record that wraps around is joined in `scratch`. */
static inline struct bytes ring_next(struct ring_cursor *at, struct buffer *scratch)
{
	const u8 *start = at->data + ring_place(at);
	/* Records are aligned to 8 bytes, so a header is never split. */
	struct bytes record = { start, native_record_size(start) };

	if (unlikely(record.size > at->size - ring_place(at))) {
		/* Only a copy of the cursor escapes, so the caller's can stay in registers. */
		struct ring_cursor here = *at;

		record = ring_copy(&here, record.size, scratch);
	}
	ring_skip(at, record.size);
	return record;
}

/*
 * A ring is seldom in this CPU's cache. After ring_next() has given a record of `size` bytes, this
 * fetches the headers to come: those of large records are likely to be as far apart.
 */
static inline void ring_fetch_headers_ahead(const struct ring_cursor *at, size_t size)
{
	if (size > RING_FETCH_STEP)
		ring_fetch(at, RING_RECORDS_AHEAD * size);
	else if ((size_t)at->tail % RING_FETCH_STEP < size)
		for (size_t line = 0; line < RING_FETCH_STEP; line += CACHE_LINE)
			ring_fetch(at,
				   2 * RING_FETCH_STEP - (size_t)at->tail % RING_FETCH_STEP + line);
}

/* Fetches what is read first of the next samples, if they have stack copies and that size. */
void ring_fetch_samples_ahead(const struct ring_cursor *at, size_t likely_size);
/* Lets the kernel overwrite what the cursor has passed. */
void ring_give_back(struct ring *ring, const struct ring_cursor *at);

/* Gives each record that is there now to `take`, and returns how many bytes that was. */
size_t ring_drain(struct ring *ring, struct buffer *scratch,
		  void (*take)(void *context, struct bytes record), void *context);
