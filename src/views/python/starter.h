/* `script -g python`: a script to start from, with a handler for each event of a recording. */
#pragma once

#include "profile/profile.h"

void starter_script_write(const struct profile *profile, struct buffer *out);
