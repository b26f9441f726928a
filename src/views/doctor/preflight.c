#include "views/doctor/preflight.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "base/built_with.h"
#include "events/refusal.h"
#include "record/recorder.h"
#include "runtimes/cpython/cpython.h"
#include "sys/kernel_file.h"
#include "sys/perf_event.h"

#define NO_SETTING INT64_MAX
/* Beside the recorder's, `record` has descriptors for its output, its command and signals. */
#define OTHER_DESCRIPTORS 3
#define KALLSYMS_LINES_TO_READ 1000

static void add(struct preflight *preflight, const char *key, const char *subject,
		const char *finding, const char *remedy)
{
	vec_push(&preflight->checks,
		 (struct preflight_check){ key, subject, !remedy, finding, remedy });
}

/* What came of preparing all that `record` prepares before it runs a command. */
struct trial {
	const char *failure;    /* in the words of `record`; NULL if it can go on */
	struct event_attr attr; /* of the first event, as the kernel took it */
	struct recorder_status status;
};

/* The events wait for an exec that never comes. `events` may be NULL for the default. */
static struct error *open_recorder(struct event_list *event_list, const char *events,
				   enum call_graph_mode mode, struct trial *trial)
{
	CLEANUP(target_free) struct target target = { 0 };
	const struct recorder_options options = { .sampling.call_graph.mode = mode };
	struct recorder *recorder;

	TRY(events ? event_list_add(event_list, events) : NULL);
	TRY(target_resolve(&(struct target_options){ 0 }, getpid(), &target));
	TRY(recorder_open(event_list, &target, &options, &recorder));
	trial->attr = event_list->events.items[0].attr;
	trial->status = recorder_status(recorder);
	recorder_close(recorder);
	return NULL;
}

static struct trial try_recording(struct preflight *preflight, const char *events,
				  enum call_graph_mode mode)
{
	CLEANUP(event_list_free) struct event_list event_list = { .leaves_no_mount = true };
	struct trial trial = { 0 };
	int others[OTHER_DESCRIPTORS];

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		others[i] = dup(STDOUT_FILENO);

	struct error *error = open_recorder(&event_list, events, mode, &trial);

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		close(others[i]);
	trial.failure = error ? arena_strdup(&preflight->arena, error->message) : NULL;
	error_free(error);
	return trial;
}

static void add_trial(struct preflight *preflight, const char *key, const char *subject,
		      const struct trial *trial)
{
	const char *finding = trial->failure ? "fails" : "works";

	if (!trial->failure && trial->status.room.ring_was_limited)
		finding = arena_printf(&preflight->arena,
				       "works, but may lose samples, since `ulimit -l` holds each "
				       "CPU's buffer to %zu KiB",
				       trial->status.room.ring_size / KIB);
	add(preflight, key, subject, finding, trial->failure);
}

static void check_hardware(struct preflight *preflight, const struct trial *plain)
{
	bool fell_back = plain->attr.type == EVENT_SOFTWARE;

	add(preflight, "hardware-events", "hardware events",
	    fell_back ? "cycles cannot be sampled, so cpu-clock takes their place" : "work",
	    fell_back ? "describe the PMU and its interrupt in the device tree, or pass it through "
			"to the virtual machine"
		      : NULL);
}

/* One counter on one CPU, never enabled, takes the same permission as -a. */
static bool may_watch_cpus(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER0,
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.disabled = true };
	int fd = perf_event_open(&attr, ANY_TASK, sched_getcpu(), -1, -1);

	return fd >= 0 && !close(fd);
}

static void add_permission(struct preflight *preflight, const char *key, const char *subject,
			   bool is_granted, int paranoia_needed)
{
	struct arena *arena = &preflight->arena;
	s64 paranoia = refusal_paranoia();

	if (is_granted)
		add(preflight, key, subject, "allowed", NULL);
	else if (paranoia > paranoia_needed)
		add(preflight, key, subject,
		    arena_printf(arena, "kernel.perf_event_paranoid is %" PRId64, paranoia),
		    arena_printf(arena, "run as root, or set kernel.perf_event_paranoid=%d",
				 paranoia_needed));
	else
		add(preflight, key, subject, "refused, though kernel.perf_event_paranoid allows it",
		    "let the sandbox or the security module allow it");
}

static void check_kallsyms(struct preflight *preflight)
{
	FILE *table = fopen("/proc/kallsyms", "re");
	bool shows_addresses = false;
	char line[512];

	if (!table) {
		add(preflight, "kallsyms", "the kernel's names", "there is no /proc/kallsyms",
		    "build the kernel with CONFIG_KALLSYMS=y, or read recordings with --vmlinux");
		return;
	}
	for (int i = 0;
	     i < KALLSYMS_LINES_TO_READ && !shows_addresses && fgets(line, sizeof(line), table);
	     i++)
		shows_addresses = strtoull(line, NULL, 16);
	fclose(table);
	add(preflight, "kallsyms", "the kernel's names",
	    shows_addresses ? "are readable" : "/proc/kallsyms hides its addresses",
	    shows_addresses ? NULL
			    : "run as root with kernel.kptr_restrict below 2, or set it to 0 and "
			      "kernel.perf_event_paranoid to 1");
}

static void check_rate(struct preflight *preflight)
{
	s64 rate = kernel_setting("perf_event_max_sample_rate", NO_SETTING);

	if (rate != NO_SETTING)
		add(preflight, "sample-rate", "sampling rate",
		    arena_printf(&preflight->arena, "up to %" PRId64 " Hz", rate),
		    rate < DEFAULT_FREQUENCY ? "raise kernel.perf_event_max_sample_rate, which the "
					       "kernel lowers when sampling is slow"
					     : NULL);
}

static void check_recording(struct preflight *preflight, const char *key, const char *subject,
			    const char *events, enum call_graph_mode mode)
{
	struct trial trial = try_recording(preflight, events, mode);

	add_trial(preflight, key, subject, &trial);
}

static void check_python(struct preflight *preflight)
{
	const char *fix = NULL;
	struct error *error = cpython_check_kernel(&fix);

	add(preflight, "python", "Python's functions",
	    error ? arena_strdup(&preflight->arena, error->message) : "can be recorded", fix);
	error_free(error);
}

void preflight_check(struct preflight *preflight)
{
	*preflight = (struct preflight){ 0 };

	struct trial plain = try_recording(preflight, NULL, CALL_GRAPH_NONE);

	preflight->can_record = !plain.failure;
	add_trial(preflight, "sampling", "sampling your own programs", &plain);
	if (!preflight->can_record)
		return;
	check_recording(preflight, "stack-copies", "--call-graph dwarf", NULL, CALL_GRAPH_DWARF);
	check_recording(preflight, "unwinding", "--call-graph unwind", NULL, CALL_GRAPH_UNWIND);
	if (BUILT_WITH(runtimes))
		check_python(preflight);
	check_hardware(preflight, &plain);
	add_permission(preflight, "kernel-samples", "samples in the kernel",
		       !(plain.attr.flags & ATTR_EXCLUDE_KERNEL), 1);
	add_permission(preflight, "system-wide", "recording all CPUs (-a)", may_watch_cpus(), 0);
	check_kallsyms(preflight);
	check_recording(preflight, "tracepoints", "recording tracepoints", "sched:sched_switch",
			CALL_GRAPH_NONE);
	check_rate(preflight);
}

void preflight_free(struct preflight *preflight)
{
	vec_free(&preflight->checks);
	arena_free(&preflight->arena);
}
