#include "unwind/trace.h"

#include "unwind/frame_flow.h"

#define MAX_INSTRUCTIONS 2048
#define MAX_EPILOGUE_INSTRUCTIONS 16
#define MAX_WAITING_PATHS 32
#define MAX_SLOTS 32
#define VISITED_SLOTS 512
#define THUNK_CALL_SIZE 5
#define FAR_JUMP (8 * KIB)
#define MAX_OFFSET (1 << 28)
/* How far back a prologue is sought without a symbol, and how many steps a frame is built in. */
#define LONGEST_NAMELESS_FUNCTION (16 * KIB)
#define MAX_FRAME_STEPS 3
/* The base of a constant, which is RULE_UNDEFINED to all but addition. */
#define CONSTANT NO_REGISTER

/* In terms of the state at the start: RULE_REGISTER, RULE_AT_REGISTER or RULE_UNDEFINED. */
struct symbolic_value {
	u8 kind, base;
	s32 offset;
};

/* A register that was saved on the way. */
struct stack_slot {
	struct symbolic_value address, value;
};

struct code_path {
	u64 address;
	const struct function_bounds *function; /* the one that it is in, or NULL */
	unsigned calls;                         /* how many it takes to have returned */
	struct symbolic_value stack_at_call;    /* the highest at any of them */
	u64 literal;                            /* the nearest data ahead that it has read, or 0 */
	u8 conditional_left;
	bool skipped_stack_change; /* in the run of conditional instructions that it is in */
	u8 frame_register;         /* that took the stack pointer in the prologue, if not 0 */
	bool jumped_far, may_have_strayed; /* see has_frame_for_calls() */
	u8 slot_count;
	struct symbolic_value registers[MAX_REGISTERS];
	struct stack_slot slots[MAX_SLOTS];
};

struct tracer {
	struct unwind_tables *tables;
	const struct arch *arch;
	const struct unwind_abi *abi;
	bool thumb;
	bool is_endless; /* as far as has been seen */
	struct cfi_row *row;
	u64 goal;            /* if not 0, the search is for this address and not for a return */
	bool goal_is_return; /* so it counts only if reached through the call before it */
	struct code_path *at_goal;
	/* These three are of the path that gave the row. */
	bool passed_call, may_have_strayed;
	struct symbolic_value stack_at_call;
	bool has_whole_frame; /* at the start: it is, or leads to, a call with nothing to prepare */
	/* If set, the search is from a prologue, and this takes the path as it makes a call. */
	struct code_path *at_first_call;
	bool met_switch, ran_out; /* so there is code that the search has not seen */
};

struct trace_search {
	struct code_path waiting[MAX_WAITING_PATHS];
	unsigned waiting_count, instructions_left;
	u32 visited[VISITED_SLOTS]; /* jump targets; a collision only costs time */
};

static const struct symbolic_value unknown = { .kind = RULE_UNDEFINED };

static bool same_symbol(struct symbolic_value left, struct symbolic_value right)
{
	return left.kind == right.kind && left.base == right.base && left.offset == right.offset;
}

static struct symbolic_value first_value(u8 index)
{
	return (struct symbolic_value){ RULE_REGISTER, index, 0 };
}

static bool is_constant(struct symbolic_value symbol)
{
	return WITH_DELAY_SLOTS && symbol.base == CONSTANT;
}

static struct symbolic_value plus(struct symbolic_value symbol, s32 offset)
{
	s64 sum = (s64)symbol.offset + offset;

	if (offset &&
	    ((symbol.kind != RULE_REGISTER && !is_constant(symbol)) || llabs(sum) > MAX_OFFSET))
		return unknown;
	symbol.offset = (s32)sum;
	return symbol;
}

static struct symbolic_value load(const struct code_path *path, struct symbolic_value address)
{
	if (address.kind != RULE_REGISTER)
		return unknown;
	for (u8 i = 0; i < path->slot_count; i++) {
		if (same_symbol(path->slots[i].address, address))
			return path->slots[i].value;
	}
	address.kind = RULE_AT_REGISTER;
	return address;
}

