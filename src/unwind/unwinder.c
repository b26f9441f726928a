/* The walk up one stack: fast rules where they do, the full interpreter in between. */
#include "unwind/unwinder.h"

#include "base/built_with.h"
#include "unwind/cache.h"
#include "unwind/frame_search.h"
#include "unwind/pointer_chain.h"
#include "unwind/root_search.h"
#include "unwind/skipped_caller.h"
#include "unwind/step.h"

/* The sizes of address space that arm64 kernels are built for. Signatures take the bits above. */
static const u8 address_widths[] = { 36, 39, 42, 47, 48, 52 };

struct unwinder {
	struct rule_cache cache;
};

/* A caller's frame from which a later walk can go on. */
struct checkpoint {
	size_t frames_before;
	struct frame_state frame;
};

struct checkpoints {
	struct checkpoint last, last_by_tables;
	bool left_tables; /* some step so far had no table behind it */
	bool lacked_rule; /* for the last frame, so nothing speaks against the steps to it */
};

struct stack_walk {
	struct cache_view view;
	struct stepper stepper;
	bool use_fast_rules, resumes;
	struct checkpoints *checkpoints; /* or NULL */
	u64 address_mask;                /* takes the signature off a return address */
	u64 first_record;                /* the frame pointer at the start; 0 if unknown */
	struct unwound_frame *frames;
	size_t count, limit;
	size_t proven_count; /* if not 0, later frames count only if the root is reached */
	enum stack_end end;
	bool needs_every_register; /* the walk failed for want of what fast rules forgot */
};

const char *stack_end_name(enum stack_end end)
{
	static const char *const names[STACK_END_COUNT] = {
		[STACK_NOT_UNWOUND] = "not unwound",
		[STACK_ROOT_REACHED] = "root reached",
		[STACK_COPY_EXHAUSTED] = "copy exhausted",
		[STACK_NO_RULE] = "no rule",
		[STACK_FILE_MISSING] = "file missing",
		[STACK_NO_PROGRESS] = "no progress",
		[STACK_BAD_ADDRESS] = "bad address",
		[STACK_DEPTH_LIMIT] = "depth limit",
		[STACK_SKID] = "skid",
		[STACK_RUNTIME_FAILED] = "runtime walk failed",
	};

	return names[end];
}

struct unwinder *unwinder_new(void)
{
	return NEW(struct unwinder);
}

void unwinder_free(struct unwinder *unwinder)
{
	if (unwinder)
		rule_cache_free(&unwinder->cache);
	free(unwinder);
}

void unwinder_warm_up(const struct unwinder *unwinder)
{
	const struct rule_cache *cache = &unwinder->cache;

	/* Two lines fill one of the CPU's. */
	for (size_t i = 0; i < ARRAY_SIZE(cache->returns); i += 2) {
		__builtin_prefetch(&cache->returns[i], 0, 2);
		__builtin_prefetch(&cache->leaves[i], 0, 2);
	}
}

void unwinder_expect_leaf(struct unwinder *unwinder, u64 address)
{
	__builtin_prefetch(rule_cache_line(unwinder->cache.leaves, address));
}

static const struct arch *task_arch(const struct unwind_request *request)
{
	const struct arch *arch = request->arch;

	if (arch && request->task_is_32_bit && arch->word_size == 8)
		arch = arch->compat;
	return arch && arch->abi ? arch : NULL;
}

static bool load_registers(struct frame_state *frame, const struct unwind_request *request,
			   const struct arch *arch)
{
	const struct unwind_abi *abi = arch->abi;
	u64 word_mask = arch->word_size == 8 ? UINT64_MAX : UINT32_MAX;
	const u8 *at = request->registers;
	u64 address;

	frame->abi = abi;
	frame->word_size = arch->word_size;
	frame->big_endian = request->big_endian;
	frame->stack = request->stack;
	frame->known = request->register_mask & (BIT(MAX_REGISTERS) - 1);
	for (u64 left = frame->known; left; left &= left - 1, at += sizeof(u64))
		frame->registers[__builtin_ctzll(left)] =
			load_u64(at, request->big_endian) & word_mask;
	/* A 32-bit task's registers have the same indexes, but for arm64's program counter. */
	if (frame_register(frame, request->arch->abi->program_counter, &address) != FETCH_DONE)
		return false;
	frame_set_register(frame, abi->program_counter, address);
	return frame_register(frame, abi->stack_pointer, &frame->stack_address) == FETCH_DONE;
}

