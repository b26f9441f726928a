#include "unwind/step.h"

/* A frame pointer further than this above the stack pointer is taken for something else. */
#define LARGEST_LIKELY_FRAME (1024 * KIB)

static enum step_result failure_of(enum fetch_result status)
{
	if (status == FETCH_UNKNOWN_REGISTER)
		return STEP_NEEDS_REGISTER;
	return status == FETCH_OUTSIDE_COPY ? STEP_OUTSIDE_COPY : STEP_MALFORMED;
}

static bool is_in_memory(const struct register_rule *rule)
{
	return rule->kind == RULE_AT_CFA || rule->kind == RULE_AT_REGISTER ||
	       rule->kind == RULE_AT_EXPRESSION;
}

/* The value, or the address of one that is in memory. `cfa` is NULL for the CFA's own rule. */
static enum fetch_result locate(const struct frame_state *frame, const struct register_rule *rule,
				const u64 *cfa, u64 *place)
{
	u64 base = cfa ? *cfa : 0;
	enum fetch_result status = FETCH_DONE;

	switch (rule->kind) {
	case RULE_CFA:
	case RULE_AT_CFA:
		break;
	case RULE_REGISTER:
	case RULE_AT_REGISTER:
		status = frame_register(frame, rule->base, &base);
		break;
	case RULE_EXPRESSION:
	case RULE_AT_EXPRESSION:
		return expression_evaluate(
			(struct bytes){ rule->expression, rule->expression_size }, frame, cfa,
			place);
	default:
		return FETCH_UNKNOWN_REGISTER;
	}
	*place = base + (u64)rule->offset;
	return status;
}

/* Past generated code on arm64 the stack pointer is lost, but the frame record can be found. */
static bool cfa_from_frame_record(const struct frame_state *frame, const struct frame_rule *rule,
				  u64 *cfa)
{
	const struct unwind_abi *abi = frame->abi;
	struct register_rule link = frame_rule_get(rule, abi->frame_pointer);
	struct register_rule returns = frame_rule_get(rule, rule->return_register);

	if (rule->cfa.base != abi->stack_pointer || link.kind != RULE_AT_CFA ||
	    returns.kind != RULE_AT_CFA || (s64)returns.offset - link.offset != frame->word_size ||
	    frame_register(frame, abi->frame_pointer, cfa) != FETCH_DONE)
		return false;
	*cfa -= (u64)link.offset;
	return true;
}

static enum fetch_result find_cfa(const struct stepper *stepper, const struct frame_rule *rule,
				  u64 *cfa)
{
	const struct frame_state *frame = &stepper->frame;
	const struct unwind_abi *abi = frame->abi;
	enum fetch_result status = locate(frame, &rule->cfa, NULL, cfa);

	if (status == FETCH_DONE && is_in_memory(&rule->cfa))
		return frame_word(frame, *cfa, cfa);
	if (status != FETCH_UNKNOWN_REGISTER || stepper->took_shortcut ||
	    rule->cfa.kind != RULE_REGISTER)
		return status;
	/* A leaf below may have saved the frame register where nothing was copied. */
	if (abi->back_chain_return_offset && stepper->is_return)
		return frame_word(frame, frame->registers[abi->stack_pointer], cfa);
	return cfa_from_frame_record(frame, rule, cfa) ? FETCH_DONE : status;
}

static enum fetch_result recover(const struct stepper *stepper, const struct register_rule *rule,
				 u8 index, u64 cfa, u64 *value)
{
	const struct frame_state *frame = &stepper->frame;
	enum fetch_result status = locate(frame, rule, &cfa, value);

	if (status != FETCH_DONE || !is_in_memory(rule))
		return status;
	/* Compilers leave the rule of a register in place after the epilogue has popped it. */
	if (!stepper->is_return && !frame->abi->saves_below_stack &&
	    *value < frame->registers[frame->abi->stack_pointer])
		return frame_register(frame, index, value);
	return frame_word(frame, *value, value);
}

