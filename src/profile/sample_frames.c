/* A sample's frames: the chain that the kernel made, and what only we can add to it. */
#include "arch/abi.h"
#include "profile/resolver.h"
#include "profile/stored_chain.h"
#include "unwind/code_range.h"
#include "unwind/skid.h"
#include "unwind/skipped_caller.h"

/* A stack can have so many frames whose return addresses are still in registers. */
#define FRAMES_WITHOUT_MEMORY 32

/* The sample whose stack is being built. */
struct stack_builder {
	struct resolver *resolver;
	const struct arch *arch;
	const struct sample_fields *fields;
	struct sample *sample;
	struct frame *frames;
	u32 count;
	u32 user_start; /* where the user frames begin; `count` if there are none */
};

static inline void add_frame(struct stack_builder *stack, enum cpu_mode mode, u64 address,
			     bool is_return)
{
	stack->frames[stack->count++] =
		(struct frame){ address, resolver_find(stack->resolver, stack->sample, mode,
						       address, is_return) };
}

/* For `count` frames in all. Those that the stack has already move with it. */
static void make_room(struct stack_builder *stack, size_t count)
{
	typeof(stack->resolver->into->frames) *frames = &stack->resolver->into->frames;

	vec_reserve(frames, count);
	stack->frames = frames->items + frames->count;
}

static enum cpu_mode mode_after(u64 marker)
{
	switch (marker) {
	case CHAIN_KERNEL:
		return CPU_MODE_KERNEL;
	case CHAIN_USER:
		return CPU_MODE_USER;
	case CHAIN_HYPERVISOR:
		return CPU_MODE_HYPERVISOR;
	default:
		return CPU_MODE_UNKNOWN;
	}
}

/* A chain that a tool has unwound holds addresses inside calls, and not return addresses. */
static void add_chain(struct stack_builder *stack, bool is_tools_work)
{
	const struct sample_fields *fields = stack->fields;
	const bool big_endian = stack->sample->event->big_endian;
	const u32 limit = stack->resolver->max_stack;
	enum cpu_mode mode = CPU_MODE_USER;
	bool is_return = false;
	u32 chained_start = 0; /* see `struct unwound_chain` */

	for (u64 i = 0; i < fields->chain_length && stack->count < limit; i++) {
		u64 address = load_u64(fields->chain + 8 * i, big_endian);

		if (likely(address < CHAIN_FIRST_MARKER)) {
			add_frame(stack, mode, address, is_return);
			is_return = !is_tools_work || mode != CPU_MODE_USER;
			if (mode != CPU_MODE_USER)
				stack->user_start = stack->count;
			continue;
		}
		/* Past a marker that is neither user nor kernel, no address is this task's. */
		if ((mode = mode_after(address)) == CPU_MODE_UNKNOWN)
			break;
		is_return = false;
		if (stack->count > stack->user_start && !chained_start)
			chained_start = stack->count;
	}
	stack->sample->chained_count = chained_start ? stack->count - chained_start : 0;
}

static enum stack_end end_of_stored_chain(const struct stack_builder *stack)
{
	enum chain_end end = unwound_chain_end(stack->fields, stack->sample->event->big_endian);

	return stack->count == stack->resolver->max_stack ? STACK_DEPTH_LIMIT
							  : stack_end_of_chain(end);
}

/* The hardware's own call stack: where the newest call went, then where each one came from. */
static void add_branch_stack(struct stack_builder *stack)
{
	const struct event *event = stack->sample->event;
	const u32 limit = stack->resolver->max_stack;

	stack->count = stack->user_start;
	if (stack->count < limit)
		add_frame(stack, CPU_MODE_USER, sample_branch(stack->fields, event, 0).to, false);
	for (u64 i = 0; i < stack->fields->branch_count && stack->count < limit; i++)
		add_frame(stack, CPU_MODE_USER, sample_branch(stack->fields, event, i).from, false);
}

