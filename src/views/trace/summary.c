#include "views/trace/summary.h"

#include "profile/durations.h"
#include "stacks/weight.h"

#define HEADING                                                                                  \
	"\n   syscall            calls  errors  total       min       avg       max       "      \
	"stddev\n"                                                                               \
	"                                     (msec)    (msec)    (msec)    (msec)        (%)\n" \
	"   --------------- --------  ------ -------- --------- --------- ---------     ------\n"

struct error_count {
	u32 error;
	u64 count;
};

struct call_row {
	const struct syscall_type *type;
	u64 calls, errors;
	struct durations durations;
	VEC(struct error_count) by_error;
};

struct thread_summary {
	const char *name;
	s32 tid;
	u32 index;
	u64 events, runtime, faults[2];
	struct map rows_by_type;
	VEC(struct call_row *) rows;
};

static struct thread_summary *thread_of(struct call_summary *summary, const struct trace_line *line)
{
	u32 index = summary->options->one_summary ? 0 : line->thread_index;
	struct thread_summary **thread = vec_slot(&summary->threads, index);

	if (!*thread)
		*thread = NEW(struct thread_summary);
	(*thread)->index = index;
	(*thread)->tid = line->tid;
	return *thread;
}

/* A name can have two types, in a thread that becomes a 32-bit one, and in the total. */
static struct call_row *add_row(struct thread_summary *thread, const struct syscall_type *type)
{
	struct call_row *row = NULL;

	vec_for_each(known, &thread->rows)
		if (!strcmp((*known)->type->name, type->name))
			row = *known;
	if (!row) {
		row = NEW(struct call_row);
		row->type = type;
		vec_push(&thread->rows, row);
	}
	map_put(&thread->rows_by_type, type->index, row);
	return row;
}

static void count_error(struct call_row *row, u32 error)
{
	row->errors++;
	vec_for_each(known, &row->by_error) {
		if (known->error == error) {
			known->count++;
			return;
		}
	}
	vec_push(&row->by_error, (struct error_count){ error, 1 });
}

void call_summary_add(struct call_summary *summary, const struct trace_line *line)
{
	struct thread_summary *thread = thread_of(summary, line);

	thread->name = line->thread_name;
	thread->events += line->kind == LINE_CALL ? 2 : 1;
	if (line->kind == LINE_FAULT)
		thread->faults[line->result == FAULTS_MINOR]++;
	if (line->kind != LINE_CALL && line->kind != LINE_RETURN && line->kind != LINE_CONTINUED)
		return;

	struct call_row *row =
		map_get(&thread->rows_by_type, line->type->index) ?: add_row(thread, line->type);

	row->calls++;
	if (syscall_result_is_error(line->result))
		count_error(row, (u32)-line->result);
	if (line->is_timed)
		durations_add(&row->durations, line->end - line->time);
}

void call_summary_add_runtime(struct call_summary *summary, const struct trace_line *line,
			      u64 nanoseconds)
{
	struct thread_summary *thread = thread_of(summary, line);

	thread->name = thread->name ?: line->thread_name;
	thread->runtime += nanoseconds;
}

static double milliseconds(double nanoseconds)
{
	return nanoseconds / 1e6;
}

static int compare_rows(const void *left_row, const void *right_row)
{
	const struct call_row *left = *(const struct call_row *const *)left_row;
	const struct call_row *right = *(const struct call_row *const *)right_row;

	return COMPARE(right->durations.total, left->durations.total)
		       ?: strcmp(left->type->name, right->type->name);
}

static int compare_errors(const void *left, const void *right)
{
	return COMPARE(((const struct error_count *)left)->error,
		       ((const struct error_count *)right)->error);
}

