/* Writes counts as the perf.data of `stat record`. */
#pragma once

#include "events/counting.h"
#include "perfdata/writer.h"

struct count_file_options {
	const char *path;
	string_list command_line;
	enum count_split split;
	unsigned interval; /* in milliseconds; 0 for none */
	bool scales;
};

struct count_writer;

/* Counts of whole CPUs must be kept by CPU. What is pointed to must outlive the writer. */
struct error *count_writer_open(const struct count_file_options *options,
				const struct counting *counting, const struct target *target,
				struct count_writer **result);
/* Puts the file in the place of any earlier one. */
struct error *count_writer_commit(struct count_writer *file);
/* The counts of the last counting_take(), at `time` from the start. */
struct error *count_writer_add(struct count_writer *file, u64 time);
struct error *count_writer_finish(struct count_writer *file);
/* Takes NULL. */
void count_writer_free(struct count_writer *file);
