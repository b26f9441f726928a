/* The checks that count events in afar's own thread. */
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "events/counters.h"
#include "sys/clock.h"
#include "views/test/checks.h"

#define PAGES 500
#define SLEEPS 10
#define SLEEP_MICROSECONDS 1000
#define STEPS 5000000
/* What starting and stopping the counter may add to page faults. */
#define STRAY_FAULTS 50
/* No compiler or emulator spends more on one step of keep_busy(). */
#define MOST_INSTRUCTIONS_IN_STEP 50

struct own_counter {
	struct target target;
	struct event_list event_list;
};

static void counter_free(struct own_counter *counter)
{
	event_list_free(&counter->event_list);
	target_free(&counter->target);
}

static struct error *counter_open(struct own_counter *counter, const char *name, u64 period)
{
	TRY(target_own_thread(&counter->target));
	TRY(event_list_add(&counter->event_list, name));
	vec_for_each(event, &counter->event_list.events) {
		event->attr.flags |= ATTR_DISABLED;
		event->attr.sample_period = period;
	}
	return counters_open(&counter->event_list, &counter->target, &(struct open_options){ 0 });
}

static struct error *try_event(const char *name, u64 period, struct verdict *verdict)
{
	CLEANUP(counter_free) struct own_counter counter = { 0 };
	struct error *error = counter_open(&counter, name, period);

	warnings_add(&verdict->details, "%s for %s: %s",
		     error ? name : counter.event_list.events.items->name,
		     period ? "sampling" : "counting", error ? error->message : "opened");
	return error;
}

void check_opening(const struct check_subject *subject UNUSED, struct verdict *verdict)
{
	bool has_cycles = succeeded(try_event("cycles", STEPS, verdict));
	bool has_kernel = succeeded(try_event("cpu-clock:k", STEPS, verdict));

	if (!verdict_from_error(verdict, OUTCOME_FAILED,
				try_event("task-clock", 0, verdict)
					?: try_event("cpu-clock", STEPS, verdict)))
		verdict_set(verdict, OUTCOME_PASSED, "%s, %s",
			    has_cycles ? "cycles" : "cpu-clock in place of cycles",
			    has_kernel ? "in the kernel too" : "in user space only");
}

/* Each does its work, and gives the range in which the count must lie. */
struct count_range {
	u64 least, most;
};

static struct rusage own_usage(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return usage;
}

static struct count_range touch_pages(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	struct rusage before = own_usage();
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (memory == MAP_FAILED)
		return (struct count_range){ 0, UINT64_MAX };
	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++)
		((volatile char *)memory)[i * page] = 1;
	munmap(memory, PAGES * page);
	return (struct count_range){ PAGES, (u64)(own_usage().ru_minflt - before.ru_minflt) +
						    STRAY_FAULTS };
}

/* A sleep that is over before the thread has left its processor is no switch, so it sleeps on. */
static struct count_range sleep_often(void)
{
	long before = own_usage().ru_nvcsw;

	for (unsigned i = 0; i < 100 * SLEEPS && own_usage().ru_nvcsw - before < SLEEPS; i++)
		usleep(SLEEP_MICROSECONDS);
	return (struct count_range){ SLEEPS, UINT64_MAX };
}

/* The event's clock and the scheduler's part ways over interrupts and stolen time. */
static struct count_range spend_time(void)
{
	u64 before = clock_now(CLOCK_THREAD_CPUTIME_ID);

	keep_busy(STEPS);
	return (struct count_range){ (clock_now(CLOCK_THREAD_CPUTIME_ID) - before) / 2,
				     UINT64_MAX };
}

static struct count_range run_instructions(void)
{
	keep_busy(STEPS);
	return (struct count_range){ STEPS, (u64)STEPS * MOST_INSTRUCTIONS_IN_STEP };
}

static const struct known_work {
	const char *event;
	struct count_range (*run)(void);
	bool is_time;
} known_works[] = {
	{ "page-faults", touch_pages },
	{ "context-switches:k", sleep_often },
	{ "task-clock", spend_time, true },
	{ "instructions:u", run_instructions },
};

/* A failed comparison goes to the verdict. The error is why the event cannot be counted. */
static struct error *count(const struct known_work *work, struct verdict *verdict)
{
	CLEANUP(counter_free) struct own_counter counter = { 0 };
	struct counter_reading reading;

	TRY(counter_open(&counter, work->event, 0));

	const struct selected_event *event = counter.event_list.events.items;
	u64 start = monotonic_now();

	if (counter.event_list.events.count > 1)
		return error_new("%s: differs between this machine's kinds of core", work->event);
	counters_set_enabled(&counter.event_list, true);

	struct count_range range = work->run();

	counters_set_enabled(&counter.event_list, false);
	if (work->is_time)
		range.most = 2 * (monotonic_now() - start);
	TRY(counter_read(event, event->counters.items, &reading));
	warnings_add(&verdict->details, "%s: %" PRIu64 ", for at least %" PRIu64, event->name,
		     reading.value, range.least);
	if (reading.value < range.least || reading.value > range.most)
		verdict_set(verdict, OUTCOME_FAILED,
			    "%s gave %" PRIu64 ", and at %s %" PRIu64 " happened", event->name,
			    reading.value, reading.value < range.least ? "least" : "most",
			    reading.value < range.least ? range.least : range.most);
	return NULL;
}

void check_counts(const struct check_subject *subject UNUSED, struct verdict *verdict)
{
	CLEANUP(buffer_free) struct buffer counted = { 0 };
	AUTO_FREE char *refusal = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(known_works); i++) {
		struct error *error = count(&known_works[i], verdict);

		if (!error)
			buffer_printf(&counted, "%s%s", counted.size ? ", " : "",
				      known_works[i].event);
		else if (!refusal)
			refusal = xstrdup(error->message);
		warnings_add_error(&verdict->details, error);
	}
	if (verdict->outcome != OUTCOME_FAILED)
		verdict_set(verdict, counted.size ? OUTCOME_PASSED : OUTCOME_SKIPPED, "%s",
			    counted.size ? buffer_text(&counted) : refusal);
}
