#include "support/fake_jvm.h"

#include <unistd.h>

#define ADDRESS(pointer) ((u64)(uintptr_t)(pointer))
#define MEMBER(type, member) ((struct type *)NULL)->member
#define FIELD(type, member)                                                  \
	{                                                                    \
		offsetof(struct type, member), sizeof(MEMBER(type, member)), \
			sizeof(MEMBER(type, member)) == 4                    \
	}
#define BLOB_FIELD(member) FIELD(fake_blob_header, member)
#define NUMBER(value)              \
	{                          \
		value, sizeof(u64) \
	}
#define IN_BLOB(member) (s32)(offsetof(struct fake_blob, member) - sizeof(u64))
#define CODELET_HEADER 16
#define INTERPRETER_RETURN 40

static u64 present;

static u64 fake_clock(void)
{
	return present;
}

/* NOLINTBEGIN(bugprone-sizeof-expression) */
static struct vm_layout layout_of(const struct fake_memory *memory)
{
	return (struct vm_layout){ {
		[VM_CODE_HEAPS] = NUMBER(ADDRESS(&memory->self)),
		[VM_CALL_STUB_RETURN] = NUMBER(ADDRESS(&memory->call_stub_return)),
		[VM_INTERPRETER_CODE] = NUMBER(ADDRESS(&memory->self)),
		[VM_ARRAY_LENGTH] = FIELD(fake_memory, heap_count),
		[VM_ARRAY_DATA] = FIELD(fake_memory, heap_items),
		[VM_HEAP_MEMORY] = FIELD(fake_memory, heap_memory.start),
		[VM_HEAP_SEGMENT_MAP] = FIELD(fake_memory, heap_map.start),
		[VM_HEAP_SEGMENT_SHIFT] = FIELD(fake_memory, segment_shift),
		[VM_SPACE_START] = FIELD(fake_space, start),
		[VM_SPACE_END] = FIELD(fake_space, end),
		[VM_BLOCK_SIZE] = NUMBER(sizeof(u64)),
		[VM_BLOCK_IS_USED] = FIELD(fake_blob, is_used),
		[VM_BLOB_NAME] = BLOB_FIELD(name),
		[VM_BLOB_LENGTH] = BLOB_FIELD(length),
		[VM_BLOB_CODE] = BLOB_FIELD(code),
		[VM_BLOB_DATA] = BLOB_FIELD(data),
		[VM_BLOB_FRAME_WORDS] = BLOB_FIELD(frame_words),
		[VM_BLOB_FRAME_COMPLETE] = BLOB_FIELD(frame_complete),
		[VM_NMETHOD_SIZE] = NUMBER(sizeof(struct fake_blob_header)),
		[VM_NMETHOD_METHOD] = BLOB_FIELD(method),
		[VM_NMETHOD_COMPILE_ID] = BLOB_FIELD(compile_id),
		[VM_NMETHOD_STUBS] = BLOB_FIELD(stubs),
		[VM_NMETHOD_DEOPT_HANDLER] = BLOB_FIELD(deopt_handler),
		[VM_NMETHOD_ORIGINAL_PC] = BLOB_FIELD(original_pc),
		[VM_NMETHOD_SCOPES] = BLOB_FIELD(scopes),
		[VM_NMETHOD_POINTS] = BLOB_FIELD(points),
		[VM_NMETHOD_METADATA] = BLOB_FIELD(metadata),
		[VM_NMETHOD_DEPENDENCIES] = BLOB_FIELD(dependencies),
		[VM_POINT_SIZE] = NUMBER(2 * sizeof(s32)),
		[VM_POINT_OFFSET] = { 0, sizeof(s32), true },
		[VM_POINT_SCOPE] = { sizeof(s32), sizeof(s32), true },
		[VM_QUEUE_BUFFER] = FIELD(fake_memory, queue_buffer),
		[VM_QUEUE_END] = FIELD(fake_memory, queue_end),
		[VM_CODELET_SIZE] = NUMBER(CODELET_HEADER),
		[VM_CODELET_DESCRIPTION] = NUMBER(0),
		[VM_CODELET_LENGTH] = NUMBER(sizeof(u64)),
		[VM_METHOD_CONST_METHOD] = FIELD(fake_method, const_method),
		[VM_CONST_METHOD_SIZE] = NUMBER(sizeof(struct fake_const_method)),
		[VM_CONST_METHOD_WORDS] = FIELD(fake_const_method, words),
		[VM_CONST_METHOD_POOL] = FIELD(fake_const_method, pool),
		[VM_CONST_METHOD_FLAGS] = FIELD(fake_const_method, flags),
		[VM_CONST_METHOD_CODE_SIZE] = FIELD(fake_const_method, code_size),
		[VM_CONST_METHOD_NAME] = FIELD(fake_const_method, name),
		[VM_HAS_LINE_TABLE] = NUMBER(1),
		[VM_POOL_SIZE] = NUMBER(sizeof(struct fake_pool)),
		[VM_POOL_CACHE] = FIELD(fake_pool, cache),
		[VM_POOL_CLASS] = FIELD(fake_pool, holder),
		[VM_POOL_SOURCE_FILE] = FIELD(fake_pool, file_index),
		[VM_CLASS_NAME] = FIELD(fake_memory, class_name),
		[VM_CLASS_POOL] = FIELD(fake_memory, class_pool),
		[VM_CLASS_LOADER] = FIELD(fake_memory, class_loader),
		[VM_NEWEST_LOADER] = NUMBER(ADDRESS(&memory->newest_loader)),
		[VM_LOADER_NEXT] = FIELD(fake_memory, next_loader),
		[VM_SYMBOL_TEXT] = NUMBER(offsetof(struct fake_symbol, text)),
		[VM_SYMBOL_LENGTH] = FIELD(fake_symbol, length),
	} };
}
/* NOLINTEND(bugprone-sizeof-expression) */

