/* Making, filling and removing folders. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* An error, which starts with `flag`, unless `path` is a folder. */
struct error *folder_check(const char *flag, const char *path);
/* As mkdir -p. */
struct error *folder_make(const char *path);
/* As rm -rf: links are removed, not followed, and a missing path is no error. */
struct error *folder_remove(const char *path);
/* Others see the old file or the whole new one, and a failure leaves the old one. */
struct error *file_replace(const char *path, struct bytes content, mode_t mode);
/* `path` without a leading slash and without empty, "." and ".." parts. The caller frees it. */
char *path_confined(const char *path);
/* `path` without "//", "." and, where the text allows, "..". The caller frees it. */
char *path_simplified(const char *path);
