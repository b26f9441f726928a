#include "record/ring_reader.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/file.h"
#include "record/machine.h"
#include "record/ring_size.h"
#include "record/samples/stack_copy.h"
#include "sys/perf_event.h"

#define WORTH_TAKING MIB
#define PID_LIMIT (4 * MIB) /* the kernel's */

struct cpu_ring {
	struct ring ring;
	/* All that write to it. Any of them tells of new records, until its tasks have ended. */
	VEC(int) fds;
	size_t ended_count;
};

struct ring_reader {
	const struct open_events *events;
	const struct arch *arch;
	struct clock_watch *clock;
	VEC(struct cpu_ring) rings; /* by CPU */
	size_t backlog_limit, worth_taking, shortened_copy, ring_size;
	int ready_fd, stop_fd, rest_fd;
	pthread_t thread;
	bool has_thread, is_lazy;

	pthread_mutex_t lock; /* for the rings' content and all below */
	struct encoder backlog;
	struct buffer scratch;
	struct ring_reader_round round;
	bool has_drained; /* the thread, in this round */
	u8 *missed;       /* a bit for each pid */
};

/* No sample is kept in a gap, so /proc can later tell all that the next samples need. */
static bool falls_into_gap(struct ring_reader *reader, u32 type, struct bytes bytes)
{
	if (!pressure_opens_gap(reader->backlog.out.size, reader->backlog_limit) ||
	    type == RECORD_LOST || type == RECORD_KSYMBOL)
		return false;
	if (type == RECORD_FORK || type == RECORD_COMM || type == RECORD_MMAP2) {
		u32 pid = load_u32(bytes.data + RECORD_HEADER_SIZE, HOST_BIG_ENDIAN) % PID_LIMIT;

		reader->missed[pid / 8] |= BIT(pid % 8);
		reader->round.has_gap = true;
	}
	return true;
}

void ring_reader_count_copy(struct ring_reader *reader, size_t size)
{
	reader->round.pressure.shortened += size && size == reader->shortened_copy;
}

static void keep_sample(struct ring_reader *reader, struct bytes bytes)
{
	struct record record = open_events_record(reader->events, bytes.data);
	const struct event *event = reader->events->all.items[record.event];
	size_t longest = pressure_longest_copy(reader->backlog.out.size, reader->backlog_limit);
	struct sample_fields fields;

	if (!(event->attr.sample_type & SAMPLE_STACK_USER) ||
	    !sample_decode(&record, event, &fields)) {
		encode_bytes(&reader->backlog, bytes);
		return;
	}
	if (fields.stack.size > longest)
		reader->round.pressure.shortened++;
	else
		ring_reader_count_copy(reader, fields.stack.size);
	fields.stack.size = MIN(fields.stack.size, longest);
	stack_copy_encode_trimmed(reader->arch, &reader->backlog, &record, &fields);
}

static void keep_record(void *context, struct bytes bytes)
{
	struct ring_reader *reader = context;
	u32 type = load_u32(bytes.data, HOST_BIG_ENDIAN);
	bool is_measurement =
		type == RECORD_SAMPLE || type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE;

	/* Samples go first: without a mapping, all later samples in it would be lost too. */
	if (is_measurement &&
	    pressure_drops_samples(reader->backlog.out.size, reader->backlog_limit))
		reader->round.pressure.dropped++;
	else if (type == RECORD_SAMPLE)
		keep_sample(reader, bytes);
	else if (!falls_into_gap(reader, type, bytes))
		encode_bytes(&reader->backlog, bytes);
}

static void drain_all(struct ring_reader *reader)
{
	vec_for_each(cpu, &reader->rings)
		if (cpu->ring.control && ring_drain(&cpu->ring, &reader->scratch, keep_record,
						    reader) >= cpu->ring.size / 2)
			reader->round.was_crowded = true;
}

/* Gives whether it is worth taking a round. */
static bool tend_rings(struct ring_reader *reader)
{
	bool is_worth_taking = false;

	reader->has_drained |= !reader->is_lazy;
	vec_for_each(cpu, &reader->rings) {
		size_t waiting = ring_waiting(&cpu->ring);

		/* The kernel wakes us for each so many bytes, even if they have been taken. */
		is_worth_taking |= waiting > ring_wakeup_bytes(reader->ring_size) / 4 * 3;
		reader->has_drained |= waiting > reader->ring_size / 8 * 3;
	}
	if (reader->has_drained)
		drain_all(reader);
	return (reader->is_lazy && is_worth_taking) ||
	       reader->backlog.out.size >= reader->worth_taking;
}

