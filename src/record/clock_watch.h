/* Keeps the samples' clock tied to the wall clock, which can be set and runs on in a suspend. */
#pragma once

#include "perfdata/recording.h"

/* Thread-safe. */
struct clock_watch;

struct error *clock_watch_new(s32 clock, struct clock_watch **result);
/* Takes NULL. */
void clock_watch_free(struct clock_watch *watch);

/* The time that a sample would have now. */
u64 clock_watch_now(const struct clock_watch *watch);
/* Readable once the wall clock has jumped. Until clock_watch_check(), times of day are wrong. */
int clock_watch_fd(const struct clock_watch *watch);
/* Adds a step if the clocks have come apart. `was_woken`: the descriptor is readable. */
void clock_watch_check(struct clock_watch *watch, bool was_woken);

/* Starts a recording at `time`: forgets earlier steps, and gives that moment by both clocks. */
struct clock_reference clock_watch_begin(struct clock_watch *watch, u64 time);
/* Attaches the recording's steps: `all`, or else those that are new since the last call. */
void clock_watch_attach(struct clock_watch *watch, bool all, struct encoder *attachments);
