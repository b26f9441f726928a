#include "record/record_processor.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "arch/abi.h"
#include "base/built_with.h"
#include "perfdata/rewrite.h"
#include "profile/stored_chain.h"
#include "record/machine.h"
#include "record/memory/pressure.h"
#include "record/stack_copy.h"
#include "record/synthesis.h"
#include "runtimes/runtimes.h"
#include "sys/clock.h"
#include "sys/proc.h"
#include "unwind/code_range.h"
#include "unwind/skid.h"

#define MOST_FRAMES (LARGEST_RECORD / sizeof(u64))
/* The kernel shortens a full copy by the size of the rest of its record. */
#define FULL_COPY_SLACK (4 * KIB)

/* A sample that is being looked at. */
struct visit {
	struct record_processor *processor;
	const struct event *event;
	struct sample_fields fields;
	const struct address_space *space;
	struct attached_sources sources;
};

/* A macro, so that the calls behind it are dropped without optimisation too. */
#define has_runtimes(processor) (BUILT_WITH(runtimes) && (processor)->runtimes)

static enum kernel_symbols kernel_symbols_for(const struct event_list *event_list)
{
	bool samples_kernel = false, points_at_data = false;

	vec_for_each(event, &event_list->events) {
		samples_kernel |= !(event->attr.flags & ATTR_EXCLUDE_KERNEL);
		points_at_data |= !!(event->attr.sample_type & (SAMPLE_ADDR | SAMPLE_RAW));
	}
	return !samples_kernel  ? KERNEL_SYMBOLS_NONE
	       : points_at_data ? KERNEL_SYMBOLS_ALL
				: KERNEL_SYMBOLS_OF_CODE;
}

/* Takes over `kernel`. */
static struct record_processor *new_processor(const struct event_list *event_list,
					      const struct open_events *events,
					      struct live_kernel *kernel, const char *cache_root,
					      struct warnings *warnings)
{
	struct record_processor *processor = NEW(struct record_processor);

	processor->event_list = event_list;
	processor->events = events;
	processor->kernel = kernel;
	processor->files = mapped_files_new(cache_root, &processor->size_limit, warnings);
	processor->jit.warnings = warnings;
	processor->jit.limit = &processor->size_limit;
	processor->clock_offset = time_namespace_offset(events->all.items[0]->attr.clockid);
	processor->arch = machine_arch();
	processor->tasks = tasks_new(&processor->dsos);
	processor->scratch = HOST_ENCODER;
	return processor;
}

struct record_processor *record_processor_new(const struct event_list *event_list,
					      const struct open_events *events,
					      const char *cache_root, struct warnings *warnings)
{
	return new_processor(event_list, events,
			     live_kernel_new(kernel_symbols_for(event_list), warnings), cache_root,
			     warnings);
}

struct record_processor *record_processor_succeed(struct record_processor *earlier,
						  const char *cache_root)
{
	struct live_kernel *kernel = earlier->kernel;

	if (earlier->counts.kernel_symbol_changes || earlier->counts.lost)
		return record_processor_new(earlier->event_list, earlier->events, cache_root,
					    earlier->jit.warnings);
	earlier->kernel = NULL;
	return new_processor(earlier->event_list, earlier->events, kernel, cache_root,
			     earlier->jit.warnings);
}

void record_processor_forget_rules(struct record_processor *processor)
{
	unwinder_free(processor->unwinder);
	free(processor->frames);
	free(processor->addresses);
	free(processor->stack_pointers);
	processor->unwinder = NULL;
	processor->frames = NULL;
	processor->addresses = processor->stack_pointers = NULL;
	mapped_files_forget_tables(processor->files);
}

void record_processor_free(struct record_processor *processor)
{
	if (!processor)
		return;
	record_processor_forget_rules(processor);
	missed_mappings_free(&processor->missed);
	encoder_free(&processor->scratch);
	vec_free(&processor->jit_hit_rounds);
	map_free(&processor->live_processes);
	carry_over_free(processor->carry_over);
	tasks_free(processor->tasks);
	dsos_free(&processor->dsos);
	jit_files_free(&processor->jit);
	mapped_files_free(processor->files);
	if (processor->kernel)
		live_kernel_free(processor->kernel);
	free(processor);
}

static void write_scratch(struct record_processor *processor)
{
	writer_add(processor->writer, encoder_bytes(&processor->scratch));
	processor->scratch.out.size = 0;
}

