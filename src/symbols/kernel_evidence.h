/* Which of the kernel's symbol tables were read, and why each was refused. */
#pragma once

#include "symbols/symbolizer.h"

struct kallsyms_attempt {
	enum kallsyms_kind kind;
	const char *path;
	struct bytes text;
	const char *refusal; /* starts with the path; NULL if it is the recorded kernel's */
};

/* `symbolizer` is from symbolizer_for_kernel(). Not while another thread looks up names. */
size_t kernel_kallsyms_attempts(struct symbolizer *symbolizer,
				struct kallsyms_attempt attempts[MAX_KALLSYMS_PATHS]);
/* Reads tables until one fits, even if the names come from elsewhere. */
void kernel_seek_kallsyms(struct symbolizer *symbolizer);
/* Why a vmlinux that the finder took does not fit the recording, after its path; or NULL. */
const char *kernel_vmlinux_refusal(struct symbolizer *symbolizer);
