/* For recognising PLT stubs in machine code, and finding the GOT slot that each jumps through. */
#pragma once

#include "arch/arch.h"

struct stub {
	const struct arch *arch;
	unsigned word_size; /* of the file */
	bool big_endian_data;
	u64 address;
	u64 got_pointer; /* what ebx holds on i386, and r2 on ppc64 */

	/* The result. A stub that only starts lazy binding has no slot, but an offset into
	 * DT_JMPREL. */
	u64 slot, relocation_offset;
	bool binds_lazily;
};

/* Skips the given bytes if they come next. */
static inline bool accept(struct cursor *code, const char *bytes, size_t size)
{
	if (cursor_left(code) < size || memcmp(code->at, bytes, size))
		return false;
	cursor_skip(code, size);
	return true;
}

#define ACCEPT(code, bytes) accept(code, bytes, sizeof(bytes) - 1)

/* Skips an instruction of four bytes if its `fixed` bits are those of `pattern`. */
static inline bool accept_word(struct cursor *code, u32 fixed, u32 pattern, u32 *word)
{
	if (cursor_left(code) < sizeof(u32))
		return false;
	*word = load_u32(code->at, code->big_endian);
	if ((*word & fixed) != pattern)
		return false;
	cursor_skip(code, sizeof(u32));
	return true;
}

static inline bool accept_exactly(struct cursor *code, u32 instruction)
{
	u32 word;

	return accept_word(code, UINT32_MAX, instruction, &word);
}

static inline u64 stub_position(const struct stub *stub, const struct cursor *code)
{
	return stub->address + cursor_offset(code);
}
