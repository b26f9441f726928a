#include "record/recorder.h"

#include <errno.h>
#include <unistd.h>

#include "base/built_with.h"
#include "events/anchors.h"
#include "events/cpu_watch.h"
#include "perfdata/queue.h"
#include "record/attach.h"
#include "record/containers.h"
#include "record/flight/history.h"
#include "record/guests/guest_kernels.h"
#include "record/machine.h"
#include "record/memory/table_watch.h"
#include "record/record_processor.h"
#include "record/ring_reader.h"
#include "record/ring_size.h"
#include "record/synthesis.h"
#include "record/syscalls/open_files.h"
#include "record/thrift/direct_output.h"
#include "record/thrift/fast_lane.h"
#include "runtimes/runtimes.h"
#include "sys/clock.h"
#include "sys/free_memory.h"
#include "sys/proc.h"

#define RECORDS_AT_ONCE 64
#define FLUSH_INTERVAL (100 * NS_PER_MILLISECOND)
#define LATENESS_ALLOWED (20 * NS_PER_MILLISECOND)
#define MAP_COPIES_SHARE_OF_TABLES 4
#define ALL_TIME (UINT64_MAX - 1)
#define NAME_BEFORE_EXEC "afar-exec"

struct recorder {
	struct event_list *event_list;
	const struct target *target;
	const struct recorder_options *options;
	struct thread_race race;
	struct open_events events;
	VEC(struct event *) described; /* all but those that the watcher hides */
	struct clock_watch *clock;     /* NULL if the kernel cannot be told which clock to use */
	struct ring_reader *reader;
	struct cpu_watch *cpu_watch; /* NULL unless whole CPUs are sampled */
	fd_list anchors;
	atomic_bool is_enabled;
	struct table_watch table_watch;
	struct fast_lane lane;
	struct pace pace;
	struct record_processor *processor;
	struct kcore *kcore;       /* or NULL */
	struct runtimes *runtimes; /* or NULL */
	struct encoder tracepoints;
	struct recorder_status status;

	/* The records of the last two rounds, which the queue points into. */
	struct buffer rounds[2];
	struct queue queue;
	u64 newest_time, written_time, last_pressure_time;
	u64 end_time; /* of the last recording, and so the start of the next */

	u64 last_flush; /* by monotonic_now() */
	struct direct_output output;
	struct writer *writer;
	bool is_stream, has_begun, last_round_had_records;
	struct encoder snapshot; /* of running tasks, for the next recording or round */
	VEC(u64) lost_before;    /* by event: in earlier recordings */
};

static const struct event *first_event(const struct recorder *recorder)
{
	return recorder->events.all.items[0];
}

const struct open_events *recorder_events(const struct recorder *recorder)
{
	return &recorder->events;
}

u64 recorder_now(const struct recorder *recorder)
{
	return recorder->clock ? clock_watch_now(recorder->clock) : 0;
}

/* A wait is carried into the next file with its sample, which must then follow its switch. */
static bool samples_may_overtake(const struct recorder_options *options)
{
	return !options->hurries && !options->stays_here && !options->watcher &&
	       !((options->switches || options->keeps_history) && options->sampling.off_cpu);
}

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

/* The event that follows tasks and mappings is last, and stays on. */
void recorder_set_enabled(struct recorder *recorder, bool enabled)
{
	struct event_list sampled = *recorder->event_list;

	sampled.events.count -= vec_last(&sampled.events).on_every_cpu;
	recorder->is_enabled = enabled;
	counters_set_enabled(&sampled, enabled);
}

static void list_processes(const struct recorder *recorder, id_set *pids)
{
	const struct map *seen = &recorder->processor->live_processes;
	CLEANUP(id_set_free) id_set tids = { 0 };
	struct task_status status;

	if (recorder->target->kind == TARGET_CPUS)
		proc_processes(pids);
	target_threads(recorder->target, &tids);
	vec_for_each(tid, &tids)
		if (proc_status(*tid, &status))
			id_set_add(pids, status.pid);
	map_for_each(slot, seen)
		id_set_add(pids, (s32)slot->key);
}

/* Following their snapshot makes those that still run known again. */
static void find_processes(struct recorder *recorder, id_set *pids)
{
	list_processes(recorder, pids);
	map_free(&recorder->processor->live_processes);
}

