/* The ring buffer through which the kernel delivers an event's records. One reader. */
#pragma once

#include "base/buffer.h"

struct ring {
	struct perf_event_mmap_page *control;
	const u8 *data;
	size_t size;
};

/* `size` is a power of two, and at least a page. False, with errno, on failure. */
bool ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);

/*
 * Gives each record that is there now to `take`, and returns how many bytes that was. One that
 * wraps around is joined in `scratch`.
 */
size_t ring_drain(struct ring *ring, struct buffer *scratch,
		  void (*take)(void *context, struct bytes record), void *context);
