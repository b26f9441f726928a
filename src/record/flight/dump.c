/* Recording into a history, and writing that out as a recording. */

#include "record/flight/history.h"
#include "record/lifecycle/state.h"
#include "record/synthesis.h"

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
	TRY(recorder_replace_writer(recorder, &memory, 0));
	recorder_begin_records(recorder, NAMES_TO_THIS_MACHINE);
	if (!recorder->has_begun)
		recorder_start_measuring(recorder);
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
	TRY(recorder_start_file(recorder, destination, marks));
	retake_all(recorder, &held.state);
	writer_add(recorder->writer, encoder_bytes(&held.state));
	recorder_describe_containers(recorder);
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
	return recorder_finish_file(recorder, marks);
}
