#include "record/machine.h"

#include <sys/sysinfo.h>

#include "base/interner.h"
#include "sys/kernel_file.h"
#include "sys/topology.h"
#include "sys/uname.h"

#define CLOCK_DATA_VERSION 1

const struct arch *machine_arch(void)
{
	struct utsname host;

	kernel_uname(&host);
	return arch_by_name(host.machine);
}

static void set_feature(struct writer *writer, enum feature feature, struct encoder *section)
{
	writer_set_feature(writer, feature, encoder_bytes(section));
	section->out.size = 0;
}

static void set_string(struct writer *writer, enum feature feature, const char *text)
{
	CLEANUP(encoder_free) struct encoder section = HOST_ENCODER;

	encode_feature_string(&section, text);
	set_feature(writer, feature, &section);
}

static void describe_processor(struct writer *writer)
{
	static const char *const keys[] = { "model name", "Processor", "cpu", "uarch",
					    "vendor_id" };
	AUTO_FREE char *text = kernel_file_text("/proc/cpuinfo");
	const char *value = NULL;

	for (size_t i = 0; text && !value && i < ARRAY_SIZE(keys); i++)
		value = kernel_text_value(text, keys[i]);
	if (!value)
		return;

	AUTO_FREE char *line = xstrndup(value, strcspn(value, "\n"));

	set_string(writer, FEATURE_CPUDESC, line);
}

static void encode_pmus(struct encoder *section, const struct pmus *pmus)
{
	encode_u32(section, (u32)pmus->all.count);
	vec_for_each(pmu, &pmus->all) {
		encode_u32(section, pmu->type);
		encode_feature_string(section, pmu->name);
	}
}

static void encode_kinds_of_core(struct encoder *section, const struct pmus *pmus)
{
	u32 count = 0;

	vec_for_each(pmu, &pmus->all)
		count += pmu->is_core;
	encode_u32(section, count);
	vec_for_each(pmu, &pmus->all) {
		if (!pmu->is_core)
			continue;

		AUTO_FREE char *cpus = kernel_file_text("%s/cpus", pmu->path);

		encode_feature_string(section, pmu->name);
		encode_feature_string(section, cpus ?: "");
	}
}

/* The distinct lists of CPUs that share a part of the machine. `name` is a file in sysfs. */
static void encode_siblings(struct encoder *section, u32 cpu_count, const char *name)
{
	CLEANUP(interner_free) struct interner lists = { 0 };

	for (u32 cpu = 0; cpu < cpu_count; cpu++) {
		AUTO_FREE char *list = kernel_file_text(CPU_FOLDER "/cpu%u/topology/%s", cpu, name);

		if (list)
			interner_string(&lists, list);
	}
	encode_u32(section, (u32)lists.keys.count);
	vec_for_each(list, &lists.keys)
		encode_feature_string(section, (const char *)list->data);
}

/* sysfs does not tell where an offline CPU is. */
static void encode_topology_id(struct encoder *section, const id_set *online, s32 cpu,
			       const char *name)
{
	encode_u32(section, id_set_has(online, cpu) ? (u32)topology_id(cpu, name) : UINT32_MAX);
}

static void encode_topology(struct encoder *section, u32 cpu_count, const id_set *online)
{
	encode_siblings(section, cpu_count, "core_siblings_list");
	encode_siblings(section, cpu_count, "thread_siblings_list");
	for (s32 cpu = 0; cpu < (s32)cpu_count; cpu++) {
		encode_topology_id(section, online, cpu, "core_id");
		encode_topology_id(section, online, cpu, "physical_package_id");
	}
	encode_siblings(section, cpu_count, "die_cpus_list");
	for (s32 cpu = 0; cpu < (s32)cpu_count; cpu++)
		encode_topology_id(section, online, cpu, "die_id");
}

/* musl's sysconf() counts only the CPUs that this process may run on. */
static void describe_cpus(struct writer *writer)
{
	CLEANUP(encoder_free) struct encoder section = HOST_ENCODER;
	CLEANUP(id_set_free) id_set online = { 0 };
	const u32 present = present_cpu_count();

	error_free(online_cpus(&online));
	encode_u32(&section, present);
	encode_u32(&section, (u32)online.count ?: present);
	set_feature(writer, FEATURE_NRCPUS, &section);
	encode_topology(&section, present, &online);
	set_feature(writer, FEATURE_CPU_TOPOLOGY, &section);
}

void machine_describe(struct writer *writer, struct event_list *event_list,
		      const string_list *command_line)
{
	CLEANUP(encoder_free) struct encoder section = HOST_ENCODER;
	struct utsname host;
	struct sysinfo system = { 0 };

	kernel_uname(&host);
	set_string(writer, FEATURE_HOSTNAME, host.nodename);
	set_string(writer, FEATURE_OSRELEASE, host.release);
	set_string(writer, FEATURE_VERSION, "afar " AFAR_VERSION);
	set_string(writer, FEATURE_ARCH, host.machine);
	describe_processor(writer);
	describe_cpus(writer);

	sysinfo(&system);
	encode_u64(&section, (u64)system.totalram * system.mem_unit / KIB);
	set_feature(writer, FEATURE_TOTAL_MEM, &section);

	encode_u32(&section, (u32)command_line->count);
	vec_for_each(word, command_line)
		encode_feature_string(&section, *word);
	set_feature(writer, FEATURE_CMDLINE, &section);

	encode_pmus(&section, event_list_pmus(event_list));
	if (event_list->pmus.all.count)
		set_feature(writer, FEATURE_PMU_MAPPINGS, &section);
	if (event_list->pmus.has_mixed_cores) {
		encode_kinds_of_core(&section, &event_list->pmus);
		set_feature(writer, FEATURE_HYBRID_TOPOLOGY, &section);
	}
}

void machine_describe_clock(struct writer *writer, struct clock_reference reference)
{
	CLEANUP(encoder_free) struct encoder section = HOST_ENCODER;
	struct timespec resolution = { 0 };

	clock_getres((clockid_t)reference.clock_id, &resolution);
	encode_u64(&section, (u64)resolution.tv_nsec);
	set_feature(writer, FEATURE_CLOCKID, &section);

	encode_u32(&section, CLOCK_DATA_VERSION);
	encode_u32(&section, reference.clock_id);
	encode_u64(&section, reference.wall_ns);
	encode_u64(&section, reference.clock_ns);
	set_feature(writer, FEATURE_CLOCK_DATA, &section);
}

void machine_attach_time_zone(struct encoder *attachments)
{
	time_t now = time(NULL);
	struct tm local;

	tzset();
	if (localtime_r(&now, &local))
		encode_attachment(attachments, &(struct attachment){ ATTACHMENT_TIME_ZONE,
								     (u64)(s64)local.tm_gmtoff,
								     .name = local.tm_zone });
}
