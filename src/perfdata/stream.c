#include "perfdata/stream.h"

#include <poll.h>
#include <unistd.h>

#include "base/built_with.h"
#include "base/hash.h"
#include "base/retry.h"
#include "compression/unpacker.h"

#define BUFFER_SIZE MIB
/* A multiple of every page size. */
#define MAP_ALIGNMENT (256 * KIB)
#define LARGEST_TRACING_DATA (256 * MIB)
#define FINGERPRINT_SIZE 1024

static size_t window_left(const struct stream_window *window)
{
	return (size_t)(window->end - window->at);
}

static size_t window_room(const struct stream_window *window)
{
	return window->chunk ? (size_t)(window->chunk->data + window->chunk->size - window->end)
			     : 0;
}

static void window_close(struct stream_window *window)
{
	if (window->chunk)
		window->chunk->in_use = false;
	*window = (struct stream_window){ 0 };
}

/* Moves the unread bytes to a new buffer, since records that were given out must stay in place. */
static void window_renew(struct stream_window *window, struct chunks *chunks, size_t needed)
{
	struct chunk *chunk = chunks_allocate(chunks, MAX(needed, BUFFER_SIZE));
	size_t left = window_left(window);

	if (left)
		memcpy(chunk->data, window->at, left);
	window_close(window);
	*window = (struct stream_window){ chunk, chunk->data, chunk->data + left };
}

/* Of the last records, whose times no other recording has in that place. */
static u64 fingerprint_of(const struct stream *stream)
{
	u8 tail[FINGERPRINT_SIZE];
	size_t size = (size_t)MIN(sizeof(tail), stream->end - stream->start);
	ssize_t got = pread(stream->fd, tail, size, (off_t)(stream->end - size));

	return hash_bytes(tail, (size_t)MAX(got, 0));
}

void stream_watch(struct stream *stream)
{
	if (stream->is_file)
		stream->fingerprint = fingerprint_of(stream);
}

/* A file that its recorder has not finished may grow and get a new header. */
static bool was_overwritten(const struct stream *stream)
{
	struct stat now;

	if (!stream->is_file || fstat(stream->fd, &now) ||
	    !was_written_between(&stream->status, &now))
		return false;
	return !stream->may_be_cut || fingerprint_of(stream) != stream->fingerprint;
}

struct error *stream_check_unchanged(const struct stream *stream)
{
	return stream->has_lost_pages || was_overwritten(stream) ? file_changed_error(stream->path)
								 : NULL;
}

static void give_up_coming(struct stream *stream)
{
	if (stream->coming)
		stream->coming->in_use = false;
	stream->coming = NULL;
}

void stream_stop(struct stream *stream)
{
	give_up_coming(stream);
	window_close(&stream->stored);
	window_close(&stream->unpacked);
	if (BUILT_WITH(compression))
		unpacker_free(stream->unpacker);
	stream->unpacker = NULL;
	stream->is_unpacking = false;
}

void stream_start(struct stream *stream)
{
	stream_stop(stream);
	stream->offset = stream->start;
	stream->to_skip = 0;
	stream->ended = false;
}

static u64 aligned_down(u64 offset)
{
	return offset / MAP_ALIGNMENT * MAP_ALIGNMENT;
}

static struct chunk *map_chunk(struct stream *stream, u64 first, u64 least_end)
{
	/* A chunk that ends at a round offset cuts no huge page in two. */
	u64 round_end = ROUND_UP(first + MAP_ALIGNMENT + 1, (u64)stream->map_size);
	u64 end = MIN(MAX(round_end, least_end), stream->end);

	return chunks_map(stream->chunks, stream->fd, first, (size_t)(end - first),
			  &stream->has_lost_pages);
}

struct chunk *stream_map_ahead(struct stream *stream)
{
	const u64 mapped_end = stream->offset + window_left(&stream->stored);

	if (stream->coming || !stream->is_file || !stream->stored.chunk ||
	    mapped_end >= stream->end)
		return NULL;
	/* It starts early enough for a record that the present chunk has only a part of. */
	stream->coming_offset = aligned_down(mapped_end - 1);
	return stream->coming = map_chunk(stream, stream->coming_offset, 0);
}

static struct error *map_more(struct stream *stream, size_t needed)
{
	const u64 least_end = MIN(stream->offset + needed, stream->end);
	struct chunk *chunk = stream->coming;
	u64 first = stream->coming_offset;

	if (stream->offset >= stream->end)
		return NULL;
	if (!chunk || stream->offset < first || least_end > first + chunk->size) {
		give_up_coming(stream);
		first = aligned_down(stream->offset);
		chunk = map_chunk(stream, first, least_end);
	}
	if (!chunk)
		return error_system("%s", stream->path);
	stream->coming = NULL;
	window_close(&stream->stored);
	stream->stored = (struct stream_window){ chunk, chunk->data + (stream->offset - first),
						 chunk->data + chunk->size };
	return NULL;
}

static struct error *read_more(struct stream *stream, size_t needed)
{
	struct stream_window *window = &stream->stored;

	if (window_left(window) + window_room(window) < needed)
		window_renew(window, stream->chunks, needed);
	while (window_left(window) < needed) {
		ssize_t got = RETRY_ON_EINTR(read(stream->fd, window->end, window_room(window)));

		if (got < 0)
			return error_system("%s", stream->path);
		if (!got)
			break;
		window->end += got;
	}
	return NULL;
}

/* Has `needed` stored bytes in the window, or else ends the stream. */
static struct error *need(struct stream *stream, size_t needed)
{
	if (window_left(&stream->stored) < needed)
		TRY(stream->is_file ? map_more(stream, needed) : read_more(stream, needed));
	if (window_left(&stream->stored) >= needed)
		return NULL;

