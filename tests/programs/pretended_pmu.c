/*
 * Preloaded by tests/commands/machines.py. Answers perf_event_open() for the PMUs that sysfs shows
 * as their drivers would, with the quirks in $PMU_QUIRKS. Instructions count page faults, and any
 * other event nanoseconds on a CPU. What asks for whole CPUs gets only the calling process.
 * $PMU_LOG gets a line for each request.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MOST_PMUS 16
#define MOST_FDS 4096
#define REAL_CPUS 2
#define GROUP_LIMIT 10
#define SLOTS 0x400

struct pmu {
	unsigned type;
	bool is_core;
	int first_cpu, last_cpu;
};

struct request {
	struct perf_event_attr *attr;
	int task, cpu, leader;
};

static struct pmu pmus[MOST_PMUS];
static size_t pmu_count;
static struct opened {
	const struct pmu *pmu;
	unsigned long long config;
	int members;
} opened[MOST_FDS];

static bool has_quirk(const char *name)
{
	return strstr(getenv("PMU_QUIRKS") ?: "", name);
}

/* A file that is there but empty gives an empty range. */
static bool read_range(const char *folder, const char *name, int *first, int *last)
{
	char path[512];

	snprintf(path, sizeof(path), "%s/%s", folder, name);

	FILE *file = fopen(path, "re");

	if (!file)
		return false;

	int found = fscanf(file, "%d-%d", first, last);

	if (found < 2)
		*last = found == 1 ? *first : -1;
	fclose(file);
	return true;
}

static void load_pmus(void)
{
	glob_t folders;

	if (pmu_count || glob("/sys/bus/event_source/devices/*", 0, NULL, &folders))
		return;
	for (size_t i = 0; i < folders.gl_pathc && pmu_count < MOST_PMUS; i++) {
		const char *folder = folders.gl_pathv[i];
		struct pmu pmu = { .last_cpu = 9999 };
		int type = 0, unused;

		read_range(folder, "type", &type, &unused);
		pmu.type = (unsigned)type;
		pmu.is_core = read_range(folder, "cpus", &pmu.first_cpu, &pmu.last_cpu) ||
			      !read_range(folder, "cpumask", &unused, &unused);
		if (type >= PERF_TYPE_RAW)
			pmus[pmu_count++] = pmu;
	}
	globfree(&folders);
}

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* An event that names no PMU goes to the first that takes it, which need not have a CPU online. */
static const struct pmu *find_pmu(const struct request *request)
{
	const struct perf_event_attr *attr = request->attr;
	unsigned type = is_generic(attr) ? attr->config >> 32 : attr->type;
	bool has_raw_type = false;

	if (type && is_generic(attr) && has_quirk("no-extended-types"))
		return NULL;
	for (const struct pmu *pmu = pmus; pmu < pmus + pmu_count; pmu++)
		has_raw_type |= pmu->type == PERF_TYPE_RAW;
	if (type == PERF_TYPE_RAW && !has_raw_type)
		type = 0;
	for (const struct pmu *pmu = pmus; pmu < pmus + pmu_count; pmu++) {
		bool is_any = pmu->is_core && !type;
		int cpu = request->cpu < 0 ? pmu->first_cpu : request->cpu;

		if ((is_any || pmu->type == type) && cpu >= pmu->first_cpu && cpu <= pmu->last_cpu)
			return pmu;
	}
	return NULL;
}

static bool is_top_down_metric(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW && (attr->config & 0xf0ff) == 0x8000;
}

