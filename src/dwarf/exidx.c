#include "dwarf/exidx.h"

#include "arch/arm.h"
#include "base/sort.h"

#define WORD_SIZE 4
#define ENTRY_SIZE 8
#define CANNOT_UNWIND 1
#define COMPACT_MODEL 0x80000000
#define OPCODE_FINISH 0xb0
#define MAX_FRAME_SIZE (1 << 28)

/* The unwinding instructions of one function: bytes of words, the most significant first. */
struct opcodes {
	struct cursor words;
	u32 word;
	unsigned bytes_in_word;
};

/* `row->cfa` is the ABI's virtual stack pointer. */
struct exidx_program {
	struct opcodes opcodes;
	struct cfi_row *row;
	enum cfi_result result;
	bool finished;
};

struct exidx_table exidx_table_of(const struct elf_file *elf)
{
	const struct elf_segment *segment = elf_find_segment(elf, PT_ARM_EXIDX);
	struct exidx_table table = { .elf = elf };

	if (segment && elf->arch->has_exidx) {
		table.address = segment->address;
		table.entries = elf_bytes_at(elf, segment->address);
		table.entries.size = (size_t)MIN(table.entries.size, segment->file_size);
	}
	return table;
}

static u32 word_at(const struct exidx_table *table, size_t offset)
{
	return load_u32(table->entries.data + offset, table->elf->big_endian);
}

/* Follows a word that holds a 31-bit distance from itself. */
static u32 target_of(const struct exidx_table *table, size_t offset)
{
	return (u32)(table->address + offset) + (u32)((s32)(word_at(table, offset) << 1) >> 1);
}

static u32 start_of(const struct exidx_table *table, size_t index)
{
	return (u32)arch_code_address(table->elf->arch, target_of(table, index * ENTRY_SIZE));
}

static size_t count_starts_up_to(const struct exidx_table *table, u64 address)
{
	return COUNT_LEADING(i, table->entries.size / ENTRY_SIZE, start_of(table, i) <= address);
}

u64 exidx_next_start(const struct exidx_table *table, u64 address)
{
	size_t next = count_starts_up_to(table, address);

	return next < table->entries.size / ENTRY_SIZE ? start_of(table, next) : UINT64_MAX;
}

/* `description` is the entry's second word, or its part of .ARM.extab. */
static bool start_opcodes(struct cursor description, struct opcodes *opcodes)
{
	u32 word = cursor_u32(&description), further_words = 0;
	unsigned personality = word >> 24 & 0x7f;

	opcodes->bytes_in_word = 3;
	if (!(word & COMPACT_MODEL)) {
		/* The word named a personality routine. GCC's and LLVM's share this layout. */
		word = cursor_u32(&description);
		further_words = word >> 24;
	} else if (personality == 1 || personality == 2) {
		further_words = word >> 16 & 0xff;
		opcodes->bytes_in_word = 2;
	} else if (personality != 0) {
		return false;
	}
	opcodes->word = word;
	opcodes->words = cursor_part(&description, (u64)further_words * WORD_SIZE);
	return !description.failed;
}

static bool has_opcodes(const struct opcodes *opcodes)
{
	return opcodes->bytes_in_word || cursor_left(&opcodes->words);
}

static u8 next_byte(struct exidx_program *program)
{
	struct opcodes *opcodes = &program->opcodes;

	if (!has_opcodes(opcodes))
		program->result = CFI_MALFORMED;
	if (!opcodes->bytes_in_word) {
		opcodes->word = cursor_u32(&opcodes->words);
		opcodes->bytes_in_word = WORD_SIZE;
	}
	return (u8)(opcodes->word >> 8 * --opcodes->bytes_in_word);
}

