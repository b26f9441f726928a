#include "views/script/script.h"

#include <fcntl.h>

#include "base/file.h"
#include "views/dump/records.h"
#include "views/script/private.h"

#define PERIOD_WIDTH 10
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
	VEC(struct frame_style *) styles;
	struct printer *printers;     /* by worker */
	VEC(struct event_file) files; /* by event */
	bool shown_types[RECORD_TYPE_COUNT + 1];
	u32 all_fields;
	struct script_output output;
	struct buffer scratch;
};

static struct frame_style *style_for(struct script_job *job, u32 fields, bool as_chain)
{
	vec_for_each(style, &job->styles) {
		if (frame_style_suits(*style, fields, as_chain))
			return *style;
	}
	vec_push(&job->styles,
		 frame_style_new(job->script.profile, job->script.options, fields, as_chain));
	return vec_last(&job->styles);
}

static struct error *prepare_format(struct script_job *job, const struct event *event,
				    int name_width)
{
	const struct script_options *options = job->script.options;
	struct profile *profile = job->script.profile;
	struct event_columns *format = &job->script.formats[event->index];

	TRY(field_request_settle(&options->fields, profile->recording, event,
				 options->hide_call_graph, &format->fields));
	job->all_fields |= format->fields;
	buffer_name(&format->name_column, event->name, name_width);
	buffer_string(&format->name_column, ": ");
	if (format->fields & FIELD_IP) {
		format->as_chain =
			event_sampled_bits(event) & SAMPLE_CALLCHAIN && !options->hide_call_graph;
		format->frames = style_for(job, format->fields, format->as_chain);
	}
	if (format->fields & FIELD_TRACE) {
		format->trace = profile_trace_format(profile, event);
		if (!format->trace)
			warnings_add(
				profile->warnings,
				"%s: holds no format for the tracepoint '%s', so its fields are "
				"not shown",
				profile->recording->path, event->name);
	}
	return NULL;
}

static struct error *prepare_formats(struct script_job *job)
{
	const struct recording *recording = job->script.profile->recording;
	size_t name_width = 0;

	job->script.formats = xcalloc(recording->events.count, sizeof(struct event_columns));
	vec_for_each(event, &recording->events)
		name_width = MAX(name_width, strnlen((*event)->name, WIDEST_EVENT_COLUMN));
	vec_for_each(event, &recording->events)
		TRY(prepare_format(job, *event, (int)name_width));
	if (!(job->all_fields & FIELD_TIME_OF_DAY))
		return NULL;
	TRY(error_wrap(wall_clock_of(recording, job->script.profile->options.filter.utc,
				     &job->script.clock),
		       "cannot print 'tod'"));
	wall_clock_note_zone(&job->script.clock, recording);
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

static void print_sample(struct printer *printer, const struct sample *sample)
{
	const struct script *script = printer->script;
	const struct event_columns *format = &script->formats[sample->event->index];
	struct buffer *out = printer->out.buffer;
	unsigned worker = printer->batch->worker;

	if (!format->fields)
		return;
	print_heading(printer, format, sample);
	if (format->fields & FIELD_PERIOD) {
		buffer_unsigned(out, sample->period, PERIOD_WIDTH);
		buffer_char(out, ' ');
	}
	if (format->fields & FIELD_EVENT)
		buffer_add(out, format->name_column.data, format->name_column.size);
	if (format->trace) {
		struct kernel_address_symbolizer symbolizer =
			batch_kernel_symbolizer(printer->batch, sample);

		trace_format_print(format->trace, sample->raw, &symbolizer, out);
	}
	if (format->fields & EARLY_DETAILS)
		print_early_details(printer, format->fields, sample);
	if (format->as_chain) {
		buffer_char(out, '\n');
		print_frames(format->frames, worker, sample->frames,
			     script->options->max_stack ? sample->frame_count : 0, &printer->out);
	} else if (format->frames) {
		print_frames(format->frames, worker, &sample->ip, 1, &printer->out);
	}
	if (format->fields & LATE_DETAILS)
		print_late_details(printer, format->fields, sample);
	buffer_char(out, '\n');
}

static void print_record(struct script_job *job, struct printer *printer,
			 const struct sample *sample)
{
	const struct record *record = &sample->record;

	if (record->type == RECORD_CGROUP && job->all_fields & FIELD_CGROUP)
		remember_cgroup(&job->script, sample);
	if (!job->shown_types[record->type])
		return;
	if (record->type < RECORD_FIRST_FROM_TOOL) {
		/* As in perf, -C is the only filter that applies to these. */
		if (!filter_admits(job->script.profile->filter, 0, sample->cpu))
			return;
		print_heading(printer, &job->script.formats[record->event], sample);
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

static struct error *print_batch(void *context, struct batch *batch)
{
	struct script_job *job = context;
	struct printer *printer = &job->printers[batch->worker];

	printer->script = &job->script;
	printer->batch = batch;
	printer->out.buffer = &batch->text;
	for (size_t i = 0; i < batch->count; i++) {
		const struct sample *sample = &batch->samples[i];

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

static struct pass plan_pass(struct script_job *job)
{
	const struct script_options *options = job->script.options;
	u32 fields = job->all_fields;
	struct pass pass = {
		.max_stack = options->max_stack,
		.work = print_batch,
		.finish = write_batch,
		.context = job,
		.sequential = options->relative_time || options->delta_time ||
			      options->file_per_event ||
			      fields & (FIELD_DATA_SOURCE | FIELD_CGROUP),
	};

	vec_for_each(style, &job->styles)
		pass.needs |= frame_style_needs(*style);
	if (fields & FIELD_BRANCH_SYMBOLS || (fields & FIELD_ADDRESS && fields & FIELD_SYMBOL))
		pass.needs |= NEED_SYMBOLS;
	if (choose_record_types(&options->show, job->shown_types) || fields & FIELD_CGROUP)
		pass.needs |= NEED_RECORDS;
	return pass;
}

static void free_printer(struct printer *printer)
{
	for (size_t i = 0; i < TASK_COLUMN_COUNT; i++)
		buffer_free(&printer->task_columns[i].text);
	vec_free(&printer->out.splices);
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
	vec_for_each(style, &job->styles)
		frame_style_free(*style);
	vec_free(&job->styles);
	for (unsigned i = 0; i < profile->options.jobs; i++)
		free_printer(&job->printers[i]);
	free(job->printers);
	buffer_free(&job->scratch);
	for (size_t i = 0; i < profile->recording->events.count; i++)
		buffer_free(&job->script.formats[i].name_column);
	free(job->script.formats);
	map_free(&job->script.history.cgroup_paths);
	arena_free(&job->script.history.arena);
}

struct error *script_print(struct profile *profile, const struct script_options *options,
			   struct script_output output)
{
	CLEANUP(free_job)
	struct script_job job = {
		.script = { .profile = profile, .options = options },
		.printers = xcalloc(profile->options.jobs, sizeof(struct printer)),
		.output = output,
	};

	TRY(prepare_formats(&job));
	if (options->file_per_event)
		TRY(open_files(&job));

	struct pass pass = plan_pass(&job);

	return profile_run(profile, &pass);
}
