/* From ELF symbol tables to a symbol_table of ELF addresses. */
#pragma once

#include "finder/finder.h"
#include "symbols/table.h"

struct binary_symbols {
	struct symbol_table table;
	struct elf_file *mini_debug_info; /* holds some of the names; or NULL */
};

/*
 * Reads .symtab, MiniDebugInfo and .dynsym; one that is malformed becomes a warning. Go's own table
 * stands in for symbols that were stripped.
 */
void binary_symbols_read(struct binary_symbols *symbols, const struct binary *binary,
			 struct warnings *warnings);
void binary_symbols_free(struct binary_symbols *symbols);

/* The value of a defined symbol in .symtab, of any type. */
bool binary_symbol_value(const struct binary *binary, const char *name, u64 *value);
/* The address so far into the function of that name. False unless there is just one that long. */
bool binary_function_address(const struct binary *binary, const char *name, u64 distance,
			     u64 *address);