static void find_missed_processes(struct recorder *recorder, id_set *pids)
{
	CLEANUP(id_set_free) id_set all = { 0 };

	proc_processes(&all);
	vec_for_each(pid, &all)
		if (ring_reader_missed(recorder->reader, *pid))
			id_set_add(pids, *pid);
}

/* `time` is 0 for the start of a recording. */
static void take_snapshot(struct recorder *recorder, void (*find)(struct recorder *, id_set *),
			  u64 time)
{
	CLEANUP(id_set_free) id_set pids = { 0 };
	bool sees_all = true, has_data = open_events_map_data(&recorder->events);

	find(recorder, &pids);
	vec_for_each(pid, &pids)
		sees_all &= synthesize_process(&recorder->snapshot, first_event(recorder), *pid,
					       has_data, time);
	if (!sees_all)
		warnings_add(
			recorder->options->warnings,
			"the mappings of some processes are hidden from this user, so their code "
			"will have no names: run as root or with CAP_SYS_PTRACE");
}

static void describe_running_tasks(struct recorder *recorder)
{
	const unsigned undescribed = recorder->options->undescribed;
	CLEANUP(id_set_free) id_set pids = { 0 };

	if (!(undescribed & EXISTING_MAPPINGS))
		take_snapshot(recorder, find_processes, 0);
	else if (!(undescribed & EXISTING_TASKS))
		list_processes(recorder, &pids);
	vec_for_each(pid, &pids)
		synthesize_threads(&recorder->snapshot, first_event(recorder), *pid);
}

/* For each file. Events go on before this, so that no new cgroup falls between the two. */
static void describe_containers(struct recorder *recorder)
{
	const struct recorder_options *options = recorder->options;
	CLEANUP(encoder_free) struct encoder records = HOST_ENCODER;
	CLEANUP(id_set_free) id_set pids = { 0 };

	if (options->sampling.cgroups && !(options->undescribed & EXISTING_CGROUPS))
		synthesize_cgroups(&records, first_event(recorder), options->warnings);
	if (options->sampling.namespaces && !(options->undescribed & EXISTING_TASKS))
		list_processes(recorder, &pids);
	vec_for_each(pid, &pids)
		synthesize_namespaces(&records, first_event(recorder), *pid);
	writer_add(recorder->writer, encoder_bytes(&records));
}

static enum name_route route_of_names(const struct recorder *recorder)
{
	return !recorder->is_stream            ? NAMES_TO_FILE
	       : recorder->options->stays_here ? NAMES_TO_THIS_MACHINE
					       : NAMES_TO_PIPE;
}

/* By a dump's start, the descriptors may stand for other files. */
static void attach_open_files(const struct recorder *recorder, struct encoder *attachments)
{
	if (BUILT_WITH(trace) && recorder->options->open_files && !recorder->options->keeps_history)
		open_files_attach(recorder->options->open_files, recorder->target, attachments);
}

static void describe_at_start(struct recorder *recorder, struct bytes marks)
{
	CLEANUP(encoder_free) struct encoder attachments = HOST_ENCODER, build_ids = HOST_ENCODER;
	struct writer *writer = recorder->writer;

	machine_describe(writer, recorder->event_list, &recorder->options->command_line);
	if (recorder->clock)
		machine_describe_clock(
			writer, clock_watch_begin(recorder->clock,
						  recorder->end_time ?: recorder_now(recorder)));
	if (recorder->tracepoints.out.size)
		writer_set_feature(writer, FEATURE_TRACING_DATA,
				   encoder_bytes(&recorder->tracepoints));
	if (recorder->options->sampling.branches)
		writer_set_feature(writer, FEATURE_BRANCH_STACK, (struct bytes){ 0 });
	encode_bytes(&attachments, marks);
	machine_attach_time_zone(&attachments);
	attach_open_files(recorder, &attachments);
	name_sender_promise(route_of_names(recorder), recorder->processor->kernel, &attachments);
	live_kernel_list_loaded(recorder->processor->kernel, !recorder->is_stream, &build_ids);
	if (BUILT_WITH(kvm) && recorder->options->guests)
		guest_kernels_list_build_ids(recorder->options->guests, &build_ids);
	writer_set_feature(writer, FEATURE_BUILD_ID, encoder_bytes(&build_ids));
	writer_set_feature(writer, FEATURE_AFAR, encoder_bytes(&attachments));
}

