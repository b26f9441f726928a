/* What a recording is written with, and the parts of it that are not records. */
#pragma once

#include "perfdata/destination.h"
#include "perfdata/recording.h"

/* What is pointed to must outlive the writer. All bytes given to it are in its byte order. */
struct writer_options {
	struct destination destination; /* it stays the caller's */
	bool big_endian;
	unsigned compression_level; /* 0 for none */
	struct event *const *events;
	size_t event_count;
};

/* `features` has FEATURE_LIMIT entries; `data` is NULL in those that are absent. */

/* The two sections that describe events. That of the groups stays empty if there are none. */
void encode_event_names(struct encoder *out, const struct writer_options *options);
void encode_groups(struct encoder *out, const struct writer_options *options);

struct error *encode_pipe_header(struct encoder *out, const struct writer_options *options,
				 const struct bytes *features);
/* All that lies before a file's records. It is unfinished while `data_size` is 0. */
void encode_file_header(struct encoder *out, const struct writer_options *options,
			const struct bytes *features, u64 data_size);
/* The table that follows a file's records, if it starts at `offset`. The sections come after. */
void encode_feature_table(struct encoder *out, const struct bytes *features, u64 offset);
#define LARGEST_PIECE 65000
/* One of the records that encode_feature_pieces() makes. */
void encode_feature_piece(struct encoder *out, unsigned feature, struct bytes piece,
			  bool more_follow);
/* A section as records that other readers pass over. */
void encode_feature_pieces(struct encoder *out, unsigned feature, struct bytes content);