/*
 * Other readers take the program counter of a rest for a leaf's, so it is stored as an address
 * within the call. That is odd, or even in Thumb code.
 */
static u64 address_within_call(const struct unwind_abi *abi, u64 return_address)
{
	return return_address - (abi->has_thumb_bit && return_address & 1 ? 3 : 1);
}

static void return_to_rest(struct frame_state *frame)
{
	u64 *address = &frame->registers[frame->abi->program_counter];

	*address += frame->abi->has_thumb_bit && !(*address & 1) ? 3 : 1;
	for (u64 left = frame->known; left; left &= left - 1)
		if (!frame->registers[__builtin_ctzll(left)])
			frame->known &= ~BIT(__builtin_ctzll(left));
}

static ALWAYS_INLINE u64 load_word(const u8 *at, unsigned word_size, bool big_endian)
{
	return word_size == 8 ? load_u64(at, big_endian) : load_u32(at, big_endian);
}

/*
 * Takes frames for as long as nothing is unusual, and leaves the first other one untouched for the
 * interpreter, which alone decides why a stack ends.
 */
static ALWAYS_INLINE void follow_fast_rules_as(struct stack_walk *walk, unsigned word_size,
					       bool big_endian)
{
	struct frame_state *frame = &walk->stepper.frame;
	const struct unwind_abi *abi = frame->abi;
	struct rule_cache *cache = walk->view.cache;
	bool is_return = walk->stepper.is_return;
	struct cache_line *lines = is_return ? cache->returns : cache->leaves;
	struct unwound_frame *first = walk->frames + walk->count, *next = first;
	const struct unwound_frame *end = walk->frames + walk->limit;
	const u8 *copy = frame->stack.data;
	const u64 copy_address = frame->stack_address, last_slot = frame->stack.size - word_size;
	const u64 address_space = walk->view.address_space, address_mask = walk->address_mask;
	const u64 without_thumb_bit = ~(u64)abi->has_thumb_bit;
	u64 address = frame->registers[abi->program_counter];
	u64 stack = frame->registers[abi->stack_pointer];
	bool has_pointer = frame->known & BIT(abi->frame_pointer);
	u64 pointer = has_pointer ? frame->registers[abi->frame_pointer] : 0;

	while (end - next > 1) {
		struct cache_line *line = rule_cache_line(lines, address);

		if (unlikely(line->address != address || line->address_space != address_space))
			rule_cache_fill(&walk->view, address, is_return, line);

		struct fast_rule rule = line->fast;
		bool from_pointer = rule.base == FAST_FROM_FRAME_POINTER;
		bool restores_pointer = rule.frame_pointer_offset != rule.return_offset;
		u64 caller_stack = (from_pointer ? pointer : stack) + rule.distance;
		u64 return_slot = caller_stack - copy_address + (u64)rule.return_offset;
		u64 pointer_slot = caller_stack - copy_address + (u64)rule.frame_pointer_offset;

		/* A rule that is not fast has no distance, so it fails the first test. */
		if (unlikely(caller_stack <= stack || return_slot > last_slot ||
			     pointer_slot > last_slot || from_pointer > has_pointer))
			break;

		u64 saved_pointer = load_word(copy + pointer_slot, word_size, big_endian);

		*next++ = (struct unwound_frame){ address & without_thumb_bit, is_return, false,
						  (u32)return_slot };
		address = load_word(copy + return_slot, word_size, big_endian) & address_mask;
		pointer = restores_pointer ? saved_pointer : pointer;
		has_pointer |= restores_pointer;
		stack = caller_stack;
		lines = cache->returns;
		is_return = true;
	}
	if (next == first)
		return;
	walk->count += (size_t)(next - first);
	walk->stepper.is_return = walk->stepper.took_shortcut = true;
	frame->known = 0;
	frame_set_register(frame, abi->program_counter, address);
	frame_set_register(frame, abi->stack_pointer, stack);
	if (has_pointer)
		frame_set_register(frame, abi->frame_pointer, pointer);
}

static void follow_fast_rules(struct stack_walk *walk)
{
	const struct frame_state *frame = &walk->stepper.frame;

	if (frame->stack.size < frame->word_size ||
	    !(frame->known & BIT(frame->abi->stack_pointer)))
		return;
	if (frame->word_size == 8 && frame->big_endian)
		follow_fast_rules_as(walk, 8, true);
	else if (frame->word_size == 8)
		follow_fast_rules_as(walk, 8, false);
	else if (frame->big_endian)
		follow_fast_rules_as(walk, 4, true);
	else
		follow_fast_rules_as(walk, 4, false);
}

