/* Turns a link to a board's shell into a link to afar's agent there. */
#pragma once

#include "base/warnings.h"
#include "remote/desk/link.h"
#include "remote/desk/survey.h"

struct bootstrap {
	struct survey survey;
	const char *build; /* the path here of the program that was sent */
	int stop_signal;   /* if one has cut it short */
	struct arena arena;
};

/* Waits for as long as it takes, since the user may be typing a password. */
struct error *bootstrap_agent(struct bootstrap *bootstrap, struct link *link,
			      struct held_signals *signals, struct warnings *warnings);
