/* Searches a whole file's DWARF by function name, source file and address. Not thread-safe. */
#pragma once

#include "dwarf/entry.h"

typedef VEC(const struct entry *) entry_list;
typedef VEC(const struct unit *) unit_list;

struct catalog;

/* NULL if `elf` has no DWARF. `image` is the program itself, and may be NULL. */
struct catalog *catalog_new(const struct elf_file *elf, const struct elf_file *image,
			    struct companion_finder finder, struct warnings *warnings);
void catalog_free(struct catalog *catalog);

/* Called from several threads at once. */
typedef bool name_test(const void *context, const char *name);

/*
 * The units, in the file's order, that may have code of a function whose plain or linkage name
 * passes the test; and those with code from a source file of that base name. The caller frees them.
 */
unit_list catalog_units_with_function(struct catalog *catalog, name_test *test,
				      const void *context);
unit_list catalog_units_with_file(struct catalog *catalog, const char *base_name);

/* NULL if the unit cannot be read. */
const struct entry *catalog_root(struct catalog *catalog, const struct unit *unit);
/* The function, not inlined, that holds `address`; or NULL. */
const struct entry *catalog_function_at(struct catalog *catalog, u64 address);
/* The same within one unit. */
const struct entry *root_function_at(const struct entry *root, u64 address);
