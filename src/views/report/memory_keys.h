/* The readers of the sort keys that describe a sample's access to memory. */
#pragma once

#include "views/report/key.h"

typedef void key_reader(struct keyed_sample *subject, union stack_label *value);

key_reader read_data_symbol, read_data_dso, read_cache_line, read_physical_address, read_level,
	read_snoop, read_tlb, read_locked, read_blocked;
