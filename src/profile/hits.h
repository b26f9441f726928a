/* The DSOs that a recording's samples touch, with their build ids and files. */
#pragma once

#include "profile/hit_search.h"
#include "profile/profile.h"

/* One pass. Samples, callers, branches and data addresses all count. */
struct error *hits_find(struct profile *profile, const struct hits_options *options,
			struct hits *hits);

typedef VEC(struct build_id_entry) build_id_list;

/* The recording's list of build ids; with `only_hits` or without a list, the files hit. */
struct error *profile_list_build_ids(struct profile *profile, bool only_hits, build_id_list *list);

/* The files of a DSO; NULL if it is of a kind that has none. Thread-safe. */
const struct binary *profile_binary(struct profile *profile, const struct dso *dso);
