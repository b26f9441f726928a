/* Building records and feature sections, in either byte order. */
#pragma once

#include "base/buffer.h"
#include "perfdata/record.h"

#define LARGEST_RECORD 65528
/* The kernel shortens a stack copy so that it fits in a record beside its other fields. */
#define LEAST_FULL_COPY (LARGEST_RECORD - 4 * KIB)

struct encoder {
	struct buffer out;
	bool big_endian;
};

#define HOST_ENCODER ((struct encoder){ .big_endian = HOST_BIG_ENDIAN })

static inline struct bytes encoder_bytes(const struct encoder *encoder)
{
	return buffer_bytes(&encoder->out);
}

/* Fit for CLEANUP. */
void encoder_free(struct encoder *encoder);

void encode_u16(struct encoder *encoder, u16 value);
void encode_u32(struct encoder *encoder, u32 value);
void encode_u64(struct encoder *encoder, u64 value);
void encode_bytes(struct encoder *encoder, struct bytes bytes);
/* The text, a NUL, and more of them up to a multiple of `unit` bytes. */
void encode_text(struct encoder *encoder, const char *text, size_t unit);
/* What feature_string() reads. */
void encode_feature_string(struct encoder *encoder, const char *text);
/* What build_id_entry_decode() reads. */
void encode_build_id_entry(struct encoder *encoder, const struct build_id_entry *entry);

/* Gives the record's start, for encode_record_end(), which fills in its size. */
size_t encode_record_start(struct encoder *encoder, enum record_type type, u16 misc);
void encode_record_end(struct encoder *encoder, size_t start);
/* The sample_id_all fields that the event's records end with. */
void encode_trailer(struct encoder *encoder, const struct event *event,
		    const struct record_trailer *trailer);

/* Puts a build id in the place of the device and inode of an MMAP2 record. */
void mmap2_set_build_id(u8 *record, const struct build_id *id, bool big_endian);
/* The same for an encoded code id, which perf then takes for a device and an inode. */
void mmap2_set_code_id(u8 *record, const struct build_id *id);
/* The reverse, in a record of this machine. */
void mmap2_set_inode(u8 *record, u32 major, u32 minor, u64 inode);
