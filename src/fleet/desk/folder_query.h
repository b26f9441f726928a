/* Reading and pruning a folder store. */
#pragma once

#include "fleet/desk/selection.h"
#include "fleet/folder_store.h"

/* Appends the paths below `folder` that end in `suffix`, in order. */
struct error *folder_find_files(const char *folder, const char *suffix, struct arena *arena,
				string_list *paths);
/* Also removes the folder of its origin, if it was the last there. */
struct error *folder_remove_batch(const char *path);

struct error *folder_query(const char *folder, const struct selection *selection,
			   struct fleet_sums *sums);
/* Drops the rows from `first` up to, but without, `end`. */
struct error *folder_prune(const char *folder, u64 first, u64 end);