static int refusal(const struct request *request, const struct pmu *pmu)
{
	const struct perf_event_attr *attr = request->attr;
	const struct opened *leader = request->leader >= 0 ? &opened[request->leader] : NULL;
	bool excludes = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
			attr->exclude_guest || attr->exclude_host;

	if (!pmu)
		return ENOENT;
	if (leader && leader->pmu && (leader->pmu != pmu || leader->members == GROUP_LIMIT))
		return EINVAL;
	if (!pmu->is_core)
		return request->task >= 0 || attr->sample_period || excludes ? EINVAL : 0;
	if (has_quirk("needs-exclude-guest") && !attr->exclude_guest)
		return EOPNOTSUPP;
	if (has_quirk("no-exclusion") && excludes)
		return EINVAL;
	if (has_quirk("no-interrupt") && attr->sample_period && pmu->last_cpu > 0)
		return EOPNOTSUPP;
	if (has_quirk("few-cache-events") && attr->type == PERF_TYPE_HW_CACHE && pmu->first_cpu)
		return ENOENT;
	if (has_quirk("ibs") && attr->precise_ip && (attr->precise_ip > 2 || excludes))
		return attr->precise_ip > 2 ? EOPNOTSUPP : EINVAL;
	if (has_quirk("nmi") && attr->use_clockid && attr->clockid != CLOCK_MONOTONIC &&
	    attr->clockid != CLOCK_MONOTONIC_RAW)
		return EINVAL;
	return is_top_down_metric(attr) && (!leader || leader->config != SLOTS) ? EINVAL : 0;
}

static void log_request(const struct request *request, int error)
{
	const struct perf_event_attr *attr = request->attr;
	FILE *log = getenv("PMU_LOG") ? fopen(getenv("PMU_LOG"), "ae") : NULL;

	if (!log)
		return;
	fprintf(log,
		"type=%u config=%#llx config1=%#llx task=%d cpu=%d member=%d precise=%d "
		"exclude_user=%d exclude_kernel=%d exclude_guest=%d sample_type=%#llx errno=%d\n",
		attr->type, attr->config, attr->config1, request->task, request->cpu,
		request->leader >= 0, attr->precise_ip, attr->exclude_user, attr->exclude_kernel,
		attr->exclude_guest, attr->sample_type, error);
	fclose(log);
}

static bool is_instructions(const struct perf_event_attr *attr)
{
	if (is_generic(attr))
		return attr->type == PERF_TYPE_HARDWARE &&
		       (__u32)attr->config == PERF_COUNT_HW_INSTRUCTIONS;
	return attr->config == 0xc0 || attr->config == 0x08 || attr->config == 0x8c;
}

static void back_with_software(struct request *request, const struct pmu *pmu)
{
	struct perf_event_attr *attr = request->attr;

	attr->config = is_instructions(attr) ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_CPU_CLOCK;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->precise_ip = 0;
	if (request->cpu < 0 && (pmu->first_cpu == pmu->last_cpu || pmu->first_cpu >= REAL_CPUS))
		request->cpu = pmu->first_cpu;
	/* With the watchdog on its counter, the event waits on a CPU that the tests' loads avoid.
	 */
	if (has_quirk("no-free-counter"))
		request->cpu = 1;
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, long);
	va_end(list);
	if (number != SYS_perf_event_open)
		return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);

	const struct perf_event_attr *given = (const void *)words[0];
	union {
		struct perf_event_attr attr;
		char of_a_later_kernel[256];
	} copy = { 0 };
	struct request request = { &copy.attr, (int)words[1], (int)words[2], (int)words[3] };
	const struct pmu *pmu = NULL;

	memcpy(&copy, given, given->size ?: PERF_ATTR_SIZE_VER0);
	if (is_generic(given) ||
	    (given->type >= PERF_TYPE_RAW && given->type != PERF_TYPE_BREAKPOINT)) {
		load_pmus();
		pmu = find_pmu(&request);

		int error = refusal(&request, pmu);

		log_request(&request, error);
		if (error) {
			errno = error;
			return -1;
		}
		back_with_software(&request, pmu);
	} else if (request.leader >= 0 && request.cpu < 0 && opened[request.leader].pmu) {
		const struct pmu *host = opened[request.leader].pmu;

		request.cpu = host->first_cpu == host->last_cpu ? host->first_cpu : -1;
	}
	/* A CPU that is only pretended runs nothing, and nor does an event that awaits our exec. */
	if (request.cpu >= REAL_CPUS) {
		request.task = request.cpu = 0;
		copy.attr.inherit = 0;
	}
	if (request.task < 0) {
		request.task = 0;
		request.cpu = copy.attr.sample_period ? request.cpu : -1;
	}

	long fd = real(number, &copy, (long)request.task, (long)request.cpu, words[3], words[4]);

	if (fd >= 0 && fd < MOST_FDS) {
		opened[fd] = (struct opened){ pmu, given->config, 1 };
		if (request.leader >= 0)
			opened[request.leader].members++;
	}
	return fd;
}
