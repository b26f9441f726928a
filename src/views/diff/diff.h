/* The table of `diff`. */
#pragma once

#include "base/buffer.h"
#include "views/diff/comparison.h"

struct comparison_style {
	const char *separator; /* NULL for aligned columns */
	bool show_periods, baseline_only, no_heading;
};

void comparison_print(const struct comparison *comparison, const struct comparison_style *style,
		      struct buffer *out);
