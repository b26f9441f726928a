/* A store as a profile, so that the views read it as they read a recording. */
#pragma once

#include "fleet/desk/selection.h"
#include "profile/profile.h"

/* As profile_open(). It has all of the answer when it returns, and asks the store no more. */
struct error *store_profile_open(const char *name, const struct store_question *question,
				 const struct profile_options *given, struct warnings *warnings,
				 struct profile **profile);
