#include "elf/tables.h"

static size_t symbol_size(const struct elf_file *elf)
{
	return elf->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static const struct elf_section *large_sections_of(const struct elf_file *elf,
						   const struct elf_section *table)
{
	const struct elf_section *section = elf_find_section_of_type(elf, SHT_SYMTAB_SHNDX);

	return section && section->link == (size_t)(table - elf->sections) ? section : NULL;
}

struct error *elf_symbols_open(const struct elf_file *elf, const struct elf_section *section,
			       struct elf_symbols *symbols)
{
	struct bytes entries, names, large_sections;

	*symbols = (struct elf_symbols){ 0 };
	if (!section)
		return NULL;
	if (section->link >= elf->section_count || elf->sections[section->link].type != SHT_STRTAB)
		return error_at(elf->path, section->offset, "section %s has no string table",
				section->name);
	TRY(elf_section_bytes(elf, section, &entries));
	TRY(elf_section_bytes(elf, &elf->sections[section->link], &names));
	TRY(elf_section_bytes(elf, large_sections_of(elf, section), &large_sections));
	*symbols = (struct elf_symbols){ elf, entries.data, entries.size / symbol_size(elf),
					 elf_string_table(names), large_sections };
	return NULL;
}

/* The last symbol ends the chain that starts at the highest bucket. */
static u64 count_from_gnu_hash(const struct elf_file *elf, struct bytes table)
{
	struct cursor cursor = cursor_over(table, elf->big_endian);
	u32 buckets = cursor_u32(&cursor), first_hashed = cursor_u32(&cursor);
	u32 filter_words = cursor_u32(&cursor);
	u64 last = 0;

	cursor_u32(&cursor); /* the filter's shift */
	cursor_take_array(&cursor, filter_words, elf_word_size(elf));
	for (u32 i = 0; i < buckets && !cursor.failed; i++) {
		u32 start = cursor_u32(&cursor);

		last = MAX(last, start);
	}
	if (last < first_hashed)
		return first_hashed;
	cursor_take_array(&cursor, last - first_hashed, sizeof(u32));
	while (!(cursor_u32(&cursor) & 1) && !cursor.failed)
		last++;
	return cursor.failed ? 0 : last + 1;
}

static u64 count_dynamic_symbols(const struct elf_file *elf)
{
	u64 gnu_hash = elf_dynamic_value(elf, DT_GNU_HASH), hash = elf_dynamic_value(elf, DT_HASH);

	if (gnu_hash)
		return count_from_gnu_hash(elf, elf_bytes_at(elf, gnu_hash));
	if (!hash)
		return 0;

	struct cursor cursor = cursor_over(elf_bytes_at(elf, hash), elf->big_endian);
	unsigned entry_size = elf->arch->has_wide_hash_table ? elf_word_size(elf) : sizeof(u32);

	cursor_skip(&cursor, entry_size); /* the number of buckets */
	return cursor_uint(&cursor, entry_size);
}

struct error *elf_dynamic_symbols_open(const struct elf_file *elf, struct elf_symbols *symbols)
{
	if (elf->section_count)
		return elf_symbols_open(elf, elf_find_section_of_type(elf, SHT_DYNSYM), symbols);

	u64 address = elf_dynamic_value(elf, DT_SYMTAB);
	struct bytes entries = elf_bytes_at(elf, address);
	u64 count = address ? count_dynamic_symbols(elf) : 0;

	*symbols = (struct elf_symbols){
		elf, entries.data, (size_t)MIN(count, entries.size / symbol_size(elf)),
		elf_string_table(elf_dynamic_table(elf, DT_STRTAB, DT_STRSZ))
	};
	return NULL;
}

static u32 section_index(const struct elf_symbols *symbols, size_t index, u16 small)
{
	if (likely(small < SHN_LORESERVE))
		return small;
	if (small != SHN_XINDEX || index >= symbols->large_sections.size / sizeof(u32))
		return ELF_NO_SECTION;
	return load_u32(symbols->large_sections.data + index * sizeof(u32),
			symbols->elf->big_endian);
}

struct elf_symbol elf_symbol_at(const struct elf_symbols *symbols, size_t index)
{
	const struct elf_file *elf = symbols->elf;
	const u8 *entry = symbols->entries + index * symbol_size(elf);
	bool big_endian = elf->big_endian;
	struct elf_symbol symbol = { elf_string(symbols->names, load_u32(entry, big_endian)) };
	u16 section;
	u8 info;

	if (elf->is_64_bit) {
		symbol.value = load_u64(entry + offsetof(Elf64_Sym, st_value), big_endian);
		symbol.size = load_u64(entry + offsetof(Elf64_Sym, st_size), big_endian);
		section = load_u16(entry + offsetof(Elf64_Sym, st_shndx), big_endian);
		info = entry[offsetof(Elf64_Sym, st_info)];
		symbol.other = entry[offsetof(Elf64_Sym, st_other)];
	} else {
		symbol.value = load_u32(entry + offsetof(Elf32_Sym, st_value), big_endian);
		symbol.size = load_u32(entry + offsetof(Elf32_Sym, st_size), big_endian);
		section = load_u16(entry + offsetof(Elf32_Sym, st_shndx), big_endian);
		info = entry[offsetof(Elf32_Sym, st_info)];
		symbol.other = entry[offsetof(Elf32_Sym, st_other)];
	}
	symbol.section = section_index(symbols, index, section);
	symbol.type = ELF64_ST_TYPE(info);
	symbol.binding = ELF64_ST_BIND(info);
	if (elf->type == ET_REL && symbol.section < elf->section_count)
		symbol.value += elf->sections[symbol.section].address;
	symbol.is_function = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
	if (symbol.is_function && symbol.other & elf->arch->thumb_symbol_mark & BIT(7))
		symbol.value |= 1;
	symbol.start =
		symbol.is_function ? arch_code_address(elf->arch, symbol.value) : symbol.value;
	return symbol;
}

struct elf_symbols elf_best_symbols(const struct elf_file *elf)
{
	const struct elf_section *full = elf ? elf_find_section_of_type(elf, SHT_SYMTAB) : NULL;
	struct elf_symbols symbols = { 0 };

	if (elf)
		error_free(full ? elf_symbols_open(elf, full, &symbols)
				: elf_dynamic_symbols_open(elf, &symbols));
	return symbols;
}

struct elf_relocations elf_relocations_over(const struct elf_file *elf, struct bytes bytes,
					    bool has_addends)
{
	struct elf_relocations relocations = { elf, bytes.data, .has_addends = has_addends };

	relocations.count = bytes.size / elf_relocation_size(&relocations);
	return relocations;
}

struct elf_relocation elf_relocation_at(const struct elf_relocations *relocations, size_t index)
{
	const struct elf_file *elf = relocations->elf;
	size_t size = elf_relocation_size(relocations);
	struct cursor cursor = cursor_over(
		(struct bytes){ relocations->entries + index * size, size }, elf->big_endian);
	u64 place = cursor_uint(&cursor, elf_word_size(elf));
	u64 info = cursor_uint(&cursor, elf_word_size(elf));
	u64 addend = cursor_uint(&cursor, elf_word_size(elf));

	/* Those fields are in the same order in either byte order. Only the first type counts. */
	if (elf->arch->has_three_relocation_types)
		info = elf->big_endian ? info & ~(u64)0xffffff00 : info << 32 | info >> 56;
	if (elf->is_64_bit)
		return (struct elf_relocation){ place, (s64)addend, ELF64_R_TYPE(info),
						ELF64_R_SYM(info) };
	return (struct elf_relocation){ place, (s32)addend, ELF32_R_TYPE(info), ELF32_R_SYM(info) };
}

u64 elf_dynamic_value(const struct elf_file *elf, u64 tag)
{
	const struct elf_segment *segment = elf_find_segment(elf, PT_DYNAMIC);

	if (!segment)
		return 0;

	struct cursor cursor = cursor_over(elf_file_range(elf, segment->offset, segment->file_size),
					   elf->big_endian);

	for (;;) {
		u64 found = cursor_uint(&cursor, elf_word_size(elf));
		u64 value = cursor_uint(&cursor, elf_word_size(elf));

		if (found == DT_NULL)
			return 0;
		if (found == tag)
			return value;
	}
}

struct bytes elf_dynamic_table(const struct elf_file *elf, u64 address_tag, u64 size_tag)
{
	u64 address = elf_dynamic_value(elf, address_tag), size = elf_dynamic_value(elf, size_tag);
	struct bytes rest = elf_bytes_at(elf, address);

	return (struct bytes){ rest.data, address ? (size_t)MIN(size, rest.size) : 0 };
}
