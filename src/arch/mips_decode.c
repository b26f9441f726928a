/*
 * MIPS I to release 5, with Octeon's branches. Release 6 gave new meanings to some opcodes that
 * compilers had no use for, and those end a trace.
 */
#include "arch/mips.h"

/* Opcodes */
enum {
	SPECIAL,
	REGIMM,
	J,
	JAL,
	BEQ,
	BNE,
	BLEZ,
	BGTZ,
	ADDI,
	ADDIU,
	SLTI,
	SLTIU,
	ANDI,
	ORI,
	XORI,
	LUI,
	COP1 = 0x11,
	BEQL = 0x14,
	BNEL,
	BLEZL,
	BGTZL,
	DADDI,
	DADDIU,
	LDL,
	LDR,
	SPECIAL2,
	JALX,
	MSA,
	SPECIAL3,
	LB,
	LW = 0x23,
	LWU = 0x27,
	SW = 0x2b,
	LL = 0x30,
	BBIT0 = 0x32,
	LLD = 0x34,
	BBIT032 = 0x36,
	LD,
	SC,
	BBIT1 = 0x3a,
	SCD = 0x3c,
	BBIT132 = 0x3e,
	SD
};

/* Functions of the opcode SPECIAL. */
enum {
	JR = 0x08,
	JALR,
	SYSCALL = 0x0c,
	BREAK,
	ADDU = 0x21,
	SUBU = 0x23,
	OR = 0x25,
	DADDU = 0x2d,
	DSUBU = 0x2f,
	TGE,
	TNE = 0x36
};

#define EXIT_IN_O32 (MIPS_O32 + 1)
#define EXIT_IN_N64 (MIPS_N64 + 58)
#define EXIT_IN_N32 (MIPS_N32 + 58)
/* In e_flags. Not every C library has names for them. */
#define MICROMIPS_FLAG 0x02000000
#define MACHINE_OF(flags) bit_field(flags, 16, 8)
#define IS_OCTEON(machine) ((machine) == 0x8b || (machine) == 0x8d || (machine) == 0x8e)
/* A `bal` that leads no further only learns the code's address, perhaps over a word of data. */
#define LONGEST_HOP 12
#define LONGEST_THREAD_EXIT 6

struct mips_word {
	u32 bits;
	unsigned opcode, rs, rt, rd, function;
	s32 constant;
};

/* `distance` counts in words. Outside the code, there is a `break`. */
static struct mips_word word_at(const struct code_position *at, int distance)
{
	const ptrdiff_t offset = 4 * (ptrdiff_t)distance;
	bool is_there =
		offset < 0 ? at->behind >= (size_t)-offset : at->code.size >= (size_t)offset + 4;
	u32 bits = is_there ? load_u32(at->code.data + offset, at->big_endian) : BREAK;

	return (struct mips_word){ bits,
				   bits >> 26,
				   bit_field(bits, 21, 5),
				   bit_field(bits, 16, 5),
				   bit_field(bits, 11, 5),
				   bit_field(bits, 0, 6),
				   signed_field(bits, 0, 16) };
}

/* Assemblers have spelt it in three ways. */
static bool is_move(struct mips_word word, unsigned to, unsigned from)
{
	return word.opcode == SPECIAL && word.rd == to && word.rs == from && word.rt == MIPS_ZERO &&
	       (word.function == OR || word.function == ADDU || word.function == DADDU);
}

static bool loads_exit_number(struct mips_word word)
{
	return word.bits == MIPS_LOAD_V0(EXIT_IN_O32) || word.bits == MIPS_LOAD_V0(EXIT_IN_N64) ||
	       word.bits == MIPS_LOAD_V0(EXIT_IN_N32);
}

static void clobber(struct instruction *instruction, unsigned index)
{
	if (index != MIPS_ZERO)
		add_clobber(instruction, index);
}

static void add_registers(struct instruction *instruction, struct mips_word word, s32 sign)
{
	if (word.rt == MIPS_ZERO)
		mips_set(instruction, word.rd, word.rs, 0);
	else if (word.rs == MIPS_ZERO || word.rd == MIPS_ZERO)
		clobber(instruction, word.rd);
	else
		instruction->effects[instruction->effect_count++] =
			(struct effect){ EFFECT_ADD, (u8)word.rd, (u8)word.rs, (u8)word.rt, sign };
}

