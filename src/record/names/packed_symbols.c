#include "record/names/packed_symbols.h"

#include "base/cursor.h"
#include "base/sort.h"

#define SYMBOLS_PER_BLOCK 64
#define LONGEST_SHARED_PART 127

/*
 * A name is the head of one of the last two, its own middle, and the tail of the last. That suits
 * kernels which put a symbol "__pfx_NAME" before each function.
 */
struct packed_entry {
	u64 distance;
	size_t head, tail;
	bool head_is_older;
	struct bytes middle;
};

/* By the parity of a symbol's place in its block, so each name replaces the last but one. */
typedef struct packed_name recent_names[2];

struct symbol_packer {
	size_t count;
	u64 last_start;
	recent_names recent;
};

static size_t shared_head(const struct packed_name *earlier, struct bytes name)
{
	size_t most = MIN(MIN(earlier->size, name.size), LONGEST_SHARED_PART), size = 0;

	while (size < most && earlier->text[size] == name.data[size])
		size++;
	return size;
}

static size_t shared_tail(const struct packed_name *earlier, struct bytes name)
{
	size_t most = MIN(MIN(earlier->size, name.size), LONGEST_SHARED_PART), size = 0;

	while (size < most &&
	       earlier->text[earlier->size - 1 - size] == name.data[name.size - 1 - size])
		size++;
	return size;
}

static void write_entry(struct buffer *out, const struct packed_entry *entry)
{
	buffer_uleb(out, entry->distance);
	buffer_char(out, (char)(entry->head << 1 | entry->head_is_older));
	buffer_uleb(out, entry->middle.size << 1 | !!entry->tail);
	if (entry->tail)
		buffer_char(out, (char)entry->tail);
	buffer_add(out, entry->middle.data, entry->middle.size);
}

static struct packed_entry read_entry(struct cursor *in)
{
	u64 distance = cursor_uleb(in);
	u8 head = cursor_u8(in);
	u64 middle = cursor_uleb(in);
	u8 tail = middle & 1 ? cursor_u8(in) : 0;

	return (struct packed_entry){ distance, head >> 1, tail, head & 1,
				      cursor_bytes(in, middle >> 1) };
}

void packed_symbols_add(struct packed_symbols *symbols, u64 start, struct bytes name)
{
	struct symbol_packer *packer = symbols->packer ?: NEW(struct symbol_packer);
	struct packed_name *older = &packer->recent[packer->count % 2];
	struct packed_name *last = &packer->recent[!(packer->count % 2)];

	symbols->packer = packer;
	if (packer->count && (start <= packer->last_start || (!name.size && !last->size)))
		return;
	if (packer->count++ % SYMBOLS_PER_BLOCK == 0) {
		vec_push(&symbols->blocks, (struct packed_block){ start, symbols->bytes.size });
		packer->last_start = start;
		older->size = last->size = 0;
	}
	name = (struct bytes){ name.data ?: (const u8 *)"", MIN(name.size, LONGEST_PACKED_NAME) };

	size_t of_older = shared_head(older, name), of_last = shared_head(last, name);
	size_t head = MAX(of_older, of_last);
	struct bytes rest = { name.data + head, name.size - head };
	size_t tail = shared_tail(last, rest);

	write_entry(&symbols->bytes, &(struct packed_entry){ start - packer->last_start,
							     head,
							     tail,
							     of_older > of_last,
							     { rest.data, rest.size - tail } });
	packer->last_start = start;
	older->size = name.size;
	memcpy(older->text, name.data, name.size);
}

void packed_symbols_finish(struct packed_symbols *symbols)
{
	free(symbols->packer);
	symbols->packer = NULL;
}

void packed_symbols_free(struct packed_symbols *symbols)
{
	packed_symbols_finish(symbols);
	buffer_free(&symbols->bytes);
	vec_free(&symbols->blocks);
}

static struct cursor over_block(const struct packed_symbols *symbols, size_t block)
{
	size_t start = symbols->blocks.items[block].offset;
	size_t end = block + 1 < symbols->blocks.count ? symbols->blocks.items[block + 1].offset
						       : symbols->bytes.size;

	return cursor_over((struct bytes){ (const u8 *)symbols->bytes.data + start, end - start },
			   false);
}

bool packed_symbols_find(const struct packed_symbols *symbols, u64 address,
			 struct packed_symbol *found)
{
	size_t next_block = vec_count_keys_up_to(&symbols->blocks, address);
	bool has_name = false;

	if (!next_block)
		return false;
	found->block = next_block - 1;
	found->end = symbols->blocks.items[found->block].start;

	struct cursor in = over_block(symbols, found->block);

	for (size_t place = 0; cursor_left(&in); place++) {
		struct packed_entry entry = read_entry(&in);

		found->end += entry.distance;
		if (found->end > address)
			return has_name;
		found->start = found->end;
		found->place_in_block = place;
		has_name = entry.head || entry.middle.size || entry.tail;
	}
	if (next_block == symbols->blocks.count)
		return false;
	found->end = symbols->blocks.items[next_block].start;
	return has_name;
}

void packed_symbols_name(const struct packed_symbols *symbols, const struct packed_symbol *symbol,
			 struct packed_name *name)
{
	struct cursor in = over_block(symbols, symbol->block);
	recent_names recent = { 0 };

	for (size_t place = 0; place <= symbol->place_in_block; place++) {
		struct packed_entry entry = read_entry(&in);
		struct packed_name *own = &recent[place % 2], *last = &recent[!(place % 2)];

		if (!entry.head_is_older)
			memcpy(own->text, last->text, entry.head);
		if (entry.middle.size)
			memcpy(own->text + entry.head, entry.middle.data, entry.middle.size);
		own->size = entry.head + entry.middle.size;
		memcpy(own->text + own->size, last->text + last->size - entry.tail, entry.tail);
		own->size += entry.tail;
	}
	*name = recent[symbol->place_in_block % 2];
}