/* Events go on before /proc is read, so that no mapping falls between the two. */
static void start_measuring(struct recorder *recorder)
{
	const struct target *target = recorder->target;

	recorder->has_begun = true;
	if (target->kind == TARGET_COMMAND) {
		synthesize_name(&recorder->snapshot, first_event(recorder), target->tasks.items[0],
				target->tasks.items[0], NAME_BEFORE_EXEC, 0);
		return;
	}
	/* Events on running tasks are on already, but what came so far may lack its mappings. */
	if (target_is_attached(target)) {
		ring_reader_take(recorder->reader, &recorder->rounds[0]);
		recorder->rounds[0].size = 0;
	} else if (!recorder->options->sampling.starts_later) {
		recorder_set_enabled(recorder, true);
	}
	describe_running_tasks(recorder);
}

static struct error *replace_writer(struct recorder *recorder,
				    const struct destination *destination,
				    unsigned compression_level)
{
	const struct writer_options options = {
		direct_output_begin(&recorder->output, destination,
				    recorder->status.room.budget.backlog),
		HOST_BIG_ENDIAN, compression_level, recorder->described.items,
		recorder->described.count
	};

	writer_free(recorder->writer);
	recorder->writer = NULL;
	recorder->is_stream = destination->is_stream;
	return writer_new(&options, &recorder->writer);
}

static void begin_records(struct recorder *recorder, enum name_route route)
{
	recorder->processor->jit.copies.limit =
		(size_t)MIN(recorder->status.room.budget.tables / MAP_COPIES_SHARE_OF_TABLES,
			    LARGEST_MAP_COPIES);
	record_processor_begin(recorder->processor, recorder->writer, route);
}

static struct error *start_file(struct recorder *recorder, const struct destination *destination,
				struct bytes marks)
{
	CLEANUP(encoder_free) struct encoder guests = HOST_ENCODER;

	TRY(replace_writer(recorder, destination, recorder->options->compression_level));
	describe_at_start(recorder, marks);
	TRY(writer_start(recorder->writer));
	begin_records(recorder, route_of_names(recorder));
	if (BUILT_WITH(kvm) && recorder->options->guests)
		guest_kernels_map(recorder->options->guests, first_event(recorder), &guests);
	writer_add(recorder->writer, encoder_bytes(&guests));
	return NULL;
}

struct error *recorder_begin(struct recorder *recorder, const struct destination *destination)
{
	CLEANUP(encoder_free) struct encoder carried = HOST_ENCODER, waits = HOST_ENCODER;

	recorder->status.losses = (struct losses){ 0 };
	TRY(start_file(recorder, destination, (struct bytes){ 0 }));
	if (!recorder->has_begun)
		start_measuring(recorder);
	else if (recorder->processor->carry_over)
		carry_over_write(recorder->processor->carry_over, first_event(recorder),
				 recorder->end_time, &carried, &waits);
	writer_add(recorder->writer, encoder_bytes(&carried));
	record_processor_follow(recorder->processor, &recorder->snapshot);
	buffer_free(&recorder->snapshot.out);
	describe_containers(recorder);
	writer_add_mark(recorder->writer, RECORD_FINISHED_INIT);
	record_processor_follow(recorder->processor, &waits);
	/* They were counted in the file before. */
	recorder->processor->counts.samples.count = recorder->processor->counts.unfinished = 0;
	return writer_flush(recorder->writer);
}

void recorder_limit_size(struct recorder *recorder, u64 bytes)
{
	struct size_limit *limit = &recorder->processor->size_limit;

	*limit = (struct size_limit){ bytes };
	limit->room = size_limit_room_for_files(limit, 0);
}

int recorder_fd(const struct recorder *recorder)
{
	return ring_reader_fd(recorder->reader);
}

/* Whether the kernel calls for rounds about as often as a lively pace would, which cannot be late.
 */
