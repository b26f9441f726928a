/* The registers and stack of one frame, and DWARF expressions over them. */
#pragma once

#include "arch/abi.h"
#include "base/cursor.h"

struct frame_state {
	const struct unwind_abi *abi;
	u8 word_size;
	bool big_endian;
	u64 stack_address; /* of the first byte of `stack` */
	struct bytes stack;
	u64 known; /* a bit for each register that has a value */
	u64 registers[MAX_REGISTERS];
};

enum fetch_result {
	FETCH_DONE,
	FETCH_UNKNOWN_REGISTER,
	FETCH_OUTSIDE_COPY,
	FETCH_MALFORMED
};

static inline enum fetch_result frame_register(const struct frame_state *frame, u8 index,
					       u64 *value)
{
	if (index >= MAX_REGISTERS || !(frame->known & BIT(index)))
		return FETCH_UNKNOWN_REGISTER;
	*value = frame->registers[index];
	return FETCH_DONE;
}

static inline void frame_set_register(struct frame_state *frame, u8 index, u64 value)
{
	frame->registers[index] = value;
	frame->known |= BIT(index);
}

static inline enum fetch_result frame_word(const struct frame_state *frame, u64 address, u64 *value)
{
	u64 offset = address - frame->stack_address;

	if (offset >= frame->stack.size || frame->stack.size - offset < frame->word_size)
		return FETCH_OUTSIDE_COPY;
	*value = frame->word_size == 8 ? load_u64(frame->stack.data + offset, frame->big_endian)
				       : load_u32(frame->stack.data + offset, frame->big_endian);
	return FETCH_DONE;
}

/* The operators that CFI may use. `cfa`, unless NULL, is pushed first. */
enum fetch_result expression_evaluate(struct bytes expression, const struct frame_state *frame,
				      const u64 *cfa, u64 *result);
