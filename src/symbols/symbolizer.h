/* From an offset in a DSO to its function and lines. Thread-safe; files are read on first use. */
#pragma once

#include "dwarf/source.h"
#include "finder/finder.h"
#include "symbols/jitdump.h"
#include "symbols/symbol.h"

/* What all symbolizers of one recording share: the options and the kernel's symbol table. */
struct symbolizer_pool;
struct symbolizer;

struct symbolizer_pool *symbolizer_pool_new(struct finder *finder,
					    const struct symbol_options *options,
					    struct warnings *warnings);
/* Also frees its symbolizers, and every string that they gave. */
void symbolizer_pool_free(struct symbolizer_pool *pool);

/* A program, library or vdso. Offsets are file offsets. */
struct symbolizer *symbolizer_for_file(struct symbolizer_pool *pool, const struct binary *binary);

/*
 * The kernel. Offsets are run-time addresses. `reference` is the symbol, such as "_text", that
 * the recording saw at `reference_address`; NULL and 0 where it does not say.
 */
struct symbolizer *symbolizer_for_kernel(struct symbolizer_pool *pool,
					 const struct build_id *build_id, const char *reference,
					 u64 reference_address);
/* Before any look-up: where the kernel's mapping ends, which tells builds at one address apart. */
void symbolizer_set_kernel_end(struct symbolizer *kernel, u64 end);
/* Likewise: a module that was loaded when the recording began, which shows a kallsyms to be cut. */
void symbolizer_add_loaded_module(struct symbolizer *kernel, const char *path);

/*
 * A kernel module, recorded as the path of its file or as "[name]". Offsets are run-time
 * addresses. `kernel` may be NULL; it tells whether a kallsyms belongs to the recorded boot.
 */
struct symbolizer *symbolizer_for_kernel_module(struct symbolizer_pool *pool,
						struct symbolizer *kernel, const char *path,
						const struct build_id *build_id, u64 start,
						u64 size);

/* Generated code, named by /tmp/perf-PID.map. Offsets are run-time addresses. */
struct symbolizer *symbolizer_for_jit(struct symbolizer_pool *pool, s32 pid);

/* The same while a pipe is still bringing the map, for the program that got the pid at `born`. */
struct symbolizer *symbolizer_for_coming_map(struct symbolizer_pool *pool, s32 pid, u64 born);

/* The same for a map that no pipe brings, and that a running program may still add to. */
struct symbolizer *symbolizer_for_followed_map(struct symbolizer_pool *pool, s32 pid);
/* Whether a map that is read once names any address in the range. */
bool symbolizer_map_covers(struct symbolizer *symbolizer, u64 start, u64 last);

/* Generated code that a jit-PID.dump holds. Offsets are those of the code in that file. */
struct symbolizer *symbolizer_for_jitdump(struct symbolizer_pool *pool, const char *recorded_path,
					  s32 pid);
/* NULL for any other kind of symbolizer. Empty, with a warning, if the file is unusable. */
const struct jitdump *symbolizer_jitdump(struct symbolizer *symbolizer);
/*
 * Adds to that what a pipe has brought since, or what a running program has written up to the
 * monotonic `time`. Says whether more may come. Meanwhile other threads may ask the symbolizer,
 * but not use the dump itself.
 */
bool symbolizer_extend_jitdump(struct symbolizer *symbolizer, u64 time);
/* The unwind rules of the function at `offset`, and the offset at which they count as lying. */
struct bytes symbolizer_jitdump_eh_frame(struct symbolizer *symbolizer, u64 offset, u64 *place);

/* One symbol that the recording itself names, such as a BPF program. */
struct symbolizer *symbolizer_for_one_symbol(struct symbolizer_pool *pool, const char *name,
					     u64 start, u64 size);

/* The slow work that look-ups would wait for. Steps can run on different threads at once. */
void symbolizer_prepare_symbols(struct symbolizer *symbolizer);
void symbolizer_prepare_source(struct symbolizer *symbolizer,
			       unsigned step); /* below SOURCE_PREPARE_STEPS */

/* NULL if no symbol covers the offset. */
const struct symbol *symbolizer_symbol(struct symbolizer *symbolizer, u64 offset);
/* As source_index_frames() and source_index_line(), with function names as they are shown. */
size_t symbolizer_source_frames(struct symbolizer *symbolizer, u64 offset,
				struct source_frame *frames, size_t limit);
bool symbolizer_source_line(struct symbolizer *symbolizer, u64 offset, struct source_frame *place);

/* NULL if the file has no DWARF. */
struct source_index *symbolizer_source_index(struct symbolizer *symbolizer);

/* The files in use, and the paths tried. NULL for generated code. */
const struct binary *symbolizer_binary(struct symbolizer *symbolizer);
/* Where an offset lies in those files. False if they are missing or do not hold it. */
bool symbolizer_elf_address(struct symbolizer *symbolizer, u64 offset, u64 *address);

/*
 * The module, as "[name]", to which kallsyms gives an address that the recording has no mapping
 * for; NULL if none. `start` and `size` then cover that module's symbols.
 */
const char *symbolizer_module_at(struct symbolizer *kernel, u64 address, u64 *start, u64 *size);
