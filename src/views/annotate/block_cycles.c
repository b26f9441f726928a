#include "views/annotate/block_cycles.h"

#define BRANCH_ANY BIT(3)

static void add_run(struct block_cycles *blocks, const struct location *end, u16 cycles)
{
	const u64 key[] = { end->dso->id, end->offset };

	GUARD(&blocks->lock);

	struct block_time *time =
		vec_slot(&blocks->times, interner_add(&blocks->ends, key, sizeof(key)));

	time->least = time->runs ? MIN(time->least, cycles) : cycles;
	time->most = MAX(time->most, cycles);
	time->cycles += cycles;
	time->runs++;
}

void block_cycles_add(struct block_cycles *blocks, const struct recording *recording,
		      struct batch *batch)
{
	struct sample_fields fields;

	array_for_each(sample, batch->samples, batch->count) {
		const struct event_attr *attr = &sample->event->attr;

		/* With only some kinds of branches, the time between two is not one block's. */
		if (sample->hidden || !(attr->sample_type & SAMPLE_BRANCH_STACK) ||
		    !(attr->branch_sample_type & BRANCH_ANY))
			continue;
		sample_all_fields(sample, recording, &fields);
		for (u64 i = 0; i < fields.branch_count; i++) {
			struct branch branch = sample_branch(&fields, sample->event, i);
			const struct location *end =
				branch.cycles ? batch_locate(batch, sample, branch.from).location
					      : NULL;

			if (end && end->dso)
				add_run(blocks, end, branch.cycles);
		}
	}
}

struct block_time block_cycles_at(struct block_cycles *blocks, const struct dso *dso, u64 offset)
{
	const u64 key[] = { dso->id, offset };

	GUARD(&blocks->lock);

	u32 id = interner_find(&blocks->ends, key, sizeof(key));

	return id == INTERNER_ABSENT ? (struct block_time){ 0 } : blocks->times.items[id];
}

void block_cycles_free(struct block_cycles *blocks)
{
	interner_free(&blocks->ends);
	vec_free(&blocks->times);
}
