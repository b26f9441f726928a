/* DSOs, perf's word for all that gets mapped: programs, libraries, the kernel, its modules. */
#pragma once

#include <stdatomic.h>

#include "base/code_id.h"
#include "base/interner.h"

enum dso_kind {
	DSO_FILE,
	DSO_VDSO,
	DSO_ANONYMOUS, /* data with no file: "//anon", "[heap]", "[stack]" */
	DSO_JIT,       /* code with no file */
	DSO_KERNEL,
	DSO_KERNEL_MODULE,
	DSO_KERNEL_SYMBOL, /* a BPF program or a trampoline */
};

/* Lives as long as its table. Offsets in a file or the vdso are file offsets; else addresses. */
struct dso {
	u32 id; /* dense; depends on timing, so it must not reach any output */
	enum dso_kind kind;
	const char *path;       /* as script shows it: "/usr/lib/libc.so.6", "[kernel.kallsyms]" */
	const char *short_name; /* as report shows it: "libc.so.6", "[zram]", "[JIT] tid 7" */
	struct build_id build_id; /* from its mapping; see dsos_build_id() */
	struct code_id code_id;   /* DSO_FILE without a build id, if afar recorded it */
	/* DSO_FILE: its first mapping, if that is a loader's own and of code; else zeros. */
	struct {
		u64 address, offset, size;
	} as_loaded;
	s32 pid;             /* DSO_JIT; in a guest's kernel, its process or -1 */
	u64 born;            /* DSO_JIT: the time of its process's fork or last exec; 0 if unseen */
	bool is_jitdump;     /* DSO_JIT: `path` is the dump, and offsets are in it */
	bool is_runtime;     /* DSO_JIT: `path` is such as "[python]", and offsets are sites */
	bool is_below_4_gib; /* DSO_VDSO: so it belongs to a 32-bit task */
	bool has_given_names;         /* by a store, so it has no file; see profile/summed.h */
	u64 start, size;              /* the three kinds in the kernel */
	const char *reference_symbol; /* DSO_KERNEL: "_text", or NULL */
	u64 reference_address;

	_Atomic(struct dso_state *) state; /* for the layer that reads its files */
};

static inline bool dso_is_in_kernel(const struct dso *dso)
{
	return dso->kind >= DSO_KERNEL;
}

static inline bool dso_is_in_guest(const struct dso *dso)
{
	return dso_is_in_kernel(dso) && dso->pid;
}

/* By path, and then by all else that tells DSOs apart; unlike ids, the same in every run. */
int dso_compare(const struct dso *left, const struct dso *right);

/* Zeroed when empty. Thread-safe. */
struct dsos {
	pthread_mutex_t lock;
	struct interner identities, paths;
	VEC(struct dso *) all;          /* by id */
	VEC(struct build_id) build_ids; /* by id in `paths` */
	struct arena arena;
};

/* The one DSO that equals `wanted`, but for id, short name, `as_loaded` and state. */
struct dso *dsos_intern(struct dsos *dsos, const struct dso *wanted);
/* Recordings also list build ids apart from the mappings, by path. */
void dsos_add_build_id(struct dsos *dsos, const char *path, const struct build_id *id);
/* That of its mapping, else the one listed for its path, else an empty one. */
struct build_id dsos_build_id(struct dsos *dsos, const struct dso *dso);
/* What finds a program or a library again on another machine: its build id or code id; or none. */
struct build_id dsos_lasting_id(struct dsos *dsos, const struct dso *dso);
void dsos_free(struct dsos *dsos);
