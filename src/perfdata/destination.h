/* The file, pipe or device that a recording is written to. */
#pragma once

#include "base/error.h"

#define STANDARD_OUTPUT "-"

struct destination {
	int fd;
	const char *name; /* for messages */
	bool is_stream;   /* it cannot be rewritten, so it takes the pipe format */
};

/* A file is made anew with mode 0600, and one that was there becomes PATH.old. */
struct error *destination_open(const char *path, struct destination *destination);
/* Some file systems tell of a failed write only now. */
struct error *destination_close(struct destination *destination);
