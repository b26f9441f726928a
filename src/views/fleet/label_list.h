/* `fleet list`: the labels of a store, with the samples and times of each value. */
#pragma once

#include "base/buffer.h"
#include "fleet/sums.h"

/* `sums` is the answer to a selection that keeps all labels and omits stacks. */
void label_list_print(const struct fleet_sums *sums, struct buffer *out);