void record_processor_begin(struct record_processor *processor, struct writer *writer,
			    enum name_route route)
{
	processor->writer = writer;
	processor->names = (struct name_sender){ route,
						 writer,
						 processor->kernel,
						 processor->files,
						 &processor->jit,
						 processor->runtimes,
						 monotonic_now(),
						 processor->round };
	if (has_runtimes(processor))
		runtimes_begin(processor->runtimes);
	processor->size_limit.spent = 0;
	processor->size_limit.room = size_limit_room_for_files(&processor->size_limit, 0);
	processor->counts = (struct processed_counts){ 0 };
	memset(processor->recent_hits, 0, sizeof(processor->recent_hits));
	memset(&processor->busy_processes, 0, sizeof(processor->busy_processes));
	vec_free(&processor->jit_hit_rounds);
	live_kernel_begin(processor->kernel, route == NAMES_TO_FILE, &processor->scratch,
			  processor->events->all.items[0]);
	write_scratch(processor);
}

/* A record's time on another clock; 0 if unknown. It can only err towards the present. */
static u64 time_on_clock(const struct record_processor *processor, const struct event *event,
			 u64 time, clockid_t clock)
{
	if (!time || !(event->attr.flags & ATTR_USE_CLOCKID))
		return 0;

	u64 age = clock_now(event->attr.clockid) - (u64)processor->clock_offset - time;

	return clock_now(clock) - age;
}

void record_processor_note_gap(struct record_processor *processor)
{
	if (!processor->missed.may_be_any)
		memset(processor->recent_hits, 0, sizeof(processor->recent_hits));
	missed_mappings_note_gap(&processor->missed);
}

void record_processor_meet(struct record_processor *processor, struct record *record)
{
	const struct event *event = processor->events->all.items[record->event];
	struct mmap_fields mmap;

	if (record->type == RECORD_LOST)
		record_processor_note_gap(processor);
	if (has_runtimes(processor))
		runtimes_meet(processor->runtimes, record, event);
	if (record->type != RECORD_MMAP2 || !mmap_decode(record, event, &mmap))
		return;

	struct file_identity identity =
		mapped_files_meet(processor->files, &mmap,
				  time_on_clock(processor, event, record->time, CLOCK_REALTIME));

	if (identity.is_hidden_from_perf)
		mmap2_set_code_id((u8 *)record->bytes, &identity.id);
	else if (identity.id.size)
		mmap2_set_build_id((u8 *)record->bytes, &identity.id, HOST_BIG_ENDIAN);
	jit_files_meet(&processor->jit, &mmap);
	if (has_runtimes(processor) && identity.fd)
		runtimes_meet_mapping(processor->runtimes, &mmap, record->time, &identity.id,
				      *identity.fd);
}

/* A map file may appear at any time, so it is looked for once in each round. */
static void hit_dso(struct record_processor *processor, const struct dso *dso)
{
	if (dso->kind != DSO_JIT) {
		mapped_files_hit(processor->files, dso);
		return;
	}

	u64 *last = vec_slot(&processor->jit_hit_rounds, dso->id);

	if (*last != processor->round + 1)
		jit_files_hit(&processor->jit, dso->pid);
	*last = processor->round + 1;
	processor->counts.jit_hits++;
}

static void hit_user(struct visit *visit, u64 address)
{
	u64 key = page_key(hash_u64(visit->space->version), address);
	u64 *recent = &visit->processor->recent_hits[key % RECENT_ADDRESSES];

	if (likely(*recent == key))
		return;
	/* Sites share pages. They count as generated code, which must be read while it lasts. */
	if (has_runtimes(visit->processor) && is_site_address(address)) {
		visit->processor->counts.jit_hits +=
			site_table_hit(runtimes_sites(visit->processor->runtimes), address);
		return;
	}

	const struct mapping *mapping = address_space_find(visit->space, address);

	if (mapping)
		hit_dso(visit->processor, mapping->dso);
	if (mapping && mapping->executable && has_only_a_map(mapping->dso))
		jit_files_hit(&visit->processor->jit, visit->fields.pid);
	/* After a gap, a sample outside all mappings must not pass as familiar. */
	if (mapping ? mapping->dso->kind != DSO_JIT : !visit->processor->missed.may_be_any)
		*recent = key;
}

