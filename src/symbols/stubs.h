/* Recognising PLT stubs in machine code, and finding the GOT slot that each jumps through. */
#pragma once

#include "base/cursor.h"
#include "elf/elf.h"

struct stub_site {
	const struct elf_file *elf;
	u64 address;
	u64 got_pointer; /* what ebx holds on i386, and r2 on ppc64 */
};

struct stub {
	u64 slot;
	/* A stub that only starts lazy binding has no slot, but an offset into DT_JMPREL. */
	bool binds_lazily;
	u64 relocation_offset;
};

struct stub_kind {
	u16 machine;
	u32 irelative; /* the type of relocation that calls a resolver */
	u8 alignment;  /* stubs start at multiples of this */
	/* Moves `code` past the instructions that it recognised. */
	bool (*decode)(const struct stub_site *site, struct cursor *code, struct stub *stub);
};

/* NULL for a machine whose stubs are not known. */
const struct stub_kind *stub_kind_of(const struct elf_file *elf);
