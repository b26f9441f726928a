#include "perfdata/event.h"

#include "base/cursor.h"

/* The attr's fields in stored order. There is no padding but the u16 after sample_max_stack. */
#define FIELD(name, at)                                                                      \
	{                                                                                    \
		offsetof(struct event_attr, name), sizeof((struct event_attr){ 0 }.name), at \
	}

static const struct attr_field {
	u8 member, width, stored_at;
} attr_fields[] = {
	FIELD(type, 0),
	FIELD(size, 4),
	FIELD(config, 8),
	FIELD(sample_period, 16),
	FIELD(sample_type, 24),
	FIELD(read_format, 32),
	FIELD(flags, 40),
	FIELD(wakeup_events, 48),
	FIELD(bp_type, 52),
	FIELD(config1, 56),
	FIELD(config2, 64),
	FIELD(branch_sample_type, 72),
	FIELD(sample_regs_user, 80),
	FIELD(sample_stack_user, 88),
	FIELD(clockid, 92),
	FIELD(sample_regs_intr, 96),
	FIELD(aux_watermark, 104),
	FIELD(sample_max_stack, 108),
	FIELD(aux_sample_size, 112),
	FIELD(aux_action, 116),
	FIELD(sig_data, 120),
	FIELD(config3, 128),
	FIELD(config4, 136),
};

static void copy_field(u8 *to, const u8 *from, size_t width, bool big_endian)
{
	for (size_t i = 0; i < width; i++)
		to[i] = from[big_endian == HOST_BIG_ENDIAN ? i : width - 1 - i];
}

/* A big-endian compiler allots bit fields from the top, but a field's own bits keep their order. */
static u64 mirror_flags(u64 flags, bool from_big_endian)
{
	unsigned precise_at = from_big_endian ? ATTR_PRECISE_IP_SHIFT : 62 - ATTR_PRECISE_IP_SHIFT;
	u64 mirrored = 0;

	for (unsigned bit = 0; bit < 64; bit++)
		mirrored |= (flags >> bit & 1) << (63 - bit);

	u64 precise = mirrored >> precise_at & 3;

	return precise == 1 || precise == 2 ? mirrored ^ (u64)3 << precise_at : mirrored;
}

struct event_attr attr_decode(struct bytes bytes, bool big_endian)
{
	struct event_attr attr = { 0 };

	for (const struct attr_field *field = attr_fields;
	     field < attr_fields + ARRAY_SIZE(attr_fields); field++) {
		if ((size_t)field->stored_at + field->width <= bytes.size)
			copy_field((u8 *)&attr + field->member, bytes.data + field->stored_at,
				   field->width, big_endian);
	}
	if (big_endian)
		attr.flags = mirror_flags(attr.flags, true);
	if (!attr.size)
		attr.size = ATTR_SMALLEST_SIZE;
	return attr;
}

void attr_encode(const struct event_attr *attr, bool big_endian, struct buffer *out)
{
	struct event_attr source = *attr;
	size_t start = out->size;

	if (big_endian)
		source.flags = mirror_flags(source.flags, false);
	buffer_repeat(out, 0, attr->size);
	for (const struct attr_field *field = attr_fields;
	     field < attr_fields + ARRAY_SIZE(attr_fields); field++) {
		if ((size_t)field->stored_at + field->width <= attr->size)
			copy_field((u8 *)out->data + start + field->stored_at,
				   (const u8 *)&source + field->member, field->width, big_endian);
	}
}

/* Where `field` lies, given the fields that are stored before it; 0 if it is not sampled. */
static u8 position_of(u64 type, u64 field, u64 fields_before)
{
	return type & field ? (u8)(8 + 8 * __builtin_popcountll(type & fields_before)) : 0;
}

struct event_layout attr_layout(const struct event_attr *attr)
{
	const u64 type = attr->sample_type;
	const u64 before_tid = SAMPLE_IDENTIFIER | SAMPLE_IP, before_time = before_tid | SAMPLE_TID;
	const u64 after_id = SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER;
	const u64 trailer = SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | after_id;
	struct event_layout layout = {
		.sample_tid = position_of(type, SAMPLE_TID, before_tid),
		.sample_time = position_of(type, SAMPLE_TIME, before_time),
		.sample_id = position_of(type, SAMPLE_IDENTIFIER, 0)
				     ?: position_of(type, SAMPLE_ID,
						    before_time | SAMPLE_TIME | SAMPLE_ADDR),
	};

	layout.sample_fixed_size =
		(u8)(8 + 8 * __builtin_popcountll(
				     type & (trailer | SAMPLE_IP | SAMPLE_ADDR | SAMPLE_PERIOD)));
	if (attr->flags & ATTR_SAMPLE_ID_ALL) {
		layout.trailer_size = (u8)(8 * __builtin_popcountll(type & trailer));
		layout.trailer_time = position_of(type, SAMPLE_TIME, SAMPLE_ID | after_id);
		layout.trailer_id = position_of(type, SAMPLE_IDENTIFIER, 0)
					    ?: position_of(type, SAMPLE_ID, after_id);
	}
	return layout;
}
