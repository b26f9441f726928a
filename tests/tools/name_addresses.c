/*
 * Names the hexadecimal offsets on standard input, as a recording with the given facts would.
 *
 *	name_addresses [FACT=VALUE]...
 *
 * One of file=, vdso=, module=, jit= and kernel= says what was mapped. Notes go to standard error.
 */
#include <stdio.h>

#include "base/text.h"
#include "symbols/namer.h"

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

static struct namer *mapped_namer(char **facts, struct finder *finder, struct naming *naming)
{
	struct build_id id = build_id(facts, "id");
	const char *file = fact(facts, "file"), *vdso = fact(facts, "vdso");

	if (file || vdso) {
		struct binary_query query = { file ? BINARY_USER : BINARY_VDSO, file ? file : vdso,
					      id };

		return namer_for_file(naming, finder_find(finder, &query));
	}
	if (fact(facts, "jit"))
		return namer_for_jit(naming, (s32)number(facts, "jit"));

	struct namer *kernel =
		namer_for_kernel(naming, NULL, fact(facts, "reference"), number(facts, "kernel"));

	namer_set_kernel_end(kernel, number(facts, "end"));
	if (fact(facts, "loaded"))
		namer_add_loaded_module(kernel, fact(facts, "loaded"));
	if (!fact(facts, "module"))
		return kernel;
	return namer_for_kernel_module(naming, kernel, fact(facts, "module"), &id,
				       number(facts, "start"), number(facts, "size"));
}

static void print_name(struct namer *namer, u64 offset, bool with_line)
{
	const struct symbol *symbol = namer_symbol(namer, offset);
	struct source_frame place;

	if (symbol)
		printf("%s\t%" PRIu64, symbol->name, offset - symbol->start);
	else
		printf("[unknown]\t0");
	if (with_line && namer_source_line(namer, offset, &place) && place.file)
		printf("\t%s:%u", path_base_name(place.file), place.line);
	printf("\n");
}

static void print_names(char **facts, struct naming *naming, struct namer *namer)
{
	bool with_line = number(facts, "lines"), finds_modules = number(facts, "unmapped");
	char line[32];

	while (fgets(line, sizeof(line), stdin)) {
		u64 offset = strtoull(line, NULL, 16), start, size;
		const char *module =
			finds_modules ? namer_module_at(namer, offset, &start, &size) : NULL;

		if (module)
			printf("%s ", module);
		print_name(
			module ? namer_for_kernel_module(naming, namer, module, NULL, start, size)
			       : namer,
			offset, with_line);
	}
}

int main(int argc UNUSED, char **facts)
{
	struct search_paths paths = { fact(facts, "symfs"), fact(facts, "kallsyms"),
				      fact(facts, "vmlinux") };
	struct origin origin = { fact(facts, "arch") ? arch_by_name(fact(facts, "arch")) : NULL,
				 number(facts, "big_endian"), fact(facts, "host"),
				 fact(facts, "release"), build_id(facts, "kernel_id") };
	struct naming_options options = { number(facts, "raw"), number(facts, "demangle_kernel"),
					  number(facts, "parameters") };
	struct notes notes = { 0 };
	struct finder *finder = finder_new(&paths, &origin, &notes);
	struct naming *naming = naming_new(finder, &options, &notes);

	print_names(facts, naming, mapped_namer(facts, finder, naming));

	string_list lines = notes_take(&notes);

	vec_for_each(line, &lines)
		fprintf(stderr, "%s\n", *line);
	vec_free(&lines);
	naming_free(naming);
	finder_free(finder);
	notes_free(&notes);
	return 0;
}
