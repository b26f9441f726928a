#include "unwind/frame_flow.h"

#define LARGEST_FUNCTION (64 * KIB)
#define DEEPEST_FRAME (1 << 28)
#define UNKNOWN_DEPTH (-1)

/* Before one instruction. Depths are in bytes below the return address. */
struct flow_state {
	s32 depth;
	s32 pointer_depth; /* where the caller's frame register is saved; 0 while it is untouched */
	bool has_record;   /* the frame register points at that place, right below the return */
	u8 phase;          /* that reached it first; 0 if none has */
	u8 call_size;      /* of the instruction, if it is a call */
};

struct frame_flow {
	struct unwind_tables *tables;
	const struct arch *arch;
	u64 start, size;
	struct flow_state *states; /* by offset */
	VEC(u32) waiting;
	u8 phase;
	struct flow_state at_switch;
	u64 changed_registers;
	bool is_contradicted; /* some return does not find the stack as it was */
};

/* Gives whether `state` has changed. */
static bool merge(struct flow_state *state, struct flow_state other, u8 phase)
{
	const struct flow_state old = *state;

	if (!old.phase) {
		*state = other;
		state->phase = phase;
		state->call_size = 0;
		return true;
	}
	if (old.depth != other.depth)
		state->depth = UNKNOWN_DEPTH;
	if (old.pointer_depth != other.pointer_depth)
		state->pointer_depth = UNKNOWN_DEPTH;
	state->has_record &= other.has_record;
	return old.depth != state->depth || old.pointer_depth != state->pointer_depth ||
	       old.has_record != state->has_record;
}

/* What direct jumps have shown stands, since the later phase starts in padding too. */
static void reach(struct frame_flow *flow, u64 offset, struct flow_state state)
{
	if (offset < flow->size &&
	    (!flow->states[offset].phase || flow->states[offset].phase == flow->phase) &&
	    merge(&flow->states[offset], state, flow->phase))
		vec_push(&flow->waiting, (u32)offset);
}

/* Of the place that an effect names; UNKNOWN_DEPTH unless that is in the frame. */
static s32 depth_of(const struct frame_flow *flow, struct flow_state state,
		    const struct effect *effect)
{
	const struct unwind_abi *abi = flow->arch->abi;
	s64 base = effect->base == abi->stack_pointer                       ? state.depth
		   : effect->base == abi->frame_pointer && state.has_record ? flow->arch->word_size
									    : UNKNOWN_DEPTH;
	s64 depth = base - effect->offset;

	return effect->kind == EFFECT_CLOBBER || base < 0 || depth < 0 || depth > DEEPEST_FRAME
		       ? UNKNOWN_DEPTH
		       : (s32)depth;
}

static void apply(struct frame_flow *flow, struct flow_state *state, const struct effect *effect)
{
	const struct unwind_abi *abi = flow->arch->abi;
	const s32 depth = depth_of(flow, *state, effect);

	if (effect->index == abi->stack_pointer) {
		if (effect->kind != EFFECT_STORE)
			state->depth = effect->kind == EFFECT_SET ? depth : UNKNOWN_DEPTH;
	} else if (effect->index != abi->frame_pointer) {
		flow->changed_registers |= BIT(effect->index);
	} else if (effect->kind == EFFECT_STORE) {
		state->pointer_depth = state->pointer_depth ?: depth;
	} else {
		state->has_record = effect->kind == EFFECT_SET && depth == flow->arch->word_size &&
				    depth == state->pointer_depth;
		if (effect->kind == EFFECT_LOAD && depth > 0 && depth == state->pointer_depth)
			state->pointer_depth = 0;
		else if (!state->pointer_depth)
			state->pointer_depth = UNKNOWN_DEPTH;
	}
}

static struct instruction decode_at(const struct frame_flow *flow, u64 offset)
{
	struct code_position at = tables_code(flow->tables, flow->start + offset);
	struct instruction instruction = { 0 };

