/* Where one build of CPython keeps what a walk of its frames needs. */
#pragma once

#include "base/error.h"
#include "elf/elf.h"

/* The parts of a frame and of a code object that are read at once are no larger. */
#define LARGEST_WINDOW 128
#define BYTES_SIZE_TO_DATA 16
#define STRING_LENGTH_TO_STATE 16

/* The bits of a string's state. */
#define STATE_WIDTH_SHIFT 2
#define STATE_WIDTH_MASK 7
#define STATE_COMPACT 0x20
#define STATE_ASCII 0x40

/* Offsets in CPython's structures, unless they say otherwise. */
enum python_field {
	RUNTIME_INTERPRETERS,
	INTERPRETER_NEXT,
	INTERPRETER_THREADS,
	THREAD_NEXT,
	THREAD_TID,         /* from 3.11 on */
	THREAD_DESCRIPTOR,  /* its pthread_t */
	THREAD_FRAME,       /* but for 3.11 and 3.12, which have it in the cframe */
	THREAD_CFRAME,      /* up to 3.12: a variable of the innermost run of the interpreter */
	THREAD_STACK_TOP,   /* in 3.11 and 3.12: no frame lies from here... */
	THREAD_STACK_LIMIT, /* ...to here */
	CFRAME_FRAME,
	CFRAME_PREVIOUS,
	FRAME_PREVIOUS,
	FRAME_CODE,
	FRAME_INSTRUCTION, /* in 3.10 an index, and later a pointer */
	FRAME_OWNER,       /* a byte; in 3.11, whether it was called from C */
	CODE_FIRST_LINE,
	CODE_FILE,
	CODE_NAME,
	CODE_FULL_NAME, /* with its class, from 3.11 on */
	CODE_LINES,
	CODE_INSTRUCTIONS,
	OBJECT_TYPE,
	TYPE_NAME,
	BYTES_SIZE,
	BYTES_DATA,
	STRING_LENGTH,
	STRING_STATE,
	STRING_ASCII, /* the characters, if all are ASCII */
	STRING_LENGTH_TO_HASH,
	STRING_ASCII_TO_OTHER,
	FIRST_NATIVE_OWNER, /* from 3.12 on: the least FRAME_OWNER of a frame on the C stack */
	FREE_THREADED,      /* a flag */
	PYTHON_FIELD_COUNT
};

struct python_layout {
	u32 minor; /* of the version */
	u32 at[PYTHON_FIELD_COUNT];
};

struct known_python {
	u32 minor;
	u16 fixed[PYTHON_FIELD_COUNT];
	/* From 3.13 on, _PyRuntime starts with the offsets. This says where each is, or is 0. */
	u16 published_at[PYTHON_FIELD_COUNT];
};

/* Up to a zeroed one. */
extern const struct known_python known_pythons[];

/* What a file tells of the CPython in it. Addresses are ELF's. */
struct python_build {
	struct python_layout layout;
	u64 runtime;              /* _PyRuntime */
	u64 eval_start, eval_end; /* the interpreter's loop; zeros if there is no symbol */
};

/* Quick for all but files that are named as Python's. */
bool python_is_in_file(const struct elf_file *elf, const char *path);
/* Whether the file is the interpreter alone, and not a program that has it linked in. */
bool python_is_whole_file(const char *path);
/* The error continues "since ...". */
struct error *python_build_read(const struct elf_file *elf, struct python_build *build);

/* A range of offsets that starts and ends at a multiple of 8. */
struct field_window {
	u32 start, size;
};

struct field_window python_frame_window(const struct python_layout *layout);
/* Nothing in it changes while the object lives. From 3.12 on it holds a serial number. */
struct field_window python_code_window(const struct python_layout *layout);

static inline bool python_has_serial_numbers(const struct python_layout *layout)
{
	return layout->minor >= 12;
}
