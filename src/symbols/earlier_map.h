/* Generated code of a process whose perf-PID.map has since gone to another program with its pid. */
#pragma once

#include "symbols/symbolizer.h"

/* `text` is the map as it was, and must outlive the symbolizer. It is empty if none was kept. */
struct symbolizer *symbolizer_for_earlier_map(struct symbolizer_pool *pool, const char *path,
					      struct bytes text);
