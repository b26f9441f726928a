#include "base/code_id.h"

#include "base/cursor.h"

#define MAGIC "code"
#define MAGIC_SIZE 4

struct build_id code_id_encode(const struct code_id *id)
{
	const u32 words[] = { id->basis, id->layout, id->content,
			      id->globals | (u32)id->locals << 16 };
	struct build_id stored = { BUILD_ID_MAX_SIZE, MAGIC };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		store_u32(stored.bytes + MAGIC_SIZE + i * sizeof(u32), words[i], false);
	return id->basis ? stored : (struct build_id){ 0 };
}

struct code_id code_id_decode(const struct build_id *stored)
{
	const u8 *words = stored->bytes + MAGIC_SIZE;
	struct code_id id = { load_u32(words, false), load_u32(words + 4, false),
			      load_u32(words + 8, false), load_u16(words + 12, false),
			      load_u16(words + 14, false) };

	if (stored->size != BUILD_ID_MAX_SIZE || memcmp(stored->bytes, MAGIC, MAGIC_SIZE) ||
	    id.basis > CODE_ID_MISSED)
		return (struct code_id){ 0 };
	return id;
}
