#include "views/trace/trace.h"

#include "views/trace/event_roles.h"
#include "views/trace/line_queue.h"
#include "views/trace/listing.h"
#include "views/trace/sample_text.h"
#include "views/trace/summary.h"

#define LINES_IN_A_PIECE 1024
#define PREFETCH_DISTANCE ((size_t)8)

/* Of a thread's present call. */
struct entry_state {
	u64 cancellations; /* of the spans, when it was entered */
	bool is_shown;
};

struct trace_view {
	const struct trace_options *options;
	struct profile *profile;
	trace_writer *write;
	void *write_context;

	struct syscall_tracker *tracker;
	struct event_roles roles;
	VEC(u8) verdicts; /* by a type's index: 0 if it is new, else 1 plus whether it is chosen */
	VEC(struct entry_state) entries; /* by a thread's index */
	bool is_switched_off, judges_samples, must_flush;

	struct line_queue queue;
	struct buffer tail;
	struct buffer *spare_texts; /* by worker */
	struct call_summary summary;
	u64 line_count;
	/* Set before any line is given to `work`. */
	u64 origin;
	bool has_origin;
};

/* What `follow` leaves at the end of a batch's lines. */
struct piece_end {
	u64 is_last;
};

static ALWAYS_INLINE bool is_chosen(struct trace_view *view, const struct syscall_type *type)
{
	u8 *verdict = vec_slot(&view->verdicts, type->index);

	if (unlikely(!*verdict))
		*verdict = 1 + (!view->options->no_calls &&
				call_choice_takes(&view->options->calls, type->name));
	return *verdict - 1;
}

static inline bool admits(const struct trace_view *view, const struct calling_thread *thread,
			  u64 time, u32 cpu)
{
	const struct filter *filter = view->profile->filter;
	const s32 *own = view->options->own_pids;

	return !(own[0] && (thread->pid == own[0] || thread->pid == own[1])) &&
	       (!view->judges_samples ||
		(filter_admits(filter, time, cpu) &&
		 filter_shows_thread(filter, thread->pid, thread->tid, "")));
}

static struct trace_line line_of(const struct calling_thread *thread)
{
	return (struct trace_line){ .thread_name = thread->name,
				    .thread_index = (u32)thread->index,
				    .tid = thread->tid };
}

/* It ends with the view's `tail`. `call` may be NULL. */
static ALWAYS_INLINE struct trace_line *add_line(struct trace_view *view, enum trace_line_kind kind,
						 const struct calling_thread *thread,
						 const struct syscall *call)
{
	struct bytes texts = call ? call->texts : (struct bytes){ 0 };
	bool lists = view->options->lists;
	struct trace_line *line =
		line_queue_add(&view->queue, lists ? sizeof(*line) + texts.size + view->tail.size
						   : COUNTED_LINE_SIZE);
	u32 size = line->size;

	*line = line_of(thread);
	line->size = size;
	line->kind = (u8)kind;
	if (call) {
		line->type = call->type;
		line->result = call->result;
		memcpy(line->registers, call->registers, sizeof(line->registers));
	}
	if (lists && texts.size)
		memcpy(line + 1, texts.data, line->texts_size = (u32)texts.size);
	if (lists && view->tail.size)
		memcpy((char *)(line + 1) + texts.size, view->tail.data,
		       line->tail_size = (u32)view->tail.size);
	view->tail.size = 0;
	return line;
}

static void add_entry(struct trace_view *view, const struct calling_thread *thread,
		      const struct syscall *call)
{
	struct trace_line *line = add_line(view, LINE_ENTRY, thread, call);

	line->time = line->end = thread->entry_time;
	line->cpu = thread->entry_cpu;
}

static bool add_stack(struct trace_view *view, const struct sample *sample, bool with_kernel)
{
	if (!view->roles.need_names ||
	    print_sample_stack(view->options, sample, with_kernel, &view->tail))
		return true;
	view->tail.size = 0;
	return false;
}

static void add_return(struct trace_view *view, enum trace_line_kind kind,
		       const struct calling_thread *thread, const struct syscall *call,
		       const struct sample *sample)
{
	bool has_entry = kind == LINE_CALL || kind == LINE_RETURN;
	u64 time = has_entry ? thread->entry_time : sample->time;
	u32 cpu = has_entry ? thread->entry_cpu : sample->cpu;

	if (!admits(view, thread, time, cpu) ||
	    !add_stack(view, sample, view->options->kernel_stacks))
		return;

	struct trace_line *line = add_line(view, kind, thread, call);

	line->time = time;
	line->end = sample->time;
	line->cpu = cpu;
	if (has_entry && line->end >= time &&
	    view->entries.items[thread->index].cancellations == view->queue.spans.cancellations)
		line_queue_end_span(&view->queue, line, sample->cpu);
}

static void note_origin(struct trace_view *view, u64 time)
{
	if (unlikely(!view->has_origin))
		view->origin = time;
	view->has_origin = true;
}

