#include "views/kvm/exit_table.h"

#include "stacks/weight.h"

#define NAME_WIDTH 20

u32 exit_table_row(struct exit_table *table, struct bytes name)
{
	u32 id = interner_add(&table->names, name.data, name.size);

	vec_slot(&table->rows, id)->name = (const char *)table->names.keys.items[id].data;
	return id;
}

static double rank_of(const struct exit_row *row, enum exit_order order)
{
	switch (order) {
	case EXITS_BY_COUNT:
		return (double)row->count;
	case EXITS_BY_TOTAL_TIME:
		return (double)row->times.total;
	case EXITS_BY_LONGEST:
		return (double)row->times.longest;
	case EXITS_BY_SHORTEST:
		return (double)row->times.shortest;
	case EXITS_BY_MEAN:
		return durations_mean(&row->times);
	case EXITS_BY_NAME:
		break;
	}
	return 0;
}

static int compare_rows(const void *left_row, const void *right_row, void *context)
{
	const struct exit_row *left = left_row, *right = right_row;
	const enum exit_order *order = context;
	double left_rank = rank_of(left, *order), right_rank = rank_of(right, *order);

	return COMPARE(right_rank, left_rank) ?: strcmp(left->name, right->name);
}

static double microseconds(double nanoseconds)
{
	return nanoseconds / 1000;
}

static void print_heading(const struct exit_options *options, int width, struct buffer *out)
{
	static const char *const titles[] = { [EXITS_BY_REASON] = "VM-EXIT",
					      [EXITS_BY_MMIO] = "MMIO Access",
					      [EXITS_BY_PORT] = "IO Port Access" };

	buffer_printf(out, "\n\nAnalyze events for %s%s, ", options->pids ? "pid(s) " : "all VMs",
		      options->pids ?: "");
	if (options->has_vcpu)
		buffer_printf(out, "VCPU %" PRIu32 ":\n\n", options->vcpu);
	else
		buffer_string(out, "all VCPUs:\n\n");
	buffer_printf(out, "%*s %10s %9s %9s %11s %11s %16s\n\n", width, titles[options->kind],
		      "Samples", "Samples%", "Time%", "Min Time", "Max Time", "Avg time");
}

static void print_row(const struct exit_row *row, const struct exit_row *sum, int width,
		      struct buffer *out)
{
	buffer_name(out, row->name, width);
	buffer_printf(out, " %10" PRIu64 " %8.2f%% ", row->count,
		      percent_of(row->count, sum->count));
	if (!row->times.count) {
		buffer_printf(out, "%9s %11s %11s %11s\n", "-", "-", "-", "-");
		return;
	}
	buffer_printf(
		out, "%8.2f%% %9.2fus %9.2fus %9.2fus ( +-%7.2f%% )\n",
		percent_of(row->times.total, sum->times.total),
		microseconds((double)row->times.shortest), microseconds((double)row->times.longest),
		microseconds(durations_mean(&row->times)), durations_relative_error(&row->times));
}

void exit_table_print(const struct exit_table *table, const struct exit_options *options,
		      struct buffer *out)
{
	AUTO_FREE VEC(struct exit_row) rows = { 0 };
	enum exit_order order = options->order;
	struct exit_row sum = { 0 };
	int width = NAME_WIDTH;

	vec_for_each(row, &table->rows) {
		if (!row->count && !row->times.count)
			continue;
		vec_push(&rows, *row);
		width = MAX(width, (int)strlen(row->name));
		sum.count += row->count;
		sum.times.count += row->times.count;
		sum.times.total += row->times.total;
	}
	vec_sort_with(&rows, compare_rows, &order);
	print_heading(options, width, out);
	vec_for_each(row, &rows)
		print_row(row, &sum, width, out);
	buffer_printf(out, "\nTotal Samples:%" PRIu64 ", Total events handled time:%.2fus.\n",
		      sum.count, microseconds((double)sum.times.total));
	if (sum.times.count < sum.count)
		buffer_printf(out, "The time of %" PRIu64 " of them is unknown.\n",
			      sum.count - sum.times.count);
	buffer_char(out, '\n');
}

void exit_table_clear(struct exit_table *table)
{
	vec_for_each(row, &table->rows)
		*row = (struct exit_row){ row->name };
}

void exit_table_free(struct exit_table *table)
{
	interner_free(&table->names);
	vec_free(&table->rows);
}
