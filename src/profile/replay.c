#include "profile/replay.h"

#include "base/built_with.h"
#include "perfdata/reader.h"
#include "profile/guests.h"
#include "profile/location_table.h"

#define BATCH_BYTES MIB
#define MOST_ARCH_GUESSES 32
#define PREFETCH_DISTANCE 16
#define RECENT_THREADS 32

/* The contexts of threads since tasks or mappings last changed, by the lowest bits of the tid. */
struct recent_threads {
	u32 valid; /* a bit for each */
	struct recent_thread {
		s32 pid, tid;
		struct sample_context context;
	} all[RECENT_THREADS];
};

struct error *malformed_record(const struct recording *recording, const struct record *record)
{
	return error_at(recording_file_name(recording, record), record->offset,
			"the fields of a %s record do not fit in its %" PRIu32 " bytes",
			record_type_name(record->type), record->size);
}

static inline struct sample_context context_of(struct tasks *tasks, u32 index,
					       const struct record *record, s32 pid, s32 tid,
					       enum cpu_mode mode)
{
	struct task *task = tasks_find(tasks, pid, tid);

	return (struct sample_context){
		.record = (u16)index,
		.event = record->event,
		.comm_is_known = task->first_name,
		.task = task,
		.comm = task->name,
		.user_space = tasks_user_space(tasks, task, mode),
		.kernel_space = tasks_kernel_space(tasks),
	};
}

static struct recent_thread *remember_thread(struct recent_threads *recent, struct tasks *tasks,
					     const struct record *record, s32 pid, s32 tid,
					     enum cpu_mode mode)
{
	const u32 slot = (u32)tid % RECENT_THREADS;
	struct recent_thread *thread = &recent->all[slot];

	if (!tasks_find_known(tasks, pid, tid))
		recent->valid = 0;
	*thread = (struct recent_thread){ pid, tid, context_of(tasks, 0, record, pid, tid, mode) };
	/* After an exec, the first sample in user mode changes the address space. */
	recent->valid &= ~(1u << slot);
	recent->valid |= (u32)!thread->context.user_space->before_exec << slot;
	return thread;
}

/* A sampled read is a sample of each counter in it, weighing what that has counted since. */
static bool add_counters(struct replay *replay, struct record_batch *record_batch,
			 struct sample_context context)
{
	const struct recording *recording = replay->profile->recording;
	const struct record *record = &record_batch->records[context.record];
	const struct event *event = recording->events.items[record->event];
	struct sample_fields sample;

	if (!sample_decode(record, event, &sample))
		return false;
	for (u64 i = 0; i < sample.counters.count; i++) {
		struct counter_value counter = sample_counter(&sample, event, i);
		const struct event *owner = recording_event_by_id(recording, counter.id);

		/* Without ids, values come in the order of the group's members. */
		if (!(event->attr.read_format & READ_ID) && i < event->group_size)
			owner = recording->events.items[event->index + i];
		if (!owner)
			continue;

		/* An inherited counter counts each thread apart, under one id. */
		u64 key[] = { counter.id, owner->index,
			      event->attr.flags & ATTR_INHERIT ? (u32)sample.tid : 0 };
		u64 *last = vec_slot(&replay->counts,
				     interner_add(&replay->counters, key, sizeof(key)));

		context.event = (u16)owner->index;
		context.counted = counter.value >= *last ? counter.value - *last : counter.value;
		*last = counter.value;
		if (context.counted)
			vec_push(&record_batch->contexts, context);
	}
	return true;
}

static ALWAYS_INLINE bool replay_sample(struct replay *replay, struct record_batch *record_batch,
					u32 index, struct recent_threads *recent)
{
	const struct record *record = &record_batch->records[index];
	const struct event *event = replay->profile->recording->events.items[record->event];
	s32 pid = -1, tid = -1;

	if (likely(event->layout.sample_tid)) {
		if (unlikely(event->layout.sample_tid + 8u > record->size))
			return false;
		pid = (s32)load_u32(record->bytes + event->layout.sample_tid, event->big_endian);
		tid = (s32)load_u32(record->bytes + event->layout.sample_tid + 4,
				    event->big_endian);
	}

	enum cpu_mode mode = record_misc(record, event->big_endian) & MISC_CPU_MODE;
	const u32 slot = (u32)tid % RECENT_THREADS;
	const struct recent_thread *thread = &recent->all[slot];

	if (unlikely(!(recent->valid >> slot & 1) || thread->tid != tid || thread->pid != pid))
		thread = remember_thread(recent, replay->profile->tasks, record, pid, tid, mode);
	vec_reserve(&record_batch->contexts, 1);

	struct sample_context *context =
		record_batch->contexts.items + record_batch->contexts.count;

	*context = thread->context;
	context->record = (u16)index;
	context->event = record->event;
	if (BUILT_WITH(guests) && unlikely(mode == CPU_MODE_GUEST_KERNEL) &&
	    replay->profile->guests)
		context->kernel_space = guests_kernel_space(replay->profile->guests, pid);
	if (BUILT_WITH(desk_flags) && unlikely(replay->wants_parallelism))
		context->parallelism = parallelism_at_sample(
			&replay->parallelism, tid, replay->profile->recording->cpus_available);
	if (unlikely(event->attr.sample_type & SAMPLE_READ))
		return add_counters(replay, record_batch, *context);
	record_batch->contexts.count++;
	return true;
}

