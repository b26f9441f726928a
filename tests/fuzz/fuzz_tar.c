#include <stdio.h>
#include <sys/mman.h>

#include "archive/tar_reader.h"
#include "base/file.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Else almost no changed header would get past its checksum. */
static void mend_checksums(u8 *data, size_t size)
{
	for (size_t at = 0; at + TAR_BLOCK <= size; at += TAR_BLOCK) {
		struct tar_header *header = (struct tar_header *)(data + at);

		if (header->magic[0] == TAR_MAGIC[0])
			snprintf(header->checksum, sizeof(header->checksum), "%o",
				 tar_checksum(*header));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(close_variable) int fd = memfd_create("tar", 0);
	CLEANUP(tar_reader_close) struct tar_reader reader = { 0 };
	AUTO_FREE u8 *copy = xmemdup(data, size);
	struct tar_member member = { "" };

	mend_checksums(copy, size);

	struct error *error =
		write_all(fd, copy, size, "tar") ?: tar_reader_open(&reader, fd, "tar", MIB);

	while (!error && member.name) {
		error = tar_next(&reader, &member);
		if (!error && member.size > MAX(size, MIB))
			abort();
	}
	error_free(error);
	return 0;
}