static enum step_result restore_registers(struct stepper *stepper, const struct frame_rule *rule,
					  u64 cfa)
{
	struct frame_state *frame = &stepper->frame;
	const struct register_rule *saved = rule->saved;
	u64 essential = BIT(rule->return_register) | BIT(frame->abi->stack_pointer);
	u64 values[MAX_REGISTERS], recovered = 0;

	for (u64 left = rule->described; left; left &= left - 1) {
		u8 index = (u8)__builtin_ctzll(left);
		enum fetch_result status = recover(stepper, saved++, index, cfa, &values[index]);

		if (status == FETCH_DONE)
			recovered |= BIT(index);
		else if (essential & BIT(index))
			return failure_of(status);
		else
			stepper->lost_to_copy |= status == FETCH_OUTSIDE_COPY;
	}
	frame->known &= ~rule->described;
	for (; recovered; recovered &= recovered - 1) {
		u8 index = (u8)__builtin_ctzll(recovered);

		frame_set_register(frame, index, values[index]);
	}
	return STEP_DONE;
}

static enum step_result step_by_register_rules(struct stepper *stepper,
					       const struct frame_rule *rule)
{
	struct frame_state *frame = &stepper->frame;
	const struct unwind_abi *abi = frame->abi;
	u64 old_stack = frame->registers[abi->stack_pointer];
	u64 old_address = frame->registers[abi->program_counter], cfa, address;
	enum fetch_result status = find_cfa(stepper, rule, &cfa);

	if (status != FETCH_DONE)
		return failure_of(status);

	enum step_result result = restore_registers(stepper, rule, cfa);

	if (result != STEP_DONE)
		return result;
	if (!(rule->described & BIT(abi->stack_pointer)))
		frame_set_register(frame, abi->stack_pointer, cfa - abi->cfa_bias);
	if (frame_register(frame, rule->return_register, &address) != FETCH_DONE)
		return STEP_NEEDS_REGISTER;
	/* The call overwrote what the caller had in this register. */
	frame->known &= ~BIT(rule->return_register);
	frame_set_register(frame, abi->program_counter, address);

	u64 stack = frame->registers[abi->stack_pointer];

	/* A handler may run on a stack of its own. */
	if (stack > old_stack || !address || (rule->is_signal_frame && stack != old_stack))
		return STEP_DONE;

	/* On PowerPC, a caller of the vdso may have no frame but the slot in its own caller's. */
	struct register_rule returns = frame_rule_get(rule, rule->return_register);
	bool may_have_no_frame =
		!stepper->is_return || !is_in_memory(&returns) ||
		(abi->back_chain_return_offset && returns.offset == abi->back_chain_return_offset);
	bool moved = address != old_address ||
		     (!stepper->is_return && rule->return_register == abi->link_register);

	return stack == old_stack && may_have_no_frame && moved ? STEP_DONE : STEP_STUCK;
}

/* Where one trampoline ends and the next starts, the handler's return address tells which ran. */
static u8 layout_by_trampoline(const struct frame_state *frame, const struct frame_rule *rule)
{
	u64 link;

	if (!rule->signal_layout || !rule->signal_layout_before)
		return rule->signal_layout | rule->signal_layout_before;
	return frame_register(frame, frame->abi->link_register, &link) == FETCH_DONE &&
			       link == frame->registers[frame->abi->program_counter]
		       ? rule->signal_layout
		       : rule->signal_layout_before;
}

/* NULL if a mark lies outside the copy. */
static const struct signal_layout *find_signal_layout(const struct frame_state *frame,
						      const struct frame_rule *rule, u64 stack)
{
	const struct signal_layout *layout =
		frame->abi->signal_layouts + layout_by_trampoline(frame, rule);

	for (; layout->mark != MARK_NONE; layout++) {
		u64 mark;

		if (frame_word(frame, stack + layout->mark_offset, &mark) != FETCH_DONE)
			return NULL;
		if (mark == layout->mark_value + (layout->mark == MARK_STACK_ADDRESS ? stack : 0))
			break;
	}
	return layout;
}

