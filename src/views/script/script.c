#include "views/script/script.h"

#include <fcntl.h>

#include "base/built_with.h"
#include "views/dump/records.h"
#include "views/script/private.h"

/* Longer names are not aligned with, so that one cannot widen every line without limit. */
#define WIDEST_EVENT_COLUMN 256

/* With --per-event-dump. */
struct event_file {
	char *path;
	int fd;
	struct buffer text;
	struct spliced_text out;
};

struct script_job {
	struct script script;
	struct printer *printers;     /* by worker */
	VEC(struct event_file) files; /* by event */
	bool shown_types[RECORD_TYPE_COUNT + 1];
	struct script_output output;
	struct buffer scratch;
};

static struct error *prepare_columns(struct script *script, const struct event *event)
{
	struct event_columns *columns = &script->columns[event->index];

	columns->event = event;
	columns->has_stacks =
		event_sampled_bits(event) & SAMPLE_CALLCHAIN && !script->options->hide_call_graph;
	TRY(field_request_settle(&script->options->fields, script->profile->recording, event,
				 columns->has_stacks, &columns->fields));
	vec_for_each(field, &columns->fields)
		columns->shows |= (*field)->shows;
	vec_for_each(chosen, &columns->fields) {
		const struct script_field *field = *chosen;
		const struct script_field *last =
			columns->printed.count ? vec_last(&columns->printed) : NULL;

		if (field->print &&
		    !(last && last->print == field->print && last->member == field->member))
			vec_push(&columns->printed, field);
		if (field->is_heading)
			columns->heading_count = columns->printed.count;
		script->pass.needs |= field->needs;
		script->pass.sequential |= field->is_sequential;
		if (field->prepare)
			TRY(field->prepare(script, columns));
	}
	return NULL;
}

/* True if any is shown. */
static bool choose_record_types(const struct shown_records *show, bool *shown)
{
	shown[RECORD_COMM] = shown[RECORD_FORK] = shown[RECORD_EXIT] = show->task;
	shown[RECORD_MMAP] = shown[RECORD_MMAP2] = show->mmap;
	shown[RECORD_SWITCH] = shown[RECORD_SWITCH_CPU_WIDE] = show->switches;
	shown[RECORD_LOST] = show->lost;
	shown[RECORD_FINISHED_ROUND] = show->round;
	shown[RECORD_NAMESPACES] = show->namespaces;
	shown[RECORD_CGROUP] = show->cgroup;
	shown[RECORD_BPF_EVENT] = show->bpf;
	shown[RECORD_KSYMBOL] = show->bpf || show->text_poke;
	shown[RECORD_TEXT_POKE] = show->text_poke;
	return memchr(shown, true, RECORD_TYPE_COUNT);
}

static inline void print_fields(struct printer *printer, const struct event_columns *columns,
				size_t count, const struct sample *sample)
{
	const struct script_field **fields = columns->printed.items;

	printer->columns = columns;
	for (size_t i = 0; i < count; i++) {
		printer->field = fields[i];
		fields[i]->print(printer, sample);
	}
}

static void print_sample(struct printer *printer, const struct sample *sample)
{
	const struct event_columns *columns = &printer->script->columns[sample->event->index];

	if (!columns->fields.count)
		return;
	print_fields(printer, columns, columns->printed.count, sample);
	buffer_char(printer->out.buffer, '\n');
}

static void remember_cgroup(struct script *script, const struct record *record)
{
	struct cursor body = record_body(record, script->columns[record->event].event);
	u64 id = cursor_u64(&body);
	const char *path = cursor_string(&body);

	if (!body.failed)
		map_put(&script->history.cgroup_paths, id,
			arena_strdup(&script->history.arena, path));
}

static void print_record(struct script_job *job, struct printer *printer,
			 const struct sample *sample)
{
	const struct record *record = &sample->record;

	if (record->type == RECORD_CGROUP && job->script.pass.sequential)
		remember_cgroup(&job->script, record);
	if (!job->shown_types[record->type])
		return;
	if (record->type < RECORD_FIRST_FROM_TOOL) {
		const struct event_columns *columns = &job->script.columns[record->event];

		/* As in perf, -C is the only filter that applies to these. */
		if (!filter_admits(job->script.profile->filter, 0, sample->cpu))
			return;
		print_fields(printer, columns, columns->heading_count, sample);
	}
	record_describe(job->script.profile->recording, record, printer->out.buffer);
}

static void print_sample_to_file(struct event_file *file, struct printer *printer,
				 const struct sample *sample)
{
	struct spliced_text standard_output = printer->out;

	printer->out = file->out;
	print_sample(printer, sample);
	file->out = printer->out;
	printer->out = standard_output;
}

static struct error *flush_files(struct script_job *job)
{
	vec_for_each(file, &job->files) {
		if (!file->text.size && !file->out.splices.count)
			continue;
		spliced_seal(&file->out);
		TRY(spliced_write(&file->text, file->fd, file->path));
	}
	return NULL;
}

/* Innermost frames vary most, so their texts miss the CPU's cache. Here the misses overlap. */
static void prefetch_innermost_frames(const struct script *script, const struct batch *batch)
{
	array_for_each(sample, batch->samples, batch->count) {
		struct frame_style *style = script->columns[sample->event->index].frames;

		if (style)
			frame_prefetch(style, sample->frame_count ? sample->frames : &sample->ip);
	}
}

