/* A program, library, kernel or module: how it is asked for, and the files that were found. */
#pragma once

#include "base/code_id.h"
#include "base/vec.h"
#include "elf/elf.h"
#include "elf/tables.h"
#include "finder/evidence.h"

enum binary_kind {
	BINARY_USER,
	BINARY_VDSO,
	BINARY_KERNEL,
	BINARY_KERNEL_MODULE
};

struct binary_query {
	enum binary_kind kind;
	/* As recorded: may end in " (deleted)", or be "[zram]", "[vdso]" or "[vdso32]". */
	const char *path;
	struct build_id build_id;
	struct code_id code_id;

	/* For a file with neither id; any may be zero. Gathering is slow, and so only on demand. */
	struct mapped_range as_loaded;
	const struct file_evidence *(*gather_evidence)(void *context, const char *recorded_path);
	void *context;
};

/* A path that was tried. */
struct attempt {
	const char *path;
	const char *refusal; /* NULL if the file was taken */
	const char *remedy;  /* NULL unless a file was there, and was the wrong one */
	bool is_other_build;
	const char *server_remedy; /* NULL unless a server failed, and so may have the file */
};

/* The files that describe one mapped object. Any may be NULL. The finder owns them. */
struct binary {
	const struct binary_query *query;
	const struct elf_file *image; /* code, program headers, .dynsym, .eh_frame, .ARM.exidx */
	const struct elf_file *debug; /* .symtab and DWARF; may be `image` */
	VEC(struct attempt) attempts;
	/* If a refusal left it without names: the file, the reason and the remedy. Else NULL. */
	const char *complaint;
	/* Nothing refuted the files of this program or library, but no id vouches for them. */
	bool is_unverified;
	/* Tells it from others without a build id that had its path. */
	const char *unique_path;
};

/* The ELF address of an offset in the file that was mapped, even if only a debug file is here. */
bool binary_address(const struct binary *binary, u64 file_offset, u64 *address);

/* The file with the .symtab, or NULL. */
const struct elf_file *binary_symbol_file(const struct binary *binary);
