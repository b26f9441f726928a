/* One use of the terminal, which the report's browser and the annotation's take turns at. */
#pragma once

#include "tui/browser.h"
#include "tui/window.h"

struct session {
	struct window window;
	struct browser_source *source;
	struct annotator *annotator;
	unsigned generation; /* the source's, when the annotator was made */
	bool shows_code;
	struct error *error; /* a refresh's or a changed file's; it ends the session */

	u64 next_refresh;
	bool is_paused, updates_have_ended;
	unsigned refreshes;
};

/* The screen stays closed. */
void session_init(struct session *session, struct browser_source *source);
/* Gives the session's error. */
struct error *session_finish(struct session *session);

/* As window_next_key(), but gives PRESS_NOTHING after a refresh, which `refreshes` counts. */
int session_next_key(struct session *session, const char *hints);

/* Around each use of the profile. */
void session_lock(struct session *session);
void session_unlock(struct session *session);

/* A function, and the events to show for it. */
struct function_choice {
	const struct dso *dso;
	const struct symbol *symbol;
	u32 first_event, event_count;
};

/* Until the user goes back. If it cannot be annotated, the window says why. */
void browse_function(struct session *session, struct function_choice choice);
