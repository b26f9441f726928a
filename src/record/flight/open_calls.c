#include "record/flight/open_calls.h"

#define TRAMPOLINE_MAPPING "[uprobes]"
/* Above the kernel's limit of 64 return probes under way in a thread. */
#define DEEPEST_NESTING 128

struct open_call {
	size_t trigger;
	u64 caller_stack; /* the stack pointer after the return; 0 for a call in the kernel */
	u64 return_address;
};

struct probed_thread {
	s32 tid;
	u64 trampoline;              /* 0 until it is needed */
	VEC(struct open_call) calls; /* outermost first */
};

static bool pushes_return_address(const struct open_calls *calls)
{
	return calls->abi->link_register == NO_REGISTER;
}

void open_calls_prepare(const struct open_calls *calls, struct selected_event *event,
			bool is_return)
{
	struct event_attr *attr = &event->attr;

	attr->sample_type |= SAMPLE_REGS_USER;
	attr->sample_regs_user |= BIT(calls->abi->stack_pointer);
	if (is_return)
		return;
	if (!pushes_return_address(calls)) {
		attr->sample_regs_user |= BIT(calls->abi->link_register);
		return;
	}
	attr->sample_type |= SAMPLE_STACK_USER;
	attr->sample_stack_user = sizeof(u64);
	event->is_unwound = true; /* so no copy reaches a recording */
}

static u64 register_of(const struct sample_fields *fields, unsigned index)
{
	u64 value = 0;

	registers_get(&fields->user_registers, index, HOST_BIG_ENDIAN, &value);
	return value;
}

static size_t word_size_of(const struct sample_fields *fields)
{
	return fields->user_registers.abi & REGISTERS_32_BIT ? sizeof(u32) : sizeof(u64);
}

static bool is_in_user_space(const struct sample_fields *fields)
{
	return (fields->misc & MISC_CPU_MODE) == CPU_MODE_USER;
}

static u64 key_of(const struct probed_thread *thread, size_t depth)
{
	return (u64)(depth + 1) << 32 | (u32)thread->tid;
}

static void drop_calls_from(struct open_calls *calls, struct probed_thread *thread, size_t depth)
{
	while (thread->calls.count > depth)
		spans_cancel(calls->spans, key_of(thread, --thread->calls.count));
}

static struct open_call call_entered_by(const struct open_calls *calls, size_t trigger,
					const struct sample_fields *fields)
{
	struct cursor top = cursor_over(fields->stack, HOST_BIG_ENDIAN);
	u64 stack = register_of(fields, calls->abi->stack_pointer);
	size_t word = word_size_of(fields);

	if (!is_in_user_space(fields))
		return (struct open_call){ trigger };
	if (pushes_return_address(calls))
		return (struct open_call){ trigger, stack + word, cursor_uint(&top, word) };
	return (struct open_call){ trigger, stack, register_of(fields, calls->abi->link_register) };
}

/* The first of the thread's calls that `call` cannot be inside of. */
static size_t first_passed(const struct probed_thread *thread, const struct open_call *call)
{
	size_t depth = 0;

	for (const struct open_call *open = thread->calls.items; depth < thread->calls.count;
	     open++, depth++) {
		/* A tail call has the same stack pointer as its caller. */
		if (open->caller_stack < call->caller_stack ||
		    (open->caller_stack == call->caller_stack && open->trigger == call->trigger))
			break;
	}
	return depth;
}

void open_calls_enter(struct open_calls *calls, size_t trigger, const struct sample_fields *fields)
{
	struct probed_thread *thread = map_get(&calls->by_tid, (u32)fields->tid);
	const struct open_call call = call_entered_by(calls, trigger, fields);

	if (!thread) {
		map_put(&calls->by_tid, (u32)fields->tid, thread = NEW(struct probed_thread));
		thread->tid = fields->tid;
	}
	/* A longjmp leaves calls without a return. */
	drop_calls_from(calls, thread, MIN(first_passed(thread, &call), DEEPEST_NESTING));
	spans_begin(calls->spans, key_of(thread, thread->calls.count), trigger, fields->cpu,
		    fields->time);
	vec_push(&thread->calls, call);
}

/* Calls with one stack pointer end together. Two triggers on one function return in any order. */
static void end_calls_from(struct open_calls *calls, struct probed_thread *thread, size_t first,
			   const struct sample_fields *fields)
{
	const struct open_call *open = thread->calls.items;
	const u64 stack = open[first].caller_stack;
	size_t depth = first;

	do
		spans_end(calls->spans, key_of(thread, depth), fields->cpu, fields->time);
	while (++depth < thread->calls.count && stack && open[depth].caller_stack == stack);
	drop_calls_from(calls, thread, first);
}

