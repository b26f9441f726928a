/* A kind of core, with the events and metrics that its vendor describes. */
#pragma once

#include "sys/pmu.h"

#define MIDR_REVISION_MASK 0x00f0000f /* the variant and the revision */

struct vendor_event {
	const char *name;
	const char *terms;       /* as in sysfs: "event=0xd1,umask=0x8" */
	const char *pmu;         /* a pattern for the PMUs that have it; NULL for the core's */
	const char *description; /* or NULL */
	const char *unit;        /* or NULL */
	double scale;
};

typedef VEC(struct vendor_event) vendor_event_list;

enum metric_grouping {
	GROUP_ALWAYS,
	GROUP_NEVER,
	GROUP_WITHOUT_WATCHDOG, /* which takes a counter */
	GROUP_WITHOUT_SMT,      /* which halves the counters of some cores */
};

struct metric {
	const char *name, *formula;
	const char *groups; /* with semicolons between them */
	const char *unit;   /* or "" */
	double scale;
	const char *description; /* or NULL */
	enum metric_grouping grouping;
	bool is_of_chip;  /* and not of one kind of core */
	const char *path; /* of its table; NULL if it is built in */
};

struct processor {
	struct pmu *pmu; /* NULL if this machine cannot count its events */
	/* As the tables' map files have it: "GenuineIntel-6-55-4", Arm's MIDR "0x410fd034", or "".
	 */
	const char *id;
	bool is_first; /* and so it also stands for what is outside the cores */
	vendor_event_list events;
	VEC(struct metric) metrics;
};

typedef VEC(struct processor) processor_list;

/* One for each core PMU, and at least one. $PERF_CPUID stands in for their ids. */
void processors_find(struct pmus *pmus, processor_list *processors);
void processors_free(processor_list *processors);

bool pmu_is_arm(const struct pmu *pmu);
/* False if the processor is not an Arm. */
bool processor_midr(const struct processor *processor, u64 *midr);
/* Whether it is the Arm core that `midr` names, in that revision or a later one. */
bool processor_has_midr(const struct processor *processor, u64 midr);

static inline u64 midr_of(u64 implementer, u64 part, u64 variant, u64 revision)
{
	return implementer << 24 | variant << 20 | 0xf << 16 | part << 4 | revision;
}
