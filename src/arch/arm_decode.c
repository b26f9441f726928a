/* ARM and Thumb instructions. The wide Thumb ones are read with their first half on top. */
#include "arch/arm.h"
#include "arch/instruction.h"

#define ALWAYS 0xe
#define UNCONDITIONAL_SPACE 0xf
#define ARM_PIPELINE 8
#define THUMB_PIPELINE 4

/* Both instruction sets keep these in the same bits of their loads and stores. */
#define INDEX_BEFORE BIT(24)
#define UPWARD BIT(23)
#define WRITE_BACK BIT(21)
#define LOAD BIT(20)

static unsigned base_of(u32 word)
{
	return bit_field(word, 16, 4);
}

static void jump_through(struct instruction *instruction, unsigned index)
{
	if (index == ARM_LR)
		set_return(instruction, ARM_LR);
	else /* "bx pc" starts a linker's veneer. */
		instruction->flow = index == ARM_PC ? FLOW_TAIL_CALL : FLOW_COMPUTED_JUMP;
}

static void assign(struct instruction *instruction, unsigned index, unsigned base, s32 offset)
{
	if (index == ARM_PC && offset == 0)
		jump_through(instruction, base);
	else if (index == ARM_PC)
		instruction->flow = FLOW_COMPUTED_JUMP;
	else if (base == ARM_PC)
		add_clobber(instruction, index);
	else
		add_effect(instruction, EFFECT_SET, index, base, offset);
}

static void compute(struct instruction *instruction, unsigned index)
{
	if (index == ARM_PC)
		instruction->flow = FLOW_COMPUTED_JUMP;
	else
		add_clobber(instruction, index);
}

static void move_word(struct instruction *instruction, bool load, unsigned index, unsigned base,
		      s32 offset)
{
	add_effect(instruction, load ? EFFECT_LOAD : EFFECT_STORE, index, base, offset);
	if (!load || index != ARM_PC)
		return;
	if (base == ARM_SP)
		set_return(instruction, ARM_PC);
	else /* PLT stubs and veneers */
		instruction->flow =
			base == ARM_IP || base == ARM_PC ? FLOW_TAIL_CALL : FLOW_UNKNOWN;
}

/* One word, or two unless `second` is NO_REGISTER. `mode` has the bits named above. */
static void move_indexed(struct instruction *instruction, u32 mode, unsigned first, unsigned second,
			 u32 distance)
{
	unsigned base = base_of(mode);
	s32 change = mode & UPWARD ? (s32)distance : -(s32)distance;
	s32 offset = mode & INDEX_BEFORE ? change : 0;

	move_word(instruction, mode & LOAD, first, base, offset);
	if (second != NO_REGISTER)
		move_word(instruction, mode & LOAD, second, base, offset + 4);
	if (mode & WRITE_BACK || !(mode & INDEX_BEFORE))
		add_effect(instruction, EFFECT_SET, base, base, change);
}

/* ldm and stm. The base comes last, as the others are found through it. */
static void move_multiple(struct instruction *instruction, u32 word)
{
	unsigned base = base_of(word);
	s32 size = 4 * __builtin_popcount(word & 0xffff), base_offset = 0;
	s32 offset = word & UPWARD ? (word & INDEX_BEFORE ? 4 : 0)
				   : (word & INDEX_BEFORE ? 0 : 4) - size;

	for (unsigned index = 0; index < ARM_REGISTER_COUNT; index++) {
		if (!(word & BIT(index)))
			continue;
		if (index == base)
			base_offset = offset;
		else
			move_word(instruction, word & LOAD, index, base, offset);
		offset += 4;
	}
	if (word & BIT(base))
		move_word(instruction, word & LOAD, base, base, base_offset);
	else if (word & WRITE_BACK)
		add_effect(instruction, EFFECT_SET, base, base, word & UPWARD ? size : -size);
}

static void push_or_pop(struct instruction *instruction, bool pop, unsigned mask)
{
	move_multiple(instruction,
		      (u32)(pop ? UPWARD | LOAD : INDEX_BEFORE) | WRITE_BACK | ARM_SP << 16 | mask);
}

/* vpush, vpop and their kin. */
static void move_coprocessor(struct instruction *instruction, u32 word)
{
	s32 size = 4 * (s32)(word & 0xff);

	if (word & WRITE_BACK)
		add_effect(instruction, EFFECT_SET, base_of(word), base_of(word),
			   word & UPWARD ? size : -size);
}

