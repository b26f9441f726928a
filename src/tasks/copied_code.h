/*
 * Code that a process has copied to anonymous memory at the same address, to get huge pages.
 * Recordings do not tell of unmapping, so a JIT's memory can also seem to lie over a library.
 */
#pragma once

#include "tasks/address_space.h"

/*
 * Turns a new mapping of anonymous code into one of the file that it is taken to be a copy of, if
 * any. `program` has the code of the process's program as it was loaded.
 */
void recognize_copied_code(const struct mapping_tree *mappings, const struct mapping_tree *program,
			   struct mapping *mapping);

/*
 * For a process that was running already, whose mappings come in the order of their addresses.
 * Whether `rest`, a new mapping of a file, shows the memory before it to be a copy.
 */
bool find_copied_code_before(const struct mapping_tree *mappings, const struct mapping *rest,
			     bool is_program, struct mapping *copy);
