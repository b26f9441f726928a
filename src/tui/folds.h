/* Which rows and calls are expanded. They go by a hash of what they show, so this outlasts them. */
#pragma once

#include "base/map.h"

/* A zeroed one has everything collapsed. */
struct folds {
	struct map changes;
	u32 clock;
	bool all_open;
};

/* What the items below one inherit from it. */
struct fold {
	bool is_open, opens_all_below;
	u32 since;
};

static inline struct fold folds_root(const struct folds *folds)
{
	return (struct fold){ true, folds->all_open };
}

struct fold folds_get(const struct folds *folds, u64 identity, struct fold parent);
/* With `all_below`, the items below it follow; else they stay as they were. */
void folds_set(struct folds *folds, u64 identity, bool is_open, bool all_below);
void folds_set_all(struct folds *folds, bool is_open);
