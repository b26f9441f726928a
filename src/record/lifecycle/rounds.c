/* The rounds in which records go from the rings to the recording. */

#include "base/built_with.h"
#include "record/lifecycle/state.h"
#include "record/ring_size.h"
#include "record/synthesis.h"
#include "runtimes/runtimes.h"
#include "sys/clock.h"

#define RECORDS_AT_ONCE 64
#define FLUSH_INTERVAL (100 * NS_PER_MILLISECOND)
#define LATENESS_ALLOWED (20 * NS_PER_MILLISECOND)
#define ALL_TIME (UINT64_MAX - 1)

const struct open_events *recorder_events(const struct recorder *recorder)
{
	return &recorder->events;
}

u64 recorder_now(const struct recorder *recorder)
{
	return recorder->clock ? clock_watch_now(recorder->clock) : 0;
}

/* The event that follows tasks and mappings is last, and stays on. */
void recorder_set_enabled(struct recorder *recorder, bool enabled)
{
	struct event_list sampled = *recorder->event_list;

	sampled.events.count -= vec_last(&sampled.events).on_every_cpu;
	recorder->is_enabled = enabled;
	counters_set_enabled(&sampled, enabled);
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
	const size_t share = recorder->lane.largest_share;

	/* Records other than samples come at any rate. */
	return share >= ring_wakeup_bytes(ring_size) / 2 && share < ring_size / 2 &&
	       !recorder->rounds[1].size &&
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

void recorder_write_loss(struct recorder *recorder, const struct event *event,
			 enum record_type type, u64 count)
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
		recorder_take_snapshot(recorder, recorder_find_missed_processes,
				       recorder->newest_time);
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
	recorder_write_loss(recorder, first_event(recorder), RECORD_LOST,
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
		recorder_take_snapshot(recorder, recorder_find_processes, 0);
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