/* Gives whether any task is left to watch. */
static bool choose_fds(struct ring_reader *reader, struct pollfd *watched)
{
	bool any_left = false;

	for (size_t i = 0; i < reader->rings.count; i++) {
		struct cpu_ring *cpu = &reader->rings.items[i];

		cpu->ended_count += !!(watched[i].revents & (POLLHUP | POLLERR));

		bool is_left = cpu->ended_count < cpu->fds.count;

		watched[i] =
			(struct pollfd){ is_left ? cpu->fds.items[cpu->ended_count] : -1, POLLIN };
		any_left |= is_left;
	}
	return any_left;
}

static bool is_resting(const struct ring_reader *reader)
{
	struct itimerspec left = { 0 };

	timerfd_gettime(reader->rest_fd, &left);
	return left.it_value.tv_sec || left.it_value.tv_nsec;
}

static void *drain_until_stopped(void *context)
{
	struct ring_reader *reader = context;
	const size_t count = reader->rings.count;
	AUTO_FREE struct pollfd *watched = xcalloc(count + 3, sizeof(*watched));
	struct pollfd *stop = &watched[count], *step = stop + 1, *rest = stop + 2;

	*stop = (struct pollfd){ reader->stop_fd, POLLIN };
	*step = (struct pollfd){ reader->clock ? clock_watch_fd(reader->clock) : -1, POLLIN };
	*rest = (struct pollfd){ reader->rest_fd, POLLIN };
	while (!stop->revents) {
		if (is_resting(reader)) {
			poll(stop, 3, -1);
		} else {
			bool has_ended = !choose_fds(reader, watched);

			pthread_mutex_lock(&reader->lock);
			reader->round.target_ended = has_ended;

			bool is_ready = tend_rings(reader) || has_ended;

			pthread_mutex_unlock(&reader->lock);
			if (is_ready)
				eventfd_write(reader->ready_fd, 1);
			poll(watched, count + 2, -1);
		}
		if (step->revents)
			clock_watch_check(reader->clock, true);
	}
	return NULL;
}

static struct error *add_counter(struct ring_reader *reader, const struct selected_event *event,
				 const struct counter *counter, size_t ring_size)
{
	struct cpu_ring *cpu = vec_slot(&reader->rings, (size_t)counter->cpu);

	if (!cpu->fds.count && !ring_map(&cpu->ring, counter->fd, ring_size))
		return error_system("cannot map %zu KiB for each CPU", ring_size / KIB);
	if (cpu->fds.count && !perf_event_redirect(counter->fd, cpu->fds.items[0]))
		return error_new("%s cannot share a buffer with the events before it: %s",
				 event->name, strerror(errno));
	vec_push(&cpu->fds, counter->fd);
	return NULL;
}

/* A library's thread must not take its host's signals. */
static struct error *start_thread(struct ring_reader *reader)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	int code = pthread_create(&reader->thread, NULL, drain_until_stopped, reader);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	reader->has_thread = !code;
	errno = code;
	return code ? error_system("cannot start a thread") : NULL;
}

static void stop_thread(struct ring_reader *reader)
{
	eventfd_t ignored;

	if (!reader->has_thread)
		return;
	eventfd_write(reader->stop_fd, 1);
	pthread_join(reader->thread, NULL);
	eventfd_read(reader->stop_fd, &ignored);
	reader->has_thread = false;
}

static struct error *start(struct ring_reader *reader, const struct event_list *event_list,
			   size_t ring_size)
{
	if (reader->ready_fd < 0 || reader->stop_fd < 0)
		return error_system("eventfd");
	if (reader->rest_fd < 0)
		return error_system("timerfd_create");
	vec_for_each(event, &event_list->events)
		vec_for_each(counter, &event->counters)
			TRY(add_counter(reader, event, counter, ring_size));
	return start_thread(reader);
}

struct error *ring_reader_open(const struct event_list *event_list,
			       const struct open_events *events, struct clock_watch *clock,
			       struct ring_reader_options options, struct ring_reader **result)
{
	struct ring_reader *reader = NEW(struct ring_reader);

	reader->events = events;
	reader->arch = machine_arch();
	reader->clock = clock;
	reader->is_lazy = options.is_lazy;
	reader->ring_size = options.ring_size;
	reader->backlog = HOST_ENCODER;
	reader->backlog_limit = options.max_backlog;
	reader->shortened_copy = options.shortened_copy;
	reader->missed = xcalloc(PID_LIMIT / 8, 1);
	reader->worth_taking = options.hurries ? 1 : MIN(WORTH_TAKING, reader->backlog_limit / 4);
	reader->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	reader->stop_fd = eventfd(0, EFD_CLOEXEC);
	reader->rest_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	pthread_mutex_init(&reader->lock, NULL);