static s64 read_uleb(struct exidx_program *program)
{
	s64 value = 0;

	for (unsigned shift = 0; shift < 32; shift += 7) {
		u8 byte = next_byte(program);

		value |= (s64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	return MAX_FRAME_SIZE;
}

static void move_stack(struct exidx_program *program, s64 distance)
{
	struct register_rule *stack = &program->row->cfa;

	/* A rule has no way to add to a stack pointer that was itself popped. */
	if (stack->kind != RULE_REGISTER)
		program->result = CFI_ABSENT;
	else if (llabs(stack->offset + distance) >= MAX_FRAME_SIZE)
		program->result = CFI_MALFORMED;
	else
		stack->offset += (s32)distance;
}

static void pop_registers(struct exidx_program *program, unsigned mask)
{
	struct cfi_row *row = program->row;

	for (unsigned index = 0; index < ARM_REGISTER_COUNT; index++) {
		if (mask & BIT(index)) {
			struct register_rule slot = row->cfa;

			slot.kind = RULE_AT_REGISTER;
			cfi_row_set(row, index, slot);
			move_stack(program, WORD_SIZE);
		}
	}
	if (mask & BIT(ARM_SP)) {
		row->cfa = row->registers[ARM_SP];
		row->described &= ~BIT(ARM_SP);
	}
	if (mask & BIT(ARM_PC))
		row->return_register = ARM_PC;
}

static void set_stack(struct exidx_program *program, u8 index)
{
	struct cfi_row *row = program->row;

	if (index == ARM_SP || index == ARM_PC)
		program->result = CFI_MALFORMED;
	else if (row->described & BIT(index))
		row->cfa = row->registers[index];
	else
		row->cfa = (struct register_rule){ .kind = RULE_REGISTER, .base = index };
}

/* Coprocessor registers matter only for the room that they take. */
static void skip_coprocessor_registers(struct exidx_program *program, u8 opcode)
{
	switch (opcode) {
	case 0xb3:
		move_stack(program, 8 * ((next_byte(program) & 0xf) + 1) + WORD_SIZE);
		break;
	case 0xb8 ... 0xbf:
		move_stack(program, 8 * ((opcode & 7) + 1) + WORD_SIZE);
		break;
	case 0xc0 ... 0xc5:
	case 0xd0 ... 0xd7:
		move_stack(program, 8 * ((opcode & 7) + 1));
		break;
	case 0xc6:
	case 0xc8:
	case 0xc9:
		move_stack(program, 8 * ((next_byte(program) & 0xf) + 1));
		break;
	case 0xc7:
		move_stack(program, WORD_SIZE * __builtin_popcount(next_byte(program) & 0xf));
		break;
	default:
		program->result = CFI_MALFORMED;
	}
}

static void execute(struct exidx_program *program, u8 opcode)
{
	unsigned mask;

	switch (opcode) {
	case 0x00 ... 0x3f:
		move_stack(program, WORD_SIZE * (opcode + 1));
		break;
	case 0x40 ... 0x7f:
		move_stack(program, -WORD_SIZE * ((opcode & 0x3f) + 1));
		break;
	case 0x80 ... 0x8f: /* pop any of r4 to r15; with none of them, refuse to unwind */
		mask = (opcode & 0xfU) << 12 | (unsigned)next_byte(program) << 4;
		if (!mask && program->result == CFI_FOUND)
			program->result = CFI_ABSENT;
		pop_registers(program, mask);
		break;
	case 0x90 ... 0x9f:
		set_stack(program, opcode & 0xf);
		break;
	case 0xa0 ... 0xaf: /* pop a run from r4 on, and perhaps lr */
		mask = ((2U << (opcode & 7)) - 1) << 4;
		pop_registers(program, mask | (opcode & 8 ? 1U << ARM_LR : 0));
		break;
	case OPCODE_FINISH:
		program->finished = true;
		break;
	case 0xb1: /* pop any of r0 to r3 */
		mask = next_byte(program);
		if (!mask || mask > 0xf)
			program->result = CFI_MALFORMED;
		else
			pop_registers(program, mask);
		break;
	case 0xb2:
		move_stack(program, 0x204 + WORD_SIZE * read_uleb(program));
		break;
	default:
		skip_coprocessor_registers(program, opcode);
	}
}

enum cfi_result exidx_row_at(const struct exidx_table *table, u64 address, struct cfi_row *row)
{
	struct exidx_program program = { .row = row, .result = CFI_FOUND };
	size_t count = count_starts_up_to(table, address);

	if (!count)
		return CFI_ABSENT;

	size_t offset = (count - 1) * ENTRY_SIZE + WORD_SIZE;
	u32 word = word_at(table, offset);
	struct bytes description = { table->entries.data + offset, WORD_SIZE };

	if (word == CANNOT_UNWIND)
		return CFI_ABSENT;
	if (!(word & COMPACT_MODEL))
		description = elf_bytes_at(table->elf, target_of(table, offset));
	if (!start_opcodes(cursor_over(description, table->elf->big_endian), &program.opcodes))
		return CFI_MALFORMED;
	row->cfa = (struct register_rule){ .kind = RULE_REGISTER, .base = ARM_SP };
	row->described = 0;
	row->return_register = ARM_LR;
	row->is_signal_frame = false;
	while (program.result == CFI_FOUND && !program.finished && has_opcodes(&program.opcodes))
		execute(&program, next_byte(&program));
	return program.result;
}
