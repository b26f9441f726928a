/*
 * A recorder whose samples go through a pass as they come. It never waits, and starts no thread
 * but the recorder's and those of a pass.
 *
 * The recorder and the profile remember every task and file that they meet. So that memory stays
 * flat, the owner renews the source when live_source_is_full() says so.
 */
#pragma once

#include "profile/profile.h"
#include "record/recorder.h"
#include "remote/live_feed.h"

/* Sees each stretch of a stream, which lies in a file from 0 to its end, before it is read. */
typedef struct error *stream_watcher(void *context, int stream, bool is_start);

struct live_options {
	struct recorder_options recorder;
	struct profile_options profile;
	struct live_feed *feed;       /* or NULL. With it, events and target are unused */
	stream_watcher *watch_stream; /* or NULL */
	void *watcher_context;
};

/* Zeroed before it is opened. */
struct live_source {
	struct live_options options;
	struct recorder *recorder;
	struct profile *profile;
	struct destination stream; /* a file in memory, which each read empties */
	bool has_read_start;
	u64 first_tasks, first_dsos; /* those that the profile began with */
	struct losses losses_before; /* in the time of earlier profiles */
	u64 samples_before;
};

/* Starts sampling. Hold signals first. Close it also on failure. */
struct error *live_source_open(struct live_source *source, struct event_list *event_list,
			       const struct target *target, const struct live_options *options);
void live_source_close(struct live_source *source);

/*
 * Runs `pass` over what has come. The newest records wait for their order, unless this `is_last`.
 * Without a pass the samples are thrown away, and the profile is of no use until it is renewed.
 */
struct error *live_source_read(struct live_source *source, const struct pass *pass, bool is_last);
/* Between reads the owner may call recorder_pump(). These bytes then wait for the next. */
u64 live_source_waiting(const struct live_source *source);
/* As recorder_fd() and recorder_status(). A feed has only samples, losses and `target_ended`. */
int live_source_fd(const struct live_source *source);
struct recorder_status live_source_status(const struct live_source *source);
/* The records that the kernel or the source had no room for, since it was opened. */
u64 live_source_lost(const struct live_source *source);
/* Warns of those, of shortened stack copies and of throttling. */
void live_source_tell_losses(const struct live_source *source);

bool live_source_is_full(const struct live_source *source);
/* Replaces the profile by one that knows only what still runs. No record is lost. */
struct error *live_source_renew(struct live_source *source);
