/* Running an entry's instructions up to an address. */
#include "base/cursor.h"
#include "dwarf/cfi.h"

#define MAX_REMEMBERED_ROWS 16
#define OPERAND_MASK 0x3f

enum cfa_opcode {
	CFA_NOP,
	CFA_SET_LOC,
	CFA_ADVANCE_LOC1,
	CFA_ADVANCE_LOC2,
	CFA_ADVANCE_LOC4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER_STATE,
	CFA_RESTORE_STATE,
	CFA_DEF_CFA,
	CFA_DEF_CFA_REGISTER,
	CFA_DEF_CFA_OFFSET,
	CFA_DEF_CFA_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_EXTENDED_SF,
	CFA_DEF_CFA_SF,
	CFA_DEF_CFA_OFFSET_SF,
	CFA_VAL_OFFSET,
	CFA_VAL_OFFSET_SF,
	CFA_VAL_EXPRESSION,
	CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_NEGATE_RA_STATE,
	CFA_GNU_ARGS_SIZE,
	CFA_GNU_NEGATIVE_OFFSET_EXTENDED,
	/* These have an operand in their low bits. */
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0
};

struct cfa_program {
	const struct fde *fde;
	const struct unwind_abi *abi;
	struct cursor code; /* failed after any fault */
	u64 location;
	struct cfi_row *row;
	struct cfi_row initial;
	unsigned remembered_count;
	struct cfi_row remembered[MAX_REMEMBERED_ROWS];
};

static void copy_rules(struct cfi_row *to, const struct cfi_row *from)
{
	to->cfa = from->cfa;
	to->described = from->described;
	for (u64 left = from->described; left; left &= left - 1)
		to->registers[__builtin_ctzll(left)] = from->registers[__builtin_ctzll(left)];
}

static u8 register_of(const struct cfa_program *program, u64 column)
{
	const struct unwind_abi *abi = program->abi;

	if (column && column == abi->other_link_column && column == program->fde->cie.return_column)
		return abi->link_register;
	return abi_register(abi, column);
}

static u8 read_register(struct cfa_program *program)
{
	return register_of(program, cursor_uleb(&program->code));
}

static s32 read_offset(struct cfa_program *program, bool is_signed, s64 factor)
{
	s32 offset;

	if (__builtin_mul_overflow((s64)cursor_leb128(&program->code, is_signed), factor, &offset))
		cursor_fail(&program->code);
	return offset;
}

static s32 read_data_offset(struct cfa_program *program, bool is_signed)
{
	return read_offset(program, is_signed, program->fde->cie.data_alignment);
}

static void read_expression(struct cfa_program *program, struct register_rule *rule, u8 kind)
{
	struct bytes expression = cursor_bytes(&program->code, cursor_uleb(&program->code));

	if (expression.size > UINT16_MAX)
		cursor_fail(&program->code);
	rule->kind = kind;
	rule->expression = expression.data;
	rule->expression_size = (u16)expression.size;
}

static struct register_rule read_register_rule(struct cfa_program *program, u8 opcode, u8 index)
{
	struct register_rule rule = { .kind = RULE_AT_CFA };

	switch (opcode) {
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		rule.offset = read_data_offset(program, opcode == CFA_OFFSET_EXTENDED_SF);
		break;
	case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
		rule.offset = (s32)(0U - (u32)read_data_offset(program, false));
		break;
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		rule.kind = RULE_CFA;
		rule.offset = read_data_offset(program, opcode == CFA_VAL_OFFSET_SF);
		break;
	case CFA_RESTORE_EXTENDED:
		return cfi_row_get(&program->initial, index);
	case CFA_UNDEFINED:
		rule.kind = RULE_UNDEFINED;
		break;
	case CFA_SAME_VALUE:
		rule.kind = RULE_SAME;
		break;
	case CFA_REGISTER:
		rule.kind = RULE_REGISTER;
		rule.base = read_register(program);
		break;
	case CFA_EXPRESSION:
		read_expression(program, &rule, RULE_AT_EXPRESSION);
		break;
	case CFA_VAL_EXPRESSION:
		read_expression(program, &rule, RULE_EXPRESSION);
		break;
	default:
		cursor_fail(&program->code);
	}
	return rule;
}

