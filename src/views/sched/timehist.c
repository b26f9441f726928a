/* One line for each switch. The numbers are found in order, and made into text on all cores. */
#include "base/names.h"
#include "base/parallel.h"
#include "text/time_text.h"
#include "views/sched/sched.h"

#define TIME_WIDTH 15
#define NAME_WIDTH 30
#define PRIORITY_WIDTH 8
#define LENGTH_WIDTH 10
#define STATE_WIDTH 5
#define NEXT_WIDTH 32
#define IDLE_LABEL "<idle>"

/* What a line needs of the state at its moment. */
struct timehist_row {
	u32 sample; /* its index in the batch */
	u8 kind;    /* enum step_kind */
	char state;
	bool is_idle;
	u64 time;
	const char *label, *other_label;
	union {
		struct {
			u64 wait, delay, run, pre_migration;
		};
		struct {
			u32 from_cpu, to_cpu;
		};
		u64 lost;
	};
};

struct timehist_worker {
	struct buffer spare_text;
	struct calendar_cache calendar;
} __attribute__((aligned(64)));

struct timehist {
	struct schedule *schedule;
	const struct timehist_options *options;
	const struct filter *filter;
	text_writer *write;
	struct wall_clock clock;
	u32 visual_cpus;
	bool shows_stacks, filters_threads;
	struct timehist_worker *workers;
	struct timehist_summary summary;
};

static inline bool shows_thread(const struct timehist *job, const struct sched_thread *thread)
{
	return !job->filters_threads ||
	       filter_shows_thread(job->filter, thread->pid == -1 ? thread->tid : thread->pid,
				   thread->tid, sched_thread_name(thread));
}

/* A run that reaches out of --time is cut to it. */
static inline bool follow_switch(struct timehist *job, const struct sample *sample,
				 struct sched_thread *thread, struct timehist_row *row)
{
	const struct arrival *arrival = &thread->arrival;
	const time_range_list *times = filter_times(job->filter);

	row->run = time_ranges_overlap(times, arrival->time ?: row->time, &row->time);
	if (!filter_admits(job->filter, row->time, sample->cpu) || !shows_thread(job, thread))
		return false;
	row->wait = arrival->wait;
	row->delay = arrival->delay;
	row->pre_migration = arrival->pre_migration;
	row->is_idle = !thread->tid;
	row->state = row->is_idle ? 'I' : thread->left_in;
	if (job->options->summary) {
		run_totals_add(vec_slot(&job->summary.by_thread, thread->index), arrival, row->run);
		job->summary.first_time = MIN(job->summary.first_time, row->time - row->run);
		job->summary.last_time = MAX(job->summary.last_time, row->time);
	}
	return true;
}

static inline bool follow_step(struct timehist *job, const struct sample *sample,
			       const struct sched_step *step, struct timehist_row *row)
{
	bool is_wakeup = row->kind == STEP_WAKEUP;

	if (row->kind == STEP_SWITCH)
		return follow_switch(job, sample, step->thread, row);
	if (is_wakeup ? !job->options->wakeups
		      : row->kind != STEP_MIGRATION && row->kind != STEP_GAP)
		return false;
	if (!filter_admits(job->filter, sample->time, sample->cpu))
		return false;
	if (row->kind == STEP_GAP) {
		row->lost = step->value;
		return true;
	}
	if (!shows_thread(job, step->thread) && !shows_thread(job, step->other))
		return false;
	row->other_label = sched_thread_label(&job->schedule->threads, step->other);
	if (is_wakeup)
		return true;
	row->from_cpu = step->from_cpu;
	row->to_cpu = step->to_cpu;
	vec_slot(&job->summary.by_thread, step->other->index)->migrations++;
	return job->options->migrations;
}

