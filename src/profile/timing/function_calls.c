#include "profile/timing/function_calls.h"

/* Above the kernel's limit of 64 return probes under way in a thread. */
#define DEEPEST_CALL 127
/* What a return may take off the stack: its address, and on some processors arguments. */
#define MOST_POPPED 256

struct entered_call {
	u64 function, stack;
};

typedef VEC(struct entered_call) call_stack; /* outermost first */

static u64 call_key(u32 thread, size_t depth)
{
	return span_key(SPAN_FUNCTION, (u64)depth << 32 | thread);
}

static void drop_from(struct span_pairing *pairing, u32 thread, call_stack *calls, size_t depth)
{
	while (calls->count > depth)
		spans_cancel(&pairing->spans, call_key(thread, --calls->count));
}

/* A longjmp or a missed probe leaves calls without a return. A tail call keeps the stack. */
static bool may_be_inside(struct entered_call call, struct entered_call outer)
{
	return call.stack < outer.stack ||
	       (call.stack == outer.stack && call.function != outer.function);
}

void function_enter(struct span_pairing *pairing, const struct span_event *event,
		    const struct sample *sample)
{
	const struct entered_call call = { event->function, span_event_number(event, 0, sample) };
	u32 thread = thread_key(sample);
	call_stack *calls = map_get(&pairing->call_stacks, thread);
	size_t depth = 0;

	if (!calls)
		map_put(&pairing->call_stacks, thread, calls = NEW(call_stack));
	while (depth < MIN(calls->count, DEEPEST_CALL) && may_be_inside(call, calls->items[depth]))
		depth++;
	drop_from(pairing, thread, calls, depth);
	pairing_begin(pairing, call_key(thread, depth), event->name, 0, sample);
	vec_push(calls, call);
}

void function_return(struct span_pairing *pairing, const struct span_event *event,
		     const struct sample *sample)
{
	u32 thread = thread_key(sample);
	call_stack *calls = map_get(&pairing->call_stacks, thread);
	u64 stack = span_event_number(event, 0, sample);

	for (size_t depth = 0; calls && depth < calls->count; depth++) {
		const struct entered_call *call = &calls->items[depth];

		if (call->function == event->function && stack - call->stack <= MOST_POPPED) {
			spans_end(&pairing->spans, call_key(thread, depth), sample->cpu,
				  sample->time);
			drop_from(pairing, thread, calls, depth);
		}
	}
}

static void free_stack(call_stack *calls)
{
	vec_free(calls);
	free(calls);
}

void function_calls_forget_thread(struct span_pairing *pairing, s32 tid)
{
	call_stack *calls =
		pairing->call_stacks.count ? map_remove(&pairing->call_stacks, (u32)tid) : NULL;

	if (!calls)
		return;
	drop_from(pairing, (u32)tid, calls, 0);
	free_stack(calls);
}

void function_calls_free(struct span_pairing *pairing)
{
	map_for_each(slot, &pairing->call_stacks)
		free_stack(slot->value);
	map_free(&pairing->call_stacks);
}