	struct error *error = start(reader, event_list, options.ring_size);

	if (error)
		ring_reader_close(reader);
	*result = error ? NULL : reader;
	return error;
}

void ring_reader_close(struct ring_reader *reader)
{
	if (!reader)
		return;
	stop_thread(reader);
	vec_for_each(cpu, &reader->rings) {
		ring_unmap(&cpu->ring);
		vec_free(&cpu->fds);
	}
	vec_free(&reader->rings);
	close_variable(&reader->ready_fd);
	close_variable(&reader->stop_fd);
	close_variable(&reader->rest_fd);
	encoder_free(&reader->backlog);
	buffer_free(&reader->scratch);
	free(reader->missed);
	pthread_mutex_destroy(&reader->lock);
	free(reader);
}

void ring_reader_pause(struct ring_reader *reader, const id_set *cpus)
{
	stop_thread(reader);
	drain_all(reader);
	reader->has_drained = true;
	vec_for_each(number, cpus) {
		struct cpu_ring *cpu = vec_slot(&reader->rings, (size_t)*number);

		ring_unmap(&cpu->ring);
		cpu->fds.count = cpu->ended_count = 0;
	}
}

struct error *ring_reader_resume(struct ring_reader *reader, const struct event_list *event_list,
				 const id_set *cpus)
{
	struct error *error = NULL;

	vec_for_each(event, &event_list->events)
		vec_for_each(counter, &event->counters)
			if (!error && id_set_has(cpus, counter->cpu))
				error = add_counter(reader, event, counter, reader->ring_size);

	struct error *no_thread = start_thread(reader);

	if (error)
		error_free(no_thread);
	return error ?: no_thread;
}

int ring_reader_fd(const struct ring_reader *reader)
{
	return reader->ready_fd;
}

void ring_reader_rest(struct ring_reader *reader, u64 duration)
{
	const struct itimerspec once = { .it_value = { (time_t)(duration / NS_PER_SECOND),
						       (long)(duration % NS_PER_SECOND) } };

	timerfd_settime(reader->rest_fd, 0, &once, NULL);
}

static struct ring_reader_round take(struct ring_reader *reader, bool drains,
				     struct buffer *records)
{
	struct buffer emptied = { records->data, 0, records->capacity };
	eventfd_t ignored;

	eventfd_read(reader->ready_fd, &ignored);
	pthread_mutex_lock(&reader->lock);
	if (drains)
		drain_all(reader);
	reader->has_drained = false;

	struct ring_reader_round round = reader->round;

	reader->round = (struct ring_reader_round){ .target_ended = round.target_ended };
	*records = reader->backlog.out;
	reader->backlog.out = emptied;
	pthread_mutex_unlock(&reader->lock);
	return round;
}

struct ring_reader_round ring_reader_take(struct ring_reader *reader, struct buffer *records)
{
	return take(reader, true, records);
}

struct ring_reader_round ring_reader_take_backlog(struct ring_reader *reader,
						  struct buffer *records)
{
	return take(reader, false, records);
}

bool ring_reader_hold(struct ring_reader *reader)
{
	pthread_mutex_lock(&reader->lock);
	if (!reader->has_drained)
		return true;
	pthread_mutex_unlock(&reader->lock);
	return false;
}

struct ring *ring_reader_ring(struct ring_reader *reader, size_t index)
{
	return index < reader->rings.count ? &reader->rings.items[index].ring : NULL;
}

void ring_reader_keep(struct ring_reader *reader, struct bytes record)
{
	keep_record(reader, record);
}

void ring_reader_release(struct ring_reader *reader)
{
	pthread_mutex_unlock(&reader->lock);
}

bool ring_reader_missed(struct ring_reader *reader, s32 pid)
{
	u8 *bits = &reader->missed[(u32)pid % PID_LIMIT / 8];

	pthread_mutex_lock(&reader->lock);

	bool was_missed = *bits & BIT(pid % 8);

	/* If another gap has begun meanwhile, the bit may be for that one too. */
	if (was_missed && !reader->round.has_gap)
		*bits &= ~BIT(pid % 8);
	pthread_mutex_unlock(&reader->lock);
	return was_missed;
}
