/* The records of one file or pipe in stored order, with compressed ones unpacked. */
#pragma once

#include "base/file.h"
#include "perfdata/chunks.h"
#include "perfdata/record.h"

#define RECORDS_PREFETCHED 16
#define SMALL_RECORDS_PREFETCHED (3 * KIB)

/* The unread bytes of a chunk. */
struct stream_window {
	struct chunk *chunk;
	u8 *at, *end;
};

struct stream {
	/* Set by its owner. */
	const char *path;
	int fd;
	bool big_endian;
	bool is_file;       /* it can be mapped, and read again */
	bool may_be_cut;    /* else a record that runs past `end` is an error */
	u64 start, end;     /* of the records; a pipe's `end` is all ones */
	bool leaves_packed; /* the records inside compressed ones are passed over */
	size_t map_size;
	struct chunks *chunks;

	bool ended, was_cut;
	u64 offset;  /* of the next stored record */
	u64 to_skip; /* AUX data that follows the last record */
	struct stream_window stored, unpacked;
	struct chunk *coming; /* mapped ahead, from `coming_offset` on; or NULL */
	u64 coming_offset;
	struct chunk *source; /* of the last record given */

	/* The file as it was opened, and its end as stream_watch() found it. */
	struct stat status;
	u64 fingerprint;
	atomic_bool has_lost_pages;

	struct unpacker *unpacker;
	bool is_unpacking;
	struct bytes packed;
	u64 packed_offset;
};

/* Remembers the file's state, for stream_check_unchanged(). */
void stream_watch(struct stream *stream);
/* An error if records that were given out may not be the file's own. Thread-safe. */
struct error *stream_check_unchanged(const struct stream *stream);

/* Goes to the first record. */
void stream_start(struct stream *stream);
/* Gives up the stream's chunks, but not its file. */
void stream_stop(struct stream *stream);

/* Maps the part of a file after the present one, if that is still to do, and else gives NULL. */
struct chunk *stream_map_ahead(struct stream *stream);

/* Fills in all but `time`, `event` and `file`, or sets `ended`. */
struct error *stream_next_slowly(struct stream *stream, struct record *record);

/* Whether stream_next() would have to wait for a pipe's writer. */
bool stream_must_wait(const struct stream *stream);

/* The common case inline: a whole kernel record that is not compressed. */
static inline struct error *stream_next(struct stream *stream, struct record *record)
{
	const u8 *at = stream->stored.at;
	size_t left = (size_t)(stream->stored.end - at);

	if (likely(left >= RECORD_HEADER_SIZE && !stream->is_unpacking && !stream->to_skip)) {
		u32 type = load_u32(at, stream->big_endian);
		u16 size = load_u16(at + 6, stream->big_endian);

		if (likely(type < RECORD_FIRST_FROM_TOOL && size >= RECORD_HEADER_SIZE &&
			   size <= left)) {
			*record = (struct record){ .bytes = at,
						   .offset = stream->offset,
						   .size = size,
						   .type = (u8)type };
			/* The records that follow are mostly of much the same size. */
			__builtin_prefetch(at + RECORDS_PREFETCHED * (size_t)size);
			/* Small ones differ, so their headers can be in any line. */
			__builtin_prefetch(at + SMALL_RECORDS_PREFETCHED);
			__builtin_prefetch(at + SMALL_RECORDS_PREFETCHED + 64);
			stream->source = stream->stored.chunk;
			stream->stored.at += size;
			stream->offset += size;
			return NULL;
		}
	}
	return stream_next_slowly(stream, record);
}
