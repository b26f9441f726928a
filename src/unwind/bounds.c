#include "unwind/bounds.h"

#include "base/sort.h"

#define COLD_SUFFIX ".cold"

static void load(struct bounds_table *table, const struct binary *binary)
{
	struct elf_symbols symbols = elf_best_symbols(binary_symbol_file(binary) ?: binary->image);

	for (size_t i = 1; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbol_at(&symbols, i);

		if (symbol.is_function && symbol.size && symbol.section != SHN_UNDEF)
			vec_push(&table->functions,
				 (struct function_bounds){ symbol.start, symbol.start + symbol.size,
							   symbol.name,
							   symbol.start != symbol.value });
	}
	vec_sort_by_key(&table->functions);
}

const struct function_bounds *bounds_at(struct bounds_table *table, const struct binary *binary,
					u64 address)
{
	if (once_begin(&table->loaded)) {
		load(table, binary);
		once_end(&table->loaded);
	}

	size_t count = vec_count_keys_up_to(&table->functions, address);
	const struct function_bounds *last = count ? &table->functions.items[count - 1] : NULL;

	return last && address < last->end ? last : NULL;
}

static size_t stem_length(const char *name)
{
	const char *suffix = strstr(name, COLD_SUFFIX);

	return suffix ? (size_t)(suffix - name) : strlen(name);
}

bool is_cold_part(const struct function_bounds *function)
{
	return strstr(function->name, COLD_SUFFIX);
}

bool are_parts_of_one_function(const struct function_bounds *left,
			       const struct function_bounds *right)
{
	size_t length = stem_length(left->name);

	return length == stem_length(right->name) && !memcmp(left->name, right->name, length);
}
