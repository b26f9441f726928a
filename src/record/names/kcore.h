/* The memory of the running kernel, through /proc/kcore. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct kcore_segment {
	u64 address, size, file_offset;
};

struct kcore {
	int fd;
	VEC(struct kcore_segment) segments;
};

struct error *kcore_open(struct kcore **result);
/* Takes NULL. */
void kcore_close(struct kcore *kcore);
bool kcore_read(const struct kcore *kcore, u64 address, void *bytes, size_t size);
