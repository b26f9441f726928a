/* Tells the user to run `afar doctor` when many samples have no name or a cut stack. */
#pragma once

#include "profile/profile.h"

/* As profile_run() for a pass that has only `work`. Warns if over 5% are unnamed or cut. */
struct error *profile_run_with_quality_warning(struct profile *profile, const struct pass *pass);
