/*
 * The structures of a JVM in this process's own memory, with one sample: `inner`, inlined in the
 * compiled `outer`, which the interpreted `main` has called, which native code has called.
 */
#pragma once

#include "runtimes/hotspot/walk.h"

#define FAKE_SEGMENT_SHIFT 7
#define FAKE_NATIVE_CALLER 0x401000

/* Offsets in the compiled method's code. */
enum {
	FAKE_PROLOGUE_SIZE = 5,
	FAKE_LOOP = 5,         /* in `inner`, with a safepoint */
	FAKE_AFTER_LOOP = 13,  /* between that and a call in `outer` */
	FAKE_CALL_RETURN = 19, /* of that call, and the start of the epilogue */
	FAKE_RETURN = 24,
	FAKE_DEOPT_HANDLER = 25
};

struct fake_symbol {
	u16 length;
	char text[14];
};

struct fake_method {
	const void *const_method;
	struct fake_const_method {
		const void *pool;
		s32 words;
		u16 flags, code_size, name;
	} header;
	u8 bytecode[8], lines[16];
};

struct fake_blob {
	u64 is_used;
	struct fake_blob_header {
		const char *name;
		const void *method;
		s32 length, code, data, frame_words, frame_complete;
		s32 compile_id, stubs, deopt_handler, original_pc;
		s32 metadata, scopes, points, dependencies;
	} header;
	u8 code[96];
	const void *metadata[2];
	u8 scopes[16];
	s32 points[4][2];
} __attribute__((aligned(256)));

/* All that the walk reads. */
struct fake_memory {
	struct fake_blob interpreter, compiled;
	u8 segment_map[4];
	struct fake_space {
		const void *start, *end;
	} heap_memory, heap_map;
	s32 segment_shift, heap_count, queue_end;
	const void *heap, *heap_items, *self, *queue_buffer;
	u64 call_stub_return, unloaded_classes;
	struct fake_method main, outer, inner;
	struct fake_pool {
		const void *cache, *holder;
		u64 file_index;
	} pool;
	const void *constants[5];
	const void *class_name, *class_pool, *class_loader, *newest_loader, *next_loader;
	struct fake_symbol symbols[5];
	u64 stack[32];
	u64 program_counter, stack_pointer, frame_pointer;
};

struct fake_jvm {
	struct fake_memory memory;
	struct runtime runtime;
	struct runtime_process process;
	struct java_walker walker;
	struct frame_state state;
	struct runtime_frame frame; /* the answer of the last walk */
};

/* The sample is at FAKE_LOOP, and the code is that of x86-64. */
void fake_jvm_open(struct fake_jvm *fake);
void fake_jvm_close(struct fake_jvm *fake);
/* Of a sample that was taken at one time and is walked at another. */
enum runtime_step fake_jvm_walk(struct fake_jvm *fake, bool is_return, u64 sample_time, u64 now);