static void hit_code(struct visit *visit, enum cpu_mode mode, u64 address)
{
	struct record_processor *processor = visit->processor;

	if (mode == CPU_MODE_USER)
		hit_user(visit, address);
	if (mode != CPU_MODE_KERNEL)
		return;
	if (!processor->has_looked_for_modules &&
	    !live_kernel_is_own_code(processor->kernel, address)) {
		processor->has_looked_for_modules = true;
		live_kernel_look_for_modules(processor->kernel, &processor->scratch,
					     processor->events->all.items[0], visit->fields.time);
		write_scratch(processor);
	}
	live_kernel_hit(processor->kernel, address);
}

static void hit_anywhere(struct visit *visit, u64 address)
{
	hit_user(visit, address);
	live_kernel_hit(visit->processor->kernel, address);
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
	live_kernel_hit_words(visit->processor->kernel, fields->raw);
}

static bool find_code(void *context, u64 address, struct code_range *range)
{
	const struct visit *visit = context;
	const struct mapping *mapping = address_space_find(visit->space, address);

	if (!mapping || !mapping->executable)
		return false;
	*range = mapping_code_range(
		mapping, mapped_files_unwind_tables(visit->processor->files, mapping->dso));
	return true;
}

static bool may_read_tables(void *context, u64 address)
{
	const struct visit *visit = context;
	const struct mapping *mapping = address_space_find(visit->space, address);

	return mapping && mapped_files_is_unchanged(visit->processor->files, mapping->dso);
}

/* Runtimes buffer their dumps, so the rules in them are of no use while recording. */
static bool awaits_generated_rules(void *context)
{
	const struct visit *visit = context;

	return jit_files_have_dump(&visit->processor->jit, visit->fields.pid);
}

static bool copy_is_full(const struct visit *visit)
{
	size_t asked = visit->event->attr.sample_stack_user;
	size_t size = visit->fields.stack.size;

	return size >= MIN(asked, LARGEST_RECORD - FULL_COPY_SLACK) || size == SHORT_COPY ||
	       size == SHORTEST_COPY;
}

static struct unwind_request request_for(struct visit *visit)
{
	const struct registers *registers = &visit->fields.user_registers;

	return (struct unwind_request){
		.arch = visit->processor->arch,
		.big_endian = HOST_BIG_ENDIAN,
		.task_is_32_bit = registers->abi & REGISTERS_32_BIT,
		.register_mask = registers->mask,
		.registers = registers->values,
		.stack = visit->fields.stack,
		.address_space_version = visit->space->code_version,
		.find_code = find_code,
		.context = visit,
		.may_read_tables = may_read_tables,
		.awaits_generated_rules = awaits_generated_rules,
	};
}

static size_t frame_limit(const struct visit *visit)
{
	return MIN(visit->event->attr.sample_max_stack ?: MOST_FRAMES, MOST_FRAMES);
}

static struct unwound_chain chain_of_frames(struct record_processor *processor, size_t count)
{
	size_t chained = 0;

	for (size_t i = 0; i < count; i++)
		processor->addresses[i] =
			processor->frames[i].address - processor->frames[i].is_return;
	while (chained < count && processor->frames[count - 1 - chained].is_chained)
		chained++;
	return (struct unwound_chain){ processor->addresses, count, .chained_count = chained };
}

/* The fast lane gives samples as the kernel wrote them. All others have been trimmed. */
static struct chain_tail chain_tail_of(const struct visit *visit)
{
	struct chain_tail tail = stack_copy_chain_tail(visit->processor->arch, &visit->fields);

	return tail.count ? tail : stored_chain_tail(&visit->fields, HOST_BIG_ENDIAN);
}

static void ask_sources(struct visit *visit, struct unwind_request *request)
{
	struct record_processor *processor = visit->processor;

	visit->sources = runtimes_of(processor->runtimes, visit->fields.pid);
	if (visit->sources.stepping) {
		request->step_runtime = runtimes_step;
		request->runtime = visit->sources.stepping;
		request->time =
			time_on_clock(processor, visit->event, visit->fields.time, CLOCK_MONOTONIC);
	}
	if (!visit->sources.splicing)
		return;
	if (!processor->stack_pointers)
		processor->stack_pointers = xcalloc(MOST_FRAMES, sizeof(u64));
	request->stack_pointers = processor->stack_pointers;
}

