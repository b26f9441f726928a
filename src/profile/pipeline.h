/* Runs the stages of a pass on all workers. */
#pragma once

#include "profile/profile.h"

struct error *pipeline_run(struct profile *profile, const struct pass *pass, unsigned needs);