/* Saves come first in a function, so what no longer fits is a spill and can be left out. */
static void store(struct code_path *path, struct symbolic_value address,
		  struct symbolic_value value)
{
	u8 i = 0;

	while (i < path->slot_count && !same_symbol(path->slots[i].address, address))
		i++;
	if (i == MAX_SLOTS || address.kind != RULE_REGISTER)
		return;
	path->slots[i] = (struct stack_slot){ address, value };
	path->slot_count = MAX(path->slot_count, i + 1);
}

/* Frames too large for one instruction's constant are built from one in a register. */
static struct symbolic_value compute(const struct code_path *path, const struct effect *effect)
{
	const struct symbolic_value zero = { RULE_UNDEFINED, CONSTANT, 0 };
	struct symbolic_value left = path->registers[effect->base];
	struct symbolic_value right = path->registers[effect->other];

	if (effect->kind == EFFECT_CONSTANT)
		return plus(zero, effect->offset);
	if (is_constant(right))
		return plus(left, effect->offset * right.offset);
	return is_constant(left) && effect->offset > 0 ? plus(right, left.offset) : unknown;
}

static void note_frame_register(const struct tracer *tracer, struct code_path *path,
				const struct effect *effect)
{
	if (effect->kind == EFFECT_STORE)
		return;
	if (effect->index == path->frame_register)
		path->frame_register = 0;
	if (effect->kind == EFFECT_SET && effect->base == tracer->abi->stack_pointer &&
	    effect->index == tracer->abi->frame_pointer && !effect->offset && !path->calls)
		path->frame_register = effect->index;
}

static void apply_effects(const struct tracer *tracer, struct code_path *path,
			  const struct instruction *instruction)
{
	for (u8 i = 0; i < instruction->effect_count; i++) {
		const struct effect *effect = &instruction->effects[i];
		struct symbolic_value *changed = &path->registers[effect->index];
		struct symbolic_value sum = plus(path->registers[effect->base], effect->offset);
		/* Only the stack pointer is sure to point at the stack. */
		struct symbolic_value slot =
			effect->base == tracer->abi->stack_pointer ? sum : unknown;

		if (effect->kind == EFFECT_STORE)
			store(path, slot, *changed);
		else if (effect->kind == EFFECT_LOAD)
			*changed = load(path, slot);
		else if (WITH_DELAY_SLOTS && effect->kind >= EFFECT_CONSTANT)
			*changed = compute(path, effect);
		else
			*changed = effect->kind == EFFECT_SET ? sum : unknown;
		if (WITH_DELAY_SLOTS && tracer->at_first_call)
			note_frame_register(tracer, path, effect);
	}
}

static bool moves_stack(const struct tracer *tracer, const struct instruction *instruction)
{
	for (u8 i = 0; i < instruction->effect_count; i++) {
		if (instruction->effects[i].kind != EFFECT_STORE &&
		    instruction->effects[i].index == tracer->abi->stack_pointer)
			return true;
	}
	return false;
}

static bool opens_frame(const struct tracer *tracer, const struct instruction *instruction)
{
	array_for_each(effect, instruction->effects, instruction->effect_count)
		if (effect->kind == EFFECT_SET && effect->index == tracer->abi->stack_pointer &&
		    effect->base == effect->index && effect->offset < 0)
			return true;
	return false;
}

static void pass_call(const struct tracer *tracer, struct code_path *path)
{
	struct symbolic_value stack = path->registers[tracer->abi->stack_pointer];

	path->may_have_strayed |=
		path->jumped_far || (path->calls && !same_symbol(stack, path->stack_at_call));
	if (!path->calls++ || stack.base != path->stack_at_call.base ||
	    stack.offset > path->stack_at_call.offset)
		path->stack_at_call = stack;
	if (tracer->abi->link_register != NO_REGISTER)
		path->registers[tracer->abi->link_register] = unknown;
	for (u32 left = tracer->arch->scratch_registers; left; left &= left - 1)
		path->registers[__builtin_ctz(left)] = unknown;
}

