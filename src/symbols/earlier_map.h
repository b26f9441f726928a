/* Generated code of a process whose perf-PID.map has since gone to another program with its pid. */
#pragma once

#include "symbols/namer.h"

/* `text` is the map as it was, and must outlive the namer. It is empty if none was kept. */
struct namer *namer_for_earlier_map(struct naming *naming, const char *path, struct bytes text);
