/*
 * The probed calls that threads are in. A return probe puts the address of the kernel's trampoline
 * in place of a call's return address, which would end every stack there, so it is put back.
 */
#pragma once

#include "arch/abi.h"
#include "events/event_list.h"
#include "perfdata/sample.h"
#include "profile/spans.h"
#include "tasks/tasks.h"

/* Zeroed when empty, but for the first two. */
struct open_calls {
	const struct unwind_abi *abi;
	struct spans *spans; /* one for each call, with its trigger as the label */
	struct map by_tid;
};

/* A span's key has its thread in the low half. Those of calls have more in the high half. */
static inline s32 thread_of_span(const struct event_span *span)
{
	return (s32)(u32)span->key;
}

static inline bool is_span_of_call(const struct event_span *span)
{
	return span->key >> 32;
}

/* Makes the samples of a probe's event hold what the next two need. */
void open_calls_prepare(const struct open_calls *calls, struct selected_event *event,
			bool is_return);
void open_calls_enter(struct open_calls *calls, size_t trigger, const struct sample_fields *fields);
void open_calls_return(struct open_calls *calls, size_t trigger,
		       const struct sample_fields *fields);
/* Changes the record of any other sample in place. */
void open_calls_mend_stack(struct open_calls *calls, const struct sample_fields *fields,
			   struct tasks *tasks);

void open_calls_forget_thread(struct open_calls *calls, s32 tid);
/* Forgets all threads. It can be used again. */
void open_calls_free(struct open_calls *calls);
