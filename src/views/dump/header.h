/* The description of a recording's machine and events that --header prints. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

/*
 * Appends the whole block, from one "# ========" line to the other and the "#" line after it. As
 * in perf, a pipe's features follow that. `verbose_topology` is -I: it adds the long features,
 * such as the CPUs and their caches.
 */
void header_print(const struct profile *profile, bool verbose_topology, struct buffer *out);
