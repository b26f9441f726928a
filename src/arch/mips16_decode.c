/* MIPS16e, in which routers have most of their programs. */
#include "arch/mips.h"

/* Opcodes */
enum {
	ADDIUSP,
	ADDIUPC,
	B,
	JAL,
	BEQZ,
	BNEZ,
	SHIFT,
	ADDIU3 = 8,
	ADDIU,
	SLTI,
	SLTIU,
	I8,
	LI,
	CMPI,
	LB = 16,
	LH,
	LWSP,
	LW,
	LBU,
	LHU,
	LWPC,
	SB = 24,
	SH,
	SWSP,
	SW,
	RRR,
	RR,
	EXTEND
};

/* Functions of the opcode I8. */
enum {
	BTEQZ,
	BTNEZ,
	SWRASP,
	ADJSP,
	SAVE_OR_RESTORE,
	MOV32R,
	MOVR32 = 7
};

#define JALR 0xe840
#define JALRC 0xe8c0
#define WITHOUT_RX 0xf8ff

struct mips16_word {
	u32 bits, prefix; /* the prefix, if not 0, widens the constant */
	u64 address;      /* of the jump, for a delay slot */
};

static unsigned short_register(u32 bits, unsigned lowest)
{
	unsigned number = bit_field(bits, lowest, 3);

	return number < 2 ? MIPS_S0 + number : number;
}

static s32 constant_of(struct mips16_word word, s32 without_prefix)
{
	if (!word.prefix)
		return without_prefix;
	return (s16)(word.prefix << 11 | (word.prefix & 0x7e0) | (word.bits & 0x1f));
}

static void branch(struct mips16_word word, unsigned width, struct instruction *instruction)
{
	set_jump(instruction, word.address + instruction->size,
		 2 * constant_of(word, signed_field(word.bits, 0, width)), word.bits >> 11 != B);
}

/* The registers lie from the top of the frame down, the highest first. */
static void save_or_restore(struct mips16_word word, struct instruction *instruction)
{
	const bool saves = word.bits & BIT(7);
	const unsigned further = bit_field(word.prefix, 8, 3);
	s32 size = 8 * (s32)((word.prefix & 0xf0) | (word.bits & 0xf));
	u64 registers = (u64)bit_field(word.bits, 6, 1) << MIPS_RA |
			bit_field(word.bits, 5, 1) << MIPS_S0 |
			bit_field(word.bits, 4, 1) << MIPS_S1 |
			(BIT(MIN(further, 6)) - 1) << MIPS_S2 | (u64)(further == 7) << MIPS_FP;

	if (!size && !word.prefix)
		size = 128;

	s32 slot = saves ? 0 : size;

	for (unsigned index = MIPS_RA; index >= MIPS_S0; index--)
		if (registers & BIT(index))
			add_effect(instruction, saves ? EFFECT_STORE : EFFECT_LOAD, index, MIPS_SP,
				   slot -= 4);
	mips_set(instruction, MIPS_SP, MIPS_SP, saves ? -size : size);
}

static void decode_i8(struct mips16_word word, struct instruction *instruction)
{
	switch (bit_field(word.bits, 8, 3)) {
	case BTEQZ:
	case BTNEZ:
		branch(word, 8, instruction);
		break;
	case SWRASP:
		add_effect(instruction, EFFECT_STORE, MIPS_RA, MIPS_SP,
			   constant_of(word, 4 * (u8)word.bits));
		break;
	case ADJSP:
		mips_set(instruction, MIPS_SP, MIPS_SP, constant_of(word, 8 * (s8)word.bits));
		break;
	case SAVE_OR_RESTORE:
		save_or_restore(word, instruction);
		break;
	case MOV32R:
		mips_set(instruction, bit_field(word.bits, 5, 3) | (word.bits & 030),
			 short_register(word.bits, 0), 0);
		break;
	case MOVR32:
		mips_set(instruction, short_register(word.bits, 5), bit_field(word.bits, 0, 5), 0);
		break;
	default:
		instruction->flow = FLOW_UNKNOWN;
	}
}

