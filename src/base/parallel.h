/* Running work on several threads. The caller's thread is worker 0. */
#pragma once

#include <pthread.h>

#include "base/types.h"

#define MAX_JOBS 256

/* How many processors this process may use. */
unsigned parallel_default_jobs(void);

/* As pthread_create(), for a thread that is to run beside the caller at once. False if it fails. */
bool parallel_start(pthread_t *thread, void *(*run)(void *), void *argument);

/*
 * Calls `work` once for each index below `count`, handing them out in rising order. `worker` is
 * below `jobs`, and no two calls with the same `worker` overlap.
 */
void parallel_for(unsigned jobs, size_t count,
		  void (*work)(void *context, size_t index, unsigned worker), void *context);
