/*
 * Samples a target, and writes recordings that stand alone. A live source gives samples as they
 * come.
 */
#pragma once

#include "events/open_events.h"
#include "perfdata/attachments.h"
#include "perfdata/destination.h"
#include "record/memory/losses.h"
#include "record/sampling.h"
#include "record/thrift/pace.h"

/* How often recorder_pump() is to be called, by those who do not ask recorder_next_round(). */
#define RECORDER_PUMP_INTERVAL LIVELY_INTERVAL

/* What is there before the start, and can be left undescribed. */
enum {
	EXISTING_TASKS = 1,
	EXISTING_MAPPINGS = 2,
	EXISTING_CGROUPS = 4,
};

/* What is pointed to must outlive the recorder. */
struct recorder_options {
	struct sampling_options sampling;
	size_t ring_size; /* for each CPU, a power of two; 0 to suit the events */
	bool hurries;     /* recorder_fd() tells of each record at once */
	u64 max_memory;   /* in bytes; 0 to suit the memory that is free */
	unsigned compression_level;
	/* The build-id cache, or NULL. Deleted files and a container's go there when first hit. */
	const char *cache_root;
	bool keeps_all_files;    /* and not only those that were hit */
	bool lists_no_files;     /* among the header's build ids */
	bool writes_inodes;      /* in mapping records, in place of build ids */
	bool copies_kernel_code; /* of the functions that were hit */
	unsigned undescribed;    /* EXISTING_* */
	bool stays_here;         /* a pipe is read on this machine, so it need not carry files */
	bool switches;           /* there may be another recording after the first */
	const struct guest_kernels *guests; /* or NULL */
	struct open_files *open_files;      /* or NULL. It is filled in when the recording begins */
	bool may_sleep_long;                /* see recorder_next_round() */
	bool keeps_history;                 /* see recorder_keep_history() */
	bool describes_tasks_at_end;        /* of each recording, as /proc then shows them */
	struct record_watcher *watcher;     /* or NULL */
	string_list command_line;
	struct warnings *warnings;
};

struct recorder;
struct history;

/* Configures and opens the events, which record nothing yet. Hold signals first. */
struct error *recorder_open(struct event_list *event_list, const struct target *target,
			    const struct recorder_options *options, struct recorder **result);
/* Also closes the counters. Takes NULL. */
void recorder_close(struct recorder *recorder);

/*
 * Starts a recording, with all that runs already. The first switches the events on, unless the
 * command's exec does or `starts_later` is set. The destination stays the caller's.
 */
struct error *recorder_begin(struct recorder *recorder, const struct destination *destination);
/* Keeps the present recording, with the files that it will carry, to about so many bytes. */
void recorder_limit_size(struct recorder *recorder, u64 bytes);
void recorder_set_enabled(struct recorder *recorder, bool enabled);

/* Readable when recorder_pump() should be called before its time. */
int recorder_fd(const struct recorder *recorder);
/* When it should be called next, which is seldom while only samples of known code come. */
struct next_round recorder_next_round(struct recorder *recorder);
/* Writes what has come since the last call, but for the newest, which must wait for its order. */
struct error *recorder_pump(struct recorder *recorder);
/* Finishes the recording. With `goes_on` the newest records wait for recorder_begin(). */
struct error *recorder_end(struct recorder *recorder, bool goes_on);

/*
 * For the reader of a stream that `stays_here`: appends the sampled files that no path leads to,
 * each once. They last until recorder_forget().
 */
void recorder_lend(struct recorder *recorder, struct attachments *attachments);
/* As recorder_pump(), but the newest records do not wait. */
struct error *recorder_drain(struct recorder *recorder);
/* Leaves the recording unfinished, and lets go of the tasks and files that the next cannot need. */
void recorder_forget(struct recorder *recorder);

/*
 * In place of recorder_begin(): writes to `history` from now on. Each later call lets go of the
 * tasks and files that neither the history nor the future needs.
 */
struct error *recorder_keep_history(struct recorder *recorder, struct history *history);
/* Writes all records up to the present, which becomes `end_time`. `goes_on` as above. */
struct error *recorder_catch_up(struct recorder *recorder, bool goes_on);
/*
 * Writes the history up to `end` as a whole recording, with the section of attachments `marks`.
 * recorder_keep_history() must come before the next round.
 */
struct error *recorder_dump(struct recorder *recorder, struct history *history, u64 end,
			    struct bytes marks, const struct destination *destination);

/* As samples tell it; 0 if their clock is the kernel's own. */
u64 recorder_now(const struct recorder *recorder);
const struct open_events *recorder_events(const struct recorder *recorder);

/* Of the present or the last recording. */
struct recorder_status {
	u64 bytes, samples;
	u64 lost;             /* by the kernel, or dropped for want of memory */
	u64 supplement_bytes; /* of `bytes`: symbols and files among the records */
	u64 unfinished;       /* samples that --call-graph unwind left for the reader */
	u64 written_time;     /* no record from before it is still to come */
	u64 end_time;
	struct losses losses;
	struct recorder_room room;
	bool target_ended;
	bool is_full; /* see recorder_limit_size() */
};

struct recorder_status recorder_status(const struct recorder *recorder);
