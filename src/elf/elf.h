/* ELF files of any class and byte order. All functions are thread-safe. */
#pragma once

#include "arch/arch.h"
#include "base/build_id.h"
#include "base/file.h"
#include "base/once.h"

struct elf_section {
	const char *name;
	u32 type, link, info;
	u64 flags, address, offset, size, entry_size, alignment;
};

struct elf_segment {
	u32 type, flags;
	u64 offset, address, file_size, memory_size, alignment;
};

/* A section that had to be unpacked or relocated. */
struct prepared_section {
	struct once once;
	struct bytes bytes;
	struct error *error;
};

struct elf_file {
	const char *path;
	struct bytes bytes;
	bool big_endian, is_64_bit;
	u16 type, machine;
	const struct arch *arch; /* of that machine in either class; zeroed if there is none */
	u32 flags;
	u64 entry;
	struct build_id build_id;
	struct bytes whole_build_id; /* can be longer than a recording holds */
	const struct elf_section *sections;
	size_t section_count;
	const struct elf_segment *segments;
	size_t segment_count;
	struct file_content content;       /* empty if the caller owns the bytes */
	struct prepared_section *prepared; /* one for each section */
};

/* A file that is itself compressed with gzip, xz or zstd, as modules are, is unpacked. */
struct error *elf_open(const char *path, struct elf_file **elf);
/* An ELF file that lies inside another file. `name` is for messages. */
struct error *elf_open_part(const char *path, u64 offset, u64 size, const char *name,
			    struct elf_file **elf);
/* `bytes` must outlive the result. `path` is for messages. */
struct error *elf_open_bytes(const char *path, struct bytes bytes, struct elf_file **elf);
void elf_close(struct elf_file *elf);
/* An error if the file was cut or overwritten: then nothing read from it holds. Takes NULL. */
struct error *elf_check_unchanged(const struct elf_file *elf);

static inline unsigned elf_word_size(const struct elf_file *elf)
{
	return elf->is_64_bit ? 8 : 4;
}

/* No bytes unless the whole range is in the file. */
struct bytes elf_file_range(const struct elf_file *elf, u64 offset, u64 size);
/* The build id in a run of notes, such as /sys/kernel/notes; empty if there is none. */
struct build_id elf_notes_build_id(struct bytes notes, bool big_endian, u64 alignment);

/* `bytes` up to the last NUL, so that every offset in it starts a whole string. */
struct bytes elf_string_table(struct bytes bytes);

/* "" if the offset is outside `table`, which is from elf_string_table(). */
static inline const char *elf_string(struct bytes table, u64 offset)
{
	return offset < table.size ? (const char *)table.data + offset : "";
}

/* NULL if absent or SHT_NOBITS. Asking for .debug_X also finds .zdebug_X. */
const struct elf_section *elf_find_section(const struct elf_file *elf, const char *name);
const struct elf_segment *elf_find_segment(const struct elf_file *elf, u32 type);
const struct elf_section *elf_find_section_of_type(const struct elf_file *elf, u32 type);

/*
 * A section's content, decompressed on first use and kept until elf_close(). Threads can unpack
 * different sections at once. A NULL section gives no bytes and no error.
 *
 * In a relocatable file (a kernel module) the allocated sections are given addresses that do not
 * overlap, with .text at 0, and relocations are applied to the debug sections to match.
 */
struct error *elf_section_bytes(const struct elf_file *elf, const struct elf_section *section,
				struct bytes *bytes);

/* Conversions through the loadable segments. Those of a separate debug file cannot be trusted. */
bool elf_offset_to_address(const struct elf_file *elf, u64 offset, u64 *address);
bool elf_address_to_offset(const struct elf_file *elf, u64 address, u64 *offset);
/* The file's bytes from an ELF address to the end of its segment; none if it has none there. */
struct bytes elf_bytes_at(const struct elf_file *elf, u64 address);
