#include "base/build_id.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct build_id build_id_from(struct bytes bytes)
{
	struct build_id id = { .size = (u8)MIN(bytes.size, BUILD_ID_MAX_SIZE) };

	if (id.size)
		memcpy(id.bytes, bytes.data, id.size);
	return id;
}

bool build_id_equal(const struct build_id *left, const struct build_id *right)
{
	return left->size && right->size && !memcmp(left->bytes, right->bytes, BUILD_ID_MAX_SIZE);
}

struct build_id_text build_id_format(const struct build_id *id)
{
	struct build_id_text text = { "" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(text.hex + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

bool build_id_parse(const char *hex, struct build_id *id)
{
	size_t digits = strspn(hex, "0123456789abcdefABCDEF");

	if (!digits || digits % 2 || hex[digits])
		return false;
	*id = (struct build_id){ .size = (u8)MIN(digits / 2, BUILD_ID_MAX_SIZE) };
	for (size_t i = 0; i < id->size; i++) {
		char pair[] = { hex[2 * i], hex[2 * i + 1], '\0' };

		id->bytes[i] = (u8)strtoul(pair, NULL, 16);
	}
	return true;
}

struct build_id build_id_without_padding(struct build_id id)
{
	static const u8 zeros[BUILD_ID_MAX_SIZE];

	for (u8 size = 8; size < id.size; size += 8)
		if (!memcmp(id.bytes + size, zeros, id.size - size))
			id.size = size;
	return id;
}
