/* One function as an ELF file of its own, which is how any objdump can be given any code. */
#pragma once

#include "disasm/code_regions.h"

/* The regions become mapping symbols, so even stripped Thumb code is read as Thumb. */
void code_file_write(const struct object_code *code, const region_list *regions,
		     struct buffer *file);
