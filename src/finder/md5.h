/* The checksum with which DWARF 5 identifies a source file (RFC 1321). */
#pragma once

#include "base/types.h"

#define MD5_SIZE 16

struct md5 {
	u8 bytes[MD5_SIZE];
};

struct md5 md5_of(struct bytes content);