static void follow_batch(void *context, struct batch *batch)
{
	struct timehist *job = context;
	struct timehist_row *row =
		(struct timehist_row *)buffer_room(&batch->text, batch->count * sizeof(*row));

	for (u32 i = 0; i < batch->count; i++) {
		const struct sample *sample = &batch->samples[i];
		struct sched_step step;

		row->kind = (u8)schedule_step(job->schedule, sample, &step);
		row->sample = i;
		row->time = sample->time;
		if (!follow_step(job, sample, &step, row) || job->options->summary_only)
			continue;
		if (row->kind != STEP_GAP)
			row->label =
				step.thread->label
					?: sched_thread_label(&job->schedule->threads, step.thread);
		batch->text.size += sizeof(*row);
		row++;
	}
}

static inline void print_padded(struct buffer *out, const char *text, size_t width)
{
	size_t end = out->size + width;

	memset(buffer_room(out, width), ' ', width);
	buffer_string(out, text);
	out->size = MAX(out->size, end);
}

static void print_visual(const struct timehist *job, const struct timehist_row *row, u32 cpu,
			 struct buffer *out)
{
	/* As in perf, a migration has a wider margin. */
	size_t margin = row->kind == STEP_MIGRATION ? 2 : 1, start = out->size + margin;

	buffer_repeat(out, ' ', job->visual_cpus + 1 + 2 * margin);
	if (cpu <= job->visual_cpus && row->kind != STEP_WAKEUP)
		out->data[start + cpu] = row->kind == STEP_MIGRATION ? 'm'
					 : row->is_idle              ? 'i'
								     : 's';
}

static inline void print_start(const struct timehist *job, const struct timehist_row *row, u32 cpu,
			       struct buffer *out)
{
	buffer_add(out, " [", 2);
	buffer_zero_padded(out, cpu, 4);
	buffer_add(out, "] ", 2);
	if (job->options->cpu_visual)
		print_visual(job, row, cpu, out);
	buffer_char(out, ' ');
	print_padded(out, row->kind == STEP_SWITCH && row->is_idle ? IDLE_LABEL : row->label,
		     NAME_WIDTH);
	buffer_char(out, ' ');
}

static inline void print_length(u64 length, struct buffer *out)
{
	buffer_milliseconds(out, length, LENGTH_WIDTH);
	buffer_char(out, ' ');
}

static void print_next(const struct sched_event *event, struct bytes raw, struct buffer *out)
{
	size_t start = out->size;

	buffer_string(out, " next: ");
	if (event->other_name) {
		struct bytes name = trace_field_bytes(event->format, event->other_name, raw);

		buffer_untrusted(out, (const char *)name.data, name.size);
	}
	buffer_char(out, '[');
	buffer_signed(out, (s32)number_field_read(&event->other_tid, raw), 0);
	buffer_char(out, ']');
	buffer_pad(out, start, 1 - NEXT_WIDTH);
}

/* Every switch has these at the top of its stack. */
static bool is_scheduler(const struct location *location)
{
	static const char *const names[] = { "schedule",
					     "__schedule",
					     "preempt_schedule",
					     "perf_trace_sched_switch",
					     "__traceiter_sched_switch",
					     NULL };

	return location->symbol && is_among(location->symbol->name, names) &&
	       dso_is_in_kernel(location->dso);
}

static void print_stack(const struct timehist *job, const struct sample *sample, struct buffer *out)
{
	unsigned printed = 0;

	buffer_string(out, "   ");
	for (u32 i = 0; i < sample->frame_count && printed < job->options->max_stack; i++) {
		const struct location *location = sample->frames[i].location;

		if (is_scheduler(location))
			continue;
		buffer_string(out, printed++ ? " <- " : "");
		for (u32 level = 0; level + 1 < location->source_count; level++) {
			buffer_name(out, location->source[level].function ?: "[unknown]", 0);
			buffer_string(out, " (inlined) <- ");
		}
		buffer_name(out, location->symbol ? location->symbol->name : "[unknown]", 0);
	}
}

