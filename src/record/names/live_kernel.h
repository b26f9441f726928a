/* The running kernel and its modules: where they are, and which of their symbols were hit. */
#pragma once

#include "base/warnings.h"
#include "perfdata/attachments.h"
#include "record/names/kcore.h"

struct live_kernel;

/* Those that samples can need. Reading them is slow, and they are kept packed. */
enum kernel_symbols {
	KERNEL_SYMBOLS_NONE,
	KERNEL_SYMBOLS_OF_CODE,
	KERNEL_SYMBOLS_ALL
};

struct live_kernel *live_kernel_new(enum kernel_symbols wanted, struct warnings *warnings);
void live_kernel_free(struct live_kernel *kernel);

/*
 * Starts a recording: forgets the hits, and appends the mappings, which are `event`'s. If it
 * `lists_build_ids` they are MMAP records, since llvm-profgen 14 gives up at an MMAP2 of pid -1.
 */
void live_kernel_begin(struct live_kernel *kernel, bool lists_build_ids, struct encoder *out,
		       const struct event *event);

/* False if the address is outside the kernel's own code, and so perhaps in a module. */
bool live_kernel_is_own_code(const struct live_kernel *kernel, u64 address);
/* Appends, with that time, the mappings of modules that were loaded since the last look. */
void live_kernel_look_for_modules(struct live_kernel *kernel, struct encoder *out,
				  const struct event *event, u64 time);
/* Takes any number. */
void live_kernel_hit(struct live_kernel *kernel, u64 address);
/* The same for each word in the fields of a tracepoint, which may be printed as a symbol. */
void live_kernel_hit_words(struct live_kernel *kernel, struct bytes fields);

/* The build ids for a recording's start. */
void live_kernel_list_loaded(const struct live_kernel *kernel, bool with_modules,
			     struct encoder *out);
/* Lists the kernel, and the modules that were hit or else `all`. */
void live_kernel_list_build_ids(const struct live_kernel *kernel, bool all, struct encoder *out);
/* The symbols that were hit. */
void live_kernel_attach(const struct live_kernel *kernel, struct encoder *attachments);
/* The machine code of those that are functions. */
void live_kernel_attach_code(struct live_kernel *kernel, const struct kcore *kcore,
			     struct encoder *attachments);
/* The symbols that were first hit since the last call. */
void live_kernel_attach_new(struct live_kernel *kernel, struct encoder *attachments);
bool live_kernel_has_new_hits(const struct live_kernel *kernel);
bool live_kernel_has_symbols(const struct live_kernel *kernel);
/* Keeps /proc/kallsyms in the build-id cache, for perf, if the kernel was hit. */
struct error *live_kernel_store(const struct live_kernel *kernel, const char *cache_root);
