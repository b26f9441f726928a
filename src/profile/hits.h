/* The places that a recording's samples touch, and the DSOs that hold them. */
#pragma once

#include "profile/profile.h"

struct hits_options {
	/* Without NEED_STACKS no file is opened, and only the recorded chains count. */
	unsigned needs;
	/* Where missing files cut a stack, any code of the process may be on the rest of it. */
	bool includes_possible_callers;
	u64 sample_limit; /* stop after about so many; 0 for all */
};

struct hits {
	VEC(const struct dso *) dsos;           /* by path, then by build id */
	VEC(const struct location *) locations; /* in no fixed order */
};

/* One pass. Samples, callers, branches and data addresses all count. */
struct error *hits_find(struct profile *profile, const struct hits_options *options,
			struct hits *hits);
void hits_free(struct hits *hits);

typedef VEC(struct build_id_entry) build_id_list;

/* The recording's own list if it has one, unless `only_hits`; else the files hit, with or without.
 */
struct error *profile_list_build_ids(struct profile *profile, bool only_hits, build_id_list *list);
void build_id_list_free(build_id_list *list);

/* The files of a DSO; NULL if it is of a kind that has none. Thread-safe. */
const struct binary *profile_binary(struct profile *profile, const struct dso *dso);
/* Asks debuginfod for several DSOs at once, where a pass would wait for one after another. */
void profile_prefetch_files(struct profile *profile);
