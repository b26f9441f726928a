/* The relocations that compilers put in the debug sections of kernel modules. */
#include "elf/relocate.h"
#include "elf/tables.h"

#include "base/cursor.h"

/* Newer than some C libraries. */
#define RISCV_SET_ULEB128 60
#define RISCV_SUB_ULEB128 61

enum relocation_operation {
	SET,
	ADD,
	SUBTRACT
};

#define ULEB128_BITS 0

static const struct relocation_rule {
	u16 machine, type;
	u8 operation, bits;
} rules[] = {
	{ EM_X86_64, R_X86_64_32, SET, 32 },
	{ EM_X86_64, R_X86_64_64, SET, 64 },
	{ EM_X86_64, R_X86_64_32S, SET, 32 },
	{ EM_386, R_386_32, SET, 32 },
	{ EM_ARM, R_ARM_ABS32, SET, 32 },
	{ EM_AARCH64, R_AARCH64_ABS32, SET, 32 },
	{ EM_AARCH64, R_AARCH64_ABS64, SET, 64 },
	{ EM_PPC, R_PPC_ADDR32, SET, 32 },
	{ EM_PPC64, R_PPC64_ADDR32, SET, 32 },
	{ EM_PPC64, R_PPC64_ADDR64, SET, 64 },
	{ EM_S390, R_390_32, SET, 32 },
	{ EM_S390, R_390_64, SET, 64 },
	{ EM_RISCV, R_RISCV_32, SET, 32 },
	{ EM_RISCV, R_RISCV_64, SET, 64 },
	/* The RISC-V linker shortens code, so even differences are left to it. */
	{ EM_RISCV, R_RISCV_ADD8, ADD, 8 },
	{ EM_RISCV, R_RISCV_ADD16, ADD, 16 },
	{ EM_RISCV, R_RISCV_ADD32, ADD, 32 },
	{ EM_RISCV, R_RISCV_ADD64, ADD, 64 },
	{ EM_RISCV, R_RISCV_SUB6, SUBTRACT, 6 },
	{ EM_RISCV, R_RISCV_SUB8, SUBTRACT, 8 },
	{ EM_RISCV, R_RISCV_SUB16, SUBTRACT, 16 },
	{ EM_RISCV, R_RISCV_SUB32, SUBTRACT, 32 },
	{ EM_RISCV, R_RISCV_SUB64, SUBTRACT, 64 },
	{ EM_RISCV, R_RISCV_SET6, SET, 6 },
	{ EM_RISCV, R_RISCV_SET8, SET, 8 },
	{ EM_RISCV, R_RISCV_SET16, SET, 16 },
	{ EM_RISCV, R_RISCV_SET32, SET, 32 },
	{ EM_RISCV, RISCV_SET_ULEB128, SET, ULEB128_BITS },
	{ EM_RISCV, RISCV_SUB_ULEB128, SUBTRACT, ULEB128_BITS },
};

static const struct relocation_rule *find_rule(u16 machine, u32 type)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].machine == machine && rules[i].type == type)
			return &rules[i];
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
	if (rule->operation == SUBTRACT)
		value = old - value;
	else if (rule->operation == ADD || !has_addend)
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
		const struct relocation_rule *rule = find_rule(elf->machine, relocation.type);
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
	for (size_t i = 0; i < elf->section_count; i++) {
		const struct elf_section *section = &elf->sections[i];

		if ((section->type == SHT_REL || section->type == SHT_RELA) &&
		    section->info == (size_t)(target - elf->sections))
			return section;
	}
	return NULL;
}
