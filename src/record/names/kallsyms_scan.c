#include "record/names/kallsyms_scan.h"

#include <stdio.h>

#include "base/buffer.h"

#define READ_SIZE (16 * KIB)

/* The symbols that the visitor is to get together. */
struct symbol_run {
	struct symbol_table table;
	struct buffer names, module;
};

static bool continues(const struct symbol_run *run, const struct symbol_entry *entry,
		      struct bytes module)
{
	if (module.size != run->module.size)
		return false;
	return module.size ? !memcmp(module.data, run->module.data, module.size)
			   : run->table.entries.count &&
				     entry->start == run->table.entries.items[0].start;
}

static void end_run(struct symbol_run *run, kallsyms_visitor *visit, void *context)
{
	const char *name = run->names.data;

	/* Only now do the names stay where they are. */
	vec_for_each(entry, &run->table.entries) {
		entry->name = name;
		name += entry->length;
	}
	if (run->table.entries.count)
		visit(context, buffer_text(&run->module), &run->table);
	run->table.entries.count = run->table.ranges.count = 0;
	run->names.size = run->module.size = 0;
}

struct error *kallsyms_scan(const char *path, kallsyms_visitor *visit, void *context)
{
	FILE *file = fopen(path, "re");
	AUTO_FREE char *line = NULL, *read_space = xmalloc(READ_SIZE);
	struct symbol_run run = { 0 };
	size_t capacity = 0, count = 0;

	if (!file)
		return error_system("%s", path);
	setvbuf(file, read_space, _IOFBF, READ_SIZE);
	for (ssize_t size; (size = getline(&line, &capacity, file)) > 0;) {
		struct bytes text = { (const u8 *)line, (size_t)size - (line[size - 1] == '\n') };
		struct symbol_entry entry;
		struct bytes module;

		if (!kallsyms_parse_symbol(text, &entry, &module))
			continue;
		if (!continues(&run, &entry, module)) {
			end_run(&run, visit, context);
			buffer_add(&run.module, module.data, module.size);
		}
		buffer_add(&run.names, entry.name, entry.length);
		vec_push(&run.table.entries, entry);
		count++;
	}

	struct error *error = ferror(file) ? error_system("%s", path)
			      : count      ? NULL
					   : error_new("%s: shows no addresses", path);

	/* A module that lacks a symbol would give that code another's name. */
	if (!error)
		end_run(&run, visit, context);
	fclose(file);
	symbol_table_free(&run.table);
	buffer_free(&run.names);
	buffer_free(&run.module);
	return error;
}