static enum step_result step_by_signal_context(struct stepper *stepper,
					       const struct frame_rule *rule)
{
	struct frame_state *frame = &stepper->frame;
	const struct unwind_abi *abi = frame->abi;
	u64 essential = BIT(abi->program_counter) | BIT(abi->stack_pointer), stack, value;

	if (frame_register(frame, abi->stack_pointer, &stack) != FETCH_DONE)
		return STEP_NEEDS_REGISTER;

	const u64 context = stack - rule->popped;
	const struct signal_layout *layout = find_signal_layout(frame, rule, context);

	if (!layout)
		return STEP_OUTSIDE_COPY;

	const unsigned slot_size = layout->program_counter_offset ? 8 : frame->word_size;
	const u64 lower_half = frame->big_endian ? slot_size - frame->word_size : 0;

	frame->known = 0;
	stepper->took_shortcut = stepper->lost_to_copy = false;
	for (u8 i = 0; i < abi->signal_register_count; i++) {
		u8 index = abi->signal_registers ? abi->signal_registers[i] : i;
		u64 offset = index == abi->program_counter && layout->program_counter_offset
				     ? layout->program_counter_offset
				     : layout->registers_offset + i * slot_size;

		if (frame_word(frame, context + offset + lower_half, &value) != FETCH_DONE)
			stepper->lost_to_copy = true;
		else if (index != NO_REGISTER)
			frame_set_register(frame, index, value);
	}
	if ((frame->known & essential) != essential)
		return STEP_OUTSIDE_COPY;
	return frame->registers[abi->stack_pointer] == stack ? STEP_STUCK : STEP_DONE;
}

static enum step_result step_by_frame_record(struct stepper *stepper)
{
	struct frame_state *frame = &stepper->frame;
	const struct unwind_abi *abi = frame->abi;
	const struct frame_record *record = abi->frame_record;
	u64 stack = frame->registers[abi->stack_pointer], pointer, link, address;

	if (frame_register(frame, abi->frame_pointer, &pointer) != FETCH_DONE)
		return STEP_NEEDS_REGISTER;

	u64 link_slot = pointer + (u64)record->link_offset;

	if (pointer % frame->word_size || link_slot - stack > LARGEST_LIKELY_FRAME)
		return STEP_MALFORMED;
	if (frame_word(frame, link_slot, &link) != FETCH_DONE ||
	    frame_word(frame, pointer + (u64)record->return_offset, &address) != FETCH_DONE)
		return STEP_OUTSIDE_COPY;
	if (!address)
		return STEP_MALFORMED;
	frame->known = 0;
	stepper->took_shortcut = stepper->lost_to_copy = false;
	frame_set_register(frame, abi->frame_pointer, link);
	frame_set_register(frame, abi->program_counter, address);
	frame_set_register(frame, abi->stack_pointer, pointer + (u64)record->end_offset);
	if (!record->ends_frame)
		frame->known &= ~BIT(abi->stack_pointer);
	return STEP_DONE;
}

static enum step_result step_by_back_chain(struct stepper *stepper)
{
	struct frame_state *frame = &stepper->frame;
	const struct unwind_abi *abi = frame->abi;
	u64 stack = frame->registers[abi->stack_pointer], caller_stack, address;

	if (frame_word(frame, stack, &caller_stack) != FETCH_DONE)
		return STEP_OUTSIDE_COPY;
	if (!caller_stack)
		return STEP_AT_ROOT;
	if (caller_stack <= stack)
		return STEP_STUCK;
	if (frame_word(frame, caller_stack + abi->back_chain_return_offset, &address) != FETCH_DONE)
		return STEP_OUTSIDE_COPY;
	frame->known = 0;
	stepper->took_shortcut = stepper->lost_to_copy = false;
	frame_set_register(frame, abi->stack_pointer, caller_stack);
	frame_set_register(frame, abi->program_counter, address);
	return STEP_DONE;
}

enum step_result step_to_caller(struct stepper *stepper, const struct frame_rule *rule)
{
	enum step_result result;

	if (rule->method == STEP_REGISTER_RULES)
		result = step_by_register_rules(stepper, rule);
	else if (rule->method == STEP_SIGNAL_CONTEXT)
		result = step_by_signal_context(stepper, rule);
	else if (rule->method == STEP_FRAME_RECORD)
		result = step_by_frame_record(stepper);
	else
		result = step_by_back_chain(stepper);
	stepper->is_return = !rule->is_signal_frame;
	return result;
}
