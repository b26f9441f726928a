/* Runs the stages of a pass on all workers. */
#pragma once

#include "profile/pass.h"
#include "profile/state.h"

/* Reads what a growing recording has gained since the last call. Tasks and names are kept. */
struct error *profile_run_on(struct profile *profile, const struct pass *pass);
/* As profile_run(), for a look ahead: it fetches no files, and warns of no losses. */
struct error *profile_run_quietly(struct profile *profile, const struct pass *pass);
