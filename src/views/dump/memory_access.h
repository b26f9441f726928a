/* What a sample says of a memory access. */
#pragma once

#include "base/buffer.h"

enum access_part {
	ACCESS_OPERATION,
	ACCESS_LEVEL,
	ACCESS_SNOOP,
	ACCESS_TLB,
	ACCESS_LOCK,
	ACCESS_BLOCK
};

/* One part of what print_data_source() prints, such as "L1 hit". */
void print_access_part(u64 word, enum access_part part, struct buffer *out);
/* The kernel's perf_mem_data_src: "|OP LOAD|LVL L1 hit|SNP None|TLB L1 hit|LCK No|BLK  N/A". */
void print_data_source(u64 word, struct buffer *out);
/* "4K", or "N/A" for 0. */
void print_page_size(u64 size, struct buffer *out);
