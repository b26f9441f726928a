/* The machine code at a place in a DSO, as its file holds it. Thread-safe. */
#pragma once

#include "profile/profile.h"

struct object_code {
	struct bytes bytes; /* to the end of the section or segment; lives as long as the profile */
	u64 address;        /* in the ELF file; for generated code, at run time */
	const struct arch *arch;
	bool big_endian;      /* of its data */
	bool big_endian_code; /* ARM's instructions are little-endian where its data is not */
	const struct binary *binary;       /* NULL for generated code */
	const struct elf_section *section; /* of the image, if that is relocatable; else NULL */
};

/* The error names the DSO, the cause and the remedy. */
struct error *object_code_read(struct profile *profile, const struct dso *dso, u64 offset,
			       struct object_code *code);
