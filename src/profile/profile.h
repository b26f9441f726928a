/* A recording with all that is needed to unwind and name it, and parallel passes over it. */
#pragma once

#include "profile/changed_files.h"
#include "profile/pipeline.h"
#include "profile/summed.h"

#define LOST_RECORDS_WARNING "records were lost while recording"

/* `path` is a recording, an archive that holds one, or "-". `warnings` must outlive the profile. */
struct error *profile_open(const char *path, const struct profile_options *options,
			   struct warnings *warnings, struct profile **profile);
/* For a program that is about to end without profile_free(). */
void profile_remove_unpacked(struct profile *profile);

/* Takes over `recording`, also on failure. The strings in `options` must outlive the profile. */
struct error *profile_new(struct recording *recording, const struct profile_options *options,
			  struct profile **result);
void profile_free(struct profile *profile);

/* A DSO's symbolizer, for look-ups beyond a pass's. Thread-safe. NULL for anonymous data. */
struct symbolizer *profile_symbolizer(struct profile *profile, const struct dso *dso);
const char *remedy_for_losses(const struct record_counts *counts);

/* Reads the recording from its start. Only a recording that can rewind allows a second pass. */
struct error *profile_run(struct profile *profile, const struct pass *pass);
