#include "unwind/stack_hints.h"

/* Places that are closer are likely to share a cache line. */
#define SMALLEST_DISTANCE 32

void stack_hints_fetch(const struct stack_hints *hints, s32 tid, struct bytes copy, u64 address)
{
	const struct thread_hints *thread = &hints->threads[(u32)tid % HINTED_THREADS];

	for (u32 i = 0; i < thread->count; i++)
		__builtin_prefetch(copy.data + MIN(thread->places[i] - (u32)address, copy.size));
}

void stack_hints_learn(struct stack_hints *hints, s32 tid, u64 address,
		       const struct unwound_frame *frames, size_t count)
{
	struct thread_hints *thread = &hints->threads[(u32)tid % HINTED_THREADS];
	u32 kept = 0, last = UINT32_MAX;

	while (count-- && kept < HINTS_PER_THREAD) {
		u32 slot = frames[count].return_slot;
		bool is_new = slot && last - slot >= SMALLEST_DISTANCE;

		thread->places[kept] = (u32)address + slot;
		last = is_new ? slot : last;
		kept += is_new;
	}
	thread->count = kept;
}
