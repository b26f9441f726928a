/* What a formula can ask about the machine: "#smt_on", "#num_packages" and the like. */
#pragma once

#include "events/processor.h"

/* False if the name is unknown, or the machine does not tell. `processor` may be NULL. */
bool machine_constant(const char *name, const struct processor *processor, double *value);
bool smt_is_on(void);
/* How many operations the core can start in a cycle; 0 if it does not tell. */
unsigned processor_slots(const struct processor *processor);