static bool is_cut(enum stack_end end)
{
	return end == STACK_COPY_EXHAUSTED || end == STACK_NO_RULE;
}

static struct unwound_chain unwind_natively(struct visit *visit, struct unwind_request *request,
					    enum stack_end *end)
{
	struct record_processor *processor = visit->processor;
	size_t count = unwinder_run(processor->unwinder, request, processor->frames,
				    frame_limit(visit), end);

	/* Few stacks need the tail, so it is not sought for the others. */
	if (unlikely(is_cut(*end)) && !request->stack_pointers) {
		request->chain_tail = chain_tail_of(visit);
		if (request->chain_tail.count)
			count = unwinder_run(processor->unwinder, request, processor->frames,
					     frame_limit(visit), end);
	}
	if (unlikely(sample_has_skid(&visit->fields, visit->event, processor->arch)))
		count = skid_check(request, processor->frames, count, end);
	return chain_of_frames(processor, count);
}

static void splice_sites(struct visit *visit, struct unwind_request *request,
			 struct unwound_chain *chain, enum stack_end *end)
{
	struct record_processor *processor = visit->processor;
	struct runtime_process *process = visit->sources.splicing;
	struct native_stack stack = { visit->event,
				      &visit->fields,
				      visit->space,
				      processor->addresses,
				      processor->stack_pointers,
				      chain->count,
				      frame_limit(visit),
				      *end };

	process->runtime->source->splice(process, &stack);
	/* The tail has no stack pointers, so only a stack that stays native can have it. */
	if (stack.count == chain->count && is_cut(stack.end) && chain_tail_of(visit).count) {
		request->stack_pointers = NULL;
		*chain = unwind_natively(visit, request, end);
		return;
	}
	chain->count = stack.count;
	*end = stack.end;
}

/* Says whether the stack is a runtime's, which no reader could take further. */
static bool add_sites(struct visit *visit, struct unwind_request *request,
		      struct unwound_chain *chain, enum stack_end *end)
{
	if (visit->sources.splicing)
		splice_sites(visit, request, chain, end);
	for (size_t i = 0; i < chain->count; i++)
		if (is_site_address(chain->addresses[i]))
			return true;
	return *end == STACK_RUNTIME_FAILED;
}

/* False if the sample must keep some of its copy, since other files might take its stack further.
 */
static bool find_frames(struct visit *visit, struct unwound_chain *chain)
{
	struct record_processor *processor = visit->processor;
	struct unwind_request request = request_for(visit);
	enum stack_end end;

	if (unlikely(!processor->unwinder)) {
		processor->unwinder = unwinder_new();
		processor->frames = xcalloc(MOST_FRAMES, sizeof(*processor->frames));
		processor->addresses = xcalloc(MOST_FRAMES, sizeof(*processor->addresses));
	}
	if (has_runtimes(processor))
		ask_sources(visit, &request);

	*chain = unwind_natively(visit, &request, &end);

	bool has_sites = BUILT_WITH(runtimes) &&
			 unlikely(visit->sources.stepping || visit->sources.splicing) &&
			 add_sites(visit, &request, chain, &end);

	chain->end = likely(end == STACK_ROOT_REACHED) ? CHAIN_END_ROOT : chain_end_of_stack(end);
	return end == STACK_ROOT_REACHED || end == STACK_DEPTH_LIMIT || end == STACK_SKID ||
	       has_sites || chain->chained_count ||
	       (end == STACK_COPY_EXHAUSTED && copy_is_full(visit));
}

