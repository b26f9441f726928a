#include "unwind/trace.h"

#define MAX_INSTRUCTIONS 2048
#define MAX_EPILOGUE_INSTRUCTIONS 16
#define MAX_WAITING_PATHS 32
#define MAX_SLOTS 32
#define VISITED_SLOTS 512
#define THUNK_CALL_SIZE 5
#define MAX_OFFSET (1 << 28)

/* In terms of the state at the start: RULE_REGISTER, RULE_AT_REGISTER or RULE_UNDEFINED. */
struct symbol {
	u8 kind, base;
	s32 offset;
};

/* A register that was saved on the way. */
struct slot {
	struct symbol address, value;
};

struct path {
	u64 address;
	unsigned calls;              /* how many it takes to have returned */
	struct symbol stack_at_call; /* the highest at any of them */
	u64 literal;                 /* the nearest data ahead that it has read, or 0 */
	u8 conditional_left;
	bool skipped_stack_change; /* in the run of conditional instructions that it is in */
	u8 slot_count;
	struct symbol registers[MAX_REGISTERS];
	struct slot slots[MAX_SLOTS];
};

struct tracer {
	struct unwind_tables *tables;
	const struct arch *arch;
	const struct unwind_abi *abi;
	bool thumb;
	bool is_endless; /* as far as has been seen */
	struct cfi_row *row;
};

struct search {
	struct path waiting[MAX_WAITING_PATHS];
	unsigned waiting_count, instructions_left;
	u32 visited[VISITED_SLOTS]; /* jump targets; a collision only costs time */
};

static const struct symbol unknown = { .kind = RULE_UNDEFINED };

static bool same_symbol(struct symbol left, struct symbol right)
{
	return left.kind == right.kind && left.base == right.base && left.offset == right.offset;
}

static struct symbol first_value(u8 index)
{
	return (struct symbol){ RULE_REGISTER, index, 0 };
}

static struct symbol plus(struct symbol symbol, s32 offset)
{
	s64 sum = (s64)symbol.offset + offset;

	if (offset && (symbol.kind != RULE_REGISTER || llabs(sum) > MAX_OFFSET))
		return unknown;
	symbol.offset = (s32)sum;
	return symbol;
}

static struct symbol load(const struct path *path, struct symbol address)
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
static void store(struct path *path, struct symbol address, struct symbol value)
{
	u8 i = 0;

	while (i < path->slot_count && !same_symbol(path->slots[i].address, address))
		i++;
	if (i == MAX_SLOTS || address.kind != RULE_REGISTER)
		return;
	path->slots[i] = (struct slot){ address, value };
	path->slot_count = MAX(path->slot_count, i + 1);
}