static bool find_code(void *context, u64 address, struct code_range *range)
{
	const struct stack_builder *stack = context;
	const struct mapping *mapping = address_space_find(stack->sample->user_space, address);

	if (!mapping || !mapping->executable)
		return false;
	*range = mapping_code_range(
		mapping, dso_unwind_tables(stack->resolver->location_table, mapping->dso));
	if (is_generated_after_all(stack->resolver->location_table, mapping, address))
		range->tables = NULL;
	if (mapping->dso->is_jitdump) {
		range->generated.big_endian = stack->sample->event->big_endian;
		range->generated.eh_frame = symbolizer_jitdump_eh_frame(
			dso_symbolizer(stack->resolver->location_table, mapping->dso),
			mapping->offset, &range->generated.address);
	}
	return true;
}

static struct unwind_request request_for(struct stack_builder *stack)
{
	return (struct unwind_request){
		.arch = stack->arch,
		.big_endian = stack->sample->event->big_endian,
		.address_space_version = stack->sample->user_space->code_version,
		.find_code = find_code,
		.context = stack,
	};
}

static struct unwinder *unwinder_of(struct resolver *resolver)
{
	if (unlikely(!resolver->unwinder)) {
		resolver->unwinder = unwinder_new();
		resolver->unwound = xcalloc(resolver->max_stack + 2, sizeof(*resolver->unwound));
	}
	return resolver->unwinder;
}

static size_t unwind(struct stack_builder *stack, const struct registers *registers,
		     struct bytes copy, bool resumes, size_t limit, enum stack_end *end)
{
	struct unwinder *unwinder = unwinder_of(stack->resolver);
	struct unwind_request request = request_for(stack);

	request.task_is_32_bit = registers->abi & REGISTERS_32_BIT;
	request.register_mask = registers->mask;
	request.registers = registers->values;
	request.stack = copy;
	request.chain_tail = stored_chain_tail(stack->fields, request.big_endian);
	return (resumes ? unwinder_resume : unwinder_run)(unwinder, &request,
							  stack->resolver->unwound, limit, end);
}

/* The kernel walks its own chain from the interrupt, which is also when it copies the stack. */
static size_t unwind_from_interrupt(struct stack_builder *stack, size_t limit, enum stack_end *end)
{
	struct registers registers = stack->fields->user_registers;
	const u64 earlier = registers.mask & (BIT(stack->arch->abi->program_counter) - 1);
	u64 values[64];

	memcpy(values, registers.values,
	       (size_t)__builtin_popcountll(registers.mask) * sizeof(u64));
	store_u64((u8 *)&values[__builtin_popcountll(earlier)],
		  stack->frames[stack->user_start].address, stack->sample->event->big_endian);
	registers.values = (const u8 *)values;
	return unwind(stack, &registers, stack->fields->stack, false, limit, end);
}

static size_t unwind_despite_skid(struct stack_builder *stack, size_t limit, enum stack_end *end)
{
	const struct sample_fields *fields = stack->fields;
	struct unwind_request request = request_for(stack);

	if (stack->user_start < stack->count &&
	    stack->frames[stack->user_start].address != fields->ip)
		return unwind_from_interrupt(stack, limit, end);

	size_t count = unwind(stack, &fields->user_registers, fields->stack, false, limit, end);

	request.task_is_32_bit = fields->user_registers.abi & REGISTERS_32_BIT;
	return skid_check(&request, stack->resolver->unwound, count, end);
}

static void fetch_coming_stack(const struct stack_builder *stack)
{
	const struct record *coming = stack->resolver->coming;

	if (coming && stack->arch && stack->arch->abi)
		stack_hints_fetch_ahead(&stack->resolver->hints, unwinder_of(stack->resolver),
					stack->arch, stack->sample->event, stack->fields,
					stack->sample->record.bytes,
					(struct bytes){ coming->bytes, coming->size });
}

