/* The jit-PID.dump in which a JIT compiler logs its code, with names and source lines. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"

/* Its code lies in the file, so an offset there names it wherever and whenever it ran. */
struct jit_function {
	u64 offset, size;
	u64 address; /* at which it was loaded */
	const char *name;
	const u8 *code;
	struct bytes lines;    /* the body of its debug record, or none */
	struct bytes eh_frame; /* from its unwinding record; it counts as following the code */
	const char *script;    /* if set, the file that each entry there was meant to name */
};

/* From `time` on, a function is at `address`. */
struct jit_placement {
	u64 time;
	u64 address;
	u64 former_address; /* 0 unless it was moved */
	u64 function;       /* an index */
};

/* Points into the bytes that it was read from. */
struct jitdump {
	u64 size; /* of what has been read */
	bool has_header;
	bool big_endian;
	bool has_processor_clock; /* its times count cycles, or the like */
	u16 elf_machine;
	u8 line_address_bias;
	VEC(struct jit_function) functions;   /* by offset */
	VEC(struct jit_placement) placements; /* by time */
	struct arena arena;

	struct map by_code_index; /* one more than the function's index */
	struct map waiting_lines; /* by address: the debug record that came ahead of its load */
	struct bytes waiting_eh_frame; /* for the next load */
	struct buffer unread;          /* the start of a record whose rest has yet to come */
};

/* Where the function's .eh_frame counts as lying, among the offsets of its code. */
static inline u64 jit_function_eh_frame_offset(const struct jit_function *function)
{
	return function->offset + ROUND_UP(function->size, 8);
}

bool is_jitdump_path(const char *path);

/* After an error, such as a cut in the file, `dump` holds the records that came before it. */
struct error *jitdump_parse(const char *path, struct bytes bytes, struct jitdump *dump);
/*
 * The same for a file that comes in parts, which may be cut anywhere, and are copied. The
 * placements of each part are in order among themselves. After an error give it no more.
 */
struct error *jitdump_parse_part(const char *path, struct bytes part, struct jitdump *dump);
/* Says that the next part starts another file, whose functions are to follow these. */
void jitdump_expect_header(struct jitdump *dump);
void jitdump_free(struct jitdump *dump);

/* NULL if the offset is not in any function's code. */
const struct jit_function *jitdump_function_at(const struct jitdump *dump, u64 offset);
bool jitdump_line_at(const struct jitdump *dump, u64 offset, const char **file, u32 *line);
