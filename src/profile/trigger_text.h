/* The triggers of a flight recorder's dump, in words. */
#pragma once

#include "perfdata/trigger_marks.h"

/* "handle_frame > 30ms: 41.203 ms in thread 4711", safe for a terminal. */
void buffer_trigger(struct buffer *out, const struct trigger_mark *mark);
