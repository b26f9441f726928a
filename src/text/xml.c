#include "text/xml.h"

/* The bytes of the character at `at`, or 0 if XML or a reader would not want it. */
static size_t character_length(const u8 *at, size_t left)
{
	static const u32 smallest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };

	if (*at < 0x80)
		return *at >= ' ' && *at != 0x7f;

	size_t length = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
	u32 code = *at & 0xff >> (length + 1);

	if (*at < 0xc0 || *at >= 0xf8 || length > left)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}

	bool is_surrogate = code >= 0xd800 && code < 0xe000;

	return code < smallest[length] || code > 0x10ffff || is_surrogate || (code | 1) == 0xffff
		       ? 0
		       : length;
}

static void add_escaped(struct buffer *out, const char *text, size_t length, const char *markup)
{
	for (const u8 *at = (const u8 *)text, *end = at + length; at < end;) {
		size_t size = character_length(at, (size_t)(end - at));

		if (!size)
			buffer_printf(out, "\\x%02x", *at);
		else if (strchr(markup, *at))
			buffer_printf(out, "&#%d;", *at);
		else
			buffer_add(out, at, size);
		at += size ?: 1;
	}
}

void buffer_xml(struct buffer *out, const char *text, size_t length)
{
	add_escaped(out, text, length, "<>&\"'");
}

void buffer_printable(struct buffer *out, const char *text, size_t length)
{
	add_escaped(out, text, length, "");
}