static void apply_effects(const struct tracer *tracer, struct path *path,
			  const struct instruction *instruction)
{
	for (u8 i = 0; i < instruction->effect_count; i++) {
		const struct effect *effect = &instruction->effects[i];
		struct symbol *changed = &path->registers[effect->index];
		struct symbol sum = plus(path->registers[effect->base], effect->offset);
		/* Only the stack pointer is sure to point at the stack. */
		struct symbol slot = effect->base == tracer->abi->stack_pointer ? sum : unknown;

		if (effect->kind == EFFECT_STORE)
			store(path, slot, *changed);
		else if (effect->kind == EFFECT_LOAD)
			*changed = load(path, slot);
		else
			*changed = effect->kind == EFFECT_SET ? sum : unknown;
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

static void pass_call(const struct tracer *tracer, struct path *path)
{
	struct symbol stack = path->registers[tracer->abi->stack_pointer];

	if (!path->calls++ || stack.base != path->stack_at_call.base ||
	    stack.offset > path->stack_at_call.offset)
		path->stack_at_call = stack;
	if (tracer->abi->link_register != NO_REGISTER)
		path->registers[tracer->abi->link_register] = unknown;
}

/*
 * A call that never returns is followed by another function, whose return looks like ours. That
 * one seems to need no frame across the call, which no function that makes a call can do without.
 */
static bool ran_into_other_function(const struct tracer *tracer, const struct path *path)
{
	struct symbol stack = path->registers[tracer->abi->stack_pointer];
	s32 least = tracer->abi->link_register == NO_REGISTER ? tracer->arch->word_size : 0;

	return path->calls && stack.kind == RULE_REGISTER &&
	       path->stack_at_call.kind == RULE_REGISTER &&
	       stack.base == path->stack_at_call.base &&
	       stack.offset - path->stack_at_call.offset <= least;
}

static struct register_rule rule_of(struct symbol symbol)
{
	return (struct register_rule){ .kind = symbol.kind,
				       .base = symbol.base,
				       .offset = symbol.offset };
}

/* Makes the row of a path that returns to `target`, unless that makes no sense. */
static bool conclude(const struct tracer *tracer, struct path *path, struct symbol target)
{
	const struct unwind_abi *abi = tracer->abi;
	struct symbol stack = path->registers[abi->stack_pointer];
	struct cfi_row *row = tracer->row;

	if (stack.kind == RULE_UNDEFINED || target.kind == RULE_UNDEFINED ||
	    (target.kind == RULE_REGISTER && target.offset) ||
	    (stack.base == abi->stack_pointer && stack.offset < 0) ||
	    ran_into_other_function(tracer, path))
		return false;
	row->cfa = rule_of(stack);
	row->return_register =
		abi->link_register == NO_REGISTER ? abi->program_counter : abi->link_register;
	row->is_signal_frame = false;
	row->described = 0;
	path->registers[abi->stack_pointer] = first_value(abi->stack_pointer);
	path->registers[abi->program_counter] = first_value(abi->program_counter);
	path->registers[row->return_register] = target;
	for (u8 index = 0; index < MAX_REGISTERS; index++) {
		if (!same_symbol(path->registers[index], first_value(index)))
			cfi_row_set(row, index, rule_of(path->registers[index]));
	}
	return true;
}

static struct symbol evaluate(const struct path *path, struct register_rule rule)
{
	struct symbol sum = plus(path->registers[rule.base], rule.offset);

	return rule.kind == RULE_AT_REGISTER ? load(path, sum) : sum;
}

/* The frame is whole at a call, so from there EXIDX leads to the caller. */
static bool conclude_by_exidx(const struct tracer *tracer, const struct path *path,
			      const struct cfi_row *exidx)
{
	struct path caller = *path;

	for (u64 left = exidx->described; left; left &= left - 1) {
		int index = __builtin_ctzll(left);

		caller.registers[index] = evaluate(path, exidx->registers[index]);
	}
	caller.registers[tracer->abi->stack_pointer] = evaluate(path, exidx->cfa);
	return conclude(tracer, &caller, caller.registers[exidx->return_register]);
}

static bool conclude_tail_call(const struct tracer *tracer, struct path *path)
{
	const struct unwind_abi *abi = tracer->abi;

	if (abi->link_register != NO_REGISTER)
		return conclude(tracer, path, path->registers[abi->link_register]);

	struct symbol *stack = &path->registers[abi->stack_pointer];
	struct symbol target = load(path, *stack);

	*stack = plus(*stack, tracer->arch->word_size);
	return conclude(tracer, path, target);
}

/* For an instruction that leaves the function, or may. */
static bool conclude_at_exit(const struct tracer *tracer, struct path *path,
			     const struct instruction *instruction)
{
	u8 link = tracer->abi->link_register;

	if (instruction->flow == FLOW_RETURN)
		return conclude(tracer, path, path->registers[instruction->through]);
	/* No switch comes right after the return address was fetched back and its frame freed. */
	if (instruction->flow == FLOW_COMPUTED_JUMP && link != NO_REGISTER) {
		struct symbol saved = path->registers[link];
		struct symbol stack = path->registers[tracer->abi->stack_pointer];

		return saved.kind == RULE_AT_REGISTER && stack.kind == RULE_REGISTER &&
		       saved.base == stack.base && saved.offset < stack.offset &&
		       conclude_tail_call(tracer, path);
	}
	return instruction->flow == FLOW_TAIL_CALL && conclude_tail_call(tracer, path);
}

/* Decodes the next instruction and moves past it. */
static void fetch(const struct tracer *tracer, struct path *path, struct instruction *instruction)
{
	struct code_position at = tables_code(tracer->tables, path->address);

	at.thumb = tracer->thumb;
	memset(instruction, 0, offsetof(struct instruction, effects));
	tracer->abi->decode(&at, instruction);
	/* Data follows many a call that does not return. */
	if (path->literal - path->address < instruction->size)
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

static bool visit(struct search *search, u64 address)
{
	u32 *seen = &search->visited[address / 2 % VISITED_SLOTS];
	bool is_new = *seen != (u32)address;

	*seen = (u32)address;
	return is_new;
}

static void postpone(struct search *search, const struct path *path)
{
	if (search->waiting_count < MAX_WAITING_PATHS)
		search->waiting[search->waiting_count++] = *path;
}

static void start_path(struct path *path, u64 address)
{
	memset(path, 0, offsetof(struct path, registers));
	path->address = address;
	for (u8 index = 0; index < MAX_REGISTERS; index++)
		path->registers[index] = first_value(index);
}

/* i386 code learns its address by calling two instructions, often before it has a frame. */
static bool calls_thunk(const struct tracer *tracer, const struct instruction *call)
{
	struct instruction first, second;
	struct path thunk;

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
	struct path path;

	start_path(&path, address - THUNK_CALL_SIZE);
	fetch(tracer, &path, &call);
	return path.address == address && calls_thunk(tracer, &call);
}

/* Carries out an instruction that ends a straight run of code. True if that gave the row. */
static bool take(struct tracer *tracer, struct search *search, struct path *path,
		 const struct instruction *instruction)
{
	struct cfi_row exidx;

	apply_effects(tracer, path, instruction);
	path->conditional_left = 0;
	if (instruction->flow == FLOW_JUMP) {
		path->address = instruction->target;
		if (visit(search, path->address))
			postpone(search, path);
		return false;
	}
	tracer->is_endless = false;
	if (instruction->flow != FLOW_CALL)
		return conclude_at_exit(tracer, path, instruction);
	/* If it did not describe an earlier call, the path has strayed into another function. */
	if (tables_exidx_row(tracer->tables, path->address - 1, &exidx))
		return !path->calls && conclude_by_exidx(tracer, path, &exidx);
	if (!calls_thunk(tracer, instruction))
		pass_call(tracer, path);
	if (visit(search, path->address))
		postpone(search, path);
	return false;
}

/* Goes straight on as if every condition were false, and leaves the other ways waiting. */
static bool follow(struct tracer *tracer, struct search *search, struct path *path)
{
	struct instruction instruction;

	for (; search->instructions_left; search->instructions_left--) {
		fetch(tracer, path, &instruction);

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
			struct path other = *path;

			if (take(tracer, search, &other, &instruction))
				return true;
		}
	}
	return false;
}

/* Paths with fewer calls go first, since a call might not return. */
static struct path next_path(struct search *search)
{
	unsigned best = search->waiting_count - 1;

	for (unsigned i = best; i--;) {
		if (search->waiting[i].calls < search->waiting[best].calls)
			best = i;
	}

	struct path path = search->waiting[best];

	if (best != --search->waiting_count)
		search->waiting[best] = search->waiting[search->waiting_count];
	return path;
}

enum trace_result trace_function(struct unwind_tables *tables, const struct arch *arch,
				 const struct code_position *start, bool is_return,
				 struct cfi_row *row)
{
	struct tracer tracer = { tables, arch, arch->abi, start->thumb, true, row };
	struct search search; /* its waiting paths are too large to clear */

	if (!arch->abi->decode)
		return TRACE_LOST;
	memset(search.visited, 0, sizeof(search.visited));
	search.instructions_left = MAX_INSTRUCTIONS;
	search.waiting_count = 1;
	start_path(&search.waiting[0], start->address);
	if (is_return && !follows_thunk_call(&tracer, start->address))
		pass_call(&tracer, &search.waiting[0]);
	while (search.waiting_count && search.instructions_left) {
		struct path path = next_path(&search);

		if (follow(&tracer, &search, &path))
			return TRACE_FOUND;
	}
	return tracer.is_endless ? TRACE_ENDLESS : TRACE_LOST;
}

bool trace_epilogue(struct unwind_tables *tables, const struct arch *arch,
		    const struct code_position *start, struct cfi_row *row)
{
	struct tracer tracer = { tables, arch, arch->abi, start->thumb, false, row };
	struct instruction instruction;
	struct path path;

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
