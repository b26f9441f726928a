/* Which pages of a large file are read from disk, and stay resident. Unpacked bytes are left alone.
 */
#pragma once

#include "elf/elf.h"

/* Unmaps the pages of `part` until they are next read. */
void elf_release_pages(const struct elf_file *elf, struct bytes part);
/* From now on, touching a page of `part` reads no others from disk. */
void elf_stop_readahead(const struct elf_file *elf, struct bytes part);
/* Starts to read those pages of `part` that are not in memory. */
void elf_request_pages(const struct elf_file *elf, struct bytes part);
