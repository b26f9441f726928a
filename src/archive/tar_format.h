/* The blocks of a tar file, by POSIX ustar with the extensions of GNU tar and pax. */
#pragma once

#include "base/types.h"

#define TAR_BLOCK 512
#define TAR_MAGIC "ustar"
/* The first byte of a number that is too large for octal digits, and follows in base 256. */
#define TAR_BINARY_NUMBER 0x80

enum tar_type {
	TAR_FILE = '0',
	TAR_HARD_LINK = '1',
	TAR_SYMLINK = '2',
	TAR_FOLDER = '5',
	TAR_LONG_TARGET = 'K',
	TAR_LONG_NAME = 'L',
	TAR_PAX_GLOBAL = 'g',
	TAR_PAX = 'x',
};

struct tar_header {
	char name[100], mode[8], uid[8], gid[8], size[12], modified[12], checksum[8], type;
	char target[100], magic[6], version[2], user[32], group[32], major[8], minor[8];
	char prefix[155], padding[12];
};

/* The sum of its bytes, with spaces in the place of the sum. */
static inline u32 tar_checksum(struct tar_header header)
{
	u32 sum = 0;

	__builtin_memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const u8 *)&header)[i];
	return sum;
}

static inline size_t tar_padding(u64 size)
{
	return (size_t)(-size % TAR_BLOCK);
}
