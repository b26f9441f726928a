/*
 * The recording and the binaries are mapped, so whoever writes to them changes what is being read.
 * Ask between reading and letting a result out. Both functions are thread-safe.
 */
#pragma once

#include "profile/state.h"

/* An error that names a file of the profile that was cut or overwritten. */
struct error *profile_check_unchanged(struct profile *profile);
/* As profile_check_unchanged(), but cheap enough for each sample: it seldom asks the kernel. */
struct error *profile_poll_unchanged(struct profile *profile);
