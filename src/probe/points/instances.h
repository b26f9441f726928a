/* The instances of a function, inlined or not, and a probe's site within one. */
#pragma once

#include "dwarf/location.h"
#include "probe/syntax.h"
#include "probe/target.h"

struct probe_site {
	u64 address;               /* in the ELF file, or in kallsyms */
	u32 view;                  /* which of the statements at that address */
	const struct entry *scope; /* the function or inlined call whose variables count; or NULL */
	const char *function;      /* or NULL */
	bool is_entry;             /* of a function that is not inlined: nothing of it has run */
	const struct marker *marker;
};

typedef VEC(struct probe_site) site_list;

/*
 * The functions and inlined calls of that name, if they are defined in `file` or that is NULL. The
 * search ends early once it has more than `enough`.
 */
void find_instances(struct probe_target *target, const char *function, const char *file,
		    size_t enough, entry_list *instances);
/* Says that nothing has that name, and what may be missing. */
struct error *explain_missing_function(struct probe_target *target, const char *function,
				       const char *file);
/* Whether `path` ends in all of the folders and the name of `ending`. */
bool path_has_ending(const char *path, const char *ending);
/* The innermost function or inlined call at `address`, within `function`. */
const struct entry *innermost_instance(const struct entry *function, u64 address);
/* Whether it was compiled with -O0, by what the compiler says and by where its variables are. */
bool is_unoptimized(const struct entry *function);
