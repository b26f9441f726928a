/* What made the flight recorder write a dump. Each is an ATTACHMENT_TRIGGER. */
#pragma once

#include "perfdata/attachments.h"

struct trigger_mark {
	const char *trigger; /* as it was given to --when */
	const char *detail;  /* such as the signal of a crash; or "" */
	u64 start, time;     /* by the samples' clock. They differ for a slow call or a delay */
	s32 tid;             /* 0 if it is no thread's */
};

void encode_trigger_mark(struct encoder *section, const struct trigger_mark *mark);
/* False after the last. Malformed ones are passed over. */
bool trigger_marks_next(const struct attachments *attachments, struct attachment_walk *walk,
			struct trigger_mark *mark);
