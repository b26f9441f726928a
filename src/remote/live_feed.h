/* Stands in for the recorder of a live source, where that runs on another machine. */
#pragma once

#include "base/error.h"

/* Both functions write the next part of a pipe to `stream`. */
struct live_feed {
	/* Starts a new recording, and writes at least all that describes it. */
	struct error *(*begin)(struct live_feed *feed, int stream);
	struct error *(*pump)(struct live_feed *feed, int stream);
	int fd; /* readable when it should be pumped */
	bool has_ended;
};
