#include "runtimes/hotspot/lookahead.h"

#define MOST_BRANCHES 128
#define MOST_ATTEMPTS 8

/* A branch is passed by at first, and taken once that has led back to it or to a dead end. */
struct branch_choices {
	struct branch_choice {
		u64 address;
		bool is_passed, is_dead_end;
	} branches[MOST_BRANCHES];
	size_t count;
	struct branch_choice *last_passed;
};

void lookahead_start(struct lookahead *ahead, const struct frame_state *frame)
{
	ahead->frame = *frame;
	ahead->store_count = 0;
	ahead->lacks_copy = false;
}

static struct stored_word *stored_at(struct lookahead *ahead, u64 address)
{
	array_for_each(stored, ahead->stores, ahead->store_count)
		if (stored->address == address)
			return stored;
	return NULL;
}

bool lookahead_load(struct lookahead *ahead, u8 index, u64 address)
{
	struct frame_state *frame = &ahead->frame;
	const struct stored_word *stored = stored_at(ahead, address);
	u64 value = stored ? stored->value : 0;
	bool is_known =
		stored ? stored->is_known : frame_word(frame, address, &value) == FETCH_DONE;

	frame_set_register(frame, index, value);
	if (is_known)
		return true;
	frame->known &= ~BIT(index);
	ahead->lacks_copy |= !stored && address - frame->stack_address < LARGEST_FRAME;
	return false;
}

static bool store(struct lookahead *ahead, u8 index, u64 address)
{
	struct stored_word *stored = stored_at(ahead, address);

	if (!stored && ahead->store_count == MOST_LOOKAHEAD_STORES)
		return false;
	if (!stored)
		stored = &ahead->stores[ahead->store_count++];
	*stored = (struct stored_word){ address };
	stored->is_known = frame_register(&ahead->frame, index, &stored->value) == FETCH_DONE;
	return true;
}

static bool apply(struct lookahead *ahead, const struct effect *effect)
{
	struct frame_state *frame = &ahead->frame;
	const bool is_on_stack = effect->base == frame->abi->stack_pointer ||
				 effect->base == frame->abi->frame_pointer;
	u64 address = 0;
	const bool has_base = frame_register(frame, effect->base, &address) == FETCH_DONE;

	address += (u64)effect->offset;
	if (effect->kind == EFFECT_STORE)
		return !has_base || effect->base != frame->abi->stack_pointer ||
		       store(ahead, effect->index, address);
	if (effect->index >= MAX_REGISTERS)
		return true;
	if (effect->kind == EFFECT_SET && has_base)
		frame_set_register(frame, effect->index, address);
	else if (effect->kind == EFFECT_LOAD && has_base && is_on_stack)
		lookahead_load(ahead, effect->index, address);
	else
		frame->known &= ~BIT(effect->index);
	if (!(frame->known & BIT(frame->abi->stack_pointer))) {
		frame_set_register(frame, frame->abi->stack_pointer, UNKNOWN_STACK);
		ahead->lacks_copy = false;
	}
	return true;
}

static bool takes_branch(struct branch_choices *choices, u64 address)
{
	struct branch_choice *branch = choices->branches, *end = branch + choices->count;

	while (branch < end && branch->address != address)
		branch++;
	if (branch == end && choices->count == MOST_BRANCHES)
		return false;
	if (branch == end)
		choices->branches[choices->count++] = (struct branch_choice){ address };
	if (branch->is_dead_end)
		return true;
	branch->is_passed = !branch->is_passed;
	if (branch->is_passed)
		choices->last_passed = branch;
	return !branch->is_passed;
}

static enum lookahead_end return_through(struct frame_state *frame, u8 index)
{
	u64 address;

	if (frame_register(frame, index, &address) != FETCH_DONE)
		return LOOKAHEAD_LOST;
	frame_set_register(frame, frame->abi->program_counter, address);
	return LOOKAHEAD_RETURNED;
}

static enum lookahead_end follow(struct lookahead *ahead, const struct jvm *jvm,
				 const struct lookahead_plan *plan, struct branch_choices *choices)
{
	u64 address = ahead->frame.registers[ahead->frame.abi->program_counter];
	u64 *const stack = &ahead->frame.registers[ahead->frame.abi->stack_pointer];
	u64 highest_stack = *stack;

	for (unsigned i = 0; i < plan->most_instructions; i++) {
		const struct instruction instruction = code_blob_decode(plan->blob, jvm, address);
		const bool stays = code_blob_has_code_at(plan->blob, instruction.target);

		if (plan->is_goal && plan->is_goal(plan, address, &instruction))
			return LOOKAHEAD_AT_GOAL;
		if (instruction.flow == FLOW_UNKNOWN)
			return LOOKAHEAD_LOST;
		array_for_each(effect, instruction.effects, instruction.effect_count)
			if (!apply(ahead, effect))
				return LOOKAHEAD_LOST;
		if (instruction.flow == FLOW_RETURN)
			return return_through(&ahead->frame, instruction.through);
		ahead->is_computed_jump = instruction.flow != FLOW_JUMP;
		ahead->jump_register = ahead->is_computed_jump ? instruction.through : NO_REGISTER;
		if (instruction.flow == FLOW_TAIL_CALL || instruction.flow == FLOW_COMPUTED_JUMP ||
		    (instruction.flow == FLOW_JUMP && !instruction.is_conditional && !stays))
			return LOOKAHEAD_JUMPED;
		if (instruction.flow == FLOW_JUMP && stays &&
		    (!instruction.is_conditional || takes_branch(choices, address)))
			address = instruction.target;
		else
			address += instruction.size;
		if (instruction.flow == FLOW_JUMP)
			highest_stack = MAX(highest_stack, *stack);
	}
	*stack = highest_stack;
	return LOOKAHEAD_TIRED;
}

enum lookahead_end lookahead_run(struct lookahead *ahead, const struct frame_state *frame,
				 const struct jvm *jvm, const struct lookahead_plan *plan)
{
	struct branch_choices choices = { 0 };
	struct lookahead first_jump;
	bool has_jumped = false;

	for (unsigned attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
		lookahead_start(ahead, frame);

		enum lookahead_end end = follow(ahead, jvm, plan, &choices);

		if (end != LOOKAHEAD_LOST && end != LOOKAHEAD_JUMPED &&
		    (end != LOOKAHEAD_TIRED || !has_jumped))
			return end;
		if (end == LOOKAHEAD_JUMPED && !has_jumped)
			first_jump = *ahead;
		has_jumped |= end == LOOKAHEAD_JUMPED;
		if (!choices.last_passed)
			break;
		choices.last_passed->is_dead_end = true;
		choices.last_passed = NULL;
		array_for_each(branch, choices.branches, choices.count)
			branch->is_passed = false;
	}
	if (has_jumped)
		*ahead = first_jump;
	return has_jumped ? LOOKAHEAD_JUMPED : LOOKAHEAD_LOST;
}
