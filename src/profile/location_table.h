/* The files and the locations of each DSO. Thread-safe, but for location_table_begin_pass(). */
#pragma once

#include "base/shared_map.h"
#include "profile/pass.h"
#include "profile/state.h"

struct dso_state {
	const struct dso *dso;

	struct once found, symbolizer_made;
	const struct binary *binary;
	struct unwind_tables *tables;
	struct symbolizer *symbolizer;

	struct shared_map locations[2]; /* by offset; [1] has the return addresses */
	pthread_mutex_t lock;
	struct arena arena;

	/* The pipeline changes these, under its lock. */
	bool preparation_queued;
	atomic_uint steps_left;
};

struct location_table {
	struct profile *profile;
	unsigned needs;
	_Atomic(struct dso *) kernel;
	atomic_uint location_count;
	struct location unmapped;
	struct once evidence_gathered;
	struct gathered_evidence *evidence;
};

struct location_table *location_table_new(struct profile *profile);
void location_table_free(struct location_table *location_table);
/* Forgets the names, since this pass may need more of them than the last. */
void location_table_begin_pass(struct location_table *location_table, unsigned needs);

struct dso_state *dso_state_of(const struct dso *dso);
/* NULL unless the DSO is a file or the vdso. */
const struct binary *dso_binary(struct location_table *location_table, const struct dso *dso);
struct unwind_tables *dso_unwind_tables(struct location_table *location_table,
					const struct dso *dso);
struct symbolizer *dso_symbolizer(struct location_table *location_table, const struct dso *dso);

/* Whether a JIT's map names an address in what is otherwise taken for a copy of a file's code. */
bool is_generated_after_all(struct location_table *location_table, const struct mapping *mapping,
			    u64 address);

struct location *location_table_intern(struct location_table *location_table, const struct dso *dso,
				       u64 offset, bool is_return);
/* The module that the kernel's symbols put a kernel address in, where no mapping does; or NULL. */
const struct dso *unmapped_kernel_module_at(struct location_table *location_table, u64 address);
/* The DSO that stands for the runtime which has a site at `address`; or NULL. */
const struct dso *runtime_dso_at(struct profile *profile, u64 address);

/* Loading a DSO's symbols and DWARF is slow, so it is cut into steps that can run side by side. */
unsigned dso_preparation_steps(const struct location_table *location_table, const struct dso *dso);
void dso_prepare(struct location_table *location_table, const struct dso *dso, unsigned step);
/* Fills in the symbol and source lines that the pass needs, unless the location has them. */
void location_symbolize(struct location_table *location_table, const struct location *shared);
