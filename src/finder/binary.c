#include "finder/binary.h"

const struct elf_file *binary_symbol_file(const struct binary *binary)
{
	if (binary->debug && elf_find_section_of_type(binary->debug, SHT_SYMTAB))
		return binary->debug;
	if (binary->image && elf_find_section_of_type(binary->image, SHT_SYMTAB))
		return binary->image;
	return NULL;
}

/*
 * A debug file keeps the addresses of the segments but not their offsets. Linkers put each segment
 * at the first offset after the one before that agrees with its address, modulo the alignment.
 */
static bool address_from_layout(const struct elf_file *debug, u64 file_offset, u64 *address)
{
	u64 offset = 0;

	array_for_each(segment, debug->segments, debug->segment_count) {
		if (segment->type != PT_LOAD)
			continue;
		offset += (segment->address - offset) % MAX(segment->alignment, 1);
		if (file_offset - offset < segment->memory_size) {
			*address = file_offset - offset + segment->address;
			return true;
		}
		/* Its size in the file is unknown, as it may end in zeros that are not stored. */
		if (segment->flags & PF_W)
			break;
		offset += segment->memory_size;
	}
	return false;
}

bool binary_address(const struct binary *binary, u64 file_offset, u64 *address)
{
	if (binary->image)
		return elf_offset_to_address(binary->image, file_offset, address);
	return binary->debug && address_from_layout(binary->debug, file_offset, address);
}
