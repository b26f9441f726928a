/* Counts unnamed samples and cut stacks beside another pass, to tell when to see the doctor. */
#pragma once

#include "profile/profile.h"

/* As profile_run(). Notes in one line if over 5% of the samples are unnamed or cut. */
struct error *profile_run_with_quality_warning(struct profile *profile, const struct pass *pass);
