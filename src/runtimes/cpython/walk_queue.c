#include "runtimes/cpython/walk_queue.h"

#include "base/vec.h"

/* A kernel stamps a sample just before its walk or just after, but a hypervisor may step between.
 */
#define FARTHEST_SAMPLE (2 * NS_PER_MILLISECOND)

struct waiting_walk {
	const struct walk *walk;
	u64 claimed_at; /* the time of its sample; 0 until that has come */
};

typedef VEC(struct waiting_walk) thread_walks; /* in order of time */

void walk_queue_add(struct walk_queue *queue, struct bytes record, size_t limit)
{
	struct round_of_walks *round = queue->rounds;
	const struct walk *walk = (const struct walk *)record.data;

	if (record.size < sizeof(*walk) || round->size >= limit ||
	    record.size != sizeof(*walk) + walk->heading.count * sizeof(*walk->frames))
		return;

	thread_walks *walks = map_get(&round->by_tid, walk->heading.tid);

	if (!walks) {
		walks = ARENA_NEW(&round->arena, thread_walks);
		map_put(&round->by_tid, walk->heading.tid, walks);
	}
	vec_push(walks, (struct waiting_walk){ arena_copy(&round->arena, walk, record.size) });
	round->size += record.size;
}

static u64 distance(const struct waiting_walk *waiting, u64 time)
{
	const struct walk_heading *heading = &waiting->walk->heading;

	return time < heading->start ? heading->start - time : time - MIN(time, heading->end);
}

static struct waiting_walk *nearer(struct waiting_walk *best, struct waiting_walk *other, u64 time)
{
	return !best || distance(other, time) < distance(best, time) ? other : best;
}

static struct waiting_walk *nearest(struct waiting_walk *best, const thread_walks *walks, u64 time)
{
	size_t low = 0, high = walks->count - 1;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		*(walks->items[middle].walk->heading.start <= time ? &low : &high) = middle;
	}
	return nearer(nearer(best, &walks->items[low], time), &walks->items[high], time);
}

const struct walk *walk_queue_claim(struct walk_queue *queue, s32 tid, u64 time)
{
	struct waiting_walk *best = NULL;

	array_for_each(round, queue->rounds, KEPT_ROUNDS) {
		const thread_walks *walks = map_get(&round->by_tid, (u32)tid);

		if (walks)
			best = nearest(best, walks, time);
	}
	if (!best || distance(best, time) > FARTHEST_SAMPLE || best->walk->heading.follows_loss ||
	    (best->claimed_at && best->claimed_at != time))
		return NULL;
	best->claimed_at = time;
	return best->walk;
}

void walk_queue_end_round(struct walk_queue *queue)
{
	struct round_of_walks *oldest = &queue->rounds[KEPT_ROUNDS - 1];

	map_for_each(slot, &oldest->by_tid)
		vec_free((thread_walks *)slot->value);
	map_free(&oldest->by_tid);
	arena_free(&oldest->arena);
	memmove(queue->rounds + 1, queue->rounds, (KEPT_ROUNDS - 1) * sizeof(*oldest));
	queue->rounds[0] = (struct round_of_walks){ 0 };
}

void walk_queue_free(struct walk_queue *queue)
{
	for (size_t i = 0; i < KEPT_ROUNDS; i++)
		walk_queue_end_round(queue);
}
