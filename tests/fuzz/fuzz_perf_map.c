#include "support/symbol_checks.h"
#include "symbols/perf_map.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct symbol_table table = { 0 };

	error_free(perf_map_parse("map", (struct bytes){ data, size }, &table));
	check_symbol_table(&table);
	symbol_table_free(&table);
	return 0;
}
