#include "fleet/batch.h"

#include <fcntl.h>
#include <unistd.h>

#define BATCH_VERSION 1
#define CHECKSUM_SIZE sizeof(u64)

static struct batch_header header_of(const struct fleet_sums *sums)
{
	struct batch_header header = { .first_time = UINT32_MAX };

	for (size_t i = 0; i < sums->weights.count; i++) {
		header.first_time = MIN(header.first_time, sums_row(sums, i)->time);
		header.last_time = MAX(header.last_time, sums_row(sums, i)->time);
		header.samples += sums->weights.items[i].samples;
	}
	return header;
}

static void add_checksum(struct buffer *out, size_t start, size_t size)
{
	buffer_little_endian(
		out, lasting_hash((struct bytes){ (u8 *)out->data + start, out->size - start }),
		size);
}

void batch_write(const struct fleet_sums *sums, struct batch_identity identity, u32 epoch,
		 struct buffer *out)
{
	CLEANUP(entry_writer_free) struct entry_encoder writer = { sums, out };
	const struct batch_header header = header_of(sums);
	const size_t start = out->size;

	buffer_add(out, BATCH_MAGIC, sizeof(BATCH_MAGIC));
	buffer_char(out, BATCH_VERSION);
	buffer_little_endian(out, identity.origin, sizeof(u64));
	buffer_little_endian(out, identity.sequence, sizeof(u32));
	buffer_little_endian(out, identity.variant, sizeof(u64));
	buffer_little_endian(out, epoch + header.first_time, sizeof(u32));
	buffer_little_endian(out, epoch + header.last_time, sizeof(u32));
	buffer_little_endian(out, header.samples, sizeof(u64));
	add_checksum(out, start, sizeof(u32));
	for (size_t i = 0; i < sums->weights.count; i++) {
		const struct fleet_row *row = sums_row(sums, i);

		buffer_uleb(out, row->time - header.first_time);
		entry_write(&writer, ENTRY_SERIES, row->series);
		entry_write(&writer, ENTRY_STACK, row->stack);
		buffer_uleb(out, sums->weights.items[i].samples);
		buffer_uleb(out, sums->weights.items[i].period);
	}
	add_checksum(out, start, CHECKSUM_SIZE);
}

static bool has_magic(struct bytes bytes)
{
	return bytes.size >= sizeof(BATCH_MAGIC) &&
	       !memcmp(bytes.data, BATCH_MAGIC, sizeof(BATCH_MAGIC));
}

bool batch_is_of_other_version(struct bytes bytes)
{
	return has_magic(bytes) && bytes.size > sizeof(BATCH_MAGIC) &&
	       bytes.data[sizeof(BATCH_MAGIC)] != BATCH_VERSION;
}

static struct error *damaged(const char *path)
{
	return error_new("%s: this batch is cut off or damaged: its checksum is wrong", path);
}

/* It has a checksum of its own, since a batch is passed over by what its header says. */
struct error *batch_parse_header(struct bytes bytes, const char *path, struct batch_header *header)
{
	struct cursor in = cursor_over(bytes, false);

	if (!has_magic(bytes))
		return error_new("%s: not a batch", path);
	cursor_skip(&in, sizeof(BATCH_MAGIC));

	u8 version = cursor_u8(&in);

	if (batch_is_of_other_version(bytes))
		return error_new("%s: is a batch of version %u, and this afar knows version %d",
				 path, version, BATCH_VERSION);
	header->identity.origin = cursor_u64(&in);
	header->identity.sequence = cursor_u32(&in);
	header->identity.variant = cursor_u64(&in);
	header->first_time = cursor_u32(&in);
	header->last_time = cursor_u32(&in);
	header->samples = cursor_u64(&in);

	u32 expected = (u32)lasting_hash((struct bytes){ bytes.data, cursor_offset(&in) });

	return cursor_u32(&in) != expected || in.failed ? damaged(path) : NULL;
}

/* Negative on failure. A named pipe gives nothing, and does not block. */
static ssize_t read_start(const char *path, u8 start[BATCH_HEADER_SIZE])
{
	CLEANUP(close_variable) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd < 0 ? -1 : pread(fd, start, BATCH_HEADER_SIZE, 0);
}

bool is_batch_file(const char *path)
{
	u8 start[BATCH_HEADER_SIZE];
	ssize_t size = read_start(path, start);

	return size > 0 && has_magic((struct bytes){ start, (size_t)size });
}

struct error *batch_read_header(const char *path, struct batch_header *header)
{
	u8 start[BATCH_HEADER_SIZE];
	ssize_t size = read_start(path, start);

	return size < 0 ? error_system("%s", path)
			: batch_parse_header((struct bytes){ start, (size_t)size }, path, header);
}

struct error *batch_parse(struct bytes bytes, const char *path, struct batch_header *header,
			  struct fleet_sums *sums, row_taker *take, void *context)
{
	TRY(batch_parse_header(bytes, path, header));
	bytes.size -= CHECKSUM_SIZE;
	if (bytes.size < BATCH_HEADER_SIZE ||
	    lasting_hash(bytes) != load_u64(bytes.data + bytes.size, false))
		return damaged(path);

	CLEANUP(entry_reader_free)
	struct entry_decoder reader = { sums, cursor_over(bytes, false) };
	struct cursor *in = &reader.in;

	for (cursor_skip(in, BATCH_HEADER_SIZE); cursor_left(in);) {
		const size_t offset = cursor_offset(in);
		u64 delay = cursor_uleb(in);
		struct fleet_row row = { header->first_time + (u32)delay };
		struct weight weight;

		row.series = entry_read(&reader, ENTRY_SERIES);
		row.stack = entry_read(&reader, ENTRY_STACK);
		weight.samples = cursor_uleb(in);
		weight.period = cursor_uleb(in);
		if (in->failed || header->last_time < header->first_time ||
		    delay > header->last_time - header->first_time || !weight.samples ||
		    weight.samples > UINT32_MAX)
			return error_at(path, offset, "a row of the batch is malformed");
		if (take)
			take(context, sums, row, weight);
		else
			sums_add_row(sums, row, weight);
	}
	return NULL;
}

struct error *batch_read(const char *path, struct batch_header *header, struct fleet_sums *sums,
			 row_taker *take, void *context)
{
	CLEANUP(file_release) struct file_content content = { 0 };

	TRY(file_read_regular(path, LARGEST_BATCH, &content));
	return batch_parse(content.bytes, path, header, sums, take, context);
}