static void describe_register(struct cfa_program *program, u8 opcode, u64 number)
{
	u8 index = register_of(program, number);

	cfi_row_set(program->row, index, read_register_rule(program, opcode, index));
}

/* The offset outlives an expression: assembly code goes back from one by naming a register. */
static void describe_cfa(struct cfa_program *program, u8 opcode)
{
	struct register_rule *cfa = &program->row->cfa;

	if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_REGISTER)
		*cfa = (struct register_rule){ .kind = RULE_REGISTER,
					       .base = read_register(program),
					       .offset = cfa->offset };
	if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_OFFSET)
		cfa->offset = read_offset(program, false, 1);
	else if (opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_OFFSET_SF)
		cfa->offset = read_data_offset(program, true);
	else if (opcode == CFA_DEF_CFA_EXPRESSION)
		read_expression(program, cfa, RULE_EXPRESSION);
}

static void execute(struct cfa_program *program, u8 opcode)
{
	const struct cie *cie = &program->fde->cie;
	struct cursor *code = &program->code;

	switch (opcode) {
	case CFA_ADVANCE_LOC ... CFA_ADVANCE_LOC + OPERAND_MASK:
		program->location += (opcode & OPERAND_MASK) * cie->code_alignment;
		break;
	case CFA_ADVANCE_LOC1 ... CFA_ADVANCE_LOC4:
		program->location +=
			cursor_uint(code, 1U << (opcode - CFA_ADVANCE_LOC1)) * cie->code_alignment;
		break;
	case CFA_SET_LOC:
		program->location = cfi_read_pointer(code, program->fde->section,
						     cie->pointer_encoding, cie->address_size);
		break;
	case CFA_OFFSET ... CFA_OFFSET + OPERAND_MASK:
		describe_register(program, CFA_OFFSET_EXTENDED, opcode & OPERAND_MASK);
		break;
	case CFA_RESTORE ... CFA_RESTORE + OPERAND_MASK:
		describe_register(program, CFA_RESTORE_EXTENDED, opcode & OPERAND_MASK);
		break;
	case CFA_DEF_CFA ... CFA_DEF_CFA_EXPRESSION:
	case CFA_DEF_CFA_SF:
	case CFA_DEF_CFA_OFFSET_SF:
		describe_cfa(program, opcode);
		break;
	case CFA_REMEMBER_STATE:
		if (program->remembered_count == MAX_REMEMBERED_ROWS)
			cursor_fail(code);
		else
			copy_rules(&program->remembered[program->remembered_count++], program->row);
		break;
	case CFA_RESTORE_STATE:
		if (program->remembered_count == 0)
			cursor_fail(code);
		else
			copy_rules(program->row, &program->remembered[--program->remembered_count]);
		break;
	case CFA_GNU_ARGS_SIZE:
		cursor_uleb(code);
		break;
	/* Signatures are taken off every return address, so it does not matter which have one. */
	case CFA_NEGATE_RA_STATE:
	case CFA_NEGATE_RA_STATE_WITH_PC:
	case CFA_NOP:
		break;
	default:
		describe_register(program, opcode, cursor_uleb(code));
	}
}

static bool run(struct cfa_program *program, struct bytes instructions, u64 address)
{
	program->code = cursor_over(instructions, program->fde->section->big_endian);
	while (cursor_left(&program->code) && program->location <= address)
		execute(program, cursor_u8(&program->code));
	return !program->code.failed;
}

bool fde_is_blank(const struct fde *fde)
{
	for (size_t i = 0; i < fde->instructions.size; i++) {
		if (fde->instructions.data[i] != CFA_NOP)
			return false;
	}
	return true;
}

bool cfi_row_at(const struct fde *fde, const struct unwind_abi *abi, u64 address,
		struct cfi_row *row)
{
	struct cfa_program program; /* too large to clear for each address */

	program.fde = fde;
	program.abi = abi;
	program.location = fde->start;
	program.row = row;
	program.initial.described = 0;
	program.remembered_count = 0;
	row->cfa = (struct register_rule){ .kind = RULE_UNDEFINED };
	row->described = 0;
	row->return_register = register_of(&program, fde->cie.return_column);
	row->is_signal_frame = fde->cie.is_signal_frame;
	if (!run(&program, fde->cie.instructions, address))
		return false;
	copy_rules(&program.initial, row);
	return run(&program, fde->instructions, address) && row->return_register != NO_REGISTER;
}
