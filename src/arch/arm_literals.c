/* Without mapping symbols, the data in ARM code is what the instructions before it load. */
#include "arch/arm.h"
#include "arch/instruction.h"

/* Bytes among the instructions, counted from the start of the function. */
struct code_span {
	u64 start, size;
};

/* The loads from the program counter that ARM and Thumb encode alike. */
static struct code_span wide_literal(u32 word, u64 base)
{
	bool is_upward = word & BIT(23);

	if (is_upward && (word & 0x0f3f0e00) == 0x0d1f0a00) /* vldr */
		return (struct code_span){ base + 4 * (word & 0xff), word & BIT(8) ? 8 : 4 };
	return (struct code_span){ 0 };
}

static struct code_span arm_literal(u32 word, u64 base)
{
	if ((word & 0x0fff0000) == 0x059f0000) /* ldr */
		return (struct code_span){ base + (word & 0xfff), 4 };
	if ((word & 0x0fff00f0) == 0x01cf00d0) /* ldrd */
		return (struct code_span){ base + (bit_field(word, 8, 4) << 4 | (word & 0xf)), 8 };
	return wide_literal(word, base);
}

/* A narrow instruction is in the upper half of `word`. */
static struct code_span thumb_literal(u32 word, u64 base)
{
	if (word >> 27 == 0x09) /* ldr */
		return (struct code_span){ base + 4 * bit_field(word, 16, 8), 4 };
	if (word >> 16 == 0xf8df) /* ldr.w */
		return (struct code_span){ base + (word & 0xfff), 4 };
	if (word >> 16 == 0xe9df) /* ldrd */
		return (struct code_span){ base + 4 * (word & 0xff), 8 };
	return word >> 28 == 0xe ? wide_literal(word, base) : (struct code_span){ 0 };
}

struct literal_scan {
	const struct code_position *function;
	bool big_endian_data;
	u32 case_count; /* by the latest comparison with a constant, which guards a switch; or 0 */
};

/* The table after a tbb or tbh has an entry for each case, and ends before the nearest of them. */
static struct code_span branch_table(const struct literal_scan *scan, size_t start,
				     unsigned entry_size)
{
	struct cursor cursor = cursor_over(scan->function->code, scan->big_endian_data);

	cursor_seek(&cursor, start);

	u64 size = cursor_left(&cursor);

	if (scan->case_count)
		size = MIN(size, ROUND_UP(scan->case_count * entry_size, 2));
	for (u64 at = 0; at + entry_size <= size; at += entry_size) {
		u64 distance = 2 * cursor_uint(&cursor, entry_size);

		if (distance > at)
			size = MIN(size, distance);
	}
	return (struct code_span){ start, size };
}

/* Gives the instruction's size, and the data that it reads. */
static size_t scan_instruction(struct literal_scan *scan, size_t at, struct code_span *data)
{
	const struct code_position *function = scan->function;
	struct cursor cursor = cursor_over(function->code, function->big_endian);

	cursor_seek(&cursor, at);
	if (!function->thumb) {
		*data = arm_literal(cursor_u32(&cursor), at + 8);
		return 4;
	}

	u32 word = (u32)cursor_u16(&cursor) << 16;
	bool is_wide = word >> 27 >= 0x1d;

	word |= is_wide ? cursor_u16(&cursor) : 0;
	if (word >> 27 == 0x05) /* cmp */
		scan->case_count = bit_field(word, 16, 8) + 1;
	else if ((word & 0xfbf08f00) == 0xf1b00f00) /* cmp.w */
		scan->case_count = word & 0x04007000 ? 0 : (word & 0xff) + 1;
	else if ((word & 0xffffffe0) == 0xe8dff000)
		*data = branch_table(scan, at + 4, word & BIT(4) ? 2 : 1);
	else
		*data = thumb_literal(word,
				      (function->address + at + 4) / 4 * 4 - function->address);
	return is_wide ? 4 : 2;
}

void arm_mark_literal_pools(const struct code_position *function, bool big_endian_data,
			    bool *is_data)
{
	struct literal_scan scan = { function, big_endian_data };
	size_t size = function->code.size;

	for (size_t at = 0, step; at < size; at += step) {
		struct code_span data = { 0 };

		step = is_data[at] ? 1 : scan_instruction(&scan, at, &data);
		if (data.size && data.start < size)
			memset(is_data + data.start, true, MIN(data.size, size - data.start));
		/* An instruction is never cut in two. */
		memset(is_data + at, is_data[at], MIN(step, size - at));
	}
}
