/* Getting a file's bytes into a build-id cache, with as little disk as is safe. */
#pragma once

#include <sys/stat.h>

#include "elf/elf.h"

/*
 * Makes `path`, in `folder`, a clone, a hard link or a copy of the file, atomically. The error has
 * ENOSPC if the disk's reserve would be touched, and ESTALE if the file changed meanwhile.
 */
struct error *cache_copy(const char *folder, const char *path, const struct elf_file *elf);
/* The same error, if that many more bytes would touch the reserve of the folder's disk. */
struct error *cache_check_room(const char *folder, u64 size);

/*
 * Whether the file came from a package, an archive or a disk image: it is far older than its inode,
 * is root's and long unchanged, or cannot be written. A new version replaces such a file, where
 * `cp` would overwrite it.
 */
bool is_installed_file(const struct stat *status);
