#include "symbols/kallsyms.h"

#include "base/sort.h"
#include "base/text.h"
#include "symbols/console_log.h"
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

bool kallsyms_parse_symbol(struct bytes line, struct symbol_entry *entry, struct bytes *module)
{
	struct kallsyms_line parsed;

	if (!parse_line(line, &parsed) || !is_wanted(&parsed))
		return false;
	*entry = entry_of(&parsed);
	*module = parsed.module;
	return true;
}

u64 kallsyms_guessed_end(u64 start)
{
	u64 end = ROUND_UP(start + SMALLEST_PAGE, SMALLEST_PAGE);

	return end > start ? end : UINT64_MAX;
}

/* Unless modules follow, the copy may be cut, and the last symbol's neighbour be missing. */
static void finish_core(struct kallsyms *kallsyms)
{
	struct symbol_table *core = &kallsyms->core;

	vec_sort_by_key(&core->entries);

	u64 last = core->entries.count ? vec_last(&core->entries).start : 0;

	for (size_t i = core->entries.count; i && core->entries.items[i - 1].start == last; i--)
		core->entries.items[i - 1].end = kallsyms->last_module == INTERNER_ABSENT
							 ? last
							 : kallsyms_guessed_end(last);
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

static void add_symbol(struct kallsyms *kallsyms, const struct kallsyms_line *line)
{
	kallsyms->last_module =
		line->module.size
			? interner_add(&kallsyms->modules, line->module.data, line->module.size)
			: INTERNER_ABSENT;
	if (!is_wanted(line))
		return;
	kallsyms->address_digits = MAX(kallsyms->address_digits, line->digits);
	if (line->module.size)
		vec_push(&kallsyms->module_symbols,
			 (struct module_symbol){ entry_of(line), kallsyms->last_module });
	else
		vec_push(&kallsyms->core.entries, entry_of(line));
}

struct kallsyms_reader {
	const char *path;
	struct bytes text;
	struct lines lines;
	struct kallsyms *kallsyms;
	struct bytes last_good; /* the last line that was a symbol */
	struct bytes other;     /* the first line since then that was not */
	size_t other_number;
	u32 module_before_last; /* that of the line before `last_good` */
};

static struct error *refuse_line(const struct kallsyms_reader *reader, const char *consequence)
{
	return error_at(reader->path, (u64)(reader->other.data - reader->text.data),
			"line %zu is not \"ADDRESS TYPE name\", %s", reader->other_number,
			consequence);
}

static struct error *read_line(struct kallsyms_reader *reader, struct bytes whole)
{
	struct kallsyms_line line;

	if (unlikely(!parse_line(whole, &line))) {
		if (!reader->other.size && !has_no_address(whole)) {
			reader->other = whole;
			reader->other_number = reader->lines.number;
		}
		return NULL;
	}
	if (unlikely(reader->other.size && reader->last_good.size))
		return refuse_line(reader, "so a symbol may be lost there");
	reader->other.size = 0;
	reader->last_good = whole;
	reader->module_before_last = reader->kallsyms->last_module;
	add_symbol(reader->kallsyms, &line);
	return NULL;
}

/* Addresses of modules share their first two digits, which a prompt is unlikely to have. */
static bool starts_like(struct bytes remnant, struct bytes line)
{
	return remnant.size && !memcmp(remnant.data, line.data, MIN(remnant.size, 2));
}

/* What is left of a module's last line lacks the "[module]", or even the name. */
static void detect_cut_line(const struct kallsyms_reader *reader)
{
	struct kallsyms *kallsyms = reader->kallsyms;

	if (kallsyms->last_module != INTERNER_ABSENT) {
		kallsyms->is_cut_in_module = starts_like(reader->other, reader->last_good);
	} else if (reader->module_before_last != INTERNER_ABSENT) {
		struct symbol_table *core = &kallsyms->core;

		if (core->entries.count &&
		    (const u8 *)vec_last(&core->entries).name > reader->last_good.data)
			core->entries.count--;
		kallsyms->last_module = reader->module_before_last;
		kallsyms->is_cut_in_module = true;
	}
}

struct error *kallsyms_parse(const char *path, struct bytes text, struct kallsyms *kallsyms)
{
	struct kallsyms_reader reader = { path, text, lines_of(text), kallsyms };
	bool has_escape_codes = text.size && memchr(text.data, '\x1b', text.size);
	/* The core's lines, which come first and are the most, have none. */
	const u8 *first_bracket = text.size ? memchr(text.data, '[', text.size) : NULL;

	TRY(text_check_form(path, text));
	kallsyms->last_module = INTERNER_ABSENT;
	vec_reserve(&kallsyms->core.entries, text.size / SHORT_LINE);
	for (struct bytes line; lines_next(&reader.lines, &line);) {
		if (first_bracket && line.data + line.size > first_bracket)
			line = before_kernel_message(line);
		if (line.size && (has_escape_codes || *line.data < ' '))
			line = console_line_trim(line);
		if (line.size)
			TRY(read_line(&reader, line));
	}
	if (!reader.last_good.size)
		return reader.other.size ? refuse_line(&reader, "and no other line is")
					 : error_new("%s: holds no symbols", path);
	if (!kallsyms->address_digits)
		return error_new("%s: every address is zero, as when it is read without privilege",
				 path);
	detect_cut_line(&reader);
	finish_core(kallsyms);
	finish_modules(kallsyms);
	return NULL;
}

void kallsyms_expect_module(struct kallsyms *kallsyms, const char *module)
{
	if (kallsyms->last_module == INTERNER_ABSENT ||
	    interner_find(&kallsyms->modules, module, strlen(module)) != INTERNER_ABSENT)
		return;

	const char *last = (const char *)kallsyms->modules.keys.items[kallsyms->last_module].data;

	/* These are no modules, and come after all that are. */
	kallsyms->is_cut_in_module |= strcmp(last, "[bpf]") && !starts_with(last, "[__builtin__");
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
