/* Everything that is read from an ELF file but its DWARF. */
#include "finder/search.h"
#include "support/symbol_checks.h"
#include "symbols/elf_symbols.h"
#include "symbols/module_layout.h"
#include "symbols/plt.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void read_symbols(const struct elf_file *elf)
{
	struct binary binary = { .image = elf, .debug = elf };
	struct binary_symbols symbols = { 0 };
	struct symbol_table stubs = { 0 };
	struct arena names = { 0 };

	binary_symbols_read(&symbols, &binary, NULL);
	check_symbol_table(&symbols.table);
	plt_read(elf, &symbols.table, &names, &stubs);
	check_symbol_table(&stubs);
	symbol_table_free(&stubs);
	arena_free(&names);
	binary_symbols_free(&symbols);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	module_layout layout = { 0 };
	struct elf_file *elf;
	struct bytes bytes;
	u64 address;

	error_free(elf_open_bytes("elf", (struct bytes){ data, size }, &elf));
	if (!elf)
		return 0;
	for (size_t i = 0; i < elf->section_count; i++)
		error_free(elf_section_bytes(elf, &elf->sections[i], &bytes));
	read_symbols(elf);
	debug_link_of(elf);
	binary_address(&(struct binary){ .debug = elf }, size, &address);
	module_layout_read(elf, 0x1100, &layout);
	vec_free(&layout);
	elf_close(elf);
	return 0;
}
