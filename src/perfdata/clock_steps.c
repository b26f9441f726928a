#include "perfdata/clock_steps.h"

#include "base/sort.h"
#include "perfdata/attachments.h"

void clock_steps_add(struct clock_steps *steps, struct clock_step step)
{
	struct clock_step *items = steps->items;
	size_t count = steps->count;

	if (count && step.clock_ns <= items[count - 1].clock_ns)
		return;
	/* The smaller array stays in the arena, since another thread may be searching it. */
	if (count == steps->capacity) {
		steps->capacity = 2 * count + 4;

		struct clock_step *larger =
			arena_alloc(&steps->arena, steps->capacity * sizeof(step));

		if (count)
			memcpy(larger, items, count * sizeof(step));
		steps->items = items = larger;
	}
	items[count] = step;
	steps->count = count + 1;
}

const struct clock_step *clock_steps_find(const struct clock_steps *steps, u64 clock_ns)
{
	struct {
		size_t count;
		const struct clock_step *items;
	} known = { steps->count };

	/* After the count, so that the array holds at least that many. */
	known.items = steps->items;

	size_t passed = vec_count_keys_up_to(&known, clock_ns);

	return passed ? &known.items[passed - 1] : NULL;
}

void clock_steps_free(struct clock_steps *steps)
{
	arena_free(&steps->arena);
}

void encode_clock_step(struct encoder *section, struct clock_step step)
{
	u8 wall_time[sizeof(u64)];

	store_u64(wall_time, step.wall_ns, section->big_endian);
	encode_attachment(section,
			  &(struct attachment){ ATTACHMENT_CLOCK_STEP, step.clock_ns,
						.content = { wall_time, sizeof(wall_time) } });
}
