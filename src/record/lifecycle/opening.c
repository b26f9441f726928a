/* Opens the events and rings of a recorder, within its bound on memory. */
#include <errno.h>
#include <unistd.h>

#include "base/built_with.h"
#include "events/anchors.h"
#include "record/lifecycle/state.h"
#include "record/machine.h"
#include "record/ring_size.h"
#include "runtimes/runtimes.h"
#include "sys/free_memory.h"

static void close_rings(struct recorder *recorder)
{
	ring_reader_close(recorder->reader);
	recorder->reader = NULL;
	open_events_free(&recorder->events);
	attach_free(&recorder->race);
	event_list_close_counters(recorder->event_list);
}

static struct error *open_counters(struct recorder *recorder)
{
	const struct open_options options = { .per_cpu = true,
					      .fall_back_to_clock = true,
					      .warnings = recorder->options->warnings };

	ring_set_wakeup(recorder->event_list, recorder->status.room.ring_size,
			recorder->options->hurries);
	TRY(attach_counters(recorder->event_list, recorder->target, &options, &recorder->race));
	open_events_init(&recorder->events, recorder->event_list);
	return NULL;
}

static size_t cpu_count(const struct recorder *recorder)
{
	return recorder->target->online.count + recorder->target->offline.count;
}

static struct error *share_out_memory(struct recorder *recorder)
{
	const struct recorder_options *options = recorder->options;
	struct recorder_room *room = &recorder->status.room;
	const struct memory_wishes wishes = { options->max_memory, options->ring_size,
					      cpu_count(recorder), options->stays_here,
					      options->keeps_history };

	TRY(memory_budget_make(&wishes, free_memory("/proc"), &room->budget));
	room->ring_count = wishes.ring_count;
	room->ring_size = options->ring_size
				  ?: ring_size_for(recorder->event_list, room->budget.largest_ring,
						   room->ring_count);
	vec_for_each(event, &recorder->event_list->events)
		room->copies_stacks |= !!event->attr.sample_stack_user;
	return NULL;
}

/* What may be locked depends on this user's other recorders too, so only trying tells. */
static struct error *open_rings(struct recorder *recorder)
{
	struct recorder_room *room = &recorder->status.room;
	const struct recorder_options *options = recorder->options;
	struct ring_reader_options rings = { .hurries = options->hurries,
					     .max_backlog = room->budget.backlog,
					     .is_lazy = samples_may_overtake(options) };

	if (!options->ring_size)
		rings.shortened_copy =
			ring_fit_stack_copies(recorder->event_list, room->budget.largest_ring);
	for (;; room->ring_size /= 2) {
		TRY(open_counters(recorder));
		rings.ring_size = room->ring_size;

		struct error *error = ring_reader_open(recorder->event_list, &recorder->events,
						       recorder->clock, rings, &recorder->reader);

		if (!error || (error->system_code != EPERM && error->system_code != ENOMEM))
			return error;
		room->ring_was_limited = error->system_code == EPERM;
		if (options->ring_size || room->ring_size <= SMALLEST_RING)
			return room->ring_was_limited ? ring_explain_limit(error) : error;
		error_free(error);
		close_rings(recorder);
	}
}

static struct error *check_ring_holds_samples(const struct recorder *recorder)
{
	size_t size = recorder->options->ring_size;

	vec_for_each(event, &recorder->event_list->events)
		if (size && size <= event->attr.sample_stack_user + KIB)
			return error_new(
				"-m: %zu KiB cannot hold one sample with its %u bytes of stack",
				size / KIB, event->attr.sample_stack_user);
	return NULL;
}

static struct error *set_up(struct recorder *recorder)
{
	const struct recorder_options *options = recorder->options;

	TRY(sampling_configure(recorder->event_list, recorder->target, &options->sampling,
			       options->warnings));
	if (recorder->event_list->events.count > MAX_EVENTS)
		return error_new("more events than the limit of %d", MAX_EVENTS);
	TRY(check_ring_holds_samples(recorder));
	if (options->copies_kernel_code)
		TRY(kcore_open(&recorder->kcore));
	TRY(machine_encode_tracepoints(recorder->event_list, &recorder->tracepoints));

	const struct event_attr *attr = &recorder->event_list->events.items[0].attr;

	if (attr->flags & ATTR_USE_CLOCKID)
		TRY(clock_watch_new(attr->clockid, &recorder->clock));
	TRY(share_out_memory(recorder));
	/* The mappings tell where a copy reaches the environment. */
	if (options->undescribed & EXISTING_MAPPINGS && recorder->status.room.copies_stacks &&
	    recorder->target->kind != TARGET_COMMAND)
		return error_new("--call-graph dwarf and unwind need --synth with mmap");
	recorder->cpu_watch = cpu_watch_new(recorder->target);
	if (options->sampling.counts_threads)
		TRY(anchors_open(recorder->target, &recorder->anchors));
	TRY(open_rings(recorder));
	/* Another thread may switch the counters off while those of a new CPU are added. */
	if (recorder->cpu_watch)
		vec_for_each(event, &recorder->event_list->events)
			vec_reserve(&event->counters, recorder->target->offline.count);
	if (options->may_sleep_long)
		recorder->pace.bell = doorbell_open(recorder->event_list, recorder->target);
	recorder->processor = record_processor_new(
		recorder->event_list, &recorder->events,
		options->keeps_history ? NULL : options->cache_root, options->warnings);
	recorder->processor->watcher = options->watcher;
	if (BUILT_WITH(runtimes) && !options->sampling.no_runtimes)
		recorder->processor->runtimes = recorder->runtimes =
			runtimes_new(recorder->event_list, machine_arch(),
				     recorder->status.room.budget.tables, options->warnings);
	recorder->processor->writes_inodes = options->writes_inodes;
	vec_for_each(event, &recorder->events.all)
		if (!watcher_hides(options->watcher, (*event)->index))
			vec_push(&recorder->described, *event);
	if (options->switches && !options->keeps_history)
		recorder->processor->carry_over =
			carry_over_new(recorder->processor->tasks, options->sampling.off_cpu);
	return NULL;
}

struct error *recorder_open(struct event_list *event_list, const struct target *target,
			    const struct recorder_options *options, struct recorder **result)
{
	struct recorder *recorder = NEW(struct recorder);

	recorder->event_list = event_list;
	recorder->target = target;
	recorder->options = options;
	recorder->tracepoints = recorder->snapshot = HOST_ENCODER;

	struct error *error = set_up(recorder);

	if (error)
		recorder_close(recorder);
	*result = error ? NULL : recorder;
	return error;
}

void recorder_close(struct recorder *recorder)
{
	if (!recorder)
		return;
	writer_free(recorder->writer);
	record_processor_free(recorder->processor);
	if (BUILT_WITH(runtimes))
		runtimes_free(recorder->runtimes);
	close_rings(recorder);
	vec_for_each(fd, &recorder->anchors)
		close(*fd);
	vec_free(&recorder->anchors);
	fast_lane_free(&recorder->lane);
	direct_output_free(&recorder->output);
	kcore_close(recorder->kcore);
	pace_free(&recorder->pace);
	cpu_watch_free(recorder->cpu_watch);
	clock_watch_free(recorder->clock);
	queue_free(&recorder->queue);
	buffer_free(&recorder->rounds[0]);
	buffer_free(&recorder->rounds[1]);
	encoder_free(&recorder->tracepoints);
	encoder_free(&recorder->snapshot);
	vec_free(&recorder->lost_before);
	vec_free(&recorder->described);
	free(recorder);
}
