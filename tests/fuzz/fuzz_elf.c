/* Everything that is read from an ELF file but its DWARF. */
#include "elf/identity.h"
#include "finder/search.h"
#include "support/symbol_checks.h"
#include "symbols/elf_symbols.h"
#include "symbols/go_source.h"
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

static void read_go_lines(const struct elf_file *elf)
{
	struct go_source source;
	struct go_function function;
	struct source_frame frames[3];

	go_source_open(&source, elf);
	for (size_t i = 0; i < MIN(source.table.count, 16); i++) {
		if (!go_function_at(&source.table, i, &function))
			continue;
		for (u64 offset = 0; offset < 8; offset++)
			go_source_frames(&source, function.start + offset, frames,
					 ARRAY_SIZE(frames));
	}
}

static void check_as_if_without_build_id(const struct elf_file *elf)
{
	struct file_evidence evidence = { 0 };

	elf_code_id(elf);
	mapping_fits_file(&(struct mapped_range){ 0x10000, 0, 0x1000 }, elf);
	for (u64 offset = 0; offset < elf->bytes.size; offset += 1 + elf->bytes.size / 16)
		vec_push(&evidence.stacked, (struct stacked_offset){ offset, 1 });
	check_calls(&evidence, elf);
	vec_free(&evidence.stacked);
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
	read_go_lines(elf);
	check_as_if_without_build_id(elf);
	debug_link_of(elf);
	binary_address(&(struct binary){ .debug = elf }, size, &address);
	module_layout_read(elf, 0x1100, &layout);
	vec_free(&layout);
	elf_close(elf);
	return 0;
}