static void decode_special(struct mips_word word, struct instruction *instruction)
{
	switch (word.function) {
	case BREAK:
		instruction->flow = FLOW_UNKNOWN;
		break;
	case SYSCALL:
		clobber(instruction, MIPS_V0);
		break;
	case TGE ... TNE: /* `teq $0, $0` always traps */
		if (word.rs == word.rt)
			instruction->flow = FLOW_UNKNOWN;
		break;
	case ADDU:
	case DADDU:
		add_registers(instruction, word, 1);
		break;
	case SUBU:
	case DSUBU:
		add_registers(instruction, word, -1);
		break;
	default:
		if (is_move(word, word.rd, word.rs))
			mips_set(instruction, word.rd, word.rs, 0);
		else
			clobber(instruction, word.rd);
	}
}

/* Any instruction but a jump. A register is saved with `store` and restored with `load`. */
static void decode_effects(struct mips_word word, bool is_64_bit, struct instruction *instruction)
{
	const unsigned load = is_64_bit ? LD : LW, store = is_64_bit ? SD : SW;

	if (word.opcode == load || word.opcode == store) {
		if (word.rt != MIPS_ZERO)
			add_effect(instruction, word.opcode == load ? EFFECT_LOAD : EFFECT_STORE,
				   word.rt, word.rs, word.constant);
		return;
	}
	switch (word.opcode) {
	case SPECIAL:
		decode_special(word, instruction);
		break;
	case ADDIU:
	case DADDIU:
		mips_set(instruction, word.rt, word.rs, word.constant);
		break;
	case LUI:
		mips_set(instruction, word.rt, MIPS_ZERO, word.constant * 0x10000);
		break;
	case ORI: /* where it matters, it adds the lower half to a constant */
		mips_set(instruction, word.rt, word.rs, (u16)word.constant);
		break;
	case SPECIAL2:
		clobber(instruction, word.rd);
		break;
	case SPECIAL3: /* ext, ins and rdhwr write rt; those that shuffle bytes write rd */
		clobber(instruction,
			word.function < 8 || word.function == 0x3b ? word.rt : word.rd);
		break;
	case COP1: /* the moves from it */
		if (word.rs < 4)
			clobber(instruction, word.rt);
		break;
	case SLTI ... ANDI:
	case XORI:
	case LDL ... LDR:
	case LB ... LWU:
	case LL:
	case LLD:
	case LD ... SC:
	case SCD:
		clobber(instruction, word.rt);
		break;
	case ADDI:
	case DADDI:
	case BLEZ ... BGTZ:
	case BLEZL ... BGTZL:
	case BBIT0:
	case BBIT032:
	case BBIT1:
	case BBIT132:
		instruction->flow = FLOW_UNKNOWN;
	}
}

/* A function is entered with its address in t9. A switch adds gp to an entry of its table. */
static void decode_register_jump(const struct code_position *at, struct mips_word word,
				 struct instruction *instruction)
{
	const struct mips_word before = word_at(at, -1), slot = word_at(at, 1);
	const unsigned link = word.function == JALR ? word.rd : MIPS_ZERO;
	const bool adds_gp = before.opcode == SPECIAL && before.rd == word.rs &&
			     (before.rs == MIPS_GP || before.rt == MIPS_GP);

	/* A stub of lazy binding calls the loader, which goes on to the stub's caller. */
	if (link == MIPS_RA && is_move(before, MIPS_T7, MIPS_RA) && slot.rt == MIPS_T8)
		set_return(instruction, MIPS_T7);
	else if (link != MIPS_ZERO)
		instruction->flow = link == MIPS_RA ? FLOW_CALL : FLOW_UNKNOWN;
	else if (word.rs == MIPS_RA)
		set_return(instruction, MIPS_RA);
	else
		instruction->flow =
			word.rs == MIPS_T9 && !adds_gp ? FLOW_TAIL_CALL : FLOW_COMPUTED_JUMP;
}

/* A "likely" branch carries out its delay slot only if it is taken. */
static bool branch(const struct code_position *at, struct mips_word word, bool is_conditional,
		   bool is_likely, struct instruction *instruction)
{
	set_jump(instruction, at->address, 4 + 4 * word.constant, is_conditional);
	instruction->has_sure_effects = !is_likely;
	return true;
}

