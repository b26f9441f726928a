#include "profile/timing/span_reader.h"

#include "base/text.h"
#include "profile/timing/block_requests.h"
#include "profile/timing/function_calls.h"
#include "profile/timing/kernel_work.h"
#include "profile/timing/wakeups.h"

#define RETURN_SUFFIX "__return"

struct span_reader {
	struct profile *profile;
	span_taker *take;
	void *context;
	unsigned kinds;
	struct span_event *events; /* by index */
	struct span_pairing pairing;
};

/* A name that starts with _ is the end of one, and the rest names what is timed. */
static const struct span_tracepoint {
	const char *system, *name;
	enum span_kind kind;
	span_follower *follow;
	const char *text, *numbers[3];
	const char *successor; /* an event that tells the same better */
} tracepoints[] = {
	{ "irq", "irq_handler_entry", SPAN_IRQ, irq_enter, "name", { "irq" } },
	{ "irq", "irq_handler_exit", SPAN_IRQ, irq_leave, NULL, { "irq" } },
	{ "irq_vectors", "_entry", SPAN_IRQ, irq_enter, NULL, { "vector" } },
	{ "irq_vectors", "_exit", SPAN_IRQ, irq_leave, NULL, { "vector" } },
	{ "irq", "softirq_raise", SPAN_SOFTIRQ, softirq_raise, NULL, { "vec" } },
	{ "irq", "softirq_entry", SPAN_SOFTIRQ, softirq_enter, NULL, { "vec" } },
	{ "irq", "softirq_exit", SPAN_SOFTIRQ, softirq_leave, NULL, { "vec" } },
	{ "workqueue", "workqueue_activate_work", SPAN_WORKQUEUE, work_activate, NULL, { "work" } },
	{ "workqueue",
	  "workqueue_execute_start",
	  SPAN_WORKQUEUE,
	  work_start,
	  NULL,
	  { "work", "common_pid", "function" } },
	{ "workqueue",
	  "workqueue_execute_end",
	  SPAN_WORKQUEUE,
	  work_end,
	  NULL,
	  { "work", "common_pid" } },
	{ "block",
	  "block_rq_issue",
	  SPAN_BLOCK,
	  block_issue,
	  "rwbs",
	  { "dev", "sector", "nr_sector" } },
	{ "block",
	  "block_rq_requeue",
	  SPAN_BLOCK,
	  block_requeue,
	  "rwbs",
	  { "dev", "sector", "nr_sector" } },
	{ "block",
	  "block_rq_complete",
	  SPAN_BLOCK,
	  block_complete,
	  "rwbs",
	  { "dev", "sector", "nr_sector" } },
	{ "sched", "sched_waking", SPAN_WAKEUP, wakeup_begin, "comm", { "pid" } },
	{ "sched", "sched_wakeup", SPAN_WAKEUP, wakeup_begin, "comm", { "pid" }, "sched_waking" },
	{ "sched", "sched_wakeup_new", SPAN_WAKEUP, wakeup_begin, "comm", { "pid" } },
	{ "sched",
	  "sched_switch",
	  SPAN_WAKEUP,
	  wakeup_see_switch,
	  NULL,
	  { "prev_pid", "next_pid" } },
};

static void give_span(void *context, const struct event_span *span)
{
	const struct span_reader *reader = context;
	const struct span_identity *identity = pairing_identity(&reader->pairing, span->label);
	const struct bytes *names = reader->pairing.names.keys.items;
	bool is_wakeup = identity->kind == SPAN_WAKEUP;
	const struct named_span named = {
		.start = span->start,
		.end = span->end,
		.queued = !is_wakeup && span->detail <= span->start ? span->detail : 0,
		.number = identity->number,
		.name = (const char *)names[identity->name].data,
		.thread_name = (const char *)names[identity->thread_name].data,
		.pid = identity->pid,
		.tid = identity->tid,
		.cpu = is_wakeup ? (u32)span->detail : span->cpu,
		.kind = identity->kind,
	};

	reader->take(reader->context, &named);
}

