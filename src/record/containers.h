/* The cgroups and namespaces that exist already, as records of `event`. */
#pragma once

#include "base/warnings.h"
#include "perfdata/encoder.h"

void synthesize_cgroups(struct encoder *out, const struct event *event, struct warnings *warnings);
/* One record for each thread of the process. */
void synthesize_namespaces(struct encoder *out, const struct event *event, s32 pid);
