/* Where a JVM keeps what a stack walk needs, from its own description: gHotSpotVMStructs. */
#pragma once

#include "runtimes/stack_source.h"

#define OLDEST_JDK 11
#define NEWEST_JDK 25

/* Each is a field, a static variable, the size of a type, or a constant. */
enum vm_item {
	VM_MAJOR_VERSION,
	VM_CODE_HEAPS,
	VM_CALL_STUB_RETURN,
	VM_INTERPRETER_CODE,
	VM_FLAGS,
	VM_FLAG_COUNT,
	VM_COUNTERS,
	VM_NEWEST_LOADER,

	VM_ARRAY_LENGTH,
	VM_ARRAY_DATA,
	VM_FLAG_SIZE,
	VM_FLAG_NAME,
	VM_FLAG_ADDRESS,
	VM_COUNTERS_FIRST,
	VM_COUNTERS_USED,
	VM_COUNTER_LENGTH,
	VM_COUNTER_NAME,
	VM_COUNTER_DATA,

	VM_HEAP_MEMORY,
	VM_HEAP_SEGMENT_MAP,
	VM_HEAP_SEGMENT_SHIFT,
	VM_SPACE_START,
	VM_SPACE_END,
	VM_BLOCK_SIZE,
	VM_BLOCK_IS_USED,
	VM_BLOB_NAME,
	VM_BLOB_LENGTH,
	VM_BLOB_CODE,
	VM_BLOB_DATA,
	VM_BLOB_FRAME_WORDS,
	VM_BLOB_FRAME_COMPLETE,

	VM_NMETHOD_SIZE,
	VM_NMETHOD_METHOD,
	VM_NMETHOD_COMPILE_ID,
	VM_NMETHOD_STUBS,
	VM_NMETHOD_DEOPT_HANDLER,
	VM_NMETHOD_ORIGINAL_PC,
	VM_NMETHOD_SCOPES,
	VM_NMETHOD_POINTS,
	VM_POINT_SIZE,
	VM_POINT_OFFSET,
	VM_POINT_SCOPE,

	VM_QUEUE_BUFFER,
	VM_QUEUE_END,
	VM_CODELET_SIZE,
	VM_CODELET_LENGTH,
	VM_CODELET_DESCRIPTION,

	VM_METHOD_CONST_METHOD,
	VM_CONST_METHOD_SIZE,
	VM_CONST_METHOD_WORDS,
	VM_CONST_METHOD_POOL,
	VM_CONST_METHOD_FLAGS,
	VM_CONST_METHOD_CODE_SIZE,
	VM_CONST_METHOD_NAME,
	VM_HAS_LINE_TABLE,
	VM_POOL_SIZE,
	VM_POOL_CACHE,
	VM_POOL_CLASS,
	VM_CLASS_NAME,
	VM_CLASS_POOL,
	VM_CLASS_LOADER,
	VM_LOADER_NEXT,
	VM_LOADER_IS_FOR_ONE_CLASS,
	VM_SYMBOL_TEXT,

	/* Some versions lack these. */
	VM_FIRST_OPTIONAL,
	VM_NMETHOD_HANDLE_DEOPT_HANDLER = VM_FIRST_OPTIONAL,
	VM_NMETHOD_METADATA,
	VM_NMETHOD_DEPENDENCIES,
	VM_NMETHOD_IMMUTABLE_DATA,
	VM_NMETHOD_IMMUTABLE_SIZE,
	VM_BLOB_MUTABLE_DATA,
	VM_BLOB_MUTABLE_SIZE,
	VM_BLOB_RELOCATION_SIZE,
	VM_POOL_SOURCE_FILE,
	VM_CLASS_SOURCE_FILE,
	VM_SYMBOL_LENGTH,
	VM_SYMBOL_LENGTH_AND_COUNT,
	VM_ITEM_COUNT
};

struct vm_layout {
	struct vm_place {
		u64 value; /* an offset, an address, a size or a constant */
		u8 size;   /* of a field or variable; 0 if the item is missing */
		bool is_signed;
	} items[VM_ITEM_COUNT];
};

void vm_layout_read(struct vm_layout *layout, const struct runtime_process *process);
/* The JVM's name for the first necessary item that it does not describe, or NULL. */
const char *vm_layout_missing(const struct vm_layout *layout);

static inline bool vm_has(const struct vm_layout *layout, enum vm_item item)
{
	return layout->items[item].size;
}

static inline u64 vm_value(const struct vm_layout *layout, enum vm_item item)
{
	return layout->items[item].value;
}

/* A field of a copied object, with its sign extended. 0 if it lies outside the copy. */
u64 vm_field(const struct vm_layout *layout, struct bytes object, enum vm_item item);
