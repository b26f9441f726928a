#include "cli/spelling.h"

#include "base/text.h"

#define LONGEST_WORD 40
#define SHORT_WORD 4

/* How many letters must be added, dropped, changed, or swapped with their neighbour. */
static size_t edit_distance(const char *left, const char *right)
{
	size_t rows = strlen(left), columns = strlen(right);
	u8 cost[LONGEST_WORD + 1][LONGEST_WORD + 1];

	if (rows > LONGEST_WORD || columns > LONGEST_WORD)
		return SIZE_MAX;
	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (!i || !j) {
				cost[i][j] = (u8)(i + j);
				continue;
			}

			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + (left[i - 1] != right[j - 1]));
			if (i > 1 && j > 1 && left[i - 1] == right[j - 2] &&
			    left[i - 2] == right[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (u8)best;
		}
	}
	return cost[rows][columns];
}

const char *spelling_nearest(const char *typed, string_list candidates)
{
	size_t too_far = strlen(typed) <= SHORT_WORD ? 2 : 3;
	const char *nearest = NULL;

	vec_for_each(candidate, &candidates) {
		bool is_start = *typed && starts_with(*candidate, typed);
		size_t distance = is_start ? 1 : edit_distance(typed, *candidate);

		if (distance < too_far) {
			too_far = distance;
			nearest = *candidate;
		}
	}
	return nearest;
}