static inline void print_switch(const struct timehist *job, const struct timehist_row *row,
				const struct sample *sample, struct buffer *out)
{
	const struct timehist_options *options = job->options;
	const struct sched_event *event = &job->schedule->events[sample->event->index];

	if (options->priority) {
		buffer_char(out, ' ');
		buffer_signed(out, (s32)number_field_read(&event->priority, sample->raw),
			      -PRIORITY_WIDTH);
		buffer_char(out, ' ');
	}
	print_length(row->wait, out);
	print_length(row->delay, out);
	print_length(row->run, out);
	if (options->pre_migrations)
		print_length(row->pre_migration, out);
	if (options->state) {
		buffer_repeat(out, ' ', STATE_WIDTH + 2);
		out->data[out->size - 2] = row->state;
	}
	if (options->next)
		print_next(event, sample->raw, out);
	else if (options->wakeups)
		buffer_repeat(out, ' ', NEXT_WIDTH);
	if (job->shows_stacks && !row->is_idle)
		print_stack(job, sample, out);
}

static void print_other(const struct timehist_row *row, struct buffer *out)
{
	buffer_repeat(out, ' ', 3 * (LENGTH_WIDTH + 1) + 1);
	buffer_string(out, row->kind == STEP_WAKEUP ? "awakened: " : "migrated: ");
	buffer_string(out, row->other_label);
	if (row->kind == STEP_MIGRATION)
		buffer_printf(out, " cpu %" PRIu32 " => %" PRIu32, row->from_cpu, row->to_cpu);
}

static inline void print_row(const struct timehist *job, struct timehist_worker *worker,
			     const struct timehist_row *row, const struct sample *sample,
			     struct buffer *out)
{
	if (job->options->time_of_day)
		buffer_time_of_day(out, &job->clock, row->time, false, &worker->calendar);
	else
		buffer_seconds(out, row->time, TIME_WIDTH);
	if (unlikely(row->kind == STEP_GAP)) {
		buffer_printf(out, " lost %" PRIu64 " events on cpu %" PRIu32 "\n", row->lost,
			      sample->cpu);
		return;
	}
	print_start(job, row, sample->cpu, out);
	if (row->kind == STEP_SWITCH)
		print_switch(job, row, sample, out);
	else
		print_other(row, out);
	buffer_char(out, '\n');
}

static struct error *print_batch(void *context, struct batch *batch)
{
	struct timehist *job = context;
	struct timehist_worker *worker = &job->workers[batch->worker];
	struct buffer rows = batch->text, out = worker->spare_text;

	for (size_t at = 0; at < rows.size; at += sizeof(struct timehist_row)) {
		const struct timehist_row *row = (const struct timehist_row *)(rows.data + at);

		print_row(job, worker, row, &batch->samples[row->sample], &out);
	}
	batch->text = out;
	rows.size = 0;
	worker->spare_text = rows;
	return NULL;
}

static struct error *write_batch(void *context, struct batch *batch)
{
	return ((struct timehist *)context)->write(&batch->text);
}

static int time_column_width(const struct timehist *job)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	if (!job->options->time_of_day)
		return TIME_WIDTH;
	buffer_time_of_day(&text, &job->clock, job->clock.sample_ns, false,
			   &(struct calendar_cache){ 0 });
	return (int)text.size;
}

static void print_titles(const struct timehist *job, int time_width, struct buffer *out)
{
	const struct timehist_options *options = job->options;

	buffer_printf(out, "%*s    cpu ", time_width, "time");
	if (options->cpu_visual) {
		buffer_char(out, ' ');
		for (u32 cpu = 0; cpu <= job->visual_cpus; cpu++)
			buffer_hex(out, cpu % 16, 0);
		buffer_char(out, ' ');
	}
	buffer_printf(out, " %-*s%s  wait time  sch delay   run time%s%s\n", NAME_WIDTH,
		      "task name", options->priority ? "  prio    " : "",
		      options->pre_migrations ? "  pre-mig time" : "",
		      options->state ? "  state" : "");

	buffer_repeat(out, ' ', (size_t)time_width + 8);
	buffer_repeat(out, ' ', options->cpu_visual ? job->visual_cpus + 3 : 0);
	buffer_printf(out, " %-*s%*s     (msec)     (msec)     (msec)%s\n", NAME_WIDTH, "[tid/pid]",
		      options->priority ? PRIORITY_WIDTH + 2 : 0, "",
		      options->pre_migrations ? "     (msec)" : "");
}