/*
 * A call that never returns is followed by another function, whose return looks like ours. That
 * one seems to need no frame across the call, which no function that makes a call can do without.
 */
static bool ran_into_other_function(const struct tracer *tracer, const struct code_path *path)
{
	struct symbolic_value stack = path->registers[tracer->abi->stack_pointer];

	/* On x86 it can, and is_borne_out() has a better test. */
	return tracer->abi->link_register != NO_REGISTER && path->calls &&
	       stack.kind == RULE_REGISTER && path->stack_at_call.kind == RULE_REGISTER &&
	       stack.base == path->stack_at_call.base && stack.offset <= path->stack_at_call.offset;
}

static struct register_rule rule_of(struct symbolic_value symbol)
{
	if (is_constant(symbol))
		symbol = unknown;
	return (struct register_rule){ .kind = symbol.kind,
				       .base = symbol.base,
				       .offset = symbol.offset };
}

/* Where the path has saved the return address that it started with; or NULL. */
static const struct stack_slot *link_slot(const struct tracer *tracer, const struct code_path *path)
{
	array_for_each(slot, path->slots, path->slot_count)
		if (same_symbol(slot->value, first_value(tracer->abi->link_register)))
			return slot;
	return NULL;
}

/*
 * A prologue may set the frame pointer before it saves the return address. The save then goes
 * through one register and the load through the other, and nothing ahead shows that the two are
 * equal.
 */
static bool loads_own_save(const struct tracer *tracer, const struct code_path *path,
			   struct symbolic_value target)
{
	if (!WITH_DELAY_SLOTS || tracer->abi->link_register == NO_REGISTER ||
	    target.kind != RULE_AT_REGISTER || target.base != tracer->abi->frame_pointer)
		return false;

	const struct stack_slot *saved = link_slot(tracer, path);

	return saved && saved->address.offset == target.offset;
}

/* Makes the row of a path that returns to `target`, unless that makes no sense. */
static bool conclude(struct tracer *tracer, struct code_path *path, struct symbolic_value target)
{
	const struct unwind_abi *abi = tracer->abi;
	struct symbolic_value stack = path->registers[abi->stack_pointer];
	struct cfi_row *row = tracer->row;

	if (stack.kind == RULE_UNDEFINED || target.kind == RULE_UNDEFINED ||
	    (target.kind == RULE_REGISTER && target.offset) ||
	    (stack.base == abi->stack_pointer && stack.offset < 0) ||
	    ran_into_other_function(tracer, path))
		return false;
	if (loads_own_save(tracer, path, target))
		target = first_value(abi->link_register);
	tracer->passed_call = path->calls;
	tracer->stack_at_call = path->stack_at_call;
	tracer->may_have_strayed = path->may_have_strayed;
	row->cfa = rule_of(stack);
	row->return_register =
		abi->link_register == NO_REGISTER ? abi->program_counter : abi->link_register;
	row->is_signal_frame = false;
	row->described = 0;
	path->registers[abi->stack_pointer] = first_value(abi->stack_pointer);
	path->registers[abi->program_counter] = first_value(abi->program_counter);
	path->registers[row->return_register] = target;
	for (u8 index = 0; index < MAX_REGISTERS; index++) {
		if (!same_symbol(path->registers[index], first_value(index)) &&
		    !(tracer->arch->scratch_registers & BIT(index)))
			cfi_row_set(row, index, rule_of(path->registers[index]));
	}
	return true;
}

static struct symbolic_value evaluate(const struct code_path *path, struct register_rule rule)
{
	struct symbolic_value sum = plus(path->registers[rule.base], rule.offset);

	return rule.kind == RULE_AT_REGISTER ? load(path, sum) : sum;
}