/* A file that was cut has lost the name of its architecture, but its programs still tell. */
static void guess_arch(struct replay *replay, const struct record *record,
		       const struct event *event)
{
	struct profile *profile = replay->profile;
	struct mmap_fields mmap;
	u64 sampled = 0;

	vec_for_each(any, &profile->recording->events)
		sampled |= (*any)->attr.sample_regs_user;
	if (!sampled || !mmap_decode(record, event, &mmap) || mmap.pid == -1)
		return;

	const struct mapping *mapping = address_space_find(
		tasks_user_space(profile->tasks, tasks_find(profile->tasks, mmap.pid, mmap.tid),
				 CPU_MODE_UNKNOWN),
		mmap.start);

	if (!mapping || mapping->dso->kind != DSO_FILE)
		return;

	const struct binary *binary = dso_binary(profile->location_table, mapping->dso);
	const struct elf_file *elf = binary->image ?: binary->debug;

	replay->arch_guesses++;
	replay->arch = elf ? arch_by_elf_machine(elf->machine, elf->is_64_bit) : NULL;
	/* More registers than the program's architecture has: it ran on a 64-bit kernel. */
	for (const struct arch *const *wide = architectures; replay->arch && *wide; wide++) {
		if ((*wide)->compat == replay->arch &&
		    (*wide)->register_count > replay->arch->register_count &&
		    sampled >> replay->arch->register_count)
			replay->arch = *wide;
	}
}

static bool replay_other(struct replay *replay, struct record_batch *record_batch, u32 index)
{
	struct profile *profile = replay->profile;
	const struct record *record = &record_batch->records[index];
	const struct event *event = profile->recording->events.items[record->event];

	if (!tasks_apply(profile->tasks, record, event))
		return false;
	if (BUILT_WITH(desk_flags) && replay->wants_parallelism)
		parallelism_notice(&replay->parallelism, record, event);
	if (record->type == RECORD_MMAP || record->type == RECORD_MMAP2) {
		if (!profile->location_table->kernel)
			profile->location_table->kernel = tasks_kernel(profile->tasks);
		if (!replay->arch && replay->arch_guesses < MOST_ARCH_GUESSES)
			guess_arch(replay, record, event);
		if (BUILT_WITH(guests) && profile->guests)
			guests_notice(profile->guests, record, event);
		jit_replay_notice(&replay->jit, profile, record, event);
	}
	if (replay->wants_records) {
		struct record_trailer trailer = record_trailer(record, event);

		vec_push(&record_batch->contexts,
			 context_of(profile->tasks, index, record, trailer.pid, trailer.tid,
				    CPU_MODE_UNKNOWN));
	}
	return true;
}

static struct error *replay_records(struct replay *replay, struct record_batch *record_batch)
{
	const struct record *records = record_batch->records;
	const size_t count = record_batch->record_count;
	struct recent_threads recent;

	recent.valid = 0;
	for (u32 i = 0; i < count; i++) {
		if (i + PREFETCH_DISTANCE < count)
			__builtin_prefetch(records[i + PREFETCH_DISTANCE].bytes + 16);
		if (unlikely(jit_replay_is_due(&replay->jit, records[i].time))) {
			jit_replay_up_to(&replay->jit, replay->profile->tasks, records[i].time);
			recent.valid = 0;
		}

		const bool is_sample = likely(records[i].type == RECORD_SAMPLE);

		if (!is_sample)
			recent.valid = 0;
		if (!(is_sample ? replay_sample(replay, record_batch, i, &recent)
				: replay_other(replay, record_batch, i)))
			return malformed_record(replay->profile->recording, &records[i]);
	}
	return NULL;
}

static void drop_switched_off(struct profile *profile, struct record_batch *record_batch)
{
	vec_keep(context, &record_batch->contexts,
		 record_batch->records[context->record].type != RECORD_SAMPLE ||
			 event_switch_passes(&profile->event_switch,
					     profile->recording->events.items[context->event]));
}

struct error *replay_next(struct replay *replay, struct record_batch *record_batch)
{
	if (BUILT_WITH(fleet) && replay->profile->summed) {
		replay_summed(replay, record_batch);
		return NULL;
	}

	struct recording *recording = replay->profile->recording;
	struct record_run run = { record_batch->records, BATCH_RECORDS, BATCH_BYTES };

	/* What a jitdump places, and what an event switches off, depends on the time of each
	 * sample. */
	run.takes_stretches = !IS_BOARD_BUILD && replay->takes_stretches &&
			      !replay->jit.streams.count &&
			      !event_switch_is_asked(&replay->profile->options.switches);

	struct error *error = recording_read(recording, &run);

	record_batch->record_count = run.count;
	record_batch->bytes = run.bytes;
	record_batch->has_stretches = run.capacity < BATCH_RECORDS;
	record_batch->contexts.count = 0;
	if (!error && !replay->skips_tasks)
		error = replay_records(replay, record_batch);
	if (BUILT_WITH(desk_flags) && event_switch_is_asked(&replay->profile->options.switches))
		drop_switched_off(replay->profile, record_batch);
	record_batch->arch = replay->arch;
	tasks_next_epoch(replay->profile->tasks);
	return error;
}

void replay_free(struct replay *replay)
{
	interner_free(&replay->counters);
	vec_free(&replay->counts);
	if (BUILT_WITH(desk_flags))
		parallelism_free(&replay->parallelism);
	vec_free(&replay->jit.streams);
}
