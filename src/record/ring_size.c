#include "record/ring_size.h"

#include <sys/resource.h>
#include <unistd.h>

#include "perfdata/encoder.h"
#include "record/memory/pressure.h"
#include "sys/perf_event.h"

#define LATEST_WAKEUP (8 * MIB)
/* Up to this size in all, rings grow so that light sampling seldom wakes their reader. */
#define ALL_CALM_RINGS (8 * MIB)
#define PLAIN_SAMPLE_SIZE 128
#define CHAIN_SIZE 256
/* A full chain, the registers and 32 branches. */
#define MOST_BESIDE_COPY (2 * KIB + 512)
/* For events that come in bursts. */
#define UNKNOWN_RATE 100000
/* A small ring is to hold the samples of 8 ms, within these counts. */
#define WAKEUPS_PER_SECOND 125
#define FEWEST_COPIES_IN_RING 4
#define MOST_COPIES_IN_RING 32

static u64 samples_per_second(const struct event_attr *attr)
{
	if (!attr->sample_period ||
	    (attr->type == EVENT_SOFTWARE && attr->config == SOFTWARE_DUMMY))
		return 0;
	if (attr->flags & ATTR_FREQ)
		return attr->sample_period;
	if (attr->type == EVENT_SOFTWARE && attr->config <= SOFTWARE_TASK_CLOCK)
		return MIN(NS_PER_SECOND / attr->sample_period, UNKNOWN_RATE);
	return UNKNOWN_RATE;
}

/* A stack copy takes its full size in the ring, however little of it is valid. */
static u64 bytes_per_second(const struct event_list *event_list)
{
	u64 sum = 0;

	vec_for_each(event, &event_list->events)
		sum += samples_per_second(&event->attr) *
		       (PLAIN_SAMPLE_SIZE + event->attr.sample_stack_user +
			(event->attr.sample_type & SAMPLE_CALLCHAIN ? CHAIN_SIZE : 0));
	return sum;
}

size_t ring_size_for(const struct event_list *event_list, size_t largest, size_t count)
{
	size_t limit = MIN(largest, LARGEST_DEFAULT_RING), size = MIN(limit, SMALLEST_DEFAULT_RING);
	u64 per_second = bytes_per_second(event_list);
	u64 least = per_second / (NS_PER_SECOND / RING_DURATION);

	while (size < MAX(least, MIN(2 * per_second, ALL_CALM_RINGS / count)) && 2 * size <= limit)
		size *= 2;
	return size;
}

/*
 * The kernel holds other events to their frequency only on average. And only with a stack copy is a
 * sample's size known well enough.
 */
static bool is_steady(const struct event_attr *attr)
{
	bool ticks = attr->type == EVENT_HARDWARE
			     ? (u32)attr->config == HARDWARE_CYCLES && attr->flags & ATTR_FREQ
			     : attr->type == EVENT_SOFTWARE && attr->config <= SOFTWARE_TASK_CLOCK;

	return ticks && attr->sample_stack_user && samples_per_second(attr) < UNKNOWN_RATE;
}

u64 ring_lasts(const struct event_list *event_list, size_t ring_size)
{
	u64 per_second = 0;

	vec_for_each(event, &event_list->events) {
		const u64 rate = samples_per_second(&event->attr);

		if ((rate && !is_steady(&event->attr)) || event->attr.flags & ATTR_CONTEXT_SWITCH)
			return 0;
		per_second += rate *
			      MIN(event->attr.sample_stack_user + MOST_BESIDE_COPY, LARGEST_RECORD);
	}
	return per_second ? ring_size * NS_PER_SECOND / per_second : 0;
}

size_t ring_fit_stack_copies(struct event_list *event_list, size_t ring_size)
{
	u64 per_second = 0;

	vec_for_each(event, &event_list->events)
		if (event->attr.sample_stack_user)
			per_second += samples_per_second(&event->attr);

	u64 copies = MIN(MAX(per_second / WAKEUPS_PER_SECOND, FEWEST_COPIES_IN_RING),
			 MOST_COPIES_IN_RING);
	size_t longest = MAX(ring_size / (size_t)copies / KIB * KIB, SHORT_COPY), shortened = 0;

	vec_for_each(event, &event_list->events)
		if (event->attr.sample_stack_user > longest)
			event->attr.sample_stack_user = (u32)(shortened = longest);
	return shortened;
}

size_t ring_largest_lockable(size_t count)
{
	struct rlimit limit = { 0 };
	size_t size = LARGEST_RING;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (!geteuid() || limit.rlim_cur == RLIM_INFINITY ||
	    kernel_setting("perf_event_paranoid", 0) < 0)
		return size;

	u64 each = (u64)kernel_setting("perf_event_mlock_kb", 0) * KIB + limit.rlim_cur / count;

	/* A ring has a page of its own in front. */
	while (size && size + (u64)sysconf(_SC_PAGESIZE) > each)
		size /= 2;
	return size;
}

size_t ring_wakeup_bytes(size_t ring_size)
{
	return MIN(ring_size / 4, LATEST_WAKEUP);
}

void ring_set_wakeup(struct event_list *event_list, size_t ring_size, bool for_each_record)
{
	vec_for_each(event, &event_list->events) {
		event->attr.flags |= ATTR_WATERMARK;
		event->attr.wakeup_events = for_each_record ? 1 : (u32)ring_wakeup_bytes(ring_size);
	}
}

struct error *ring_explain_limit(struct error *error)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);

	struct error *explained =
		error_new("%s: kernel.perf_event_mlock_kb allows %" PRId64
			  " KiB for each CPU, and `ulimit -l` "
			  "%" PRIu64 " KiB more in all; raise either, or use a smaller -m",
			  error->message, kernel_setting("perf_event_mlock_kb", 0),
			  (u64)limit.rlim_cur / KIB);

	error_free(error);
	return explained;
}
