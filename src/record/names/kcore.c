#include "record/names/kcore.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

#define KCORE_PATH "/proc/kcore"

static bool read_at(int fd, u64 offset, void *bytes, size_t size)
{
	return offset <= INT64_MAX && pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* The kernel's word can be wider than ours. */
static bool read_segments(struct kcore *kcore)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} file;
	Elf32_Phdr narrow;
	Elf64_Phdr segment;

	if (!read_at(kcore->fd, 0, &file, sizeof(file)) ||
	    memcmp(file.wide.e_ident, ELFMAG, SELFMAG) != 0)
		return false;

	const bool is_wide = file.wide.e_ident[EI_CLASS] == ELFCLASS64;

	for (u64 i = 0; i < (is_wide ? file.wide.e_phnum : file.narrow.e_phnum); i++) {
		if (is_wide ? !read_at(kcore->fd, file.wide.e_phoff + i * sizeof(segment), &segment,
				       sizeof(segment))
			    : !read_at(kcore->fd, file.narrow.e_phoff + i * sizeof(narrow), &narrow,
				       sizeof(narrow)))
			return false;
		if (!is_wide)
			segment = (Elf64_Phdr){ narrow.p_type, .p_offset = narrow.p_offset,
						.p_vaddr = narrow.p_vaddr,
						.p_filesz = narrow.p_filesz };
		if (segment.p_type == PT_LOAD)
			vec_push(&kcore->segments,
				 (struct kcore_segment){ segment.p_vaddr, segment.p_filesz,
							 segment.p_offset });
	}
	return true;
}

struct error *kcore_open(struct kcore **result)
{
	int fd = open(KCORE_PATH, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_system("--kcore needs root, and a kernel with CONFIG_PROC_KCORE that "
				    "is not locked down: " KCORE_PATH);
	*result = NEW(struct kcore);
	(*result)->fd = fd;
	if (read_segments(*result))
		return NULL;
	kcore_close(*result);
	*result = NULL;
	return error_new("--kcore: " KCORE_PATH " is not an ELF file, as in many containers");
}

void kcore_close(struct kcore *kcore)
{
	if (!kcore)
		return;
	close_variable(&kcore->fd);
	vec_free(&kcore->segments);
	free(kcore);
}

bool kcore_read(const struct kcore *kcore, u64 address, void *bytes, size_t size)
{
	vec_for_each(segment, &kcore->segments) {
		u64 skipped = address - segment->address;

		if (skipped < segment->size && size <= segment->size - skipped)
			return read_at(kcore->fd, segment->file_offset + skipped, bytes, size);
	}
	return false;
}
