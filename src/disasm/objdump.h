/* Finding and running an objdump that knows a target. */
#pragma once

#include "arch/arch.h"
#include "base/buffer.h"
#include "base/error.h"

struct objdump_request {
	const char *program; /* the user's choice, or NULL */
	const struct arch *arch;
	bool big_endian;
	string_list arguments;
};

/*
 * Without a choice, tries the target's cross objdump, then objdump, then llvm-objdump. `messages`
 * gets the warnings of the one that worked. `system_code` is ENOENT if none is installed.
 */
struct error *objdump_run(const struct objdump_request *request, struct buffer *output,
			  struct buffer *messages);