static void decode_two_registers(struct mips16_word word, struct instruction *instruction)
{
	/* By the function: the shifts write their second register, and these write neither. */
	const u32 shifts = 0xd0, comparisons_and_products = 0x0f00040c, traps = 0x22;
	const u32 function = (u32)BIT(bit_field(word.bits, 0, 5));

	if (function & traps) {
		instruction->flow = FLOW_UNKNOWN;
	} else if (function == 1) {
		instruction->delay_slot_size = word.bits & BIT(7) ? 0 : 2;
		instruction->flow = word.bits & BIT(6) ? FLOW_CALL : FLOW_COMPUTED_JUMP;
		if (word.bits & BIT(5))
			set_return(instruction, MIPS_RA);
	} else if (!(function & comparisons_and_products)) {
		add_clobber(instruction, short_register(word.bits, function & shifts ? 5 : 8));
	}
}

static void decode_word(struct mips16_word word, struct instruction *instruction)
{
	const unsigned rx = short_register(word.bits, 8), ry = short_register(word.bits, 5);
	const s32 words = constant_of(word, 4 * (u8)word.bits);

	switch (word.bits >> 11) {
	case ADDIUSP:
		mips_set(instruction, rx, MIPS_SP, words);
		break;
	case B:
		branch(word, 11, instruction);
		break;
	case BEQZ ... BNEZ:
		branch(word, 8, instruction);
		break;
	case ADDIU3:
		mips_set(instruction, ry, rx,
			 word.prefix
				 ? signed_field(word.prefix << 11 | (word.prefix & 0x7f0), 0, 15) |
					   (s32)(word.bits & 0xf)
				 : signed_field(word.bits, 0, 4));
		break;
	case ADDIU:
		mips_set(instruction, rx, rx, constant_of(word, (s8)word.bits));
		break;
	case I8:
		decode_i8(word, instruction);
		break;
	case LWSP:
	case SWSP:
		add_effect(instruction, word.bits >> 11 == LWSP ? EFFECT_LOAD : EFFECT_STORE, rx,
			   MIPS_SP, words);
		break;
	case LWPC:
		instruction->literal = (word.address & ~(u64)3) + (u64)words;
		add_clobber(instruction, rx);
		break;
	case ADDIUPC:
	case SHIFT:
	case LI:
		add_clobber(instruction, rx);
		break;
	case LB ... LH:
	case LW ... LHU:
		add_clobber(instruction, ry);
		break;
	case RRR:
		add_clobber(instruction, short_register(word.bits, 2));
		break;
	case RR:
		decode_two_registers(word, instruction);
		break;
	case SLTI ... SLTIU:
	case CMPI:
	case SB ... SH:
	case SW:
		break;
	default:
		instruction->flow = FLOW_UNKNOWN;
	}
}

void decode_mips16(const struct code_position *at, struct instruction *instruction)
{
	struct cursor code = cursor_over(at->code, at->big_endian);
	struct mips16_word word = { cursor_u16(&code), 0, at->address };

	if (word.bits >> 11 == EXTEND)
		word = (struct mips16_word){ cursor_u16(&code), word.bits, at->address };
	instruction->size = word.prefix ? 4 : 2;
	if (word.bits >> 11 == JAL) {
		cursor_skip(&code, 2);
		instruction->size = 4;
		instruction->flow = FLOW_CALL;
		instruction->delay_slot_size = 2;
	} else {
		decode_word(word, instruction);
	}
	if (instruction->delay_slot_size) {
		instruction->size += 2;
		decode_word((struct mips16_word){ cursor_u16(&code), 0, at->address }, instruction);
	}
	if (code.failed)
		instruction->flow = FLOW_UNKNOWN;
}

unsigned mips16_calls_before(const u8 *window, bool big_endian)
{
	bool is_indirect = (load_u16(window + 4, big_endian) & WITHOUT_RX) == JALR ||
			   (load_u16(window + 6, big_endian) & WITHOUT_RX) == JALRC;

	return (load_u16(window + 2, big_endian) >> 11 == JAL ? CALL_DIRECT : 0) |
	       (is_indirect ? CALL_INDIRECT : 0);
}
