/* `afar sched latency`: how long each task waited for a CPU. */
#include "base/names.h"
#include "base/text.h"
#include "text/time_text.h"
#include "views/sched/sched.h"

#define NAME_WIDTH 24
#define RULE_WIDTH 138
#define TOTAL_RULE_WIDTH 54
#define DEFAULT_SORT "avg,max,switch,runtime"

struct latency_row {
	const char *name;
	s32 tid;          /* the first one's */
	u32 thread_count; /* that share the name */
	u64 run_time;
	u64 count, delay, longest_delay, longest_end;
};

typedef VEC(struct latency_row) latency_list;

enum latency_key {
	BY_MEAN,
	BY_LONGEST,
	BY_COUNT,
	BY_RUN_TIME,
	BY_TID,
	LATENCY_KEY_COUNT
};

typedef VEC(enum latency_key) latency_order;

static struct error *parse_order(const char *text, latency_order *order)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list words = { 0 };

	text_split(text, ',', &arena, &words);
	vec_for_each(word, &words) {
		int key = name_index(*word, NAMES("avg", "max", "switch", "runtime", "pid"));

		if (key < 0)
			return error_new(
				"--sort: '%s' is none of avg, max, switch, runtime and pid", *word);
		vec_push(order, key);
	}
	return NULL;
}

static u64 value_of(const struct latency_row *row, enum latency_key key)
{
	const u64 values[LATENCY_KEY_COUNT] = { row->count ? row->delay / row->count : 0,
						row->longest_delay, row->count, row->run_time,
						(u32)row->tid };

	return values[key];
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const latency_order *order = context;
	const struct latency_row *a = left, *b = right;

	vec_for_each(key, order) {
		u64 first = value_of(a, *key), second = value_of(b, *key);

		if (first != second)
			return COMPARE(second, first);
	}
	return strcmp(a->name, b->name) ?: COMPARE(a->tid, b->tid);
}

struct latency_job {
	struct schedule *schedule;
	const struct filter *filter;
	bool is_filtered;
	latency_list by_thread;
};

static void add_run(void *context, struct sched_thread *thread, u64 start, u64 end)
{
	struct latency_job *job = context;

	if (thread->state != THREAD_RUNNING || !thread->tid)
		return;

	u64 *run_time = &vec_slot(&job->by_thread, thread->index)->run_time;

	if (!job->is_filtered)
		*run_time += end - start;
	else if (filter_admits(job->filter, 0, thread->cpu))
		*run_time += time_ranges_overlap(filter_times(job->filter), start, &end);
}

static void add_delays(struct latency_row *row, u64 count, u64 sum, u64 longest, u64 longest_end)
{
	if (count && (longest > row->longest_delay || !row->count)) {
		row->longest_delay = longest;
		row->longest_end = longest_end;
	}
	row->count += count;
	row->delay += sum;
}

static void measure_batch(void *context, struct batch *batch)
{
	struct latency_job *job = context;

	array_for_each(sample, batch->samples, batch->count) {
		struct sched_step step;
		enum step_kind kind = schedule_step(job->schedule, sample, &step);

		if ((kind == STEP_SWITCH || kind == STEP_ARRIVAL) && step.other->tid &&
		    step.other->arrival.has_delay &&
		    filter_admits(job->filter, sample->time, sample->cpu))
			add_delays(vec_slot(&job->by_thread, step.other->index), 1,
				   step.other->arrival.delay, step.other->arrival.delay,
				   sample->time);
	}
}

static void gather_rows(const struct latency_job *job, bool per_thread, latency_list *rows)
{
	CLEANUP(interner_free) struct interner names = { 0 };

	for (size_t i = 0; i < job->by_thread.count; i++) {
		const struct sched_thread *thread = job->schedule->threads.all.items[i];
		const struct latency_row *own = &job->by_thread.items[i];
		const char *name = sched_thread_name(thread);

		if ((!own->count && !own->run_time) || !schedule_followed(job->schedule, thread))
			continue;

		struct latency_row *row = vec_slot(
			rows, per_thread ? rows->count : interner_add(&names, name, strlen(name)));

		if (!row->thread_count++) {
			row->name = name;
			row->tid = thread->tid;
		}
		row->run_time += own->run_time;
		add_delays(row, own->count, own->delay, own->longest_delay, own->longest_end);
	}
}

static void print_rule(size_t width, struct buffer *out)
{
	buffer_char(out, ' ');
	buffer_repeat(out, '-', width);
	buffer_char(out, '\n');
}

/* Ends the task's name, which began at `start`, and adds what the total has too. */
static void print_first_columns(size_t start, u64 run_time, u64 count, struct buffer *out)
{
	buffer_pad(out, start, -NAME_WIDTH - 2);
	buffer_char(out, '|');
	buffer_duration(out, run_time, 3, 15);
	buffer_printf(out, " |%9" PRIu64 " |", count);
}

static void print_row(const struct latency_row *row, struct buffer *out)
{
	size_t start = out->size;

	buffer_string(out, "  ");
	buffer_name(out, row->name, 0);
	if (row->thread_count > 1)
		buffer_printf(out, ":(%" PRIu32 ") ", row->thread_count);
	else
		buffer_printf(out, ":%d ", row->tid);
	print_first_columns(start, row->run_time, row->count, out);
	buffer_duration(out, row->count ? row->delay / row->count : 0, 3, 16);
	buffer_string(out, " |");
	buffer_duration(out, row->longest_delay, 3, 16);
	buffer_string(out, " |");
	buffer_seconds(out, row->longest_end - row->longest_delay, 20);
	buffer_string(out, " s |");
	buffer_seconds(out, row->longest_end, 20);
	buffer_string(out, " s |\n");
}

static void print_table(const latency_list *rows, struct buffer *out)
{
	u64 run_time = 0, count = 0;

	buffer_char(out, '\n');
	print_rule(RULE_WIDTH, out);
	buffer_string(out,
		      "  Task                    |    Runtime     |  Count   |    Avg delay    |"
		      "    Max delay    |      Max delay start  |     Max delay end     |\n");
	print_rule(RULE_WIDTH, out);
	vec_for_each(row, rows) {
		print_row(row, out);
		run_time += row->run_time;
		count += row->count;
	}
	print_rule(RULE_WIDTH, out);

	size_t start = out->size;

	buffer_string(out, "  TOTAL:");
	print_first_columns(start, run_time, count, out);
	buffer_char(out, '\n');
	print_rule(TOTAL_RULE_WIDTH, out);
	buffer_char(out, '\n');
}

struct error *sched_print_latency(struct schedule *schedule, const struct latency_options *options,
				  text_writer *write)
{
	const struct filter_options *filter = &schedule->profile->options.filter;
	struct latency_job job = { schedule, schedule->profile->filter,
				   filter->time || filter->cpus };
	struct pass pass = { .needs = SCHEDULE_NEEDS, .follow = measure_batch, .context = &job };
	CLEANUP(buffer_free) struct buffer text = { 0 };
	AUTO_FREE latency_order order = { 0 };
	AUTO_FREE latency_list rows = { 0 };

	TRY(parse_order(options->sort ?: DEFAULT_SORT, &order));
	schedule->on_state = add_run;
	schedule->context = &job;

	struct error *error = profile_run(schedule->profile, &pass);

	schedule_finish(schedule);
	gather_rows(&job, options->per_thread, &rows);
	vec_free(&job.by_thread);
	vec_sort_with(&rows, compare_rows, &order);
	print_table(&rows, &text);
	return error ?: write(&text);
}
