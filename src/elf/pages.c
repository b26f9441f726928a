#include "elf/pages.h"

#include <sys/mman.h>
#include <unistd.h>

/* The kernel cuts a request down to the disk's readahead, which is this much by default. */
#define LARGEST_REQUEST (128 * KIB)

static void advise(const struct elf_file *elf, struct bytes part, int advice)
{
	const struct file_content *content = &elf->content;
	size_t offset = (uintptr_t)part.data - (uintptr_t)content->bytes.data;

	if (!content->mapped || offset >= content->bytes.size)
		return;

	size_t into_page = offset % (size_t)sysconf(_SC_PAGESIZE);

	madvise((u8 *)part.data - into_page, into_page + part.size, advice);
}

void elf_release_pages(const struct elf_file *elf, struct bytes part)
{
	advise(elf, part, MADV_DONTNEED);
}

void elf_stop_readahead(const struct elf_file *elf, struct bytes part)
{
	advise(elf, part, MADV_RANDOM);
}

void elf_request_pages(const struct elf_file *elf, struct bytes part)
{
	for (size_t done = 0; done < part.size; done += LARGEST_REQUEST)
		advise(elf,
		       (struct bytes){ part.data + done, MIN(part.size - done, LARGEST_REQUEST) },
		       MADV_WILLNEED);
}
