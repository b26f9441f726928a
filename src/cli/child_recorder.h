/*
 * A recording command in a child process, which writes to a pipe. However slow the reader is, the
 * kernel's rings are emptied. Signals that ask this process to stop go to the child.
 */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "cli/command.h"

/* Zeroed when there is none. */
struct child_recorder {
	pid_t pid;
	int output; /* the pipe's end for reading */
	pthread_t relay;
	bool has_relay;
	sigset_t signals_before;
};

/* Forks, so call it before starting threads. It runs `command` with an -o and then `words`. */
struct error *child_recorder_start(struct child_recorder *child, const struct command *command,
				   const string_list *words);
/* Waits for the first bytes. False if it has ended without any, and so has said why. */
bool child_recorder_has_output(const struct child_recorder *child);
/* Waits for its end, which `stops_it` asks for. Gives its status, or minus the signal that ended
 * it. */
int child_recorder_end(struct child_recorder *child, bool stops_it);
