/* What a mapping record means, going by its name. */
#pragma once

#include "perfdata/record.h"
#include "tasks/address_space.h"

#define KERNEL_NAME "[kernel.kallsyms]"

bool is_generated_code(const struct mmap_fields *mmap);
/* As code that the process's perf-PID.map names. The record's size is not 0. */
struct mapping generated_mapping_from(const struct mmap_fields *mmap, u64 process_born,
				      struct dsos *dsos);

/* Each is false if the record maps nothing. */
bool user_mapping_from(const struct mmap_fields *mmap, u64 process_born, struct dsos *dsos,
		       struct mapping *mapping);
bool kernel_mapping_from(const struct mmap_fields *mmap, struct dsos *dsos,
			 struct mapping *mapping);
bool symbol_mapping_from(const struct ksymbol_fields *ksymbol, struct dsos *dsos,
			 struct mapping *mapping);
