/* What a sample says of a memory access. */
#pragma once

#include "base/buffer.h"

/* The kernel's perf_mem_data_src: "|OP LOAD|LVL L1 hit|SNP None|TLB L1 hit|LCK No|BLK  N/A". */
void print_data_source(u64 word, struct buffer *out);
/* "4K", or "N/A" for 0. */
void print_page_size(u64 size, struct buffer *out);