static bool finish(struct stack_walk *walk, enum stack_end end)
{
	walk->end = end;
	return false;
}

/* Whether a caller that no table vouches for is borne out by what lies at its address. */
static bool is_confirmed(const struct stack_walk *walk, const struct frame_rule *callee,
			 const struct frame_rule *caller)
{
	const struct frame_state *frame = &walk->stepper.frame;
	const struct unwind_abi *abi = frame->abi;

	if (callee->method != STEP_FRAME_RECORD)
		return caller->calls;
	/*
	 * Without rules the record may be stale, or lie below a realigned stack and so not tell the
	 * caller's stack pointer. It must lead to a function that goes on with the chain.
	 */
	if (!frame_rule_can_call(caller, callee) ||
	    (!callee->is_generated && !caller->has_frame_record))
		return false;
	return (!caller->is_generated && !callee->may_lack_record) ||
	       frame->registers[abi->frame_pointer] >= frame->registers[abi->stack_pointer];
}

static bool needs_confirming(const struct frame_rule *rule)
{
	return rule && (rule->is_deduced || rule->method == STEP_FRAME_RECORD);
}

/* Adds the frame that the registers describe. `callee` is the rule that led to it, or NULL. */
static bool add_frame(struct stack_walk *walk, const struct frame_rule *callee,
		      const struct frame_rule **rule)
{
	const struct frame_state *frame = &walk->stepper.frame;
	u64 address = frame->registers[frame->abi->program_counter];
	u64 plain_address = address & ~(u64)frame->abi->has_thumb_bit;
	bool is_return = walk->stepper.is_return;

	*rule = rule_cache_find(&walk->view, address, is_return);
	if (needs_confirming(callee) && !is_confirmed(walk, callee, *rule))
		return finish(walk, STACK_NO_RULE);
	if (is_return && !address)
		return finish(walk, STACK_ROOT_REACHED);
	if (walk->count && (*rule)->end == STACK_BAD_ADDRESS)
		return finish(walk, STACK_BAD_ADDRESS);
	if (walk->count == walk->limit)
		return finish(walk, STACK_DEPTH_LIMIT);
	/* Nothing called a signal trampoline, so what lies before it is another function. */
	is_return &= (*rule)->method != STEP_SIGNAL_CONTEXT;
	walk->frames[walk->count++] = (struct unwound_frame){ plain_address, is_return };
	return true;
}

/* The child of clone() comes back from the system call into code that describes its parent. */
static bool is_new_thread(const struct stack_walk *walk, const struct frame_rule *rule)
{
	const struct frame_state *frame = &walk->stepper.frame;
	const struct unwind_abi *abi = frame->abi;
	u64 registers[MAX_REGISTERS];

	if (!rule->may_follow_clone || !abi->is_new_thread)
		return false;
	for (u8 i = 0; i < MAX_REGISTERS; i++)
		registers[i] = frame->known & BIT(i) ? frame->registers[i] : UINT64_MAX;
	return abi->is_new_thread(registers);
}

static void restore_frame_register(struct stack_walk *walk, const struct frame_rule *rule)
{
	struct frame_state *frame = &walk->stepper.frame;

	if (rule->frame_size != FRAME_SIZE_UNKNOWN &&
	    !(frame->known & BIT(frame->abi->frame_pointer)) &&
	    search_frame_register(&walk->view, rule, frame) == SEARCH_UNRIVALLED &&
	    !walk->proven_count)
		walk->proven_count = walk->count;
}

static bool leave_for_root(struct stack_walk *walk, const struct frame_rule *rule)
{
	struct frame_state *frame = &walk->stepper.frame;
	u64 root;

	if (rule->end != STACK_NO_RULE || rule->is_generated || !walk->stepper.is_return ||
	    !search_root_as_caller(&walk->view, frame, &root))
		return false;
	frame_set_register(frame, frame->abi->program_counter, root);
	return true;
}

static bool finish_by_chain(struct stack_walk *walk, const struct frame_rule *rule,
			    enum stack_end end)
{
	struct stuck_stack stack = { &walk->stepper.frame, rule,         walk->first_record,
				     walk->address_mask,   walk->frames, walk->count,
				     walk->limit };