void open_calls_return(struct open_calls *calls, size_t trigger, const struct sample_fields *fields)
{
	struct probed_thread *thread = map_get(&calls->by_tid, (u32)fields->tid);
	u64 stack = is_in_user_space(fields) ? register_of(fields, calls->abi->stack_pointer) : 0;

	/* On i386 a function that returns a structure also pops its address. */
	if (stack && pushes_return_address(calls) && word_size_of(fields) == sizeof(u32))
		stack -= sizeof(u32);
	/* The probe is just before or just after the return. An exception leaves deeper calls open.
	 */
	for (size_t depth = thread ? thread->calls.count : 0; depth--;) {
		const struct open_call *call = &thread->calls.items[depth];

		if (call->trigger == trigger && call->caller_stack >= stack) {
			end_calls_from(calls, thread, depth, fields);
			return;
		}
	}
}

static void note_trampoline(void *context, const struct mapping *mapping)
{
	if (!strcmp(mapping->dso->path, TRAMPOLINE_MAPPING))
		*(u64 *)context = mapping->start;
}

/*
 * That of the innermost call that can have saved it at `place`, which may be up to `reach` bytes
 * into its caller's frame. A tail call is entered with the trampoline's address already.
 */
static u64 true_return_address(const struct probed_thread *thread, u64 place, u64 reach)
{
	for (size_t depth = thread->calls.count; depth--;) {
		const struct open_call *call = &thread->calls.items[depth];

		if (call->return_address && call->return_address != thread->trampoline &&
		    place < call->caller_stack + reach)
			return call->return_address;
	}
	return thread->trampoline;
}

static void mend_word(const struct probed_thread *thread, const u8 *at, size_t size, u64 place,
		      u64 reach)
{
	if (size == sizeof(u64) && load_u64(at, HOST_BIG_ENDIAN) == thread->trampoline)
		store_u64((u8 *)at, true_return_address(thread, place, reach), HOST_BIG_ENDIAN);
	if (size == sizeof(u32) && load_u32(at, HOST_BIG_ENDIAN) == thread->trampoline)
		store_u32((u8 *)at, (u32)true_return_address(thread, place, reach),
			  HOST_BIG_ENDIAN);
}

void open_calls_mend_stack(struct open_calls *calls, const struct sample_fields *fields,
			   struct tasks *tasks)
{
	struct probed_thread *thread = map_get(&calls->by_tid, (u32)fields->tid);
	const struct registers *registers = &fields->user_registers;
	const struct unwind_abi *abi = calls->abi;

	if (!thread || !thread->calls.count)
		return;
	if (!thread->trampoline)
		mapping_tree_visit(tasks_user_space(tasks,
						    tasks_find(tasks, fields->pid, fields->tid),
						    CPU_MODE_UNKNOWN)
					   ->mappings,
				   note_trampoline, &thread->trampoline);
	if (!thread->trampoline)
		return;

	const u64 stack = register_of(fields, abi->stack_pointer);
	const u64 reach = abi->back_chain_return_offset ? abi->back_chain_return_offset + 1u : 0;
	const size_t word = word_size_of(fields);

	for (size_t at = 0; at + word <= fields->stack.size; at += word)
		mend_word(thread, fields->stack.data + at, word, stack + at,
			  MAX(reach, abi->cfa_bias));
	if (registers->values && !pushes_return_address(calls) &&
	    registers->mask & BIT(abi->link_register))
		mend_word(thread,
			  registers->values + sizeof(u64) * (size_t)__builtin_popcountll(
								    registers->mask &
								    (BIT(abi->link_register) - 1)),
			  sizeof(u64), 0, 0);
	/* A chain does not say where its addresses lay. Since Linux 6.11 the kernel mends it. */
	for (u64 i = 1; thread->calls.count == 1 && i < fields->chain_length; i++)
		if (load_u64(fields->chain + (i - 1) * sizeof(u64), HOST_BIG_ENDIAN) != CHAIN_USER)
			mend_word(thread, fields->chain + i * sizeof(u64), sizeof(u64), 0, 0);
}

static void free_thread(struct open_calls *calls, struct probed_thread *thread)
{
	drop_calls_from(calls, thread, 0);
	vec_free(&thread->calls);
	free(thread);
}

void open_calls_forget_thread(struct open_calls *calls, s32 tid)
{
	struct probed_thread *thread = map_remove(&calls->by_tid, (u32)tid);

	if (thread)
		free_thread(calls, thread);
}

void open_calls_free(struct open_calls *calls)
{
	map_for_each(slot, &calls->by_tid)
		free_thread(calls, slot->value);
	map_free(&calls->by_tid);
}
