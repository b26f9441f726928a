/* perf-PID.map, in which a runtime names the code it generates: "START SIZE name". */
#pragma once

#include "base/error.h"
#include "symbols/table.h"

#define PERF_MAP_LIMIT (1024 * MIB)

/*
 * Fills and finishes `table`, whose names point into `text`. Malformed lines are left out, and the
 * error names the first.
 */
struct error *perf_map_parse(const char *path, struct bytes text, struct symbol_table *table);
