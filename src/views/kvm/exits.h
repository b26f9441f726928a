/* Pairs KVM's tracepoints, for each thread that runs a virtual CPU, and fills the table of exits.
 */
#pragma once

#include "profile/profile.h"
#include "views/kvm/exit_table.h"

struct exits;

/* `options` must outlive it. */
struct exits *exits_new(const struct exit_options *options);
/* Takes NULL. */
void exits_free(struct exits *exits);

/* The pass over `profile`. It can go on from where that over an earlier profile stopped. */
struct error *exits_pass(struct exits *exits, const struct profile *profile, struct pass *pass);
/* Appends the long exits and the table since the last call. */
void exits_print(struct exits *exits, bool is_last, struct buffer *out);
