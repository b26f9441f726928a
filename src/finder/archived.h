/* Where in an archive each kind of file is kept. The caller frees each name. */
#pragma once

#include "base/vec.h"
#include "elf/elf.h"

/* Files with a recorded build id, in the layout of ~/.debug. */
#define ARCHIVED_CACHE ".debug"
#define ARCHIVED_FILES "files"
#define ARCHIVED_COMPANIONS "companions"
#define ARCHIVED_SOURCES "sources"

enum kallsyms_kind {
	KALLSYMS_GIVEN,   /* by --kallsyms */
	KALLSYMS_CACHED,  /* of the recorded build, but perhaps of another boot */
	KALLSYMS_RUNNING, /* of this machine or the archive's, running the recorded kernel */
	KALLSYMS_SYSROOT  /* a copy at SYMFS/proc/kallsyms */
};

/* A file that is neither a binary nor a kallsyms and has been in use, for an archive to hold. */
struct side_file {
	const char *archived_name, *path;
};

typedef VEC(struct side_file) side_files;

/* A file that only its path tells from others: a binary with no recorded build id, a JIT's map. */
char *archived_by_path(const char *recorded_path);
char *archived_debug_by_path(const char *recorded_path);
char *archived_companion(const struct elf_file *referrer, const char *path);
char *archived_kallsyms(enum kallsyms_kind kind);
char *archived_source(const char *path);

/* The host's path of a member of the archive unpacked in `folder`, or NULL. Frees `name`. */
char *archived_find(const char *folder, char *name);
