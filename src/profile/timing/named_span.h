/* A span with all that a view shows of it. */
#pragma once

#include "base/types.h"

enum span_kind {
	SPAN_FUNCTION,
	SPAN_SYSCALL,
	SPAN_BLOCK,  /* from a request's issue to the device until its completion */
	SPAN_WAKEUP, /* from a thread's wake-up until it has a CPU */
	SPAN_IRQ,
	SPAN_SOFTIRQ,
	SPAN_WORKQUEUE,
	SPAN_KINDS
};

#define ALL_SPAN_KINDS ((1u << SPAN_KINDS) - 1)

struct named_span {
	u64 start, end;
	u64 queued; /* when a softirq was first raised, or a work item activated; else 0 */
	u64 number; /* an interrupt's, a softirq's, a work item's address, a request's bytes */
	/* Untrusted, never NULL. Equal names are equal pointers, which last as long as the reader.
	 */
	const char *name, *thread_name;
	/* The thread that made the call or request, was woken, or was interrupted. 0 is idle. */
	s32 pid, tid; /* `pid` is -1 if it is not known */
	u32 cpu;      /* where it began; for a wake-up, the one that the thread got */
	enum span_kind kind;
};

static inline u64 span_duration(const struct named_span *span)
{
	return span->end - span->start;
}

static inline const char *span_kind_name(enum span_kind kind)
{
	static const char *const names[SPAN_KINDS] = { "function", "syscall", "block",    "wakeup",
						       "irq",      "softirq", "workqueue" };

	return names[kind];
}
