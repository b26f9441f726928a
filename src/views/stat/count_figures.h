/* What follows from a count and its neighbours: rates, instructions per cycle, shares of misses. */
#pragma once

#include "views/stat/count_table.h"

#define MOST_FIGURES 2

enum figure_kind {
	FIGURE_RATE,
	FIGURE_RATIO,
	FIGURE_PERCENT,
	FIGURE_METRIC, /* NaN if it is not known */
};

struct figure {
	enum figure_kind kind;
	double value;
	const char *unit;
};

/* Gives their number. There is none if the event that it would take was not counted. */
size_t count_figures(const struct count_table *table, size_t event, size_t place,
		     struct figure figures[MOST_FIGURES]);
