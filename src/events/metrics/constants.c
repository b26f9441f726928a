#include "events/metrics/constants.h"

#include <strings.h>
#include <unistd.h>

#include "base/interner.h"
#include "events/builtin_events.h"
#include "sys/kernel_file.h"
#include "sys/topology.h"

bool smt_is_on(void)
{
	s64 is_active;

	return kernel_file_number(&is_active, CPU_FOLDER "/smt/active") && is_active;
}

unsigned processor_slots(const struct processor *processor)
{
	s64 slots;

	if (processor->pmu && kernel_file_number(&slots, "%s/caps/slots", processor->pmu->path))
		return (unsigned)slots;
	return zen_dispatch_width(processor);
}

/* How many distinct places the online CPUs have, by the first `depth` levels. */
static size_t count_places(size_t depth)
{
	static const char *const levels[] = { "physical_package_id", "die_id", "cluster_id",
					      "core_id" };
	CLEANUP(interner_free) struct interner places = { 0 };
	AUTO_FREE id_set cpus = { 0 };

	error_free(online_cpus(&cpus));
	vec_for_each(cpu, &cpus) {
		s64 ids[ARRAY_SIZE(levels)] = { 0 };

		for (size_t i = 0; i < depth; i++)
			ids[i] = topology_id(*cpu, levels[i]);
		interner_add(&places, ids, sizeof(ids));
	}
	return places.keys.count;
}

/* Most of Intel's models have it in their name: "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz". */
static double tsc_frequency(void)
{
	AUTO_FREE char *cpuinfo = kernel_file_text("/proc/cpuinfo");
	const char *name = kernel_text_value(cpuinfo ?: "", "model name") ?: "";
	const char *sign = name + strcspn(name, "@\n");

	return *sign == '@' ? strtod(sign + 1, NULL) * 1e9 : 0;
}

static double size_named(const char *name, const struct processor *processor)
{
	if (!strcasecmp(name, "#num_cpus"))
		return present_cpu_count();
	if (!strcasecmp(name, "#num_cpus_online"))
		return (double)sysconf(_SC_NPROCESSORS_ONLN);
	if (!strcasecmp(name, "#num_packages"))
		return (double)count_places(1);
	if (!strcasecmp(name, "#num_dies"))
		return (double)count_places(2);
	if (!strcasecmp(name, "#num_cores"))
		return (double)count_places(4);
	if (!strcasecmp(name, "#system_tsc_freq"))
		return tsc_frequency();
	return processor && !strcasecmp(name, "#slots") ? processor_slots(processor) : 0;
}

bool machine_constant(const char *name, const struct processor *processor, double *value)
{
	if (!strcasecmp(name, "#smt_on"))
		*value = smt_is_on();
	else if (!strcasecmp(name, "#has_pmem"))
		*value = !access("/sys/firmware/acpi/tables/NFIT", F_OK);
	else
		return (*value = size_named(name, processor)) > 0;
	return true;
}
