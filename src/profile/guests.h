/*
 * KVM guests. Each is a machine of its own: a kernel with its modules, and a finder and symbolizers
 * that never take the host's files. A guest is known by the pid of the process that runs it.
 */
#pragma once

#include "profile/state.h"

struct error *guests_new(struct profile *profile, struct guests **result);
/* Takes NULL. */
void guests_free(struct guests *guests);

/* These two belong to the stage that reads in order. The first takes any mapping record. */
void guests_notice(struct guests *guests, const struct record *record, const struct event *event);
/* The kernel's address space in the guest of that process. It lasts as long as `guests`. */
const struct address_space *guests_kernel_space(struct guests *guests, s32 pid);

/* `space` is from guests_kernel_space(). NULL if no code is known there. Thread-safe. */
const struct dso *guest_dso_at(const struct address_space *space, u64 address,
			       bool may_read_symbols);
