/* Symbol tables, relocation tables and the dynamic section, read in place. */
#pragma once

#include "base/cursor.h"
#include "elf/elf.h"

struct elf_symbol {
	const char *name;
	u64 value, size; /* in a relocatable file, `value` includes its section's address */
	u64 start;       /* `value` without the Thumb bit of a function */
	u32 section;     /* an index, or ELF_NO_SECTION if absolute or common */
	u8 type, binding, other;
	bool is_function; /* or the resolver of an indirect one */
};

#define ELF_NO_SECTION UINT32_MAX

/* A zeroed table is empty. */
struct elf_symbols {
	const struct elf_file *elf;
	const u8 *entries;
	size_t count;
	struct bytes names;
	struct bytes large_sections; /* SHT_SYMTAB_SHNDX */
};

/* A NULL section gives an empty table. */
struct error *elf_symbols_open(const struct elf_file *elf, const struct elf_section *section,
			       struct elf_symbols *symbols);
/* .dynsym, through the program headers if the file has lost its section headers. */
struct error *elf_dynamic_symbols_open(const struct elf_file *elf, struct elf_symbols *symbols);
/* .symtab, or else .dynsym. Empty for NULL, and if it is malformed, which naming reports. */
struct elf_symbols elf_best_symbols(const struct elf_file *elf);
/* `index` is below `symbols->count`. */
struct elf_symbol elf_symbol_at(const struct elf_symbols *symbols, size_t index);

struct elf_relocation {
	u64 place;
	s64 addend; /* 0 in a table without addends, where it is at the place itself */
	u32 type, symbol;
};

struct elf_relocations {
	const struct elf_file *elf;
	const u8 *entries;
	size_t count;
	bool has_addends;
};

static inline size_t elf_relocation_size(const struct elf_relocations *relocations)
{
	return elf_word_size(relocations->elf) * (relocations->has_addends ? 3 : 2);
}

struct elf_relocations elf_relocations_over(const struct elf_file *elf, struct bytes bytes,
					    bool has_addends);
struct elf_relocation elf_relocation_at(const struct elf_relocations *relocations, size_t index);

/* The value of a DT_ tag; 0 if it is absent. */
u64 elf_dynamic_value(const struct elf_file *elf, u64 tag);
/* The table that one DT_ tag gives the address of, and another the size. */
struct bytes elf_dynamic_table(const struct elf_file *elf, u64 address_tag, u64 size_tag);
