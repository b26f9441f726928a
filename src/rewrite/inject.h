/* Writes a recording anew, in the order of time, with what other tools need added to it. */
#pragma once

#include "perfdata/destination.h"
#include "profile/profile.h"

struct inject_options {
	bool build_ids;         /* for the files that are hit */
	bool unwind_copies;     /* stack copies give way to call chains */
	const char *jit_folder; /* if set, generated code gets ELF files in it. Absolute */
	const char *cache;      /* gets each file whose build id is added; may be NULL */
};

/* Says what cannot be done, before any output is made. */
struct error *inject_check(const struct recording *recording, const struct inject_options *options);
struct error *inject(struct profile *profile, const struct inject_options *options,
		     const struct destination *destination);
