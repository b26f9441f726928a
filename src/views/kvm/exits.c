#include "views/kvm/exits.h"

#include "arch/kvm.h"
#include "base/names.h"
#include "base/text.h"
#include "profile/spans.h"
#include "profile/trace_fields.h"

#define NO_ROW UINT32_MAX
#define UNKNOWN_VCPU UINT32_MAX

/* The field `type` of kvm:kvm_mmio. A read that user space must serve is traced twice. */
enum {
	MMIO_READ_UNSATISFIED,
	MMIO_READ,
	MMIO_WRITE
};

enum kvm_role {
	KVM_OTHER,
	KVM_ENTRY,
	KVM_EXIT,
	KVM_MMIO,
	KVM_PORT,
	KVM_ROLES
};

static const char *const tracepoint_names[KVM_ROLES] = { [KVM_ENTRY] = "kvm_entry",
							 [KVM_EXIT] = "kvm_exit",
							 [KVM_MMIO] = "kvm_mmio",
							 [KVM_PORT] = "kvm_pio" };

struct kvm_event {
	enum kvm_role role;
	const struct trace_format *format;
	struct number_field causes[2]; /* what its row depends on */
	struct number_field vcpu;
};

struct exits {
	const struct exit_options *options;
	const struct profile *profile;
	VEC(struct kvm_event) events; /* by index in the recording */
	const struct kvm_exit_layout *layout;

	struct interner causes;
	VEC(u32) rows; /* by id in `causes` */
	struct exit_table table;
	struct spans spans; /* by thread, and labelled with a virtual CPU and a row */
	struct map vcpus;   /* by thread: one more than the number */
	struct buffer long_exits;
};

static u64 pair_of(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

static void take_span(void *context, const struct event_span *span)
{
	struct exits *exits = context;
	struct exit_row *row = &exits->table.rows.items[(u32)span->label];
	struct buffer *out = &exits->long_exits;
	u64 duration = span->end - span->start, limit = exits->options->long_exit_time;
	u32 vcpu = (u32)(span->label >> 32);

	durations_add(&row->times, duration);
	if (!limit || duration <= limit || is_among(row->name, exits->layout->idle_reasons))
		return;
	buffer_printf(out, "%" PRIu64 " VM %d, %s %" PRIu32 ": ", span->end, (s32)(span->key >> 32),
		      vcpu == UNKNOWN_VCPU ? "thread" : "vcpu",
		      vcpu == UNKNOWN_VCPU ? (u32)span->key : vcpu);
	buffer_name(out, row->name, 0);
	buffer_printf(out, " event took %" PRIu64 "usec\n", duration / 1000);
}

struct exits *exits_new(const struct exit_options *options)
{
	struct exits *exits = NEW(struct exits);

	exits->options = options;
	exits->spans = (struct spans){ take_span, exits };
	return exits;
}

void exits_free(struct exits *exits)
{
	if (!exits)
		return;
	vec_free(&exits->events);
	interner_free(&exits->causes);
	vec_free(&exits->rows);
	exit_table_free(&exits->table);
	spans_free(&exits->spans);
	map_free(&exits->vcpus);
	buffer_free(&exits->long_exits);
	free(exits);
}

/* A reason has the name that the recorded kernel's own format gives it. */
static u32 add_row(struct exits *exits, const struct kvm_event *event, const u64 causes[2],
		   struct bytes raw)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	if (event->role == KVM_EXIT) {
		trace_format_print(event->format, raw, NULL, &text);

		struct bytes name = exits->layout->reason_in(buffer_text(&text));

		if (name.size)
			return exit_table_row(&exits->table, name);
		text.size = 0;
		buffer_printf(&text, "%#" PRIx64 ":%#" PRIx64, causes[0], causes[1]);
	} else if (event->role == KVM_MMIO) {
		buffer_printf(&text, "%#" PRIx64 ":%s", causes[0],
			      causes[1] == MMIO_WRITE ? "W" : "R");
	} else {
		buffer_printf(&text, "%#" PRIx64 ":%s", causes[0], causes[1] ? "POUT" : "PIN");
	}
	return exit_table_row(&exits->table, buffer_bytes(&text));
}

static u32 count_in_row(struct exits *exits, const struct kvm_event *event, struct bytes raw)
{
	u64 causes[] = { number_field_read(&event->causes[0], raw),
			 number_field_read(&event->causes[1], raw) };
	u32 id = interner_add(&exits->causes, causes, sizeof(causes));

	if (id == exits->rows.count)
		vec_push(&exits->rows, add_row(exits, event, causes, raw));
	exits->table.rows.items[exits->rows.items[id]].count++;
	return exits->rows.items[id];
}

static u32 vcpu_of(struct exits *exits, u64 thread, const struct kvm_event *event, struct bytes raw)
{
	if (!event->vcpu.type.size)
		return (u32)(uintptr_t)map_get(&exits->vcpus, thread) - 1;

	u32 vcpu = (u32)number_field_read(&event->vcpu, raw);

	if (vcpu != UNKNOWN_VCPU)
		map_put(&exits->vcpus, thread, (void *)((uintptr_t)vcpu + 1));
	return vcpu;
}

/* A read lasts from the exit until its value is there. All else lasts until the guest runs again.
 */
