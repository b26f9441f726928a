/* x86 instructions: the lengths of the common ones, and the meaning of those that matter. */
#include "arch/instruction.h"
#include "arch/x86.h"

#define LONGEST_INSTRUCTION 15
#define REX_BASE 1
#define REX_INDEX 2
#define REX_REGISTER 4
#define REX_WIDE 8
#define TWO_BYTE 0x0f00

struct decoder {
	struct cursor code;
	struct instruction *instruction;
	u64 address;
	u8 word_size, rex;
	bool short_operands;
};

/* What a ModRM byte names. */
struct operands {
	u8 extension; /* its middle field, which some opcodes use to choose an operation */
	u8 named;     /* that field as a register */
	u8 base;      /* NO_REGISTER unless the address is a register plus the displacement */
	bool is_register, is_absolute;
	s32 displacement;
};

static u8 register_of(const struct decoder *decoder, unsigned field, u8 rex_bit)
{
	static const u8 low[] = { X86_AX, X86_CX, X86_DX, X86_BX, X86_SP, X86_BP, X86_SI, X86_DI };

	return decoder->rex & rex_bit ? X86_R8 + (field & 7) : low[field & 7];
}

static s32 read_signed(struct decoder *decoder, bool one_byte)
{
	return one_byte ? (s8)cursor_u8(&decoder->code) : (s32)cursor_u32(&decoder->code);
}

static s32 read_immediate(struct decoder *decoder, bool one_byte)
{
	if (!one_byte && decoder->short_operands)
		return (s16)cursor_u16(&decoder->code);
	return read_signed(decoder, one_byte);
}

static struct operands read_operands(struct decoder *decoder)
{
	u8 modrm = cursor_u8(&decoder->code), mode = modrm >> 6;
	bool has_sib = mode != 3 && (modrm & 7) == 4;
	u8 last = has_sib ? cursor_u8(&decoder->code) : modrm;
	bool has_index = has_sib && register_of(decoder, last >> 3, REX_INDEX) != X86_SP;
	bool has_base = mode != 0 || (last & 7) != 5;
	struct operands operands = {
		.extension = modrm >> 3 & 7,
		.named = register_of(decoder, modrm >> 3, REX_REGISTER),
		.base = has_base && !has_index ? register_of(decoder, last, REX_BASE) : NO_REGISTER,
		.is_register = mode == 3,
		.is_absolute = !has_base && !has_index,
	};

	if (mode == 1 || mode == 2 || !has_base)
		operands.displacement = read_signed(decoder, mode == 1);
	return operands;
}

static bool is_whole_word(const struct decoder *decoder)
{
	return decoder->word_size == 8 ? decoder->rex & REX_WIDE : !decoder->short_operands;
}

static void push(struct decoder *decoder, u8 index)
{
	if (index != NO_REGISTER)
		add_effect(decoder->instruction, EFFECT_STORE, index, X86_SP, -decoder->word_size);
	add_effect(decoder->instruction, EFFECT_SET, X86_SP, X86_SP, -decoder->word_size);
}

static void pop(struct decoder *decoder, u8 index)
{
	add_effect(decoder->instruction, EFFECT_SET, X86_SP, X86_SP, decoder->word_size);
	add_effect(decoder->instruction, EFFECT_LOAD, index, X86_SP, -decoder->word_size);
}

static void jump(struct decoder *decoder, bool one_byte, bool conditional)
{
	s32 distance = read_signed(decoder, one_byte);

	set_jump(decoder->instruction, decoder->address + cursor_offset(&decoder->code), distance,
		 conditional);
}

/* A call to the next instruction only fetches its address. */
static void decode_direct_call(struct decoder *decoder)
{
	struct instruction *instruction = decoder->instruction;

	jump(decoder, false, false);
	instruction->flow = FLOW_CALL;
	if (instruction->target == decoder->address + cursor_offset(&decoder->code)) {
		instruction->flow = FLOW_NEXT;
		push(decoder, NO_REGISTER);
	}
}

static void transfer(struct decoder *decoder, enum effect_kind kind, u8 index, u8 base, s32 offset)
{
	if (base != NO_REGISTER && is_whole_word(decoder))
		add_effect(decoder->instruction, kind, index, base, offset);
	else if (kind != EFFECT_STORE)
		add_clobber(decoder->instruction, index);
}

static void decode_move(struct decoder *decoder, unsigned opcode)
{
	struct operands operands = read_operands(decoder);
	bool is_store = opcode == 0x89, reads_memory = opcode == 0x8b && !operands.is_register;

	if (is_store && operands.is_register)
		transfer(decoder, EFFECT_SET, operands.base, operands.named, 0);
	else
		transfer(decoder,
			 is_store       ? EFFECT_STORE
			 : reads_memory ? EFFECT_LOAD
					: EFFECT_SET,
			 operands.named, operands.base, operands.displacement);
}

