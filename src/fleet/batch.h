/* A batch: sums on their way to a store, and a file of a folder store. See docs/fleet.md. */
#pragma once

#include "base/file.h"
#include "fleet/entry_codec.h"

#define BATCH_MAGIC "afar batch" /* with its NUL */
#define BATCH_HEADER_SIZE (sizeof(BATCH_MAGIC) + 1 + 3 * sizeof(u64) + 4 * sizeof(u32))
#define BATCH_SUFFIX ".batch"
#define LARGEST_BATCH (1024 * MIB)

/* Stores count a batch once, however often it comes, by its origin and its sequence number. */
struct batch_identity {
	u64 origin; /* one run of an agent, whose batches have rising times; or one recording */
	u32 sequence;
	/* Of a recording, whose stacks depend on the files at hand: the one pushed last counts. */
	u64 variant;
};

struct batch_header {
	struct batch_identity identity;
	u32 first_time, last_time;
	u64 samples; /* with those that it counts as lost or dropped */
};

/* Of two with one origin and sequence. A prune leaves a part of a batch under the same identity. */
static inline bool batch_is_fuller(const struct batch_header *one, const struct batch_header *other)
{
	return one->identity.variant == other->identity.variant && one->samples > other->samples;
}

/* Appends. The times of the rows count from `epoch`. */
void batch_write(const struct fleet_sums *sums, struct batch_identity identity, u32 epoch,
		 struct buffer *out);

/* Whether the file starts as a batch does. */
bool is_batch_file(const char *path);
bool batch_is_of_other_version(struct bytes bytes);
struct error *batch_parse_header(struct bytes bytes, const char *path, struct batch_header *header);
struct error *batch_read_header(const char *path, struct batch_header *header);

/* What becomes of each row, whose ids are those of `sums`. */
typedef void row_taker(void *context, struct fleet_sums *sums, struct fleet_row row,
		       struct weight weight);

/* Without `take` the rows are added as they are. A failure can come after some of them. */
struct error *batch_parse(struct bytes bytes, const char *path, struct batch_header *header,
			  struct fleet_sums *sums, row_taker *take, void *context);
/* The same for a file. */
struct error *batch_read(const char *path, struct batch_header *header, struct fleet_sums *sums,
			 row_taker *take, void *context);
