#include "unwind/stack_hints.h"

#include "arch/abi.h"

/* Places that are closer are likely to share a cache line. */
#define SMALLEST_DISTANCE 32
/* These change from one sample to the next, so all of them are fetched. */
#define INNER_FRAMES_SIZE KIB
/* The frame pointer is saved at most about this far below the return address. */
#define SAVED_REGISTERS_SIZE 40

/* Where in its record a sample has a register. Without it, that place is as good as any. */
static size_t place_of(const struct registers *registers, u8 index, const u8 *record)
{
	u64 earlier = registers->mask & (BIT(index) - 1);

	return (size_t)(registers->values - record) +
	       (size_t)__builtin_popcountll(earlier) * sizeof(u64);
}

static u64 word_in(struct bytes record, size_t offset, bool big_endian)
{
	return load_u64(record.data + MIN(offset, record.size - sizeof(u64)), big_endian);
}

static ALWAYS_INLINE void fetch(struct bytes record, size_t offset)
{
	__builtin_prefetch(record.data + MIN(offset, record.size), 0, 2);
}

void stack_hints_fetch_ahead(const struct stack_hints *hints, struct unwinder *unwinder,
			     const struct arch *arch, const struct event *event,
			     const struct sample_fields *fields, const u8 *record,
			     struct bytes coming)
{
	const bool big_endian = event->big_endian;

	if (!fields->chain || !fields->stack.data)
		return;

	const u64 length =
		word_in(coming, (size_t)(fields->chain - record) - sizeof(u64), big_endian);
	const size_t shift = (size_t)(length - fields->chain_length) * sizeof(u64);
	const u64 ids = word_in(coming, event->layout.sample_tid, big_endian);
	const struct thread_hints *thread =
		&hints->threads[(u32)(big_endian ? ids : ids >> 32) % HINTED_THREADS];
	const size_t stack_pointer =
		place_of(&fields->user_registers, arch->abi->stack_pointer, record);
	const size_t leaf = place_of(&fields->user_registers, arch->abi->program_counter, record);
	const u32 address = (u32)word_in(coming, stack_pointer + shift, big_endian);
	const size_t copy = (size_t)(fields->stack.data - record) + shift;

	unwinder_expect_leaf(unwinder, word_in(coming, leaf + shift, big_endian));
	for (size_t offset = 0; offset < INNER_FRAMES_SIZE; offset += CACHE_LINE)
		fetch(coming, copy + offset);
	for (u32 i = 0; i < thread->count; i++) {
		size_t slot = copy + (thread->places[i] - address);

		fetch(coming, slot);
		fetch(coming, slot - SAVED_REGISTERS_SIZE);
	}
}

void stack_hints_learn(struct stack_hints *hints, const struct arch *arch,
		       const struct event *event, const struct sample_fields *fields,
		       const struct unwound_frame *frames, size_t count)
{
	struct thread_hints *thread = &hints->threads[(u32)fields->tid % HINTED_THREADS];
	u64 address = 0;
	u32 kept = 0, last = UINT32_MAX;

	registers_get(&fields->user_registers, arch->abi->stack_pointer, event->big_endian,
		      &address);
	while (count-- && kept < HINTS_PER_THREAD) {
		u32 slot = frames[count].return_slot;
		bool is_new = slot && last - slot >= SMALLEST_DISTANCE;

		thread->places[kept] = (u32)address + slot;
		last = is_new ? slot : last;
		kept += is_new;
	}
	thread->count = kept;
}
