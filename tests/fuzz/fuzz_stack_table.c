/* A stored table of stacks. Whatever loads must survive being stored, merged and decayed. */
#include "stacks/merge.h"
#include "stacks/stored.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(stack_table_free) struct stack_table table = { 0 };
	CLEANUP(stack_table_free) struct stack_table copy = { 0 };
	struct error *error = stack_table_load(&table, (struct bytes){ data, size }, "input");
	u64 draws = 0;

	if (error) {
		error_free(error);
		return 0;
	}
	if (stack_table_merge(&copy, &table))
		abort();

	size_t count = stack_table_count(&copy);

	if (stack_table_merge(&copy, &table) || stack_table_count(&copy) != count ||
	    stack_table_decay(&copy, &draws))
		abort();
	return 0;
}
