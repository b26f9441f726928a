#include "views/report/branch_history.h"

#define FRAMES_PER_BRANCH 2

static bool are_same_addresses(const struct frame *left, const struct frame *right, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (left[i].address != right[i].address)
			return false;
	return true;
}

static void drop_repeated_round(history_frames *frames)
{
	const struct frame *end = frames->items + frames->count;

	for (size_t round = FRAMES_PER_BRANCH; 2 * round <= frames->count;
	     round += FRAMES_PER_BRANCH) {
		if (are_same_addresses(end - round, end - 2 * round, round)) {
			frames->count -= round;
			return;
		}
	}
}

void branch_history_of(struct batch *batch, const struct sample *sample,
		       const struct sample_fields *fields, history_frames *frames)
{
	frames->count = 0;
	for (u64 i = 0; i < fields->branch_count; i++) {
		struct branch branch = sample_branch(fields, sample->event, i);

		/* Processors leave the entries that they have not filled as zeros. */
		if (!branch.from && !branch.to)
			continue;
		vec_push(frames, batch_locate(batch, sample, branch.to));
		vec_push(frames, batch_locate(batch, sample, branch.from));
		drop_repeated_round(frames);
	}
	/* The first frame of a stack is the sampled address, which comes after all the branches. */
	for (u32 i = frames->count ? 1 : 0; i < sample->frame_count; i++)
		vec_push(frames, sample->frames[i]);
}
