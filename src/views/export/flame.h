/* A finished flame graph as text and as a picture. */
#pragma once

#include "base/atomic_file.h"
#include "stacks/flame_graph.h"

/* "outer;inner WEIGHT" for each stack; with a baseline, "outer;inner BASELINE WEIGHT". */
void flame_write_folded(const struct flame_graph *graph, struct atomic_file *output);
/* With a baseline, what has grown is red and what has shrunk is blue. */
void flame_write_svg(const struct flame_graph *graph, const char *title,
		     struct atomic_file *output);
