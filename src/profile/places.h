/* The files and the locations of each module. Thread-safe, but for places_begin_pass(). */
#pragma once

#include "profile/profile.h"

struct module_state {
	const struct module *module;

	struct once found, namer_made;
	const struct binary *binary;
	struct unwind_tables *tables;
	struct namer *namer;

	pthread_mutex_t lock;
	struct map locations[2]; /* by offset; [1] has the return addresses */
	struct arena arena;

	/* The pipeline changes these, under its lock. */
	bool preparation_queued;
	atomic_uint steps_left;
};

struct places {
	struct profile *profile;
	unsigned needs;
	_Atomic(struct module *) kernel;
	atomic_uint location_count;
	struct location unmapped;
	struct once evidence_gathered;
	struct gathered_evidence *evidence;
};

struct places *places_new(struct profile *profile);
void places_free(struct places *places);
/* Forgets the names, since this pass may need more of them than the last. */
void places_begin_pass(struct places *places, unsigned needs);

struct module_state *places_state(const struct module *module);
/* NULL unless the module is a file or the vdso. */
const struct binary *places_binary(struct places *places, const struct module *module);
struct unwind_tables *places_unwind_tables(struct places *places, const struct module *module);
struct namer *places_namer(struct places *places, const struct module *module);

struct location *places_location(struct places *places, const struct module *module, u64 offset,
				 bool is_return);
/* The module that the kernel's symbols put a kernel address in, where no mapping does; or NULL. */
const struct module *places_unmapped_kernel_module(struct places *places, u64 address);

/* The slow work that naming a module's locations starts with, in steps that can run side by side.
 */
unsigned places_preparation_steps(const struct places *places, const struct module *module);
void places_prepare(struct places *places, const struct module *module, unsigned step);
/* Fills in what the pass needs, unless that is done. */
void places_name(struct places *places, const struct location *shared);