	pointer_chain_follow(&walk->view, &stack, &end);
	walk->count = stack.count;
	return finish(walk, end);
}

/* Whether the frame pointer may be that of a caller, so that a step by it would skip frames. */
static bool doubts_record(const struct stack_walk *walk, const struct frame_rule *rule)
{
	const struct unwind_request *request = walk->view.request;
	const struct frame_state *frame = &walk->stepper.frame;

	if (rule->method != STEP_FRAME_RECORD)
		return false;
	if (!rule->may_lack_record && !(rule->is_generated && request->awaits_generated_rules &&
					request->awaits_generated_rules(request->context)))
		return false;
	return (!walk->stepper.is_return && frame->abi->link_register != NO_REGISTER) ||
	       !record_is_first_return(&walk->view, frame);
}

/* Clears `rule_taken` if it leaves by other means than that rule. */
static bool leave_frame(struct stack_walk *walk, const struct frame_rule **rule_taken)
{
	const struct frame_rule *rule = *rule_taken;
	struct stepper *stepper = &walk->stepper;

	if (is_new_thread(walk, rule))
		return finish(walk, STACK_ROOT_REACHED);
	if ((rule->method == STEP_NONE || rule->may_lack_record) && leave_for_root(walk, rule)) {
		*rule_taken = NULL;
		return true;
	}
	if (rule->method == STEP_NONE)
		return finish(walk, rule->end);
	if (rule->switches_stack)
		return finish_by_chain(walk, rule, STACK_NO_RULE);
	if (doubts_record(walk, rule))
		return finish(walk, STACK_NO_RULE);
	restore_frame_register(walk, rule);
	switch (step_to_caller(stepper, rule)) {
	case STEP_DONE:
		stepper->frame.registers[stepper->frame.abi->program_counter] &= walk->address_mask;
		return true;
	case STEP_AT_ROOT:
		return finish(walk, STACK_ROOT_REACHED);
	case STEP_NEEDS_REGISTER:
		walk->needs_every_register = stepper->took_shortcut;
		return finish(walk, stepper->lost_to_copy ? STACK_COPY_EXHAUSTED : STACK_NO_RULE);
	case STEP_OUTSIDE_COPY:
		return finish_by_chain(walk, rule, STACK_COPY_EXHAUSTED);
	case STEP_STUCK:
		return finish(walk, STACK_NO_PROGRESS);
	default:
		return finish(walk, STACK_NO_RULE);
	}
}

/* Of the frame that was just added, whose rule that is. */
static void set_checkpoint(struct stack_walk *walk, const struct frame_rule *rule)
{
	struct checkpoints *points = walk->checkpoints;
	const struct frame_state *frame = &walk->stepper.frame;
	const struct unwind_abi *abi = frame->abi;
	u64 stack;

	if (walk->stepper.is_return && !walk->proven_count &&
	    frame->known & BIT(abi->frame_pointer) &&
	    frame_register(frame, abi->stack_pointer, &stack) == FETCH_DONE &&
	    stack - frame->stack_address < frame->stack.size) {
		points->last = (struct checkpoint){ walk->count - 1, *frame };
		if (!points->left_tables)
			points->last_by_tables = points->last;
	}
	points->left_tables |= needs_confirming(rule) || rule->method == STEP_BACK_CHAIN;
	points->lacked_rule = rule->method == STEP_NONE || rule->may_lack_record;
}

/* Offers the frame that was just added to the runtime. */
static enum runtime_step leave_by_runtime(struct stack_walk *walk)
{
	const struct unwind_request *request = walk->view.request;
	struct frame_state *state = &walk->stepper.frame;
	const u64 stack = state->registers[state->abi->stack_pointer];
	struct runtime_frame frame = { state, walk->stepper.is_return, request, walk->address_mask,
				       .end = STACK_RUNTIME_FAILED };
	enum runtime_step step = request->step_runtime(request->runtime, &frame);

	walk->count -= frame.site_count > 0;
	array_for_each(site, frame.sites, frame.site_count) {
		if (walk->count == walk->limit) {
			walk->end = STACK_DEPTH_LIMIT;
			return RUNTIME_ENDED;
		}
		if (request->stack_pointers)
			request->stack_pointers[walk->count] = stack;
		walk->frames[walk->count++] = (struct unwound_frame){ *site };
	}
	if (step == RUNTIME_PASSED)
		return step;
	/* Only a leaf can have nothing on the stack. */
	if (step == RUNTIME_ENDED ||
	    state->registers[state->abi->stack_pointer] < stack + frame.is_return) {
		walk->end = frame.end;
		return RUNTIME_ENDED;
	}
	state->registers[state->abi->program_counter] &= walk->address_mask;
	walk->stepper.is_return = true;
	return step;
}

