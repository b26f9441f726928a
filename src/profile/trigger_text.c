#include "profile/trigger_text.h"

#include "text/time_text.h"

void buffer_trigger(struct buffer *out, const struct trigger_mark *mark)
{
	buffer_name(out, mark->trigger, 0);
	if (*mark->detail || mark->start < mark->time)
		buffer_string(out, ": ");
	buffer_name(out, mark->detail, 0);
	if (mark->start < mark->time)
		buffer_duration(out, mark->time - mark->start, 3, 0);
	if (mark->tid)
		buffer_printf(out, " in thread %d", mark->tid);
}
