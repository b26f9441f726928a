#include "views/web/time_cells.h"

#include "base/sort.h"

#define MOST_STEPS 1024
#define FEWEST_STEPS 32
/* Each thread can be absent in every step. This bounds the cells before they are merged. */
#define MOST_THREAD_STEPS (4 * MIB)

/* A sample of time off the CPU comes at the end of that time. */
static u64 start_of(const struct stack_set *set, const struct timed_sample *sample)
{
	const struct event *event = stack_set_event(set, set->stacks.items[sample->stack].event);

	return sample->time - (event->is_derived ? MIN(sample->period, sample->time) : 0);
}

static void add_sample(struct time_cells *cells, const struct timed_sample *sample, u64 start)
{
	u64 from = start - cells->start, stack = (u64)sample->stack << 32, left = sample->period;
	u64 last_step = (sample->time - cells->start) / cells->step_length;

	for (u64 step = from / cells->step_length; step < last_step; step++) {
		u64 part = (step + 1) * cells->step_length - from;

		vec_push(&cells->cells, (struct time_cell){ stack | step, { part, 0 } });
		from += part;
		left -= part;
	}
	vec_push(&cells->cells, (struct time_cell){ stack | last_step, { left, sample->count } });
}

static void merge_equal(struct time_cells *cells)
{
	struct time_cell *kept = cells->cells.items;
	size_t count = 0;

	vec_for_each(cell, &cells->cells) {
		if (count && kept[count - 1].stack_and_step == cell->stack_and_step)
			weight_add(&kept[count - 1].weight, cell->weight);
		else
			kept[count++] = *cell;
	}
	cells->cells.count = count;
}

static void halve_steps(struct time_cells *cells)
{
	vec_for_each(cell, &cells->cells)
		cell->stack_and_step -= ((u32)cell->stack_and_step + 1) / 2;
	cells->step_length *= 2;
	cells->step_count = (cells->step_count + 1) / 2;
	merge_equal(cells);
}

void time_cells_build(struct time_cells *cells, const struct stack_set *set, size_t limit)
{
	u64 steps =
		MIN(MAX(MOST_THREAD_STEPS / MAX(set->threads.count, 1), FEWEST_STEPS), MOST_STEPS);

	*cells = (struct time_cells){ .start = set->first_time };
	vec_for_each(sample, &set->samples)
		cells->start = MIN(cells->start, start_of(set, sample));
	cells->step_length = (set->last_time - cells->start) / steps + 1;
	cells->step_count = (u32)((set->last_time - cells->start) / cells->step_length + 1);

	vec_for_each(sample, &set->samples)
		add_sample(cells, sample, start_of(set, sample));
	vec_sort_by_key(&cells->cells);
	merge_equal(cells);
	while (cells->cells.count > limit && cells->step_count > FEWEST_STEPS)
		halve_steps(cells);
}