	bool is_mid_record =
		window_left(&stream->stored) || window_left(&stream->unpacked) || stream->to_skip;

	stream->ended = true;
	if (is_mid_record && !stream->may_be_cut)
		return error_at(stream->path, stream->offset,
				"a record runs past the end of the data");
	stream->was_cut |= is_mid_record;
	return NULL;
}

static struct error *skip_aux_data(struct stream *stream)
{
	while (stream->to_skip && !stream->ended) {
		size_t step = (size_t)MIN(stream->to_skip, window_left(&stream->stored));

		if (step) {
			stream->stored.at += step;
			stream->offset += step;
			stream->to_skip -= step;
		} else {
			TRY(need(stream, 1));
		}
	}
	return NULL;
}

static u16 size_in_header(const struct stream *stream, const struct stream_window *window)
{
	return load_u16(window->at + 6, stream->big_endian);
}

static bool holds_whole_record(const struct stream *stream, const struct stream_window *window)
{
	return window_left(window) >= RECORD_HEADER_SIZE &&
	       window_left(window) >= size_in_header(stream, window);
}

static u8 type_in_header(const struct stream *stream, const struct stream_window *window)
{
	u32 type = load_u32(window->at, stream->big_endian);

	return (u8)MIN(type, RECORD_TYPE_COUNT);
}

static void take(struct stream *stream, struct stream_window *window, size_t size, u64 offset,
		 struct record *record)
{
	*record = (struct record){ .bytes = window->at,
				   .offset = offset,
				   .size = (u32)size,
				   .type = type_in_header(stream, window) };
	stream->source = window->chunk;
	window->at += size;
}

static struct error *too_small(const struct stream *stream, u64 offset, size_t size)
{
	return error_at(stream->path, offset, "a record of %zu bytes is too small for its header",
			size);
}

/* Clears `is_unpacking` if the compressed records so far hold no further whole record. */
static struct error *next_unpacked(struct stream *stream, struct record *record)
{
	struct stream_window *window = &stream->unpacked;

	while (!holds_whole_record(stream, window)) {
		size_t produced = 0;

		if (!window_room(window))
			window_renew(window, stream->chunks, 0);

		struct error *error =
			!BUILT_WITH(compression)
				? error_new("the board build cannot read compressed records; use "
					    "the full build")
				: unpacker_run(&stream->unpacker, &stream->packed, window->end,
					       window_room(window), &produced);

		if (error)
			return error_wrap(error, "%s: offset %#" PRIx64, stream->path,
					  stream->packed_offset);
		if (!produced) {
			stream->is_unpacking = false;
			return NULL;
		}
		window->end += produced;
	}

	u16 size = size_in_header(stream, window);

	if (size < RECORD_HEADER_SIZE)
		return too_small(stream, stream->packed_offset, size);
	take(stream, window, size, stream->packed_offset, record);
	return NULL;
}

/* Some records have more after them than their size says, or more records in them. */
static struct error *expect_payload(struct stream *stream, size_t *size)
{
	struct cursor in =
		cursor_over((struct bytes){ stream->stored.at, *size }, stream->big_endian);
	u8 type = type_in_header(stream, &stream->stored);

	cursor_skip(&in, RECORD_HEADER_SIZE);
	if (type == RECORD_HEADER_TRACING_DATA) {
		u32 following = cursor_u32(&in);

		if (following > LARGEST_TRACING_DATA)
			return error_at(stream->path, stream->offset,
					"tracepoint formats past the limit of %zu MiB",
					LARGEST_TRACING_DATA / MIB);
		*size += following;
	} else if (type == RECORD_AUXTRACE) {
		stream->to_skip = cursor_u64(&in);
	} else if (type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2) {
		u64 length = type == RECORD_COMPRESSED ? cursor_left(&in) : cursor_u64(&in);

		stream->packed = cursor_bytes(&in, length);
		stream->packed_offset = stream->offset;
		stream->is_unpacking = !in.failed && !stream->leaves_packed;
	}
	if (in.failed)
		return error_at(stream->path, stream->offset, "a %s record is too short",
				record_type_name(type));
	return NULL;
}

static struct error *next_stored(struct stream *stream, struct record *record)
{
	TRY(skip_aux_data(stream));
	if (!stream->ended)
		TRY(need(stream, RECORD_HEADER_SIZE));
	if (stream->ended)
		return NULL;

	size_t size = size_in_header(stream, &stream->stored);

	/* After a crash, a file can end in blocks that were allotted but never written. */
	if (stream->may_be_cut && stream->is_file && !load_u64(stream->stored.at, false)) {
		stream->ended = stream->was_cut = true;
		return NULL;
	}
	if (size < RECORD_HEADER_SIZE)
		return too_small(stream, stream->offset, size);
	TRY(need(stream, size));
	if (!stream->ended) {
		TRY(expect_payload(stream, &size));
		TRY(need(stream, size));
	}
	if (!stream->ended) {
		take(stream, &stream->stored, size, stream->offset, record);
		stream->offset += size;
	}
	return NULL;
}

struct error *stream_next_slowly(struct stream *stream, struct record *record)
{
	if (stream->is_unpacking) {
		TRY(next_unpacked(stream, record));
		if (stream->is_unpacking)
			return NULL;
	}
	return next_stored(stream, record);
}

bool stream_must_wait(const struct stream *stream)
{
	struct pollfd input = { .fd = stream->fd, .events = POLLIN };

	return !stream->is_file && !stream->is_unpacking &&
	       !holds_whole_record(stream, &stream->stored) && !poll(&input, 1, 0);
}
