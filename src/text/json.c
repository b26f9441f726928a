#include "text/json.h"

/* The size of the well-formed sequence of several bytes at `at` (RFC 3629), or 0. */
static size_t sequence_size(const u8 *at)
{
	size_t size = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
	u8 lowest = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80;
	u8 highest = *at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf;

	if (*at < 0xc2 || *at > 0xf4 || at[1] < lowest || at[1] > highest)
		return 0;
	for (size_t i = 2; i < size; i++)
		if ((at[i] & 0xc0) != 0x80)
			return 0;
	return size;
}

void json_string(struct buffer *out, const char *text)
{
	buffer_char(out, '"');
	for (const u8 *at = (const u8 *)text; *at;) {
		size_t size = *at < 0x80 ? 1 : sequence_size(at);

		if (!size)
			buffer_string(out, "\\ufffd");
		else if (*at == '"' || *at == '\\')
			buffer_printf(out, "\\%c", *at);
		else if (*at < ' ' || *at == 0x7f)
			buffer_printf(out, "\\u%04x", *at);
		else
			buffer_add(out, at, size);
		at += size ?: 1;
	}
	buffer_char(out, '"');
}

void json_break(struct json_writer *json, const char *space)
{
	buffer_printf(json->out, "%s%s", json->needs_comma ? "," : "", space);
	json->needs_comma = false;
}

void json_fixed(struct json_writer *json, const char *key, double value, int decimals)
{
	json_key(json, key);
	buffer_printf(json->out, "%.*f", decimals, value);
}