static struct error *print_batch(void *context, struct batch *batch)
{
	struct script_job *job = context;
	struct printer *printer = &job->printers[batch->worker];

	printer->script = &job->script;
	printer->batch = batch;
	printer->decoded = NULL;
	printer->out.buffer = &batch->text;
	if (BUILT_WITH(desk_flags) && job->script.styles.count)
		prefetch_innermost_frames(&job->script, batch);
	array_for_each(sample, batch->samples, batch->count) {
		if (sample->record.type != RECORD_SAMPLE)
			print_record(job, printer, sample);
		else if (job->files.count)
			print_sample_to_file(&job->files.items[sample->event->index], printer,
					     sample);
		else
			print_sample(printer, sample);
	}
	spliced_seal(&printer->out);
	return flush_files(job);
}

static struct error *write_batch(void *context, struct batch *batch)
{
	struct script_job *job = context;

	if (job->output.file < 0)
		return spliced_copy(&batch->text, &job->scratch, job->output.write);
	return spliced_write(&batch->text, job->output.file, "standard output");
}

/* An event's name may hold slashes, as in "cpu/cycles/", and must not lead to another folder. */
static char *event_file_path(const struct recording *recording, const struct event *event)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%s.", recording->path);

	size_t name_start = path.size;

	buffer_name(&path, event->name, 0);
	for (size_t i = name_start; i < path.size; i++) {
		if (path.data[i] == '/')
			path.data[i] = '_';
	}
	buffer_string(&path, ".dump");
	buffer_text(&path);
	return path.data;
}

/* A file that was there already keeps its mode through open(). A pipe or a device is left alone. */
static bool make_private(int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		return false;
	return !S_ISREG(status.st_mode) || !(status.st_mode & (S_IRWXG | S_IRWXO)) ||
	       !fchmod(fd, 0600);
}

static struct error *open_files(struct script_job *job)
{
	const struct recording *recording = job->script.profile->recording;

	vec_reserve(&job->files, recording->events.count);
	vec_for_each(event, &recording->events) {
		struct event_file *file = vec_add(&job->files);

		file->path = event_file_path(recording, *event);
		file->out.buffer = &file->text;
		/* Appending lets two events of one name share a file. */
		file->fd = open(file->path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC,
				recording->is_public ? 0666 : 0600);
		if (file->fd < 0 || (!recording->is_public && !make_private(file->fd)))
			return error_system("cannot create %s", file->path);
		warnings_add(job->script.profile->warnings, "the samples of '%s' go to %s",
			     (*event)->name, file->path);
	}
	return NULL;
}

static void free_printer(struct printer *printer)
{
	for (size_t i = 0; i < TASK_COLUMN_COUNT; i++)
		buffer_free(&printer->task_columns[i].text);
	vec_free(&printer->out.splices);
	free(printer->traces);
}

static void free_job(struct script_job *job)
{
	const struct profile *profile = job->script.profile;

	vec_for_each(file, &job->files) {
		close_variable(&file->fd);
		free(file->path);
		buffer_free(&file->text);
		vec_free(&file->out.splices);
	}
	vec_free(&job->files);
	vec_for_each(style, &job->script.styles)
		frame_style_free(*style);
	vec_free(&job->script.styles);
	for (unsigned i = 0; i < profile->options.jobs; i++)
		free_printer(&job->printers[i]);
	free(job->printers);
	buffer_free(&job->scratch);
	for (size_t i = 0; i < profile->recording->events.count; i++) {
		vec_free(&job->script.columns[i].fields);
		vec_free(&job->script.columns[i].printed);
		buffer_free(&job->script.columns[i].name_column);
	}
	free(job->script.columns);
	if (BUILT_WITH(desk_flags))
		source_code_free(job->script.source_code);
	map_free(&job->script.history.cgroup_paths);
	arena_free(&job->script.history.arena);
}

struct error *script_print(struct profile *profile, const struct script_options *options,
			   struct script_output output)
{
	CLEANUP(free_job)
	struct script_job job = {
		.script = { .profile = profile,
			    .options = options,
			    .columns = xcalloc(profile->recording->events.count,
					       sizeof(struct event_columns)) },
		.printers = xcalloc(profile->options.jobs, sizeof(struct printer)),
		.output = output,
	};

	job.script.pass = (struct pass){
		.needs = choose_record_types(&options->show, job.shown_types) ? NEED_RECORDS : 0,
		.max_stack = options->max_stack,
		.work = print_batch,
		.finish = write_batch,
		.context = &job,
		.sequential =
			options->relative_time || options->delta_time || options->file_per_event,
	};
	vec_for_each(event, &profile->recording->events) {
		int width = (int)strnlen((*event)->name, WIDEST_EVENT_COLUMN);

		job.script.name_width = MAX(job.script.name_width, width);
	}
	vec_for_each(event, &profile->recording->events)
		TRY(prepare_columns(&job.script, *event));
	if (options->file_per_event)
		TRY(open_files(&job));
	return profile_run(profile, &job.script.pass);
}
