/* System calls that a signal may interrupt. */
#pragma once

#include <errno.h>

/* The call's first result other than EINTR. musl has no TEMP_FAILURE_RETRY. */
#define RETRY_ON_EINTR(call)                                              \
	({                                                                \
		__typeof__(call) retried_result;                          \
		while ((retried_result = (call)) == -1 && errno == EINTR) \
			continue;                                         \
		retried_result;                                           \
	})
