/* Finds the files behind a recording's mappings, and refuses the wrong ones. Thread-safe. */
#pragma once

#include "arch/arch.h"
#include "base/notes.h"
#include "base/vec.h"
#include "elf/elf.h"

/* Where the user told us to look. Any may be NULL. */
struct search_paths {
	const char *symfs;
	const char *kallsyms;
	const char *vmlinux;
	const char *build_id_dir; /* default: SYMFS/.debug and ~/.debug */
};

/* What a recording says of its machine. Any may be unknown (NULL or empty). */
struct origin {
	const struct arch *arch;
	bool big_endian;
	const char *host_name;
	const char *release;
	struct build_id kernel_build_id;
};

enum binary_kind {
	BINARY_USER,
	BINARY_VDSO,
	BINARY_KERNEL,
	BINARY_KERNEL_MODULE
};

struct binary_query {
	enum binary_kind kind;
	const char *path; /* as recorded: may end in " (deleted)", or be "[vdso]" or "[zram]" */
	struct build_id build_id;
};

/* A path that was tried. */
struct attempt {
	const char *path;
	const char *refusal; /* NULL if the file was taken */
};

/* The files that describe one mapped object. Any may be NULL. The finder owns them. */
struct binary {
	const struct elf_file *image; /* code, program headers, .dynsym, .eh_frame, .ARM.exidx */
	const struct elf_file *debug; /* .symtab and DWARF; may be `image` */
	VEC(struct attempt) attempts;
};

struct finder;

/* The arguments, and the strings in them, must outlive the finder. */
struct finder *finder_new(const struct search_paths *paths, const struct origin *origin,
			  struct notes *notes);
void finder_free(struct finder *finder);

/* Never NULL. If only a wrong file is there, adds one note with its name, why, and the remedy. */
const struct binary *finder_find(struct finder *finder, const struct binary_query *query);

/*
 * A file that DWARF refers to (dwz, .dwo, .dwp), or NULL. A relative `path` starts at the folder
 * of `referrer`. `build_id` may be empty. The finder owns the result.
 */
const struct elf_file *finder_find_companion(struct finder *finder, const struct elf_file *referrer,
					     const char *path, const struct build_id *build_id);

/* The ELF address of an offset in the file that was mapped, even if only a debug file is here. */
bool binary_address(const struct binary *binary, u64 file_offset, u64 *address);
