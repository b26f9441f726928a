/* Where in an archive each kind of file is kept. The caller frees each name. */
#pragma once

#include "finder/finder.h"

/* Files with a recorded build id, in the layout of ~/.debug. */
#define ARCHIVED_CACHE ".debug"
#define ARCHIVED_FILES "files"
#define ARCHIVED_COMPANIONS "companions"
#define ARCHIVED_SOURCES "sources"

/* A file that only its path tells from others: a binary with no recorded build id, a JIT's map. */
char *archived_by_path(const char *recorded_path);
char *archived_debug_by_path(const char *recorded_path);
char *archived_companion(const struct elf_file *referrer, const char *path);
char *archived_kallsyms(enum kallsyms_kind kind);
char *archived_source(const char *path);

/* The host's path of a member of the archive unpacked in `folder`, or NULL. Frees `name`. */
char *archived_find(const char *folder, char *name);
