/* Finds the frames of a sample's stack copy, and keeps of the copy only what is left to do. */
#include "profile/stored_chain.h"
#include "record/memory/pressure.h"
#include "record/samples/stack_copy.h"
#include "record/samples/visit.h"
#include "unwind/code_range.h"
#include "unwind/skid.h"

#define MOST_FRAMES (LARGEST_RECORD / sizeof(u64))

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

	return size >= MIN(asked, LEAST_FULL_COPY) || size == SHORT_COPY || size == SHORTEST_COPY;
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
		visit_hit_user(visit, chain->addresses[i]);
	return is_finished;
}

void visit_cut_off_secrets(struct visit *visit, struct record *record)
{
	size_t size = stack_copy_public_size(visit->processor->arch, &visit->fields, visit->space);

	if (size < visit->fields.stack_capacity)
		sample_cut_stack(record, &visit->fields, size,
				 stack_copy_public_tail(&visit->fields, visit->space),
				 HOST_BIG_ENDIAN);
}

void visit_hit_plain_copy(struct visit *visit)
{
	struct record_processor *processor = visit->processor;
	struct busy_process *busy =
		busy_processes_find(&processor->busy_processes, visit->fields.pid);
	struct unwound_chain chain;

	busy->sampled += visit->fields.stack.size;
	if (!busy_processes_weigh(&processor->busy_processes, busy, visit->space,
				  processor->files) &&
	    !unwind(visit, &chain))
		visit_hit_words_of_copy(visit);
}

static void keep_rest_of_copy(struct visit *visit, struct record *record)
{
	struct record_processor *processor = visit->processor;
	struct sample_fields *fields = &visit->fields;
	const bool was_full = copy_is_full(visit);
	struct stack_rest rest;

	visit_cut_off_secrets(visit, record);
	/* First, since the registers of the rest are taken from the copy. */
	stack_copy_scrub(processor->arch, fields, visit->space);

	struct unwind_request request = request_for(visit);

	unwinder_find_rest(processor->unwinder, &request, processor->frames, frame_limit(visit),
			   &rest);
	if (rest.end < fields->stack.size)
		sample_cut_stack(record, fields, rest.end,
				 stored_chain_tail(fields, HOST_BIG_ENDIAN), HOST_BIG_ENDIAN);
	visit_hit_words_of_copy(visit);

	struct unwound_chain before = chain_of_frames(processor, rest.frames_before);

	before.end = was_full ? CHAIN_END_COPY_EXHAUSTED : CHAIN_END_ROOT;
	encode_partly_unwound_sample(&processor->scratch, record, fields, before, rest.registers,
				     rest.start);
}

bool visit_replace_copy_by_frames(struct visit *visit, struct record *record)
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
