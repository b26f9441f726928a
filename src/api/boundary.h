/* What crosses between a caller and the library: errors, sized structs and targets. */
#pragma once

#include "afar/afar.h"
#include "events/event_list.h"
#include "events/target.h"

static inline struct afar_error *public_error(struct error *error)
{
	return (struct afar_error *)error;
}

/* Fills `known` from a caller's struct, which may be NULL, or of an older or a newer header. */
struct error *copy_sized(void *known, size_t size, const void *given, const char *name);
/* An error in a forked child, which has the handle but not its threads. */
struct error *check_owner(pid_t owner);
/* The caller frees both, also on failure. */
struct error *choose_measurement(const char *events, const struct afar_target *given,
				 struct event_list *event_list, struct target *target);
