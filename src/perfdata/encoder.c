#include "perfdata/encoder.h"

/* perf's parser of the CPU topology relies on this padding. */
#define FEATURE_STRING_UNIT 64
#define MMAP2_IDENTITY_OFFSET 40

void encoder_free(struct encoder *encoder)
{
	buffer_free(&encoder->out);
}

static u8 *extend(struct encoder *encoder, size_t size)
{
	u8 *at = (u8 *)buffer_room(&encoder->out, size);

	encoder->out.size += size;
	return at;
}

void encode_u16(struct encoder *encoder, u16 value)
{
	store_u16(extend(encoder, sizeof(value)), value, encoder->big_endian);
}

void encode_u32(struct encoder *encoder, u32 value)
{
	store_u32(extend(encoder, sizeof(value)), value, encoder->big_endian);
}

void encode_u64(struct encoder *encoder, u64 value)
{
	store_u64(extend(encoder, sizeof(value)), value, encoder->big_endian);
}

void encode_bytes(struct encoder *encoder, struct bytes bytes)
{
	buffer_add(&encoder->out, bytes.data, bytes.size);
}

void encode_text(struct encoder *encoder, const char *text, size_t unit)
{
	size_t length = strlen(text);

	buffer_add(&encoder->out, text, length);
	buffer_repeat(&encoder->out, 0, unit - length % unit);
}

void encode_feature_string(struct encoder *encoder, const char *text)
{
	encode_u32(encoder, (u32)ROUND_UP(strlen(text) + 1, FEATURE_STRING_UNIT));
	encode_text(encoder, text, FEATURE_STRING_UNIT);
}

void encode_build_id_entry(struct encoder *encoder, const struct build_id_entry *entry)
{
	size_t start = encode_record_start(encoder, RECORD_HEADER_BUILD_ID,
					   (u16)(entry->mode | MISC_BUILD_ID_SIZE));

	encode_u32(encoder, (u32)entry->pid);
	buffer_add(&encoder->out, entry->id.bytes, BUILD_ID_MAX_SIZE);
	buffer_add(&encoder->out, (u8[4]){ entry->id.size }, 4);
	encode_text(encoder, entry->path, 8);
	/* So that it can stand among records, which are aligned. */
	encode_u32(encoder, 0);
	encode_record_end(encoder, start);
}

size_t encode_record_start(struct encoder *encoder, enum record_type type, u16 misc)
{
	size_t start = encoder->out.size;

	encode_u32(encoder, type);
	encode_u16(encoder, misc);
	encode_u16(encoder, 0);
	return start;
}

void encode_record_end(struct encoder *encoder, size_t start)
{
	store_u16(encoder->out.data + start + 6, (u16)(encoder->out.size - start),
		  encoder->big_endian);
}

void encode_trailer(struct encoder *encoder, const struct event *event,
		    const struct record_trailer *trailer)
{
	u64 type = event->layout.trailer_size ? event->attr.sample_type : 0;

	if (type & SAMPLE_TID) {
		encode_u32(encoder, (u32)trailer->pid);
		encode_u32(encoder, (u32)trailer->tid);
	}
	if (type & SAMPLE_TIME)
		encode_u64(encoder, trailer->time);
	if (type & SAMPLE_ID)
		encode_u64(encoder, trailer->id);
	if (type & SAMPLE_STREAM_ID)
		encode_u64(encoder, trailer->stream_id);
	if (type & SAMPLE_CPU) {
		encode_u32(encoder, trailer->cpu);
		encode_u32(encoder, 0);
	}
	if (type & SAMPLE_IDENTIFIER)
		encode_u64(encoder, trailer->id);
}

void mmap2_set_code_id(u8 *record, const struct build_id *id)
{
	memcpy(record + MMAP2_IDENTITY_OFFSET, (u8[4]){ id->size }, 4);
	memcpy(record + MMAP2_IDENTITY_OFFSET + 4, id->bytes, BUILD_ID_MAX_SIZE);
}

void mmap2_set_build_id(u8 *record, const struct build_id *id, bool big_endian)
{
	store_u16(record + 4, load_u16(record + 4, big_endian) | MISC_MMAP_BUILD_ID, big_endian);
	mmap2_set_code_id(record, id);
}

void mmap2_set_inode(u8 *record, u32 major, u32 minor, u64 inode)
{
	const struct {
		u32 major, minor;
		u64 inode, generation;
	} identity = { major, minor, inode };

	store_u16(record + 4, load_u16(record + 4, HOST_BIG_ENDIAN) & ~MISC_MMAP_BUILD_ID,
		  HOST_BIG_ENDIAN);
	memcpy(record + MMAP2_IDENTITY_OFFSET, &identity, sizeof(identity));
}
