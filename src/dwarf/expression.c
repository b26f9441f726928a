#include "dwarf/expression.h"

#define STACK_DEPTH 64
/* Branches can go backward. */
#define MAX_OPERATIONS 1000

enum dwarf_operation {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST8S = 0x0f,
	OP_CONSTU,
	OP_CONSTS,
	OP_DUP,
	OP_DROP,
	OP_OVER,
	OP_PICK,
	OP_SWAP,
	OP_ROT,
	OP_ABS = 0x19,
	OP_AND,
	OP_DIV,
	OP_MINUS,
	OP_MOD,
	OP_MUL,
	OP_NEG,
	OP_NOT,
	OP_OR,
	OP_PLUS,
	OP_PLUS_UCONST,
	OP_SHL,
	OP_SHR,
	OP_SHRA,
	OP_XOR,
	OP_BRA,
	OP_EQ,
	OP_GE,
	OP_GT,
	OP_LE,
	OP_LT,
	OP_NE,
	OP_SKIP,
	OP_LIT0,
	OP_LIT31 = OP_LIT0 + 31,
	OP_REG0,
	OP_REG31 = OP_REG0 + 31,
	OP_BREG0,
	OP_BREG31 = OP_BREG0 + 31,
	OP_REGX,
	OP_BREGX = 0x92,
	OP_DEREF_SIZE = 0x94,
	OP_NOP = 0x96
};

struct evaluation {
	const struct frame_state *frame;
	struct cursor code;
	enum fetch_result status; /* the first failure */
	unsigned depth;
	u64 stack[STACK_DEPTH];
};

static void fail(struct evaluation *evaluation, enum fetch_result status)
{
	if (evaluation->status == FETCH_DONE)
		evaluation->status = status;
}

static s64 sign_extend(u64 value, unsigned size)
{
	unsigned unused_bits = 64 - 8 * size;

	return (s64)(value << unused_bits) >> unused_bits;
}

static void push(struct evaluation *evaluation, u64 value)
{
	if (evaluation->depth == STACK_DEPTH)
		fail(evaluation, FETCH_MALFORMED);
	else
		evaluation->stack[evaluation->depth++] =
			evaluation->frame->word_size == 8 ? value : (u32)value;
}

static u64 peek(struct evaluation *evaluation, unsigned from_top)
{
	if (from_top < evaluation->depth)
		return evaluation->stack[evaluation->depth - 1 - from_top];
	fail(evaluation, FETCH_MALFORMED);
	return 0;
}

static u64 pop(struct evaluation *evaluation)
{
	u64 value = peek(evaluation, 0);

	evaluation->depth -= evaluation->depth > 0;
	return value;
}

static void push_register(struct evaluation *evaluation, u64 number, bool has_offset)
{
	const struct frame_state *frame = evaluation->frame;
	u64 value = 0;

	fail(evaluation, frame_register(frame, abi_register(frame->abi, number), &value));
	push(evaluation, value + (has_offset ? (u64)cursor_sleb(&evaluation->code) : 0));
}

static void push_constant(struct evaluation *evaluation, unsigned form)
{
	unsigned size = 1U << form / 2;
	u64 value = cursor_uint(&evaluation->code, size);

	push(evaluation, form % 2 ? (u64)sign_extend(value, size) : value);
}

static void dereference(struct evaluation *evaluation, unsigned size)
{
	const struct frame_state *frame = evaluation->frame;
	struct cursor stack = cursor_over(frame->stack, frame->big_endian);

	if (size == 0 || size > frame->word_size) {
		fail(evaluation, FETCH_MALFORMED);
		return;
	}
	cursor_seek(&stack, pop(evaluation) - frame->stack_address);
	push(evaluation, cursor_uint(&stack, size));
	if (stack.failed)
		fail(evaluation, FETCH_OUTSIDE_COPY);
}

/* The top entry sinks below the `count` - 1 under it. */
static void rotate(struct evaluation *evaluation, unsigned count)
{
	if (evaluation->depth < count) {
		fail(evaluation, FETCH_MALFORMED);
		return;
	}

	u64 *lowest = evaluation->stack + evaluation->depth - count, top = lowest[count - 1];

	memmove(lowest + 1, lowest, (count - 1) * sizeof(*lowest));
	*lowest = top;
}

static void branch(struct evaluation *evaluation, bool taken)
{
	s16 distance = (s16)cursor_u16(&evaluation->code);

	if (taken)
		cursor_seek(&evaluation->code,
			    (u64)cursor_offset(&evaluation->code) + (u64)distance);
}

