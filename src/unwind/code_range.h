/* A task's mapping, as the unwinder needs to know it. */
#pragma once

#include "tasks/address_space.h"
#include "unwind/unwinder.h"

static inline struct code_range mapping_code_range(const struct mapping *mapping,
						   struct unwind_tables *tables)
{
	return (struct code_range){
		.start = mapping->start,
		.end = mapping->last + (mapping->last != UINT64_MAX),
		.file_offset = mapping->offset,
		.name = mapping->dso->path,
		.tables = tables,
	};
}
