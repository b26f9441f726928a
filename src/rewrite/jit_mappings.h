/* `inject --jit`: gives each sampled function of a jitdump a file, and a record that maps it. */
#pragma once

#include "perfdata/encoder.h"
#include "profile/profile.h"

/* Zeroed at first, but for the profile and the folder. */
struct jit_mappings {
	struct profile *profile;
	const char *folder; /* absolute; it is made when the first file is */

	struct interner functions; /* a DSO's id and an offset. A file is named by its id here */
	VEC(struct build_id) ids;  /* of their files, by that id */
	struct map announced;      /* by pid: the mapping tree that a reader of the output has */
};

/* For each record in order. Appends the mappings that must come before it. */
struct error *jit_mappings_add(struct jit_mappings *jit, const struct sample *sample,
			       struct encoder *out);
void jit_mappings_free(struct jit_mappings *jit);