static void walk_frames(struct stack_walk *walk)
{
	const struct unwind_request *request = walk->view.request;
	const struct frame_state *frame = &walk->stepper.frame;
	const struct frame_rule *rule = NULL;

	if (walk->use_fast_rules)
		follow_fast_rules(walk);
	while (add_frame(walk, rule, &rule)) {
		if (BUILT_WITH(runtimes) && unlikely(request->stack_pointers))
			request->stack_pointers[walk->count - 1] =
				frame->registers[frame->abi->stack_pointer];
		if (BUILT_WITH(runtimes) && unlikely(request->step_runtime) && rule->is_generated) {
			enum runtime_step step = leave_by_runtime(walk);

			if (step == RUNTIME_ENDED)
				break;
			if (step == RUNTIME_STEPPED) {
				rule = NULL;
				continue;
			}
		}
		if (unlikely(walk->checkpoints))
			set_checkpoint(walk, rule);
		if (!leave_frame(walk, &rule))
			break;
		if (walk->use_fast_rules && walk->stepper.is_return && !needs_confirming(rule))
			follow_fast_rules(walk);
	}
	if (walk->proven_count && walk->end != STACK_ROOT_REACHED) {
		walk->count = walk->proven_count;
		if (walk->end != STACK_COPY_EXHAUSTED && walk->end != STACK_DEPTH_LIMIT)
			walk->end = STACK_NO_RULE;
	}
}

/* The narrowest address space that holds the sample's own addresses and is wider than `mask`. */
static u64 next_address_mask(const struct frame_state *frame, u64 mask)
{
	u64 seen = frame->stack_address | frame->registers[frame->abi->program_counter];

	for (size_t i = 0; frame->abi->signs_pointers && i < ARRAY_SIZE(address_widths); i++) {
		u64 candidate = BIT(address_widths[i]) - 1;

		if (candidate > mask && candidate >= seen)
			return candidate;
	}
	return UINT64_MAX;
}

/* One attempt, with a mask wider than `mask`. */
static void walk_stack(struct stack_walk *walk, u64 mask)
{
	struct stepper *stepper = &walk->stepper;

	walk->count = walk->proven_count = 0;
	walk->end = STACK_NOT_UNWOUND;
	walk->needs_every_register = false;
	stepper->is_return = walk->resumes;
	stepper->lost_to_copy = stepper->took_shortcut = false;
	if (walk->checkpoints)
		*walk->checkpoints = (struct checkpoints){ 0 };
	if (!load_registers(&stepper->frame, walk->view.request, walk->view.arch))
		return;
	if (walk->resumes)
		return_to_rest(&stepper->frame);
	else
		stepper->frame.known &= ~stepper->frame.abi->stale_registers;
	walk->address_mask = next_address_mask(&stepper->frame, mask);
	walk->first_record = 0;
	frame_register(&stepper->frame, stepper->frame.abi->frame_pointer, &walk->first_record);
	walk_frames(walk);
}

static struct cache_view view_of(struct unwinder *unwinder, const struct unwind_request *request,
				 const struct arch *arch)
{
	/* While it calls execve(), a task can have the registers of the other word size. */
	return (struct cache_view){ &unwinder->cache, request, arch,
				    request->address_space_version ^
					    (arch == request->arch ? 0 : BIT(63)) };
}

struct walk_options {
	bool use_fast_rules, resumes;
	struct checkpoints *checkpoints;
};

static size_t run(struct unwinder *unwinder, const struct unwind_request *request,
		  struct walk_options options, struct unwound_frame *frames, size_t limit,
		  enum stack_end *end)
{
	const struct arch *arch = task_arch(request);
	struct stack_walk walk; /* its registers are too many to clear for each sample */
	u64 failed_mask = 0;

