/* The text of --time. */
#pragma once

#include "profile/wall_clock.h"

/* In nanoseconds, with both ends included. */
struct time_range {
	u64 first, last;
};

/* In rising order, and none overlaps another. An empty list stands for all time. */
typedef VEC(struct time_range) time_range_list;

/* Whether the text gives percentages, which need the times of the first and last samples. */
bool time_ranges_are_relative(const char *text);
/* Whether it gives dates or times of day, which need a wall clock. */
bool time_ranges_need_clock(const char *text);

/*
 * Fills the empty `ranges`. `whole` is what 100% stands for, and a time of day is taken on the day
 * that brings it nearest to `whole`. `clock` may be NULL unless the text needs it.
 */
struct error *time_ranges_parse(const char *text, struct time_range whole,
				const struct wall_clock *clock, time_range_list *ranges);

bool time_ranges_contain(const time_range_list *ranges, u64 time);
/* How much of the time from `start` to `*end` is in the ranges. If any, moves `*end` back to it. */
u64 time_ranges_overlap(const time_range_list *ranges, u64 start, u64 *end);
