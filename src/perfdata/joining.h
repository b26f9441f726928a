/* Several files, such as rotated ones or a flight recorder's dumps, as one recording. */
#pragma once

#include "perfdata/reader.h"

#define MOST_JOINED_FILES 1000

/* They are read in order of time, and must have the same events. One path is as recording_open().
 */
struct error *recording_open_several(const char *const *paths, size_t count,
				     struct warnings *warnings, struct recording **recording);

/* A record of the reader's own comes between two files, at the time when the first ended. */
static inline bool record_ends_file(const struct record *record)
{
	return record->type == RECORD_FINISHED_INIT && record->time;
}

/* Whether it is such a record, and the next file does not go on from that moment. */
static inline bool record_starts_gap(const struct record *record)
{
	return record_ends_file(record) && record_misc(record, false);
}
