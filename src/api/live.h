/* Reads a live source until it is told to stop. */
#pragma once

#include "afar/afar.h"
#include "profile/profile.h"

struct live;

/* Called between batches: with NULL before the profile is freed, and then with the next one. */
typedef void profile_changer(void *context, struct profile *profile);

/* Starts sampling, and gives `change` the first profile. Call live_close() also on failure. */
struct error *live_open(const char *events, const struct afar_target *target,
			const struct profile_options *options, u64 max_memory,
			struct warnings *warnings, profile_changer *change, void *context,
			struct live **result);
/* A pass_runner, which lasts until the target ends or live_stop() is called. */
struct error *live_run(void *context, const struct pass *pass);
/* Thread-safe. Both take NULL. */
void live_stop(struct live *live);
void live_close(struct live *live);
