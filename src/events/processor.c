#include "events/processor.h"

#include "base/names.h"
#include "sys/kernel_file.h"

#define MIDR_CORE_MASK 0xff00fff0 /* the implementer and the part */

bool pmu_is_arm(const struct pmu *pmu)
{
	return pmu->is_core && starts_with_any(pmu->name, NAMES("armv7_", "armv8_", "armv9_"));
}

static u64 number_in(const char *text, const char *key)
{
	return strtoull(kernel_text_value(text, key) ?: "", NULL, 0);
}

static const char *read_id(const char *cpuinfo, s32 cpu, struct arena *arena)
{
	const char *text = cpuinfo;

	/* Old kernels describe the cores once, after all the numbered paragraphs. */
	for (const char *at = text; (at = kernel_text_value(at, "processor")); at += !!*at)
		if (strtol(at, NULL, 10) == cpu)
			text = at;

	const char *vendor = kernel_text_value(text, "vendor_id");

	if (vendor && kernel_text_value(text, "cpu family"))
		return arena_printf(arena, "%.*s-%" PRIu64 "-%" PRIX64 "-%" PRIX64,
				    (int)strcspn(vendor, "\n"), vendor,
				    number_in(text, "cpu family"), number_in(text, "model"),
				    number_in(text, "stepping"));
	if (!kernel_text_value(text, "CPU part"))
		return "";
	return arena_printf(arena, "%#" PRIx64,
			    midr_of(number_in(text, "CPU implementer"), number_in(text, "CPU part"),
				    number_in(text, "CPU variant"),
				    number_in(text, "CPU revision")));
}

void processors_find(struct pmus *pmus, processor_list *processors)
{
	const char *chosen = getenv("PERF_CPUID");
	AUTO_FREE char *cpuinfo = kernel_file_text("/proc/cpuinfo");
	const char *id = is_known(chosen) ? arena_strdup(&pmus->arena, chosen) : NULL;
	bool is_arm = id && starts_with(id, "0x");

	/* An Arm's tables may be listed on another machine, whose PMUs must not get their codes. */
	vec_for_each(pmu, &pmus->all)
		if (pmu->is_core && !pmu->has_no_cpus && !(is_arm && starts_with(pmu->name, "cpu")))
			vec_add(processors)->pmu = pmu;
	if (!processors->count)
		vec_add(processors);
	vec_for_each(processor, processors) {
		const struct pmu *pmu = processor->pmu;

		processor->is_first = processor == processors->items;
		processor->id = id
					?: read_id(cpuinfo ?: "",
						   pmu && pmu->cpus.count ? pmu->cpus.items[0] : 0,
						   &pmus->arena);
	}
}

void processors_free(processor_list *processors)
{
	vec_for_each(processor, processors) {
		vec_free(&processor->events);
		vec_free(&processor->metrics);
	}
	vec_free(processors);
}

bool processor_midr(const struct processor *processor, u64 *midr)
{
	return starts_with(processor->id, "0x") && text_to_u64(processor->id, midr);
}

bool processor_has_midr(const struct processor *processor, u64 midr)
{
	u64 own;

	return processor_midr(processor, &own) && !((own ^ midr) & MIDR_CORE_MASK) &&
	       (own & MIDR_REVISION_MASK) >= (midr & MIDR_REVISION_MASK);
}
