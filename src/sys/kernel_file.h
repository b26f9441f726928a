/* The small text files and the folders of /proc, /sys and tracefs. Paths are printf formats. */
#pragma once

#include "base/file.h"
#include "base/text.h"

/* The content without white space at its end, or NULL with errno set. The caller frees it. */
char *kernel_file_text(const char *format, ...) PRINTF_LIKE(1, 2);
/* The number that the file starts with: decimal, or hexadecimal after 0x. */
bool kernel_file_number(s64 *value, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends the names in a folder, sorted, but for hidden ones. False, with errno, on failure. */
bool kernel_folder_names(struct arena *arena, string_list *names, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* What follows the colon in the line "KEY: value" of `text`, up to the end of `text`; or NULL. */
const char *kernel_text_value(const char *text, const char *key);

/* Where a file system is mounted, or NULL. `option` may be NULL. The caller frees the result. */
char *mount_point_of(const char *type, const char *option);
