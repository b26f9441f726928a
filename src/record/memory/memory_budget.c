#include "record/memory/memory_budget.h"

#include "record/ring_size.h"

/* The measured programs need memory too. */
#define SHARE_OF_FREE_MEMORY 2
#define LEAST_BESIDE_RINGS (3 * MIB)
#define LARGEST_BACKLOG (128 * MIB)
/*
 * One backlog grows while two rounds are put in order. Each may be larger by half with
 * mappings, or by two thirds with the index of its records.
 */
#define BACKLOGS_IN_QUEUES 5
#define BACKLOGS_IN_LIVE_QUEUES 10

static struct error *explain_least(const struct memory_wishes *wishes, u64 least)
{
	return error_new("--max-memory: %" PRIu64
			 " KiB is too little for %zu buffers of %zu KiB: give at least %" PRIu64
			 "K%s",
			 wishes->max_memory / KIB, wishes->ring_count,
			 (wishes->ring_size ?: SMALLEST_RING) / KIB, least / KIB,
			 wishes->ring_size ? ", or a smaller -m" : "");
}

struct error *memory_budget_make(const struct memory_wishes *wishes, u64 free,
				 struct memory_budget *budget)
{
	const u64 count = wishes->ring_count;
	u64 least = count * (wishes->ring_size ?: SMALLEST_RING) + LEAST_BESIDE_RINGS;
	u64 total = wishes->max_memory ?: MAX(free / SHARE_OF_FREE_MEMORY, least);

	if (total < least)
		return explain_least(wishes, least);

	u64 for_rings = MIN(total / 8 * 3, total - LEAST_BESIDE_RINGS);
	size_t ring = SMALLEST_RING;

	while (ring < LARGEST_RING && 2 * count * ring <= for_rings)
		ring *= 2;

	u64 rest = total - count * (wishes->ring_size ?: MIN(ring, LARGEST_DEFAULT_RING));
	u64 history = wishes->keeps_history ? (rest - LEAST_BESIDE_RINGS / 2) / 2 : 0;
	u64 backlogs = wishes->is_live ? BACKLOGS_IN_LIVE_QUEUES : BACKLOGS_IN_QUEUES;
	size_t backlog = (size_t)MIN((rest - history - LEAST_BESIDE_RINGS / 2) / 3 * 2 / backlogs,
				     LARGEST_BACKLOG);

	*budget = (struct memory_budget){
		total,  wishes->max_memory, ring, backlog, rest - history - backlogs * backlog,
		history
	};
	return NULL;
}
