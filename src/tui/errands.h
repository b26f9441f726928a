/* The keys that lead out of the report: to `afar script`, and to another recording. */
#pragma once

#include "tui/session.h"

/* What the selected line stands for. Each may be NULL. */
struct script_subject {
	const char *function, *comm;
	const struct task *task;
};

/* Asks which samples to show and how, and lends the terminal to `afar script`. */
void errand_run_script(struct session *session, struct script_subject subject);
/* Offers the recordings in the working folder. A choice ends the session. */
void errand_switch_recording(struct session *session);
