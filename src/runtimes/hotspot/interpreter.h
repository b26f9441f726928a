/*
 * Where in the JVM's interpreter the frame pointer is not that of the running method: while a frame
 * is being built, and once it is being taken down.
 */
#pragma once

#include "runtimes/hotspot/blob.h"

/* In words from an interpreted frame's pointer. The others differ between targets. */
#define SENDER_STACK_SLOT (-1)
#define METHOD_SLOT (-3)

enum interpreter_phase {
	PHASE_IN_FRAME,
	PHASE_ENTERING, /* until the frame holds its caller's stack pointer */
	PHASE_LEAVING
};

struct phase_range {
	u64 start, end;
	enum interpreter_phase phase;
};

/* A zeroed one is empty. */
struct interpreter_map {
	bool is_read;
	u8 sender_register;             /* in which a method is given its caller's stack pointer */
	VEC(struct phase_range) ranges; /* in order of address */
};

/* False if the interpreter, which is that blob, is not all there yet or makes no sense. */
bool interpreter_map_read(struct interpreter_map *map, const struct jvm *jvm,
			  const struct code_blob *blob);
enum interpreter_phase interpreter_phase_at(const struct interpreter_map *map, u64 address);
