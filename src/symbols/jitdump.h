/* The jit-PID.dump in which a JIT compiler logs its code, with names and source lines. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

/* Its code lies in the file, so an offset there names it wherever and whenever it ran. */
struct jit_function {
	u64 offset, size;
	u64 address; /* at which it was loaded */
	const char *name;
	struct bytes lines; /* the body of its debug record, or none */
	const char *script; /* if set, the file that each entry there was meant to name */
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
	struct bytes bytes;
	bool big_endian;
	bool has_processor_clock; /* its times count cycles, or the like */
	u16 elf_machine;
	u8 line_address_bias;
	VEC(struct jit_function) functions;   /* by offset */
	VEC(struct jit_placement) placements; /* by time */
	struct arena scripts;
};

bool is_jitdump_path(const char *path);

/* After an error, such as a cut in the file, `dump` holds the records that came before it. */
struct error *jitdump_parse(const char *path, struct bytes bytes, struct jitdump *dump);
void jitdump_free(struct jitdump *dump);

/* NULL if the offset is not in any function's code. */
const struct jit_function *jitdump_function_at(const struct jitdump *dump, u64 offset);
bool jitdump_line_at(const struct jitdump *dump, u64 offset, const char **file, u32 *line);