/* Its bytecode is on `line` up to index 4, and then on the next line. */
static void make_method(struct fake_method *method, const struct fake_pool *pool, u16 name, u8 line)
{
	*method = (struct fake_method){
		&method->header,
		{ pool, sizeof(*method) / sizeof(u64) - 1, 1, sizeof(method->bytecode), name },
		.lines = { 0xff, 0, 2 * line, 4 << 3 | 1 },
	};
}

static void make_class(struct fake_memory *memory)
{
	static const char *const texts[] = { "a/App", "App.java", "main", "outer", "inner" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		memory->symbols[i].length = (u16)strlen(texts[i]);
		memcpy(memory->symbols[i].text, texts[i], memory->symbols[i].length);
		memory->constants[i] = &memory->symbols[i];
	}
	memory->pool = (struct fake_pool){ memory->symbols, memory, 1 };
	memory->class_name = &memory->symbols[0];
	memory->class_pool = &memory->pool;
	make_method(&memory->main, &memory->pool, 2, 10);
	make_method(&memory->outer, &memory->pool, 3, 20);
	make_method(&memory->inner, &memory->pool, 4, 30);
}

static struct fake_blob_header header_named(const char *name)
{
	return (struct fake_blob_header){ name, .length = sizeof(struct fake_blob) - sizeof(u64),
					  .code = IN_BLOB(code), .data = IN_BLOB(metadata) };
}

static void make_interpreter(struct fake_memory *memory)
{
	/* push %rbp; mov %rsp, %rbp; push %r13; leave; pop %r13; mov %rbx, %rsp; jmp *%r13 */
	static const char code[] = "\x55\x48\x89\xe5\x41\x55\xc9\x41\x5d\x48\x89\xdc\x41\xff\xe5";
	struct fake_blob *blob = &memory->interpreter;

	*blob = (struct fake_blob){ true, header_named("Interpreter") };
	store_u64(blob->code, ADDRESS("method entry point"), HOST_BIG_ENDIAN);
	store_u64(blob->code + sizeof(u64), sizeof(blob->code), HOST_BIG_ENDIAN);
	memcpy(blob->code + CODELET_HEADER, code, sizeof(code));
	memory->queue_buffer = blob->code;
	memory->queue_end = sizeof(blob->code);
}

static void make_compiled(struct fake_memory *memory)
{
	struct fake_blob *blob = &memory->compiled;

	*blob = (struct fake_blob){
		true,
		header_named("nmethod"),
		"\x55\x48\x83\xec\x10"             /* push %rbp; sub $16, %rsp */
		"\x48\xff\xc0\x41\x85\x02\x75\xf8" /* 1: inc %rax; test %eax, (%r10); jne 1b */
		"\x90\xe8\0\0\1\0"                 /* nop; call */
		"\x48\x83\xc4\x10\x5d\xc3"         /* add $16, %rsp; pop %rbp; ret */
		"\xf4",
		{ &memory->outer, &memory->inner },
		{ 0, /* at 1: */ 0, 1, 1, /* at 4: */ 1, 2, 6, /* at 7: */ 0, 1, 6 },
		{ { -1, 0 }, { FAKE_LOOP + 3, 4 }, { FAKE_CALL_RETURN, 7 }, { INT32_MAX, 0 } },
	};
	blob->header.method = &memory->outer;
	blob->header.frame_words = 4;
	blob->header.frame_complete = FAKE_PROLOGUE_SIZE;
	blob->header.stubs = blob->header.deopt_handler = IN_BLOB(code) + FAKE_DEOPT_HANDLER;
	blob->header.metadata = IN_BLOB(metadata);
	blob->header.scopes = IN_BLOB(scopes);
	blob->header.points = IN_BLOB(points);
	blob->header.dependencies = IN_BLOB(points) + (s32)sizeof(blob->points);
}

