/* An open perf.data file, pipe or directory: its events, its features and its records in order. */
#pragma once

#include "base/map.h"
#include "base/warnings.h"
#include "perfdata/attachments.h"
#include "perfdata/clock_steps.h"
#include "perfdata/record.h"

#define MAX_EVENTS UINT16_MAX

struct build_id_entry {
	const char *path;
	struct build_id id;
	s32 pid; /* -1 for the host */
	enum cpu_mode mode;
};

struct clock_reference {
	bool present;
	u32 clock_id;
	u64 wall_ns, clock_ns; /* one moment, by the wall clock and by the samples' clock */
};

/* What the records read so far held. */
struct record_counts {
	u64 by_type[RECORD_TYPE_COUNT + 1];
	u64 unknown_type;  /* skipped */
	u64 unknown_event; /* samples skipped because no event has their id */
	u64 lost_records;  /* the sum of LOST */
	u64 lost_samples;  /* the sum of LOST_SAMPLES, which may describe the same drops */
	u64 out_of_order;
};

struct recording {
	const char *path; /* "-" is named "standard input" */
	bool big_endian, is_pipe, is_directory;
	bool is_public;     /* a file that anyone may read */
	bool is_incomplete; /* cut, or never finished; of a pipe, known only at its end */
	u64 data_offset, data_size;
	s64 modified; /* the file's time, in seconds since 1970; 0 for a pipe */

	VEC(struct event *) events; /* at least one */
	struct map events_by_id;

	/* `data` is NULL for a feature that is absent. */
	struct bytes features[FEATURE_LIMIT];
	/* Some of them, parsed. Absent strings are NULL, and numbers 0. */
	const char *host_name, *release, *version, *arch;
	u32 cpus_available, cpus_online;
	string_list command_line;
	u64 first_sample_time, last_sample_time;
	struct clock_reference clock;
	struct clock_steps clock_steps;
	VEC(struct build_id_entry) build_ids;
	struct attachments attachments;
	bool is_described;            /* other threads may now use all of the above */
	struct buffer feature_pieces; /* of the section that is arriving in records */

	struct record_counts counts;
	/* If set, it sees each kernel record in stored order. Those it refuses are never given. */
	bool (*prefilter)(void *context, const struct record *record);
	void *prefilter_context;

	struct warnings *warnings;
	struct arena arena;
	struct reader *reader;
};

/* `path` may be "-". Damage that loses no whole sample becomes a warning, and not an error. */
struct error *recording_open(const char *path, struct warnings *warnings,
			     struct recording **recording);
/* Takes over `fd`, which may be a pipe. */
struct error *recording_open_fd(int fd, const char *name, struct warnings *warnings,
				struct recording **recording);
/* The same for a file that stands in for a pipe, and that more is written to between reads. */
struct error *recording_open_growing(int fd, const char *name, struct warnings *warnings,
				     struct recording **recording);
void recording_close(struct recording *recording);

/* NULL if no event has the id. */
const struct event *recording_event_by_id(const struct recording *recording, u64 id);
/* When measuring stopped, as far as the recording tells; else 0. */
u64 recording_end_time(const struct recording *recording);
/* The path of the file that holds a record. */
const char *recording_file_name(const struct recording *recording, const struct record *record);

/* A feature's `str`: a length, then padded text. Gives "" and fails the cursor if malformed. */
const char *feature_string(struct cursor *cursor);
/* Reads one entry of the build-id feature, which is also the whole of a HEADER_BUILD_ID record. */
bool build_id_entry_decode(struct cursor *cursor, struct build_id_entry *entry);

/*
 * Reads the next records in the order in which they happened; those without a time come as soon
 * as they are met. Compressed records are unpacked and deferred call chains joined to their
 * samples. Waits for a pipe only if there is nothing to give.
 */
struct error *recording_read(struct recording *recording, struct record_run *run);
/* An error if a file was cut or overwritten, so that records read from it may be false. */
struct error *recording_check_unchanged(const struct recording *recording);
/* Whether records take memory of their own, and do not just lie in a mapped file. */
bool recording_is_buffered(const struct recording *recording);

/* Records stay in memory until this says that the first `count` of them are no longer used. */
void recording_release(struct recording *recording, u64 count);
/* Lets the first `count` records leave memory where they can be read back when touched. */
void recording_drop_pages(struct recording *recording, u64 count);

/* How far reading has come, from 0 to 1; negative if the size is not known. */
double recording_progress(const struct recording *recording);
/* Starts again from the first record. Fails for a pipe that is not a file. */
struct error *recording_rewind(struct recording *recording);
/* After the end of one from recording_open_growing(): reads on from where its file stands. */
void recording_resume(struct recording *recording);