static bool is_steadily_busy(const struct recorder *recorder)
{
	const size_t ring_size = recorder->status.room.ring_size;

	return recorder->lane.largest_share >= ring_wakeup_bytes(ring_size) / 2 &&
	       ring_lasts(recorder->event_list, ring_size) / RING_DURATION == 1;
}

struct next_round recorder_next_round(struct recorder *recorder)
{
	/* Each ring's call would wake two threads. */
	if (is_steadily_busy(recorder)) {
		pace_quicken(&recorder->pace);
		ring_reader_rest(recorder->reader, LIVELY_INTERVAL + LATENESS_ALLOWED);
	}
	return pace_next_round(&recorder->pace, recorder_fd(recorder));
}

static bool writes_plain_file(const struct recorder *recorder)
{
	return !recorder->is_stream && !recorder->output.file.write &&
	       !recorder->options->compression_level && !recorder->output.is_on &&
	       !destinations_are_elsewhere();
}

static struct ring_reader_round empty_rings(struct recorder *recorder, bool uses_lane,
					    struct buffer *records)
{
	recorder->lane.may_lend = writes_plain_file(recorder);

	bool are_empty = uses_lane && fast_lane_run(&recorder->lane, recorder->reader,
						    recorder->processor, &recorder->race);

	recorder->newest_time =
		MAX(recorder->newest_time, recorder->processor->counts.samples.last_time);
	/* By the next round, only this round's records will wait. */
	recorder->lane.pending = (struct pending_tasks){ 0 };
	return are_empty ? ring_reader_take_backlog(recorder->reader, records)
			 : ring_reader_take(recorder->reader, records);
}

/* Says whether the round ends in a gap. */
static bool queue_round(struct recorder *recorder, bool uses_lane)
{
	struct buffer records = recorder->rounds[0];
	struct ring_reader_round round = empty_rings(recorder, uses_lane, &records);

	recorder->rounds[0] = recorder->rounds[1];
	recorder->rounds[1] = records;
	recorder->status.target_ended = round.target_ended;
	for (size_t at = 0; at < records.size;) {
		struct record record =
			open_events_record(&recorder->events, (u8 *)records.data + at);

		at += record.size;
		/* A wakeup is a sample of the waker, which many counters rightly tell of. */
		if (!watcher_hides(recorder->options->watcher, record.event) &&
		    attach_is_double(&recorder->race, &recorder->events, &record))
			continue;
		recorder->status.losses.throttles += record.type == RECORD_THROTTLE;
		record_processor_meet(recorder->processor, &record);
		pending_tasks_note(&recorder->lane.pending, record.bytes);
		queue_push(&recorder->queue, &record);
		recorder->newest_time = MAX(recorder->newest_time, record.time);
	}
	queue_seal(&recorder->queue);
	losses_add(&recorder->status.losses,
		   &(struct losses){ .rings_lacked_room = round.was_crowded,
				     .pressure = round.pressure });
	if (round.pressure.shortened || round.pressure.dropped)
		recorder->last_pressure_time = recorder->newest_time;
	return round.has_gap;
}

static void write_loss(struct recorder *recorder, const struct event *event, enum record_type type,
		       u64 count)
{
	CLEANUP(encoder_free) struct encoder record = HOST_ENCODER;

	if (count)
		synthesize_loss(&record, event, type, count, recorder->newest_time);
	writer_add(recorder->writer, encoder_bytes(&record));
}

/* Says whether there were any. */
static bool write_records_up_to(struct recorder *recorder, u64 time)
{
	struct record records[RECORDS_AT_ONCE];

	for (bool any = false;; any = true) {
		struct record_run run = { records, RECORDS_AT_ONCE, SIZE_MAX };

		queue_pop(&recorder->queue, time + 1, &run);
		if (!run.count)
			return any;
		for (size_t i = 0; i < run.count; i++)
			record_processor_take(recorder->processor, &records[i]);
	}
}

/* A pipe's reader needs them before the samples that follow them. */
static void write_clock_steps(struct recorder *recorder)
{
	CLEANUP(encoder_free) struct encoder steps = HOST_ENCODER;

	if (!recorder->clock)
		return;
	clock_watch_check(recorder->clock, false);
	clock_watch_attach(recorder->clock, false, &steps);
	writer_add_supplement(recorder->writer, encoder_bytes(&steps));
}

