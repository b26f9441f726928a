/* The metrics that need no table. */
#pragma once

#include "events/processor.h"

/* Those of the generic events, for any processor. Ends with a zeroed entry. */
extern const struct metric generic_metrics[];

/*
 * The top-down metrics that the processor's PMU allows, likewise; `*deeper` gets those of the
 * second level. `has_whole_cores` tells that all the threads of each core are counted.
 */
const struct metric *builtin_topdown(struct pmus *pmus, const struct processor *processor,
				     bool has_whole_cores, const struct metric **deeper);
