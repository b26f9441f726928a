/* The text of --time. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* In nanoseconds, with both ends included. */
struct time_range {
	u64 first, last;
};

typedef VEC(struct time_range) time_range_list;

/* Whether the text gives percentages, which need the times of the first and last samples. */
bool time_ranges_are_relative(const char *text);

/* Appends to `ranges`. `whole` is what 100% stands for. */
struct error *time_ranges_parse(const char *text, struct time_range whole, time_range_list *ranges);
