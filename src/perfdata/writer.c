#include "perfdata/writer.h"

#include <unistd.h>

#include "base/file.h"
#include "perfdata/packer.h"
#include "perfdata/writer_header.h"

#define FLUSH_SIZE (256 * KIB)
/* Even if it does not shrink at all, this much fits in one compressed record. */
#define PACKED_INPUT_SIZE (60 * KIB)
/* The buffer that readers are told to unpack a record into. */
#define UNPACKED_LIMIT (256 * KIB)
#define COMPRESSION_IS_ZSTD 1

struct writer {
	struct writer_options options;
	struct bytes features[FEATURE_LIMIT];

	struct encoder waiting;
	u64 written, data_offset;
	struct error *failure;
	bool has_failed;

	struct packer *packer;
	struct buffer to_pack;
	u64 size_before_packing, size_after_packing;
};

static struct encoder new_encoder(const struct writer *writer)
{
	return (struct encoder){ .big_endian = writer->options.big_endian };
}

struct error *writer_new(const struct writer_options *options, struct writer **result)
{
	struct packer *packer = NULL;

	if (options->compression_level)
		TRY(packer_new(options->compression_level, &packer));

	struct writer *writer = NEW(struct writer);

	writer->options = *options;
	writer->packer = packer;
	writer->waiting = new_encoder(writer);
	*result = writer;
	return NULL;
}

static void drop_feature(struct writer *writer, unsigned feature)
{
	free((void *)writer->features[feature].data);
	writer->features[feature] = (struct bytes){ 0 };
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
		drop_feature(writer, feature);
	encoder_free(&writer->waiting);
	buffer_free(&writer->to_pack);
	packer_free(writer->packer);
	error_free(writer->failure);
	free(writer);
}

void writer_set_feature(struct writer *writer, enum feature feature, struct bytes content)
{
	drop_feature(writer, feature);
	content.data = content.size ? xmemdup(content.data, content.size) : xmalloc(1);
	writer->features[feature] = content;
}

/* Sets a feature from `section`, and empties that. Nothing in it means no feature. */
static void set_own_feature(struct writer *writer, enum feature feature, struct encoder *section)
{
	drop_feature(writer, feature);
	if (section->out.size)
		writer_set_feature(writer, feature, encoder_bytes(section));
	section->out.size = 0;
}

static void set_own_features(struct writer *writer)
{
	CLEANUP(encoder_free) struct encoder section = new_encoder(writer);
	u64 after = MAX(writer->size_after_packing, 1);

	encode_event_names(&section, &writer->options);
	set_own_feature(writer, FEATURE_EVENT_DESC, &section);
	encode_groups(&section, &writer->options);
	set_own_feature(writer, FEATURE_GROUP_DESC, &section);
	if (writer->packer) {
		encode_u32(&section, 0); /* version */
		encode_u32(&section, COMPRESSION_IS_ZSTD);
		encode_u32(&section, writer->options.compression_level);
		encode_u32(&section, (u32)((writer->size_before_packing + after / 2) / after));
		encode_u32(&section, UNPACKED_LIMIT);
	}
	set_own_feature(writer, FEATURE_COMPRESSED, &section);
}

static void note_failure(struct writer *writer, struct error *error)
{
	if (!error)
		return;
	writer->has_failed = true;
	writer->failure = error;
}

/* After a failure nothing more is written, since a reader could not get past the gap. */
static void write_bytes(struct writer *writer, struct bytes bytes)
{
	const struct destination *destination = &writer->options.destination;

	if (writer->has_failed)
		return;
	note_failure(writer, write_all(destination->fd, bytes.data, bytes.size, destination->name));
	writer->written += bytes.size;
}

static void write_waiting(struct writer *writer)
{
	write_bytes(writer, encoder_bytes(&writer->waiting));
	writer->waiting.out.size = 0;
}

static void pack(struct writer *writer)
{
	struct encoder *out = &writer->waiting;

	for (size_t done = 0; done < writer->to_pack.size && !writer->has_failed;) {
		struct bytes input = { (const u8 *)writer->to_pack.data + done,
				       MIN(writer->to_pack.size - done, PACKED_INPUT_SIZE) };
		size_t start = encode_record_start(out, RECORD_COMPRESSED, 0);

		note_failure(writer, packer_run(writer->packer, input, &out->out));
		encode_record_end(out, start);
		done += input.size;
		writer->size_before_packing += input.size;
		writer->size_after_packing += out->out.size - start;
	}
	writer->to_pack.size = 0;
}

struct error *writer_flush(struct writer *writer)
{
	pack(writer);
	write_waiting(writer);

	struct error *failure = writer->failure;

	writer->failure = NULL;
	if (writer->has_failed && !failure)
		return error_new("%s: an earlier write failed", writer->options.destination.name);
	return failure;
}

struct error *writer_start(struct writer *writer)
{
	struct encoder *out = &writer->waiting;

	set_own_features(writer);
	if (writer->options.destination.is_stream) {
		TRY(encode_pipe_header(out, &writer->options, writer->features));
		return writer_flush(writer);
	}
	encode_file_header(out, &writer->options, writer->features, 0);
	writer->data_offset = out->out.size;
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
		if (writer->features[feature].data)
			encode_feature_pieces(out, feature, writer->features[feature]);
	return writer_flush(writer);
}

void writer_add(struct writer *writer, struct bytes records)
{
	struct buffer *to = writer->packer ? &writer->to_pack : &writer->waiting.out;

	buffer_add(to, records.data, records.size);
	if (unlikely(to->size >= FLUSH_SIZE)) {
		pack(writer);
		write_waiting(writer);
	}
}

void writer_add_mark(struct writer *writer, enum record_type type)
{
	pack(writer);
	encode_record_end(&writer->waiting, encode_record_start(&writer->waiting, type, 0));
}

/* The header goes last: until then the file reads as unfinished, and never as damaged. */
static struct error *finish_file(struct writer *writer)
{
	const struct destination *destination = &writer->options.destination;
	struct encoder *out = &writer->waiting;
	u64 data_end = writer->written;

	set_own_features(writer);
	encode_file_header(out, &writer->options, writer->features, data_end - writer->data_offset);

	u8 header[FILE_HEADER_SIZE];

	memcpy(header, out->out.data, sizeof(header));
	out->out.size = 0;
	encode_feature_table(out, writer->features, data_end);
	write_waiting(writer);
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
		write_bytes(writer, writer->features[feature]);

	struct error *error = writer_flush(writer);

	if (!error && pwrite(destination->fd, header, sizeof(header), 0) != sizeof(header))
		error = error_system("%s", destination->name);
	/* What was written of the features would be taken for records. */
	if (error && ftruncate(destination->fd, (off_t)data_end))
		return error_wrap(error, "its end is damaged");
	return error;
}

struct error *writer_finish(struct writer *writer)
{
	TRY(writer_flush(writer));
	return writer->options.destination.is_stream ? NULL : finish_file(writer);
}

u64 writer_size(const struct writer *writer)
{
	return writer->written + writer->waiting.out.size;
}
