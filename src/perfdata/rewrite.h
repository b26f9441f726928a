/* Smaller forms of a sample that has a stack copy. `fields` are those of `record`. */
#pragma once

#include "perfdata/chain_tail.h"
#include "perfdata/encoder.h"

/* The chain's entries before the user frames and their marker. */
u64 chain_length_before_user(const struct sample_fields *fields, bool big_endian);

/* Appends the sample with only the valid bytes of its copy, and `tail` for its user frames. */
void encode_trimmed_sample(struct encoder *encoder, const struct record *record,
			   const struct sample_fields *fields, struct chain_tail tail);

/*
 * Cuts the stack copy to `valid` bytes, and its stored tail to `tail`, in place. Later members of
 * `fields` then point amiss.
 */
void sample_cut_stack(struct record *record, struct sample_fields *fields, size_t valid,
		      struct chain_tail tail, bool big_endian);

/* Why an unwound chain ends. It is stored as that many CHAIN_USER markers after the frames. */
enum chain_end {
	CHAIN_END_ROOT,
	CHAIN_END_COPY_EXHAUSTED,
	CHAIN_END_DEPTH_LIMIT,
	CHAIN_END_NO_RULE,
	CHAIN_END_FILE_MISSING,
	CHAIN_END_NO_PROGRESS,
	CHAIN_END_BAD_ADDRESS,
	CHAIN_END_SKID,
	CHAIN_END_RUNTIME_FAILED,
	CHAIN_END_LAST = CHAIN_END_RUNTIME_FAILED
};

struct unwound_chain {
	const u64 *addresses; /* the leaf, then an address inside each call */
	size_t count;
	enum chain_end end;
	size_t chained_count; /* the last frames, from frame pointers; a marker precedes them */
};

/*
 * Appends the sample with `user` as its user frames, and with neither registers nor copy. It must
 * have all three. The event's ATTR_EXCLUDE_CALLCHAIN_USER tells readers whose work the frames are.
 */
void encode_unwound_sample(struct encoder *encoder, const struct record *record,
			   const struct sample_fields *fields, struct unwound_chain user);
/*
 * The same for a stack that a reader is to finish: `registers`, which take the place of the
 * sample's, are of the frame after `user`, and the copy starts at `start`. `user` ends with
 * CHAIN_END_COPY_EXHAUSTED if the kernel's copy was full. Appends nothing unless that saves room.
 */
void encode_partly_unwound_sample(struct encoder *encoder, const struct record *record,
				  const struct sample_fields *fields, struct unwound_chain user,
				  const u8 *registers, size_t start);
bool sample_is_partly_unwound(const struct sample_fields *fields, const struct event *event);
/* Of a sample that one of those two made. */
enum chain_end unwound_chain_end(const struct sample_fields *fields, bool big_endian);