static void take_call(void *context, enum syscall_phase phase, const struct syscall *call,
		      const struct calling_thread *thread, const struct sample *sample)
{
	struct trace_view *view = context;

	if (!is_chosen(view, call->type))
		return;

	struct entry_state *entry = vec_slot(&view->entries, thread->index);
	const bool was_shown = entry->is_shown;

	if (sample)
		note_origin(view, sample->time);
	if (phase == SYSCALL_ENTERED) {
		entry->cancellations = view->queue.spans.cancellations;
		return;
	}
	entry->is_shown = false;
	if (sample && !view->is_switched_off)
		add_return(view,
			   phase == SYSCALL_CONTINUED   ? LINE_CONTINUED
			   : phase == SYSCALL_INHERITED ? LINE_INHERITED
			   : was_shown                  ? LINE_RETURN
							: LINE_CALL,
			   thread, call, sample);
	else if (!was_shown && !view->is_switched_off &&
		 admits(view, thread, thread->entry_time, thread->entry_cpu))
		add_entry(view, thread, call);
}

/* So that an event is seen to lie inside its thread's call. */
static void show_entry(struct trace_view *view, const struct calling_thread *thread)
{
	const struct trace_options *options = view->options;
	bool *is_entry_shown = &vec_slot(&view->entries, thread->index)->is_shown;

	if (*is_entry_shown || options->longer_than || options->only_failures || options->min_stack)
		return;

	const struct syscall *call = syscall_tracker_ongoing(view->tracker, thread);

	if (!call || !is_chosen(view, call->type) ||
	    !admits(view, thread, thread->entry_time, thread->entry_cpu))
		return;
	*is_entry_shown = true;
	add_entry(view, thread, call);
}

static void add_event(struct trace_view *view, const struct event_role *role, struct batch *batch,
		      const struct sample *sample)
{
	const struct calling_thread *thread = syscall_tracker_thread(view->tracker, sample);

	if (!admits(view, thread, sample->time, sample->cpu))
		return;
	note_origin(view, sample->time);
	if (view->options->lists) {
		show_entry(view, thread);
		if (role->fault)
			print_fault(view->profile, sample, &view->tail);
		else
			print_other_event(view->profile, view->options, batch, sample, &view->tail);
	}
	if (!add_stack(view, sample, true))
		return;

	struct trace_line *line =
		add_line(view, role->fault ? LINE_FAULT : LINE_EVENT, thread, NULL);

	line->time = line->end = sample->time;
	line->cpu = sample->cpu;
	line->result = role->fault;
	/* A thread's last switch comes after its exit. */
	if (!line->thread_name && view->roles.need_names && sample->comm_is_known)
		line->thread_name = sample->comm;
}

/* The event can come from another thread's CPU, as when that one wakes a third. */
static void add_runtime(struct trace_view *view, const struct event_role *role,
			const struct sample *sample)
{
	const struct calling_thread *thread = syscall_tracker_find(
		view->tracker, (s32)number_field_read(&role->runner, sample->raw));

	if (!thread || !admits(view, thread, sample->time, sample->cpu))
		return;

	struct trace_line line = line_of(thread);

	call_summary_add_runtime(&view->summary, &line,
				 number_field_read(&role->runtime, sample->raw));
}

static void follow_sample(struct trace_view *view, struct batch *batch, const struct sample *sample)
{
	if (sample->event->index >= view->roles.by_index.count)
		return;

	const struct event_role *role = &view->roles.by_index.items[sample->event->index];

	if (unlikely(role->switches_on && view->is_switched_off)) {
		view->is_switched_off = false;
		if (role->is_listed)
			add_event(view, role, batch, sample);
		return;
	}
	if (unlikely(role->is_listed) && !view->is_switched_off)
		add_event(view, role, batch, sample);
	if (unlikely(role->runtime.type.size) && !view->is_switched_off)
		add_runtime(view, role, sample);
	view->is_switched_off |= role->switches_off;
}

static bool is_shown(const struct trace_options *options, const struct trace_line *line)
{
	if (!line->type)
		return true;
	if (options->longer_than &&
	    !(line->is_timed && line->end - line->time > options->longer_than))
		return false;
	return !options->only_failures ||
	       (line->kind != LINE_ENTRY && syscall_result_is_error(line->result));
}

static bool is_cut(const struct trace_view *view)
{
	return view->options->most_lines && view->line_count == view->options->most_lines;
}

/* Sums up to `count` of the lines that are ready, and copies those that are shown. */
static bool give_lines(struct trace_view *view, size_t count, struct buffer *lines)
{
	const struct trace_options *options = view->options;
	const struct trace_line *line = NULL;

	for (; count && !is_cut(view) && (line = line_queue_take(&view->queue)); count--) {
		if (options->summarises)
			call_summary_add(&view->summary, line);
		if (!is_shown(options, line))
			continue;
		view->line_count++;
		if (options->lists)
			buffer_add(lines, line, line->size);
	}
	return line;
}

/* Another worker may have decoded the samples, which are then in that one's cache. */
static ALWAYS_INLINE void prefetch_ahead(const struct sample *sample)
{
	const struct sample *soon = sample + PREFETCH_DISTANCE, *later = soon + PREFETCH_DISTANCE;

	__builtin_prefetch(&later->event);
	__builtin_prefetch(&later->raw);
	if (soon->raw.size) {
		__builtin_prefetch(soon->raw.data + 8);
		__builtin_prefetch(soon->raw.data + soon->raw.size - 1);
	}
}

