/* What this build can do, under the names that perf gives its build options. */
#pragma once

#include "base/buffer.h"

struct capability {
	const char *name; /* NULL after the last */
	bool is_on;
	const char *meaning;
};

extern const struct capability capabilities[];

void capability_print(const struct capability *capability, struct buffer *out);
