#include "symbols/kallsyms.h"

#include "base/sort.h"
#include "base/text.h"
#include "symbols/fields.h"

#define SHORT_LINE 32

struct kallsyms_line {
	u64 address;
	size_t digits;
	u8 type;
	struct bytes name, module;
};

static bool parse_line(struct bytes text, struct kallsyms_line *parsed)
{
	struct cursor line = cursor_over(text, false);

	parsed->digits = take_hex_field(&line, &parsed->address);
	parsed->type = cursor_u8(&line);
	if (!parsed->digits || !take_separators(&line))
		return false;

	const u8 *name_end = line.end;

	parsed->module = (struct bytes){ 0 };
	if (line.end[-1] == ']') {
		name_end = memrchr(line.at, '[', cursor_left(&line));
		if (!name_end)
			return false;
		parsed->module = (struct bytes){ name_end, (size_t)(line.end - name_end) };
		while (name_end > line.at && is_separator(name_end[-1]))
			name_end--;
	}
	parsed->name = (struct bytes){ line.at, (size_t)(name_end - line.at) };
	return true;
}

/* nm gives undefined symbols no address, and old kernels print "(null)" for a hidden one. */
static bool has_no_address(struct bytes line)
{
	return (line.size > 2 && is_separator(line.data[1]) && line.data[0] &&
		strchr("Uwv", line.data[0])) ||
	       (line.size > 6 && !memcmp(line.data, "(null)", 6));
}

static bool is_wanted(const struct kallsyms_line *line)
{
	const u8 *name = line->name.data;
	u8 type = line->type | ' ';

	if (!line->address || !line->name.size || type == 'a' || type == 'u' || type == 'n')
		return false;
	/* Modules keep mapping symbols ($x) and the assembler's labels (.L1, L0^A). */
	if (name[0] == '$')
		return false;
	return line->name.size < 3 || (memcmp(name, ".L", 2) && memcmp(name, "L0\1", 3));
}

static struct symbol_entry entry_of(const struct kallsyms_line *line)
{
	u8 type = line->type | ' ';
	u32 traits = (type == 't' || type == 'w' ? SYMBOL_TYPED : 0) |
		     (type == 'w' || type == 'v' ? 0 : SYMBOL_STRONG) |
		     (type != line->type ? SYMBOL_GLOBAL : 0);

	return (struct symbol_entry){ line->address, UINT64_MAX, (const char *)line->name.data,
				      (u32)line->name.size, traits };
}

u64 kallsyms_guessed_end(u64 start)
{
	u64 end = ROUND_UP(start + SMALLEST_PAGE, SMALLEST_PAGE);

	return end > start ? end : UINT64_MAX;
}

static void finish_core(struct symbol_table *core)
{
	vec_sort_by_key(&core->entries);
	for (size_t i = core->entries.count;
	     i && core->entries.items[i - 1].start == vec_last(&core->entries).start; i--)
		core->entries.items[i - 1].end =
			kallsyms_guessed_end(vec_last(&core->entries).start);
	symbol_table_finish(core);
}

static void finish_modules(struct kallsyms *kallsyms)
{
	vec_sort_by_key(&kallsyms->module_symbols);
	for (size_t i = kallsyms->module_symbols.count; i > 1; i--) {
		struct symbol_entry *next = &kallsyms->module_symbols.items[i - 1].entry;
		struct symbol_entry *entry = &kallsyms->module_symbols.items[i - 2].entry;

		entry->end = next->start > entry->start ? next->start : next->end;
	}
}

struct error *kallsyms_parse(const char *path, struct bytes text, struct kallsyms *kallsyms)
{
	struct lines lines = lines_of(text);
	bool has_lines = false;

	vec_reserve(&kallsyms->core.entries, text.size / SHORT_LINE);
	for (struct bytes whole; lines_next(&lines, &whole); has_lines = true) {
		struct kallsyms_line line;

		if (unlikely(!parse_line(whole, &line))) {
			if (has_no_address(whole))
				continue;
			return error_at(path, (u64)(whole.data - text.data),
					"line %zu is not \"ADDRESS TYPE name\"", lines.number);
		}
		if (!is_wanted(&line))
			continue;
		kallsyms->address_digits = MAX(kallsyms->address_digits, line.digits);
		if (line.module.size)
			vec_push(&kallsyms->module_symbols,
				 (struct module_symbol){ entry_of(&line),
							 interner_add(&kallsyms->modules,
								      line.module.data,
								      line.module.size) });
		else
			vec_push(&kallsyms->core.entries, entry_of(&line));
	}
	if (!kallsyms->address_digits)
		return error_new(
			has_lines
				? "%s: every address is zero, as when it is read without privilege"
				: "%s: holds no symbols",
			path);
	finish_core(&kallsyms->core);
	finish_modules(kallsyms);
	return NULL;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	symbol_table_free(&kallsyms->core);
	vec_free(&kallsyms->module_symbols);
	interner_free(&kallsyms->modules);
}

bool kallsyms_address(const struct kallsyms *kallsyms, const char *name, u64 *address)
{
	size_t length = strlen(name);

	for (size_t i = 0; i < kallsyms->core.entries.count; i++) {
		const struct symbol_entry *entry = &kallsyms->core.entries.items[i];

		if (entry->length == length && !memcmp(entry->name, name, length)) {
			*address = entry->start;
			return true;
		}
	}
	return false;
}
