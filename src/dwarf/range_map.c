#include "dwarf/range_map.h"

#include "base/binary_heap.h"

/* The ranges that have begun, as a binary heap with the winner on top. */
struct contest {
	VEC(const struct range *) heap;
	enum overlap_rule rule;
};

static bool beats(const struct range *one, const struct range *other, enum overlap_rule rule)
{
	if (rule == HIGHEST_VALUE_WINS)
		return one->value > other->value;
	return one->start != other->start ? one->start > other->start : one->value < other->value;
}

static void add_piece(range_list *pieces, struct range piece)
{
	if (pieces->count && vec_last(pieces).end == piece.start &&
	    vec_last(pieces).value == piece.value)
		vec_last(pieces).end = piece.end;
	else
		vec_push(pieces, piece);
}

/* Gives each address from `from` up to `to` to the winner among the ranges that have begun. */
static void settle(struct contest *contest, u64 from, u64 to, range_list *pieces)
{
	while (contest->heap.count && from < to) {
		const struct range *winner = contest->heap.items[0];

		if (winner->end > from) {
			add_piece(pieces,
				  (struct range){ from, MIN(winner->end, to), winner->value });
			from = MIN(winner->end, to);
		}
		if (winner->end <= from)
			binary_heap_pop(&contest->heap, beats, contest->rule);
	}
}

struct range_map range_map_build(range_list *ranges, enum overlap_rule rule)
{
	struct contest contest = { .rule = rule };
	struct range_map map = { 0 };

	vec_sort_by_key(ranges);
	vec_reserve(&map.pieces, ranges->count);
	for (size_t i = 0; i < ranges->count; i++) {
		const struct range *range = &ranges->items[i];

		binary_heap_push(&contest.heap, range, beats, rule);
		settle(&contest, range->start, i + 1 < ranges->count ? range[1].start : UINT64_MAX,
		       &map.pieces);
	}
	vec_free(&contest.heap);
	vec_free(ranges);
	return map;
}

void range_map_free(struct range_map *map)
{
	vec_free(&map->pieces);
}
