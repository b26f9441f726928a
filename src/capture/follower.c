#include "capture/follower.h"

#include "capture/machine.h"
#include "capture/stack_copy.h"
#include "perfdata/rewrite.h"
#include "sys/clock.h"
#include "unwind/code_range.h"

#define MOST_FRAMES (LARGEST_RECORD / sizeof(u64))
/* The kernel shortens a full copy by the size of the rest of its record. */
#define FULL_COPY_SLACK (4 * KIB)

/* A sample that is being looked at. */
struct visit {
	struct follower *follower;
	const struct event *event;
	struct sample_fields fields;
	const struct address_space *space;
};

static bool samples_kernel(const struct selection *selection)
{
	vec_for_each(event, &selection->events)
		if (!(event->attr.flags & ATTR_EXCLUDE_KERNEL))
			return true;
	return false;
}

struct follower *follower_new(const struct selection *selection, const struct open_events *events,
			      const char *cache_root, struct notes *notes)
{
	struct follower *follower = NEW(struct follower);

	follower->selection = selection;
	follower->events = events;
	follower->kernel = live_kernel_new(samples_kernel(selection), notes);
	follower->files = mapped_files_new(cache_root, &follower->size_limit, notes);
	follower->jit.notes = notes;
	follower->jit.limit = &follower->size_limit;
	follower->clock_offset = time_namespace_offset(events->all.items[0]->attr.clockid);
	follower->arch = machine_arch();
	follower->tasks = tasks_new(&follower->modules);
	follower->scratch = HOST_ENCODER;
	return follower;
}

void follower_free(struct follower *follower)
{
	if (!follower)
		return;
	unwinder_free(follower->unwinder);
	free(follower->frames);
	free(follower->addresses);
	encoder_free(&follower->scratch);
	vec_free(&follower->jit_hit_rounds);
	map_free(&follower->live_processes);
	carry_over_free(follower->carry_over);
	tasks_free(follower->tasks);
	modules_free(&follower->modules);
	jit_files_free(&follower->jit);
	mapped_files_free(follower->files);
	live_kernel_free(follower->kernel);
	free(follower);
}

static void write_scratch(struct follower *follower)
{
	writer_add(follower->writer, encoder_bytes(&follower->scratch));
	follower->scratch.out.size = 0;
}

void follower_begin(struct follower *follower, struct writer *writer)
{
	follower->writer = writer;
	follower->counts = (struct follower_counts){ 0 };
	memset(follower->recent_hits, 0, sizeof(follower->recent_hits));
	memset(&follower->busy_processes, 0, sizeof(follower->busy_processes));
	vec_free(&follower->jit_hit_rounds);
	live_kernel_begin(follower->kernel, &follower->scratch, follower->events->all.items[0]);
	write_scratch(follower);
}

/* In nanoseconds since 1970; 0 if unknown. It can only err towards the present. */
static u64 time_of_day_of(const struct follower *follower, const struct record *record)
{
	const struct event *event = follower->events->all.items[record->event];

	if (!record->time || !(event->attr.flags & ATTR_USE_CLOCKID))
		return 0;

	u64 age = clock_now(event->attr.clockid) - (u64)follower->clock_offset - record->time;

	return clock_now(CLOCK_REALTIME) - age;
}

void follower_meet(struct follower *follower, struct record *record)
{
	const struct event *event = follower->events->all.items[record->event];
	struct mmap_fields mmap;

	if (record->type != RECORD_MMAP2 || !mmap_decode(record, event, &mmap))
		return;

	struct file_identity identity =
		mapped_files_meet(follower->files, &mmap, time_of_day_of(follower, record));

	if (identity.is_hidden_from_perf)
		mmap2_set_code_id((u8 *)record->bytes, &identity.id);
	else if (identity.id.size)
		mmap2_set_build_id((u8 *)record->bytes, &identity.id, HOST_BIG_ENDIAN);
	jit_files_meet(&follower->jit, &mmap);
}

/* A map file may appear at any time, so it is looked for once in each round. */
static void hit_module(struct follower *follower, const struct module *module)
{
	if (module->kind != MODULE_JIT) {
		mapped_files_hit(follower->files, module);
		return;
	}

	u64 *last = vec_slot(&follower->jit_hit_rounds, module->id);

	if (*last != follower->round + 1)
		jit_files_hit(&follower->jit, module->pid);
	*last = follower->round + 1;
}

/* Mappings are made of whole pages, so one look for each page does. */
static void hit_user(struct visit *visit, u64 address)
{
	u64 key = hash_add(hash_u64(visit->space->version), address / (4 * KIB));
	u64 *recent = &visit->follower->recent_hits[key % RECENT_ADDRESSES];

	if (likely(*recent == key))
		return;

	const struct mapping *mapping = address_space_find(visit->space, address);

	if (mapping)
		hit_module(visit->follower, mapping->module);
	if (!mapping || mapping->module->kind != MODULE_JIT)
		*recent = key;
}

