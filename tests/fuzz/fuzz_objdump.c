/* What an objdump prints: a disassembly, and a dump in hexadecimal. */
#include "disasm/branches.h"
#include "disasm/objdump_listing.h"
#include "views/test/hex_dump.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct arch *const targets[] = { &arch_x86_64, &arch_arm,   &arch_arm64,
						      &arch_ppc64,  &arch_s390x, &arch_riscv64 };
	struct code_region parts[] = { { 0x10, 0x40, REGION_CODE },
				       { 0x40, 0x48, REGION_DATA },
				       { 0x48, 0x100, REGION_THUMB } };
	CLEANUP(arena_free) struct arena arena = { 0 };
	struct disassembly result = { .arena = &arena };
	struct bytes listing = { data, size };
	struct hex_dump dump = { 0 };
	u64 end = parts[0].start;

	objdump_listing_parse(listing, &(region_list){ parts, ARRAY_SIZE(parts) }, &result);
	vec_for_each(line, &result.lines) {
		if (line->address < end || !line->size || line->address + line->size > parts[2].end)
			abort();
		end = line->address + line->size;
		for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
			branch_of(targets[i], line);
	}
	vec_free(&result.lines);
	hex_dump_parse(&dump, listing);
	buffer_free(&dump.bytes);
	return 0;
}
