/* `data convert --to-json`: a recording as the one JSON document that perf makes of it. */
#pragma once

#include "base/atomic_file.h"
#include "profile/profile.h"

/* Reads the whole recording, and counts the samples that it wrote. */
struct error *convert_to_json(struct profile *profile, struct atomic_file *output, u64 *samples);