/*
 * Empties the rings, and writes the records up to `due`, which is at least `newest_time`.
 * With `may_pass_due`, later samples are written too if they need not wait.
 */
static void write_round(struct recorder *recorder, u64 due, bool may_pass_due)
{
	const struct processed_counts before = recorder->processor->counts;
	const struct pressure_counts *pressure = &recorder->status.losses.pressure;
	u64 dropped_before = pressure->dropped;
	bool had_records = recorder->last_round_had_records;

	record_processor_follow(recorder->processor, &recorder->snapshot);
	buffer_free(&recorder->snapshot.out);
	/* The snapshot must come after all that was before the gap, and before any later sample. */
	if (queue_round(recorder, may_pass_due && samples_may_overtake(recorder->options))) {
		take_snapshot(recorder, find_missed_processes, recorder->newest_time);
		due = ALL_TIME;
	}
	recorder->written_time = MIN(due, recorder->newest_time);
	write_clock_steps(recorder);
	recorder->last_round_had_records =
		write_records_up_to(recorder, due) ||
		recorder->processor->counts.samples.count != before.samples.count;
	/* Records wait for their order, or a runtime may be adding to its map of generated code. */
	if (recorder->rounds[1].size || recorder->processor->counts.jit_hits != before.jit_hits)
		pace_quicken(&recorder->pace);
	write_loss(recorder, first_event(recorder), RECORD_LOST,
		   pressure->dropped - dropped_before);
	record_processor_end_round(recorder->processor);
	if (!name_sender_end_round(&recorder->processor->names, recorder->processor->round))
		return;
	/* Readers hold records back for a round. In a pipe, rounds also show time passing. */
	if (had_records || recorder->last_round_had_records || recorder->is_stream)
		writer_add_mark(recorder->writer, RECORD_FINISHED_ROUND);
}

static bool reads_counts(const struct event_list *event_list)
{
	vec_for_each(event, &event_list->events)
		if (event->samples_group)
			return true;
	return false;
}

static struct error *reopen_cpus(struct recorder *recorder, const id_set *cpus)
{
	struct warnings *warnings = recorder->options->warnings;

	/* A reader would take a new counter's values for those of a counter that it knows. */
	if (reads_counts(recorder->event_list))
		return error_new("events with :S cannot be opened again");
	ring_reader_pause(recorder->reader, cpus);
	vec_for_each(cpu, cpus)
		warnings_add_error(warnings, error_wrap(counters_reopen_cpu(recorder->event_list,
									    recorder->target, *cpu),
							"CPU %d", *cpu));
	open_events_add_late(&recorder->events, recorder->event_list);
	if (BUILT_WITH(runtimes) && recorder->runtimes)
		runtimes_watch_counters(recorder->runtimes, recorder->event_list);
	record_processor_note_gap(recorder->processor);

	struct error *error = ring_reader_resume(recorder->reader, recorder->event_list, cpus);

	if (recorder->is_enabled)
		recorder_set_enabled(recorder, true);
	return error;
}

static void sample_new_cpus(struct recorder *recorder)
{
	CLEANUP(id_set_free) id_set cpus = { 0 };

	cpu_watch_look(recorder->cpu_watch, &cpus);
	if (cpu_watch_misses_any(recorder->cpu_watch))
		pace_quicken(&recorder->pace);
	if (cpus.count)
		warnings_add_error(recorder->options->warnings,
				   error_wrap(reopen_cpus(recorder, &cpus),
					      "a CPU that came online is not sampled"));
}

/* Every ring was emptied since the round before, so nothing older than that one can still come. */
struct error *recorder_pump(struct recorder *recorder)
{
	write_round(recorder, recorder->newest_time, true);
	sample_new_cpus(recorder);
	if (!recorder->options->stays_here)
		table_watch_look(&recorder->table_watch, recorder->processor,
				 &recorder->status.room, &recorder->status.losses);

	u64 now = monotonic_now();

