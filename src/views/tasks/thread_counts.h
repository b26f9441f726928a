/* `report -T`: what each thread had counted when it ended, as `record -s` stores it. */
#pragma once

#include "profile/profile.h"

/* Reads the whole recording. With `one_a_line` each count has a line, and else each thread. */
struct error *thread_counts_print(struct profile *profile, bool one_a_line, struct buffer *out);
