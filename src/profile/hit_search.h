/* Collects the locations that a recording's samples touch, and the DSOs that hold them. */
#pragma once

#include "profile/pipeline.h"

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

typedef struct error *pass_runner(struct profile *profile, const struct pass *pass);

struct error *hits_search(struct profile *profile, const struct hits_options *options,
			  pass_runner *run, struct hits *hits);
void hits_free(struct hits *hits);

/* Asks debuginfod for several DSOs at once, where a pass would wait for one after another. */
void profile_prefetch_files(struct profile *profile);
