/*
 * Names the hexadecimal offsets on standard input, as a recording with the given facts would.
 *
 *	name_addresses [FACT=VALUE]...
 *
 * One of file=, vdso=, module=, jit= and kernel= says what was mapped. Notes go to standard error.
 */
#include <stdio.h>

#include "base/text.h"
#include "symbols/symbolizer.h"

/* NULL if it was not given. */
static const char *fact(char **facts, const char *name)
{
	for (; *facts; facts++)
		if (starts_with(*facts, name) && (*facts)[strlen(name)] == '=')
			return *facts + strlen(name) + 1;
	return NULL;
}

static u64 number(char **facts, const char *name)
{
	return fact(facts, name) ? strtoull(fact(facts, name), NULL, 0) : 0;
}

static struct build_id build_id(char **facts, const char *name)
{
	struct build_id id = { 0 };

	if (fact(facts, name))
		build_id_parse(fact(facts, name), &id);
	return id;
}

static struct symbolizer *mapped_symbolizer(char **facts, struct finder *finder,
					    struct symbolizer_pool *pool)
{
	struct build_id id = build_id(facts, "id");
	const char *file = fact(facts, "file"), *vdso = fact(facts, "vdso");

	if (file || vdso) {
		struct binary_query query = { file ? BINARY_USER : BINARY_VDSO, file ? file : vdso,
					      id };

		return symbolizer_for_file(pool, finder_find(finder, &query));
	}
	if (fact(facts, "jit"))
		return symbolizer_for_jit(pool, (s32)number(facts, "jit"));

	struct symbolizer *kernel = symbolizer_for_kernel(pool, NULL, fact(facts, "reference"),
							  number(facts, "kernel"));

	symbolizer_set_kernel_end(kernel, number(facts, "end"));
	if (fact(facts, "loaded"))
		symbolizer_add_loaded_module(kernel, fact(facts, "loaded"));
	if (!fact(facts, "module"))
		return kernel;
	return symbolizer_for_kernel_module(pool, kernel, fact(facts, "module"), &id,
					    number(facts, "start"), number(facts, "size"));
}

static void print_inlined_calls(struct symbolizer *symbolizer, u64 offset)
{
	struct source_frame frames[32];
	size_t count = symbolizer_source_frames(symbolizer, offset, frames, ARRAY_SIZE(frames));

	array_for_each(frame, frames, count)
		printf("\t%s %s:%u", frame->function ?: "?", path_base_name(frame->file ?: "?"),
		       frame->line);
}

static void print_name(struct symbolizer *symbolizer, u64 offset, bool with_line, bool with_calls)
{
	const struct symbol *symbol = symbolizer_symbol(symbolizer, offset);
	struct source_frame place;

	if (symbol)
		printf("%s\t%" PRIu64, symbol->name, offset - symbol->start);
	else
		printf("[unknown]\t0");
	if (with_line && symbolizer_source_line(symbolizer, offset, &place) && place.file)
		printf("\t%s:%u", path_base_name(place.file), place.line);
	if (with_calls)
		print_inlined_calls(symbolizer, offset);
	printf("\n");
}

static void print_names(char **facts, struct symbolizer_pool *pool, struct symbolizer *symbolizer)
{
	bool with_line = number(facts, "lines"), finds_modules = number(facts, "unmapped");
	char line[32];

	while (fgets(line, sizeof(line), stdin)) {
		u64 offset = strtoull(line, NULL, 16), start, size;
		const char *module =
			finds_modules ? symbolizer_module_at(symbolizer, offset, &start, &size)
				      : NULL;

		if (module)
			printf("%s ", module);
		print_name(module ? symbolizer_for_kernel_module(pool, symbolizer, module, NULL,
								 start, size)
				  : symbolizer,
			   offset, with_line, number(facts, "inlines"));
	}
}

int main(int argc UNUSED, char **facts)
{
	struct search_paths paths = { .symfs = fact(facts, "symfs"),
				      .kallsyms = fact(facts, "kallsyms"),
				      .vmlinux = fact(facts, "vmlinux") };
	struct origin origin = { fact(facts, "arch") ? arch_by_name(fact(facts, "arch")) : NULL,
				 number(facts, "big_endian"), fact(facts, "host"),
				 fact(facts, "release"), build_id(facts, "kernel_id") };
	struct symbol_options options = { number(facts, "raw"), number(facts, "demangle_kernel"),
					  number(facts, "parameters") };
	struct warnings warnings = { 0 };
	struct finder *finder = finder_new(&paths, &origin, &warnings);
	struct symbolizer_pool *pool = symbolizer_pool_new(finder, &options, &warnings);

	print_names(facts, pool, mapped_symbolizer(facts, finder, pool));

	string_list lines = warnings_take(&warnings);

	vec_for_each(line, &lines)
		fprintf(stderr, "%s\n", *line);
	vec_free(&lines);
	symbolizer_pool_free(pool);
	finder_free(finder);
	warnings_free(&warnings);
	return 0;
}
