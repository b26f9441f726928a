/* What the handlers of a perf script get, pickled for python/perf_scripts/runner.py. */
#pragma once

#include "profile/profile.h"
#include "views/python/pickle.h"

/* One dictionary: for each tracepoint's handler, its fields and the names of their values. */
void perf_script_describe(const struct profile *profile, struct pickle *pickle);

/* One list, with a tuple for each call of a handler. Inside `work`. */
void perf_script_calls(struct profile *profile, struct batch *batch, struct pickle *pickle);

/* The dictionary that process_event() takes. */
void perf_script_sample(struct profile *profile, struct batch *batch, const struct sample *sample,
			struct pickle *pickle);
