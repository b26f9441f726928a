/* Reads the running kernel's symbols a few at a time: their text is larger than a recorder may be.
 */
#pragma once

#include "symbols/kallsyms.h"

#define KALLSYMS_PATH "/proc/kallsyms"

/*
 * Gets the aliases at one address of the core kernel, with an empty `module`, in order of address.
 * Then gets all symbols of one module, as "[name]", in no order. It may reorder or finish `run`.
 */
typedef void kallsyms_visitor(void *context, const char *module, struct symbol_table *run);

/* An error without a system code means that the addresses are hidden. */
struct error *kallsyms_scan(const char *path, kallsyms_visitor *visit, void *context);
