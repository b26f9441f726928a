#include "perfdata/sockets.h"

static void skip_lists_of_cpus(struct cursor *in)
{
	for (u32 count = cursor_u32(in); count && !in->failed; count--)
		feature_string(in);
}

struct error *recording_sockets(const struct recording *recording, struct cpu_sockets *sockets)
{
	struct cursor in =
		cursor_over(recording->features[FEATURE_CPU_TOPOLOGY], recording->big_endian);
	const u64 size = 8 * (u64)recording->cpus_available;

	/* The CPUs that share a socket, and those that share a core, come first, as text. */
	skip_lists_of_cpus(&in);
	skip_lists_of_cpus(&in);
	if (in.failed || !size || cursor_left(&in) < size)
		return error_new("%s: does not tell which socket each CPU is in", recording->path);
	*sockets = (struct cpu_sockets){ { in.at, (size_t)size },
					 .big_endian = recording->big_endian };
	cursor_skip(&in, size);
	skip_lists_of_cpus(&in);
	if (!in.failed && cursor_left(&in) >= size / 2)
		sockets->dies = (struct bytes){ in.at, (size_t)size / 2 };
	return NULL;
}