static bool decode_sign_branch(const struct code_position *at, struct mips_word word,
			       struct instruction *instruction)
{
	const bool links = word.rt & 0x10, if_not_negative = word.rt & 1, is_likely = word.rt & 2;

	if (word.rt & 0xc)
		return false;
	branch(at, word, word.rs != MIPS_ZERO || !if_not_negative, is_likely, instruction);
	if (!links)
		return true;
	if (word.rs == MIPS_ZERO &&
	    (!if_not_negative || instruction->target - at->address <= LONGEST_HOP)) {
		clobber(instruction, MIPS_RA);
	} else {
		instruction->flow = FLOW_CALL;
		instruction->target = 0;
	}
	return true;
}

/* False if the instruction has no delay slot. */
static bool decode_jump(const struct code_position *at, struct mips_word word,
			struct instruction *instruction)
{
	const bool is_likely = word.opcode >= BEQL;

	switch (word.opcode) {
	case SPECIAL:
		if (word.function != JR && word.function != JALR)
			return false;
		decode_register_jump(at, word, instruction);
		return true;
	case REGIMM:
		return decode_sign_branch(at, word, instruction);
	case J:
		set_jump(instruction, (at->address + 4) >> 28 << 28,
			 4 * (s32)bit_field(word.bits, 0, 26), false);
		return true;
	case JAL:
	case JALX:
		instruction->flow = FLOW_CALL;
		return true;
	case BEQ:
	case BEQL:
		return branch(at, word, word.rs != word.rt, is_likely, instruction);
	case BNE:
	case BNEL:
		return branch(at, word, true, is_likely, instruction);
	case BLEZ ... BGTZ:
	case BLEZL ... BGTZL:
		return word.rt == MIPS_ZERO && branch(at, word, true, is_likely, instruction);
	case COP1: /* on a floating-point condition, or on a vector */
		return (word.rs == 8 || word.rs == 11 || word.rs == 15 || word.rs >= 24) &&
		       branch(at, word, true, word.rs == 8 && word.rt & 2, instruction);
	case BBIT0:
	case BBIT032:
	case BBIT1:
	case BBIT132:
		return IS_OCTEON(MACHINE_OF(at->elf_flags)) &&
		       branch(at, word, true, false, instruction);
	}
	return false;
}

static void decode(const struct code_position *at, bool is_64_bit, struct instruction *instruction)
{
	struct mips_word word = word_at(at, 0);

	instruction->size = 4;
	if (at->thumb && !is_64_bit && !(at->elf_flags & MICROMIPS_FLAG)) {
		decode_mips16(at, instruction);
	} else if (at->thumb || at->address % 4 ||
		   (word.bits == MIPS_SYSCALL && loads_exit_number(word_at(at, -1)))) {
		instruction->flow = FLOW_UNKNOWN;
	} else if (decode_jump(at, word, instruction)) {
		instruction->size = 8;
		instruction->delay_slot_size = 4;
		decode_effects(word_at(at, 1), is_64_bit, instruction);
	} else {
		decode_effects(word, is_64_bit, instruction);
	}
}

void decode_mips32(const struct code_position *at, struct instruction *instruction)
{
	decode(at, false, instruction);
}

void decode_mips64(const struct code_position *at, struct instruction *instruction)
{
	decode(at, true, instruction);
}

unsigned mips_calls_before(const u8 *window, bool is_mips16, bool big_endian)
{
	if (is_mips16)
		return mips16_calls_before(window, big_endian);

	const struct code_position at = { { window, CALL_WINDOW }, .big_endian = big_endian };
	const struct mips_word call = word_at(&at, 0);

	if (call.opcode == JAL || call.opcode == JALX ||
	    (call.opcode == REGIMM && (call.rt & 0x1c) == 0x10))
		return CALL_DIRECT;
	return call.opcode == SPECIAL && call.function == JALR && call.rd == MIPS_RA ? CALL_INDIRECT
										     : 0;
}

/* C libraries hand the result of a thread's function straight to the system call `exit`. */
bool mips_ends_thread(const struct code_position *at)
{
	bool passes_result = false;

	for (int i = 0; i < LONGEST_THREAD_EXIT && !at->thumb; i++) {
		struct mips_word word = word_at(at, i);

		passes_result |= is_move(word, MIPS_A0, MIPS_V0);
		if (loads_exit_number(word))
			return passes_result && word_at(at, i + 1).bits == MIPS_SYSCALL;
	}
	return false;
}
