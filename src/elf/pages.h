/* Keeping a sweep over a large file from making all of it resident. */
#pragma once

#include "elf/elf.h"

/* Unmaps the pages of `part` until they are next read. Unpacked bytes stay as they are. */
void elf_release_pages(const struct elf_file *elf, struct bytes part);