	flow->arch->abi->decode(&at, &instruction);
	return instruction;
}

static void step(struct frame_flow *flow, u32 offset)
{
	const struct instruction next = decode_at(flow, offset);
	struct flow_state state = flow->states[offset];

	flow->states[offset].call_size = next.flow == FLOW_CALL ? next.size : 0;
	if (next.flow == FLOW_RETURN)
		return;
	array_for_each(effect, next.effects, next.effect_count)
		apply(flow, &state, effect);
	if (next.flow == FLOW_JUMP)
		reach(flow, next.target - flow->start, state);
	/* Without a frame it may as well be a tail call. */
	if (next.flow == FLOW_COMPUTED_JUMP && (state.depth > 0 || state.has_record))
		merge(&flow->at_switch, state, 1);
	if (next.flow == FLOW_NEXT || next.flow == FLOW_CALL || next.is_conditional)
		reach(flow, offset + next.size, state);
}

static void settle(struct frame_flow *flow)
{
	while (flow->waiting.count)
		step(flow, flow->waiting.items[--flow->waiting.count]);
}

/* Code that no direct jump reaches is taken for the cases of a switch. */
static void follow_all(struct frame_flow *flow)
{
	flow->phase = 1;
	reach(flow, 0, (struct flow_state){ 0 });
	settle(flow);
	flow->phase = 2;
	for (u64 offset = 0; offset < flow->size;) {
		const struct instruction next = decode_at(flow, offset);

		if (flow->at_switch.phase && !flow->states[offset].phase) {
			reach(flow, offset, flow->at_switch);
			settle(flow);
		}
		flow->is_contradicted |= next.flow == FLOW_RETURN && flow->states[offset].depth > 0;
		offset += MAX(next.size, 1);
	}
}

/* A return address has the frame of the call before it. */
static struct flow_state state_at(const struct frame_flow *flow, u64 offset, bool is_return)
{
	for (u64 back = 1; is_return && back <= MIN(offset, CALL_WINDOW); back++)
		if (flow->states[offset - back].call_size == back)
			return flow->states[offset - back];
	return is_return ? (struct flow_state){ 0 } : flow->states[offset];
}

bool frame_flow_row(struct unwind_tables *tables, const struct arch *arch,
		    const struct function_bounds *function, u64 address, bool is_return,
		    struct cfi_row *row)
{
	const struct unwind_abi *abi = arch->abi;
	const s32 word = arch->word_size;
	struct frame_flow flow = { tables, arch, function->start, function->end - function->start };

	if (flow.size > LARGEST_FUNCTION || is_cold_part(function))
		return false;
	flow.states = xcalloc((size_t)flow.size, sizeof(*flow.states));
	follow_all(&flow);

	const struct flow_state state = state_at(&flow, address - flow.start, is_return);

	free(flow.states);
	vec_free(&flow.waiting);
	if (!state.phase || (!state.has_record && (state.depth < 0 || flow.is_contradicted)))
		return false;
	*row = (struct cfi_row){
		.cfa = { .kind = RULE_REGISTER,
			 .base = state.has_record ? abi->frame_pointer : abi->stack_pointer,
			 .offset = word + (state.has_record ? word : state.depth) },
		.return_register = abi->program_counter,
	};
	for (u64 left = flow.changed_registers; left; left &= left - 1)
		cfi_row_set(row, (u8)__builtin_ctzll(left),
			    (struct register_rule){ .kind = RULE_UNDEFINED });
	cfi_row_set(row, abi->program_counter,
		    (struct register_rule){ .kind = RULE_AT_CFA, .offset = -word });
	if (state.pointer_depth)
		cfi_row_set(row, abi->frame_pointer,
			    (struct register_rule){
				    .kind = state.pointer_depth > 0 ? RULE_AT_CFA : RULE_UNDEFINED,
				    .offset = -word - state.pointer_depth });
	return true;
}