static void hit_code(struct visit *visit, enum cpu_mode mode, u64 address)
{
	struct follower *follower = visit->follower;

	if (mode == CPU_MODE_USER)
		hit_user(visit, address);
	if (mode != CPU_MODE_KERNEL)
		return;
	if (!follower->has_looked_for_modules &&
	    !live_kernel_is_own_code(follower->kernel, address)) {
		follower->has_looked_for_modules = true;
		live_kernel_look_for_modules(follower->kernel, &follower->scratch,
					     follower->events->all.items[0], visit->fields.time);
		write_scratch(follower);
	}
	live_kernel_hit(follower->kernel, address);
}

static void hit_anywhere(struct visit *visit, u64 address)
{
	hit_user(visit, address);
	live_kernel_hit(visit->follower->kernel, address);
}

static void hit_recorded_addresses(struct visit *visit)
{
	const struct sample_fields *fields = &visit->fields;
	enum cpu_mode mode = fields->misc & MISC_CPU_MODE;

	hit_code(visit, mode, fields->ip);
	for (u64 i = 0; i < fields->chain_length; i++) {
		u64 address = load_u64(fields->chain + i * sizeof(u64), HOST_BIG_ENDIAN);

		if (address < CHAIN_FIRST_MARKER)
			hit_code(visit, mode, address);
		else
			mode = address == CHAIN_KERNEL ? CPU_MODE_KERNEL
			       : address == CHAIN_USER ? CPU_MODE_USER
						       : CPU_MODE_UNKNOWN;
	}
	for (u64 i = 0; i < fields->branch_count; i++) {
		struct branch branch = sample_branch(fields, visit->event, i);

		hit_anywhere(visit, branch.from);
		hit_anywhere(visit, branch.to);
	}
	if (fields->address)
		hit_anywhere(visit, fields->address);
	live_kernel_hit_words(visit->follower->kernel, fields->raw);
}

static bool find_code(void *context, u64 address, struct code_range *range)
{
	const struct visit *visit = context;
	const struct mapping *mapping = address_space_find(visit->space, address);

	if (!mapping || !mapping->executable)
		return false;
	*range = mapping_code_range(
		mapping, mapped_files_unwind_tables(visit->follower->files, mapping->module));
	return true;
}

static bool copy_is_full(const struct visit *visit)
{
	size_t asked = visit->event->attr.sample_stack_user;

	return visit->fields.stack.size >= MIN(asked, LARGEST_RECORD - FULL_COPY_SLACK);
}

/* False if the sample must keep its copy, since other files might take its stack further. */
static bool unwind(struct visit *visit, struct unwound_chain *chain)
{
	struct follower *follower = visit->follower;
	const struct registers *registers = &visit->fields.user_registers;
	struct unwind_request request = {
		.arch = follower->arch,
		.big_endian = HOST_BIG_ENDIAN,
		.task_is_32_bit = registers->abi & REGISTERS_32_BIT,
		.register_mask = registers->mask,
		.registers = registers->values,
		.stack = visit->fields.stack,
		.address_space_version = visit->space->version,
		.find_code = find_code,
		.context = visit,
	};
	size_t limit = MIN(visit->event->attr.sample_max_stack ?: MOST_FRAMES, MOST_FRAMES);
	enum stack_end end;

	if (unlikely(!follower->unwinder)) {
		follower->unwinder = unwinder_new();
		follower->frames = xcalloc(MOST_FRAMES, sizeof(*follower->frames));
		follower->addresses = xcalloc(MOST_FRAMES, sizeof(*follower->addresses));
	}
	chain->addresses = follower->addresses;
	chain->count = unwinder_run(follower->unwinder, &request, follower->frames, limit, &end);
	for (size_t i = 0; i < chain->count; i++) {
		follower->addresses[i] =
			follower->frames[i].address - follower->frames[i].is_return;
		hit_user(visit, follower->addresses[i]);
	}
	chain->end = end == STACK_ROOT_REACHED  ? CHAIN_END_ROOT
		     : end == STACK_DEPTH_LIMIT ? CHAIN_END_DEPTH_LIMIT
						: CHAIN_END_COPY_EXHAUSTED;
	return end == STACK_ROOT_REACHED || end == STACK_DEPTH_LIMIT ||
	       (end == STACK_COPY_EXHAUSTED && copy_is_full(visit));
}

/* The files that the rest of the stack lies in are among those that the copy points into. */
static void hit_words_of_copy(struct visit *visit)
{
	bool is_narrow = visit->fields.user_registers.abi & REGISTERS_32_BIT;
	struct cursor copy = cursor_over(visit->fields.stack, HOST_BIG_ENDIAN);

	while (cursor_left(&copy)) {
		u64 word = cursor_uint(&copy, is_narrow ? 4 : 8);

		if (word >= 4 * KIB)
			hit_user(visit, word);
	}
}

