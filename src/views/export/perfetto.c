/* Trace Event JSON, which Perfetto and chrome://tracing read. */
#include "profile/trigger_text.h"
#include "text/json.h"
#include "views/activity/activity.h"
#include "views/export/exports.h"

/*
 * The format has only processes and threads, so CPUs and lanes of spans get ids beyond Linux's
 * PID_MAX_LIMIT.
 */
#define CPUS_PID (1 << 23)
#define FIRST_CPU_TID (CPUS_PID + 1)
#define FIRST_LANE_TID (FIRST_CPU_TID + MAX_SCHED_CPUS)

static const char *const state_names[] = {
	[THREAD_RUNNING] = "running", [THREAD_RUNNABLE] = "runnable",
	[THREAD_BLOCKED] = "blocked", [THREAD_SLEEPING] = "sleeping",
	[THREAD_UNKNOWN] = "unknown",
};

struct track_ids {
	s32 pid, tid;
};

struct perfetto_writer {
	struct json_writer json;
	struct atomic_file *output;
	const struct activity *activity;
	s32 lane_count;
	u64 arrow_count;
};

static struct track_ids track_of(const struct thread_activity *thread)
{
	return (struct track_ids){ thread->pid, thread->tid };
}

static struct track_ids track_of_cpu(s32 cpu)
{
	return (struct track_ids){ CPUS_PID, FIRST_CPU_TID + cpu };
}

static void add_microseconds(struct json_writer *json, const char *key, u64 nanoseconds)
{
	json_unsigned(json, key, nanoseconds / 1000);
	buffer_char(json->out, '.');
	buffer_zero_padded(json->out, nanoseconds % 1000, 3);
}

/* Times count from the start, since a reader's doubles lose the nanoseconds of a long uptime. */
static void begin_event(struct perfetto_writer *writer, const char *phase, const char *category,
			const char *name, struct track_ids track, u64 time)
{
	struct json_writer *json = &writer->json;

	json_break(json, "\n");
	json_open(json, NULL, '{');
	json_text(json, "ph", phase);
	json_text(json, "cat", category);
	json_text(json, "name", name);
	json_signed(json, "pid", track.pid);
	json_signed(json, "tid", track.tid);
	add_microseconds(json, "ts", time - MIN(time, writer->activity->start));
}

static void end_event(struct perfetto_writer *writer)
{
	json_close(&writer->json, '}');
	if (!atomic_file_spill(writer->output))
		writer->output->text.size = 0; /* publishing will tell of the failure */
}

static void add_name(struct perfetto_writer *writer, const char *kind, struct track_ids track,
		     const char *name)
{
	begin_event(writer, "M", "__metadata", kind, track, 0);
	json_open(&writer->json, "args", '{');
	json_text(&writer->json, "name", name);
	json_close(&writer->json, '}');
	end_event(writer);
}

/* `key` names the one argument, or is NULL. */
static void add_slice(struct perfetto_writer *writer, const char *category, const char *name,
		      struct track_ids track, const struct stretch *stretch, const char *key,
		      s32 value)
{
	begin_event(writer, "X", category, name, track, stretch->start);
	add_microseconds(&writer->json, "dur", stretch->end - stretch->start);
	if (key) {
		json_open(&writer->json, "args", '{');
		json_signed(&writer->json, key, value);
		json_close(&writer->json, '}');
	}
	end_event(writer);
}

static void add_unknown(struct perfetto_writer *writer, struct track_ids track, u64 start, u64 end)
{
	if (start < end)
		add_slice(writer, "state", state_names[THREAD_UNKNOWN], track,
			  &(struct stretch){ start, end }, NULL, 0);
}

/* Each end binds to the slice that holds it, so the woken thread's slice must come before. */
static void add_arrow(struct perfetto_writer *writer, struct track_ids from, struct track_ids to,
		      u64 time)
{
	begin_event(writer, "s", "wakeup", "wakeup", from, time);
	json_unsigned(&writer->json, "id", ++writer->arrow_count);
	end_event(writer);
	begin_event(writer, "f", "wakeup", "wakeup", to, time);
	json_unsigned(&writer->json, "id", writer->arrow_count);
	json_text(&writer->json, "bp", "e");
	end_event(writer);
}

static void add_states(struct perfetto_writer *writer, const struct thread_activity *thread)
{
	const struct track_ids track = track_of(thread);

	vec_for_each(stretch, &thread->states) {
		bool runs = stretch->state == THREAD_RUNNING;

		if (stretch > thread->states.items)
			add_unknown(writer, track, stretch[-1].end, stretch->start);
		add_slice(writer, "state", state_names[stretch->state], track, stretch,
			  runs ? "cpu" : NULL, stretch->detail);
		if (runs)
			add_slice(writer, "cpu", thread->name, track_of_cpu(stretch->detail),
				  stretch, "tid", thread->tid);
		else if (stretch->state == THREAD_RUNNABLE && stretch->detail >= 0)
			add_arrow(writer,
				  track_of(&writer->activity->threads.items[stretch->detail]),
				  track, stretch->start);
	}
}

