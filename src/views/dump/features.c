#include "views/dump/features.h"

#include <time.h>

#include "text/time_text.h"
#include "views/dump/attr_text.h"

#define COMPRESSED_WITH_ZSTD 1

void print_feature_string(struct cursor *in, const char *before, const char *after,
			  struct buffer *out)
{
	buffer_string(out, before);
	buffer_name(out, feature_string(in), 0);
	buffer_string(out, after);
}

static void print_cpu_counts(struct cursor *in, struct buffer *out)
{
	u32 available = cursor_u32(in), online = cursor_u32(in);

	buffer_printf(out, "# nrcpus online : %u\n# nrcpus avail : %u\n", online, available);
}

static void print_command_line(struct cursor *in, struct buffer *out)
{
	buffer_string(out, "# cmdline : ");
	for (u32 count = cursor_u32(in); count && !in->failed; count--)
		print_feature_string(in, "", " ", out);
	buffer_char(out, '\n');
}

static void print_events(const struct recording *recording, struct cursor *in, struct buffer *out)
{
	u32 count = cursor_u32(in), attr_size = cursor_u32(in);

	for (; count && !in->failed; count--) {
		struct event_attr attr = attr_decode(cursor_bytes(in, attr_size), in->big_endian);
		u32 id_count = cursor_u32(in);
		const char *name = feature_string(in);

		buffer_string(out, "# event : name = ");
		buffer_name(out, name, 0);
		buffer_string(out, ", ");
		for (u32 i = 0; i < id_count && !in->failed; i++)
			buffer_printf(out, "%s %" PRIu64, i ? "," : ", id = {", cursor_u64(in));
		buffer_string(out, id_count ? " }, " : ", ");
		attr_describe(recording, &attr, name, " = ", out);
		buffer_char(out, '\n');
	}
}

static void print_pmus(struct cursor *in, struct buffer *out)
{
	u32 count = cursor_u32(in);

	buffer_string(out, count ? "# pmu mappings: " : "# pmu mappings: not available");
	for (u32 i = 0; i < count && !in->failed; i++) {
		u32 type = cursor_u32(in);

		print_feature_string(in, i ? ", " : "", " = ", out);
		buffer_unsigned(out, type, 0);
	}
	buffer_char(out, '\n');
}

static void print_groups(const struct recording *recording, struct cursor *in UNUSED,
			 struct buffer *out)
{
	for (size_t i = 0; i < recording->events.count; i++) {
		if (recording->events.items[i]->group_size > 1) {
			buffer_string(out, "# group: ");
			group_describe(recording, recording->events.items[i], out);
			buffer_char(out, '\n');
		}
	}
}

static void print_sample_times(struct cursor *in, struct buffer *out)
{
	u64 first = cursor_u64(in), last = cursor_u64(in);

	buffer_string(out, "# time of first sample : ");
	buffer_seconds(out, first, 0);
	buffer_string(out, "\n# time of last sample : ");
	buffer_seconds(out, last, 0);
	buffer_printf(out, "\n# sample duration : %10.3f ms\n",
		      last < first ? 0 : (double)(last - first) / (double)NS_PER_MILLISECOND);
}

/* What is stored is the clock's resolution in nanoseconds. */
static void print_clock_frequency(struct cursor *in, struct buffer *out)
{
	u64 resolution = cursor_u64(in);

	buffer_printf(out, "# clockid frequency: %g MHz\n",
		      resolution ? NS_PER_MICROSECOND / (double)resolution : 0);
}

static void print_compression(struct cursor *in, struct buffer *out)
{
	cursor_skip(in, 4); /* the version */

	u32 type = cursor_u32(in), level = cursor_u32(in), ratio = cursor_u32(in);

	buffer_printf(out, "# compressed : %s, level = %d, ratio = %u\n",
		      type == COMPRESSED_WITH_ZSTD ? "Zstd" : "Unknown", (s32)level, ratio);
}

static void print_capabilities(struct cursor *in, struct buffer *out)
{
	u32 count = cursor_u32(in);

	buffer_string(out, count ? " pmu capabilities: " : " pmu capabilities: not available");
	for (u32 i = 0; i < count && !in->failed; i++) {
		print_feature_string(in, i ? ", " : "", "=", out);
		print_feature_string(in, "", "", out);
	}
	buffer_char(out, '\n');
}

static void print_cpu_capabilities(struct cursor *in, struct buffer *out)
{
	buffer_string(out, "# cpu");
	print_capabilities(in, out);
}

static void print_pmu_capabilities(struct cursor *in, struct buffer *out)
{
	for (u32 count = cursor_u32(in); count && !in->failed; count--) {
		/* The PMU's name is stored after its capabilities. */
		CLEANUP(buffer_free) struct buffer capabilities = { 0 };

		print_capabilities(in, &capabilities);
		print_feature_string(in, "# ", buffer_text(&capabilities), out);
	}
}

