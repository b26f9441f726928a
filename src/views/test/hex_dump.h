/* The bytes that `objdump -s` shows of one section. */
#pragma once

#include "base/buffer.h"

/* Zeroed when empty. */
struct hex_dump {
	u64 address;
	struct buffer bytes;
};

/* Takes the lines that follow each other without a gap, from the first on. */
void hex_dump_parse(struct hex_dump *dump, struct bytes listing);
/* From that address to the end; none if the dump does not hold it. */
struct bytes hex_dump_at(const struct hex_dump *dump, u64 address);
