/* The feature sections of a recording as text, for the header and the dump. */
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

/* "HOSTNAME"; NULL for one that perf does not have. */
const char *feature_name(u64 feature);

/* Appends lines that start with "#". False, with a line that says so, if `content` is malformed. */
bool feature_describe(const struct recording *recording, u64 feature, struct bytes content,
		      bool verbose_topology, struct buffer *out);

/* A reader that fails `in` need not undo its output. */
typedef void feature_printer(struct cursor *in, struct buffer *out);
typedef void recording_feature_printer(const struct recording *recording, struct cursor *in,
				       struct buffer *out);

feature_printer print_numa_topology, print_caches, print_memory_topology, print_hybrid_topology,
	print_cpu_domains, print_btf;
recording_feature_printer print_cpu_topology, print_bpf_programs;

/* Appends `before`, the next string of `in` made harmless, and `after`. */
void print_feature_string(struct cursor *in, const char *before, const char *after,
			  struct buffer *out);
