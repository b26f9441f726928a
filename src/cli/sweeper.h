/*
 * A child process that removes unpacked archives once this one has ended. Such a folder can hold
 * gigabytes, and Ctrl-C or a closed pipe ends a reader on the spot.
 */
#pragma once

#include <sys/types.h>

/* Zeroed when there is none. */
struct sweeper {
	pid_t pid;
	int lifeline;
};

void sweeper_start(struct sweeper *sweeper);
/* Fit for CLEANUP. */
void sweeper_stop(struct sweeper *sweeper);
