/* Where the kernels of KVM guests and their modules are, for a reader to check symbols against. */
#pragma once

#include "base/warnings.h"
#include "finder/guest_files.h"
#include "perfdata/encoder.h"

/* Zeroed when empty. */
struct guest_kernels {
	VEC(struct mmap_fields) mappings;
	struct arena arena;
};

struct error *guest_kernels_read(struct guest_kernels *kernels, const struct guest_files *files,
				 struct warnings *warnings);
void guest_kernels_free(struct guest_kernels *kernels);

/* Appends their mappings, which are `event`'s. */
void guest_kernels_map(const struct guest_kernels *kernels, const struct event *event,
		       struct encoder *out);
void guest_kernels_list_build_ids(const struct guest_kernels *kernels, struct encoder *out);
