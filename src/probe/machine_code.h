/* What the instruction set means for where a probe can go. */
#pragma once

#include "probe/target.h"

/* A breakpoint inside an instruction would change the program. One starts at `start`. */
struct error *check_instruction_start(struct probe_target *target, u64 start, u64 address);
/* Where a probe of `address` goes. The kernel can have none in a delay slot, but on its jump. */
u64 breakpoint_address(struct probe_target *target, u64 address);
/* An error that gives the reason, if the kernel cannot put a uprobe at `address`. */
struct error *check_uprobe_address(struct probe_target *target, u64 address);
/* On ppc64, calls from the same file enter a function this far after its symbol. */
u64 local_entry_offset(const struct probe_target *target, u64 address);