static void print_rule(size_t width, struct buffer *out)
{
	buffer_string(out, width ? "  " : "");
	buffer_repeat(out, '-', width);
}

static struct error *write_header(const struct timehist *job)
{
	CLEANUP(buffer_free) struct buffer out = { 0 };
	const struct timehist_options *options = job->options;
	int time_width = time_column_width(job);

	print_titles(job, time_width, &out);
	buffer_repeat(&out, '-', (size_t)time_width);
	buffer_string(&out, " ------");
	print_rule(options->cpu_visual ? job->visual_cpus + 1 : 0, &out);
	print_rule(NAME_WIDTH, &out);
	print_rule(options->priority ? PRIORITY_WIDTH : 0, &out);
	for (int i = 0; i < 3 + options->pre_migrations; i++)
		print_rule(LENGTH_WIDTH - 1, &out);
	print_rule(options->state ? STATE_WIDTH : 0, &out);
	buffer_char(&out, '\n');
	return job->write(&out);
}

static bool switches_have_stacks(const struct schedule *schedule)
{
	vec_for_each(event, &schedule->profile->recording->events) {
		if (schedule->events[(*event)->index].kind == SCHED_EVENT_SWITCH &&
		    (*event)->attr.sample_type & SAMPLE_CALLCHAIN)
			return true;
	}
	return false;
}

static struct error *print_all(struct timehist *job)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct profile *profile = job->schedule->profile;
	struct pass pass = {
		.needs = job->shows_stacks ? (SCHEDULE_NEEDS & ~NEED_ONLY_FIELDS) | NEED_STACKS |
						     NEED_SYMBOLS | NEED_INLINES
					   : SCHEDULE_NEEDS,
		.follow = follow_batch,
		.work = print_batch,
		.finish = write_batch,
		.context = job,
	};

	if (job->options->time_of_day) {
		TRY(error_wrap(
			wall_clock_of(profile->recording, profile->options.filter.utc, &job->clock),
			"--tod"));
		wall_clock_warn_of_zone(&job->clock, profile->recording);
	}
	if (!job->options->summary_only)
		TRY(write_header(job));
	TRY(profile_run(profile, &pass));
	schedule_finish(job->schedule);
	if (job->options->summary)
		timehist_summary_print(&job->summary, job->schedule, job->options->state, &text);
	return job->write(&text);
}

struct error *sched_print_timehist(struct schedule *schedule,
				   const struct timehist_options *options, text_writer *write)
{
	const struct profile *profile = schedule->profile;
	const struct filter_options *filter = &profile->options.filter;
	struct timehist_worker workers[MAX_JOBS] = { 0 };
	struct timehist job = {
		.schedule = schedule,
		.options = options,
		.filter = profile->filter,
		.write = write,
		.visual_cpus = MIN(profile->recording->cpus_available, MAX_SCHED_CPUS),
		.shows_stacks = options->call_graph && !options->summary_only &&
				switches_have_stacks(schedule),
		.filters_threads = filter->pids || filter->tids || filter->comms,
		.workers = workers,
		.summary.first_time = UINT64_MAX,
	};
	struct error *error = print_all(&job);

	for (unsigned i = 0; i < profile->options.jobs; i++)
		buffer_free(&workers[i].spare_text);
	vec_free(&job.summary.by_thread);
	return error;
}
