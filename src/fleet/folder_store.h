/* A store that is a folder of batches. Each file appears whole, and outlasts a loss of power. */
#pragma once

#include "fleet/batch.h"

#define TEMPORARY_SUFFIX ".part"

/* Makes a store of a folder that is missing or empty, and checks one that is a store. */
struct error *folder_store_init(const char *folder);
struct error *folder_store_check(const char *folder);
/* Under a name that its identity gives it, in place of any but a fuller copy of it. */
struct error *folder_store_put(const char *folder, struct batch_identity identity,
			       struct bytes batch);

struct error *write_durably(const char *folder, const char *name, struct bytes content);
