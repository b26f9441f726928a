/* Finding sections, and their content as it was before compression. */
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/cursor.h"
#include "base/text.h"
#include "compression/decompress.h"
#include "elf/relocate.h"

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older C libraries lack */
#define UNPACKED_SECTION_LIMIT ((u64)4096 * MIB)
/* The most that deflate can reach. Debug data is nowhere near it, with zstd either. */
#define RATIO_LIMIT 1032
#define HUGE_PAGE_SIZE (2 * MIB)

struct packed {
	enum compression kind;
	struct bytes input;
	u64 size;
};

const struct elf_section *elf_find_section(const struct elf_file *elf, const char *name)
{
	bool is_debug = starts_with(name, ".debug_");

	array_for_each(section, elf->sections, elf->section_count) {
		if (section->type == SHT_NOBITS)
			continue;
		if (!strcmp(section->name, name) || (is_debug && starts_with(section->name, ".z") &&
						     !strcmp(section->name + 2, name + 1)))
			return section;
	}
	return NULL;
}

const struct elf_segment *elf_find_segment(const struct elf_file *elf, u32 type)
{
	for (size_t i = 0; i < elf->segment_count; i++) {
		if (elf->segments[i].type == type)
			return &elf->segments[i];
	}
	return NULL;
}

const struct elf_section *elf_find_section_of_type(const struct elf_file *elf, u32 type)
{
	for (size_t i = 0; i < elf->section_count; i++)
		if (elf->sections[i].type == type)
			return &elf->sections[i];
	return NULL;
}

struct bytes elf_string_table(struct bytes bytes)
{
	const u8 *last = bytes.size ? memrchr(bytes.data, 0, bytes.size) : NULL;

	return (struct bytes){ bytes.data, last ? (size_t)(last - bytes.data) + 1 : 0 };
}

/* The form from before SHF_COMPRESSED: "ZLIB", then the size in big-endian. */
static bool has_old_compression(const struct elf_section *section, struct bytes raw)
{
	return starts_with(section->name, ".zdebug") && raw.size >= 4 &&
	       !memcmp(raw.data, "ZLIB", 4);
}

static struct error *read_compression_header(const struct elf_file *elf,
					     const struct elf_section *section, struct bytes raw,
					     struct packed *packed)
{
	bool standard = section->flags & SHF_COMPRESSED;
	struct cursor cursor = cursor_over(raw, standard ? elf->big_endian : true);
	u32 type = cursor_u32(&cursor);

	if (standard) {
		cursor_skip(&cursor, elf->is_64_bit ? sizeof(u32) : 0);
		packed->size = cursor_uint(&cursor, elf_word_size(elf));
		cursor_skip(&cursor, elf_word_size(elf)); /* alignment */
	} else {
		type = ELFCOMPRESS_ZLIB;
		packed->size = cursor_u64(&cursor);
	}
	packed->input = cursor_bytes(&cursor, cursor_left(&cursor));
	packed->kind = type == ELFCOMPRESS_ZLIB ? COMPRESSION_ZLIB : COMPRESSION_ZSTD;
	if (cursor.failed)
		return error_new("its compression header is cut short");
	if (type != ELFCOMPRESS_ZLIB && type != COMPRESSED_WITH_ZSTD)
		return error_new("unknown compression type %u", type);
	if (packed->size > MIN(UNPACKED_SECTION_LIMIT, SIZE_MAX / 2) ||
	    packed->size > (u64)packed->input.size * RATIO_LIMIT + MIB)
		return error_new("%zu bytes claim to unpack to %" PRIu64
				 ", which is past the limit",
				 packed->input.size, packed->size);
	return NULL;
}

/* Faulting in small pages takes nearly as long as decompressing into them. */
static u8 *allocate_output(size_t size)
{
	void *memory;

	if (size < HUGE_PAGE_SIZE)
		return malloc(MAX(size, 1));
	if (posix_memalign(&memory, HUGE_PAGE_SIZE, size))
		return NULL;
	madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

static struct error *unpack(const struct elf_file *elf, const struct elf_section *section,
			    struct bytes raw, struct bytes *bytes)
{
	struct packed packed;

	TRY(read_compression_header(elf, section, raw, &packed));

	u8 *output = allocate_output((size_t)packed.size);

	if (!output)
		return error_new("no memory to unpack %" PRIu64 " bytes", packed.size);
	*bytes = (struct bytes){ output, (size_t)packed.size };
	if (!BUILT_WITH(compression))
		return compression_not_built(packed.kind);
	return decompress_exactly(packed.kind, packed.input, output, bytes->size);
}

static bool is_compressed(const struct elf_section *section, struct bytes raw)
{
	return section->flags & SHF_COMPRESSED || has_old_compression(section, raw);
}

static bool needs_relocation(const struct elf_file *elf, const struct elf_section *section)
{
	bool is_read = starts_with(section->name, ".debug_") ||
		       starts_with(section->name, ".zdebug_") || !strcmp(section->name, ".opd");

	/* The type keeps the tables that relocation itself reads from waiting for it. */
	bool holds_data = section->type == SHT_PROGBITS || section->type == SHT_MIPS_DWARF;

	return elf->type == ET_REL && holds_data && is_read && elf_relocations_of(elf, section);
}

/* `bytes` is the caller's to free, even after an error. */
static struct error *prepare(const struct elf_file *elf, const struct elf_section *section,
			     struct bytes raw, struct bytes *bytes)
{
	if (is_compressed(section, raw))
		TRY(unpack(elf, section, raw, bytes));
	else
		*bytes = (struct bytes){ xmemdup(raw.data, raw.size), raw.size };
	if (needs_relocation(elf, section))
		TRY(elf_relocate(elf, section, (u8 *)bytes->data, bytes->size));
	return NULL;
}

struct error *elf_section_bytes(const struct elf_file *elf, const struct elf_section *section,
				struct bytes *bytes)
{
	*bytes = (struct bytes){ 0 };
	if (!section || section->type == SHT_NOBITS || !section->size)
		return NULL;

	struct bytes raw = elf_file_range(elf, section->offset, section->size);

	if (!raw.size)
		return error_at(elf->path, section->offset,
				"section %s runs past the end of the file", section->name);
	if (!is_compressed(section, raw) && !needs_relocation(elf, section)) {
		*bytes = raw;
		return NULL;
	}

	struct prepared_section *prepared = &elf->prepared[section - elf->sections];

	if (once_begin(&prepared->once)) {
		prepared->error = prepare(elf, section, raw, &prepared->bytes);
		once_end(&prepared->once);
	}
	if (prepared->error)
		return error_at(elf->path, section->offset, "section %s: %s", section->name,
				prepared->error->message);
	*bytes = prepared->bytes;
	return NULL;
}
