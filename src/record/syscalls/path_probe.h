/*
 * Probes on the return of the kernel's getname() and its kin, through which every path of a system
 * call passes. A child process removes them once this one has ended, in whatever way.
 */
#pragma once

#include <sys/types.h>

#include "base/types.h"

/* Zeroed when there is none. */
struct path_probe {
	char event[48]; /* as for -e */
	pid_t remover;
	int lifeline;
};

/* False if this kernel or this user cannot have it. It forks, so call it before starting threads.
 */
bool path_probe_add(struct path_probe *probe, const char *tracefs);
/* Close its counters first. */
void path_probe_remove(struct path_probe *probe);