static void make_stack(struct fake_memory *memory)
{
	u64 *compiled = memory->stack + 1, *interpreted = memory->stack + 16;
	u64 *call_stub = memory->stack + 24;

	/* A frame starts at a multiple of 16. */
	compiled += ADDRESS(compiled) / sizeof(u64) % 2;
	compiled[2] = ADDRESS(interpreted);
	compiled[3] = ADDRESS(memory->interpreter.code + INTERPRETER_RETURN);
	interpreted[-8] = ADDRESS(memory->main.bytecode + 5);
	interpreted[-6] = ADDRESS(memory->pool.cache);
	interpreted[METHOD_SLOT] = ADDRESS(&memory->main);
	interpreted[SENDER_STACK_SLOT] = ADDRESS(interpreted + 2);
	interpreted[0] = ADDRESS(call_stub);
	interpreted[1] = memory->call_stub_return = ADDRESS(memory->interpreter.code + 90);
	call_stub[1] = FAKE_NATIVE_CALLER;
	memory->program_counter = ADDRESS(memory->compiled.code + FAKE_LOOP);
	memory->stack_pointer = ADDRESS(compiled);
	memory->frame_pointer = ADDRESS(interpreted);
}

void fake_jvm_open(struct fake_jvm *fake)
{
	struct fake_memory *memory = &fake->memory;

	*fake = (struct fake_jvm){ .memory = { .segment_map = { 0, 1, 0, 1 } } };
	memory->self = memory->heap = memory;
	memory->heap_items = (const void *)&memory->heap;
	memory->heap_count = 1;
	memory->heap_memory = (struct fake_space){ &memory->interpreter, &memory->compiled + 1 };
	memory->heap_map.start = memory->segment_map;
	memory->segment_shift = FAKE_SEGMENT_SHIFT;
	make_class(memory);
	make_interpreter(memory);
	make_compiled(memory);
	make_stack(memory);
	fake->runtime =
		(struct runtime){ .arch = &arch_x86_64, site_table_new(MIB), .memory = 64 * MIB };
	fake->process = (struct runtime_process){ &fake->runtime, .pid = getpid() };
	fake->walker.jvm = (struct jvm){ &fake->process, layout_of(memory), .version = 17,
					 .clock = fake_clock };
}

void fake_jvm_close(struct fake_jvm *fake)
{
	java_walker_free(&fake->walker);
	site_table_free(fake->runtime.sites);
}

static bool find_code(void *context UNUSED, u64 address, struct code_range *range UNUSED)
{
	return address == FAKE_NATIVE_CALLER;
}

enum runtime_step fake_jvm_walk(struct fake_jvm *fake, bool is_return, u64 sample_time, u64 now)
{
	static const struct unwind_request request = { .find_code = find_code };
	const struct fake_memory *memory = &fake->memory;
	const struct unwind_abi *abi = fake->runtime.arch->abi;
	struct java_walker *walker = &fake->walker;

	fake->state = (struct frame_state){ abi,
					    sizeof(u64),
					    HOST_BIG_ENDIAN,
					    ADDRESS(memory->stack),
					    { (const u8 *)memory->stack, sizeof(memory->stack) } };
	frame_set_register(&fake->state, abi->program_counter, memory->program_counter);
	frame_set_register(&fake->state, abi->stack_pointer, memory->stack_pointer);
	frame_set_register(&fake->state, abi->frame_pointer, memory->frame_pointer);
	fake->frame = (struct runtime_frame){ &fake->state, is_return, &request, UINT64_MAX,
					      .end = STACK_RUNTIME_FAILED };
	walker->jvm.sample_time = sample_time;
	walker->jvm.walk_time = present = now;
	if (!walker->code.heap_count && !java_walker_start(walker))
		return RUNTIME_PASSED;
	walker->jvm.unloaded_counter = ADDRESS(&memory->unloaded_classes);
	return java_walker_step(walker, &fake->frame);
}
