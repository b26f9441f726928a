/* Sample times and lengths of time as text. */
#pragma once

#include "base/buffer.h"

/* "%*u.%06u": a sample's time in seconds. `width` counts the fraction too. */
void buffer_seconds(struct buffer *out, u64 time, int width);
/* "%*u.%03u": cut, not rounded, as in perf. `width` counts the fraction too. */
void buffer_milliseconds(struct buffer *out, u64 nanoseconds, int width);
/* "12.346 ms", in the unit that suits it. `width` counts the unit too. */
void buffer_duration(struct buffer *out, u64 nanoseconds, int decimals, int width);
