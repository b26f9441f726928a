#include "views/script/trace_cache.h"

#include "base/hash.h"
#include "profile/resolver.h"

#define SLOT_COUNT 1024
#define LONGEST_RAW 104
#define LONGEST_TEXT 192

struct cached_trace {
	const struct trace_format *format;
	u64 kernel_version; /* of the mappings by which addresses in it were named */
	u32 raw_size, text_size;
	u8 raw[LONGEST_RAW];
	char text[LONGEST_TEXT];
};

struct trace_cache {
	/* A slot is filled when its hash comes again, so fields that never repeat cost little. */
	u32 last_hashes[SLOT_COUNT];
	struct cached_trace slots[SLOT_COUNT];
};

/* Weaker than hash_bytes(), but no multiplication waits for another. */
static u64 quick_hash(struct bytes raw)
{
	u64 sum = load_u64(raw.data + raw.size - sizeof(u64), false);

	for (size_t at = sizeof(u64); at < raw.size; at += sizeof(u64))
		sum = (sum << 11 | sum >> 53) + load_u64(raw.data + at - sizeof(u64), false);
	return hash_add(0, sum);
}

static bool is_text_of(const struct cached_trace *slot, const struct trace_format *format,
		       const struct sample *sample)
{
	return slot->format == format && slot->kernel_version == sample->kernel_space->version &&
	       slot->raw_size == sample->raw.size &&
	       !memcmp(slot->raw, sample->raw.data, sample->raw.size);
}

void trace_cache_print(struct trace_cache **cache, const struct trace_format *format,
		       struct batch *batch, const struct sample *sample, struct buffer *out)
{
	const struct bytes raw = sample->raw;
	struct cached_trace *slot = NULL;

	if (unlikely(!*cache))
		*cache = NEW(struct trace_cache);
	/* A pipe may yet bring the names of addresses in the fields. */
	if (raw.size >= sizeof(u64) && raw.size <= LONGEST_RAW &&
	    !batch->resolver->profile->recording->attachments.is_live) {
		u64 hash = quick_hash(raw);
		u32 *last_hash = &(*cache)->last_hashes[hash % SLOT_COUNT];

		if (*last_hash == hash >> 32)
			slot = &(*cache)->slots[hash % SLOT_COUNT];
		*last_hash = (u32)(hash >> 32);
	}
	if (slot && is_text_of(slot, format, sample)) {
		buffer_add(out, slot->text, slot->text_size);
		return;
	}

	struct kernel_address_symbolizer symbolizer = batch_kernel_symbolizer(batch, sample);
	const size_t start = out->size;

	trace_format_print(format, raw, &symbolizer, out);
	if (!slot || out->size - start > LONGEST_TEXT)
		return;
	slot->format = format;
	slot->kernel_version = sample->kernel_space->version;
	slot->raw_size = (u32)raw.size;
	slot->text_size = (u32)(out->size - start);
	memcpy(slot->raw, raw.data, raw.size);
	memcpy(slot->text, out->data + start, slot->text_size);
}
