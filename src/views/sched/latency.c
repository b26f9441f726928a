/* `afar sched latency`: how long each task waited for a CPU. */
#include "text/time_text.h"
#include "views/sched/sched.h"

#define NAME_WIDTH 24
#define RULE_WIDTH 138
#define TOTAL_RULE_WIDTH 54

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
	CLEANUP(buffer_free) struct buffer text = { 0 };
	AUTO_FREE latency_list rows = { 0 };
	struct error *error = latency_measure(schedule, options, &rows);

	print_table(&rows, &text);
	return error ?: write(&text);
}