static void take_call(void *context, enum syscall_phase phase, const struct syscall *call,
		      const struct calling_thread *thread, const struct sample *sample)
{
	struct span_pairing *pairing = context;
	u64 key = span_key(SPAN_SYSCALL, (u32)thread->tid);

	if (phase == SYSCALL_ENTERED)
		pairing_begin(pairing, key, pairing_name(pairing, bytes_of(call->type->name)), 0,
			      sample);
	else if (phase == SYSCALL_RETURNED)
		spans_end(&pairing->spans, key, sample->cpu, sample->time);
	else
		spans_cancel(&pairing->spans, key);
}

static const struct event *find_event(const struct profile *profile, const char *system,
				      const char *name)
{
	vec_for_each(event, &profile->recording->events)
		if (profile_tracepoint_named(profile, *event, system, name))
			return *event;
	return NULL;
}

static struct error *check_event(const struct event *event)
{
	TRY(event_check_pairable(event));
	return event->attr.sample_type & SAMPLE_CPU
		       ? NULL
		       : error_new("%s was recorded without CPUs", event->name);
}

static bool is_tracepoint(const struct profile *profile, const struct trace_format *format,
			  const struct span_tracepoint *wanted)
{
	return !strcmp(format->system, wanted->system) &&
	       (*wanted->name == '_' ? ends_with(format->name, wanted->name)
				     : !strcmp(format->name, wanted->name)) &&
	       !(wanted->successor && find_event(profile, wanted->system, wanted->successor));
}

static struct error *bind_tracepoint(struct span_reader *reader, const struct event *event,
				     const struct trace_format *format,
				     const struct span_tracepoint *wanted)
{
	struct span_event *bound = &reader->events[event->index];
	const struct bytes stem = { (const u8 *)format->name,
				    strlen(format->name) - strlen(wanted->name) };

	*bound = (struct span_event){ wanted->follow, format, wanted->kind,
				      .name = pairing_name(&reader->pairing, stem) };
	if (wanted->text && !(bound->text = trace_format_field(format, wanted->text)))
		return error_new("%s has no field %s", event->name, wanted->text);
	for (size_t i = 0; i < ARRAY_SIZE(wanted->numbers) && wanted->numbers[i]; i++) {
		bound->numbers[i] = number_field_named(format, wanted->numbers[i]);
		if (!bound->numbers[i].type.size)
			return error_new("%s has no field %s", event->name, wanted->numbers[i]);
	}
	if (wanted->follow != wakeup_see_switch)
		reader->kinds |= 1u << wanted->kind;
	return check_event(event);
}

/* The function's name is that of the entry's event, after its group. */
static struct error *bind_probes(struct span_reader *reader, const struct event *entry,
				 const struct trace_format *format)
{
	AUTO_FREE char *return_name = xasprintf("%s" RETURN_SUFFIX, format->name);
	const struct event *exit = find_event(reader->profile, format->system, return_name);
	const char *colon = strchr(entry->name, ':');

	if (!exit)
		return NULL;

	const struct trace_format *exit_format = profile_trace_format(reader->profile, exit);
	struct span_event *start = &reader->events[entry->index],
			  *end = &reader->events[exit->index];

	*start = (struct span_event){
		function_enter, format, SPAN_FUNCTION, .function = format->id,
		.name = pairing_name(&reader->pairing, bytes_of(colon ? colon + 1 : entry->name))
	};
	*end = (struct span_event){ function_return, exit_format, SPAN_FUNCTION,
				    .function = format->id };
	if (trace_format_field(format, "sp") && trace_format_field(exit_format, "sp")) {
		start->numbers[0] = number_field_named(format, "sp");
		end->numbers[0] = number_field_named(exit_format, "sp");
	}
	reader->kinds |= 1u << SPAN_FUNCTION;
	return check_event(entry) ?: check_event(exit);
}

static struct error *bind_event(struct span_reader *reader, const struct event *event,
				unsigned kinds)
{
	const struct trace_format *format = profile_trace_format(reader->profile, event);

	reader->pairing.has_switch_records |= !!(event->attr.flags & ATTR_CONTEXT_SWITCH);
	/* An event that was chosen twice tells everything twice. */
	if (!format || find_event(reader->profile, format->system, format->name) != event)
		return NULL;
	if (kinds & 1u << SPAN_FUNCTION && trace_format_field(format, "__probe_ip"))
		return bind_probes(reader, event, format);
	array_for_each(wanted, tracepoints, ARRAY_SIZE(tracepoints))
		if (kinds & 1u << wanted->kind && is_tracepoint(reader->profile, format, wanted))
			return bind_tracepoint(reader, event, format, wanted);
	return NULL;
}