static void cut_off_strings(struct visit *visit, struct record *record)
{
	size_t size = stack_copy_public_size(visit->follower->arch, &visit->fields, visit->space);

	if (size < visit->fields.stack.size)
		sample_cut_stack(record, &visit->fields, size, HOST_BIG_ENDIAN);
}

/* A plain copy is unwound too, to learn which files its reader will need. */
static void take_plain_copy(struct visit *visit, struct record *record)
{
	struct follower *follower = visit->follower;
	struct unwound_chain chain;

	cut_off_strings(visit, record);
	if (!busy_processes_add_copy(&follower->busy_processes, visit->fields.pid, visit->space,
				     visit->fields.stack.size, follower->files) &&
	    !unwind(visit, &chain))
		hit_words_of_copy(visit);
}

static void replace_copy_by_frames(struct visit *visit, struct record *record)
{
	struct follower *follower = visit->follower;
	struct unwound_chain chain;

	if (unwind(visit, &chain)) {
		encode_unwound_sample(&follower->scratch, record, &visit->fields, chain);
		return;
	}
	follower->counts.unfinished++;
	cut_off_strings(visit, record);
	stack_copy_scrub(follower->arch, &visit->fields, visit->space);
	hit_words_of_copy(visit);
}

/* Changes the sample in place, or else leaves another form of it in `scratch`. */
static void take_sample(struct follower *follower, struct record *record, const struct event *event)
{
	struct visit visit = { follower, event };
	struct follower_counts *counts = &follower->counts;

	counts->samples++;
	counts->first_time = MIN(counts->first_time ?: record->time, record->time);
	counts->last_time = MAX(counts->last_time, record->time);
	if (!sample_decode(record, event, &visit.fields))
		return;
	visit.space = tasks_user_space(
		follower->tasks, tasks_find(follower->tasks, visit.fields.pid, visit.fields.tid),
		visit.fields.misc & MISC_CPU_MODE);
	hit_recorded_addresses(&visit);
	if (!(event->attr.sample_type & SAMPLE_STACK_USER) || !visit.fields.user_registers.values)
		return;
	if (follower->selection->events.items[event->index].is_unwound)
		replace_copy_by_frames(&visit, record);
	else
		take_plain_copy(&visit, record);
}

static void take_other(struct follower *follower, const struct record *record,
		       const struct event *event)
{
	struct task_fields task;
	struct comm_fields comm;
	struct mmap_fields mmap;
	struct lost_fields lost;

	tasks_apply(follower->tasks, record, event);
	if (record->type == RECORD_LOST && lost_decode(record, event, &lost))
		follower->counts.lost += lost.count;
	if (record->type == RECORD_COMM && comm_decode(record, event, &comm)) {
		map_put(&follower->live_processes, (u32)comm.pid, follower);
		if (comm.is_exec)
			jit_files_new_program(&follower->jit, comm.pid, record->time,
					      time_of_day_of(follower, record));
	}
	if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) &&
	    mmap_decode(record, event, &mmap) && mmap.executable)
		busy_processes_forget(&follower->busy_processes, mmap.pid);
	if (record->type == RECORD_FORK && task_decode(record, event, &task)) {
		map_put(&follower->live_processes, (u32)task.pid, follower);
		if (task.pid == task.tid) {
			busy_processes_forget(&follower->busy_processes, task.pid);
			jit_files_new_program(&follower->jit, task.pid, record->time,
					      time_of_day_of(follower, record));
		}
	}
}

bool follower_is_full(const struct follower *follower)
{
	return size_limit_is_reached(&follower->size_limit, writer_size(follower->writer));
}

void follower_take(struct follower *follower, struct record *record)
{
	const struct event *event = follower->events->all.items[record->event];

	if (record->type != RECORD_SAMPLE)
		take_other(follower, record, event);
	else if (follower_is_full(follower))
		return;
	else
		take_sample(follower, record, event);

	struct record written = *record;

	if (follower->scratch.out.size) {
		written.bytes = (const u8 *)follower->scratch.out.data;
		written.size = (u32)follower->scratch.out.size;
	}
	if (follower->carry_over)
		carry_over_take(follower->carry_over, &written, event);
	if (follower->scratch.out.size)
		write_scratch(follower);
	else if (record->type == RECORD_SAMPLE)
		writer_lend(follower->writer, (struct bytes){ record->bytes, record->size });
	else
		writer_add(follower->writer, (struct bytes){ record->bytes, record->size });
}

static void reserve_for_files(struct follower *follower)
{
	struct size_limit *limit = &follower->size_limit;

	limit->room = size_limit_room_for_files(limit, writer_size(follower->writer));
	if (!limit->bytes || follower_is_full(follower))
		return;
	limit->reserved = jit_files_size_due(&follower->jit, limit->room);
	limit->reserved += mapped_files_size_due(follower->files, limit->room - limit->reserved);
}

void follower_end_round(struct follower *follower)
{
	reserve_for_files(follower);
	follower->has_looked_for_modules = false;
	tasks_next_epoch(follower->tasks);
	tasks_release_epochs(follower->tasks, ++follower->round);
}
