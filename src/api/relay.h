/*
 * A pass pushes batches, and a caller wants to pull them. So the pass runs on a thread of its own,
 * and lends each batch until the next is asked for. Meanwhile the other workers run ahead.
 */
#pragma once

#include "profile/profile.h"

struct relay;

typedef struct error *pass_runner(void *context, const struct pass *pass);

struct error *relay_start(pass_runner *run, void *context, unsigned needs, struct relay **result);
/* Gives the last batch back, and waits for the next. NULL at the end, and after an error. */
struct error *relay_next(struct relay *relay, const struct batch **batch);
/* Gives the last batch back. True if relay_next() would not wait any longer. */
bool relay_wait(struct relay *relay, unsigned milliseconds);
/* Ends the pass at its next batch. Takes NULL. */
void relay_free(struct relay *relay);
