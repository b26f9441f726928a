/* The event sources that sysfs describes, and their named events. */
#pragma once

#include "base/arena.h"
#include "sys/ids.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define PMU_CONFIG_WORDS 4 /* config, config1, config2, config3 */

/* A term such as "umask", and the bits that take its value, from the lowest up. */
struct pmu_format {
	const char *name;
	unsigned word;
	u64 mask;
};

struct pmu_event {
	const char *name;
	const char *terms; /* "event=0x3c,umask=0x1" */
	const char *unit;  /* or NULL */
	double scale;
	bool is_snapshot;    /* a level, and not a sum over time */
	bool is_per_package; /* all CPUs of a package give the same count */
};

struct pmu {
	const char *name, *path;
	u32 type;
	bool is_core;        /* counts the processor's own events */
	bool has_no_cpus;    /* a kind of core that the firmware has switched off */
	bool is_system_wide; /* counts for a package, and not for tasks */
	id_set cpus;         /* where its events can be opened; empty for anywhere */
	/* Filled in by pmu_load_details(). */
	VEC(struct pmu_format) formats;
	VEC(struct pmu_event) events;
	bool has_details;
};

struct pmus {
	VEC(struct pmu) all;  /* by name */
	bool has_mixed_cores; /* several PMUs are those of cores */
	struct arena arena;
};

/* `folder` is PMU_FOLDER, except in tests. A machine without it has none. */
void pmus_load(struct pmus *pmus, const char *folder);
void pmus_free(struct pmus *pmus);
void pmu_load_details(struct pmus *pmus, struct pmu *pmu);

/* "imc" stands for uncore_imc_0, uncore_imc_1 and so on. */
bool pmu_name_matches(const char *pattern, const char *name);

/* NULL if there is none. */
const struct pmu_format *pmu_find_format(const struct pmu *pmu, const char *name);
const struct pmu_event *pmu_find_event(const struct pmu *pmu, const char *name);
/* False if the value has more bits than the term. */
bool pmu_format_store(const struct pmu_format *format, u64 value, u64 *word);
