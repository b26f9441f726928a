#include "record/machine.h"

#include <sys/sysinfo.h>

#include "sys/kernel_file.h"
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

/* musl's sysconf() counts only the CPUs that this process may run on. */
static u32 online_cpu_count(void)
{
	CLEANUP(id_set_free) id_set cpus = { 0 };

	error_free(online_cpus(&cpus));
	return cpus.count ? (u32)cpus.count : present_cpu_count();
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

	encode_u32(&section, present_cpu_count());
	encode_u32(&section, online_cpu_count());
	set_feature(writer, FEATURE_NRCPUS, &section);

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
