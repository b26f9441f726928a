/* Whether a symbol table is that of the recorded kernel, and how far KASLR moved that kernel. */
#pragma once

#include "finder/finder.h"
#include "symbols/kallsyms.h"

/* What the recording's kernel mapping says. Any part may be unknown: NULL or 0. */
struct recorded_kernel {
	const struct arch *arch;
	const char *reference;
	u64 reference_address;
	u64 end;
	bool is_guest; /* so it may also be of the 32-bit form of `arch` */
};

/* `slide` is what to add to an address in the table. The error says why it does not match. */
struct error *match_kallsyms(const struct recorded_kernel *kernel, const struct kallsyms *kallsyms,
			     bool is_same_build, u64 *slide);
struct error *match_vmlinux(const struct recorded_kernel *kernel, const struct binary *vmlinux,
			    bool is_same_build, u64 *slide);
