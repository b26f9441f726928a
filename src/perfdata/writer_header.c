#include "perfdata/writer_header.h"

#define SECTION_SIZE 16
#define EVENT_UPDATE_NAME 2
/* New perfs warn of one that is smaller. */
#define EVENT_TYPE_RECORD_SIZE 80
/* In a pipe, perf 6.1 gives up at a feature that it does not know. */
#define LAST_FEATURE_FOR_PIPES FEATURE_PMU_CAPS

/* All attrs of a recording are stored at one size. */
static u32 attr_size(const struct writer_options *options)
{
	u32 size = ATTR_SMALLEST_SIZE;

	for (size_t i = 0; i < options->event_count; i++)
		size = MAX(size, MIN(options->events[i]->attr.size, ATTR_LARGEST_KNOWN_SIZE));
	return size;
}

static void encode_attr(struct encoder *out, const struct event *event, u32 size)
{
	struct event_attr attr = event->attr;

	attr.size = size;
	attr_encode(&attr, out->big_endian, &out->out);
}

static void encode_ids(struct encoder *out, const struct event *event)
{
	vec_for_each(id, &event->ids)
		encode_u64(out, *id);
}

void encode_event_names(struct encoder *out, const struct writer_options *options)
{
	u32 size = attr_size(options);

	encode_u32(out, (u32)options->event_count);
	encode_u32(out, size);
	for (size_t i = 0; i < options->event_count; i++) {
		const struct event *event = options->events[i];

		encode_attr(out, event, size);
		encode_u32(out, (u32)event->ids.count);
		encode_feature_string(out, event->name);
		encode_ids(out, event);
	}
}

void encode_groups(struct encoder *out, const struct writer_options *options)
{
	u32 count = 0;

	for (size_t i = 0; i < options->event_count; i++)
		count += options->events[i]->group_size > 1;
	if (count)
		encode_u32(out, count);
	for (size_t i = 0; i < options->event_count; i++) {
		const struct event *event = options->events[i];

		if (event->group_size <= 1)
			continue;
		encode_feature_string(out, event->group_name ?: "{anon_group}");
		encode_u32(out, (u32)i);
		encode_u32(out, event->group_size);
	}
}

static void encode_padded(struct encoder *out, struct bytes content)
{
	encode_bytes(out, content);
	buffer_repeat(&out->out, 0, ROUND_UP(content.size, 8) - content.size);
}

void encode_feature_piece(struct encoder *out, unsigned feature, struct bytes piece,
			  bool more_follow)
{
	size_t start = encode_record_start(out, RECORD_HEADER_EVENT_TYPE, 0);

	encode_u64(out, FEATURE_PIECE_MAGIC);
	encode_u16(out, 0); /* the empty name of the event type that it passes for */
	encode_u16(out, (u16)feature);
	encode_u16(out, more_follow);
	encode_u16(out, (u16)piece.size);
	encode_padded(out, piece);
	while (out->out.size - start < EVENT_TYPE_RECORD_SIZE)
		encode_u64(out, 0);
	encode_record_end(out, start);
}

void encode_feature_pieces(struct encoder *out, unsigned feature, struct bytes content)
{
	for (size_t size = LARGEST_PIECE; size == LARGEST_PIECE;) {
		size = MIN(content.size, LARGEST_PIECE);
		encode_feature_piece(out, feature, (struct bytes){ content.data, size },
				     size == LARGEST_PIECE);
		content = (struct bytes){ content.data + size, content.size - size };
	}
}

static void encode_feature_records(struct encoder *out, unsigned feature, struct bytes content)
{
	size_t start;

	if (feature == FEATURE_TRACING_DATA) {
		start = encode_record_start(out, RECORD_HEADER_TRACING_DATA, 0);
		encode_u32(out, (u32)ROUND_UP(content.size, 8));
		encode_u32(out, 0);
		encode_record_end(out, start);
		encode_padded(out, content);
	} else if (feature == FEATURE_BUILD_ID) {
		struct cursor in = cursor_over(content, out->big_endian);

		for (struct build_id_entry entry;
		     cursor_left(&in) && build_id_entry_decode(&in, &entry);)
			encode_build_id_entry(out, &entry);
	} else if (feature <= LAST_FEATURE_FOR_PIPES && content.size &&
		   content.size <= LARGEST_PIECE) {
		start = encode_record_start(out, RECORD_HEADER_FEATURE, 0);
		encode_u64(out, feature);
		encode_padded(out, content);
		encode_record_end(out, start);
	} else {
		encode_feature_pieces(out, feature, content);
	}
}