/* The frame is whole at a call, so from there EXIDX leads to the caller. */
static bool conclude_by_exidx(struct tracer *tracer, const struct code_path *path,
			      const struct cfi_row *exidx)
{
	struct code_path caller = *path;

	for (u64 left = exidx->described; left; left &= left - 1) {
		int index = __builtin_ctzll(left);

		caller.registers[index] = evaluate(path, exidx->registers[index]);
	}
	caller.registers[tracer->abi->stack_pointer] = evaluate(path, exidx->cfa);
	return conclude(tracer, &caller, caller.registers[exidx->return_register]);
}

static bool conclude_tail_call(struct tracer *tracer, struct code_path *path)
{
	const struct unwind_abi *abi = tracer->abi;

	if (abi->link_register != NO_REGISTER)
		return conclude(tracer, path, path->registers[abi->link_register]);

	struct symbolic_value *stack = &path->registers[abi->stack_pointer];
	struct symbolic_value target = load(path, *stack);

	*stack = plus(*stack, tracer->arch->word_size);
	return conclude(tracer, path, target);
}

/* For an instruction that leaves the function, or may. */
static bool conclude_at_exit(struct tracer *tracer, struct code_path *path,
			     const struct instruction *instruction)
{
	u8 link = tracer->abi->link_register;

	if (instruction->flow == FLOW_RETURN)
		return conclude(tracer, path, path->registers[instruction->through]);
	/* No switch comes right after the return address was fetched back and its frame freed. */
	if (instruction->flow == FLOW_COMPUTED_JUMP && link != NO_REGISTER) {
		struct symbolic_value saved = path->registers[link];
		struct symbolic_value stack = path->registers[tracer->abi->stack_pointer];

		return saved.kind == RULE_AT_REGISTER && stack.kind == RULE_REGISTER &&
		       saved.base == stack.base && saved.offset < stack.offset &&
		       conclude_tail_call(tracer, path);
	}
	return instruction->flow == FLOW_TAIL_CALL && conclude_tail_call(tracer, path);
}

/* Decodes the next instruction and moves past it. */
static void fetch(const struct tracer *tracer, struct code_path *path,
		  struct instruction *instruction)
{
	struct code_position at = tables_code(tracer->tables, path->address);

	at.thumb = tracer->thumb;
	memset(instruction, 0, offsetof(struct instruction, effects));
	tracer->abi->decode(&at, instruction);
	/* Data or another function follows many a call that does not return. */
	if (path->literal - path->address < instruction->size ||
	    (path->function && path->address >= path->function->end))
		instruction->flow = FLOW_UNKNOWN;
	if (instruction->literal &&
	    (path->literal < path->address || instruction->literal < path->literal))
		path->literal = instruction->literal;
	path->address += instruction->size;
	if (path->conditional_left) {
		path->conditional_left--;
		instruction->is_conditional = true;
	}
	if (instruction->conditional_followers)
		path->conditional_left = instruction->conditional_followers;
}

static bool visit(struct trace_search *search, u64 address)
{
	u32 *seen = &search->visited[address / 2 % VISITED_SLOTS];
	bool is_new = *seen != (u32)address;

	*seen = (u32)address;
	return is_new;
}

static void postpone(struct trace_search *search, const struct code_path *path)
{
	if (search->waiting_count < MAX_WAITING_PATHS)
		search->waiting[search->waiting_count++] = *path;
}

static void start_path(struct code_path *path, u64 address)
{
	memset(path, 0, offsetof(struct code_path, registers));
	path->address = address;
	for (u8 index = 0; index < MAX_REGISTERS; index++)
		path->registers[index] = first_value(index);
}

/* i386 code learns its address by calling two instructions, often before it has a frame. */
static bool calls_thunk(const struct tracer *tracer, const struct instruction *call)
{
	struct instruction first, second;
	struct code_path thunk;

	if (call->flow != FLOW_CALL || !call->target)
		return false;
	start_path(&thunk, call->target);
	fetch(tracer, &thunk, &first);
	fetch(tracer, &thunk, &second);
	return first.flow == FLOW_NEXT && second.flow == FLOW_RETURN;
}

