#include "record/flight/flight.h"

#include "record/flight/history.h"
#include "sys/clock.h"
#include "sys/memory.h"
#include "sys/signals.h"
#include "text/time_text.h"

struct error *flight_begin(struct flight *flight, struct recorder *recorder)
{
	const struct recorder_room room = recorder_status(recorder).room;
	u64 limit = room.budget.history, now = recorder_now(recorder);

	if (!now)
		return error_new("--last and --overwrite need Linux 4.1 or later");
	if (!flight->last)
		limit = MIN(limit, (u64)room.ring_size * room.ring_count);
	flight->recorder = recorder;
	flight->history = history_new(recorder_events(recorder), (size_t)MIN(limit, SIZE_MAX),
				      flight->options->sampling.off_cpu, now);
	return recorder_keep_history(recorder, flight->history);
}

/* The oldest time that a dump for a trigger at `time` holds. */
static u64 start_for(const struct flight *flight, u64 time)
{
	return flight->last ? time - MIN(time, flight->last) : 0;
}

struct error *flight_end_round(struct flight *flight)
{
	u64 *times = flight->recent_times;

	/* A trigger can fire some rounds after its time. */
	history_trim(flight->history,
		     start_for(flight, MIN(times[0], flight->triggers->first_time ?: UINT64_MAX)));
	memmove(times, times + 1, (ROUNDS_TO_FIRE - 1) * sizeof(*times));
	times[ROUNDS_TO_FIRE - 1] = recorder_status(flight->recorder).written_time;
	if (!history_has_aged(flight->history))
		return NULL;
	TRY(recorder_keep_history(flight->recorder, flight->history));
	return_free_memory();
	return NULL;
}

u64 flight_deadline(const struct flight *flight)
{
	const u64 fired = flight->triggers->first_time, start = history_start(flight->history);

	if (!fired)
		return NO_DEADLINE;

	const u64 now = MAX(recorder_now(flight->recorder), fired), since = now - fired;

	/* What follows the trigger must not push out all that led to it. */
	if (history_is_crowded(flight->history) && start > start_for(flight, fired) &&
	    start + since >= fired)
		return 0;
	return since >= flight->after ? 0 : monotonic_now() + (flight->after - since);
}

struct error *flight_catch_up(struct flight *flight, bool goes_on)
{
	TRY(recorder_catch_up(flight->recorder, goes_on));
	triggers_end_round(flight->triggers,
			   recorder_status(flight->recorder).losses.pressure.dropped, true);
	return NULL;
}

static void warn_of_crowding(const struct flight *flight, u64 end)
{
	CLEANUP(buffer_free) struct buffer length = { 0 };

	if (!flight->last || !history_is_crowded(flight->history))
		return;
	buffer_duration(&length, end - MIN(end, history_start(flight->history)), 1, 0);
	warnings_add(flight->options->warnings,
		     "memory held only the last %s; raise --max-memory, or lower -F",
		     buffer_text(&length));
}

/* Triggers that come faster than dumps can be written share one. */
static u64 end_of_dump(const struct flight *flight)
{
	const struct triggers *triggers = flight->triggers;
	const u64 now = recorder_status(flight->recorder).end_time;

	if (!triggers->first_time)
		return now;
	return MAX(MIN(triggers->first_time + flight->after, now), triggers->last_time);
}

struct error *flight_dump(struct flight *flight, const struct destination *destination)
{
	CLEANUP(encoder_free) struct encoder marks = HOST_ENCODER;
	const u64 end = end_of_dump(flight);

	history_forget_before(flight->history,
			      start_for(flight, flight->triggers->first_time ?: end));
	warn_of_crowding(flight, end);
	vec_for_each(mark, &flight->triggers->marks)
		encode_trigger_mark(&marks, mark);
	return recorder_dump(flight->recorder, flight->history,
			     MAX(end, history_start(flight->history)), encoder_bytes(&marks),
			     destination);
}

struct error *flight_resume(struct flight *flight)
{
	history_forget_before(flight->history, recorder_status(flight->recorder).end_time + 1);
	return recorder_keep_history(flight->recorder, flight->history);
}

void flight_free(struct flight *flight)
{
	history_free(flight->history);
}
