#include "sys/clock.h"

#include <stdio.h>

#include "sys/kernel_file.h"

/* Each line is such as "monotonic 3600 0": a clock, seconds and nanoseconds. */
s64 time_namespace_offset(clockid_t clock)
{
	const char *name = clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW ? "monotonic"
			   : clock == CLOCK_BOOTTIME                                ? "boottime"
										    : NULL;
	AUTO_FREE char *text = name ? kernel_file_text("/proc/self/timens_offsets") : NULL;
	const char *line = text ? strstr(text, name) : NULL;
	s64 seconds, nanoseconds;

	if (!line || sscanf(line, "%*s %" SCNd64 " %" SCNd64, &seconds, &nanoseconds) != 2)
		return 0;
	return seconds * (s64)NS_PER_SECOND + nanoseconds;
}
