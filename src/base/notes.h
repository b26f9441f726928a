/* Warnings for the user, gathered from any thread and shown later in a fixed order. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "base/interner.h"

/* Zeroed when empty. */
struct notes {
	pthread_mutex_t lock;
	struct interner lines;
	size_t taken;
};

/* One line: the file, the reason, the remedy. A repeated line counts once. `notes` may be NULL. */
void notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
/* Makes a note of an error and frees it. `error` may be NULL. */
void notes_add_error(struct notes *notes, struct error *error);
/* The lines not taken before, sorted. The caller frees the list; its strings live with `notes`. */
string_list notes_take(struct notes *notes);
void notes_free(struct notes *notes);
