#include "sys/ring.h"

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define CACHE_LINE 64
/* Of a sample with registers, up to its stack copy. */
#define FIELDS_SIZE 320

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

/*
 * Only the low half of the head is used. A 32-bit machine cannot read both at once, and in a 32-bit
 * kernel the upper half stays zero when the lower one wraps.
 */
static u32 bytes_waiting(const struct ring *ring, u64 tail)
{
	const u32 *halves = (const u32 *)&ring->control->data_head;

	return __atomic_load_n(&halves[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__], __ATOMIC_ACQUIRE) -
	       (u32)tail;
}

/* A 64-bit kernel under a 32-bit program may see the halves change one by one, once in 4 GiB. */
static void give_back(struct ring *ring, u64 tail)
{
#if __GCC_ATOMIC_LLONG_LOCK_FREE == 2
	__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
#else
	atomic_thread_fence(memory_order_release);
	*(volatile __u64 *)&ring->control->data_tail = tail;
#endif
}

/* The ring is seldom in this CPU's cache. A record is often as long as the one before it. */
static void fetch_ahead(const struct ring *ring, size_t start, size_t likely_size)
{
	for (size_t at = start; at < start + FIELDS_SIZE; at += CACHE_LINE)
		__builtin_prefetch(ring->data + (at & (ring->size - 1)));
	__builtin_prefetch(ring->data + ((start + likely_size - sizeof(u64)) & (ring->size - 1)));
}

size_t ring_drain(struct ring *ring, struct buffer *scratch,
		  void (*take)(void *context, struct bytes record), void *context)
{
	u64 tail = ring->control->data_tail;
	size_t waiting = bytes_waiting(ring, tail);

	for (u64 head = tail + waiting; tail < head;) {
		size_t start = (size_t)tail & (ring->size - 1), to_end = ring->size - start;
		/* Records are aligned to 8 bytes, so a header is never split. */
		const struct perf_event_header *header = (const void *)(ring->data + start);
		struct bytes record = { ring->data + start, header->size };

		if (record.size > to_end) {
			scratch->size = 0;
			buffer_add(scratch, record.data, to_end);
			buffer_add(scratch, ring->data, record.size - to_end);
			record.data = (const u8 *)scratch->data;
		}
		fetch_ahead(ring, start + record.size, record.size);
		take(context, record);
		tail += record.size;
		give_back(ring, tail);
	}
	return waiting;
}
