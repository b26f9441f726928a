#include "views/kwork/works.h"

struct work_choice {
	const struct filter *filter;
	const char *name;
	span_taker *take;
	void *context;
};

static void take_if_chosen(void *context, const struct named_span *work)
{
	const struct work_choice *choice = context;

	if (filter_admits(choice->filter, work->start, work->cpu) &&
	    filter_admits(choice->filter, work->end, work->cpu) &&
	    (!choice->name || !strcmp(choice->name, work->name)))
		choice->take(choice->context, work);
}

struct error *works_read(struct profile *profile, const struct kwork_options *options,
			 span_taker *take, void *context, struct span_reader **reader)
{
	struct work_choice choice = { profile->filter, options->name, take, context };

	TRY(span_reader_new(profile, options->kinds, take_if_chosen, &choice, reader));
	if (!span_reader_kinds(*reader))
		return error_new(
			"%s: has no events of such kernel work; record with 'afar kwork record'",
			profile->recording->path);
	return span_reader_run(*reader);
}

void work_print_name(const struct named_span *work, struct buffer *out)
{
	size_t start = out->size;

	if (work->kind != SPAN_IRQ)
		buffer_string(out, work->kind == SPAN_SOFTIRQ ? "(s)" : "(w)");
	buffer_name(out, work->name, 0);
	if (work->kind != SPAN_WORKQUEUE)
		buffer_printf(out, ":%" PRIu64, work->number);
	buffer_pad(out, start, -WORK_NAME_WIDTH);
}
