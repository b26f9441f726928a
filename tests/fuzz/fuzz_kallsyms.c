#include "support/symbol_checks.h"
#include "symbols/kernel_match.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct recorded_kernel kernel = { arch_by_name("x86_64"), "_text", 0xffffffff81000000,
					  0xffffffff81000090 };
	struct kallsyms kallsyms = { 0 };
	struct error *error = kallsyms_parse("kallsyms", (struct bytes){ data, size }, &kallsyms);
	u64 slide;

	if (!error) {
		check_symbol_table(&kallsyms.core);
		error = match_kallsyms(&kernel, &kallsyms, false, &slide);
	}
	error_free(error);
	kallsyms_free(&kallsyms);
	return 0;
}