static void print_clock(struct cursor *in, struct buffer *out)
{
	static const char *const names[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};

	cursor_skip(in, 4); /* the version */

	u32 clock = cursor_u32(in);
	u64 wall = cursor_u64(in), moment = cursor_u64(in);
	const char *name = clock < ARRAY_SIZE(names) && names[clock] ? names[clock] : "(not found)";
	time_t seconds = (time_t)(wall / NS_PER_SECOND);
	struct tm local = { 0 };
	char date[64];

	localtime_r(&seconds, &local);
	strftime(date, sizeof(date), "%F %T", &local);
	buffer_printf(out, "# clockid: %s (%u)\n# reference time: %s.%06" PRIu64 " = ", name, clock,
		      date, wall % NS_PER_SECOND / NS_PER_MICROSECOND);
	buffer_seconds(out, wall, 0);
	buffer_printf(out, " (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)\n", moment / NS_PER_SECOND,
		      moment % NS_PER_SECOND, name);
}

static void print_elf_machine(struct cursor *in, struct buffer *out)
{
	u32 machine = cursor_u32(in), flags = cursor_u32(in);

	buffer_printf(out, "# e_machine : %u\n#   e_flags : %u\n", machine, flags);
}

#define FEATURE(id, ...) [FEATURE_##id] = { #id, __VA_ARGS__ }

static const struct feature_format {
	const char *name;
	feature_printer *print;
	recording_feature_printer *print_in_recording;
	bool is_long;      /* shown only with -I */
	const char *label; /* of one that holds a single string or number */
	unsigned number_size;
	const char *unit;
	const char *line; /* of one that matters only by being there */
} formats[FEATURE_PERF_COUNT] = {
	FEATURE(TRACING_DATA, NULL),
	FEATURE(BUILD_ID, NULL),
	FEATURE(HOSTNAME, .label = "# hostname : "),
	FEATURE(OSRELEASE, .label = "# os release : "),
	FEATURE(VERSION, .label = "# perf version : "),
	FEATURE(ARCH, .label = "# arch : "),
	FEATURE(NRCPUS, print_cpu_counts),
	FEATURE(CPUDESC, .label = "# cpudesc : "),
	FEATURE(CPUID, .label = "# cpuid : "),
	FEATURE(TOTAL_MEM, .label = "# total memory : ", .number_size = 8, .unit = " kB"),
	FEATURE(CMDLINE, print_command_line),
	FEATURE(EVENT_DESC, .print_in_recording = print_events),
	FEATURE(CPU_TOPOLOGY, .print_in_recording = print_cpu_topology, .is_long = true),
	FEATURE(NUMA_TOPOLOGY, print_numa_topology, .is_long = true),
	FEATURE(BRANCH_STACK, .line = "# contains samples with branch stack\n"),
	FEATURE(PMU_MAPPINGS, print_pmus),
	FEATURE(GROUP_DESC, .print_in_recording = print_groups),
	FEATURE(AUXTRACE, .line = "# contains AUX area data (e.g. instruction trace)\n"),
	FEATURE(STAT, .line = "# contains stat data\n"),
	FEATURE(CACHE, print_caches, .is_long = true),
	FEATURE(SAMPLE_TIME, print_sample_times),
	FEATURE(MEM_TOPOLOGY, print_memory_topology, .is_long = true),
	FEATURE(CLOCKID, print_clock_frequency),
	FEATURE(DIR_FORMAT, .label = "# directory data version : ", .number_size = 8),
	FEATURE(BPF_PROG_INFO, .print_in_recording = print_bpf_programs),
	FEATURE(BPF_BTF, print_btf),
	FEATURE(COMPRESSED, print_compression),
	FEATURE(CPU_PMU_CAPS, print_cpu_capabilities),
	FEATURE(CLOCK_DATA, print_clock),
	FEATURE(HYBRID_TOPOLOGY, print_hybrid_topology, .is_long = true),
	FEATURE(PMU_CAPS, print_pmu_capabilities),
	FEATURE(CPU_DOMAIN_INFO, print_cpu_domains, .is_long = true),
	FEATURE(E_MACHINE, print_elf_machine),
	FEATURE(CLN_SIZE, .label = "# cacheline size: ", .number_size = 4),
};

const char *feature_name(u64 feature)
{
	return feature < ARRAY_SIZE(formats) ? formats[feature].name : NULL;
}

bool feature_describe(const struct recording *recording, u64 feature, struct bytes content,
		      bool verbose_topology, struct buffer *out)
{
	if (!feature_name(feature))
		return true;

	const struct feature_format *format = &formats[feature];
	struct cursor in = cursor_over(content, recording->big_endian);
	size_t start = out->size;

	/* Old recorders leave a section empty where they had nothing to say. */
	if (format->line)
		buffer_string(out, format->line);
	else if (format->is_long && !verbose_topology)
		buffer_printf(out, "# %s info available, use -I to display\n", format->name);
	else if (format->number_size && content.size)
		buffer_printf(out, "%s%" PRIu64 "%s\n", format->label,
			      cursor_uint(&in, format->number_size), format->unit ?: "");
	else if (format->label && content.size)
		print_feature_string(&in, format->label, "\n", out);
	else if (format->print && content.size)
		format->print(&in, out);
	else if (format->print_in_recording && content.size)
		format->print_in_recording(recording, &in, out);
	if (in.failed) {
		out->size = start;
		buffer_printf(out, "# %s is malformed\n", format->name);
	}
	return !in.failed;
}
