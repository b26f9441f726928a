/* The program that shows long output a screen at a time. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct pager {
	pid_t pid; /* 0 if none is running */
	int input;
};

/* Starts $PERF_PAGER, $PAGER or less. Starts none if the user wants none, or less is absent. */
struct error *pager_start(struct pager *pager);
/* Waits until the user leaves it. Safe in a signal handler. */
void pager_finish(struct pager *pager);
