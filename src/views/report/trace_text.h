/* The values of the keys that come from a tracepoint's fields. */
#pragma once

#include "views/report/key.h"

/* The value of a key that does not apply to a sample. */
extern const char not_applicable[];

/* Reads the key's field, or all that the tracepoint prints if the key names none. */
void read_trace(struct keyed_sample *subject, union stack_label *value);
