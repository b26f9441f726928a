/* The relocations that compilers put in the debug sections of kernel modules. */
#include "elf/relocate.h"
#include "elf/tables.h"

static const struct relocation_rule *find_rule(const struct arch *arch, u32 type)
{
	for (const struct relocation_rule *rule = arch->relocations; rule && rule->type; rule++)
		if (rule->type == type)
			return rule;
	return NULL;
}

static void store_bits(u8 *at, size_t size, u64 value, bool big_endian)
{
	for (size_t i = 0; i < size; i++, value >>= 8)
		at[big_endian ? size - 1 - i : i] = (u8)value;
}

/* Keeps the length of the number that is there. */
static void store_uleb(u8 *at, size_t size, u64 value)
{
	for (size_t i = 0; i < size; i++, value >>= 7)
		at[i] = (value & 0x7f) | (i + 1 < size ? 0x80 : 0);
}

/* `field` is at the place, in writable memory. False if the field does not fit there. */
static bool apply(const struct relocation_rule *rule, struct cursor field, u64 value,
		  bool has_addend)
{
	u8 *at = (u8 *)field.at;
	bool is_uleb = rule->bits == ULEB128_BITS;
	u64 old = is_uleb ? cursor_uleb(&field) : cursor_uint(&field, (rule->bits + 7) / 8);
	size_t size = (size_t)(field.at - at);

	if (field.failed)
		return false;
	if (rule->operation == RELOCATION_SUBTRACT)
		value = old - value;
	else if (rule->operation == RELOCATION_ADD || !has_addend)
		value += old;
	if (is_uleb) {
		store_uleb(at, size, value);
	} else {
		u64 mask = UINT64_MAX >> (64 - rule->bits);

		store_bits(at, size, (old & ~mask) | (value & mask), field.big_endian);
	}
	return true;
}

static struct error *apply_table(const struct elf_file *elf, const struct elf_section *table,
				 struct bytes content)
{
	struct elf_symbols symbols;
	struct bytes entries;

	if (table->link >= elf->section_count || elf->sections[table->link].type != SHT_SYMTAB)
		return error_new("its relocations have no symbol table");
	TRY(elf_symbols_open(elf, &elf->sections[table->link], &symbols));
	TRY(elf_section_bytes(elf, table, &entries));

	struct elf_relocations relocations =
		elf_relocations_over(elf, entries, table->type == SHT_RELA);

	for (size_t i = 0; i < relocations.count; i++) {
		struct elf_relocation relocation = elf_relocation_at(&relocations, i);
		const struct relocation_rule *rule = find_rule(elf->arch, relocation.type);
		struct cursor field = cursor_over(content, elf->big_endian);

		/* The others locate thread-local variables, which nothing here reads. */
		if (!rule)
			continue;
		if (relocation.symbol >= symbols.count)
			return error_new("relocation %zu refers to a missing symbol", i);

		u64 value = elf_symbol_at(&symbols, relocation.symbol).value;

		cursor_seek(&field, relocation.place);
		if (!apply(rule, field, value + (u64)relocation.addend, relocations.has_addends))
			return error_new("relocation %zu is outside the section", i);
	}
	return NULL;
}

struct error *elf_relocate(const struct elf_file *elf, const struct elf_section *section,
			   u8 *content, size_t size)
{
	const struct elf_section *table = elf_relocations_of(elf, section);

	return table ? apply_table(elf, table, (struct bytes){ content, size }) : NULL;
}

const struct elf_section *elf_relocations_of(const struct elf_file *elf,
					     const struct elf_section *target)
{
	array_for_each(section, elf->sections, elf->section_count)
		if ((section->type == SHT_REL || section->type == SHT_RELA) &&
		    section->info == (size_t)(target - elf->sections))
			return section;
	return NULL;
}
