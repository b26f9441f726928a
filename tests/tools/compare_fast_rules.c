/*
 * compare_fast_rules FILE COUNT
 *
 * Unwinds COUNT made-up stacks through the file, by the fast path and by the interpreter. Aborts
 * where they differ, and else prints how many frames they found.
 */
#include <stdio.h>

#include "support/unwinding.h"
#include "unwind/tables.h"

int main(int count, char **arguments)
{
	if (count != 3)
		return 2;

	struct elf_file *elf = open_elf_or_exit(arguments[1]);

	printf("frames %zu\n",
	       unwind_random_stacks(elf, (unsigned)strtoul(arguments[2], NULL, 10)));
	elf_close(elf);
	return 0;
}
