#include "unwind/frame_search.h"

enum fit {
	FIT_NONE,
	FIT_FOUND,
	FIT_OUTSIDE_COPY
};

/* A prologue stores the caller's stack pointer after the return address, which marks a frame. */
static enum fit try_frame_at(const struct frame_rule *rule, const struct frame_state *frame,
			     u64 pointer, u64 *return_address)
{
	u64 cfa = pointer + (u64)rule->cfa.offset, saved_stack;
	u64 slot = cfa + (u64)frame_rule_get(rule, rule->return_register).offset;

	if (frame_word(frame, slot, return_address) != FETCH_DONE ||
	    frame_word(frame, slot + frame->word_size, &saved_stack) != FETCH_DONE)
		return FIT_OUTSIDE_COPY;
	return saved_stack == cfa - frame->abi->cfa_bias ? FIT_FOUND : FIT_NONE;
}

/* Above what alloca() took lies a frame that a call of this very function made. */
static size_t count_own_frames(const struct cache_view *view, const struct frame_rule *rule,
			       const struct frame_state *frame, u64 *found)
{
	u64 function = frame->registers[frame->abi->program_counter] - rule->offset_in_function;
	u64 pointer = frame->registers[frame->abi->stack_pointer], address;
	size_t count = 0;

	for (enum fit fit; (fit = try_frame_at(rule, frame, pointer, &address)) != FIT_OUTSIDE_COPY;
	     pointer += frame->word_size) {
		if (fit == FIT_FOUND &&
		    address + (u64)rule_cache_find(view, address, true)->callee_distance ==
			    function) {
			*found = pointer;
			count++;
		}
	}
	return count;
}

enum search_result search_frame_register(const struct cache_view *view,
					 const struct frame_rule *rule, struct frame_state *frame)
{
	u64 pointer = frame->registers[frame->abi->stack_pointer], address;
	bool is_fixed = rule->frame_size == FRAME_SIZE_FIXED;

	if (is_fixed ? try_frame_at(rule, frame, pointer, &address) == FIT_NONE
		     : count_own_frames(view, rule, frame, &pointer) != 1)
		return SEARCH_FAILED;
	frame_set_register(frame, frame->abi->frame_pointer, pointer);
	return is_fixed ? SEARCH_PROVEN : SEARCH_UNRIVALLED;
}