	/* A short write costs as much as a long one. The writer borrows records from the queue. */
	if (recorder->is_stream || recorder->rounds[0].size || recorder->rounds[1].size ||
	    (now - recorder->last_flush >= FLUSH_INTERVAL &&
	     writer_holds_records(recorder->writer))) {
		recorder->last_flush = now;
		TRY(writer_flush(recorder->writer));
	}
	TRY(direct_output_end_round(&recorder->output, now));
	if (recorder->output.filled)
		pace_quicken(&recorder->pace);
	return NULL;
}

/* The kernel tells of a loss only with the next record that fits, so the last may be untold. */
static void write_total_losses(struct recorder *recorder)
{
	struct losses *losses = &recorder->status.losses;

	vec_for_each(selected, &recorder->event_list->events) {
		size_t index = (size_t)(selected - recorder->event_list->events.items);
		u64 *before = vec_slot(&recorder->lost_before, index), total = 0;
		struct counter_reading reading;

		vec_for_each(counter, &selected->counters) {
			error_free(counter_read(selected, counter, &reading));
			total += reading.lost;
		}
		total = MAX(total, *before);
		losses->in_kernel += total - *before;
		write_loss(recorder,
			   recorder->events.all
				   .items[watcher_hides(recorder->options->watcher, index) ? 0
											   : index],
			   RECORD_LOST_SAMPLES,
			   total - *before + (index ? 0 : losses->pressure.dropped));
		*before = total;
	}
}

static void attach_pressure(const struct recorder *recorder, struct encoder *attachments)
{
	const struct pressure_counts *pressure = &recorder->status.losses.pressure;
	CLEANUP(encoder_free) struct encoder counts = HOST_ENCODER;

	if (!pressure->shortened && !pressure->dropped)
		return;
	encode_u64(&counts, pressure->shortened);
	encode_u64(&counts, pressure->dropped);
	encode_attachment(attachments, &(struct attachment){ ATTACHMENT_PRESSURE,
							     recorder->status.room.budget.total,
							     .content = encoder_bytes(&counts) });
}

/* A pipe has no features at its end. */
static void write_pressure(struct recorder *recorder)
{
	CLEANUP(encoder_free) struct encoder attachments = HOST_ENCODER;

	attach_pressure(recorder, &attachments);
	writer_add_supplement(recorder->writer, encoder_bytes(&attachments));
}

static void describe_at_end(struct recorder *recorder, u64 end_time, struct bytes marks)
{
	CLEANUP(encoder_free)
	struct encoder attachments = HOST_ENCODER, build_ids = HOST_ENCODER, times = HOST_ENCODER;
	const struct recorder_options *options = recorder->options;
	struct record_processor *processor = recorder->processor;

	encode_bytes(&attachments, marks);
	machine_attach_time_zone(&attachments);
	attach_open_files(recorder, &attachments);
	encode_attachment(&attachments, &(struct attachment){ ATTACHMENT_END_TIME, end_time });
	attach_pressure(recorder, &attachments);
	if (recorder->clock)
		clock_watch_attach(recorder->clock, true, &attachments);
	name_sender_finish(&processor->names, options->keeps_all_files, &build_ids, &attachments);
	if (options->lists_no_files) {
		build_ids.out.size = 0;
		live_kernel_list_build_ids(processor->kernel, false, &build_ids);
	}
	if (recorder->kcore)
		live_kernel_attach_code(processor->kernel, recorder->kcore, &attachments);
	/* If the cache cannot be written, the files have told so already. */
	if (options->cache_root)
		error_free(live_kernel_store(processor->kernel, options->cache_root));
	encode_u64(&times, processor->counts.samples.first_time);
	encode_u64(&times, processor->counts.samples.last_time);
	writer_set_feature(recorder->writer, FEATURE_SAMPLE_TIME, encoder_bytes(&times));
	if (BUILT_WITH(kvm) && recorder->options->guests)
		guest_kernels_list_build_ids(recorder->options->guests, &build_ids);
	writer_set_feature(recorder->writer, FEATURE_BUILD_ID, encoder_bytes(&build_ids));
	writer_set_feature(recorder->writer, FEATURE_AFAR, encoder_bytes(&attachments));
}

