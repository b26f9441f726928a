#include "views/lock/lock.h"

#include "text/time_text.h"

#define COUNT_WIDTH 10
#define TIME_WIDTH 13
#define STACKS_SHOWN 3

struct lock_printer {
	const struct contention_options *options;
	const struct contention_style *style;
	struct buffer *out;
};

static void print_totals(const struct wait_totals *totals, struct buffer *out)
{
	buffer_unsigned(out, totals->count, COUNT_WIDTH);
	buffer_duration(out, totals->time, 2, TIME_WIDTH);
	buffer_duration(out, totals->longest, 2, TIME_WIDTH);
	buffer_duration(out, mean_wait(totals), 2, TIME_WIDTH);
}

static void print_stacks(const struct lock_printer *printer, const stack_waits_list *stacks,
			 const char *role)
{
	size_t shown = printer->style->verbose ? stacks->count : MIN(stacks->count, STACKS_SHOWN);
	struct buffer *out = printer->out;

	for (size_t i = 0; i < shown; i++) {
		print_totals(&stacks->items[i].totals, out);
		buffer_printf(out, " %12s     ", role);
		buffer_name(out, stacks->items[i].stack, 0);
		buffer_char(out, '\n');
	}
	if (shown < stacks->count)
		buffer_printf(out, "%*s     and %zu more stacks; see -v\n",
			      COUNT_WIDTH + 4 * TIME_WIDTH, role, stacks->count - shown);
}

static void print_identity(const struct lock_printer *printer, const struct lock_identity *identity)
{
	struct buffer *out = printer->out;
	bool is_in_kernel = identity->section == SECTION_KERNEL_LOCKS;

	if (printer->options->by_thread)
		buffer_printf(out, " %12d   ", identity->id);
	else
		buffer_printf(out, " %12s   ", identity->type);
	if (identity->name)
		buffer_name(out, identity->name, 0);
	else
		buffer_printf(out, is_in_kernel ? "%016" PRIx64 : "%#" PRIx64, identity->address);
	if (!is_in_kernel && !printer->options->by_thread)
		buffer_printf(out, " (pid %d)", identity->id);
}

static void print_row(const struct lock_printer *printer, const struct lock_row *row)
{
	struct buffer *out = printer->out;

	print_totals(&row->totals, out);
	print_identity(printer, &row->identity);
	if (row->unfinished)
		buffer_printf(out, ", %" PRIu64 " still waiting at the end", row->unfinished);
	buffer_char(out, '\n');
	if (row->identity.section == SECTION_KERNEL_LOCKS && !printer->style->verbose)
		return;
	print_stacks(printer, &row->waiters, "waiter");
	print_stacks(printer, &row->wakers, "woken by");
	buffer_char(out, '\n');
}

static void print_titles(const struct lock_printer *printer, enum lock_section section)
{
	static const char *const titles[SECTION_COUNT] = {
		"User locks (a waiter is woken by the holder, as it unlocks)",
		"Condition variables, joins and other waits",
		"Kernel locks",
	};
	const struct contention_options *options = printer->options;
	const char *last = options->by_thread               ? "comm"
			   : section == SECTION_USER_LOCKS  ? "lock"
			   : section == SECTION_OTHER_WAITS ? "waited for"
			   : options->by_address            ? "address"
							    : "caller";

	buffer_printf(printer->out,
		      "# %s\n%*s   total wait     max wait     avg wait %12s   %s\n\n",
		      titles[section], COUNT_WIDTH,
		      section == SECTION_OTHER_WAITS ? "waits" : "contended",
		      options->by_thread ? "pid" : "type", last);
}

void contention_print(const struct lock_table *table, const struct contention_options *options,
		      const struct contention_style *style, struct buffer *out)
{
	const struct lock_printer printer = { options, style, out };
	u32 section = SECTION_COUNT;
	size_t shown = 0;

	vec_for_each(row, &table->rows) {
		if (row->identity.section != section) {
			section = row->identity.section;
			shown = 0;
			print_titles(&printer, section);
		}
		if (!style->entries || shown++ < style->entries)
			print_row(&printer, row);
	}
	if (!table->rows.count)
		buffer_string(out, "# No thread waited for a lock\n");
}
