/* The functions of a stack set, and names for those that would read the same. */
#pragma once

#include "stacks/path_tree.h"
#include "stacks/stack_table.h"

/* Told apart by name. Code without a name is "[DSO]" or "[unknown]". */
struct named_function {
	const char *name;
	const char *dso; /* as `report` shows it; "" if there is none */
	u8 kind;         /* enum call_kind */
	bool is_inlined, has_symbol;
	u64 start; /* of its symbol, with `splits_namesakes` */

	/* Where `name` ends with a source line: what is before that, and the whole place. */
	const char *bare_name, *file;
	u32 line;
};

typedef VEC(struct named_function) named_function_list;

/*
 * Demangles the names of the functions in `mangled`, an ascending list. Where several symbols of a
 * DSO then have one name, they get their parameters; if that is not enough, " #1", " #2" and so on,
 * by address. The table keeps the new names.
 */
void tell_namesakes_apart(named_function_list *functions, const id_list *mangled,
			  bool parameter_lists, struct stack_table *table);
