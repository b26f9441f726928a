#include "views/sched/totals.h"

#include <math.h>

#include "base/names.h"
#include "base/text.h"

#define DEFAULT_SORT "avg,max,switch,runtime"

void run_totals_add(struct run_totals *totals, const struct arrival *arrival, u64 run_time)
{
	totals->shortest = totals->count++ ? MIN(totals->shortest, run_time) : run_time;
	totals->longest = MAX(totals->longest, run_time);
	totals->time += run_time;
	totals->squares += (double)run_time * (double)run_time;
	totals->delay += arrival->delay;
	if (arrival->waited_in == 'R')
		totals->preempted += arrival->wait;
	else if (arrival->waited_in == 'D')
		totals->io_wait += arrival->wait;
	else
		totals->sleep += arrival->wait;
}

double run_totals_spread(const struct run_totals *totals)
{
	if (totals->count < 2 || !totals->time)
		return 0;

	double count = (double)totals->count, mean = (double)totals->time / count;
	double variance = (totals->squares - count * mean * mean) / (count - 1);

	return variance > 0 ? 100 * sqrt(variance / count) / mean : 0;
}

enum latency_key {
	BY_MEAN,
	BY_LONGEST,
	BY_COUNT,
	BY_RUN_TIME,
	BY_TID,
	LATENCY_KEY_COUNT
};

struct latency_order {
	enum latency_key keys[LATENCY_KEY_COUNT];
	size_t count;
};

static struct error *add_key(struct latency_order *order, const char *word)
{
	int key = name_index(word, NAMES("avg", "max", "switch", "runtime", "pid"));

	if (key < 0)
		return error_new("--sort: '%s' is none of avg, max, switch, runtime and pid", word);
	for (size_t i = 0; i < order->count; i++) {
		if (order->keys[i] == (enum latency_key)key)
			return NULL;
	}
	order->keys[order->count++] = key;
	return NULL;
}

static struct error *parse_order(const char *text, struct latency_order *order)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list words = { 0 };

	text_split(text, ',', &arena, &words);
	vec_for_each(word, &words)
		TRY(add_key(order, *word));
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
	const struct latency_order *order = context;
	const struct latency_row *a = left, *b = right;

	for (size_t i = 0; i < order->count; i++) {
		u64 first = value_of(a, order->keys[i]), second = value_of(b, order->keys[i]);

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

struct error *latency_measure(struct schedule *schedule, const struct latency_options *options,
			      latency_list *rows)
{
	const struct filter_options *filter = &schedule->profile->options.filter;
	struct latency_job job = { schedule, schedule->profile->filter,
				   filter->time || filter->cpus };
	struct pass pass = { .needs = SCHEDULE_NEEDS, .follow = measure_batch, .context = &job };
	struct latency_order order = { 0 };

	TRY(parse_order(options->sort ?: DEFAULT_SORT, &order));
	schedule->on_state = add_run;
	schedule->context = &job;

	struct error *error = profile_run(schedule->profile, &pass);

	schedule_finish(schedule);
	gather_rows(&job, options->per_thread, rows);
	vec_sort_with(rows, compare_rows, &order);
	vec_free(&job.by_thread);
	return error;
}
