#include "views/latency/latency.h"

#include "base/binary_heap.h"
#include "base/wildcard.h"
#include "views/latency/distribution.h"
#include "views/latency/explain.h"
#include "views/latency/span_text.h"
#include "views/latency/stack_text.h"

struct kind_summary {
	struct distribution all;
	struct map by_name;
	VEC(struct named_span) slowest; /* a heap, with the fastest of them first */
};

struct span_report {
	struct profile *profile;
	const struct span_report_options *options;
	struct span_reader *reader;
	struct kind_summary kinds[SPAN_KINDS];
	stacked_span_list listed; /* in the order of their numbers */
	struct interner stacks;
};

static const char *const titles[SPAN_KINDS] = {
	[SPAN_FUNCTION] = "Functions",
	[SPAN_SYSCALL] = "System calls",
	[SPAN_BLOCK] = "Disk requests, from issue to completion",
	[SPAN_WAKEUP] = "Wake-ups, until the thread has a CPU",
	[SPAN_IRQ] = "Interrupts",
	[SPAN_SOFTIRQ] = "Softirqs",
	[SPAN_WORKQUEUE] = "Work items",
};

static int compare_slowness(const void *left_span, const void *right_span)
{
	const struct named_span *left = left_span, *right = right_span;

	return COMPARE(span_duration(right), span_duration(left))
		       ?: COMPARE(left->start, right->start)
		       ?: COMPARE(left->tid, right->tid) ?: COMPARE(left->cpu, right->cpu);
}

static bool is_faster(struct named_span left, struct named_span right)
{
	return compare_slowness(&left, &right) > 0;
}

static bool is_chosen(const struct span_report *report, const struct named_span *span)
{
	const struct filter *filter = report->profile->filter;

	return filter_admits(filter, span->start, span->cpu) &&
	       filter_shows_thread(filter, span->pid, span->tid, span->thread_name) &&
	       (!report->options->name || wildcard_matches(report->options->name, span->name));
}

static void take_span(void *context, const struct named_span *span)
{
	struct span_report *report = context;
	struct kind_summary *kind = &report->kinds[span->kind];

	if (!is_chosen(report, span))
		return;

	struct distribution *named = map_get(&kind->by_name, (uintptr_t)span->name);

	if (!named) {
		map_put(&kind->by_name, (uintptr_t)span->name, named = NEW(struct distribution));
		named->name = span->name;
	}
	distribution_add(named, span_duration(span));
	distribution_add(&kind->all, span_duration(span));
	if (kind->slowest.count < report->options->slowest) {
		binary_heap_push(&kind->slowest, *span, is_faster);
	} else if (kind->slowest.count && is_faster(kind->slowest.items[0], *span)) {
		kind->slowest.items[0] = *span;
		binary_heap_sink(&kind->slowest, is_faster);
	}
}

static int compare_totals(const void *left_row, const void *right_row)
{
	const struct distribution *left = *(struct distribution *const *)left_row;
	const struct distribution *right = *(struct distribution *const *)right_row;

	return COMPARE(right->total, left->total) ?: strcmp(left->name, right->name);
}

static void print_table(struct kind_summary *kind, struct buffer *out)
{
	AUTO_FREE VEC(struct distribution *) rows = { 0 };

	map_for_each(slot, &kind->by_name)
		vec_push(&rows, slot->value);
	vec_sort(&rows, compare_totals);
	distribution_print_heading(out);
	vec_for_each(row, &rows)
		distribution_print_row(*row, out);

	struct distribution *whole = rows.count > 1 ? &kind->all : rows.items[0];

	kind->all.name = "(all)";
	if (rows.count > 1)
		distribution_print_row(whole, out);
	buffer_char(out, '\n');
	distribution_print_histogram(whole, out);
}

static void print_slowest(const struct span_report *report, enum span_kind kind, struct buffer *out)
{
	buffer_string(out, report->kinds[kind].slowest.count ? "\n" : "");
	vec_for_each(each, &report->listed) {
		if (each->span.kind != kind)
			continue;
		buffer_printf(out, "  #%-3zu ", (size_t)(each - report->listed.items) + 1);
		buffer_span(out, &each->span);
		if (each->stack && *each->stack)
			buffer_printf(out, "\n       %s%s", kind == SPAN_WAKEUP ? "woken in " : "",
				      each->stack);
		buffer_char(out, '\n');
	}
}

static struct error *print_kinds(struct span_report *report, struct buffer *out)
{
	struct profile *profile = report->profile;
	struct error *error = span_stacks_find(profile, report->reader, &report->listed,
					       report->options->max_stack, &report->stacks);

	if (error && !profile->recording->is_pipe)
		return error;
	warnings_add_error(profile->warnings, error_wrap(error, "stacks are left out"));
	for (enum span_kind kind = 0; kind < SPAN_KINDS; kind++) {
		bool has_spans = report->kinds[kind].by_name.count;

		if (!(span_reader_kinds(report->reader) & 1u << kind))
			continue;
		buffer_printf(out, "%s%s%s\n", out->size ? "\n" : "", titles[kind],
			      has_spans ? "" : ": none");
		if (has_spans)
			print_table(&report->kinds[kind], out);
		print_slowest(report, kind, out);
	}
	return NULL;
}

static struct error *print_report(struct span_report *report, struct buffer *out)
{
	const struct span_report_options *options = report->options;

	TRY(span_reader_new(report->profile, options->kinds, take_span, report, &report->reader));
	if (!span_reader_kinds(report->reader))
		return error_new("%s: has no events %s; record with 'afar latency record'",
				 report->profile->recording->path,
				 options->kinds == ALL_SPAN_KINDS ? "that start and end anything"
								  : "of the chosen kinds");
	TRY(span_reader_run(report->reader));
	array_for_each(kind, report->kinds, SPAN_KINDS) {
		vec_sort(&kind->slowest, compare_slowness);
		vec_for_each(span, &kind->slowest)
			vec_push(&report->listed, (struct stacked_span){ *span });
	}
	if (!options->explained)
		return print_kinds(report, out);
	if (options->explained > report->listed.count)
		return error_new("--explain %u: with these options the report lists %zu spans",
				 options->explained, report->listed.count);
	return explain_span(report->profile, &report->listed.items[options->explained - 1].span,
			    options->max_stack, out);
}

struct error *latency_print(struct profile *profile, const struct span_report_options *options,
			    text_writer *write)
{
	struct span_report report = { profile, options };
	CLEANUP(buffer_free) struct buffer out = { 0 };
	struct error *error = print_report(&report, &out) ?: write(&out);

	array_for_each(kind, report.kinds, SPAN_KINDS) {
		map_for_each(slot, &kind->by_name) {
			vec_free(&((struct distribution *)slot->value)->durations);
			free(slot->value);
		}
		map_free(&kind->by_name);
		vec_free(&kind->all.durations);
		vec_free(&kind->slowest);
	}
	vec_free(&report.listed);
	interner_free(&report.stacks);
	span_reader_free(&report.reader);
	return error;
}