static struct error *encode_attr_record(struct encoder *out, const struct event *event, u32 size)
{
	size_t start = encode_record_start(out, RECORD_HEADER_ATTR, 0);

	encode_attr(out, event, size);
	encode_ids(out, event);
	encode_record_end(out, start);
	if (out->out.size - start > LARGEST_RECORD)
		return error_new("%s is open for %zu threads and CPUs, more than a pipe can "
				 "describe: write to a file",
				 event->name, event->ids.count);
	return NULL;
}

/* The section of names can be too large for one record. */
static void encode_name_record(struct encoder *out, const struct event *event)
{
	if (!event->ids.count || strlen(event->name) > LARGEST_PIECE)
		return;

	size_t start = encode_record_start(out, RECORD_EVENT_UPDATE, 0);

	encode_u64(out, EVENT_UPDATE_NAME);
	encode_u64(out, event->ids.items[0]);
	encode_text(out, event->name, 8);
	encode_record_end(out, start);
}

struct error *encode_pipe_header(struct encoder *out, const struct writer_options *options,
				 const struct bytes *features)
{
	u32 size = attr_size(options);

	encode_u64(out, FILE_MAGIC);
	encode_u64(out, PIPE_HEADER_SIZE);
	for (size_t i = 0; i < options->event_count; i++)
		TRY(encode_attr_record(out, options->events[i], size));
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
		if (features[feature].data)
			encode_feature_records(out, feature, features[feature]);
	for (size_t i = 0; i < options->event_count; i++)
		encode_name_record(out, options->events[i]);
	return NULL;
}

static void encode_section(struct encoder *out, u64 offset, u64 size)
{
	encode_u64(out, offset);
	encode_u64(out, size);
}

/* `perf inject` copies each section that has a bit, and crashes at one that it does not know. */
static bool has_bit(const struct bytes *features, unsigned feature)
{
	return features[feature].data && feature != FEATURE_AFAR;
}

static void encode_feature_bits(struct encoder *out, const struct bytes *features)
{
	for (unsigned first = 0; first < FEATURE_LIMIT; first += 64) {
		u64 word = 0;

		for (unsigned bit = 0; bit < 64; bit++)
			word |= has_bit(features, first + bit) ? BIT(bit) : 0;
		encode_u64(out, word);
	}
}

void encode_file_header(struct encoder *out, const struct writer_options *options,
			const struct bytes *features, u64 data_size)
{
	u32 size = attr_size(options);
	u64 table_offset = FILE_HEADER_SIZE, ids_offset = FILE_HEADER_SIZE;
	u64 table_size = options->event_count * (size + SECTION_SIZE);

	for (size_t i = 0; i < options->event_count; i++)
		table_offset += sizeof(u64) * options->events[i]->ids.count;
	encode_u64(out, FILE_MAGIC);
	encode_u64(out, FILE_HEADER_SIZE);
	encode_u64(out, size + SECTION_SIZE);
	encode_section(out, table_offset, table_size);
	encode_section(out, table_offset + table_size, data_size);
	encode_section(out, 0, 0);
	encode_feature_bits(out, features);
	for (size_t i = 0; i < options->event_count; i++)
		encode_ids(out, options->events[i]);
	for (size_t i = 0; i < options->event_count; i++) {
		u64 ids_size = sizeof(u64) * options->events[i]->ids.count;

		encode_attr(out, options->events[i], size);
		encode_section(out, ids_offset, ids_size);
		ids_offset += ids_size;
	}
}

void encode_feature_table(struct encoder *out, const struct bytes *features, u64 offset)
{
	const struct bytes own = features[FEATURE_AFAR];
	u64 own_offset = 0;

	offset += own.data ? OWN_ENTRY_SIZE : 0;
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
		offset += has_bit(features, feature) ? SECTION_SIZE : 0;
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
		if (has_bit(features, feature))
			encode_section(out, offset, features[feature].size);
		if (feature == FEATURE_AFAR)
			own_offset = offset;
		offset += features[feature].size;
	}
	if (own.data) {
		encode_u64(out, FEATURE_PIECE_MAGIC);
		encode_section(out, own_offset, own.size);
	}
}
