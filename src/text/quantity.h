/* Sizes and lengths of time as a user types them: a whole number above 0, and a unit. */
#pragma once

#include "base/buffer.h"

/* The units are B, K, M and G, each 1024 times the one before. */
bool text_to_size(const char *text, u64 *bytes);
/* In the first of those units that makes the number, rounded down, less than `limit`. */
void buffer_byte_size(struct buffer *out, u64 bytes, u64 limit);
/* The units are ns, us, ms, s, m, h and d. */
bool text_to_duration(const char *text, u64 *nanoseconds);