/* /proc is ahead of the records that still wait, so the processor does not follow these. */
static void describe_tasks_at_end(struct recorder *recorder)
{
	CLEANUP(encoder_free) struct encoder records = HOST_ENCODER;
	CLEANUP(id_set_free) id_set pids = { 0 };

	list_processes(recorder, &pids);
	vec_for_each(pid, &pids)
		synthesize_process(&records, first_event(recorder), *pid,
				   open_events_map_data(&recorder->events), recorder->end_time);
	for (size_t at = 0; at < records.out.size;) {
		struct record record =
			open_events_record(&recorder->events, (u8 *)records.out.data + at);

		at += record.size;
		record_processor_meet(recorder->processor, &record);
	}
	writer_add(recorder->writer, encoder_bytes(&records));
}

static struct error *finish_file(struct recorder *recorder, struct bytes marks)
{
	if (recorder->is_stream)
		write_pressure(recorder);
	if (recorder->options->describes_tasks_at_end)
		describe_tasks_at_end(recorder);
	TRY(writer_flush(recorder->writer));
	describe_at_end(recorder, recorder->end_time, marks);
	TRY(direct_output_end(&recorder->output));
	return writer_finish(recorder->writer);
}

struct error *recorder_catch_up(struct recorder *recorder, bool goes_on)
{
	if (!goes_on)
		counters_set_enabled(recorder->event_list, false);

	u64 now = recorder_now(recorder);

	/* The rings are emptied twice, so that no record from before the cut comes after it. */
	if (goes_on) {
		TRY(recorder_pump(recorder));
		recorder->end_time = MAX(now, recorder->newest_time);
		write_round(recorder, recorder->end_time, false);
	} else {
		write_round(recorder, ALL_TIME, true);
		recorder->end_time = MAX(now, recorder->newest_time);
	}
	return writer_flush(recorder->writer);
}

struct error *recorder_end(struct recorder *recorder, bool goes_on)
{
	TRY(recorder_catch_up(recorder, goes_on));
	write_total_losses(recorder);
	TRY(finish_file(recorder, (struct bytes){ 0 }));
	/* Mappings may be among the lost records, and /proc can make up for those. */
	if (goes_on && recorder->processor->counts.lost)
		take_snapshot(recorder, find_processes, 0);
	return NULL;
}

/* What a flight recorder holds: the state at the history's start, the history, and the queue. */
struct held_records {
	const struct recorder *recorder;
	const struct history *history;
	struct encoder state, waits;
	size_t state_at;
	struct history_walk in_history;
	struct queue_walk in_queue;
};

static void held_records_free(struct held_records *held)
{
	encoder_free(&held->state);
	encoder_free(&held->waits);
}

static bool next_held_record(void *context, struct record *record)
{
	struct held_records *held = context;

	if (held->state_at == held->state.out.size)
		return history_next(held->history, &held->in_history, record) ||
		       queue_next(&held->recorder->queue, &held->in_queue, record);
	*record = open_events_record(&held->recorder->events,
				     (const u8 *)held->state.out.data + held->state_at);
	held->state_at += record->size;
	return true;
}

/* Goes back to the history's start, with a processor that has only the files which are held. */
static void rewind_history(struct recorder *recorder, struct history *history,
			   const char *cache_root, struct held_records *held)
{
	*held = (struct held_records){ recorder, history, HOST_ENCODER, HOST_ENCODER };
	history_restate(history, recorder_now(recorder), &held->state, &held->waits);
	recorder->processor =
		record_processor_replace(recorder->processor, cache_root, next_held_record, held);
	held->in_history = (struct history_walk){ 0 };
	if (recorder->last_pressure_time < history_start(history))
		recorder->status.losses.pressure = (struct pressure_counts){ 0 };
}

static void retake_all(struct recorder *recorder, const struct encoder *records)
{
	for (size_t at = 0; at < records->out.size;) {
		struct record record =
			open_events_record(&recorder->events, (const u8 *)records->out.data + at);

		at += record.size;
		record_processor_retake(recorder->processor, &record);
	}
}

/* The processor has no cache, since nothing may be written between dumps. */
struct error *recorder_keep_history(struct recorder *recorder, struct history *history)
{
	CLEANUP(held_records_free) struct held_records held = { 0 };
	const struct destination memory = history_destination(history);

