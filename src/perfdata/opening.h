/* Opening a perf.data file, pipe or directory. */
#pragma once

#include "perfdata/reader.h"

/* `path` may be "-". Damage that loses no whole sample becomes a warning, and not an error. */
struct error *recording_open(const char *path, struct warnings *warnings,
			     struct recording **recording);
/* Takes over `fd`, which may be a pipe. */
struct error *recording_open_fd(int fd, const char *name, struct warnings *warnings,
				struct recording **recording);
/* The same for a file that stands in for a pipe, and that more is written to between reads. */
struct error *recording_open_growing(int fd, const char *name, struct warnings *warnings,
				     struct recording **recording);
/* For samples that come from elsewhere. The caller adds the events. */
struct recording *recording_without_records(const char *name, struct warnings *warnings);
/* Whether the file starts as a recording does. */
bool is_recording_file(const char *path);
void recording_close(struct recording *recording);