static bool unwind(struct visit *visit, struct unwound_chain *chain)
{
	bool is_finished = find_frames(visit, chain);

	for (size_t i = 0; i < chain->count; i++)
		hit_user(visit, chain->addresses[i]);
	return is_finished;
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

static void cut_off_secrets(struct visit *visit, struct record *record)
{
	size_t size = stack_copy_public_size(visit->processor->arch, &visit->fields, visit->space);

	if (size < visit->fields.stack_capacity)
		sample_cut_stack(record, &visit->fields, size,
				 stack_copy_public_tail(&visit->fields, visit->space),
				 HOST_BIG_ENDIAN);
}

/* A plain copy is unwound too, to learn which files its reader will need. */
static void hit_plain_copy(struct visit *visit)
{
	struct record_processor *processor = visit->processor;
	struct busy_process *busy =
		busy_processes_find(&processor->busy_processes, visit->fields.pid);
	struct unwound_chain chain;

	busy->sampled += visit->fields.stack.size;
	if (!busy_processes_weigh(&processor->busy_processes, busy, visit->space,
				  processor->files) &&
	    !unwind(visit, &chain))
		hit_words_of_copy(visit);
}

static void keep_rest_of_copy(struct visit *visit, struct record *record)
{
	struct record_processor *processor = visit->processor;
	struct sample_fields *fields = &visit->fields;
	const bool was_full = copy_is_full(visit);
	struct stack_rest rest;

	cut_off_secrets(visit, record);
	/* First, since the registers of the rest are taken from the copy. */
	stack_copy_scrub(processor->arch, fields, visit->space);

	struct unwind_request request = request_for(visit);

	unwinder_find_rest(processor->unwinder, &request, processor->frames, frame_limit(visit),
			   &rest);
	if (rest.end < fields->stack.size)
		sample_cut_stack(record, fields, rest.end,
				 stored_chain_tail(fields, HOST_BIG_ENDIAN), HOST_BIG_ENDIAN);
	hit_words_of_copy(visit);

	struct unwound_chain before = chain_of_frames(processor, rest.frames_before);

	before.end = was_full ? CHAIN_END_COPY_EXHAUSTED : CHAIN_END_ROOT;
	encode_partly_unwound_sample(&processor->scratch, record, fields, before, rest.registers,
				     rest.start);
}

/* False if some of the copy had to stay. */
static bool replace_copy_by_frames(struct visit *visit, struct record *record)
{
	struct record_processor *processor = visit->processor;
	struct unwound_chain chain;

	if (unwind(visit, &chain)) {
		encode_unwound_sample(&processor->scratch, record, &visit->fields, chain);
		return true;
	}
	keep_rest_of_copy(visit, record);
	processor->counts.unfinished += visit->fields.stack.size > 0;
	return false;
}

static const struct address_space *space_of(struct record_processor *processor,
					    const struct sample_fields *fields)
{
	return tasks_user_space(processor->tasks,
				tasks_find(processor->tasks, fields->pid, fields->tid),
				fields->misc & MISC_CPU_MODE);
}

void record_processor_unwind(struct record_processor *processor, const struct record *record,
			     const struct sample_fields *fields, const u8 *next,
			     struct encoder *unwound)
{
	struct visit visit = { processor, processor->events->all.items[record->event], *fields,
			       space_of(processor, fields) };
	struct unwound_chain chain;

	if (next && processor->unwinder)
		stack_hints_fetch_ahead(&processor->hints, processor->unwinder, processor->arch,
					visit.event, fields, record->bytes,
					(struct bytes){ next, record->size });

	bool is_finished = find_frames(&visit, &chain);

	stack_hints_learn(&processor->hints, processor->arch, visit.event, fields,
			  processor->frames, chain.count);
	if (is_finished)
		encode_unwound_sample(unwound, record, fields, chain);
}

static void make_up_for_missed_mappings(struct visit *visit)
{
	struct record_processor *processor = visit->processor;
	const struct sample_fields *fields = &visit->fields;
	const struct mapping *mapping = address_space_find(visit->space, fields->ip);

	if ((mapping && mapping->executable) || (fields->misc & MISC_CPU_MODE) != CPU_MODE_USER ||
	    !missed_mappings_are_due(&processor->missed, fields->pid))
		return;

	CLEANUP(encoder_free) struct encoder records = HOST_ENCODER;

	synthesize_process(&records, processor->events->all.items[0], fields->pid,
			   open_events_map_data(processor->events), fields->time);
	record_processor_follow(processor, &records);
	visit->space = space_of(processor, fields);
}

/* Changes the sample in place, or else leaves another form of it in `scratch`. */
static void take_sample(struct record_processor *processor, struct record *record,
			const struct event *event)
{
	struct visit visit = { processor, event };

	tally_sample(&processor->counts.samples, record->time);
	if (!sample_decode(record, event, &visit.fields))
		return;
	visit.space = space_of(processor, &visit.fields);
	if (unlikely(processor->missed.may_be_any))
		make_up_for_missed_mappings(&visit);
	hit_recorded_addresses(&visit);

	bool has_copy =
		event->attr.sample_type & SAMPLE_STACK_USER && visit.fields.user_registers.values;

	if (has_copy && processor->event_list->events.items[event->index].is_unwound) {
		has_copy = !replace_copy_by_frames(&visit, record);
	} else if (has_copy) {
		cut_off_secrets(&visit, record);
		hit_plain_copy(&visit);
	}
	name_sender_precede_sample(&processor->names, has_copy);
}

static void take_other(struct record_processor *processor, const struct record *record,
		       const struct event *event)
{
	struct task_fields task;
	struct comm_fields comm;
	struct mmap_fields mmap;
	struct lost_fields lost;

	tasks_apply(processor->tasks, record, event);
	processor->counts.kernel_symbol_changes += record->type == RECORD_KSYMBOL;
	if (record->type == RECORD_LOST && lost_decode(record, event, &lost))
		processor->counts.lost += lost.count;
	if (record->type == RECORD_COMM && comm_decode(record, event, &comm)) {
		map_put(&processor->live_processes, (u32)comm.pid, processor);
		if (comm.is_exec)
			jit_files_new_program(
				&processor->jit, comm.pid, record->time,
				time_on_clock(processor, event, record->time, CLOCK_REALTIME));
	}
	if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) &&
	    mmap_decode(record, event, &mmap) && mmap.executable)
		busy_processes_forget(&processor->busy_processes, mmap.pid);
	if (record->type == RECORD_FORK && task_decode(record, event, &task)) {
		map_put(&processor->live_processes, (u32)task.pid, processor);
		if (task.pid == task.tid) {
			busy_processes_forget(&processor->busy_processes, task.pid);
			jit_files_new_program(
				&processor->jit, task.pid, record->time,
				time_on_clock(processor, event, record->time, CLOCK_REALTIME));
		}
	}
}