	*end = STACK_NOT_UNWOUND;
	if (!arch || !request->registers)
		return 0;
	walk.view = view_of(unwinder, request, arch);
	walk.use_fast_rules = options.use_fast_rules && !request->stack_pointers;
	walk.resumes = options.resumes;
	walk.checkpoints = options.checkpoints;
	walk.frames = frames;
	walk.limit = limit;
	for (;;) {
		walk_stack(&walk, failed_mask);
		if (walk.needs_every_register)
			walk.use_fast_rules = false;
		else if (walk.end == STACK_BAD_ADDRESS && walk.address_mask != UINT64_MAX)
			failed_mask = walk.address_mask;
		else
			break;
	}
	*end = walk.end;
	return walk.count;
}

size_t unwinder_run(struct unwinder *unwinder, const struct unwind_request *request,
		    struct unwound_frame *frames, size_t limit, enum stack_end *end)
{
	return run(unwinder, request, (struct walk_options){ true }, frames, limit, end);
}

size_t unwinder_resume(struct unwinder *unwinder, const struct unwind_request *request,
		       struct unwound_frame *frames, size_t limit, enum stack_end *end)
{
	return run(unwinder, request, (struct walk_options){ true, .resumes = true }, frames, limit,
		   end);
}

static void store_registers(const struct unwind_request *request, const struct frame_state *frame,
			    u8 *values)
{
	const struct unwind_abi *abi = frame->abi, *kernel = request->arch->abi;

	for (u64 left = request->register_mask; left; left &= left - 1, values += sizeof(u64)) {
		u8 index = (u8)__builtin_ctzll(left);
		u64 value = 0;

		if (index == abi->program_counter || index == kernel->program_counter)
			value = address_within_call(abi, frame->registers[abi->program_counter]);
		else if (index == kernel->stack_pointer)
			value = frame->registers[abi->stack_pointer];
		else if (index != abi->link_register)
			frame_register(frame, index, &value);
		store_u64(values, value, request->big_endian);
	}
}

/* A step without a table may be what led the walk astray, unless the walk just lacked a rule. */
void unwinder_find_rest(struct unwinder *unwinder, const struct unwind_request *request,
			struct unwound_frame *frames, size_t limit, struct stack_rest *rest)
{
	const struct arch *arch = task_arch(request);
	struct checkpoints points;
	struct frame_state leaf;
	enum stack_end end;

	rest->frames_before = rest->start = 0;
	rest->end = request->stack.size;
	if (!arch || !request->registers || !load_registers(&leaf, request, arch))
		return;
	run(unwinder, request, (struct walk_options){ .checkpoints = &points }, frames, limit,
	    &end);

	const struct checkpoint *point = points.lacked_rule ? &points.last : &points.last_by_tables;
	struct cache_view view = view_of(unwinder, request, arch);

	rest->end = size_up_to_thread_root(&view, &leaf);
	if (!point->frames_before)
		return;

	size_t start =
		(size_t)(point->frame.registers[arch->abi->stack_pointer] - leaf.stack_address);

	if (start >= rest->end)
		return;
	rest->frames_before = point->frames_before;
	rest->start = start;
	store_registers(request, &point->frame, rest->registers);
}

struct leaf_state unwinder_leaf_state(struct unwinder *unwinder,
				      const struct unwind_request *request, u64 address)
{
	const struct arch *arch = task_arch(request);

	if (!arch)
		return (struct leaf_state){ 0 };

	struct cache_view view = view_of(unwinder, request, arch);
	const struct frame_rule *rule = rule_cache_find(&view, address, false);
	u8 returns = frame_rule_get(rule, rule->return_register).kind;

	return (struct leaf_state){
		.is_known = rule->method == STEP_REGISTER_RULES && !rule->is_signal_frame,
		.has_frame = rule->cfa.kind != RULE_REGISTER ||
			     rule->cfa.base != arch->abi->stack_pointer || rule->cfa.offset,
		.saved_return = returns != RULE_SAME && returns != RULE_REGISTER,
	};
}

bool unwinder_skipped_caller(struct unwinder *unwinder, const struct unwind_request *request,
			     u64 leaf, u64 return_address, struct unwound_frame *caller)
{
	const struct arch *arch = task_arch(request);
	struct cache_view view = view_of(unwinder, request, arch);

	return arch &&
	       skipped_caller_find(&view, (struct unwound_frame){ leaf }, return_address, caller);
}

size_t unwinder_interpret(struct unwinder *unwinder, const struct unwind_request *request,
			  struct unwound_frame *frames, size_t limit, enum stack_end *end)
{
	return run(unwinder, request, (struct walk_options){ 0 }, frames, limit, end);
}
