/* Keeps a program's secrets out of the stack copies that are stored. */
#pragma once

#include "arch/arch.h"
#include "perfdata/sample.h"
#include "tasks/address_space.h"

/*
 * How many bytes of the sample's copy lie below the process's arguments and environment. It is told
 * from the copy alone, since the process may be gone, or have become another program.
 */
size_t stack_copy_public_size(const struct arch *kernel, const struct sample_fields *fields,
			      const struct address_space *space);

/* Overwrites, in the sample's record, each word of the copy that unwinding cannot need. */
void stack_copy_scrub(const struct arch *kernel, const struct sample_fields *fields,
		      const struct address_space *space);