/* Slices of one track must nest, and spans need not, so each lane is a track. */
static void add_lanes(struct perfetto_writer *writer, const lane_list *lanes, s32 pid,
		      const char *owner, s32 number)
{
	const struct bytes *labels = writer->activity->labels.keys.items;

	vec_for_each(lane, lanes) {
		const struct track_ids track = { pid, FIRST_LANE_TID + writer->lane_count++ };
		CLEANUP(buffer_free) struct buffer name = { 0 };

		buffer_printf(&name, "spans of %s %d", owner, number);
		add_name(writer, "thread_name", track, buffer_text(&name));
		vec_for_each(span, lane)
			add_slice(writer, "span", (const char *)labels[span->detail].data, track,
				  span, NULL, 0);
	}
}

static void add_samples(struct perfetto_writer *writer, const struct thread_activity *thread)
{
	const struct stack_set *set = writer->activity->set;
	const struct named_function *functions = set->functions.items;
	struct json_writer *json = &writer->json;

	vec_for_each(sample, &thread->samples) {
		const struct weighted_stack *stack = &set->stacks.items[sample->stack];
		const struct call_path *path = &set->tree.paths.items[stack->path];

		begin_event(writer, "i", "sample", functions[path->steps[path->length - 1]].name,
			    track_of(thread), sample->time);
		json_text(json, "s", "t");
		json_open(json, "args", '{');
		json_text(json, "event", stack_set_event(set, stack->event)->name);
		JSON_ARRAY(json, "stack", json_text, i, path->length,
			   functions[path->steps[path->length - 1 - i]].name);
		json_close(json, '}');
		end_event(writer);
	}
}

static void add_thread(struct perfetto_writer *writer, const struct thread_activity *thread)
{
	if (thread->pid == thread->tid)
		add_name(writer, "process_name", track_of(thread), thread->name);
	add_name(writer, "thread_name", track_of(thread), thread->name);
	add_states(writer, thread);
	add_lanes(writer, &thread->lanes, thread->pid, thread->name, thread->tid);
	add_samples(writer, thread);
}

static void add_cpu(struct perfetto_writer *writer, const struct cpu_activity *cpu, s32 number)
{
	const struct track_ids track = track_of_cpu(number);
	CLEANUP(buffer_free) struct buffer name = { 0 };
	u64 known_until = writer->activity->start;

	buffer_printf(&name, "CPU %d", number);
	add_name(writer, "process_name", track, "CPUs");
	add_name(writer, "thread_name", track, buffer_text(&name));
	vec_for_each(known, &cpu->known) {
		add_unknown(writer, track, known_until, known->start);
		known_until = known->end;
	}
	add_unknown(writer, track, known_until, writer->activity->end);
	vec_for_each(loss, &cpu->lost) {
		begin_event(writer, "i", "loss", "events were lost", track, loss->start);
		json_text(&writer->json, "s", "t");
		end_event(writer);
	}
	add_lanes(writer, &cpu->lanes, CPUS_PID, "CPU", number);
}

static void add_trigger(struct perfetto_writer *writer, const struct trigger_mark *mark)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	buffer_trigger(&text, mark);
	begin_event(writer, "i", "trigger", buffer_text(&text), track_of_cpu(0), mark->time);
	json_text(&writer->json, "s", "g");
	end_event(writer);
}

struct error *perfetto_write(const struct stack_set *set, struct atomic_file *output)
{
	CLEANUP(activity_free) struct activity activity = { 0 };
	struct perfetto_writer writer = { { &output->text }, output, &activity };
	struct json_writer *json = &writer.json;

	TRY(activity_read(&activity, set, SIZE_MAX));
	if (!activity.threads.count && !activity.cpus.count)
		return error_new("%s: has no states, spans or stacks to put on a timeline; record "
				 "with 'afar sched record'",
				 set->profile->recording->path);
	json_open(json, NULL, '{');
	json_text(json, "displayTimeUnit", "ns");
	json_open(json, "otherData", '{');
	json_unsigned(json, "startNanoseconds", activity.start);
	json_close(json, '}');
	json_open(json, "traceEvents", '[');
	vec_for_each(cpu, &activity.cpus)
		if (!cpu_activity_is_empty(cpu))
			add_cpu(&writer, cpu, (s32)(cpu - activity.cpus.items));
	vec_for_each(thread, &activity.threads)
		add_thread(&writer, thread);
	vec_for_each(mark, &activity.triggers)
		add_trigger(&writer, mark);
	json_close(json, ']');
	json_close(json, '}');
	buffer_char(json->out, '\n');
	return NULL;
}