struct error *span_reader_new(struct profile *profile, unsigned kinds, span_taker *take,
			      void *context, struct span_reader **result)
{
	const struct recording *recording = profile->recording;
	struct span_reader *reader = *result = NEW(struct span_reader);

	*reader = (struct span_reader){ profile, take, context,
					.pairing.spans = { give_span, reader } };
	reader->events = xcalloc(recording->events.count, sizeof(*reader->events));
	reader->pairing.tracker = syscall_tracker_new(take_call, &reader->pairing);
	if (!find_event(profile, "sched", "sched_switch"))
		kinds &= ~(1u << SPAN_WAKEUP);
	vec_for_each(event, &recording->events)
		TRY(error_wrap(bind_event(reader, *event, kinds), "%s", recording->path));
	if (kinds & 1u << SPAN_SYSCALL)
		TRY(syscall_tracker_bind(reader->pairing.tracker, profile));
	if (syscall_tracker_has_calls(reader->pairing.tracker))
		reader->kinds |= 1u << SPAN_SYSCALL;
	return NULL;
}

void span_reader_free(struct span_reader **reader)
{
	if (!*reader)
		return;

	struct span_pairing *pairing = &(*reader)->pairing;

	syscall_tracker_free(pairing->tracker);
	function_calls_free(pairing);
	spans_free(&pairing->spans);
	interner_free(&pairing->names);
	interner_free(&pairing->identities);
	map_free(&pairing->kernel_tids);
	arena_free(&pairing->arena);
	free((*reader)->events);
	free(*reader);
	*reader = NULL;
}

unsigned span_reader_kinds(const struct span_reader *reader)
{
	return reader->kinds;
}

bool span_reader_pairs(const struct span_reader *reader, const struct event *event,
		       enum span_kind kind)
{
	const struct span_event *bound = &reader->events[event->index];

	return kind == SPAN_SYSCALL ? syscall_tracker_reads(reader->pairing.tracker, event)
				    : bound->follow && bound->kind == kind;
}

/* Naming a work item's function needs the kernel's mappings. */
unsigned span_reader_needs(const struct span_reader *reader)
{
	return NEED_RECORDS | NEED_UNFILTERED |
	       (reader->kinds & 1u << SPAN_WORKQUEUE ? 0 : NEED_ONLY_FIELDS);
}

static void follow_record(struct span_reader *reader, const struct sample *sample)
{
	struct span_pairing *pairing = &reader->pairing;
	const struct record *record = &sample->record;
	struct task_fields task;
	struct comm_fields comm;

	spans_notice(&pairing->spans, record, sample->event);
	if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) {
		wakeup_see_switch_record(pairing, sample);
	} else if (record->type == RECORD_EXIT && task_decode(record, sample->event, &task)) {
		function_calls_forget_thread(pairing, task.tid);
	} else if (record->type == RECORD_COMM && comm_decode(record, sample->event, &comm) &&
		   comm.is_exec) {
		function_calls_forget_thread(pairing, comm.tid);
	}
}

void span_reader_follow(struct span_reader *reader, struct batch *batch,
			const struct sample *sample)
{
	struct span_pairing *pairing = &reader->pairing;

	syscall_tracker_follow(pairing->tracker, sample);
	if (sample->record.type != RECORD_SAMPLE) {
		follow_record(reader, sample);
		return;
	}

	const struct span_event *event = &reader->events[sample->event->index];

	spans_see(&pairing->spans, sample->cpu, sample->time);
	pairing->batch = batch;
	if (event->follow)
		event->follow(pairing, event, sample);
}

void span_reader_finish(struct span_reader *reader)
{
	spans_settle(&reader->pairing.spans, true);
}

static struct error *follow_batch(void *context, struct batch *batch)
{
	array_for_each(sample, batch->samples, batch->count)
		span_reader_follow(context, batch, sample);
	return NULL;
}

struct error *span_reader_run(struct span_reader *reader)
{
	const struct pass pass = { span_reader_needs(reader), .work = follow_batch,
				   .sequential = true, .context = reader };

	TRY(profile_run(reader->profile, &pass));
	span_reader_finish(reader);
	return NULL;
}
