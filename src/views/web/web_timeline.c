#include "views/web/web_timeline.h"

#include "perfdata/reader.h"
#include "profile/trigger_text.h"
#include "views/activity/activity.h"

/* Of states, of spans and of samples. A switch makes up to three states. */
#define MOST_ITEMS 6000000
/* Times are rounded until their differences have this many digits, which pack to about 4 MB. */
#define MOST_DIGITS 8000000
#define COARSEST_TICK 1000

struct timeline_writer {
	struct json_writer *json;
	const struct activity *activity;
	u64 tick;
};

static u64 digits_of(u64 number)
{
	u64 digits = 1;

	for (; number >= 10; number /= 10)
		digits++;
	return digits;
}

static u64 digits_of_stretches(const stretch_list *list, u64 tick)
{
	u64 digits = 0;

	vec_for_each(stretch, list)
		digits += digits_of((stretch->end - stretch->start) / tick);
	return digits;
}

/* The time between two spans takes about as many as a span. */
static u64 digits_of_lanes(const lane_list *lanes, u64 tick)
{
	u64 digits = 0;

	vec_for_each(lane, lanes)
		digits += 2 * digits_of_stretches(lane, tick);
	return digits;
}

static u64 count_digits(const struct activity *activity, u64 tick)
{
	u64 digits = 0;

	vec_for_each(thread, &activity->threads) {
		const struct timed_sample *samples = thread->samples.items;

		digits += digits_of_stretches(&thread->states, tick) +
			  digits_of_lanes(&thread->lanes, tick);
		for (size_t i = 1; i < thread->samples.count; i++)
			digits += digits_of((samples[i].time - samples[i - 1].time) / tick);
	}
	vec_for_each(cpu, &activity->cpus)
		digits += digits_of_lanes(&cpu->lanes, tick);
	return digits;
}

static u64 choose_tick(const struct activity *activity)
{
	u64 tick = 1;

	while (tick < COARSEST_TICK && count_digits(activity, tick) > MOST_DIGITS)
		tick *= 10;
	return tick;
}

/* Points in time are rounded, and not lengths, so errors do not add up. */
static u64 ticks_at(const struct timeline_writer *writer, u64 time)
{
	return (time - writer->activity->start) / writer->tick;
}

static u64 ticks_of(const struct timeline_writer *writer, const struct stretch *stretch)
{
	return ticks_at(writer, stretch->end) - ticks_at(writer, stretch->start);
}

static void add_gaps(const struct timeline_writer *writer, const stretch_list *list)
{
	const struct stretch *all = list->items;

	JSON_ARRAY(writer->json, "gap", json_unsigned, i, list->count,
		   ticks_at(writer, all[i].start) - (i ? ticks_at(writer, all[i - 1].end) : 0));
}

static void add_times(const struct timeline_writer *writer, const stretch_list *list)
{
	add_gaps(writer, list);
	JSON_ARRAY(writer->json, "length", json_unsigned, i, list->count,
		   ticks_of(writer, &list->items[i]));
}

static void add_ranges(const struct timeline_writer *writer, const char *key,
		       const stretch_list *list)
{
	json_open(writer->json, key, '{');
	add_times(writer, list);
	json_close(writer->json, '}');
}

static void add_lanes(const struct timeline_writer *writer, const lane_list *lanes)
{
	json_open(writer->json, "lanes", '[');
	vec_for_each(lane, lanes) {
		json_open(writer->json, NULL, '{');
		add_times(writer, lane);
		JSON_ARRAY(writer->json, "label", json_signed, i, lane->count,
			   lane->items[i].detail);
		json_close(writer->json, '}');
	}
	json_close(writer->json, ']');
}

