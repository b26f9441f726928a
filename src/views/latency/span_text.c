#include "views/latency/span_text.h"

#include "base/text.h"
#include "text/time_text.h"

void buffer_thread(struct buffer *out, struct bytes name, s32 tid)
{
	buffer_untrusted(out, (const char *)name.data, name.size);
	buffer_printf(out, name.size ? "[%d]" : "thread %d", tid);
}

void buffer_span(struct buffer *out, const struct named_span *span)
{
	buffer_duration(out, span_duration(span), 3, 0);
	buffer_string(out, "  ");
	buffer_name(out, span->kind == SPAN_WAKEUP ? "wake-up" : span->name, 0);
	if (span->kind == SPAN_BLOCK && span->number)
		buffer_printf(out, " of %" PRIu64 " bytes", span->number);
	buffer_string(out, "  at ");
	buffer_seconds(out, span->start, 0);
	buffer_string(out, span->kind == SPAN_WAKEUP ? " of " : " in ");
	buffer_thread(out, bytes_of(span->thread_name), span->tid);
	buffer_printf(out, " on CPU %u", span->cpu);
}