static bool follows_thunk_call(const struct tracer *tracer, u64 address)
{
	struct instruction call;
	struct code_path path;

	start_path(&path, address - THUNK_CALL_SIZE);
	fetch(tracer, &path, &call);
	return path.address == address && calls_thunk(tracer, &call);
}

static const struct function_bounds *function_at(const struct tracer *tracer, u64 address)
{
	return bounds_at(&tracer->tables->bounds, tracer->tables->binary, address);
}

/* False for a jump that is never taken: compilers aim those at whatever follows the function. */
static bool jump(const struct tracer *tracer, struct code_path *path, u64 target)
{
	const struct function_bounds *from = path->function;

	path->jumped_far |= target - path->address + FAR_JUMP > 2 * FAR_JUMP;
	path->may_have_strayed |=
		path->calls && path->jumped_far &&
		same_symbol(path->registers[tracer->abi->stack_pointer], path->stack_at_call);
	path->address = target;
	if (from && target >= from->start && target < from->end)
		return true;

	const struct function_bounds *to = path->function = function_at(tracer, target);

	if (from && to && are_parts_of_one_function(from, to))
		return true;
	if (tracer->goal || (to && is_cold_part(to) && from))
		return false;
	/* Nor is a jump into another function's middle, if it may be data that follows a call. */
	if (path->calls && to && target != to->start && from)
		return false;
	/* A tail call, or assembly code that shares its end with another function. */
	return !from ||
	       (target != from->end && (to || tables_stub_section(tracer->tables, target) ||
					!binary_symbol_file(tracer->tables->binary)));
}

/* The call's delay slot has been carried out. */
static void note_call(struct tracer *tracer, const struct code_path *path)
{
	const u8 stack_pointer = tracer->abi->stack_pointer;

	if (path->calls)
		return;
	if (tracer->at_first_call && !tracer->at_first_call->address)
		*tracer->at_first_call = *path;
	if (!tracer->goal && !link_slot(tracer, path))
		tracer->has_whole_frame |=
			same_symbol(path->registers[stack_pointer], first_value(stack_pointer));
}

/* Carries out an instruction that ends a straight run of code. True if that gave the row. */
static bool take(struct tracer *tracer, struct trace_search *search, struct code_path *path,
		 const struct instruction *instruction)
{
	struct cfi_row exidx;

	apply_effects(tracer, path, instruction);
	path->conditional_left = 0;
	if (instruction->flow == FLOW_JUMP) {
		if (!jump(tracer, path, instruction->target))
			tracer->is_endless = false;
		else if (visit(search, path->address))
			postpone(search, path);
		return false;
	}
	tracer->is_endless = false;
	tracer->met_switch |= instruction->flow == FLOW_COMPUTED_JUMP;
	if (instruction->flow != FLOW_CALL)
		return !tracer->goal && conclude_at_exit(tracer, path, instruction);
	/* If it did not describe an earlier call, the path has strayed into another function. */
	if (!tracer->goal && tables_exidx_row(tracer->tables, path->address - 1, &exidx))
		return !path->calls && conclude_by_exidx(tracer, path, &exidx);
	if (WITH_DELAY_SLOTS && tracer->arch->traces_prologues)
		note_call(tracer, path);
	if (!calls_thunk(tracer, instruction))
		pass_call(tracer, path);
	if (visit(search, path->address))
		postpone(search, path);
	return false;
}

/* After a call that does not return, a path from one prologue runs into the next. */
static bool starts_other_function(const struct tracer *tracer, const struct code_path *path,
				  const struct instruction *instruction)
{
	return WITH_DELAY_SLOTS && tracer->at_first_call && path->calls && !path->frame_register &&
	       opens_frame(tracer, instruction);
}

