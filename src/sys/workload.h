/* The command that is measured. It exists, and waits, while its events are being opened. */
#pragma once

#include <sys/resource.h>

#include "base/error.h"

/* Zeroed when there is none. */
struct workload {
	s32 pid;
	const char *name;
	int channel; /* to the waiting child; -1 once it was started */
	bool has_ended;
	int wait_status;     /* once it has ended */
	struct rusage usage; /* likewise */
};

/* The file that a command's first word stands for, for the caller to free; or NULL, with errno. */
char *workload_find_program(const char *name);

/*
 * Forks, so call it before starting threads or blocking signals. `command` ends with NULL. With
 * `output_to_stderr` the command's standard output goes to standard error.
 */
struct error *workload_prepare(struct workload *workload, const char *const *command,
			       bool output_to_stderr);
/* Returns once the command runs, or with the reason why it cannot. */
struct error *workload_start(struct workload *workload);
/* Whether it has ended, which `block` waits for. */
bool workload_reap(struct workload *workload, bool block);
/* As a shell would give it: 128 + N after signal N. */
int workload_exit_status(const struct workload *workload);
/* Unless it has ended, sends SIGTERM and waits; one never started just goes. Fit for CLEANUP. */
void workload_end(struct workload *workload);
