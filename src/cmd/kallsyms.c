/* `afar kallsyms`: where the kernel has the symbols of some names. */
#include "symbols/kallsyms.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "cmd/commands.h"

#define LARGEST_TABLE (1024 * MIB)

static const struct option options[] = {
	{ OPTION_STRING, 0, "kallsyms", 0, "FILE",
	  "A copy of another machine's /proc/kallsyms (default: this kernel's)" },
	{ OPTION_MISSING, 'v', "verbose" },
	{ 0 },
};

static bool has_name(const struct symbol_entry *entry, const char *name)
{
	struct bytes own = symbol_entry_name(entry);

	return own.size == strlen(name) && !memcmp(own.data, name, own.size);
}

static u64 end_in_core(const struct symbol_table *core, const struct symbol_entry *entry)
{
	vec_for_each(range, &core->ranges)
		if (range->start > entry->start)
			return range->start;
	return entry->start;
}

/* perf gives the range twice: at run time, and in the file, which for kallsyms is the same. */
static void print_place(const char *name, const char *owner, const char *file, u64 start, u64 end,
			struct buffer *out)
{
	buffer_name(out, name, 0);
	buffer_string(out, ": ");
	buffer_name(out, owner, 0);
	buffer_char(out, ' ');
	buffer_name(out, file, 0);
	buffer_printf(out, " %#" PRIx64 "-%#" PRIx64 " (%#" PRIx64 "-%#" PRIx64 ")\n", start, end,
		      start, end);
}

static void print_places(const struct kallsyms *table, const char *name, struct buffer *out)
{
	const size_t before = out->size;

	vec_for_each(entry, &table->core.entries)
		if (has_name(entry, name))
			print_place(name, "[kernel]", "[kernel.kallsyms]", entry->start,
				    end_in_core(&table->core, entry), out);
	vec_for_each(symbol, &table->module_symbols) {
		const char *module = (const char *)table->modules.keys.items[symbol->module].data;

		if (has_name(&symbol->entry, name))
			print_place(name, module, module, symbol->entry.start, symbol->entry.end,
				    out);
	}
	if (out->size > before)
		return;
	buffer_name(out, name, 0);
	buffer_string(out, ": not found\n");
}

static struct error *run(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(file_release) struct file_content content = { 0 };
	CLEANUP(kallsyms_free) struct kallsyms table = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };
	AUTO_FREE string_list names = { 0 };
	const char *given = NULL;

	TRY(options_parse(&kallsyms_command, argc, argv, (void *)&given, &names));
	if (!names.count)
		return error_new("name the symbols to look for");

	const char *path = given ?: "/proc/kallsyms";

	TRY(file_read(path, LARGEST_TABLE, &content));
	TRY(kallsyms_parse(path, content.bytes, &table));
	vec_for_each(name, &names)
		print_places(&table, *name, &text);
	return terminal_write(&text);
}

const struct command kallsyms_command = {
	.name = "kallsyms",
	.summary = "Find symbols in the running kernel and its modules",
	.usage = "[OPTIONS] NAME...",
	.options = options,
	.run = run,
};
