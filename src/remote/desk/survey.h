/* What a board's shell can tell of the board: its architecture, and where a program can go. */
#pragma once

#include "arch/arch.h"
#include "base/arena.h"
#include "base/error.h"

/* The lines of the answer lie between these two. */
#define SURVEY_START "afar:survey"
#define SURVEY_END "afar:surveyed"

extern const char survey_script[];

struct survey {
	const struct arch *kernel_arch, *shell_arch; /* one may be NULL */
	bool big_endian;
	const char *folder; /* where this user can write and run a program */
	bool is_in_memory;
	u64 block_size; /* the unit of this shell's `ulimit -f` */
};

struct error *survey_parse(struct bytes answer, struct arena *arena, struct survey *survey);
