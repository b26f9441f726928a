/* The files that describe the kernels of KVM guests. */
#pragma once

#include "base/build_id.h"
#include "base/text.h"
#include "finder/search_paths.h"

/* In perf.data, the pid of the guest that stands for all that have no files of their own. */
#define DEFAULT_GUEST 0
#define GUEST_KERNEL_PREFIX "[guest.kernel.kallsyms"

/* Catches mistyped paths. */
struct error *guest_files_check(const struct guest_files *files);
bool guest_files_are_given(const struct guest_files *files);

/* The files in `mount`/PID, which becomes the `mount` of `own`. False if there is no such folder.
 */
bool guest_files_of(const char *mount, s32 pid, struct arena *arena, struct guest_files *own);
/* From the root of one guest. Empty or NULL if it does not say. */
struct build_id guest_kernel_build_id(const char *root);
struct build_id guest_module_build_id(const char *root, const char *module);
const char *guest_release(const char *root, struct arena *arena);

/* "[guest.kernel.kallsyms]", or with the pid as in "[guest.kernel.kallsyms.4711]". */
const char *guest_kernel_name(s32 pid, struct arena *arena);

struct listed_module {
	u64 start, size;
	const char *name; /* as "[name]" */
};

typedef VEC(struct listed_module) listed_modules;

/* Reads a copy of /proc/modules, in the order of addresses. */
struct error *guest_modules_read(const char *path, struct arena *arena, listed_modules *modules);