/* Goes straight on as if every condition were false, and leaves the other ways waiting. */
static bool follow(struct tracer *tracer, struct trace_search *search, struct code_path *path)
{
	struct instruction instruction;

	for (; search->instructions_left; search->instructions_left--) {
		u64 address = path->address;

		fetch(tracer, path, &instruction);
		if (tracer->goal &&
		    tracer->goal == (tracer->goal_is_return ? path->address : address)) {
			if (tracer->goal_is_return && instruction.delay_slot_size)
				apply_effects(tracer, path, &instruction);
			*tracer->at_goal = *path;
			return true;
		}
		if (starts_other_function(tracer, path, &instruction))
			return false;

		bool moves = moves_stack(tracer, &instruction);

		tracer->is_endless &= !moves;
		if (!instruction.is_conditional) {
			path->skipped_stack_change = false;
			if (instruction.flow != FLOW_NEXT) {
				search->instructions_left--;
				return take(tracer, search, path, &instruction);
			}
			apply_effects(tracer, path, &instruction);
		} else if (instruction.flow == FLOW_NEXT) {
			path->skipped_stack_change |= moves;
		} else if (!path->skipped_stack_change) {
			struct code_path other = *path;

			if (take(tracer, search, &other, &instruction))
				return true;
			if (instruction.has_sure_effects)
				apply_effects(tracer, path, &instruction);
		}
	}
	return false;
}

/* Paths with fewer calls go first, since a call might not return. */
static struct code_path next_path(struct trace_search *search)
{
	unsigned best = search->waiting_count - 1;

	for (unsigned i = best; i--;) {
		if (search->waiting[i].calls < search->waiting[best].calls)
			best = i;
	}

	struct code_path path = search->waiting[best];

	if (best != --search->waiting_count)
		search->waiting[best] = search->waiting[search->waiting_count];
	return path;
}

static bool search_from(struct tracer *tracer, const struct code_path *start)
{
	struct trace_search search; /* its waiting paths are too large to clear */

	memset(search.visited, 0, sizeof(search.visited));
	search.instructions_left = MAX_INSTRUCTIONS;
	search.waiting_count = 1;
	search.waiting[0] = *start;
	while (search.waiting_count && search.instructions_left) {
		struct code_path path = next_path(&search);

		if (follow(tracer, &search, &path))
			return true;
	}
	tracer->ran_out = !search.instructions_left;
	return false;
}

/*
 * Without symbols: a path that strays past a call into another function's start finds no frame at
 * that call but the return address, and one that strays into a cold part soon jumps far away.
 * A call after a far jump, or with another frame, may be in another function and lead astray too.
 */
static bool has_frame_for_calls(const struct tracer *tracer)
{
	const u8 alignment = tracer->abi->call_alignment;
	struct register_rule cfa = tracer->row->cfa;
	struct symbolic_value stack = tracer->stack_at_call;

	return alignment && !tracer->may_have_strayed && cfa.kind == RULE_REGISTER &&
	       stack.kind == RULE_REGISTER &&
	       (cfa.base == stack.base
			? cfa.offset > stack.offset && (cfa.offset - stack.offset) % alignment == 0
			: cfa.base == tracer->abi->frame_pointer);
}

/*
 * A path that went on after a call, which might not return, must agree with a path from the
 * function's start. On x86, where any code can seem to return, a symbol must give such a path.
 */
static bool is_borne_out(struct tracer *tracer, const struct code_path *start, bool is_return)
{
	const struct function_bounds *function = start->function;
	const bool has_link = tracer->abi->link_register != NO_REGISTER;
	struct register_rule cfa = tracer->row->cfa;
	struct code_path entry, at_goal;

	if (!tracer->passed_call)
		return true;
	if (!function)
		return has_link || has_frame_for_calls(tracer);
	if (is_cold_part(function))
		return has_link;
	if (cfa.base != tracer->abi->stack_pointer)
		return true;
	start_path(&entry, function->start);
	entry.function = function;
	tracer->at_goal = &at_goal;
	tracer->goal = start->address;
	tracer->goal_is_return = is_return;
	if (!search_from(tracer, &entry))
		return has_link;

	struct symbolic_value stack = at_goal.registers[tracer->abi->stack_pointer];

	if (cfa.kind != RULE_REGISTER || stack.kind != RULE_REGISTER || stack.base != cfa.base)
		return has_link;
	return stack.offset + cfa.offset == (has_link ? 0 : tracer->arch->word_size);
}

