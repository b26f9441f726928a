/* Warnings for the user, gathered from any thread and shown later in a fixed order. */
#pragma once

#include "base/error.h"
#include "base/interner.h"

/* Zeroed when empty. */
struct warnings {
	pthread_mutex_t lock;
	struct interner lines;
	size_t taken;
};

/* One line: the file, the reason, the remedy. A repeat counts once. `warnings` may be NULL. */
void warnings_add(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2, 3);
/* Makes a warning of an error and frees it. `error` may be NULL. */
void warnings_add_error(struct warnings *warnings, struct error *error);
/* The lines not taken before, sorted. The caller frees the list, but not its strings. */
string_list warnings_take(struct warnings *warnings);
void warnings_free(struct warnings *warnings);
