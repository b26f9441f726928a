#include "capture/feed.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/file.h"
#include "perfdata/rewrite.h"
#include "sys/perf_event.h"
#include "sys/ring.h"

#define WORTH_TAKING MIB
#define LARGEST_BACKLOG (128 * MIB)
#define BACKLOG_SHARE_OF_MEMORY 16

struct cpu_ring {
	struct ring ring;
	/* All that write to it. Any of them tells of new records, until its tasks have ended. */
	VEC(int) fds;
	size_t ended_count;
};

struct feed {
	const struct open_events *events;
	struct clock_watch *clock;
	VEC(struct cpu_ring) rings; /* by CPU */
	size_t backlog_limit, worth_taking;
	int ready_fd, stop_fd;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; /* for the rings' content and all below */
	struct encoder backlog;
	struct buffer scratch;
	struct feed_round round;
};

static void keep_record(void *context, struct bytes bytes)
{
	struct feed *feed = context;

	if (load_u32(bytes.data, HOST_BIG_ENDIAN) != RECORD_SAMPLE) {
		encode_bytes(&feed->backlog, bytes);
		return;
	}
	/* Only samples are dropped: without a mapping, all later samples in it would be lost too.
	 */
	if (feed->backlog.out.size > feed->backlog_limit) {
		feed->round.dropped++;
		return;
	}

	struct record record = open_events_record(feed->events, bytes.data);
	const struct event *event = feed->events->all.items[record.event];
	struct sample_fields fields;

	if (event->attr.sample_type & SAMPLE_STACK_USER && sample_decode(&record, event, &fields))
		encode_trimmed_sample(&feed->backlog, &record, &fields);
	else
		encode_bytes(&feed->backlog, bytes);
}

static void drain_all(struct feed *feed)
{
	vec_for_each(cpu, &feed->rings)
		if (cpu->ring.control &&
		    ring_drain(&cpu->ring, &feed->scratch, keep_record, feed) >= cpu->ring.size / 2)
			feed->round.was_crowded = true;
}

/* Gives whether any task is left to watch. */
static bool choose_fds(struct feed *feed, struct pollfd *watched)
{
	bool any_left = false;

	for (size_t i = 0; i < feed->rings.count; i++) {
		struct cpu_ring *cpu = &feed->rings.items[i];

		cpu->ended_count += !!(watched[i].revents & (POLLHUP | POLLERR));

		bool is_left = cpu->ended_count < cpu->fds.count;

		watched[i] =
			(struct pollfd){ is_left ? cpu->fds.items[cpu->ended_count] : -1, POLLIN };
		any_left |= is_left;
	}
	return any_left;
}

static void *drain_until_stopped(void *context)
{
	struct feed *feed = context;
	const size_t count = feed->rings.count;
	AUTO_FREE struct pollfd *watched = xcalloc(count + 2, sizeof(*watched));
	struct pollfd *stop = &watched[count], *step = &watched[count + 1];

	*stop = (struct pollfd){ feed->stop_fd, POLLIN };
	*step = (struct pollfd){ feed->clock ? clock_watch_fd(feed->clock) : -1, POLLIN };
	while (!stop->revents) {
		bool has_ended = !choose_fds(feed, watched);

		pthread_mutex_lock(&feed->lock);
		drain_all(feed);
		feed->round.target_ended = has_ended;

		bool is_ready = has_ended || feed->backlog.out.size >= feed->worth_taking;

		pthread_mutex_unlock(&feed->lock);
		if (is_ready)
			eventfd_write(feed->ready_fd, 1);
		poll(watched, count + 2, -1);
		if (step->revents)
			clock_watch_check(feed->clock, true);
	}
	return NULL;
}

static struct error *add_counter(struct feed *feed, const struct selected_event *event,
				 const struct counter *counter, size_t ring_size)
{
	struct cpu_ring *cpu = vec_slot(&feed->rings, (size_t)counter->cpu);

	if (!cpu->fds.count && !ring_map(&cpu->ring, counter->fd, ring_size))
		return error_system("cannot map %zu KiB for each CPU", ring_size / KIB);
	if (cpu->fds.count && !perf_event_redirect(counter->fd, cpu->fds.items[0]))
		return error_new("%s cannot share a buffer with the events before it: %s",
				 event->name, strerror(errno));
	vec_push(&cpu->fds, counter->fd);
	return NULL;
}

static struct error *start(struct feed *feed, const struct selection *selection, size_t ring_size)
{
	if (feed->ready_fd < 0 || feed->stop_fd < 0)
		return error_system("eventfd");
	vec_for_each(event, &selection->events)
		vec_for_each(counter, &event->counters)
			TRY(add_counter(feed, event, counter, ring_size));
	errno = pthread_create(&feed->thread, NULL, drain_until_stopped, feed);
	feed->has_thread = !errno;
	return feed->has_thread ? NULL : error_system("cannot start a thread");
}

struct error *feed_open(const struct selection *selection, const struct open_events *events,
			struct clock_watch *clock, size_t ring_size, bool hurries,
			struct feed **result)
{
	struct feed *feed = NEW(struct feed);
	u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * (u64)sysconf(_SC_PAGESIZE);

	feed->events = events;
	feed->clock = clock;
	feed->backlog = HOST_ENCODER;
	feed->backlog_limit = (size_t)MIN(memory / BACKLOG_SHARE_OF_MEMORY, LARGEST_BACKLOG);
	feed->worth_taking = hurries ? 1 : MIN(WORTH_TAKING, feed->backlog_limit / 4);
	feed->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	feed->stop_fd = eventfd(0, EFD_CLOEXEC);
	pthread_mutex_init(&feed->lock, NULL);

	struct error *error = start(feed, selection, ring_size);

	if (error)
		feed_close(feed);
	*result = error ? NULL : feed;
	return error;
}

void feed_close(struct feed *feed)
{
	if (!feed)
		return;
	if (feed->has_thread) {
		eventfd_write(feed->stop_fd, 1);
		pthread_join(feed->thread, NULL);
	}
	vec_for_each(cpu, &feed->rings) {
		ring_unmap(&cpu->ring);
		vec_free(&cpu->fds);
	}
	vec_free(&feed->rings);
	close_variable(&feed->ready_fd);
	close_variable(&feed->stop_fd);
	encoder_free(&feed->backlog);
	buffer_free(&feed->scratch);
	pthread_mutex_destroy(&feed->lock);
	free(feed);
}

int feed_fd(const struct feed *feed)
{
	return feed->ready_fd;
}

struct feed_round feed_take(struct feed *feed, struct buffer *records)
{
	struct buffer emptied = { records->data, 0, records->capacity };
	eventfd_t ignored;

	eventfd_read(feed->ready_fd, &ignored);
	pthread_mutex_lock(&feed->lock);
	drain_all(feed);

	struct feed_round round = feed->round;

	feed->round.dropped = 0;
	feed->round.was_crowded = false;
	*records = feed->backlog.out;
	feed->backlog.out = emptied;
	pthread_mutex_unlock(&feed->lock);
	return round;
}
