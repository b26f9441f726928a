/* The table that ends `sched timehist -s`. */
#include <math.h>

#include "base/sort.h"
#include "text/time_text.h"
#include "views/sched/sched.h"

#define NAME_WIDTH 30
#define RULE_WIDTH 117

struct summary_row {
	u64 tid;
	struct sched_thread *thread;
	const struct run_totals *totals;
};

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

/* The standard error of the mean run, in percent of it: what perf calls stddev. */
static double run_totals_spread(const struct run_totals *totals)
{
	if (totals->count < 2 || !totals->time)
		return 0;

	double count = (double)totals->count, mean = (double)totals->time / count;
	double variance = (totals->squares - count * mean * mean) / (count - 1);

	return variance > 0 ? 100 * sqrt(variance / count) / mean : 0;
}

static void print_titles(bool by_state, struct buffer *out)
{
	buffer_printf(out, "\n%s summary\n%*s  parent   sched-in     run-time%s\n",
		      by_state ? "Wait-time" : "Runtime", NAME_WIDTH, "comm",
		      by_state ? "      sleep      iowait     preempt       delay"
			       : "    min-run     avg-run     max-run  stddev  migrations");
	buffer_printf(out,
		      "%*s            (count)       (msec)     (msec)      (msec)      (msec)%s\n",
		      NAME_WIDTH, "", by_state ? "       (msec)" : "       %");
	buffer_repeat(out, '-', RULE_WIDTH);
	buffer_char(out, '\n');
}

static void print_thread(const struct summary_row *listed, const char *label, bool by_state,
			 struct buffer *out)
{
	const struct run_totals *totals = listed->totals;

	buffer_printf(out, "%*s   %5d  %9" PRIu64, NAME_WIDTH, label, listed->thread->parent,
		      totals->count);
	buffer_milliseconds(out, totals->time, 13);
	buffer_milliseconds(out, by_state ? totals->sleep : totals->shortest, 11);
	buffer_milliseconds(out, by_state ? totals->io_wait : totals->time / totals->count, 12);
	buffer_milliseconds(out, by_state ? totals->preempted : totals->longest, 12);
	if (by_state) {
		buffer_milliseconds(out, totals->delay, 12);
		buffer_string(out, " \n");
	} else {
		buffer_printf(out, " %7.2f   %5" PRIu64 "\n", run_totals_spread(totals),
			      totals->migrations);
	}
}

static void print_idle(const struct timehist_summary *summary, const struct schedule *schedule,
		       u64 span, struct buffer *out)
{
	buffer_string(out, "\nIdle stats:\n");
	for (u32 number = 0; number < schedule->cpus.count; number++) {
		const struct sched_cpu *cpu = &schedule->cpus.items[number];
		u64 idle = cpu->idle && cpu->idle->index < summary->by_thread.count
				   ? summary->by_thread.items[cpu->idle->index].time
				   : 0;

		if (!filter_admits(schedule->profile->filter, 0, number))
			continue;
		buffer_printf(out, "    CPU %2" PRIu32, number);
		if (!cpu->last_event) {
			buffer_string(out, " has no events\n");
			continue;
		}
		if (schedule->is_partial && !(cpu->idle && cpu->idle->was_sampled)) {
			buffer_string(out, " idle time was not recorded\n");
			continue;
		}
		buffer_string(out, " idle for ");
		buffer_milliseconds(out, idle, 10);
		buffer_printf(out, "  msec  (%6.2f%%)\n",
			      span ? 100 * (double)idle / (double)span : 0);
	}
}

void timehist_summary_print(const struct timehist_summary *summary, struct schedule *schedule,
			    bool by_state, struct buffer *out)
{
	AUTO_FREE VEC(struct summary_row) threads = { 0 };
	u64 span = summary->last_time - MIN(summary->first_time, summary->last_time);
	u64 switches = 0, run_time = 0;

	for (size_t i = 0; i < summary->by_thread.count; i++) {
		struct sched_thread *thread = schedule->threads.all.items[i];
		const struct run_totals *totals = &summary->by_thread.items[i];

		if (thread->tid && totals->count)
			vec_push(&threads,
				 (struct summary_row){ (u32)thread->tid, thread, totals });
	}
	vec_sort_by_key(&threads);
	print_titles(by_state, out);
	vec_for_each(listed, &threads) {
		print_thread(listed, sched_thread_label(&schedule->threads, listed->thread),
			     by_state, out);
		switches += listed->totals->count;
		run_time += listed->totals->time;
	}
	print_idle(summary, schedule, span, out);
	buffer_printf(out,
		      "\n    Total number of unique tasks: %zu\n"
		      "Total number of context switches: %" PRIu64 "\n"
		      "           Total run time (msec): ",
		      threads.count, switches);
	buffer_milliseconds(out, run_time, 6);
	buffer_string(out, " \n    Total scheduling time (msec): ");
	buffer_milliseconds(out, span, 6);
	buffer_printf(out, "  (x %zu)\n", schedule->cpus.count);
}
