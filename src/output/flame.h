/* A finished flame graph as text and as a picture. The full build only. */
#pragma once

#include "analysis/flame_graph.h"
#include "base/draft.h"

/* "outer;inner WEIGHT" for each stack; with a baseline, "outer;inner BASELINE WEIGHT". */
void flame_write_folded(const struct flame_graph *graph, struct draft *draft);
/* With a baseline, what has grown is red and what has shrunk is blue. */
void flame_write_svg(const struct flame_graph *graph, const char *title, struct draft *draft);
