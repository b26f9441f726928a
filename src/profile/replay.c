#include "profile/replay.h"

#include "profile/places.h"

#define PARCEL_BYTES MIB
#define MOST_ARCH_GUESSES 32
#define PREFETCH_DISTANCE 8

struct error *malformed_record(const struct recording *recording, const struct record *record)
{
	return error_at(recording_file_name(recording, record), record->offset,
			"the fields of a %s record do not fit in its %" PRIu32 " bytes",
			record_type_name(record->type), record->size);
}

static inline struct moment moment_of(struct tasks *tasks, u32 index, const struct record *record,
				      s32 pid, s32 tid, enum cpu_mode mode)
{
	struct task *task = tasks_find(tasks, pid, tid);

	return (struct moment){
		.record = index,
		.event = record->event,
		.comm_is_known = task->first_name,
		.task = task,
		.comm = task->name,
		.user_space = tasks_user_space(tasks, task, mode),
		.kernel_space = tasks_kernel_space(tasks),
	};
}

/* A sampled read is a sample of each counter in it, weighing what that has counted since. */
static bool add_counters(struct replay *replay, struct parcel *parcel, struct moment moment)
{
	const struct recording *recording = replay->profile->recording;
	const struct record *record = &parcel->records[moment.record];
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

		moment.event = (u16)owner->index;
		moment.counted = counter.value >= *last ? counter.value - *last : counter.value;
		*last = counter.value;
		if (moment.counted)
			vec_push(&parcel->moments, moment);
	}
	return true;
}

static inline bool replay_sample(struct replay *replay, struct parcel *parcel, u32 index)
{
	const struct record *record = &parcel->records[index];
	const struct event *event = replay->profile->recording->events.items[record->event];
	s32 pid = -1, tid = -1;

	if (likely(event->layout.sample_tid)) {
		if (unlikely(event->layout.sample_tid + 8u > record->size))
			return false;
		pid = (s32)load_u32(record->bytes + event->layout.sample_tid, event->big_endian);
		tid = (s32)load_u32(record->bytes + event->layout.sample_tid + 4,
				    event->big_endian);
	}

	struct moment moment = moment_of(replay->profile->tasks, index, record, pid, tid,
					 record_misc(record, event->big_endian) & MISC_CPU_MODE);

	if (unlikely(event->attr.sample_type & SAMPLE_READ))
		return add_counters(replay, parcel, moment);
	vec_push(&parcel->moments, moment);
	return true;
}

/* A file that was cut has lost the name of its architecture, but its programs still tell. */
static void guess_arch(struct replay *replay, const struct record *record,
		       const struct event *event)
{
	static const struct arch *const wide[] = { &arch_x86_64, &arch_arm64 };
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

	if (!mapping || mapping->module->kind != MODULE_FILE)
		return;

	const struct binary *binary = places_binary(profile->places, mapping->module);
	const struct elf_file *elf = binary->image ?: binary->debug;

	replay->arch_guesses++;
	replay->arch = elf ? arch_by_elf_machine(elf->machine, elf->is_64_bit) : NULL;
	/* More registers than the program's architecture has: it ran on a 64-bit kernel. */
	for (size_t i = 0; replay->arch && i < ARRAY_SIZE(wide); i++) {
		if (wide[i]->compat == replay->arch && sampled >> replay->arch->register_count)
			replay->arch = wide[i];
	}
}

static bool replay_other(struct replay *replay, struct parcel *parcel, u32 index)
{
	struct profile *profile = replay->profile;
	const struct record *record = &parcel->records[index];
	const struct event *event = profile->recording->events.items[record->event];

	if (!tasks_apply(profile->tasks, record, event))
		return false;
	if (record->type == RECORD_MMAP || record->type == RECORD_MMAP2) {
		if (!profile->places->kernel)
			profile->places->kernel = tasks_kernel(profile->tasks);
		if (!replay->arch && replay->arch_guesses < MOST_ARCH_GUESSES)
			guess_arch(replay, record, event);
		jit_replay_notice(&replay->jit, profile, record, event);
	}
	if (replay->wants_records) {
		struct record_trailer trailer = record_trailer(record, event);

		vec_push(&parcel->moments, moment_of(profile->tasks, index, record, trailer.pid,
						     trailer.tid, CPU_MODE_UNKNOWN));
	}
	return true;
}

struct error *replay_next(struct replay *replay, struct parcel *parcel)
{
	struct recording *recording = replay->profile->recording;
	struct record_run run = { parcel->records, PARCEL_RECORDS, PARCEL_BYTES };
	struct error *error = recording_read(recording, &run);

	parcel->record_count = run.count;
	parcel->bytes = run.bytes;
	parcel->moments.count = 0;
	for (u32 i = 0; !error && !replay->skips_tasks && i < run.count; i++) {
		if (i + PREFETCH_DISTANCE < run.count)
			__builtin_prefetch(run.records[i + PREFETCH_DISTANCE].bytes + 16);
		if (unlikely(jit_replay_is_due(&replay->jit, run.records[i].time)))
			jit_replay_up_to(&replay->jit, replay->profile->tasks, run.records[i].time);
		if (!(likely(run.records[i].type == RECORD_SAMPLE)
			      ? replay_sample(replay, parcel, i)
			      : replay_other(replay, parcel, i)))
			error = malformed_record(recording, &run.records[i]);
	}
	parcel->arch = replay->arch;
	tasks_next_epoch(replay->profile->tasks);
	return error;
}

void replay_free(struct replay *replay)
{
	interner_free(&replay->counters);
	vec_free(&replay->counts);
	vec_free(&replay->jit.streams);
}
