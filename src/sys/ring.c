#include "sys/ring.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

/* Of a sample with registers: its fields, and the innermost frames of its stack copy. */
#define FIELDS_SIZE 512 /* with a call chain of 24 frames */
#define FIRST_PART_SIZE (FIELDS_SIZE + 704)

bool ring_map(struct ring *ring, int fd, size_t size)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	u8 *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return false;
	*ring = (struct ring){ (struct perf_event_mmap_page *)memory, memory + page, size };
	return true;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, (size_t)(ring->data - (u8 *)ring->control) + ring->size);
	*ring = (struct ring){ 0 };
}

u32 ring_head(const struct perf_event_mmap_page *control)
{
	const u32 *halves = (const u32 *)&control->data_head;

	return __atomic_load_n(&halves[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__], __ATOMIC_ACQUIRE);
}

size_t ring_waiting(const struct ring *ring)
{
	return ring->control ? ring_head(ring->control) - (u32)ring->control->data_tail : 0;
}

struct ring_cursor ring_cursor(const struct ring *ring, size_t size)
{
	return (struct ring_cursor){ ring->data, ring->size, size ? ring->control->data_tail : 0,
				     size };
}

struct bytes ring_copy(const struct ring_cursor *at, size_t size, struct buffer *copy)
{
	size_t before_end = MIN(size, at->size - ring_place(at));

	copy->size = 0;
	buffer_add(copy, at->data + ring_place(at), before_end);
	buffer_add(copy, at->data, size - before_end);
	return buffer_bytes(copy);
}

void ring_fetch_samples_ahead(const struct ring_cursor *at, size_t likely_size)
{
	for (size_t distance = 0; distance < FIRST_PART_SIZE; distance += CACHE_LINE)
		ring_fetch(at, distance + (distance < FIELDS_SIZE ? likely_size : 0));
	/* The count of valid bytes comes after the copy. */
	ring_fetch(at, 2 * likely_size - sizeof(u64));
}

/* A 64-bit kernel under a 32-bit program may see the halves change one by one, once in 4 GiB. */
void ring_give_back(struct ring *ring, const struct ring_cursor *at)
{
#if __GCC_ATOMIC_LLONG_LOCK_FREE == 2
	__atomic_store_n(&ring->control->data_tail, at->tail, __ATOMIC_RELEASE);
#else
	atomic_thread_fence(memory_order_release);
	*(volatile __u64 *)&ring->control->data_tail = at->tail;
#endif
}

size_t ring_drain(struct ring *ring, struct buffer *scratch,
		  void (*take)(void *context, struct bytes record), void *context)
{
	size_t waiting = ring_waiting(ring);

	for (struct ring_cursor at = ring_cursor(ring, waiting); at.left;) {
		struct bytes record = ring_next(&at, scratch);

		if (record.size > FIRST_PART_SIZE)
			ring_fetch_samples_ahead(&at, record.size);
		else
			ring_fetch_headers_ahead(&at, record.size);
		take(context, record);
		ring_give_back(ring, &at);
	}
	return waiting;
}
