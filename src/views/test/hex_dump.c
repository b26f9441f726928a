#include "views/test/hex_dump.h"

#include <ctype.h>

#include "base/text.h"

#define BYTES_IN_LINE 16

static bool is_hex_pair(const char *text)
{
	return isxdigit((u8)text[0]) && isxdigit((u8)text[1]);
}

/* " 1360 ba801a06 00b8    ....": two blanks end the numbers, or just one after a full line. */
static void parse_line(struct hex_dump *dump, const char *line)
{
	char *at;
	u64 address = strtoull(line, &at, 16);

	if (at == line || *at != ' ' || !is_hex_pair(at + 1))
		return;
	if (!dump->bytes.size)
		dump->address = address;
	if (address != dump->address + dump->bytes.size)
		return;
	for (unsigned i = 0; i < BYTES_IN_LINE && is_hex_pair(at += *at == ' '); i++, at += 2)
		buffer_char(&dump->bytes, (char)strtoul((char[]){ at[0], at[1], 0 }, NULL, 16));
}

void hex_dump_parse(struct hex_dump *dump, struct bytes listing)
{
	struct bytes line;

	for (struct lines lines = lines_of(listing); lines_next(&lines, &line);) {
		AUTO_FREE char *text = xstrndup((const char *)line.data, line.size);

		if (!strstr(text, "file format ") || dump->bytes.size)
			parse_line(dump, text);
	}
}

struct bytes hex_dump_at(const struct hex_dump *dump, u64 address)
{
	u64 skipped = address - dump->address;

	if (skipped >= dump->bytes.size)
		return (struct bytes){ 0 };
	return (struct bytes){ (const u8 *)dump->bytes.data + skipped,
			       dump->bytes.size - (size_t)skipped };
}
