#include "events/refusal.h"

#include <errno.h>
#include <unistd.h>

#include "events/trial.h"
#include "sys/proc.h"

/* The highest kernel.perf_event_paranoid that allows each thing to anybody. */
enum {
	PARANOIA_FOR_TRACEPOINTS = -1,
	PARANOIA_FOR_CPUS = 0,
	PARANOIA_FOR_KERNEL = 1,
	PARANOIA_FOR_USER_SPACE = 2,
};

bool refusal_is_about_permission(int code)
{
	return code == EACCES || code == EPERM;
}

bool refusal_is_about_support(int code)
{
	return code == ENOENT || code == EOPNOTSUPP || code == ENODEV || code == ENXIO ||
	       code == EINVAL;
}

s64 refusal_paranoia(void)
{
	return kernel_setting("perf_event_paranoid", PARANOIA_FOR_USER_SPACE);
}

static int paranoia_that_allows(const struct selected_event *event, s32 tid, int code)
{
	if (event->attr.type == EVENT_TRACEPOINT && (tid == ANY_TASK || code == EPERM))
		return PARANOIA_FOR_TRACEPOINTS;
	if (tid == ANY_TASK)
		return PARANOIA_FOR_CPUS;
	if ((event->levels_chosen && !(event->attr.flags & ATTR_EXCLUDE_KERNEL)) ||
	    event->attr.sample_type & SAMPLE_PHYS_ADDR)
		return PARANOIA_FOR_KERNEL;
	return PARANOIA_FOR_USER_SPACE;
}

static struct error *explain_permission(const struct selected_event *event, s32 tid, int code)
{
	int needed = paranoia_that_allows(event, tid, code);
	s64 paranoia = refusal_paranoia();
	struct task_status status;

	if (geteuid() && tid != ANY_TASK && proc_status(tid, &status) && status.user != geteuid())
		return error_new("task %d belongs to another user: run as that user or as root",
				 tid);
	if (paranoia > needed)
		return error_new(
			"kernel.perf_event_paranoid is %" PRId64 ", which forbids this%s: "
			"run `sysctl kernel.perf_event_paranoid=%d`, or run as root or with "
			"CAP_PERFMON",
			paranoia, tid == ANY_TASK ? " on whole CPUs" : "", needed);
	return error_new("not permitted, though kernel.perf_event_paranoid allows it: it takes "
			 "CAP_PERFMON, or a seccomp filter (as in a container) or a security "
			 "module forbids it");
}

#define LEVELS (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV)
#define OTHER_EXCLUSIONS (ATTR_EXCLUDE_IDLE | ATTR_EXCLUDE_HOST | ATTR_EXCLUDE_GUEST)

static const struct setting {
	u64 flags;
	const char *cause;
} settings[] = {
	{ ATTR_USE_CLOCKID, "its counter cannot use the clock of -k, which is not safe to read in "
			    "its interrupt: use -k monotonic or -k monotonic_raw" },
	{ OTHER_EXCLUSIONS,
	  "its counter cannot tell guests, the host or idle time apart: leave out "
	  "the modifiers G, H and I" },
	{ LEVELS, "its counter cannot tell user space from the kernel, at least not with this "
		  "precision: leave out the modifiers u, k and h" },
};

/* Drivers give EINVAL for almost anything, so this takes settings away until the event opens. */
static const char *refused_setting(const struct selected_event *event,
				   const struct refused_open *refusal)
{
	struct event_attr attr = refusal->attr;

	if (refusal->had_leader && !attr_refusal(&attr, refusal->cpu))
		return "its group does not fit in the counters, or mixes PMUs: split it, or add :W";
	array_for_each(setting, settings, ARRAY_SIZE(settings)) {
		if (!(attr.flags & setting->flags))
			continue;
		attr.flags &= ~setting->flags;
		if (!(attr.flags & ATTR_USE_CLOCKID))
			attr.clockid = 0;

		int code = attr_refusal(&attr, refusal->cpu);

		if (!code)
			return setting->cause;
		/* That the kernel was left out was our idea, after it had been forbidden. */
		if (refusal_is_about_permission(code) && !event->levels_chosen &&
		    setting->flags == LEVELS && refusal->code != ENOENT &&
		    attr.type != EVENT_CACHE && !attr.sample_period)
			return "its counter cannot leave out the kernel: run as root, or `sysctl "
			       "kernel.perf_event_paranoid=1`";
	}
	return NULL;
}

void refusal_warn_of_setting(const struct selected_event *event, const struct refused_open *refusal,
			     struct warnings *warnings)
{
	const char *cause = refused_setting(event, refusal);

	if (cause)
		warnings_add(warnings, "cannot count %s: %s", event->name, cause);
}

static struct error *explain_support(const struct selected_event *event,
				     const struct refused_open *refusal)
{
	const char *cause = refused_setting(event, refusal);
	const int code = refusal->code;
	const struct event_attr *attr = &event->attr;
	s64 highest_rate = kernel_setting("perf_event_max_sample_rate", INT64_MAX);

	if (cause)
		return error_new("%s", cause);
	if (attr->flags & ATTR_FREQ && attr->sample_period > (u64)highest_rate)
		return error_new(
			"the frequency is above kernel.perf_event_max_sample_rate, %" PRId64,
			highest_rate);
	if (attr->sample_type & SAMPLE_BRANCH_STACK)
		return error_new(
			"this machine cannot record branches with it (-b, -j, --call-graph "
			"lbr): for stacks, use --call-graph unwind");
	if (attr->type == EVENT_BREAKPOINT)
		return error_new(
			"this machine has no breakpoint of that access, length and alignment");
	if (attr_precise_ip(attr) && !event->most_precise && code != ENOENT)
		return error_new("this machine lacks that precision: use fewer p, or P");
	if (code == EINVAL && attr->sample_type & SAMPLE_READ && attr->flags & ATTR_INHERIT)
		return error_new("before Linux 6.12, :S cannot follow children: add --no-inherit");
	if (code != ENOENT && attr->sample_period)
		return error_new(
			"this machine cannot sample it with these settings: try `afar stat`, "
			"or -e cpu-clock");
	return error_new("this machine does not support it%s: see `afar list`",
			 attr->type == EVENT_HARDWARE || attr->type == EVENT_CACHE
				 ? " (most virtual machines have no hardware counters)"
				 : "");
}

static struct error *explain(const struct selected_event *event, const struct refused_open *refusal)
{
	const int code = refusal->code;

	if (refusal_is_about_permission(code))
		return explain_permission(event, refusal->tid, code);
	if (refusal_is_about_support(code))
		return explain_support(event, refusal);
	switch (code) {
	case ENOSYS:
		return error_new("this kernel lacks the support: it needs CONFIG_PERF_EVENTS, and "
				 "CONFIG_HAVE_PERF_USER_STACK_DUMP for stack copies");
	case EMFILE:
		return error_new("too many open files, since each event takes one for each thread "
				 "and CPU: raise `ulimit -Hn`, or use -a");
	case ENOSPC:
		return error_new("all of the processor's breakpoints are in use");
	case EBUSY:
		return error_new("another program has the counters to itself");
	case EOVERFLOW:
		return error_new(
			"the call chain is deeper than kernel.perf_event_max_stack allows");
	case E2BIG:
		return error_new("this kernel is too old for one of its settings, or its group is "
				 "too large");
	default:
		return error_new("%s", strerror(code));
	}
}

struct error *refusal_explain(const struct selected_event *event,
			      const struct refused_open *refusal)
{
	struct error *error = error_wrap(explain(event, refusal), "cannot open %s", event->name);

	error->system_code = refusal->code;
	return error;
}