void record_processor_inherit(struct record_processor *processor, struct record_processor *earlier,
			      u64 time, struct bytes waiting)
{
	CLEANUP(encoder_free) struct encoder records = HOST_ENCODER, waits = HOST_ENCODER;

	carry_over_write(earlier->carry_over, processor->events->all.items[0], time, &records,
			 &waits);
	processor->carry_over = earlier->carry_over;
	earlier->carry_over = NULL;
	processor->runtimes = earlier->runtimes;
	carry_over_move(processor->carry_over, processor->tasks, time);

	size_t carried_size = records.out.size;

	encode_bytes(&records, waiting);
	for (size_t at = 0; at < records.out.size;) {
		struct record record =
			open_events_record(processor->events, (const u8 *)records.out.data + at);
		const struct event *event = processor->events->all.items[record.event];
		bool is_carried = at < carried_size;
		struct mmap_fields mmap;

		at += record.size;
		if (is_carried)
			take_other(processor, &record, event);
		if (record.type != RECORD_MMAP2 || !mmap_decode(&record, event, &mmap))
			continue;
		mapped_files_inherit(processor->files, earlier->files, &mmap,
				     !task_is_gone(mmap.pid));
		jit_files_meet(&processor->jit, &mmap);
		if (is_carried)
			carry_over_take(processor->carry_over, &record, event);
	}
}

struct record_processor *record_processor_replace(struct record_processor *earlier,
						  const char *cache_root,
						  bool (*next_record)(void *, struct record *),
						  void *context)
{
	struct record_processor *processor =
		new_processor(earlier->event_list, earlier->events, earlier->kernel, cache_root,
			      earlier->jit.warnings);
	struct mmap_fields mmap;

	for (struct record record; next_record(context, &record);) {
		if (record.type != RECORD_MMAP2 ||
		    !mmap_decode(&record, processor->events->all.items[record.event], &mmap))
			continue;
		mapped_files_inherit(processor->files, earlier->files, &mmap, true);
		jit_files_inherit(&processor->jit, &earlier->jit, mmap.pid);
	}
	processor->watcher = earlier->watcher;
	processor->runtimes = earlier->runtimes;
	if (earlier->missed.may_be_any)
		missed_mappings_note_gap(&processor->missed);
	earlier->kernel = NULL;
	record_processor_free(earlier);
	return processor;
}

