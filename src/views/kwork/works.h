/* The runs of kernel work that the options choose. */
#pragma once

#include "profile/timing/span_reader.h"
#include "views/kwork/kwork.h"

#define WORK_NAME_WIDTH 30

/* `*reader` owns the names, and needs freeing even after an error. */
struct error *works_read(struct profile *profile, const struct kwork_options *options,
			 span_taker *take, void *context, struct span_reader **reader);
/* "eth0:10", "(s)RCU:9" or "(w)vmstat_update", padded to the column's width. */
void work_print_name(const struct named_span *work, struct buffer *out);

static inline double in_milliseconds(u64 nanoseconds)
{
	return (double)nanoseconds / NS_PER_MILLISECOND;
}