/* add, or, adc, sbb, and, sub, xor and cmp, in their six forms. */
static void decode_arithmetic(struct decoder *decoder, unsigned opcode)
{
	unsigned form = opcode & 7;

	if (form > 5) {
		decoder->instruction->flow = FLOW_UNKNOWN;
	} else if (form > 3) {
		read_immediate(decoder, form == 4);
	} else {
		struct operands operands = read_operands(decoder);
		bool compares = opcode >> 3 == 7;

		if (!compares && (form == 3 || (form == 1 && operands.is_register)))
			add_clobber(decoder->instruction,
				    form == 3 ? operands.named : operands.base);
	}
}

static void decode_arithmetic_with_constant(struct decoder *decoder, unsigned opcode)
{
	struct operands operands = read_operands(decoder);
	s32 value = read_immediate(decoder, opcode != 0x81);
	bool adds = operands.extension == 0, subtracts = operands.extension == 5;

	if (!operands.is_register || opcode == 0x80 || operands.extension == 7)
		return;
	transfer(decoder, EFFECT_SET, operands.base,
		 adds || subtracts ? operands.base : NO_REGISTER,
		 adds ? value : (s32)(0U - (u32)value));
}

static void decode_indirect(struct decoder *decoder)
{
	struct operands operands = read_operands(decoder);
	struct instruction *instruction = decoder->instruction;

	instruction->through = operands.is_register ? operands.base : NO_REGISTER;
	if (operands.extension == 2)
		instruction->flow = FLOW_CALL;
	else if (operands.extension == 4)
		instruction->flow = operands.is_absolute ? FLOW_TAIL_CALL : FLOW_COMPUTED_JUMP;
	else if (operands.extension == 6)
		push(decoder, NO_REGISTER);
	else if (operands.extension > 1)
		instruction->flow = FLOW_UNKNOWN;
}

/* Those that compiled code does not aim at the stack pointer: only their length matters. */
static void skip_operands(struct decoder *decoder, unsigned opcode)
{
	switch (opcode) {
	case 0x40 ... 0x4f: /* inc and dec on i386 */
	case 0x90:
	case 0x98 ... 0x99:
	case 0xa4 ... 0xa7:
	case 0xaa ... 0xaf:
	case 0xf5:
	case 0xf8 ... 0xfd:
	case TWO_BYTE | 0x05:
	case TWO_BYTE | 0x31:
	case TWO_BYTE | 0x77:
	case TWO_BYTE | 0xa2:
	case TWO_BYTE | 0xc8 ... TWO_BYTE | 0xcf:
		break;
	case 0x63:
	case 0x84 ... 0x88:
	case 0x8a:
	case 0xd0 ... 0xd3:
	case 0xd8 ... 0xdf:
	case 0xfe:
	case TWO_BYTE | 0x0d:
	case TWO_BYTE | 0x10 ... TWO_BYTE | 0x1f:
	case TWO_BYTE | 0x28 ... TWO_BYTE | 0x2f:
	case TWO_BYTE | 0x40 ... TWO_BYTE | 0x6f:
	case TWO_BYTE | 0x74 ... TWO_BYTE | 0x76:
	case TWO_BYTE | 0x78 ... TWO_BYTE | 0x7f:
	case TWO_BYTE | 0x90 ... TWO_BYTE | 0x9f:
	case TWO_BYTE | 0xa3:
	case TWO_BYTE | 0xa5:
	case TWO_BYTE | 0xab:
	case TWO_BYTE | 0xad ... TWO_BYTE | 0xb8:
	case TWO_BYTE | 0xbb ... TWO_BYTE | 0xc1:
	case TWO_BYTE | 0xd1 ... TWO_BYTE | 0xfe:
		read_operands(decoder);
		break;
	case TWO_BYTE | 0x38:
	case TWO_BYTE | 0x3a:
		cursor_skip(&decoder->code, 1);
		read_operands(decoder);
		cursor_skip(&decoder->code, opcode == (TWO_BYTE | 0x3a));
		break;
	case TWO_BYTE | 0x70 ... TWO_BYTE | 0x73:
	case TWO_BYTE | 0xa4:
	case TWO_BYTE | 0xac:
	case TWO_BYTE | 0xba:
	case TWO_BYTE | 0xc2:
	case TWO_BYTE | 0xc4 ... TWO_BYTE | 0xc6:
	case 0x69:
	case 0x6b:
	case 0xc0 ... 0xc1:
	case 0xc6 ... 0xc7:
		read_operands(decoder);
		read_immediate(decoder, opcode != 0x69 && opcode != 0xc7);
		break;
	case 0xa8 ... 0xa9:
	case 0xb0 ... 0xb7:
	case 0xcd:
		read_immediate(decoder, opcode != 0xa9);
		break;
	case 0xb8 ... 0xbf:
		read_immediate(decoder, false);
		cursor_skip(&decoder->code, decoder->rex & REX_WIDE ? 4 : 0);
		break;
	case 0xf6 ... 0xf7:
		if (read_operands(decoder).extension == 0)
			read_immediate(decoder, opcode == 0xf6);
		break;
	default:
		decoder->instruction->flow = FLOW_UNKNOWN;
	}
}

