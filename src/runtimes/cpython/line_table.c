#include "runtimes/cpython/line_table.h"

#include "base/cursor.h"

#define INSTRUCTION_SIZE 2
#define NO_LINE_STEP (-128)
#define ENTRY_START 0x80

/* The forms of an entry from 3.11 on. Those below the first stay on their line. */
enum {
	FORM_SAME_LINE = 10, /* and the two after it go on by one line and by two */
	FORM_WITHOUT_COLUMNS = 13,
	FORM_LONG,
	FORM_NO_LINE
};

static u32 checked(s64 line)
{
	return line > 0 && line <= INT32_MAX ? (u32)line : 0;
}

/* 3.10 has a pair for each run of instructions: its size, and the step to its line. */
static u32 line_in_pairs(struct cursor table, s64 line, s64 position)
{
	while (cursor_left(&table) >= 2) {
		position -= cursor_u8(&table);

		int step = (s8)cursor_u8(&table); /* NOLINT(bugprone-signed-char-misuse) */

		line += step == NO_LINE_STEP ? 0 : step;
		if (position < 0)
			return step == NO_LINE_STEP ? 0 : checked(line);
	}
	return 0;
}

/* Six bits in each byte, the lowest first, and the sign in the lowest of all. */
static s64 read_step(struct cursor *table)
{
	u64 value = 0;
	u8 byte = 0x40;

	for (unsigned shift = 0; byte & 0x40 && shift < 36; shift += 6) {
		byte = cursor_u8(table);
		value |= (u64)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(s64)(value >> 1) : (s64)(value >> 1);
}

static u32 line_in_entries(struct cursor table, s64 line, s64 position)
{
	while (cursor_left(&table)) {
		u8 head = cursor_u8(&table);
		int form = head >> 3 & 0xf;

		/* The other bytes hold columns. */
		if (!(head & ENTRY_START))
			continue;
		if (form == FORM_WITHOUT_COLUMNS || form == FORM_LONG)
			line += read_step(&table);
		else if (form > FORM_SAME_LINE && form != FORM_NO_LINE)
			line += form - FORM_SAME_LINE;
		position -= (s64)((head & 7) + 1) * INSTRUCTION_SIZE;
		if (position < 0)
			return form == FORM_NO_LINE || table.failed ? 0 : checked(line);
	}
	return 0;
}

u32 python_line_at(u32 minor, struct bytes table, s32 first_line, s32 position)
{
	if (position < 0)
		return position == -INSTRUCTION_SIZE ? checked(first_line) : 0;
	return (minor == 10 ? line_in_pairs : line_in_entries)(cursor_over(table, false),
							       first_line, position);
}
