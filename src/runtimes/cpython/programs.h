/*
 * The BPF programs that walk CPython's frames at a sample. Each hands on to the next by a tail
 * call. The long loops also go on that way, since the verifier follows every turn of a loop.
 */
#pragma once

#include "runtimes/bpf/assembler.h"
#include "runtimes/cpython/layout.h"
#include "runtimes/cpython/walk.h"

#define START_SLOT 0
#define CACHED_THREADS 4096
#define CACHED_FINGERPRINTS 16384

struct walker_maps {
	int programs;     /* by slot */
	int processes;    /* struct walked_process by pid */
	int scratch;      /* one for each CPU, of scratch_size() */
	int threads;      /* the last thread state that was found, by tid modulo CACHED_THREADS */
	int fingerprints; /* CACHED_FINGERPRINTS of a u64 */
	int ring;
};

size_t scratch_size(void);

/* The one that events have. It does nothing while START_SLOT is empty. */
void write_entry_program(struct assembler *assembler, int programs);
/* Looks the process up, by its pid in `own`, which is the recorder's namespace. */
void write_start_program(struct assembler *assembler, const struct walker_maps *maps,
			 struct pid_namespace own);
/* Finds the thread's state. */
void write_search_program(struct assembler *assembler, const struct walker_maps *maps,
			  const struct python_layout *layout, u32 slot);
/* Follows its frames. It is in the slot after the search's. */
void write_walk_program(struct assembler *assembler, const struct walker_maps *maps,
			const struct python_layout *layout, u32 slot);
