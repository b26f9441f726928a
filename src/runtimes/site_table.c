#include "runtimes/site_table.h"

#include "base/interner.h"
#include "base/map.h"
#include "perfdata/attachments.h"

#define LARGEST_TABLE (32 * MIB)
#define SIZE_OF_BOOKKEEPING 96
#define PLACE_MASK (BIT(SITE_FUNCTION_SHIFT) - 1)
/* Below this, the low bits of an address are its line. */
#define FIRST_HASHED_PLACE BIT(SITE_FUNCTION_SHIFT - 1)

struct stored_site {
	u64 address;
	struct bytes encoded;
	u64 recording; /* the last that hit it */
};

struct site_table {
	struct interner encoded;
	VEC(struct stored_site *) by_id, hit;
	struct map by_address;
	struct arena arena;
	struct encoder scratch;
	size_t size, limit, attached_count;
	u64 recording;
	bool has_overflowed;
};

struct site_table *site_table_new(size_t memory)
{
	struct site_table *table = NEW(struct site_table);

	table->limit = MIN(memory, LARGEST_TABLE);
	table->scratch = HOST_ENCODER;
	table->recording = 1;
	return table;
}

void site_table_free(struct site_table *table)
{
	interner_free(&table->encoded);
	vec_free(&table->by_id);
	vec_free(&table->hit);
	map_free(&table->by_address);
	arena_free(&table->arena);
	encoder_free(&table->scratch);
	free(table);
}

static u64 add_text(u64 hash, const char *text)
{
	return hash_add(hash, text ? hash_bytes(text, strlen(text)) : hash_bytes("", 0));
}

/* It follows from the content, so that separate recordings can be read as one. */
static u64 free_address(const struct site_table *table, const struct runtime_site *site,
			struct bytes encoded)
{
	const struct runtime_call *outer = &site->calls[site->call_count - 1];
	u64 function = add_text(add_text(add_text(0, site->runtime), outer->function), outer->file);
	u64 start = SITE_ADDRESS_MARK | hash_u64(function) >> (64 - SITE_FUNCTION_BITS)
								      << SITE_FUNCTION_SHIFT;
	u64 place = outer->line, hash = hash_bytes(encoded.data, encoded.size);

	if (site->call_count > 1 || place >= FIRST_HASHED_PLACE)
		place = FIRST_HASHED_PLACE | (hash & PLACE_MASK);
	/* The table is too small for one function to take all its places. */
	while (map_get(&table->by_address, start | place))
		place = FIRST_HASHED_PLACE | (++hash & PLACE_MASK);
	return start | place;
}

static u64 find_or_store(struct site_table *table, const struct runtime_site *site, bool may_store)
{
	struct buffer *encoded = &table->scratch.out;

	encoded->size = 0;
	encode_runtime_site(&table->scratch, site);

	u32 id = interner_find(&table->encoded, encoded->data, encoded->size);

	if (id != INTERNER_ABSENT)
		return table->by_id.items[id]->address;
	if (!may_store)
		return 0;
	id = interner_add(&table->encoded, encoded->data, encoded->size);

	struct stored_site *stored = ARENA_NEW(&table->arena, struct stored_site);

	stored->encoded = table->encoded.keys.items[id];
	stored->address = free_address(table, site, stored->encoded);
	vec_push(&table->by_id, stored);
	map_put(&table->by_address, stored->address, stored);
	table->size += encoded->size + SIZE_OF_BOOKKEEPING;
	return stored->address;
}

u64 site_table_add(struct site_table *table, const struct runtime_site *site)
{
	u64 address = find_or_store(table, site, table->size < table->limit);

	if (address)
		return address;
	table->has_overflowed = true;
	return find_or_store(table,
			     &(struct runtime_site){ site->runtime, site->interpreter,
						     &(struct runtime_call){ OVERFLOW_REMARK }, 1 },
			     true);
}

bool site_table_has_overflowed(const struct site_table *table)
{
	return table->has_overflowed;
}

void site_table_begin(struct site_table *table)
{
	table->recording++;
	table->hit.count = table->attached_count = 0;
}

bool site_table_hit(struct site_table *table, u64 address)
{
	struct stored_site *site = map_get(&table->by_address, address);

	if (site && site->recording != table->recording) {
		site->recording = table->recording;
		vec_push(&table->hit, site);
	}
	return site;
}

void site_table_attach(struct site_table *table, bool all, struct encoder *attachments)
{
	CLEANUP(encoder_free) struct encoder content = HOST_ENCODER;

	for (size_t i = all ? 0 : table->attached_count; i < table->hit.count; i++) {
		encode_u64(&content, table->hit.items[i]->address);
		encode_bytes(&content, table->hit.items[i]->encoded);
	}
	table->attached_count = table->hit.count;
	if (content.out.size)
		encode_attachment(attachments,
				  &(struct attachment){ ATTACHMENT_RUNTIME_SITES,
							.content = encoder_bytes(&content) });
}
