/* One JSON object for each sample. docs/export.md describes it. */
#include "profile/wall_clock.h"
#include "text/json.h"
#include "views/export/exports.h"

/* A location's names are escaped once, and then copied. */
struct jsonl_worker {
	VEC(struct bytes) names;  /* by location: its calls, outermost first, with commas */
	VEC(struct bytes) places; /* by location: the members that say where a sample fell */
	struct arena arena;
	struct buffer scratch;
	frame_list frames;
	u8 padding[128]; /* keeps the next worker's fields out of this one's cache lines */
};

struct jsonl_writer {
	const struct call_options *options;
	const struct event *event;
	struct atomic_file *output;
	struct wall_clock clock;
	bool has_clock;
	struct jsonl_worker *workers;
};

static struct bytes keep_scratch(struct jsonl_worker *worker)
{
	struct buffer *text = &worker->scratch;
	struct bytes kept = { arena_copy(&worker->arena, text->data, text->size), text->size };

	text->size = 0;
	return kept;
}

static struct bytes names_of(struct jsonl_worker *worker, const struct sample *sample,
			     const struct frame *frame, bool lines)
{
	struct bytes *known = vec_slot(&worker->names, frame->location->id);
	struct json_writer json = { &worker->scratch };

	if (likely(known->data))
		return *known;

	for (u32 depth = MAX(frame->location->source_count, 1); depth--;) {
		struct frame_key key;

		frame_key_of(&key, sample, frame, depth, FACET_NAME | (lines ? FACET_LINE : 0));

		AUTO_FREE char *stand_in = key.function ? NULL : unnamed_code_name(key.dso);
		const char *name = key.function ?: stand_in;
		AUTO_FREE char *with_line =
			key.line ? name_with_line(name, key.file, key.line) : NULL;

		json_text(&json, NULL, with_line ?: name);
	}
	return *known = keep_scratch(worker);
}

static struct bytes place_of(struct jsonl_worker *worker, const struct location *location)
{
	struct bytes *known = vec_slot(&worker->places, location->id);
	struct json_writer json = { &worker->scratch };

	if (likely(known->data))
		return *known;

	struct source_frame call =
		location->source_count ? *location->source : (struct source_frame){ 0 };

	json_text(&json, "module", location->dso ? location->dso->path : NULL);
	if (location->dso)
		json_address(&json, "offset", location->offset);
	else
		json_text(&json, "offset", NULL);
	json_text(&json, "function", location->symbol ? location->symbol->name : NULL);
	json_text(&json, "file", call.file);
	json_unsigned_or_null(&json, "line", call.line, call.line);
	return *known = keep_scratch(worker);
}

static void add_members(struct json_writer *json, struct bytes members)
{
	json_key(json, NULL);
	buffer_add(json->out, members.data, members.size);
}

static void add_row(struct json_writer *json, const struct summed_row *row)
{
	json_unsigned(json, "samples", row->samples);
	json_open(json, "labels", '[');
	for (const char *const *label = row->labels; *label; label++)
		json_text(json, NULL, *label);
	json_close(json, ']');
}

static void add_sample(const struct jsonl_writer *writer, struct jsonl_worker *worker,
		       const struct sample *sample, struct buffer *out)
{
	bool has_time = sample->event->attr.sample_type & SAMPLE_TIME || sample->time;
	struct json_writer json = { out };

	json_open(&json, NULL, '{');
	json_text(&json, "event", sample->event->name);
	json_unsigned_or_null(&json, "time_ns", sample->time, has_time);
	json_unsigned_or_null(&json, "unix_ns", wall_clock_unix_ns(&writer->clock, sample->time),
			      has_time && writer->has_clock);
	json_unsigned(&json, "period", sample->period);
	if (sample_row(sample))
		add_row(&json, sample_row(sample));
	json_unsigned_or_null(&json, "cpu", sample->cpu, sample->cpu != NO_CPU);
	json_unsigned_or_null(&json, "pid", (u32)sample->pid, sample->pid >= 0);
	json_unsigned_or_null(&json, "tid", (u32)sample->tid, sample->tid >= 0);
	json_text(&json, "comm", sample->comm);
	json_bool(&json, "kernel", frame_mode(sample, &sample->ip) == CPU_MODE_KERNEL);
	json_address(&json, "address", sample->ip.address);
	add_members(&json, place_of(worker, sample->ip.location));
	json_open(&json, "stack", '[');
	for (size_t i = worker->frames.count; i--;)
		add_members(&json, names_of(worker, sample, &worker->frames.items[i],
					    writer->options->lines));
	buffer_string(out, "]}\n");
}

static struct error *format_batch(void *context, struct batch *batch)
{
	const struct jsonl_writer *writer = context;
	struct jsonl_worker *worker = &writer->workers[batch->worker];

	array_for_each(sample, batch->samples, batch->count)
		if ((!writer->event || sample->event == writer->event) &&
		    sample_kept_frames(sample, writer->options, &worker->frames))
			add_sample(writer, worker, sample, &batch->text);
	return NULL;
}

static struct error *write_batch(void *context, struct batch *batch)
{
	const struct jsonl_writer *writer = context;

	return atomic_file_write(writer->output, batch->text.data, batch->text.size);
}

struct error *sample_lines_write(struct profile *profile, const struct call_options *options,
				 const struct event *event, struct atomic_file *output)
{
	AUTO_FREE struct jsonl_worker *workers = xcalloc(profile->options.jobs, sizeof(*workers));
	struct jsonl_writer writer = { options, event, output, .workers = workers };

	struct pass pass = calls_pass(options, true);

	writer.has_clock = succeeded(wall_clock_of(profile->recording, true, &writer.clock));
	pass.work = format_batch;
	pass.finish = write_batch;
	pass.context = &writer;

	struct error *error = profile_run(profile, &pass);

	for (unsigned i = 0; i < profile->options.jobs; i++) {
		vec_free(&workers[i].names);
		vec_free(&workers[i].places);
		arena_free(&workers[i].arena);
		buffer_free(&workers[i].scratch);
		vec_free(&workers[i].frames);
	}
	return error;
}
