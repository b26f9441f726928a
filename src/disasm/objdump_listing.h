/* Reading what `objdump -d --no-show-raw-insn` prints, GNU's or LLVM's. */
#pragma once

#include "disasm/disassembly.h"

/* Adds the instructions that lie in the regions of code. False if no line has an address. */
bool objdump_listing_parse(struct bytes listing, const region_list *regions,
			   struct disassembly *result);
