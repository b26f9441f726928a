/* The things that get mapped: what perf calls DSOs. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/code_id.h"
#include "base/interner.h"

enum module_kind {
	MODULE_FILE,
	MODULE_VDSO,
	MODULE_ANONYMOUS, /* data with no file: "//anon", "[heap]", "[stack]" */
	MODULE_JIT,       /* code with no file */
	MODULE_KERNEL,
	MODULE_KERNEL_MODULE,
	MODULE_KERNEL_SYMBOL, /* a BPF program or a trampoline */
};

/* Lives as long as its table. Offsets in a file or the vdso are file offsets; else addresses. */
struct module {
	u32 id; /* dense; depends on timing, so it must not reach any output */
	enum module_kind kind;
	const char *path;       /* as script shows it: "/usr/lib/libc.so.6", "[kernel.kallsyms]" */
	const char *short_name; /* as report shows it: "libc.so.6", "[zram]", "[JIT] tid 7" */
	struct build_id build_id; /* from its mapping; see modules_build_id() */
	struct code_id code_id;   /* MODULE_FILE without a build id, if afar recorded it */
	/* MODULE_FILE: its first mapping, if that is a loader's own and of code; else zeros. */
	struct {
		u64 address, offset, size;
	} as_loaded;
	s32 pid;         /* MODULE_JIT */
	u64 born;        /* MODULE_JIT: the time of its process's fork or last exec; 0 if unseen */
	bool is_jitdump; /* MODULE_JIT: `path` is the dump, and offsets are in it */
	bool is_below_4_gib;          /* MODULE_VDSO: so it belongs to a 32-bit task */
	u64 start, size;              /* the three kinds in the kernel */
	const char *reference_symbol; /* MODULE_KERNEL: "_text", or NULL */
	u64 reference_address;

	_Atomic(struct module_state *) state; /* for the layer that reads its files */
};

static inline bool module_is_in_kernel(const struct module *module)
{
	return module->kind >= MODULE_KERNEL;
}

/* By path, and then by all else that tells modules apart; unlike ids, the same in every run. */
int module_compare(const struct module *left, const struct module *right);

/* Zeroed when empty. Thread-safe. */
struct modules {
	pthread_mutex_t lock;
	struct interner identities, paths;
	VEC(struct module *) all;       /* by id */
	VEC(struct build_id) build_ids; /* by id in `paths` */
	struct arena arena;
};

/* The one module that equals `wanted`, but for id, short name, `as_loaded` and state. */
struct module *modules_intern(struct modules *modules, const struct module *wanted);
/* Recordings also list build ids apart from the mappings, by path. */
void modules_add_build_id(struct modules *modules, const char *path, const struct build_id *id);
/* That of its mapping, else the one listed for its path, else an empty one. */
struct build_id modules_build_id(struct modules *modules, const struct module *module);
void modules_free(struct modules *modules);
