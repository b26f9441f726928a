#include "perfdata/rewrite.h"

#define WORD sizeof(u64)

static void copy_range(struct encoder *encoder, const u8 *from, const u8 *to)
{
	buffer_add(&encoder->out, from, (size_t)(to - from));
}

/* An empty copy has no count of valid bytes after it. */
static const u8 *after_stack(const struct sample_fields *fields)
{
	return fields->stack.data + (fields->stack_capacity ? fields->stack_capacity + WORD : 0);
}

/* The tail may lie at or above `room`, and overlap it. */
static void store_tail(u8 *room, struct chain_tail tail, bool big_endian)
{
	if (!tail.count)
		return;
	memmove(room, tail.returns, tail.count * WORD);
	store_u64(room + tail.count * WORD, tail.record, big_endian);
	store_u64(room + (tail.count + 1) * WORD, CHAIN_TAIL_MARK + tail.count, big_endian);
}

static void encode_copy(struct encoder *encoder, struct bytes copy, struct chain_tail tail)
{
	size_t tail_size = chain_tail_stored_size(tail);
	size_t capacity = copy.size ? ROUND_UP(copy.size, WORD) + tail_size : 0;

	encode_u64(encoder, capacity);
	if (!copy.size)
		return;
	encode_bytes(encoder, copy);
	buffer_repeat(&encoder->out, 0, capacity - copy.size);
	store_tail((u8 *)encoder->out.data + encoder->out.size - tail_size, tail,
		   encoder->big_endian);
	encode_u64(encoder, copy.size);
}

u64 chain_length_before_user(const struct sample_fields *fields, bool big_endian)
{
	u64 length = 0;

	while (length < fields->chain_length &&
	       load_u64(fields->chain + length * WORD, big_endian) != CHAIN_USER)
		length++;
	return length;
}

void encode_trimmed_sample(struct encoder *encoder, const struct record *record,
			   const struct sample_fields *fields, struct chain_tail tail)
{
	u64 before_user = chain_length_before_user(fields, encoder->big_endian);
	const u8 *rest = record->bytes;
	size_t start = encoder->out.size;

	if (before_user < fields->chain_length) {
		copy_range(encoder, record->bytes, fields->chain - WORD);
		encode_u64(encoder, before_user);
		copy_range(encoder, fields->chain, fields->chain + before_user * WORD);
		rest = fields->chain + fields->chain_length * WORD;
	}
	copy_range(encoder, rest, fields->stack.data - WORD);
	encode_copy(encoder, fields->stack, tail);
	copy_range(encoder, after_stack(fields), record->bytes + record->size);
	encode_record_end(encoder, start);
}

void sample_cut_stack(struct record *record, struct sample_fields *fields, size_t valid,
		      struct chain_tail tail, bool big_endian)
{
	u8 *copy = (u8 *)fields->stack.data;
	const u8 *rest = after_stack(fields);
	size_t rest_size = (size_t)(record->bytes + record->size - rest);
	size_t padded = ROUND_UP(valid, WORD);

	fields->stack.size = valid;
	fields->stack_capacity = valid ? padded + chain_tail_stored_size(tail) : 0;
	store_u64(copy - WORD, fields->stack_capacity, big_endian);
	if (valid) {
		memset(copy + valid, 0, padded - valid);
		store_tail(copy + padded, tail, big_endian);
		store_u64(copy + fields->stack_capacity, valid, big_endian);
	}
	memmove((u8 *)after_stack(fields), rest, rest_size);
	record->size -= (u32)(rest - after_stack(fields));
	store_u16((u8 *)record->bytes + 6, (u16)record->size, big_endian);
}

/* From the sample's start to its user registers. */
static void encode_words(struct encoder *encoder, const u64 *words, size_t count)
{
	const bool big_endian = encoder->big_endian;
	u8 *at = (u8 *)buffer_room(&encoder->out, count * WORD);

	for (size_t i = 0; i < count; i++)
		store_u64(at + i * WORD, words[i], big_endian);
	encoder->out.size += count * WORD;
}

static void encode_with_user_chain(struct encoder *encoder, const struct record *record,
				   const struct sample_fields *fields, struct unwound_chain user)
{
	u64 before_user = chain_length_before_user(fields, encoder->big_endian);
	size_t chained = MIN(user.chained_count, user.count), unchained = user.count - chained;

	copy_range(encoder, record->bytes, fields->chain - WORD);
	encode_u64(encoder, before_user + 1 + user.count + !!chained + user.end);
	copy_range(encoder, fields->chain, fields->chain + before_user * WORD);
	encode_u64(encoder, CHAIN_USER);
	encode_words(encoder, user.addresses, unchained);
	if (unlikely(chained)) {
		encode_u64(encoder, CHAIN_USER);
		encode_words(encoder, user.addresses + unchained, chained);
	}
	for (size_t i = 0; i < user.end; i++)
		encode_u64(encoder, CHAIN_USER);
	copy_range(encoder, fields->chain + fields->chain_length * WORD,
		   fields->user_registers.values - WORD);
}

void encode_unwound_sample(struct encoder *encoder, const struct record *record,
			   const struct sample_fields *fields, struct unwound_chain user)
{
	const u8 *registers = fields->user_registers.values - WORD;
	size_t start = encoder->out.size;
	size_t kept = record->size - (size_t)(after_stack(fields) - registers) + 2 * WORD -
		      (size_t)(fields->chain_length -
			       chain_length_before_user(fields, encoder->big_endian)) *
			      WORD;
	size_t room = (LARGEST_RECORD - kept) / WORD - 2 - CHAIN_END_LAST;

	if (user.count > room)
		user = (struct unwound_chain){ user.addresses, room, CHAIN_END_DEPTH_LIMIT };
	encode_with_user_chain(encoder, record, fields, user);
	encode_u64(encoder, REGISTERS_NONE);
	encode_u64(encoder, 0);
	copy_range(encoder, after_stack(fields), record->bytes + record->size);
	encode_record_end(encoder, start);
}

void encode_partly_unwound_sample(struct encoder *encoder, const struct record *record,
				  const struct sample_fields *fields, struct unwound_chain user,
				  const u8 *registers, size_t start)
{
	size_t record_start = encoder->out.size;

	if (!user.count || (2 + user.count + user.end) * WORD > start)
		return;
	encode_with_user_chain(encoder, record, fields, user);
	encode_u64(encoder, fields->user_registers.abi);
	copy_range(encoder, registers,
		   registers + WORD * (size_t)__builtin_popcountll(fields->user_registers.mask));
	encode_copy(encoder,
		    (struct bytes){ fields->stack.data + start, fields->stack.size - start },
		    stored_chain_tail(fields, encoder->big_endian));
	copy_range(encoder, after_stack(fields), record->bytes + record->size);
	encode_record_end(encoder, record_start);
}

bool sample_is_partly_unwound(const struct sample_fields *fields, const struct event *event)
{
	return event->attr.flags & ATTR_EXCLUDE_CALLCHAIN_USER && fields->stack.size &&
	       chain_length_before_user(fields, event->big_endian) + 1 < fields->chain_length;
}

enum chain_end unwound_chain_end(const struct sample_fields *fields, bool big_endian)
{
	u64 markers = 0;

	while (markers < MIN(fields->chain_length, CHAIN_END_LAST) &&
	       load_u64(fields->chain + (fields->chain_length - 1 - markers) * WORD, big_endian) ==
		       CHAIN_USER)
		markers++;
	return (enum chain_end)markers;
}