/* The row that undoes what a path has done since the start of its function. */
static bool conclude_from_prologue(struct tracer *tracer, const struct code_path *path,
				   bool needs_saved_link)
{
	const struct unwind_abi *abi = tracer->abi;
	const u8 base = path->frame_register ?: abi->stack_pointer, link = abi->link_register;
	const struct symbolic_value anchor = path->registers[base];
	struct cfi_row *row = tracer->row;

	if (anchor.kind != RULE_REGISTER || anchor.base != abi->stack_pointer ||
	    anchor.offset > 0 ||
	    (!link_slot(tracer, path) &&
	     (needs_saved_link || !same_symbol(path->registers[link], first_value(link)))))
		return false;
	*row = (struct cfi_row){
		.cfa = { .kind = RULE_REGISTER, .base = base, .offset = -anchor.offset },
		.return_register = link,
	};
	for (u8 index = 0; index < MAX_REGISTERS; index++)
		if (index != abi->stack_pointer &&
		    !(tracer->arch->scratch_registers & BIT(index)) &&
		    !same_symbol(path->registers[index], first_value(index)))
			cfi_row_set(row, index, rule_of(unknown));
	array_for_each(slot, path->slots, path->slot_count)
		if (same_symbol(slot->value, first_value(slot->value.base)) &&
		    slot->value.base != abi->stack_pointer &&
		    !(tracer->arch->scratch_registers & BIT(slot->value.base)) &&
		    slot->address.base == abi->stack_pointer && slot->address.offset < 0)
			cfi_row_set(row, slot->value.base,
				    (struct register_rule){ .kind = RULE_AT_CFA,
							    .offset = slot->address.offset });
	return true;
}

/*
 * Follows the code from `entry` to the goal. A function has the same frame at all its calls, so if
 * `may_skip` and a switch hides the way, any call will do for a goal that has the whole frame.
 */
static bool trace_from_entry(struct tracer *tracer, u64 entry,
			     const struct function_bounds *function, bool may_skip)
{
	struct code_path path, at_goal, at_first_call;
	const bool has_whole_frame = tracer->has_whole_frame;
	bool is_found;

	start_path(&path, entry);
	path.function = function;
	at_first_call.address = 0;
	tracer->at_goal = &at_goal;
	tracer->at_first_call = &at_first_call;
	tracer->met_switch = false;
	if (search_from(tracer, &path))
		/* Without a symbol, the goal may lie in a frameless function after a last call. */
		is_found = (function || has_whole_frame || !at_goal.calls) &&
			   conclude_from_prologue(tracer, &at_goal, has_whole_frame || !function);
	else
		is_found = may_skip && has_whole_frame && at_first_call.address &&
			   (tracer->met_switch || tracer->ran_out) &&
			   conclude_from_prologue(tracer, &at_first_call, true);
	tracer->at_goal = tracer->at_first_call = NULL;
	return is_found;
}

static bool opens_frame_at(const struct tracer *tracer, u64 address, u8 *size)
{
	struct instruction instruction;
	struct code_path path;

	path.address = address;
	path.function = NULL;
	path.literal = path.conditional_left = 0;
	fetch(tracer, &path, &instruction);
	*size = instruction.size;
	return opens_frame(tracer, &instruction);
}

/* Without a symbol, the nearest instructions that open a frame are tried as the function's start.
 */
static bool trace_prologue(struct tracer *tracer, const struct code_path *start, bool is_return)
{
	const u64 goal = start->address, step = tracer->thumb ? 2 : 4;
	const struct function_bounds *function = start->function;
	unsigned tried = 0;
	u8 size;

	tracer->goal = goal;
	tracer->goal_is_return = is_return;
	tracer->has_whole_frame |= is_return;
	if (function)
		return !is_cold_part(function) &&
		       trace_from_entry(tracer, function->start, function, true);
	for (u64 entry = goal - step; goal - entry < LONGEST_NAMELESS_FUNCTION &&
				      tried < MAX_FRAME_STEPS && !function_at(tracer, entry);
	     entry -= step) {
		if (!opens_frame_at(tracer, entry, &size))
			continue;
		/* It may be a delay slot, or the second half of an instruction. */
		if (opens_frame_at(tracer, entry - step, &size) && size > step)
			entry -= step;
		if (trace_from_entry(tracer, entry, NULL, !tried++))
			return true;
	}
	return false;
}

