#include "disasm/objdump_listing.h"

#include <ctype.h>

#include "base/text.h"

#define BLANKS " \t"

static bool is_x86_prefix(const char *word, size_t length)
{
	static const char *const prefixes[] = { "addr32", "bnd",  "cs",       "data16",  "ds",
						"es",     "fs",   "gs",       "lock",    "notrack",
						"rep",    "repe", "repne",    "repnz",   "repz",
						"ss",     "rex",  "xacquire", "xrelease" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strlen(prefixes[i]) == length && !strncmp(word, prefixes[i], length))
			return true;
	return starts_with(word, "rex.");
}

/* Each target has its own mark. ARM's "#4" is no comment, as no blank follows. */
static char *find_comment(char *text)
{
	for (char *at = text; *at; at++)
		if (*at == ' ' && at[1] &&
		    (starts_with(at, " // ") || (strchr("#@;", at[1]) && at[2] == ' ')))
			return at;
	return text + strlen(text);
}

/* Where the number in "1f4 <code+0x14>" starts, which names an address; or NULL. */
static char *find_address(char *text)
{
	char *end = strstr(text, " <"), *start = end;

	while (start && start > text && (isxdigit((u8)start[-1]) || start[-1] == 'x'))
		start--;
	return start == end ? NULL : start;
}

static void cut_at(const char *text, char *end)
{
	while (end > text && end[-1] == ' ')
		end--;
	*end = '\0';
}

static void parse_instruction(char *text, struct arena *arena, struct decoded *line)
{
	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';

	char *comment = find_comment(text), *address = find_address(text), *operands = text;
	size_t length;

	line->has_reference = address;
	line->reference = address ? strtoull(address, NULL, 16) : 0;
	cut_at(text, comment);
	do {
		operands += strspn(operands, BLANKS);
		length = strcspn(operands, BLANKS);
		operands += length;
	} while (is_x86_prefix(operands - length, length));
	line->mnemonic = arena_text(arena, text, (size_t)(operands - text));
	line->is_data = *text == '.';
	operands += strspn(operands, BLANKS);
	if (address && address >= operands && address < comment)
		line->operands = arena_printf(arena, "%.*s0x%" PRIx64, (int)(address - operands),
					      operands, line->reference);
	else
		line->operands = arena_strdup(arena, operands);
}

/* The text after "1f4:", or NULL for a heading. */
static char *skip_address(char *line, u64 *address)
{
	char *end;

	*address = strtoull(line, &end, 16);
	if (!isxdigit((u8)*line) || end[0] != ':' || !isblank((u8)end[1]))
		return NULL;
	return end + 1 + strspn(end + 1, BLANKS);
}

bool objdump_listing_parse(struct bytes listing, const region_list *regions,
			   struct disassembly *result)
{
	const struct code_region *region = regions->items, *end = region + regions->count;
	bool has_addresses = false;
	struct bytes raw;

	for (struct lines lines = lines_of(listing); lines_next(&lines, &raw);) {
		AUTO_FREE char *copy = xstrndup((const char *)raw.data, raw.size);
		struct decoded *before = result->lines.count ? &vec_last(&result->lines) : NULL;
		struct decoded line = { 0 };
		char *text = skip_address(copy, &line.address);

		has_addresses |= !!text;
		if (!text || (before && line.address <= before->address))
			continue;
		while (region < end && line.address >= region->end)
			region++;
		if (region == end || line.address < region->start || region->kind == REGION_DATA)
			continue;
		if (before)
			before->size = (u32)MIN(before->size, line.address - before->address);
		if (strchr("@;<", *text)) /* a remark that it is no instruction */
			continue;
		line.size = (u32)(region->end - line.address);
		parse_instruction(text, result->arena, &line);
		vec_push(&result->lines, line);
	}
	return has_addresses;
}
