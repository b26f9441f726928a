#include "tui/folds.h"

/* An item has two entries: for itself, and for all below it. Each is a time and a bit. */
#define BELOW UINT64_C(0x5bd1e9955bd1e995)

static uintptr_t change_of(const struct folds *folds, u64 key)
{
	return (uintptr_t)map_get(&folds->changes, key);
}

struct fold folds_get(const struct folds *folds, u64 identity, struct fold parent)
{
	uintptr_t own = change_of(folds, identity), below = change_of(folds, identity ^ BELOW);
	struct fold fold = parent;

	fold.is_open = own / 2 > parent.since ? own % 2 : parent.opens_all_below;
	if (below / 2 > parent.since) {
		fold.opens_all_below = below % 2;
		fold.since = (u32)(below / 2);
	}
	return fold;
}

void folds_set(struct folds *folds, u64 identity, bool is_open, bool all_below)
{
	void *change = (void *)(2 * (uintptr_t)++folds->clock + is_open);

	map_put(&folds->changes, identity, change);
	if (all_below)
		map_put(&folds->changes, identity ^ BELOW, change);
}

void folds_set_all(struct folds *folds, bool is_open)
{
	map_free(&folds->changes);
	*folds = (struct folds){ .all_open = is_open };
}