enum trace_result trace_function(struct unwind_tables *tables, const struct arch *arch,
				 const struct code_position *start, bool is_return,
				 struct cfi_row *row)
{
	struct tracer tracer = { tables, arch, arch->abi, start->thumb, true, row };
	struct code_path path;

	if (!arch->abi->decode)
		return TRACE_LOST;
	start_path(&path, start->address);
	path.function = function_at(&tracer, start->address - is_return);
	if (is_return && !follows_thunk_call(&tracer, start->address))
		pass_call(&tracer, &path);

	bool returns = search_from(&tracer, &path);

	if (returns && is_borne_out(&tracer, &path, is_return))
		return TRACE_FOUND;
	if (WITH_DELAY_SLOTS && arch->traces_prologues)
		return trace_prologue(&tracer, &path, is_return) ? TRACE_FOUND : TRACE_LOST;
	if (arch->abi->link_register == NO_REGISTER && path.function &&
	    frame_flow_row(tables, arch, path.function, start->address, is_return, row))
		return TRACE_FOUND;
	return !returns && tracer.is_endless ? TRACE_ENDLESS : TRACE_LOST;
}

bool trace_sees_stack_move(struct unwind_tables *tables, const struct arch *arch, bool thumb,
			   struct function_range range)
{
	struct tracer tracer = { tables, arch, arch->abi, thumb };
	struct instruction instruction;
	struct code_path path;

	start_path(&path, range.start);
	for (unsigned i = 0; arch->abi->decode && i < MAX_INSTRUCTIONS && path.address < range.end;
	     i++) {
		fetch(&tracer, &path, &instruction);
		if (instruction.flow == FLOW_UNKNOWN ||
		    ((instruction.flow == FLOW_NEXT || instruction.delay_slot_size) &&
		     moves_stack(&tracer, &instruction)))
			return true;
	}
	return path.address < range.end;
}

u64 trace_unprepared_call(struct unwind_tables *tables, const struct arch *arch, bool thumb,
			  struct function_range range)
{
	struct tracer tracer = { tables, arch, arch->abi, thumb };
	const u8 link = arch->abi->link_register;
	struct instruction instruction;
	struct code_path path;

	if (!arch->abi->decode || link == NO_REGISTER)
		return 0;
	start_path(&path, range.start);
	for (unsigned i = 0; i < MAX_INSTRUCTIONS && path.address < range.end; i++) {
		fetch(&tracer, &path, &instruction);
		if (instruction.flow == FLOW_CALL)
			return path.address - instruction.size;
		if (instruction.flow == FLOW_UNKNOWN || instruction.flow == FLOW_RETURN)
			break;
		for (u8 each = 0; each < instruction.effect_count; each++)
			if (instruction.effects[each].index == link ||
			    instruction.effects[each].base == link)
				return 0;
	}
	return 0;
}

bool trace_epilogue(struct unwind_tables *tables, const struct arch *arch,
		    const struct code_position *start, struct cfi_row *row)
{
	struct tracer tracer = { tables, arch, arch->abi, start->thumb, false, row };
	struct instruction instruction;
	struct code_path path;

	start_path(&path, start->address);
	for (unsigned i = 0; arch->abi->decode && i < MAX_EPILOGUE_INSTRUCTIONS; i++) {
		fetch(&tracer, &path, &instruction);
		if (instruction.is_conditional)
			return false;
		apply_effects(&tracer, &path, &instruction);
		if (instruction.flow != FLOW_NEXT)
			return instruction.flow == FLOW_RETURN &&
			       conclude_at_exit(&tracer, &path, &instruction);
	}
	return false;
}
