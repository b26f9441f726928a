/* The flight recorder: what it keeps, when a dump is due, and which stretch of time that holds. */
#pragma once

#include "record/flight/triggers.h"
#include "record/recorder.h"

#define ROUNDS_TO_FIRE 3

/* Zeroed at first, but for the first four. */
struct flight {
	u64 last;  /* in nanoseconds; 0 for as much as the kernel's buffers would hold */
	u64 after; /* likewise; may be 0 */
	struct triggers *triggers;
	const struct recorder_options *options;

	struct recorder *recorder;
	struct history *history;
	u64 recent_times[ROUNDS_TO_FIRE]; /* up to which the last rounds have written, oldest first
					   */
};

/* In place of recorder_begin(). */
struct error *flight_begin(struct flight *flight, struct recorder *recorder);
/* Call it after each recorder_pump(). */
struct error *flight_end_round(struct flight *flight);
/* When a dump is due, by monotonic_now(). NO_DEADLINE unless a trigger has fired. */
u64 flight_deadline(const struct flight *flight);

/* Takes in all that has happened so far, which may fire triggers. See recorder_end(). */
struct error *flight_catch_up(struct flight *flight, bool goes_on);
/* After that. If no trigger has fired, the dump ends at the present. */
struct error *flight_dump(struct flight *flight, const struct destination *destination);
/* After a dump, of which recorder_status() tells until then. The next starts where it ended. */
struct error *flight_resume(struct flight *flight);
void flight_free(struct flight *flight);
