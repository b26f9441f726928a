#include "unwind/pointer_chain.h"

#include "unwind/go_switch.h"

/* Records are read from the copy, up to the one where the kernel's tail of the chain begins. */
struct record_reader {
	const struct frame_state *frame;
	struct chain_tail tail; /* what is left of it */
	bool is_in_tail;
	u64 record; /* the next one, until the tail is reached */
};

static u64 return_slot(const struct record_reader *reader)
{
	return reader->record + (u64)reader->frame->abi->frame_record->return_offset;
}

static bool read_return(struct record_reader *reader, u64 *address)
{
	const struct frame_state *frame = reader->frame;
	u64 link;

	reader->is_in_tail |= reader->record == reader->tail.record;
	if (reader->is_in_tail) {
		if (!reader->tail.count)
			return false;
		*address = load_u64(reader->tail.returns, frame->big_endian);
		reader->tail.returns += sizeof(u64);
		reader->tail.count--;
		return true;
	}
	if (frame_word(frame, return_slot(reader), address) != FETCH_DONE ||
	    frame_word(frame, reader->record + (u64)frame->abi->frame_record->link_offset, &link) !=
		    FETCH_DONE)
		return false;
	/* A link that leads down within the copy could loop. */
	reader->record = link >= frame->stack_address && link <= reader->record ? 0 : link;
	return true;
}

/* Passes the records of the frames that were unwound, which must return to those, in order. */
static bool pass_unwound_records(struct record_reader *reader, const struct stuck_stack *stack)
{
	const struct frame_state *frame = stack->frame;
	u64 unwound = frame->registers[frame->abi->stack_pointer] - frame->stack_address, address;
	size_t next = 1;

	/* On arm64 Go's first record lies below the copy, so the tail has them all. */
	while (reader->is_in_tail ? next < stack->count
				  : return_slot(reader) - frame->stack_address <
					    MIN(unwound, frame->stack.size)) {
		if (!read_return(reader, &address))
			return false;
		while (next < stack->count &&
		       stack->frames[next].address != (address & stack->address_mask))
			next++;
		if (next++ >= stack->count)
			return false;
	}
	return true;
}

/* Else the next record is that of some caller, and the frames in between would be left out. */
static bool owns_next_record(const struct record_reader *reader, const struct stuck_stack *stack)
{
	const struct frame_rule *rule = stack->rule;
	const struct unwind_abi *abi = stack->frame->abi;
	struct register_rule returns = frame_rule_get(rule, rule->return_register);
	u64 base;

	if (rule->switches_stack || reader->is_in_tail)
		return rule->has_frame_record;
	if (rule->method == STEP_REGISTER_RULES && rule->cfa.kind == RULE_REGISTER &&
	    returns.kind == RULE_AT_CFA &&
	    frame_register(stack->frame, rule->cfa.base, &base) == FETCH_DONE)
		return base + (u64)rule->cfa.offset + (u64)returns.offset == return_slot(reader);
	return rule->has_frame_record &&
	       frame_register(stack->frame, abi->frame_pointer, &base) == FETCH_DONE &&
	       base == reader->record;
}

/* Where the last frame has no record, the next one is of some caller. */
static bool add_callers_left_out(const struct go_stack *go, struct stuck_stack *stack, u64 record,
				 u64 next_return)
{
	struct unwound_frame callers[MOST_FRAMES_LEFT_OUT];
	size_t count = go_callers_left_out(go, record, next_return, callers);

	for (size_t i = 0; i < count && stack->count < stack->limit; i++)
		stack->frames[stack->count++] = callers[i];
	return count;
}

void pointer_chain_follow(const struct cache_view *view, struct stuck_stack *stack,
			  enum stack_end *end)
{
	struct record_reader reader = { stack->frame, view->request->chain_tail,
					.record = stack->first_record };
	const struct go_stack go = { view, stack->frame, stack->frames, &stack->count };
	const struct frame_rule *callee = stack->rule;
	bool has_met = stack->frame->abi->frame_record && pass_unwound_records(&reader, stack);
	bool is_owner = has_met && owns_next_record(&reader, stack);
	u64 address;

	while (!frame_rule_is_root(callee) && !(callee->switches_stack && go_left_goroutine(&go))) {
		if (!has_met || !read_return(&reader, &address))
			return;
		address &= stack->address_mask;

		/* Go fakes a call at a fault, so its record holds the faulting address. */
		const bool is_return = !(callee->is_signal_frame && callee->has_frame_record);
		const struct frame_rule *rule = rule_cache_find(view, address, is_return);

		if (rule->end == STACK_BAD_ADDRESS && go_has_two_records(&go)) {
			if (!read_return(&reader, &address))
				return;
			rule = rule_cache_find(view, address, true);
		}
		/* The calls of a file that is missing cannot be checked. */
		if (!(is_return ? frame_rule_can_call(rule, callee)
				: rule->method == STEP_REGISTER_RULES) ||
		    rule->end == STACK_FILE_MISSING ||
		    (!is_owner && !add_callers_left_out(&go, stack, reader.tail.record, address)))
			return;
		if (stack->count == stack->limit) {
			*end = STACK_DEPTH_LIMIT;
			return;
		}
		stack->frames[stack->count++] =
			(struct unwound_frame){ address, is_return && !rule->is_signal_frame,
						.is_chained = true };
		is_owner = rule->has_frame_record;
		callee = rule;
	}
	*end = STACK_ROOT_REACHED;
}
