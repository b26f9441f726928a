#include "elf/pages.h"

#include <sys/mman.h>
#include <unistd.h>

void elf_release_pages(const struct elf_file *elf, struct bytes part)
{
	const struct file_content *content = &elf->content;
	size_t offset = (uintptr_t)part.data - (uintptr_t)content->bytes.data;

	if (!content->mapped || offset >= content->bytes.size)
		return;

	size_t into_page = offset % (size_t)sysconf(_SC_PAGESIZE);

	madvise((u8 *)part.data - into_page, into_page + part.size, MADV_DONTNEED);
}
