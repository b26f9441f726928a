/* The program that shows long output a screen at a time. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct pager {
	_Atomic pid_t pid; /* 0 if none is running; set last, for signal handlers */
	int input;
};

/* Starts $PERF_PAGER, $PAGER or less. Starts none if the user wants none, or less is absent. */
struct error *pager_start(struct pager *pager);
/* Waits until the user leaves it. */
void pager_finish(struct pager *pager);
/* The same for a signal handler that then ends the process. Later output is dropped. */
void pager_cut_off(const struct pager *pager);
