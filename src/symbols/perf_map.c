#include "symbols/perf_map.h"

#include "base/text.h"
#include "symbols/fields.h"

static bool parse_line(struct bytes text, struct symbol_entry *entry)
{
	struct cursor line = cursor_over(text, false);
	u64 size;

	if (!take_hex_field(&line, &entry->start) || !take_hex_field(&line, &size))
		return false;
	entry->name = (const char *)line.at;
	entry->length = (u32)cursor_left(&line);
	/* An empty entry still names its own address. */
	return entry->length && !__builtin_add_overflow(entry->start, MAX(size, 1), &entry->end);
}

struct error *perf_map_parse(const char *path, struct bytes text, struct symbol_table *table)
{
	struct lines lines = lines_of(text);
	struct error *error = NULL;

	TRY(text_check_form(path, text));
	if (text.size > PERF_MAP_LIMIT)
		return error_new("%s: larger than the limit of %zu bytes", path, PERF_MAP_LIMIT);
	for (struct bytes line; lines_next(&lines, &line);) {
		struct symbol_entry entry = { .traits = SYMBOL_SIZED };

		if (parse_line(line, &entry))
			vec_push(&table->entries, entry);
		else if (!error)
			error = error_at(path, (u64)(line.data - text.data),
					 "line %zu is not \"START SIZE name\" in hexadecimal; such "
					 "lines are left out",
					 lines.number);
	}
	symbol_table_finish_as_log(table);
	return error;
}
