/* An open perf.data file, pipe or directory: its events and its features. */
#pragma once

#include "base/map.h"
#include "base/warnings.h"
#include "perfdata/attachments.h"
#include "perfdata/clock_steps.h"
#include "perfdata/record.h"

#define MAX_EVENTS UINT16_MAX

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

/* NULL if no event has the id. */
const struct event *recording_event_by_id(const struct recording *recording, u64 id);
/* When measuring stopped, as far as the recording tells; else 0. */
u64 recording_end_time(const struct recording *recording);

/* A feature's `str`: a length, then padded text. Gives "" and fails the cursor if malformed. */
const char *feature_string(struct cursor *cursor);
/* Reads one entry of the build-id feature, which is also the whole of a HEADER_BUILD_ID record. */
bool build_id_entry_decode(struct cursor *cursor, struct build_id_entry *entry);
