/* `kwork timehist`: a line for each run, in the order of their ends. */
#include "base/text.h"
#include "text/time_text.h"
#include "views/kwork/works.h"
#include "views/latency/stack_text.h"

#define PIECE_SIZE (64 * KIB)
#define TIME_WIDTH 17

static const char heading[] = " Runtime start      Runtime end        Cpu     Kwork name           "
			      "           Runtime     Delaytime \n"
			      "                                               (TYPE)NAME:NUM       "
			      "           (msec)      (msec)    \n"
			      " -----------------  -----------------  ------  "
			      "------------------------------  ----------  ----------\n";

static void take_work(void *context, const struct named_span *work)
{
	vec_push((stacked_span_list *)context, (struct stacked_span){ *work });
}

static int compare_ends(const void *left_run, const void *right_run)
{
	const struct named_span *left = left_run, *right = right_run;

	return COMPARE(left->end, right->end) ?: COMPARE(right->start, left->start)
		?: COMPARE(left->cpu, right->cpu) ?: COMPARE(left->kind, right->kind);
}

static void print_run(const struct stacked_span *run, struct buffer *out)
{
	const struct named_span *work = &run->span;

	buffer_char(out, ' ');
	buffer_seconds(out, work->start, TIME_WIDTH);
	buffer_string(out, "  ");
	buffer_seconds(out, work->end, TIME_WIDTH);
	buffer_printf(out, "  [%04u]  ", work->cpu);
	work_print_name(work, out);
	buffer_printf(out, "  %10.3f ", in_milliseconds(span_duration(work)));
	if (work->queued)
		buffer_printf(out, " %10.3f ", in_milliseconds(work->start - work->queued));
	else
		buffer_repeat(out, ' ', 12);
	if (is_known(run->stack))
		buffer_printf(out, " %s", run->stack);
	buffer_char(out, '\n');
}

struct error *kwork_print_timehist(struct profile *profile, const struct kwork_options *options,
				   text_writer *write)
{
	CLEANUP(span_reader_free) struct span_reader *reader = NULL;
	CLEANUP(interner_free) struct interner stacks = { 0 };
	CLEANUP(buffer_free) struct buffer out = { 0 };
	AUTO_FREE stacked_span_list runs = { 0 };

	if (options->call_graph && !has_stacks(profile))
		warnings_add(profile->warnings, "%s: has no stacks; record with -g",
			     profile->recording->path);
	TRY(works_read(profile, options, take_work, &runs, &reader));
	vec_sort(&runs, compare_ends);
	if (options->call_graph)
		TRY(span_stacks_find(profile, reader, &runs, options->max_stack, &stacks));
	buffer_string(&out, heading);
	vec_for_each(run, &runs) {
		print_run(run, &out);
		if (out.size >= PIECE_SIZE)
			TRY(write(&out));
	}
	return write(&out);
}
