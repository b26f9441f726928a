/*
 * The entries of sums as bytes that any machine can read; docs/fleet.md has the layout. Each kind
 * is numbered from 1 in order of first use, and an entry's content follows that use.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "fleet/sums.h"

/* Zeroed but for the first two members at the start. */
struct entry_encoder {
	const struct fleet_sums *sums;
	struct buffer *out;
	VEC(u32) numbers[ENTRY_KINDS]; /* by id; 0 until it is used */
	VEC(u32) ids[ENTRY_KINDS];     /* by number, from 1 */
};

void entry_write(struct entry_encoder *writer, enum entry_kind kind, u32 id);
/* Empties `out` and writes an entry that stands alone, so equal entries give equal bytes. */
void entry_write_alone(struct entry_encoder *writer, enum entry_kind kind, u32 id);
void entry_writer_free(struct entry_encoder *writer);

/* Likewise. */
struct entry_decoder {
	struct fleet_sums *sums;
	struct cursor in;
	VEC(u32) ids[ENTRY_KINDS], fields[ENTRY_KINDS];
};

/* Gives its id in the sums, which is good unless `in` has failed. */
u32 entry_read(struct entry_decoder *reader, enum entry_kind kind);
/* For what entry_write_alone() wrote. False if it is malformed. */
bool entry_read_alone(struct entry_decoder *reader, struct bytes bytes, enum entry_kind kind,
		      u32 *id);
/* Of a stack that was written alone, without reading the rest. */
const char *lone_stack_comm(struct bytes bytes);
void entry_reader_free(struct entry_decoder *reader);

/* The first 8 bytes of the MD5, little-endian. Unlike base/hash.h, the same on every machine. */
u64 lasting_hash(struct bytes bytes);
u64 lasting_hash_of_pair(u64 first, u64 second);

static inline void buffer_little_endian(struct buffer *out, u64 value, size_t size)
{
	store_u64(buffer_room(out, sizeof(value)), value, false);
	out->size += size;
}