static u64 combine(struct evaluation *evaluation, u8 operation)
{
	u64 right = pop(evaluation), left = pop(evaluation);
	s64 signed_left = sign_extend(left, evaluation->frame->word_size);
	s64 signed_right = sign_extend(right, evaluation->frame->word_size);

	switch (operation) {
	case OP_AND:
		return left & right;
	case OP_OR:
		return left | right;
	case OP_XOR:
		return left ^ right;
	case OP_PLUS:
		return left + right;
	case OP_MINUS:
		return left - right;
	case OP_MUL:
		return left * right;
	case OP_DIV:
		if (!right)
			break;
		return signed_right == -1 ? -left : (u64)(signed_left / signed_right);
	case OP_MOD:
		if (!right)
			break;
		return left % right;
	case OP_SHL:
		return right < 64 ? left << right : 0;
	case OP_SHR:
		return right < 64 ? left >> right : 0;
	case OP_SHRA:
		return (u64)(signed_left >> MIN(right, 63));
	case OP_EQ:
		return left == right;
	case OP_NE:
		return left != right;
	case OP_GE:
		return signed_left >= signed_right;
	case OP_GT:
		return signed_left > signed_right;
	case OP_LE:
		return signed_left <= signed_right;
	case OP_LT:
		return signed_left < signed_right;
	}
	fail(evaluation, FETCH_MALFORMED);
	return 0;
}

static void execute(struct evaluation *evaluation, u8 operation)
{
	struct cursor *code = &evaluation->code;
	u8 word_size = evaluation->frame->word_size;
	u64 top;

	switch (operation) {
	case OP_LIT0 ... OP_LIT31:
		push(evaluation, operation - OP_LIT0);
		break;
	case OP_CONST1U ... OP_CONST8S:
		push_constant(evaluation, operation - OP_CONST1U);
		break;
	case OP_CONSTU:
	case OP_CONSTS:
		push(evaluation, cursor_leb128(code, operation == OP_CONSTS));
		break;
	case OP_REG0 ... OP_REG31:
		push_register(evaluation, operation - OP_REG0, false);
		break;
	case OP_BREG0 ... OP_BREG31:
		push_register(evaluation, operation - OP_BREG0, true);
		break;
	case OP_REGX:
	case OP_BREGX:
		push_register(evaluation, cursor_uleb(code), operation == OP_BREGX);
		break;
	case OP_DEREF:
	case OP_DEREF_SIZE:
		dereference(evaluation, operation == OP_DEREF ? word_size : cursor_u8(code));
		break;
	case OP_DUP:
	case OP_OVER:
		push(evaluation, peek(evaluation, operation == OP_OVER));
		break;
	case OP_PICK:
		push(evaluation, peek(evaluation, cursor_u8(code)));
		break;
	case OP_DROP:
		pop(evaluation);
		break;
	case OP_SWAP:
	case OP_ROT:
		rotate(evaluation, operation == OP_SWAP ? 2 : 3);
		break;
	case OP_ABS:
		top = pop(evaluation);
		push(evaluation, sign_extend(top, word_size) < 0 ? -top : top);
		break;
	case OP_NEG:
		push(evaluation, -pop(evaluation));
		break;
	case OP_NOT:
		push(evaluation, ~pop(evaluation));
		break;
	case OP_PLUS_UCONST:
		push(evaluation, pop(evaluation) + cursor_uleb(code));
		break;
	case OP_SKIP:
	case OP_BRA:
		branch(evaluation, operation == OP_SKIP || pop(evaluation));
		break;
	case OP_NOP:
		break;
	default:
		push(evaluation, combine(evaluation, operation));
	}
}

enum fetch_result expression_evaluate(struct bytes expression, const struct frame_state *frame,
				      const u64 *cfa, u64 *result)
{
	struct evaluation evaluation = { frame, cursor_over(expression, frame->big_endian) };

	if (cfa)
		push(&evaluation, *cfa);
	for (unsigned done = 0; cursor_left(&evaluation.code) && !evaluation.status; done++) {
		if (done == MAX_OPERATIONS)
			return FETCH_MALFORMED;
		execute(&evaluation, cursor_u8(&evaluation.code));
	}
	if (evaluation.code.failed)
		return FETCH_MALFORMED;
	*result = pop(&evaluation);
	return evaluation.status;
}
