#include "record/clock_watch.h"

#include <pthread.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/sort.h"
#include "sys/clock.h"

#define CLOCK_READINGS 5
/* This also bounds the drift of a raw clock, which NTP does not steer. */
#define SMALLEST_STEP NS_PER_MILLISECOND

struct clock_watch {
	s32 clock;
	s64 namespace_offset;
	int timer_fd;

	pthread_mutex_t lock;
	/* The first holds at the recording's start, and the rest are its steps. */
	VEC(struct clock_step) ties;
	size_t attached;
};

u64 clock_watch_now(const struct clock_watch *watch)
{
	return clock_now(watch->clock) - (u64)watch->namespace_offset;
}

/* Being preempted between the two clocks would spoil a reading, so the quickest of them counts. */
static struct clock_step read_both_clocks(const struct clock_watch *watch, int readings)
{
	struct clock_step best = { 0 };
	u64 shortest = UINT64_MAX;

	while (readings--) {
		u64 before = clock_watch_now(watch), wall = clock_now(CLOCK_REALTIME);
		u64 taken = clock_watch_now(watch) - before;

		if (taken < shortest)
			best = (struct clock_step){ before + taken / 2, wall };
		shortest = MIN(shortest, taken);
	}
	return best;
}

/* Even disarmed, such a timer is cancelled when the clock is set or the machine resumes. */
static void set_timer(const struct clock_watch *watch)
{
	timerfd_settime(watch->timer_fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET,
			&(struct itimerspec){ 0 }, NULL);
}

struct error *clock_watch_new(s32 clock, struct clock_watch **result)
{
	int fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);

	if (fd < 0)
		return error_system("timerfd_create");

	struct clock_watch *watch = *result = NEW(struct clock_watch);

	*watch = (struct clock_watch){ clock, time_namespace_offset(clock), fd };
	set_timer(watch);
	vec_push(&watch->ties, read_both_clocks(watch, CLOCK_READINGS));
	return NULL;
}

void clock_watch_free(struct clock_watch *watch)
{
	if (!watch)
		return;
	close(watch->timer_fd);
	vec_free(&watch->ties);
	free(watch);
}

int clock_watch_fd(const struct clock_watch *watch)
{
	return watch->timer_fd;
}

static u64 wall_time_by(struct clock_step tie, u64 time)
{
	return tie.wall_ns + (time - tie.clock_ns);
}

static bool is_step(const struct clock_watch *watch, struct clock_step now)
{
	u64 expected = wall_time_by(vec_last(&watch->ties), now.clock_ns);

	return MAX(expected, now.wall_ns) - MIN(expected, now.wall_ns) >= SMALLEST_STEP;
}

void clock_watch_check(struct clock_watch *watch, bool was_woken)
{
	if (was_woken)
		set_timer(watch);
	GUARD(&watch->lock);
	if (is_step(watch, read_both_clocks(watch, 1))) {
		struct clock_step now = read_both_clocks(watch, CLOCK_READINGS);

		if (is_step(watch, now))
			vec_push(&watch->ties, now);
	}
}

struct clock_reference clock_watch_begin(struct clock_watch *watch, u64 time)
{
	pthread_mutex_lock(&watch->lock);

	size_t passed = vec_count_keys_up_to(&watch->ties, time);

	if (passed)
		vec_drop_front(&watch->ties, passed - 1);
	watch->attached = 0;

	u64 wall = wall_time_by(watch->ties.items[0], time);

	pthread_mutex_unlock(&watch->lock);
	return (struct clock_reference){ true, (u32)watch->clock, wall, time };
}

void clock_watch_attach(struct clock_watch *watch, bool all, struct encoder *attachments)
{
	GUARD(&watch->lock);
	for (size_t i = all ? 1 : watch->attached + 1; i < watch->ties.count; i++)
		encode_clock_step(attachments, watch->ties.items[i]);
	watch->attached = watch->ties.count - 1;
}
