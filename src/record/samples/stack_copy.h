/* What is stored of a stack copy and of the chain beside it, and none of a program's secrets. */
#pragma once

#include "arch/arch.h"
#include "perfdata/chain_tail.h"
#include "perfdata/encoder.h"
#include "tasks/address_space.h"

/* Of a sample as the kernel wrote it. Empty unless its chain agrees with the records in its copy.
 */
struct chain_tail stack_copy_chain_tail(const struct arch *kernel,
					const struct sample_fields *fields);
/* Appends such a sample with the valid bytes of its copy, and that tail. */
void stack_copy_encode_trimmed(const struct arch *kernel, struct encoder *encoder,
			       const struct record *record, const struct sample_fields *fields);
/* The stored tail, up to its first word that is no address of code: a chain can stray into data. */
struct chain_tail stack_copy_public_tail(const struct sample_fields *fields,
					 const struct address_space *space);

/*
 * How many bytes of the sample's copy lie below the process's arguments and environment. It is told
 * from the copy alone, since the process may be gone, or have become another program.
 */
size_t stack_copy_public_size(const struct arch *kernel, const struct sample_fields *fields,
			      const struct address_space *space);

/* Overwrites, in the sample's record, each word of the copy that unwinding cannot need. */
void stack_copy_scrub(const struct arch *kernel, const struct sample_fields *fields,
		      const struct address_space *space);