/* Like values pack better together, so each state has columns of its own. */
static void add_states(const struct timeline_writer *writer, const stretch_list *states)
{
	struct json_writer *json = writer->json;

	add_gaps(writer, states);
	JSON_ARRAY(json, "state", json_unsigned, i, states->count, states->items[i].state);
	json_open(json, "byState", '[');
	for (enum thread_state state = THREAD_RUNNING; state < THREAD_UNKNOWN; state++) {
		json_open(json, NULL, '{');
		json_open(json, "length", '[');
		vec_for_each(stretch, states)
			if (stretch->state == state)
				json_unsigned(json, NULL, ticks_of(writer, stretch));
		json_close(json, ']');
		json_open(json, "detail", '[');
		vec_for_each(stretch, states)
			if (stretch->state == state && state <= THREAD_RUNNABLE)
				json_signed(json, NULL, stretch->detail);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* Each counts from the latest change of state or sample, which for a switch's sample is 0. */
static void add_samples(const struct timeline_writer *writer, const struct thread_activity *thread)
{
	const struct timed_sample *samples = thread->samples.items;
	const size_t count = thread->samples.count;
	AUTO_FREE u64 *gaps = xcalloc(count + 1, sizeof(*gaps));
	u64 latest = writer->activity->start;

	json_open(writer->json, "sampleChanges", '[');
	for (size_t i = 0, begun = 0; i < count; i++) {
		size_t before = begun;

		while (begun < thread->states.count &&
		       thread->states.items[begun].start <= samples[i].time)
			latest = thread->states.items[begun++].start;
		json_unsigned(writer->json, NULL, begun - before);
		gaps[i] = ticks_at(writer, samples[i].time) - ticks_at(writer, latest);
		latest = samples[i].time;
	}
	json_close(writer->json, ']');
	JSON_ARRAY(writer->json, "sampleGap", json_unsigned, i, count, gaps[i]);
	JSON_ARRAY(writer->json, "sampleStack", json_unsigned, i, count, samples[i].stack);
}

static void add_thread(const struct timeline_writer *writer, const struct thread_activity *thread)
{
	struct json_writer *json = writer->json;

	json_open(json, NULL, '{');
	json_text(json, "name", thread->name);
	json_signed(json, "pid", thread->pid);
	json_signed(json, "tid", thread->tid);
	add_states(writer, &thread->states);
	add_lanes(writer, &thread->lanes);
	add_samples(writer, thread);
	json_close(json, '}');
}

static void add_cpus(const struct timeline_writer *writer)
{
	const struct activity *activity = writer->activity;

	json_open(writer->json, "cpus", '[');
	vec_for_each(cpu, &activity->cpus) {
		if (cpu_activity_is_empty(cpu))
			continue;
		json_open(writer->json, NULL, '{');
		json_unsigned(writer->json, "number", (u64)(cpu - activity->cpus.items));
		add_ranges(writer, "known", &cpu->known);
		add_ranges(writer, "lost", &cpu->lost);
		add_lanes(writer, &cpu->lanes);
		json_close(writer->json, '}');
	}
	json_close(writer->json, ']');
}

static void add_stacks(struct json_writer *json, const struct stack_set *set)
{
	const struct recording *recording = set->profile->recording;

	JSON_ARRAY(json, "eventNames", json_text, i, recording->events.count,
		   recording->events.items[i]->name);
	JSON_ARRAY(json, "stackEvent", json_unsigned, i, set->stacks.count,
		   set->stacks.items[i].event);
	JSON_ARRAY(json, "stackPath", json_unsigned, i, set->stacks.count,
		   web_path_of(set, &set->stacks.items[i]));
}

void web_trigger_add(struct json_writer *json, const struct trigger_mark *mark, u64 start)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	buffer_trigger(&text, mark);
	json_open(json, NULL, '{');
	json_text(json, "text", buffer_text(&text));
	json_unsigned(json, "start", mark->start - MIN(mark->start, start));
	json_unsigned(json, "end", mark->time - MIN(mark->time, start));
	json_signed(json, "tid", mark->tid);
	json_close(json, '}');
}

static void add_timeline(struct json_writer *json, const struct activity *activity, u64 first_step)
{
	const struct timeline_writer writer = { json, activity, choose_tick(activity) };

	json_open(json, "timeline", '{');
	json_unsigned(json, "tick", writer.tick);
	json_unsigned(json, "length", activity->end - activity->start);
	json_signed(json, "offset", (s64)(activity->start - first_step));
	json_bool(json, "isCut", activity->cut_at != UINT64_MAX);
	json_open(json, "threads", '[');
	vec_for_each(thread, &activity->threads)
		add_thread(&writer, thread);
	json_close(json, ']');
	add_cpus(&writer);
	JSON_ARRAY(json, "labels", json_text, i, activity->labels.keys.count,
		   (const char *)activity->labels.keys.items[i].data);
	add_stacks(json, activity->set);
	json_open(json, "triggers", '[');
	vec_for_each(mark, &activity->triggers)
		web_trigger_add(json, mark, activity->start);
	json_close(json, ']');
	json_close(json, '}');
}

struct error *web_timeline_add(struct json_writer *json, const struct stack_set *set,
			       u64 first_step)
{
	struct profile *profile = set->profile;
	CLEANUP(activity_free) struct activity activity = { 0 };

	if (!activity_is_recorded(profile))
		return NULL;
	if (!succeeded(recording_rewind(profile->recording))) {
		warnings_add(profile->warnings,
			     "%s: the page has no timeline, since a pipe can be read only once; "
			     "save it to a file first",
			     profile->recording->path);
		return NULL;
	}
	TRY(activity_read(&activity, set, MOST_ITEMS));
	if (activity.cut_at != UINT64_MAX)
		warnings_add(profile->warnings,
			     "%s: the timeline is full after %.3f s, at %d states, spans or "
			     "samples; --time chooses another part",
			     profile->recording->path,
			     (double)(activity.end - activity.start) / NS_PER_SECOND, MOST_ITEMS);
	if (activity.start < activity.end)
		add_timeline(json, &activity, first_step);
	return NULL;
}