static void add_unwound(struct stack_builder *stack)
{
	enum stack_end end = stack->arch ? STACK_DEPTH_LIMIT : STACK_NO_RULE;
	bool resumes = sample_is_partly_unwound(stack->fields, stack->sample->event);
	u32 start = resumes ? stack->count : stack->user_start;
	size_t room = stack->resolver->max_stack - start, count = 0;
	/* Faulty unwind rules can loop without using up the stack copy, so bound the frames. */
	size_t possible = stack->fields->stack.size / sizeof(u32) + FRAMES_WITHOUT_MEMORY;

	fetch_coming_stack(stack);
	if (room && !resumes && sample_has_skid(stack->fields, stack->sample->event, stack->arch))
		count = unwind_despite_skid(stack, MIN(room, possible), &end);
	else if (stack->arch && room)
		count = unwind(stack, &stack->fields->user_registers, stack->fields->stack, resumes,
			       MIN(room, possible), &end);
	if (count)
		stack_hints_learn(&stack->resolver->hints, stack->arch, stack->sample->event,
				  stack->fields, stack->resolver->unwound, count);
	if (end == STACK_DEPTH_LIMIT && count < room)
		end = STACK_NO_PROGRESS;
	if (count)
		stack->count = start;
	make_room(stack, stack->count + count);
	for (size_t i = 0; i < count; i++) {
		struct unwound_frame frame = stack->resolver->unwound[i];

		add_frame(stack, CPU_MODE_USER, frame.address - frame.is_return, false);
		stack->sample->chained_count += frame.is_chained;
	}
	stack->sample->stack_end = (u8)end;
}

/*
 * Asks the leaf's unwind rules whether its return address is still in the link register: with that
 * register and no stack, the unwinder then gets as far as the caller.
 */
static size_t unwind_by_link_register(struct stack_builder *stack, u64 link, enum stack_end *end)
{
	const struct unwind_abi *abi = stack->arch->abi;
	const u64 any_stack_address = BIT(30);
	u8 values[4 * 8];
	struct registers registers = {
		stack->fields->user_registers.abi,
		BIT(abi->program_counter) | BIT(abi->link_register) | BIT(abi->stack_pointer) |
			BIT(abi->frame_pointer),
		values,
	};
	u8 *at = values;

	for (u64 left = registers.mask; left; left &= left - 1, at += 8) {
		int index = __builtin_ctzll(left);
		u64 value = index == abi->program_counter ? stack->frames[stack->user_start].address
			    : index == abi->link_register ? link
							  : any_stack_address;

		store_u64(at, value, stack->sample->event->big_endian);
	}
	return unwind(stack, &registers, (struct bytes){ 0 }, false, 2, end);
}

static void insert_caller_of_leaf(struct stack_builder *stack, struct unwound_frame caller)
{
	struct frame *next = &stack->frames[stack->user_start + 1];

	memmove(next + 1, next, (stack->count - stack->user_start - 1) * sizeof(*next));
	*next = (struct frame){ caller.address,
				resolver_find(stack->resolver, stack->sample, CPU_MODE_USER,
					      caller.address, caller.is_return) };
	stack->count = MIN(stack->count + 1, stack->resolver->max_stack);
	stack->sample->has_restored_caller = caller.is_return;
}

/* A leaf need make no frame record, and the kernel's chain then leaves out its caller. */
static void add_caller_by_link_register(struct stack_builder *stack)
{
	const struct registers *registers = &stack->fields->user_registers;
	const u32 next = stack->user_start + 1;
	enum stack_end end;
	u64 link;

	/* A 32-bit task on a 64-bit kernel has its link register elsewhere. */
	if (registers->abi != (stack->arch->word_size == 8 ? REGISTERS_64_BIT : REGISTERS_32_BIT) ||
	    !registers_get(registers, stack->arch->abi->link_register,
			   stack->sample->event->big_endian, &link) ||
	    unwind_by_link_register(stack, link, &end) < 2)
		return;

	struct unwound_frame caller = stack->resolver->unwound[1];

	if (next == stack->count ||
	    arch_code_address(stack->arch, stack->frames[next].address) != caller.address)
		insert_caller_of_leaf(stack, (struct unwound_frame){ caller.address, true });
}

