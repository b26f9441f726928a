/*
 * Live tables: a live source whose samples go through the passes of a report. It prints
 * nothing and never waits, so any kind of display can drive it from one thread:
 *
 *	whenever monitor_fd() is readable, and each MONITOR_PUMP_INTERVAL:   monitor_pump()
 *	whenever the display is due:                                         monitor_refresh()
 */
#pragma once

#include "record/live/live_source.h"
#include "views/report/table.h"

#define MONITOR_PUMP_INTERVAL (2 * RECORDER_PUMP_INTERVAL)

/* For a display that keeps more of the samples than the tables do. */
struct monitor_watcher {
	void (*begin)(void *context, struct profile *profile);
	void (*work)(void *context, const struct batch *batch); /* on all cores */
	void (*end)(void *context);                             /* before that profile is freed */
	void *context;
	bool keeps_profile; /* while set, monitor_refresh() does not replace the profile */
};

/* What is pointed to must outlive the monitor. */
struct monitor_options {
	struct live_options live;
	struct query_options query;
	const struct monitor_watcher *watcher; /* or NULL */
};

/* The tables last until the next monitor_refresh(). The rest is about the time since the last. */
struct monitor_view {
	const struct tables *tables;
	u64 nanoseconds;
	u64 samples, kernel_samples, exact_samples;
	u64 lost, lost_ever;
};

struct monitor;

/* Starts sampling. Hold signals first. */
struct error *monitor_open(struct event_list *event_list, const struct target *target,
			   const struct monitor_options *options, struct monitor **result);
/* Takes NULL. */
void monitor_close(struct monitor *monitor);

int monitor_fd(const struct monitor *monitor);
/* Takes the samples that have come. The last view stays as it is. */
struct error *monitor_pump(struct monitor *monitor);
/* The limits in its options may be changed. */
struct query *monitor_query(struct monitor *monitor);
bool monitor_target_ended(const struct monitor *monitor);
/* Warns of all that was lost since it was opened. */
void monitor_tell_losses(const struct monitor *monitor);

/* The new samples, added to most of the earlier ones unless it `forgets` them all. */
struct error *monitor_refresh(struct monitor *monitor, bool forgets, struct monitor_view *view);