static void add_constant(struct instruction *instruction, unsigned index, unsigned base, u32 value,
			 bool subtract)
{
	assign(instruction, index, base, (s32)(subtract ? -value : value));
}

static void decode_arm_data_processing(u32 word, struct instruction *instruction)
{
	unsigned operation = bit_field(word, 21, 4), index = bit_field(word, 12, 4);
	bool has_constant = word & BIT(25), compares = operation >> 2 == 2;

	if (has_constant && (operation == 4 || operation == 2))
		add_constant(instruction, index, base_of(word),
			     rotate_right(word & 0xff, 2 * bit_field(word, 8, 4)), operation == 2);
	else if ((word & 0x0fef0ff0) == 0x01a00000)
		assign(instruction, index, word & 0xf, 0);
	else if (!compares)
		compute(instruction, index);
}

/* The first group of encodings has arithmetic, and much else in its gaps. */
static void decode_arm_first_group(u32 word, struct instruction *instruction)
{
	unsigned index = bit_field(word, 12, 4);

	if ((word & 0x0ffffff0) == 0x012fff10)
		jump_through(instruction, word & 0xf);
	else if ((word & 0x0ffffff0) == 0x012fff30)
		instruction->flow = FLOW_CALL;
	else if ((word & 0x0e5010d0) == 0x004000d0) /* ldrd and strd */
		move_indexed(instruction, word & BIT(5) ? word : word | LOAD, index, index + 1,
			     bit_field(word, 8, 4) << 4 | (word & 0xf));
	else if ((word & 0x02000090) != 0x90)
		decode_arm_data_processing(word, instruction);
}

static void decode_arm_word(u32 word, u64 address, struct instruction *instruction)
{
	unsigned condition = word >> 28, index = bit_field(word, 12, 4);
	bool is_byte = word & BIT(22);

	if (condition == UNCONDITIONAL_SPACE) {
		if (bit_field(word, 25, 3) == 5)
			instruction->flow = FLOW_CALL;
		return;
	}
	instruction->is_conditional = condition != ALWAYS;
	switch (bit_field(word, 25, 3)) {
	case 0 ... 1:
		decode_arm_first_group(word, instruction);
		break;
	case 2:
		if (base_of(word) == ARM_PC && word & UPWARD)
			instruction->literal = address + ARM_PIPELINE + (word & 0xfff);
		if (!is_byte)
			move_indexed(instruction, word, index, NO_REGISTER, word & 0xfff);
		break;
	case 3:
		if ((word & 0x0ff000f0) == 0x07f000f0) /* udf */
			instruction->flow = FLOW_UNKNOWN;
		else if (!(word & BIT(4)) && word & LOAD)
			compute(instruction, index);
		break;
	case 4:
		move_multiple(instruction, word);
		break;
	case 5:
		if (word & BIT(24))
			instruction->flow = FLOW_CALL;
		else
			set_jump(instruction, address + ARM_PIPELINE, 4 * signed_field(word, 0, 24),
				 false);
		break;
	case 6:
		move_coprocessor(instruction, word);
		break;
	}
}

