#include "views/latency/stack_text.h"

#include "base/names.h"
#include "base/sort.h"

struct awaited_stack {
	u64 time;
	struct stacked_span *owner;
};

struct stack_search {
	const struct span_reader *reader;
	VEC(struct awaited_stack) awaited; /* by time */
	unsigned depth;
	struct interner *texts;
};

/* These start every stack of their event, and so tell nothing. */
static bool is_bookkeeping(const struct location *location)
{
	return location->symbol &&
	       (starts_with_any(location->symbol->name, NAMES("perf_trace_", "__traceiter_")) ||
		is_among(location->symbol->name, NAMES("schedule", "__schedule")));
}

static void add_frame(const struct frame *frame, struct buffer *out)
{
	const struct location *location = frame->location;

	buffer_string(out, out->size ? " <- " : "");
	buffer_name(out, location->symbol ? location->symbol->name : "[unknown]", 0);
}

const char *stack_text(const struct sample *sample, unsigned depth, struct interner *texts)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	/* Where a call returns, the kernel's frames are the same for all. */
	const bool has_left_kernel = !strcmp(sample->event->name, "raw_syscalls:sys_exit");
	unsigned counts[2] = { 0 }; /* of the program's frames, and the kernel's */

	array_for_each(frame, sample->frames, sample->frame_count) {
		const struct dso *dso = frame->location->dso;
		bool is_kernel = dso && dso_is_in_kernel(dso);

		if (is_kernel && (has_left_kernel || is_bookkeeping(frame->location)))
			continue;
		if (counts[is_kernel] < depth)
			add_frame(frame, &text);
		else if (counts[is_kernel] == depth && depth)
			buffer_string(&text, " <- ...");
		counts[is_kernel]++;
	}
	return interner_string(texts, buffer_text(&text));
}

bool has_stacks(const struct profile *profile)
{
	vec_for_each(event, &profile->recording->events)
		if ((*event)->attr.sample_type & SAMPLE_CALLCHAIN)
			return true;
	return false;
}

/* Two events can have one time. That of a wake-up happens in the waker. */
static bool belongs_to(const struct stack_search *search, const struct sample *sample,
		       const struct named_span *span)
{
	return span_reader_pairs(search->reader, sample->event, span->kind) &&
	       (span->kind == SPAN_WAKEUP ||
		(sample->tid == span->tid && (span->tid || sample->cpu == span->cpu)));
}

static struct error *search_batch(void *context, struct batch *batch)
{
	struct stack_search *search = context;

	array_for_each(sample, batch->samples, batch->count) {
		if (sample->record.type != RECORD_SAMPLE ||
		    !(sample->event->attr.sample_type & SAMPLE_CALLCHAIN))
			continue;
		for (size_t i = vec_count_keys_up_to(&search->awaited, sample->time);
		     i-- && search->awaited.items[i].time == sample->time;) {
			struct stacked_span *owner = search->awaited.items[i].owner;

			if (!owner->stack && belongs_to(search, sample, &owner->span))
				owner->stack = stack_text(sample, search->depth, search->texts);
		}
	}
	return NULL;
}

struct error *span_stacks_find(struct profile *profile, const struct span_reader *reader,
			       stacked_span_list *spans, unsigned depth, struct interner *texts)
{
	struct stack_search search = { reader, .depth = depth, .texts = texts };
	const struct pass pass = { STACK_NEEDS, .work = search_batch, .sequential = true,
				   .context = &search };

	if (!spans->count || !depth || !has_stacks(profile))
		return NULL;
	vec_for_each(each, spans)
		vec_push(&search.awaited,
			 (struct awaited_stack){ each->span.kind == SPAN_SYSCALL ? each->span.end
										 : each->span.start,
						 each });
	vec_sort_by_key(&search.awaited);

	struct error *error = profile_run(profile, &pass);

	vec_free(&search.awaited);
	return error;
}
