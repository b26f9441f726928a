/* From an address to a number, built from ranges that may overlap. Zeroed when empty. */
#pragma once

#include "base/sort.h"
#include "base/vec.h"

#define RANGE_ABSENT UINT32_MAX

struct range {
	u64 start, end;
	u32 value;
};

typedef VEC(struct range) range_list;

/* Which of the ranges that hold an address counts. */
enum overlap_rule {
	LATEST_START_WINS, /* then the lowest value */
	HIGHEST_VALUE_WINS
};

struct range_map {
	range_list pieces; /* sorted and disjoint */
};

/* Takes over `ranges`, none of which may be empty. */
struct range_map range_map_build(range_list *ranges, enum overlap_rule rule);
void range_map_free(struct range_map *map);

static inline u32 range_map_find(const struct range_map *map, u64 address)
{
	size_t count = vec_count_keys_up_to(&map->pieces, address);

	return count && address < map->pieces.items[count - 1].end
		       ? map->pieces.items[count - 1].value
		       : RANGE_ABSENT;
}