static void decode_narrow_thumb(u32 half, u64 address, struct instruction *instruction)
{
	unsigned low = bit_field(half, 8, 3), any = (half >> 4 & 8) | (half & 7);
	unsigned source = bit_field(half, 3, 4), byte = half & 0xff;
	u64 origin = address + THUMB_PIPELINE;

	switch (half >> 8) {
	case 0x1c ... 0x1f:
		add_constant(instruction, half & 7, source & 7, bit_field(half, 6, 3),
			     half & BIT(9));
		break;
	case 0x30 ... 0x3f:
		add_constant(instruction, low, low, byte, half & BIT(11));
		break;
	case 0x44:
		compute(instruction, any);
		break;
	case 0x46:
		assign(instruction, any, source, 0);
		break;
	case 0x47:
		if (half & BIT(7))
			instruction->flow = FLOW_CALL;
		else
			jump_through(instruction, source);
		break;
	case 0x48 ... 0x4f:
		instruction->literal = origin / 4 * 4 + 4 * byte;
		break;
	case 0x90 ... 0x9f:
		move_word(instruction, half & BIT(11), low, ARM_SP, 4 * (s32)byte);
		break;
	case 0xa8 ... 0xaf:
		add_constant(instruction, low, ARM_SP, 4 * byte, false);
		break;
	case 0xb0:
		add_constant(instruction, ARM_SP, ARM_SP, 4 * (byte & 0x7f), half & BIT(7));
		break;
	case 0xb1:
	case 0xb3:
	case 0xb9:
	case 0xbb: /* cbz and cbnz */
		set_jump(instruction, origin,
			 (s32)(bit_field(half, 9, 1) << 6 | bit_field(half, 3, 5) << 1), true);
		break;
	case 0xb4 ... 0xb5:
		push_or_pop(instruction, false, byte | bit_field(half, 8, 1) << ARM_LR);
		break;
	case 0xbc ... 0xbd:
		push_or_pop(instruction, true, byte | bit_field(half, 8, 1) << ARM_PC);
		break;
	case 0xbf:
		if (half & 0xf)
			instruction->conditional_followers = (u8)(4 - __builtin_ctz(half));
		break;
	case 0xd0 ... 0xdd:
		set_jump(instruction, origin, 2 * signed_field(half, 0, 8), true);
		break;
	case 0xbe:
	case 0xde:
		instruction->flow = FLOW_UNKNOWN;
		break;
	case 0xe0 ... 0xe7:
		set_jump(instruction, origin, 2 * signed_field(half, 0, 11), false);
		break;
	}
}

static void decode_thumb_branch(u32 word, u64 address, struct instruction *instruction)
{
	u32 sign = bit_field(word, 26, 1), j1 = bit_field(word, 13, 1), j2 = bit_field(word, 11, 1);
	u32 low = bit_field(word, 0, 11) << 1;

	if (word & BIT(14)) {
		instruction->flow = FLOW_CALL;
	} else if (word & BIT(12)) {
		u32 high = sign << 12 | (j1 == sign) << 11 | (j2 == sign) << 10 |
			   bit_field(word, 16, 10);

		set_jump(instruction, address + THUMB_PIPELINE,
			 signed_field(high << 12 | low, 0, 25), false);
	} else if (bit_field(word, 22, 4) < ALWAYS) {
		u32 high = sign << 8 | j2 << 7 | j1 << 6 | bit_field(word, 16, 6);

		set_jump(instruction, address + THUMB_PIPELINE,
			 signed_field(high << 12 | low, 0, 21), true);
	} else if (sign) { /* udf */
		instruction->flow = FLOW_UNKNOWN;
	}
}

static u32 expand_thumb_constant(u32 field)
{
	static const u32 repeats[] = { 1, 0x00010001, 0x01000100, 0x01010101 };

	if (field >> 8 < ARRAY_SIZE(repeats))
		return (field & 0xff) * repeats[field >> 8];
	return rotate_right(0x80 | (field & 0x7f), field >> 7);
}

static void decode_thumb_with_constant(u32 word, struct instruction *instruction)
{
	u32 field = bit_field(word, 26, 1) << 11 | bit_field(word, 12, 3) << 8 | (word & 0xff);
	unsigned index = bit_field(word, 8, 4), operation = bit_field(word, 21, 5);

	if (index == ARM_PC) /* a comparison */
		return;
	if (operation == 0x08 || operation == 0x0d)
		add_constant(instruction, index, base_of(word), expand_thumb_constant(field),
			     operation == 0x0d);
	else if (operation == 0x10 || operation == 0x15)
		add_constant(instruction, index, base_of(word), field, operation == 0x15);
	else
		add_clobber(instruction, index);
}

static void decode_thumb_word_transfer(u32 word, struct instruction *instruction)
{
	unsigned index = bit_field(word, 12, 4);
	u32 mode = word & (LOAD | 0xf << 16);

	if (word & UPWARD || base_of(word) == ARM_PC)
		move_indexed(instruction, mode | INDEX_BEFORE | (word & UPWARD), index, NO_REGISTER,
			     word & 0xfff);
	else if (word & BIT(11))
		move_indexed(instruction,
			     mode | (word & BIT(10) ? INDEX_BEFORE : 0) |
				     (word & BIT(9) ? UPWARD : 0) |
				     (word & BIT(8) ? WRITE_BACK : 0),
			     index, NO_REGISTER, word & 0xff);
	else if (word & LOAD)
		compute(instruction, index);
}