/* The same where the return address is only on the stack, of which nothing was copied. */
static void add_caller_by_call(struct stack_builder *stack)
{
	const struct frame *leaf = &stack->frames[stack->user_start];
	const struct dso *dso = leaf[1].location->dso;
	struct unwind_request request = request_for(stack);
	struct unwound_frame caller;

	if (dso && dso->kind == DSO_FILE &&
	    unwinder_skipped_caller(unwinder_of(stack->resolver), &request, leaf->address,
				    leaf[1].address, &caller))
		insert_caller_of_leaf(stack, caller);
}

/*
 * On PowerPC the kernel gives the link register, and then the slot in which each frame's callee
 * saves it. Once the leaf has a frame, both stand for its caller, and only one of them is current.
 */
static void drop_stale_caller(struct stack_builder *stack)
{
	if (stack->count - stack->user_start < 3)
		return;

	struct unwind_request request = request_for(stack);
	struct leaf_state leaf = unwinder_leaf_state(unwinder_of(stack->resolver), &request,
						     stack->frames[stack->user_start].address);
	u32 stale = stack->user_start + (leaf.saved_return ? 1 : 2);

	if (leaf.is_known && leaf.has_frame)
		memmove(&stack->frames[stale], &stack->frames[stale + 1],
			(--stack->count - stale) * sizeof(*stack->frames));
}

/* A recorder drops the registers and the copy of an exhausted stack only if the copy was full. */
static bool had_full_copy(const struct sample_fields *fields, const struct event *event)
{
	if (sample_is_partly_unwound(fields, event))
		return unwound_chain_end(fields, event->big_endian) == CHAIN_END_COPY_EXHAUSTED;
	return !fields->user_registers.values ||
	       fields->stack.size >= MIN(event->attr.sample_stack_user, LEAST_FULL_COPY);
}

void resolver_add_stack(struct resolver *resolver, const struct arch *arch,
			const struct sample_fields *fields, struct sample *sample)
{
	const struct event_attr *attr =
		&resolver->profile->recording->events.items[sample->record.event]->attr;
	struct stack_builder stack = { resolver, arch, fields, sample };
	enum chain_quirk quirk = arch ? arch->chain : CHAIN_PLAIN;

	sample->has_restored_caller = false;
	make_room(&stack, fields->chain_length + fields->branch_count + 1);
	add_chain(&stack, attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER);
	if (fields->branch_count && attr->branch_sample_type & BRANCH_CALL_STACK)
		add_branch_stack(&stack);
	else if (fields->user_registers.values && attr->sample_type & SAMPLE_STACK_USER &&
		 (fields->stack.size || stack.user_start == stack.count))
		add_unwound(&stack);
	else if (attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER && stack.user_start < stack.count)
		sample->stack_end = (u8)end_of_stored_chain(&stack);
	else if (fields->user_registers.values && chain_needs_link_register(arch) &&
		 stack.user_start < stack.count)
		add_caller_by_link_register(&stack);
	else if (quirk == CHAIN_HAS_LINK_REGISTER && !(attr->sample_type & SAMPLE_STACK_USER))
		drop_stale_caller(&stack);
	else if (arch && arch->abi && arch->abi->link_register == NO_REGISTER &&
		 stack.user_start + 1 < stack.count)
		add_caller_by_call(&stack);
	sample->has_short_copy =
		sample->stack_end == STACK_COPY_EXHAUSTED && !had_full_copy(fields, sample->event);
	sample->frame_count = stack.count;
	resolver->into->frames.count += stack.count;
}
