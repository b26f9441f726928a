/* CFI, EXIDX, the instruction decoders and the unwinder, whose two paths must also agree. */
#include "elf/elf.h"
#include "support/unwinding.h"

#define STACKS 16

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct elf_file *elf;

	error_free(elf_open_bytes("elf", (struct bytes){ data, size }, &elf));
	if (elf)
		unwind_random_stacks(elf, STACKS);
	elf_close(elf);
	return 0;
}
