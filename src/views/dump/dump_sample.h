/* The decoded fields of a sample record, for -D. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

/* Appends the lines from "PERF_RECORD_SAMPLE(IP, ..." to the sample's thread and file. */
void dump_sample(const struct profile *profile, const struct sample *sample, struct buffer *out);
/* "COND", "RET" and so on; "" if it is not known. */
const char *branch_type_name(const struct branch *branch);
