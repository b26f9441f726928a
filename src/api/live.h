/* A recorder whose samples go through a pass as they come. */
#pragma once

#include "afar/afar.h"
#include "profile/profile.h"

struct live;

/* Starts sampling. The caller frees `profile` before live_close(), also on failure. */
struct error *live_open(const char *events, const struct afar_target *target,
			const struct profile_options *options, struct warnings *warnings,
			struct live **result, struct profile **profile);
/* A pass_runner, which lasts until the target ends or live_stop() is called. */
struct error *live_run(void *context, const struct pass *pass);
/* Thread-safe. Both take NULL. */
void live_stop(struct live *live);
void live_close(struct live *live);