/* VEX and EVEX prefixes stand for the escape bytes of an opcode map. */
static void skip_vector_instruction(struct decoder *decoder, unsigned prefix)
{
	u8 first = cursor_u8(&decoder->code), map = prefix == 0xc5 ? 1 : first & 7;

	cursor_skip(&decoder->code, prefix == 0x62 ? 2 : prefix == 0xc4);
	if (map == 1)
		skip_operands(decoder, TWO_BYTE | cursor_u8(&decoder->code));
	else
		skip_operands(decoder, TWO_BYTE | (map == 3 ? 0x3a : 0x38));
}

static void decode_operation(struct decoder *decoder, unsigned opcode)
{
	switch (opcode) {
	case 0x00 ... 0x3f:
		decode_arithmetic(decoder, opcode);
		break;
	case 0x50 ... 0x57:
		push(decoder, register_of(decoder, opcode, REX_BASE));
		break;
	case 0x58 ... 0x5f:
		pop(decoder, register_of(decoder, opcode, REX_BASE));
		break;
	case 0x68:
	case 0x6a:
		read_immediate(decoder, opcode == 0x6a);
		push(decoder, NO_REGISTER);
		break;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case TWO_BYTE | 0x80 ... TWO_BYTE | 0x8f:
		jump(decoder, opcode < TWO_BYTE, true);
		break;
	case 0x80 ... 0x81:
	case 0x83:
		decode_arithmetic_with_constant(decoder, opcode);
		break;
	case 0x89:
	case 0x8b:
	case 0x8d:
		decode_move(decoder, opcode);
		break;
	case 0x8f: /* pop to memory */
		read_operands(decoder);
		add_effect(decoder->instruction, EFFECT_SET, X86_SP, X86_SP, decoder->word_size);
		break;
	case 0x9c: /* pushf */
		push(decoder, NO_REGISTER);
		break;
	case 0x9d:
		add_effect(decoder->instruction, EFFECT_SET, X86_SP, X86_SP, decoder->word_size);
		break;
	case 0xc3:
		pop(decoder, X86_IP);
		set_return(decoder->instruction, X86_IP);
		break;
	case 0x62:
	case 0xc4 ... 0xc5:
		skip_vector_instruction(decoder, opcode);
		break;
	case 0xc9: /* leave */
		add_effect(decoder->instruction, EFFECT_SET, X86_SP, X86_BP, 0);
		pop(decoder, X86_BP);
		break;
	case 0xe8:
		decode_direct_call(decoder);
		break;
	case 0xe9:
	case 0xeb:
		jump(decoder, opcode == 0xeb, false);
		break;
	case 0xff:
		decode_indirect(decoder);
		break;
	default:
		skip_operands(decoder, opcode);
	}
}

static bool is_prefix(unsigned byte)
{
	return byte == 0x2e || byte == 0x3e || (byte >= 0x64 && byte <= 0x66) || byte == 0xf0 ||
	       byte == 0xf2 || byte == 0xf3;
}

static void decode(const struct code_position *at, u8 word_size, struct instruction *instruction)
{
	struct bytes code = { at->code.data, MIN(at->code.size, LONGEST_INSTRUCTION) };
	struct decoder decoder = { cursor_over(code, false), instruction, at->address, word_size };
	unsigned opcode;

	while (is_prefix(opcode = cursor_u8(&decoder.code)))
		decoder.short_operands |= opcode == 0x66;
	if (word_size == 8 && opcode >> 4 == 4) {
		decoder.rex = (u8)opcode;
		opcode = cursor_u8(&decoder.code);
	}
	if (opcode == TWO_BYTE >> 8)
		opcode = TWO_BYTE | cursor_u8(&decoder.code);
	decode_operation(&decoder, opcode);
	instruction->size = (u8)cursor_offset(&decoder.code);
	if (decoder.code.failed)
		instruction->flow = FLOW_UNKNOWN;
}

void decode_x86_64(const struct code_position *at, struct instruction *instruction)
{
	decode(at, 8, instruction);
}

void decode_i386(const struct code_position *at, struct instruction *instruction)
{
	decode(at, 4, instruction);
}
