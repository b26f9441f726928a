/* The vendors' events that need no table: Arm's architectural ones, and AMD's for top-down. */
#pragma once

#include "events/processor.h"

void builtin_events_add(struct processor *processor, struct arena *arena);
/* How many operations an AMD Zen 4 or Zen 5 core can dispatch in a cycle; 0 for any other. */
unsigned zen_dispatch_width(const struct processor *processor);