/* Every case of a switch has the same frame, so the first will do. */
static void decode_table_branch(u32 word, const struct code_position *at,
				struct instruction *instruction)
{
	struct cursor table = cursor_over(at->code, at->big_endian);

	cursor_skip(&table, THUMB_PIPELINE);
	set_jump(instruction, at->address + THUMB_PIPELINE,
		 2 * (s32)cursor_uint(&table, word & BIT(4) ? 2 : 1), false);
	if (table.failed || base_of(word) != ARM_PC)
		instruction->flow = FLOW_UNKNOWN;
}

static void decode_wide_thumb(u32 word, const struct code_position *at,
			      struct instruction *instruction)
{
	unsigned index = bit_field(word, 8, 4);

	if (word >> 16 == 0xf8df)
		instruction->literal = (at->address + THUMB_PIPELINE) / 4 * 4 + (word & 0xfff);
	if ((word & 0xfe400000) == 0xe8000000)
		move_multiple(instruction, word);
	else if ((word & 0xfff0ffe0) == 0xe8d0f000)
		decode_table_branch(word, at, instruction);
	else if ((word & 0xfe400000) == 0xe8400000 && word & (INDEX_BEFORE | WRITE_BACK))
		move_indexed(instruction, word, bit_field(word, 12, 4), index, 4 * (word & 0xff));
	else if ((word & 0xffeff0f0) == 0xea4f0000)
		assign(instruction, index, word & 0xf, 0);
	else if ((word & 0xfe000000) == 0xea000000 && index != ARM_PC)
		add_clobber(instruction, index);
	else if ((word & 0xfe000000) == 0xec000000)
		move_coprocessor(instruction, word);
	else if ((word & 0xf8008000) == 0xf0008000)
		decode_thumb_branch(word, at->address, instruction);
	else if ((word & 0xf8008000) == 0xf0000000)
		decode_thumb_with_constant(word, instruction);
	else if ((word & 0xff600000) == 0xf8400000)
		decode_thumb_word_transfer(word, instruction);
}

void decode_arm(const struct code_position *at, struct instruction *instruction)
{
	struct cursor code = cursor_over(at->code, false);
	u32 first = cursor_u16(&code);

	if (!at->thumb)
		decode_arm_word(first | (u32)cursor_u16(&code) << 16, at->address, instruction);
	else if (first < 0xe800)
		decode_narrow_thumb(first, at->address, instruction);
	else
		decode_wide_thumb(first << 16 | cursor_u16(&code), at, instruction);
	instruction->size = (u8)cursor_offset(&code);
	if (code.failed)
		instruction->flow = FLOW_UNKNOWN;
}

#define MODE_WORDS_BEHIND 4
#define MODE_WORDS_AHEAD 12

/*
 * How much a word's top byte speaks for Thumb. In ARM code it starts with the condition, nearly
 * always "always". In Thumb code it is an opcode or a register.
 */
static int thumb_odds(u8 byte)
{
	static const s8 by_condition[16] = { 1, 1, 4, 3, 6, 3, 6, 6, 3, 5, 3, 4, 2, 3 };
	static const s8 always[16] = {
		-3, -7, -7, -7, -3, -7, -2, 1, 0, 1, -1, -1, -2, -2, -1, -3
	};
	static const s8 unconditional[16] = { 5, 5, 0, -1, -2, -2, 4, 6, 6, 4, 3, 4, 4, 4, 4, 1 };
	bool is_branch = (byte & 0xf) == 0xa;

	if (byte >> 4 >= ALWAYS)
		return (byte >> 4 == ALWAYS ? always : unconditional)[byte & 0xf];
	return by_condition[byte >> 4] - (is_branch ? 4 : 0);
}

/* Near words count most, as the next function may be of the other kind. */
bool arm_looks_like_thumb(const struct code_position *at)
{
	int first = -(int)MIN(at->behind / 4, MODE_WORDS_BEHIND);
	int end = (int)MIN(at->code.size / 4, MODE_WORDS_AHEAD), score = 0;

	if (at->address % 4)
		return true;
	for (int i = first; i < end; i++) {
		int weight = i < 0 ? MODE_WORDS_BEHIND + 1 + i : MODE_WORDS_AHEAD - i;

		score += weight * thumb_odds(at->code.data[4 * i + 3]);
	}
	return score > 0;
}
