/* The features that describe how the machine's CPUs, caches and memory are laid out. */
#include "text/number_list.h"
#include "text/quantity.h"
#include "views/dump/features.h"

#define FIRST_SCHEDSTAT_WITH_NAMES 17

static void print_lines(struct cursor *in, const char *label, struct buffer *out)
{
	for (u32 count = cursor_u32(in); count && !in->failed; count--)
		print_feature_string(in, label, "\n", out);
}

/* The section grew twice, and is stored in that order: siblings, cores and sockets, dies. */
void print_cpu_topology(const struct recording *recording, struct cursor *in, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer threads = { 0 };
	const u64 count = recording->cpus_available;

	print_lines(in, "# sibling sockets : ", out);
	print_lines(in, "# sibling threads : ", &threads);

	bool has_cores = cursor_left(in) && count;
	struct cursor cores = cursor_part(in, has_cores ? count * 8 : 0);
	bool has_dies = has_cores && cursor_left(in);

	if (has_dies)
		print_lines(in, "# sibling dies    : ", out);
	buffer_add(out, threads.data, threads.size);
	if (!has_cores)
		buffer_string(out, "# Core ID and Socket ID information is not available\n");
	for (u64 cpu = 0; has_cores && cpu < count && !in->failed; cpu++) {
		buffer_printf(out, "# CPU %" PRIu64 ": Core ID %d", cpu, (s32)cursor_u32(&cores));
		if (has_dies)
			buffer_printf(out, ", Die ID %d", (s32)cursor_u32(in));
		buffer_printf(out, ", Socket ID %d\n", (s32)cursor_u32(&cores));
	}
}

void print_numa_topology(struct cursor *in, struct buffer *out)
{
	for (u32 count = cursor_u32(in); count && !in->failed; count--) {
		u32 node = cursor_u32(in);
		u64 total = cursor_u64(in), unused = cursor_u64(in);

		buffer_printf(out,
			      "# node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64
			      " kB\n# node%u cpu list : ",
			      node, total, unused, node);
		print_feature_string(in, "", "\n", out);
	}
}

void print_caches(struct cursor *in, struct buffer *out)
{
	cursor_skip(in, 4); /* the version */
	buffer_string(out, "# CPU cache info:\n");
	for (u32 count = cursor_u32(in); count && !in->failed; count--) {
		buffer_printf(out, "#  L%u ", cursor_u32(in));
		cursor_skip(in, 3 * sizeof(u32)); /* line size, sets and ways */
		buffer_name(out, feature_string(in), -15);
		buffer_char(out, ' ');
		buffer_name(out, feature_string(in), 8);
		print_feature_string(in, " [", "]\n", out);
	}
}

static void print_memory_node(struct cursor *in, u64 block_size, struct buffer *out)
{
	struct number_list blocks = { out };
	u64 node = cursor_u64(in), present = 0;

	cursor_skip(in, 8); /* the number of bits is stored twice */

	u64 bits = cursor_u64(in), words = bits / 64 + !!(bits % 64);
	struct cursor counting = *in;

	for (u64 i = 0; i < words && !counting.failed; i++)
		present += (u64)__builtin_popcountll(cursor_u64(&counting));
	buffer_printf(out, "#  %3" PRIu64 " [", node);
	buffer_byte_size(out, present * block_size, KIB);
	buffer_string(out, "]: ");
	number_list_add_mask(&blocks, in, words, sizeof(u64));
	number_list_end(&blocks);
	buffer_char(out, '\n');
}

void print_memory_topology(struct cursor *in, struct buffer *out)
{
	cursor_skip(in, 8); /* the version */

	u64 block_size = cursor_u64(in), count = cursor_u64(in);

	buffer_printf(out, "# memory nodes (nr %" PRIu64 ", block size 0x%" PRIx64 "):\n", count,
		      block_size);
	for (; count && !in->failed; count--)
		print_memory_node(in, block_size, out);
}

void print_hybrid_topology(struct cursor *in, struct buffer *out)
{
	buffer_string(out, "# hybrid cpu system:\n");
	for (u32 count = cursor_u32(in); count && !in->failed; count--) {
		print_feature_string(in, "# ", " cpu list : ", out);
		print_feature_string(in, "", "\n", out);
	}
}

void print_cpu_domains(struct cursor *in, struct buffer *out)
{
	u32 version = cursor_u32(in), most = cursor_u32(in);

	buffer_printf(out, "# schedstat version\t: %u\n# Maximum sched domains\t: %u\n", version,
		      most);
	while (cursor_left(in)) {
		u32 cpu = cursor_u32(in), count = cursor_u32(in);

		buffer_printf(out, "# cpu\t\t: %u\n# nr_domains\t: %u\n", cpu, count);
		for (; count && !in->failed; count--) {
			buffer_printf(out, "# Domain\t\t: %u\n", cursor_u32(in));
			if (version >= FIRST_SCHEDSTAT_WITH_NAMES)
				print_feature_string(in, "# Domain name      : ", "\n", out);
			print_feature_string(in, "# Domain cpu map   : ", "\n", out);
			print_feature_string(in, "# Domain cpu list  : ", "\n", out);
		}
	}
}