static void follow_event(struct exits *exits, const struct kvm_event *event,
			 const struct sample *sample)
{
	u64 thread = pair_of((u32)sample->pid, (u32)sample->tid);
	u32 vcpu = vcpu_of(exits, thread, event, sample->raw);
	struct spans *spans = &exits->spans;
	struct event_span *open = spans_find(spans, thread);
	bool has_row = open && (u32)open->label != NO_ROW;
	u64 access = number_field_read(&event->causes[1], sample->raw);
	u32 row = NO_ROW;

	if (exits->options->has_vcpu && vcpu != exits->options->vcpu)
		return;
	if (event->role == KVM_ENTRY) {
		if (has_row)
			spans_end(spans, thread, sample->cpu, sample->time);
		spans_cancel(spans, thread);
		return;
	}
	if (event->role == KVM_MMIO && access == MMIO_READ_UNSATISFIED)
		return;
	if (event->role != KVM_EXIT || exits->options->kind == EXITS_BY_REASON)
		row = count_in_row(exits, event, sample->raw);
	if (event->role != KVM_MMIO || access != MMIO_READ) {
		spans_begin(spans, thread, pair_of(vcpu, row), sample->cpu, sample->time);
	} else if (open && !has_row) {
		open->label = pair_of(vcpu, row);
		spans_end(spans, thread, sample->cpu, sample->time);
	}
}

/* A thread's last exit has no entry, and a new thread may get its number. */
static void follow_other_record(struct exits *exits, const struct sample *sample)
{
	struct task_fields task;

	spans_notice(&exits->spans, &sample->record, sample->event);
	if ((sample->record.type != RECORD_EXIT && sample->record.type != RECORD_FORK) ||
	    !task_decode(&sample->record, sample->event, &task))
		return;

	u64 thread = pair_of((u32)task.pid, (u32)task.tid);

	spans_cancel(&exits->spans, thread);
	if (map_get(&exits->vcpus, thread))
		map_remove(&exits->vcpus, thread);
}

static struct error *follow_batch(void *context, struct batch *batch)
{
	struct exits *exits = context;

	for (size_t i = 0; i < batch->count; i++) {
		const struct sample *sample = &batch->samples[i];

		if (sample->record.type != RECORD_SAMPLE) {
			follow_other_record(exits, sample);
			continue;
		}
		spans_see(&exits->spans, sample->cpu, sample->time);
		if (sample->event->index >= exits->events.count)
			continue;

		const struct kvm_event *event = &exits->events.items[sample->event->index];

		if (event->role != KVM_OTHER &&
		    filter_shows_thread(exits->profile->filter, sample->pid, sample->tid, ""))
			follow_event(exits, event, sample);
	}
	return NULL;
}

static struct error *find_exit_fields(struct exits *exits, struct kvm_event *event)
{
	for (exits->layout = kvm_exit_layouts; exits->layout->reason_in; exits->layout++) {
		if (!trace_format_field(event->format, exits->layout->fields[0]))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(event->causes); i++)
			event->causes[i] =
				number_field_named(event->format, exits->layout->fields[i]);
		return NULL;
	}
	return error_new("kvm:kvm_exit is neither that of x86 nor that of arm64");
}

static struct error *find_fields(struct exits *exits, struct kvm_event *event)
{
	bool is_mmio = event->role == KVM_MMIO;

	event->vcpu = number_field_named(event->format, "vcpu_id");
	if (event->role == KVM_ENTRY)
		return NULL;
	if (event->role == KVM_EXIT)
		return find_exit_fields(exits, event);
	event->causes[0] = number_field_named(event->format, is_mmio ? "gpa" : "port");
	event->causes[1] = number_field_named(event->format, is_mmio ? "type" : "rw");
	if (!event->causes[0].type.size || !event->causes[1].type.size)
		return error_new("kvm:%s lacks the address or the direction", event->format->name);
	return NULL;
}

/* The first event that is the tracepoint. A second one would count each exit again. */
static struct error *bind_role(struct exits *exits, enum kvm_role role)
{
	vec_for_each(recorded, &exits->profile->recording->events) {
		const struct trace_format *format = profile_tracepoint_named(
			exits->profile, *recorded, "kvm", tracepoint_names[role]);

		if (!format)
			continue;

		struct kvm_event *event = vec_slot(&exits->events, (*recorded)->index);

		*event = (struct kvm_event){ role, format };
		TRY(event_check_pairable(*recorded));
		TRY(find_fields(exits, event));
		if (role == KVM_ENTRY && exits->options->has_vcpu && !event->vcpu.type.size)
			return error_new("--vcpu: this kernel does not trace the numbers of "
					 "virtual CPUs; choose a thread with --tid");
		return NULL;
	}
	return error_new("has no kvm:%s; %s", tracepoint_names[role],
			 role == KVM_PORT
				 ? "only x86 has ports, and 'afar kvm stat record' records them"
				 : "record with 'afar kvm stat record'");
}

static struct error *bind_roles(struct exits *exits)
{
	enum exit_kind kind = exits->options->kind;

	TRY(bind_role(exits, KVM_EXIT));
	TRY(bind_role(exits, KVM_ENTRY));
	return kind == EXITS_BY_REASON
		       ? NULL
		       : bind_role(exits, kind == EXITS_BY_MMIO ? KVM_MMIO : KVM_PORT);
}

struct error *exits_pass(struct exits *exits, const struct profile *profile, struct pass *pass)
{
	exits->profile = profile;
	vec_free(&exits->events);
	*pass = (struct pass){ .needs = NEED_ONLY_FIELDS | NEED_UNFILTERED,
			       .work = follow_batch,
			       .sequential = true,
			       .context = exits };
	return error_wrap(bind_roles(exits), "%s", profile->recording->path);
}

void exits_print(struct exits *exits, bool is_last, struct buffer *out)
{
	spans_settle(&exits->spans, is_last);
	buffer_add(out, exits->long_exits.data, exits->long_exits.size);
	exits->long_exits.size = 0;
	exit_table_print(&exits->table, exits->options, out);
	exit_table_clear(&exits->table);
}