static void follow_batch(void *context, struct batch *batch)
{
	struct trace_view *view = context;
	struct spans *spans = &view->queue.spans;
	bool has_round = false;

	array_for_each(sample, batch->samples, batch->count) {
		if (sample + 2 * PREFETCH_DISTANCE < batch->samples + batch->count)
			prefetch_ahead(sample);
		syscall_tracker_follow(view->tracker, sample);
		if (likely(sample->record.type == RECORD_SAMPLE)) {
			spans_see(spans, sample->cpu, sample->time);
			follow_sample(view, batch, sample);
			continue;
		}
		spans_notice(spans, &sample->record, sample->event);
		/* Someone may be watching, and the rounds of a pipe go on when nothing happens. */
		if (sample->record.type == RECORD_FINISHED_ROUND && view->must_flush) {
			line_queue_settle(&view->queue, false);
			has_round = true;
		}
	}
	/* Small pieces are formatted side by side. */
	give_lines(view, has_round ? SIZE_MAX : LINES_IN_A_PIECE, &batch->text);

	struct piece_end end = { is_cut(view) };

	buffer_add(&batch->text, &end, sizeof(end));
}

static struct error *format_batch(void *context, struct batch *batch)
{
	struct trace_view *view = context;
	struct buffer *text = &batch->text;

	if (view->roles.need_names)
		follow_batch(view, batch);

	size_t size = text->size - sizeof(struct piece_end);
	const u8 *lines = (const u8 *)text->data;
	struct buffer *spare = &view->spare_texts[batch->worker], taken = *text;

	*text = *spare;
	*spare = taken;
	text->size = 0;
	if (size)
		listing_print(view->options, view->origin, (struct bytes){ lines, size }, text);
	buffer_add(text, lines + size, sizeof(struct piece_end));
	return NULL;
}

#define ENOUGH_LINES "enough lines"

static struct error *write_batch(void *context, struct batch *batch)
{
	struct trace_view *view = context;
	struct piece_end end;
	size_t size = batch->text.size - sizeof(end);

	memcpy(&end, batch->text.data + size, sizeof(end));
	if (size)
		TRY(view->write(view->write_context,
				(struct bytes){ (const u8 *)batch->text.data, size }));
	return end.is_last ? error_new(ENOUGH_LINES) : NULL;
}

static struct error *write_rest(struct trace_view *view)
{
	CLEANUP(buffer_free) struct buffer lines = { 0 }, text = { 0 };

	syscall_tracker_finish(view->tracker);
	line_queue_settle(&view->queue, true);
	for (bool has_more = true; has_more; lines.size = text.size = 0) {
		has_more = give_lines(view, LINES_IN_A_PIECE, &lines);
		listing_print(view->options, view->origin, buffer_bytes(&lines), &text);
		if (!has_more && view->options->summarises)
			call_summary_print(&view->summary, &text);
		TRY(view->write(view->write_context, buffer_bytes(&text)));
	}
	return NULL;
}

static struct error *run(struct trace_view *view)
{
	const struct trace_options *options = view->options;

	TRY(syscall_tracker_bind(view->tracker, view->profile));
	TRY(event_roles_find(view->profile, view->tracker, options, &view->roles));

	/* Names are there only in `work`, so with them all is done in order. */
	bool need_names = view->roles.need_names;
	const struct pass pass = {
		.needs = NEED_UNFILTERED | (need_names ? NEED_RECORDS | NEED_STACKS | NEED_SYMBOLS
						       : NEED_ONLY_FIELDS),
		.follow = need_names ? NULL : follow_batch,
		.work = format_batch,
		.sequential = need_names,
		.finish = write_batch,
		.context = view,
	};
	struct error *error = profile_run(view->profile, &pass);

	if (error && strcmp(error->message, ENOUGH_LINES))
		return error;
	error_free(error);
	return write_rest(view);
}

struct error *trace_show(struct profile *profile, const struct trace_options *options,
			 trace_writer *write, void *context, bool *was_cut)
{
	struct trace_view view = { options,
				   profile,
				   write,
				   context,
				   .is_switched_off = options->switch_on,
				   .judges_samples = filter_judges_samples(profile->filter),
				   .must_flush = profile->recording->is_pipe,
				   .summary = { options } };

	view.tracker = syscall_tracker_new(take_call, &view);
	view.spare_texts = xcalloc(profile->options.jobs, sizeof(*view.spare_texts));
	line_queue_init(&view.queue);

	struct error *error = run(&view);

	*was_cut = is_cut(&view);
	call_summary_free(&view.summary);
	line_queue_free(&view.queue);
	buffer_free(&view.tail);
	array_for_each(text, view.spare_texts, profile->options.jobs)
		buffer_free(text);
	free(view.spare_texts);
	vec_free(&view.verdicts);
	vec_free(&view.entries);
	vec_free(&view.roles.by_index);
	syscall_tracker_free(view.tracker);
	return error;
}
