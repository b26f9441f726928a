#include "elf/identity.h"

#include "elf/pages.h"
#include "elf/tables.h"

/* Of a larger part, only this many evenly spread pieces are read: a board's flash is slow. */
#define MOST_PIECES 256
#define PIECE_SIZE (4 * KIB)

/* Recordings hold these hashes, so unlike those of base/hash.h they must never change. */
static u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * UINT64_C(0xff51afd7ed558ccd);
	return hash ^ hash >> 29;
}

static u32 folded(u64 hash)
{
	return (u32)(mix(hash, 1) >> 32);
}

static u64 mix_bytes(u64 hash, const u8 *at, size_t size)
{
	for (; size >= sizeof(u64); at += sizeof(u64), size -= sizeof(u64))
		hash = mix(hash, load_u64(at, false));
	while (size--)
		hash = mix(hash, *at++);
	return hash;
}

static u64 mix_range(u64 hash, const struct elf_file *elf, u64 offset, u64 size)
{
	struct bytes part = elf_file_range(elf, offset, size);

	if (part.size <= MOST_PIECES * PIECE_SIZE) {
		hash = mix_bytes(hash, part.data, part.size);
	} else {
		for (u64 i = 0; i < MOST_PIECES; i++)
			hash = mix_bytes(
				hash, part.data + (part.size - PIECE_SIZE) * i / (MOST_PIECES - 1),
				PIECE_SIZE);
	}
	elf_release_pages(elf, part);
	return hash;
}

/*
 * Code, constants, and the indexes of unwind rules, which have the address of every function.
 * Types are no guide, since a debug file makes them all SHT_NOBITS.
 */
static bool section_counts(const struct elf_section *section)
{
	return section->size && section->flags & SHF_ALLOC &&
	       (section->flags & SHF_EXECINSTR || !strcmp(section->name, ".rodata") ||
		!strcmp(section->name, ".eh_frame_hdr") || !strcmp(section->name, ".ARM.exidx"));
}

static bool is_code_segment(const struct elf_segment *segment)
{
	return segment->type == PT_LOAD && segment->flags & PF_X;
}

u32 elf_layout_hash(const struct elf_file *elf, enum code_id_basis basis)
{
	u64 hash = mix(elf->machine, elf->entry);

	for (size_t i = 0; basis == CODE_ID_SECTIONS && i < elf->section_count; i++)
		if (section_counts(&elf->sections[i]))
			hash = mix(mix(hash, elf->sections[i].address), elf->sections[i].size);
	for (size_t i = 0; basis == CODE_ID_SEGMENTS && i < elf->segment_count; i++)
		if (is_code_segment(&elf->segments[i]))
			hash = mix(mix(hash, elf->segments[i].address),
				   elf->segments[i].memory_size);
	return folded(hash);
}

/* The first segment can start with the file's headers, which strip rewrites. */
static u64 mix_segment(u64 hash, const struct elf_file *elf, const struct elf_segment *segment)
{
	u64 headers = elf->is_64_bit ? sizeof(Elf64_Ehdr) + elf->segment_count * sizeof(Elf64_Phdr)
				     : sizeof(Elf32_Ehdr) + elf->segment_count * sizeof(Elf32_Phdr);
	u64 skipped = segment->offset ? 0 : MIN(headers, segment->file_size);

	return mix_range(hash, elf, segment->offset + skipped, segment->file_size - skipped);
}

/* Sections are the better basis: strip clears the padding that some linkers put between them. */
u32 elf_content_hash(const struct elf_file *elf, enum code_id_basis basis)
{
	u64 hash = 0;

	array_for_each(segment, elf->segments, elf->segment_count) {
		if (!is_code_segment(segment))
			continue;
		/* Samples are file offsets, so the same code at another offset would mislead. */
		hash = mix(hash, segment->address - segment->offset);
		if (basis == CODE_ID_SEGMENTS)
			hash = mix_segment(hash, elf, segment);
	}
	for (size_t i = 0; basis == CODE_ID_SECTIONS && i < elf->section_count; i++) {
		const struct elf_section *section = &elf->sections[i];

		if (section_counts(section) && section->type != SHT_NOBITS)
			hash = mix_range(hash, elf, section->offset, section->size);
	}
	return folded(hash);
}

/* A sum, since a partial strip can reorder the symbols that it keeps. */
u16 elf_functions_hash(const struct elf_file *elf, u8 binding)
{
	struct elf_symbols symbols = { 0 };
	u64 sum = 0;

	error_free(elf_symbols_open(elf, elf_find_section_of_type(elf, SHT_SYMTAB), &symbols));
	for (size_t i = 0; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbol_at(&symbols, i);

		if (symbol.type == STT_FUNC && symbol.binding == binding &&
		    symbol.section != SHN_UNDEF)
			sum += mix_bytes(mix(1, symbol.value), (const u8 *)symbol.name,
					 strlen(symbol.name));
	}
	return sum ? (u16)MAX(folded(sum) >> 16, 1) : 0;
}

struct code_id elf_code_id(const struct elf_file *elf)
{
	enum code_id_basis basis = CODE_ID_SEGMENTS;

	for (size_t i = 0; i < elf->section_count; i++)
		if (elf->sections[i].flags & SHF_EXECINSTR)
			basis = CODE_ID_SECTIONS;
	return (struct code_id){ basis, elf_layout_hash(elf, basis), elf_content_hash(elf, basis),
				 elf_functions_hash(elf, STB_GLOBAL),
				 elf_functions_hash(elf, STB_LOCAL) };
}