	if (recorder->has_begun) {
		clock_watch_begin(recorder->clock, history_start(history));
		rewind_history(recorder, history, NULL, &held);
		retake_all(recorder, &held.state);
		for (struct record record; history_next(history, &held.in_history, &record);)
			if (record.type != RECORD_SAMPLE)
				record_processor_retake(recorder->processor, &record);
	}
	TRY(replace_writer(recorder, &memory, 0));
	begin_records(recorder, NAMES_TO_THIS_MACHINE);
	if (!recorder->has_begun)
		start_measuring(recorder);
	record_processor_follow(recorder->processor, &recorder->snapshot);
	buffer_free(&recorder->snapshot.out);
	return writer_flush(recorder->writer);
}

/* The counters' totals would include the losses of all the time that was let go. */
static void write_losses_of_dump(struct recorder *recorder, u64 throttles)
{
	struct losses *losses = &recorder->status.losses;
	u64 *lost = &recorder->processor->counts.lost;
	CLEANUP(encoder_free) struct encoder record = HOST_ENCODER;

	if (*lost)
		synthesize_loss(&record, first_event(recorder), RECORD_LOST_SAMPLES, *lost,
				recorder->end_time);
	writer_add(recorder->writer, encoder_bytes(&record));
	losses->throttles = throttles;
	losses->pressure.dropped = MIN(losses->pressure.dropped, *lost);
	*lost -= losses->pressure.dropped;
}

struct error *recorder_dump(struct recorder *recorder, struct history *history, u64 end,
			    struct bytes marks, const struct destination *destination)
{
	CLEANUP(held_records_free) struct held_records held;
	u64 throttles = 0;

	rewind_history(recorder, history, recorder->options->cache_root, &held);
	recorder->end_time = history_start(history);
	TRY(start_file(recorder, destination, marks));
	retake_all(recorder, &held.state);
	writer_add(recorder->writer, encoder_bytes(&held.state));
	describe_containers(recorder);
	writer_add_mark(recorder->writer, RECORD_FINISHED_INIT);
	retake_all(recorder, &held.waits);
	writer_add(recorder->writer, encoder_bytes(&held.waits));
	recorder->processor->counts.samples.count = recorder->processor->counts.unfinished = 0;
	for (struct record record; history_next(history, &held.in_history, &record);) {
		if (record.time > end)
			continue;
		throttles += record.type == RECORD_THROTTLE;
		record_processor_retake(recorder->processor, &record);
		writer_add(recorder->writer, (struct bytes){ record.bytes, record.size });
	}
	recorder->end_time = end;
	write_losses_of_dump(recorder, throttles);
	return finish_file(recorder, marks);
}

void recorder_lend(struct recorder *recorder, struct attachments *attachments)
{
	mapped_files_lend(recorder->processor->files, attachments);
}

struct error *recorder_drain(struct recorder *recorder)
{
	write_round(recorder, ALL_TIME, true);
	return writer_flush(recorder->writer);
}

void recorder_forget(struct recorder *recorder)
{
	struct record_processor *earlier = recorder->processor;
	const struct buffer *waiting = &recorder->rounds[1];

	if (earlier->counts.lost)
		take_snapshot(recorder, find_processes, 0);
	recorder->end_time = recorder->written_time;
	recorder->processor = record_processor_succeed(earlier, recorder->options->cache_root);
	record_processor_inherit(recorder->processor, earlier, recorder->end_time,
				 buffer_bytes(waiting));
	record_processor_free(earlier);
}

struct recorder_status recorder_status(const struct recorder *recorder)
{
	struct recorder_status status = recorder->status;
	const struct processed_counts *counts = &recorder->processor->counts;

	status.bytes = recorder->writer ? writer_size(recorder->writer) : 0;
	status.supplement_bytes = recorder->writer ? writer_supplements_size(recorder->writer) : 0;
	status.is_full = recorder->writer && record_processor_is_full(recorder->processor);
	status.written_time = recorder->written_time;
	status.end_time = recorder->end_time;
	status.samples = counts->samples.count;
	status.unfinished = counts->unfinished;
	status.losses.in_kernel = MAX(status.losses.in_kernel, counts->lost);
	status.losses.rings_lacked_room |= counts->lost > 0;
	status.lost = status.losses.in_kernel + status.losses.pressure.dropped;
	return status;
}
