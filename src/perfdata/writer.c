#include "perfdata/writer.h"

#include "base/built_with.h"
#include "compression/packer.h"
#include "perfdata/output_queue.h"

#define WORTH_PACKING (256 * KIB)
/* Even if it does not shrink at all, this much fits in one compressed record. */
#define PACKED_INPUT_SIZE (60 * KIB)
/* The buffer that readers are told to unpack a record into. */
#define UNPACKED_LIMIT (256 * KIB)
#define COMPRESSION_IS_ZSTD 1

struct writer {
	struct writer_options options;
	struct bytes features[FEATURE_LIMIT];

	struct output_queue queue;
	struct encoder scratch;
	u64 data_offset;
	u64 supplements_size, open_supplement_size;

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

	if (BUILT_WITH(compression) && options->compression_level)
		TRY(packer_new(options->compression_level, &packer));

	struct writer *writer = NEW(struct writer);

	writer->options = *options;
	writer->packer = packer;
	writer->scratch = new_encoder(writer);
	output_queue_init(&writer->queue, &options->destination);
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
	output_queue_free(&writer->queue);
	encoder_free(&writer->scratch);
	buffer_free(&writer->to_pack);
	if (BUILT_WITH(compression))
		packer_free(writer->packer);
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

static void write_scratch(struct writer *writer)
{
	output_queue_add(&writer->queue, encoder_bytes(&writer->scratch));
	writer->scratch.out.size = 0;
}

static void pack(struct writer *writer)
{
	struct encoder *out = &writer->scratch;

	for (size_t done = 0; done < writer->to_pack.size && !writer->queue.has_failed;) {
		struct bytes input = { (const u8 *)writer->to_pack.data + done,
				       MIN(writer->to_pack.size - done, PACKED_INPUT_SIZE) };
		size_t start = encode_record_start(out, RECORD_COMPRESSED, 0);

		if (BUILT_WITH(compression))
			output_queue_fail(&writer->queue,
					  packer_run(writer->packer, input, &out->out));
		encode_record_end(out, start);
		done += input.size;
		writer->size_before_packing += input.size;
		writer->size_after_packing += out->out.size - start;
		write_scratch(writer);
	}
	writer->to_pack.size = 0;
}

struct error *writer_flush(struct writer *writer)
{
	pack(writer);
	return output_queue_flush(&writer->queue);
}

struct error *writer_start(struct writer *writer)
{
	struct encoder *out = &writer->scratch;

	set_own_features(writer);
	if (writer->options.destination.is_stream) {
		TRY(encode_pipe_header(out, &writer->options, writer->features));
	} else {
		encode_file_header(out, &writer->options, writer->features, 0);
		writer->data_offset = out->out.size;
		for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
			if (writer->features[feature].data)
				encode_feature_pieces(out, feature, writer->features[feature]);
	}
	write_scratch(writer);
	return writer_flush(writer);
}

void writer_add(struct writer *writer, struct bytes records)
{
	if (!writer->packer) {
		output_queue_add(&writer->queue, records);
		return;
	}
	buffer_add(&writer->to_pack, records.data, records.size);
	if (unlikely(writer->to_pack.size >= WORTH_PACKING))
		pack(writer);
}

void writer_lend(struct writer *writer, struct bytes records)
{
	if (writer->packer)
		writer_add(writer, records);
	else
		output_queue_lend(&writer->queue, records);
}

void writer_pass(struct writer *writer, const struct bytes *pieces, size_t count)
{
	output_queue_pass(&writer->queue, pieces, count);
}

void writer_take_back(struct writer *writer, u64 size)
{
	output_queue_take_back(&writer->queue, size);
}

void writer_add_mark(struct writer *writer, enum record_type type)
{
	pack(writer);
	encode_record_end(&writer->scratch, encode_record_start(&writer->scratch, type, 0));
	write_scratch(writer);
}

/* Not compressed, so that a reader finds them without unpacking all else. */
static void add_pieces(struct writer *writer, struct bytes bytes, bool more_follow)
{
	pack(writer);
	do {
		struct bytes piece = { bytes.data, MIN(bytes.size, LARGEST_PIECE) };

		if (piece.size)
			bytes = (struct bytes){ bytes.data + piece.size, bytes.size - piece.size };
		encode_feature_piece(&writer->scratch, FEATURE_AFAR, piece,
				     more_follow || bytes.size);
		writer->open_supplement_size += writer->scratch.out.size;
		write_scratch(writer);
	} while (bytes.size);
}

void writer_add_to_supplement(struct writer *writer, struct bytes bytes)
{
	add_pieces(writer, bytes, true);
}

void writer_end_supplement(struct writer *writer, struct bytes last, struct encoder *index)
{
	add_pieces(writer, last, false);
	if (index) {
		encode_u64(index, writer_size(writer) - writer->open_supplement_size);
		encode_u64(index, writer->open_supplement_size);
	}
	writer->supplements_size += writer->open_supplement_size;
	writer->open_supplement_size = 0;
}

void writer_add_supplement(struct writer *writer, struct bytes section)
{
	if (section.size)
		writer_end_supplement(writer, section, NULL);
}

void writer_add_attachment(struct writer *writer, const struct attachment *attachment,
			   struct encoder *index)
{
	CLEANUP(encoder_free) struct encoder section = new_encoder(writer);

	encode_attachment(&section, attachment);
	writer_end_supplement(writer, encoder_bytes(&section), index);
}

/* The header goes last: until then the file reads as unfinished, and never as damaged. */
static struct error *finish_file(struct writer *writer)
{
	const struct destination *destination = &writer->options.destination;
	struct encoder *out = &writer->scratch;
	u64 data_end = writer_size(writer);

	set_own_features(writer);
	encode_file_header(out, &writer->options, writer->features, data_end - writer->data_offset);

	u8 header[FILE_HEADER_SIZE];

	memcpy(header, out->out.data, sizeof(header));
	out->out.size = 0;
	encode_feature_table(out, writer->features, data_end);
	write_scratch(writer);
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
		output_queue_lend(&writer->queue, writer->features[feature]);

	struct error *error = writer_flush(writer);

	if (!error)
		error = destination_rewrite_start(destination,
						  (struct bytes){ header, sizeof(header) });
	if (!error)
		return output_queue_cut(&writer->queue, writer_size(writer));

	/* What was written of the features would be taken for records. */
	struct error *uncut = output_queue_cut(&writer->queue, data_end);

	if (uncut)
		error = error_wrap(error, "its end is damaged");
	error_free(uncut);
	return error;
}

struct error *writer_finish(struct writer *writer)
{
	TRY(writer_flush(writer));
	return writer->options.destination.is_stream ? NULL : finish_file(writer);
}

u64 writer_supplements_size(const struct writer *writer)
{
	return writer->supplements_size;
}

bool writer_holds_records(const struct writer *writer)
{
	const struct output_queue *queue = &writer->queue;

	return writer->to_pack.size || queue->has_failed || queue->pieces.count > 1 ||
	       (queue->pieces.count && queue->pieces.items[0].iov_len > RECORD_HEADER_SIZE);
}

u64 writer_size(const struct writer *writer)
{
	return writer->queue.size;
}
