#include "capture/readiness.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <unistd.h>

#include "sys/kernel_file.h"
#include "sys/perf_event.h"
#include "sys/tracefs.h"

#define NO_SETTING INT64_MAX
#define CAPABILITY_PERFMON 38
#define DEFAULT_FREQUENCY 4000
#define KALLSYMS_LINES_TO_READ 1000

static void add(struct readiness *readiness, const char *key, const char *subject,
		const char *finding, const char *remedy)
{
	vec_push(&readiness->checks,
		 (struct readiness_check){ key, subject, !remedy, finding, remedy });
}

static struct perf_event_attr sampling_attr(void)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .size = PERF_ATTR_SIZE_VER3,
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = NS_PER_SECOND,
					 .sample_type = PERF_SAMPLE_IP,
					 .disabled = true,
					 .exclude_kernel = true,
					 .exclude_hv = true };
}

/* Gives 0 or the errno. */
static int try_event(struct perf_event_attr attr)
{
	int fd = perf_event_open(&attr, 0, ANY_CPU, -1, -1);

	return fd < 0 ? errno : close(fd);
}

static void check_sampling(struct readiness *readiness, s64 paranoia)
{
	int code = try_event(sampling_attr());
	const char *remedy = NULL;

	if (code && paranoia == NO_SETTING)
		remedy = "build the kernel with CONFIG_PERF_EVENTS=y";
	else if (code && paranoia > 2)
		remedy = "run as root, or set kernel.perf_event_paranoid=2";
	else if (code)
		remedy = "let the sandbox or container call perf_event_open, as with --cap-add "
			 "PERFMON";
	readiness->can_record = !code;
	add(readiness, "sampling", "sampling your own programs", code ? strerror(code) : "works",
	    remedy);
}

static void check_stack_copies(struct readiness *readiness)
{
	struct perf_event_attr attr = sampling_attr();

	attr.sample_type |= PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = sizeof(u64);

	int code = try_event(attr);

	add(readiness, "stack-copies", "--call-graph dwarf",
	    code ? "this kernel cannot copy stacks" : "works",
	    code ? "compile with -fno-omit-frame-pointer, and record with -g" : NULL);
}

static void check_hardware(struct readiness *readiness)
{
	struct perf_event_attr attr = sampling_attr();

	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;

	int code = try_event(attr);

	add(readiness, "hardware-events", "hardware events",
	    code ? "cycles cannot be sampled, so cpu-clock takes their place" : "work",
	    code ? "describe the PMU and its interrupt in the device tree, or pass it through to "
		   "the "
		   "virtual machine"
		 : NULL);
}

static bool is_privileged(void)
{
	AUTO_FREE char *status = kernel_file_text("/proc/self/status");
	const char *effective = status ? kernel_text_value(status, "CapEff") : NULL;

	return effective &&
	       strtoull(effective, NULL, 16) & (BIT(CAP_SYS_ADMIN) | BIT(CAPABILITY_PERFMON));
}

static void check_reach(struct readiness *readiness, s64 paranoia)
{
	const char *refusal =
		arena_printf(&readiness->arena, "kernel.perf_event_paranoid is %" PRId64, paranoia);
	struct perf_event_attr attr = sampling_attr();

	attr.exclude_kernel = false;

	bool sees_kernel = !try_event(attr);
	/* In a user namespace the capabilities count for nothing, which the kernel's refusal shows.
	 */
	bool sees_all = paranoia <= 0 || (sees_kernel && is_privileged());

	add(readiness, "kernel-samples", "samples in the kernel", sees_kernel ? "work" : refusal,
	    sees_kernel ? NULL : "run as root, or set kernel.perf_event_paranoid=1");
	add(readiness, "system-wide", "recording all CPUs (-a)", sees_all ? "is allowed" : refusal,
	    sees_all ? NULL : "run as root, or set kernel.perf_event_paranoid=0");
}

static void check_kallsyms(struct readiness *readiness)
{
	FILE *table = fopen("/proc/kallsyms", "re");
	bool shows_addresses = false;
	char line[512];

	if (!table) {
		add(readiness, "kallsyms", "the kernel's names", "there is no /proc/kallsyms",
		    "build the kernel with CONFIG_KALLSYMS=y, or read recordings with --vmlinux");
		return;
	}
	for (int i = 0;
	     i < KALLSYMS_LINES_TO_READ && !shows_addresses && fgets(line, sizeof(line), table);
	     i++)
		shows_addresses = strtoull(line, NULL, 16);
	fclose(table);
	add(readiness, "kallsyms", "the kernel's names",
	    shows_addresses ? "are readable" : "/proc/kallsyms hides its addresses",
	    shows_addresses ? NULL
			    : "run as root with kernel.kptr_restrict below 2, or set it to 0 and "
			      "kernel.perf_event_paranoid to 1");
}

static void check_tracepoints(struct readiness *readiness)
{
	AUTO_FREE char *folder = NULL;
	struct error *error = tracefs_find(&folder);

	add(readiness, "tracepoints", "tracepoints", error ? "cannot be reached" : "are readable",
	    error ? arena_strdup(&readiness->arena, error->message) : NULL);
	error_free(error);
}

static void check_rate(struct readiness *readiness)
{
	s64 rate = kernel_setting("perf_event_max_sample_rate", NO_SETTING);

	if (rate != NO_SETTING)
		add(readiness, "sample-rate", "sampling rate",
		    arena_printf(&readiness->arena, "up to %" PRId64 " Hz", rate),
		    rate < DEFAULT_FREQUENCY ? "raise kernel.perf_event_max_sample_rate, which the "
					       "kernel lowers when sampling is slow"
					     : NULL);
}

void readiness_check(struct readiness *readiness)
{
	s64 paranoia = kernel_setting("perf_event_paranoid", NO_SETTING);

	*readiness = (struct readiness){ 0 };
	check_sampling(readiness, paranoia);
	if (!readiness->can_record)
		return;
	check_stack_copies(readiness);
	check_hardware(readiness);
	check_reach(readiness, paranoia);
	check_kallsyms(readiness);
	check_tracepoints(readiness);
	check_rate(readiness);
}

void readiness_free(struct readiness *readiness)
{
	vec_free(&readiness->checks);
	arena_free(&readiness->arena);
}
