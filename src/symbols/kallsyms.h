/* The kernel's symbol table as text, also System.map: "ADDRESS TYPE name [module]". */
#pragma once

#include "base/error.h"
#include "base/interner.h"
#include "symbols/table.h"

#define SMALLEST_PAGE 4096

struct module_symbol {
	struct symbol_entry entry; /* SYMBOL_TYPED marks code; it ends where the next one starts */
	u32 module;
};

/* A zeroed one is empty. Names point into the text. */
struct kallsyms {
	struct symbol_table core;
	VEC(struct module_symbol) module_symbols; /* by address */
	struct interner modules;                  /* as "[name]" */
	size_t address_digits;
	/*
	 * Where a copy that stops short would have stopped: the id of the module on the last line,
	 * or INTERNER_ABSENT. Modules list their symbols in no order, so any may then be missing.
	 */
	u32 last_module;
	bool is_cut_in_module; /* something shows that it did stop there */
};

/*
 * Other text may come before and after the table, as in the log of a console. A bad line within it
 * refuses the whole: a symbol left out would give its code another's name.
 */
struct error *kallsyms_parse(const char *path, struct bytes text, struct kallsyms *kallsyms);
void kallsyms_free(struct kallsyms *kallsyms);

/* One line, without its end. False unless it is a symbol with an address. `module` may be empty. */
bool kallsyms_parse_symbol(struct bytes line, struct symbol_entry *entry, struct bytes *module);

/* For a module, as "[name]", that was loaded: if it is not listed, the copy was cut before it. */
void kallsyms_expect_module(struct kallsyms *kallsyms, const char *module);

static inline bool kallsyms_has_whole_module(const struct kallsyms *kallsyms, u32 id)
{
	return !kallsyms->is_cut_in_module || id != kallsyms->last_module;
}

/* The address of a symbol of the core kernel. */
bool kallsyms_address(const struct kallsyms *kallsyms, const char *name, u64 *address);
/* Where a symbol is taken to end when nothing says: it gets at least one page. */
u64 kallsyms_guessed_end(u64 start);