void record_processor_retake(struct record_processor *processor, const struct record *record)
{
	struct visit visit = { processor, processor->events->all.items[record->event] };

	if (record->type != RECORD_SAMPLE) {
		take_other(processor, record, visit.event);
		return;
	}
	tally_sample(&processor->counts.samples, record->time);
	if (!sample_decode(record, visit.event, &visit.fields))
		return;
	visit.space = space_of(processor, &visit.fields);
	hit_recorded_addresses(&visit);

	bool has_copy = visit.event->attr.sample_type & SAMPLE_STACK_USER &&
			visit.fields.user_registers.values;

	if (has_copy && processor->event_list->events.items[record->event].is_unwound) {
		processor->counts.unfinished += visit.fields.stack.size > 0;
		hit_words_of_copy(&visit);
	} else if (has_copy) {
		hit_plain_copy(&visit);
	}
	name_sender_precede_sample(&processor->names, has_copy);
}

bool record_processor_is_full(const struct record_processor *processor)
{
	return size_limit_is_reached(&processor->size_limit, writer_size(processor->writer));
}

/* Leaves the other form in `scratch`. A file that no path leads to has the inode 0. */
static void replace_build_id_by_inode(struct record_processor *processor,
				      const struct record *record, const struct event *event)
{
	struct mmap_fields mmap;
	struct stat status;

	if (record->type != RECORD_MMAP2 ||
	    !(record_misc(record, HOST_BIG_ENDIAN) & MISC_MMAP_BUILD_ID) ||
	    !mmap_decode(record, event, &mmap))
		return;
	if (*mmap.path != '/' || stat(mmap.path, &status))
		status = (struct stat){ 0 };
	encode_bytes(&processor->scratch, (struct bytes){ record->bytes, record->size });
	mmap2_set_inode((u8 *)processor->scratch.out.data, major(status.st_dev),
			minor(status.st_dev), status.st_ino);
}

static void take(struct record_processor *processor, struct record *record, bool may_lend)
{
	const struct event *event = processor->events->all.items[record->event];

	open_events_rename_late(processor->events, record);
	if (unlikely(processor->watcher) &&
	    !processor->watcher->see(processor->watcher, record, event, processor->tasks))
		return;
	if (record->type != RECORD_SAMPLE) {
		take_other(processor, record, event);
		if (processor->writes_inodes)
			replace_build_id_by_inode(processor, record, event);
		if (has_runtimes(processor))
			runtimes_take(processor->runtimes, record, event);
	} else if (record_processor_is_full(processor)) {
		return;
	} else {
		take_sample(processor, record, event);
	}

	struct record written = *record;

	if (processor->scratch.out.size) {
		written.bytes = (const u8 *)processor->scratch.out.data;
		written.size = (u32)processor->scratch.out.size;
	}
	if (processor->carry_over)
		carry_over_take(processor->carry_over, &written, event);
	if (processor->scratch.out.size)
		write_scratch(processor);
	else if (may_lend)
		writer_lend(processor->writer, (struct bytes){ record->bytes, record->size });
	else
		writer_add(processor->writer, (struct bytes){ record->bytes, record->size });
}

void record_processor_take(struct record_processor *processor, struct record *record)
{
	take(processor, record, record->type == RECORD_SAMPLE);
}

void record_processor_take_early(struct record_processor *processor, struct record *sample)
{
	take(processor, sample, false);
}

void record_processor_follow(struct record_processor *processor, const struct encoder *records)
{
	for (size_t at = 0; at < records->out.size;) {
		struct record record =
			open_events_record(processor->events, (const u8 *)records->out.data + at);

		at += record.size;
		record_processor_meet(processor, &record);
		record_processor_take(processor, &record);
	}
}

static void reserve_for_files(struct record_processor *processor)
{
	struct size_limit *limit = &processor->size_limit;

	limit->room = size_limit_room_for_files(limit, writer_size(processor->writer));
	if (!limit->bytes || record_processor_is_full(processor))
		return;
	limit->reserved = jit_files_size_due(&processor->jit, limit->room);
	limit->reserved += mapped_files_size_due(processor->files, limit->room - limit->reserved);
}

void record_processor_end_round(struct record_processor *processor)
{
	busy_processes_weigh_all(&processor->busy_processes, processor->tasks, processor->files);
	reserve_for_files(processor);
	if (has_runtimes(processor))
		runtimes_end_round(processor->runtimes);
	processor->has_looked_for_modules = false;
	tasks_next_epoch(processor->tasks);
	tasks_release_epochs(processor->tasks, ++processor->round);
}
