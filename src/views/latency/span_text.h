/* Threads and spans as `afar latency` names them, safe for a terminal. */
#pragma once

#include "base/buffer.h"
#include "profile/timing/named_span.h"

/* "name[tid]", or "thread TID" for a `name` that is empty. */
void buffer_thread(struct buffer *out, struct bytes name, s32 tid);
/* "12.000 ms  read  at 100.250000 in shop[12] on CPU 0" */
void buffer_span(struct buffer *out, const struct named_span *span);
