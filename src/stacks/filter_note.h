/* What the filters left of a recording, in words, for a picture that would else seem to be all. */
#pragma once

#include "stacks/stack_set.h"

/*
 * As "--time 10%-20% kept 10.00%, then --symbols parse 35.00% of that: 3.50% of all cpu-clock".
 * The shares are of periods. NULL without filters. The caller frees it.
 */
char *filter_note(const struct stack_set *set, u32 event);