static void print_row(const struct trace_options *options, struct call_row *row, struct buffer *out)
{
	const struct durations *times = &row->durations;

	buffer_printf(out, "   %-15s %8" PRIu64 " %6" PRIu64, row->type->name, row->calls,
		      row->errors);
	if (times->count)
		buffer_printf(
			out, " %9.3f %9.3f %9.3f %9.3f %9.2f%%\n",
			milliseconds((double)times->total), milliseconds((double)times->shortest),
			milliseconds(durations_mean(times)), milliseconds((double)times->longest),
			durations_relative_error(times));
	else
		buffer_printf(out, " %9s %9s %9s %9s %10s\n", "-", "-", "-", "-", "-");
	if (!options->by_error)
		return;
	vec_sort(&row->by_error, compare_errors);
	vec_for_each(known, &row->by_error) {
		buffer_string(out, "\t\t\t\t");
		syscall_print_error(row->type, known->error, out);
		buffer_printf(out, ": %" PRIu64 "\n", known->count);
	}
}

static void print_title(const struct trace_options *options, const struct thread_summary *thread,
			u64 all_events, struct buffer *out)
{
	if (options->one_summary) {
		buffer_printf(out, " total, %" PRIu64 " events", thread->events);
	} else {
		buffer_char(out, ' ');
		if (thread->name)
			buffer_name(out, thread->name, 0);
		else
			buffer_printf(out, ":%d", thread->tid);
		buffer_printf(out, " (%d), %" PRIu64 " events, %.1f%%", thread->tid, thread->events,
			      percent_of(thread->events, all_events));
	}
	for (size_t i = 0; i < ARRAY_SIZE(thread->faults); i++)
		if (thread->faults[i])
			buffer_printf(out, ", %" PRIu64 " %sfaults", thread->faults[i],
				      i ? "min" : "maj");
	if (options->runtimes)
		buffer_printf(out, ", %.3f msec", milliseconds((double)thread->runtime));
	buffer_char(out, '\n');
}

static void print_rows(const struct trace_options *options, struct thread_summary *thread,
		       struct buffer *out)
{
	u64 untimed = 0;

	vec_sort(&thread->rows, compare_rows);
	if (thread->rows.count)
		buffer_string(out, HEADING);
	for (size_t i = 0; i < MIN(thread->rows.count, options->most_rows ?: SIZE_MAX); i++) {
		struct call_row *row = thread->rows.items[i];

		print_row(options, row, out);
		untimed += row->durations.count ? row->calls - row->durations.count : 0;
	}
	if (untimed)
		buffer_printf(out, "\n   The times leave out %" PRIu64 " of these calls.\n",
			      untimed);
	buffer_string(out, "\n\n");
}

/* As in perf, the busiest comes last, where a terminal still shows it. */
static int compare_threads(const void *left_thread, const void *right_thread)
{
	const struct thread_summary *left = *(const struct thread_summary *const *)left_thread;
	const struct thread_summary *right = *(const struct thread_summary *const *)right_thread;

	return COMPARE(left->events, right->events) ?: COMPARE(left->index, right->index);
}

void call_summary_print(const struct call_summary *summary, struct buffer *out)
{
	AUTO_FREE VEC(struct thread_summary *) threads = { 0 };
	u64 all_events = 0;

	vec_for_each(thread, &summary->threads) {
		if (!*thread)
			continue;
		vec_push(&threads, *thread);
		all_events += (*thread)->events;
	}
	vec_sort(&threads, compare_threads);
	buffer_string(out, "\n Summary of events:\n\n");
	vec_for_each(thread, &threads) {
		print_title(summary->options, *thread, all_events, out);
		print_rows(summary->options, *thread, out);
	}
}

void call_summary_free(struct call_summary *summary)
{
	vec_for_each(thread, &summary->threads) {
		if (!*thread)
			continue;
		vec_for_each(row, &(*thread)->rows) {
			vec_free(&(*row)->by_error);
			free(*row);
		}
		vec_free(&(*thread)->rows);
		map_free(&(*thread)->rows_by_type);
		free(*thread);
	}
	vec_free(&summary->threads);
}
