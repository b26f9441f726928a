/* What the unwinder knows of a target. Registers go by perf's index everywhere. */
#pragma once

#include "base/cursor.h"

/* Every register that unwinding can need has an index below this. */
#define MAX_REGISTERS 48
#define NO_REGISTER 0xff

/* `count` registers that are consecutive in DWARF's numbering and in perf's. */
struct register_run {
	u8 dwarf_number, index, count;
};

/* Machine code, as it lies in a file. */
struct code_pattern {
	const char *bytes;
	u8 size;
	/* For a signal trampoline: how far its first instruction moves the stack pointer. */
	u8 popped;
	u8 layout; /* and the index of its frame's layout, unless marks tell */
};

#define CODE(text) .bytes = (text), .size = sizeof(text) - 1

enum frame_mark {
	MARK_NONE,
	MARK_CONSTANT,
	MARK_STACK_ADDRESS
};

/* One layout of signal frame. Offsets are from the stack pointer that the handler returns with. */
struct signal_layout {
	u16 registers_offset;
	/* A word that tells this layout from those after it in the list. */
	enum frame_mark mark;
	u16 mark_offset;
	u32 mark_value;
	/* If not 0, that register lies apart, and each has 64 bits whatever the size of a word. */
	u16 program_counter_offset;
};

/* Where the frame register points in code that keeps a chain of frames. */
struct frame_record {
	s8 link_offset, return_offset; /* of the caller's frame register and the return address */
	s8 end_offset;                 /* of the caller's stack pointer, or the least it can be */
	bool ends_frame;               /* false if more of the frame may lie above the record */
};

/* Of a frame of HotSpot's interpreter. The slots are in words from its frame pointer. */
struct hotspot_frame {
	s8 cache_slot, bytecode_slot;
	u8 bytecode_register;
};

/* What a PLT stub has put on the stack by some instruction. */
struct stub_frame {
	u8 words;
	bool holds_return_address; /* in the top word, in place of the link register */
};

enum call_form {
	CALL_DIRECT = 1,
	CALL_INDIRECT = 2
};

#define CALL_WINDOW 8

/* Of a function that copies its stack pointer to the frame register. */
enum frame_size {
	FRAME_SIZE_UNKNOWN,
	FRAME_SIZE_FIXED, /* so the two are still equal at each of its calls */
	FRAME_SIZE_VARIES
};

struct code_position;
struct instruction;

/* Lists end with a zeroed item. A member that does not apply to a target is zero. */
struct unwind_abi {
	u8 program_counter, stack_pointer, frame_pointer;
	u8 link_register; /* NO_REGISTER where a call pushes the return address */
	const struct register_run *dwarf_registers;
	/* Another number for the link register, in CIEs that make it their return column. */
	u8 other_link_column;

	u8 cfa_bias;            /* the CFA lies this far above the caller's stack pointer */
	bool saves_below_stack; /* registers are often saved below the stack pointer */
	bool has_thumb_bit;     /* odd addresses mean a second instruction set: Thumb, or MIPS16 */
	/* Where a sample does not hold the processor's mode, it has to be told from the code. */
	bool (*looks_like_thumb)(const struct code_position *at);
	bool signs_pointers;
	bool has_skid; /* a precise event sets the program counter back, and no other register */
	u64 stale_registers; /* a sample has them as of some earlier time */
	/* If every frame starts with its caller's stack pointer: where the return address lies. */
	u8 back_chain_return_offset;
	const struct frame_record *frame_record;
	/* Linux follows those with page faults on, and so may sleep outside an interrupt. */
	bool kernel_walk_may_sleep;
	struct hotspot_frame hotspot;
	u8 go_smallest_frame; /* if it is more than a word */
	u8 relative_call;     /* the opcode of a call whose other four bytes are its distance */
	const struct code_pattern *record_prologues; /* the ways to make such a record */
	/* If set, a function that makes calls has a frame that is a multiple of this. */
	u8 call_alignment;

	const struct code_pattern *signal_trampolines;
	const struct signal_layout *signal_layouts;
	const u8 *signal_registers; /* in each word of a signal context; NULL for perf's order */
	u8 signal_register_count;

	const struct code_pattern *system_calls;
	/* If a system call's result overwrites its number: the ways to load that of clone(). */
	const struct code_pattern *clone_numbers;
	/* What follows the call that runs a new thread, in C libraries without rules there. */
	const struct code_pattern *thread_exits;
	bool (*ends_thread)(const struct code_position *at); /* if it has too many forms to list */
	/* Just after a system call: are these the registers of a thread on its new, empty stack? */
	bool (*is_new_thread)(const u64 *registers);

	/* The kinds of call that the CALL_WINDOW bytes before a return address can end with. */
	unsigned (*calls_before)(const u8 *window, bool thumb, bool big_endian);
	/* With `stale_registers`: how far from that address a direct call leads, or 0. */
	s32 (*callee_distance)(const u8 *window);
	enum frame_size (*frame_size)(struct bytes function);
	/* For the section of lazily bound stubs, which starts with the way into the resolver. */
	struct stub_frame (*plt_frame)(struct bytes plt, size_t offset);
	void (*decode)(const struct code_position *at, struct instruction *instruction);
};

/* NO_REGISTER for one that unwinding does not follow. */
static inline u8 abi_register(const struct unwind_abi *abi, u64 dwarf_number)
{
	for (const struct register_run *run = abi->dwarf_registers; run->count; run++) {
		if (dwarf_number - run->dwarf_number < run->count)
			return (u8)(run->index + dwarf_number - run->dwarf_number);
	}
	return NO_REGISTER;
}

/* All targets number these alike, but MIPS adds the base of each ABI. */
#define SYSTEM_CALL_CLONE3 435
#define SYSTEM_CALL_FUTEX_TIME64 422
