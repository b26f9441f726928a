/* The samples of a recording by function and, within each, by address. */
#pragma once

#include "profile/profile.h"
#include "stacks/frame_key.h"
#include "stacks/weight.h"

struct hit {
	u64 offset; /* in the DSO */
	u32 event;
	struct weight weight;
};

struct hot_function {
	const struct dso *dso;
	const struct symbol *symbol;
	const struct hit *hits; /* by offset, then by event */
	size_t hit_count;
	const struct weight *weights; /* by event; NULL stands for no samples */
};

typedef VEC(const struct hot_function *) hot_function_list;

struct hot_functions {
	struct profile *profile;
	VEC(struct hot_function) all; /* by name, DSO and address */
	struct weight *totals;        /* by event, with the samples that are hidden or unnamed */

	struct hit_counter *counters; /* one for each worker */
	u64 draws;
	struct arena arena;
};

struct hot_functions *hot_functions_new(struct profile *profile);
void hot_functions_free(struct hot_functions *functions);

/* For profile_run(), if nothing else is wanted of the recording. */
struct pass hot_functions_pass(struct hot_functions *functions);
/* For the `work` of another pass, which has NEED_SYMBOLS. */
void hot_functions_add(struct hot_functions *functions, const struct batch *batch);
/* Fills in `all` and `totals` anew from all that was added. Not while a batch is worked on. */
void hot_functions_gather(struct hot_functions *functions);

/* For top: lets what was added so far decay as stack_table_decay() does, or `forgets` it all. */
void hot_functions_decay(struct hot_functions *functions, bool forgets);

/* Those with samples of these consecutive events, heaviest first. The caller frees the list. */
hot_function_list hot_functions_ranked(const struct hot_functions *functions, u32 first_event,
				       u32 event_count);
/* For any function: one without samples has no hits. */
struct hot_function hot_functions_find(const struct hot_functions *functions, const struct dso *dso,
				       const struct symbol *symbol);
/* The function of a report's row. False for one that is unknown or inlined. */
bool hot_functions_find_frame_key(const struct hot_functions *functions,
				  const struct frame_key *frame, struct hot_function *function);
