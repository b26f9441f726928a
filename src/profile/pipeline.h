/* Runs the stages of a pass on all workers. */
#pragma once

#include "profile/profile.h"

struct error *pipeline_run(struct profile *profile, const struct pass *pass, unsigned needs);
/* As profile_run(), for a look ahead: it fetches no files, and warnings no losses. */
struct error *profile_run_quietly(struct profile *profile, const struct pass *pass);
