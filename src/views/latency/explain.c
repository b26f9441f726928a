#include "views/latency/explain.h"

#include "base/text.h"
#include "text/time_text.h"
#include "views/latency/breakdown.h"
#include "views/latency/span_text.h"

#define MOST_CAUSES 5
#define AMOUNT_WIDTH 14

static const char *const use_names[TIME_USES] = { "Running", "Waiting for a CPU", "Sleeping",
						  "In interrupts" };

static int compare_causes(const void *left_cause, const void *right_cause)
{
	const struct time_cause *left = left_cause, *right = right_cause;

	return COMPARE(right->time, left->time) ?: COMPARE(right->count, left->count)
		?: strcmp(left->text, right->text) ?: strcmp(left->stack ?: "", right->stack ?: "")
		?: strcmp(left->waker_stack ?: "", right->waker_stack ?: "");
}

static void print_stack(const char *label, const char *stack, struct buffer *out)
{
	if (is_known(stack))
		buffer_printf(out, "%*s  %s %s\n", AMOUNT_WIDTH, "", label, stack);
}

static void print_cause(enum time_use use, const struct time_cause *cause, struct buffer *out)
{
	if (use == USE_RUNNING)
		buffer_printf(out, "%*" PRIu64 " sample%c", AMOUNT_WIDTH - 8, cause->count,
			      cause->count == 1 ? ' ' : 's');
	else
		buffer_duration(out, cause->time, 3, AMOUNT_WIDTH);
	buffer_printf(out, "  %s", cause->text);
	if (use != USE_RUNNING && cause->count > 1)
		buffer_printf(out, " (%" PRIu64 " times)", cause->count);
	buffer_char(out, '\n');
	print_stack("slept in", cause->stack, out);
	print_stack("woken in", cause->waker_stack, out);
}

static void print_use(struct breakdown *breakdown, enum time_use use, u64 whole, struct buffer *out)
{
	cause_list *causes = &breakdown->causes[use];

	buffer_printf(out, "\n%-18s", use_names[use]);
	if (use == USE_INTERRUPTS && !breakdown->has_interrupt_events) {
		buffer_string(out, "not recorded, and so counted as running\n");
		return;
	}
	buffer_duration(out, breakdown->times[use], 3, 12);
	buffer_printf(out, " %6.1f%%\n",
		      whole ? 100.0 * (double)breakdown->times[use] / (double)whole : 0);
	vec_sort(causes, compare_causes);
	array_for_each(cause, causes->items, MIN(causes->count, (size_t)MOST_CAUSES))
		print_cause(use, cause, out);
	if (causes->count > MOST_CAUSES)
		buffer_printf(out, "%*s  and %zu more\n", AMOUNT_WIDTH, "",
			      causes->count - MOST_CAUSES);
	if (use == USE_WAITING && breakdown->times[use] && breakdown->has_only_some_tasks)
		buffer_printf(out,
			      "%*s  (an unrecorded thread also stands for those after it; -a tells "
			      "all)\n",
			      AMOUNT_WIDTH, "");
}

struct error *explain_span(struct profile *profile, const struct named_span *span,
			   unsigned max_stack, struct buffer *out)
{
	CLEANUP(breakdown_free) struct breakdown breakdown = { 0 };

	if (span->kind == SPAN_BLOCK && !span->tid)
		return error_new(
			"that request was issued by an interrupt, so no thread can be followed");
	TRY(breakdown_read(&breakdown, profile, span, max_stack));
	buffer_span(out, span);
	buffer_char(out, '\n');
	for (enum time_use use = 0; use < TIME_USES; use++)
		print_use(&breakdown, use, span_duration(span), out);
	return NULL;
}
