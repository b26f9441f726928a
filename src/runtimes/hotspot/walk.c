#include "runtimes/hotspot/walk.h"

#include "base/text.h"
#include "runtimes/hotspot/lookahead.h"
#include "runtimes/hotspot/sites.h"

#define WORD ((u64)sizeof(u64))
/* On both targets a frame ends with its caller's frame pointer and its return address. */
#define RECORD_SIZE (2 * WORD)
#define MOST_STUB_FRAMES 4
#define METHOD_LOOKAHEAD 256
#define STUB_LOOKAHEAD 4096

/* The result of leaving one frame. */
enum java_step {
	JAVA_IN_CALLER,
	JAVA_IN_NATIVE_CALLER,
	JAVA_COPY_ENDED,
	JAVA_CALLERS_IN_HEAP, /* of a virtual thread that has been parked */
	JAVA_FAILED
};

struct java_walk {
	struct java_walker *walker;
	struct jvm *jvm;
	const struct unwind_abi *abi;
	u64 address_mask;
	struct frame_state frame;
	struct lookahead ahead;
	bool is_return;
	bool has_java_callee;     /* so only a call that the compiler has described can be here */
	bool may_be_at_poll;      /* a safepoint's handler returns to where there is no call */
	bool lacks_stack_pointer; /* which an interpreted frame can do without */
	unsigned stub_count;
};

static u64 program_counter(const struct java_walk *walk)
{
	return walk->frame.registers[walk->abi->program_counter];
}

static u64 stack_pointer(const struct java_walk *walk)
{
	return walk->frame.registers[walk->abi->stack_pointer];
}

static bool add_site(struct java_walk *walk, u64 site)
{
	if (site)
		vec_push(&walk->walker->sites, site);
	return site;
}

static enum java_step give_up(const struct java_walk *walk)
{
	return walk->ahead.lacks_copy ? JAVA_COPY_ENDED : JAVA_FAILED;
}

/* Moves on to the frame whose registers `ahead` now has. */
static enum java_step enter_caller(struct java_walk *walk)
{
	const struct unwind_abi *abi = walk->abi;
	const struct frame_state *caller = &walk->ahead.frame;
	u64 stack = caller->registers[abi->stack_pointer], address;

	if (frame_register(caller, abi->program_counter, &address) != FETCH_DONE)
		return give_up(walk);
	walk->lacks_stack_pointer =
		!(caller->known & BIT(abi->stack_pointer)) || stack >= UNKNOWN_STACK / 2;
	if (walk->lacks_stack_pointer)
		stack = stack_pointer(walk);
	if (stack < stack_pointer(walk) + walk->has_java_callee)
		return JAVA_FAILED;
	walk->frame.known = caller->known & BIT(abi->frame_pointer);
	walk->frame.registers[abi->frame_pointer] = caller->registers[abi->frame_pointer];
	frame_set_register(&walk->frame, abi->stack_pointer, stack);
	frame_set_register(&walk->frame, abi->program_counter, address & walk->address_mask);
	walk->is_return = true;
	return JAVA_IN_CALLER;
}

static enum java_step leave_record(struct java_walk *walk, u64 record)
{
	walk->ahead.lacks_copy = false;
	if (!lookahead_load(&walk->ahead, walk->abi->program_counter, record + WORD) ||
	    !lookahead_load(&walk->ahead, walk->abi->frame_pointer, record))
		return give_up(walk);
	return enter_caller(walk);
}

static enum java_step leave_whole_frame(struct java_walk *walk, const struct code_blob *blob)
{
	u64 stack;

	if (blob->frame_size < RECORD_SIZE ||
	    frame_register(&walk->ahead.frame, walk->abi->stack_pointer, &stack) != FETCH_DONE ||
	    stack % RECORD_SIZE)
		return JAVA_FAILED;
	stack += blob->frame_size;
	frame_set_register(&walk->ahead.frame, walk->abi->stack_pointer, stack);
	return leave_record(walk, stack - RECORD_SIZE);
}

/* For code without a frame that jumps to another method or stub, which will return for it. */
static void take_tail_call(struct lookahead *ahead)
{
	struct frame_state *frame = &ahead->frame;
	const struct unwind_abi *abi = frame->abi;
	u64 address;

	ahead->lacks_copy = false;
	frame->known &= ~BIT(abi->program_counter);
	if (abi->link_register == NO_REGISTER) {
		lookahead_load(ahead, abi->program_counter, frame->registers[abi->stack_pointer]);
		frame->registers[abi->stack_pointer] += WORD;
	} else if (frame_register(frame, abi->link_register, &address) == FETCH_DONE) {
		frame_set_register(frame, abi->program_counter, address);
	}
}

static enum java_step leave_after_lookahead(struct java_walk *walk, enum lookahead_end end)
{
	if (end == LOOKAHEAD_JUMPED)
		take_tail_call(&walk->ahead);
	return end == LOOKAHEAD_RETURNED || end == LOOKAHEAD_JUMPED ? enter_caller(walk)
								    : give_up(walk);
}

/* The call stub and upcall stubs have a frame record, and native code above it. */
static enum java_step leave_for_native_code(struct java_walk *walk)
{
	u64 record;

	if (frame_register(&walk->frame, walk->abi->frame_pointer, &record) != FETCH_DONE ||
	    record < stack_pointer(walk))
		return JAVA_FAILED;
	frame_set_register(&walk->ahead.frame, walk->abi->stack_pointer, record + RECORD_SIZE);

	enum java_step step = leave_record(walk, record);

	return step == JAVA_IN_CALLER ? JAVA_IN_NATIVE_CALLER : step;
}

static bool is_described_call(const struct lookahead_plan *plan, u64 address,
			      const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL && address >= plan->blob->frame_complete &&
	       code_blob_point_at(plan->blob, address + instruction->size);
}

/* For an address at which the frame need not have its full size, or may have more. */
static enum java_step leave_busy_method(struct java_walk *walk, const struct code_blob *blob)
{
	const struct lookahead_plan plan = { blob, METHOD_LOOKAHEAD, is_described_call };
	const bool has_frame = program_counter(walk) >= blob->frame_complete &&
			       program_counter(walk) < blob->stubs_start;
	enum lookahead_end end = lookahead_run(&walk->ahead, &walk->frame, walk->jvm, &plan);

	if (end == LOOKAHEAD_AT_GOAL || end == LOOKAHEAD_TIRED)
		return leave_whole_frame(walk, blob);

	/* A switch jumps to a computed address too, and then the frame is still there. */
	const u8 stack = walk->abi->stack_pointer;
	const bool is_switch =
		end == LOOKAHEAD_JUMPED && walk->ahead.is_computed_jump && blob->frame_size &&
		(has_frame ? walk->ahead.frame.registers[stack] == stack_pointer(walk)
			   : walk->ahead.frame.registers[stack] < stack_pointer(walk));

	return is_switch ? leave_whole_frame(walk, blob) : leave_after_lookahead(walk, end);
}

/* Deoptimisation redirects a frame's return, and keeps the true address in the frame. */
static enum fetch_result restore_original_return(struct java_walk *walk,
						 const struct code_blob *blob)
{
	u64 *address = &walk->frame.registers[walk->abi->program_counter];

	if (*address != blob->deopt_handlers[0] && *address != blob->deopt_handlers[1])
		return FETCH_DONE;
	return frame_word(&walk->frame, stack_pointer(walk) + blob->original_pc_offset, address);
}

static enum java_step leave_compiled(struct java_walk *walk, struct code_blob *blob)
{
	if (walk->is_return && restore_original_return(walk, blob) != FETCH_DONE)
		return JAVA_COPY_ENDED;

	const u64 address = program_counter(walk);
	const bool is_described = walk->is_return && code_blob_point_at(blob, address);
	const bool follows_call =
		walk->is_return && code_blob_has_call_before(blob, walk->jvm, address);
	const bool is_whole = is_described || (follows_call && blob->kind == BLOB_NATIVE_METHOD);

	if (!code_blob_has_code_at(blob, address) || (walk->has_java_callee && !is_whole) ||
	    (walk->is_return && !is_whole && !follows_call && !walk->may_be_at_poll))
		return JAVA_FAILED;
	/* A call to another method passes through the caller's stubs. */
	if (address < blob->stubs_start &&
	    !add_site(walk, compiled_site(blob, &walk->walker->methods, walk->jvm, address,
					  is_described || follows_call)))
		return JAVA_FAILED;

	enum java_step step =
		is_whole ? leave_whole_frame(walk, blob) : leave_busy_method(walk, blob);

	walk->has_java_callee = true;
	return step;
}

static enum fetch_result frame_slot(const struct java_walk *walk, u64 pointer, int slot, u64 *value)
{
	return frame_word(&walk->frame, pointer + (u64)slot * WORD, value);
}

/* The frame must point at its method's constants, and into its bytecode. */
static enum java_step name_interpreted(struct java_walk *walk, u64 pointer)
{
	const struct hotspot_frame *shape = &walk->abi->hotspot;
	u64 address, cache, saved, current;

	if (frame_slot(walk, pointer, METHOD_SLOT, &address) != FETCH_DONE ||
	    frame_slot(walk, pointer, shape->cache_slot, &cache) != FETCH_DONE ||
	    frame_slot(walk, pointer, shape->bytecode_slot, &saved) != FETCH_DONE)
		return pointer - stack_pointer(walk) < LARGEST_FRAME ? JAVA_COPY_ENDED
								     : JAVA_FAILED;

	const struct java_method *method =
		java_methods_find(&walk->walker->methods, walk->jvm, address);

	if (!method || cache != method->pool_cache ||
	    (method->bytecode_size && saved - method->bytecode >= method->bytecode_size))
		return JAVA_FAILED;
	/* The frame's copy of the register is only brought up to date for calls. */
	if (frame_register(&walk->frame, shape->bytecode_register, &current) != FETCH_DONE ||
	    current - method->bytecode >= method->bytecode_size)
		current = saved;
	add_site(walk, interpreted_site(walk->jvm, method, (u32)(current - method->bytecode)));
	return JAVA_IN_CALLER;
}

/* The interpreter extends its caller's frame, and so it keeps where that really ends. */
static enum java_step leave_interpreter_frame(struct java_walk *walk)
{
	u64 pointer;

	if (frame_register(&walk->ahead.frame, walk->abi->frame_pointer, &pointer) != FETCH_DONE)
		return JAVA_FAILED;
	lookahead_load(&walk->ahead, walk->abi->stack_pointer,
		       pointer + (u64)SENDER_STACK_SLOT * WORD);
	return leave_record(walk, pointer);
}

static bool is_in_frame(const struct lookahead_plan *plan, u64 address,
			const struct instruction *instruction UNUSED)
{
	return interpreter_phase_at(plan->context, address) == PHASE_IN_FRAME;
}

/* On the way into a method or out of it, which has no frame to name it by. */
static enum java_step leave_interpreter_passage(struct java_walk *walk,
						const struct code_blob *blob)
{
	const struct interpreter_map *map = &walk->walker->interpreter;
	const bool is_entering = interpreter_phase_at(map, program_counter(walk)) == PHASE_ENTERING;
	const struct lookahead_plan plan = { blob, METHOD_LOOKAHEAD,
					     is_entering ? is_in_frame : NULL, map };
	struct frame_state *frame = &walk->ahead.frame;
	enum lookahead_end end = lookahead_run(&walk->ahead, &walk->frame, walk->jvm, &plan);
	u64 address;

	if (end == LOOKAHEAD_AT_GOAL)
		return leave_interpreter_frame(walk);
	if (end == LOOKAHEAD_JUMPED && !is_entering &&
	    frame_register(frame, walk->ahead.jump_register, &address) == FETCH_DONE) {
		frame_set_register(frame, walk->abi->program_counter, address);
		end = LOOKAHEAD_RETURNED;
	}
	return end == LOOKAHEAD_RETURNED ? enter_caller(walk) : give_up(walk);
}

static enum java_step leave_interpreted(struct java_walk *walk, const struct code_blob *blob)
{
	struct interpreter_map *map = &walk->walker->interpreter;
	u64 pointer;

	if (!map->is_read && !interpreter_map_read(map, walk->jvm, blob))
		return JAVA_FAILED;
	if (interpreter_phase_at(map, program_counter(walk)) != PHASE_IN_FRAME) {
		if (walk->has_java_callee)
			return JAVA_FAILED;
		add_site(walk, stub_site(blob, walk->jvm));

		enum java_step step = leave_interpreter_passage(walk, blob);

		walk->has_java_callee = true;
		return step;
	}
	if (frame_register(&walk->frame, walk->abi->frame_pointer, &pointer) != FETCH_DONE ||
	    pointer <= stack_pointer(walk))
		return JAVA_FAILED;

	const u64 lowest_slot = pointer + (u64)walk->abi->hotspot.bytecode_slot * WORD;
	enum java_step step = JAVA_IN_CALLER;

	if (!walk->is_return && lowest_slot < stack_pointer(walk))
		add_site(walk, stub_site(blob, walk->jvm)); /* its slots are still being pushed */
	else
		step = name_interpreted(walk, pointer);
	walk->has_java_callee = true;
	return step == JAVA_IN_CALLER ? leave_interpreter_frame(walk) : step;
}

/*
 * An adapter from compiled code extends its caller's frame, and tells the interpreter where that
 * ended. One from the interpreter has a caller that does not depend on the answer.
 */
static enum java_step leave_adapter(struct java_walk *walk)
{
	const struct interpreter_map *map = &walk->walker->interpreter;
	u64 stack = 0;

	take_tail_call(&walk->ahead);
	if (map->is_read)
		frame_register(&walk->ahead.frame, map->sender_register, &stack);
	frame_set_register(&walk->ahead.frame, walk->abi->stack_pointer,
			   stack - stack_pointer(walk) < LARGEST_FRAME ? stack : UNKNOWN_STACK);
	return enter_caller(walk);
}

static enum java_step leave_stub(struct java_walk *walk, const struct code_blob *blob)
{
	const struct lookahead_plan plan = { blob, STUB_LOOKAHEAD };

	if (walk->has_java_callee) {
		if (starts_with(blob->name, "upcall_stub"))
			return leave_for_native_code(walk);
		return strstr(blob->name, "continuation") ? JAVA_CALLERS_IN_HEAP : JAVA_FAILED;
	}
	if (++walk->stub_count > MOST_STUB_FRAMES ||
	    (walk->is_return && !code_blob_has_call_before(blob, walk->jvm, program_counter(walk))))
		return JAVA_FAILED;
	add_site(walk, stub_site(blob, walk->jvm));
	walk->may_be_at_poll = !strcmp(blob->name, "SafepointBlob");
	if (walk->is_return && blob->frame_size && !(stack_pointer(walk) % RECORD_SIZE))
		return leave_whole_frame(walk, blob);

	enum lookahead_end end = lookahead_run(&walk->ahead, &walk->frame, walk->jvm, &plan);

	if (end == LOOKAHEAD_JUMPED && walk->ahead.is_computed_jump &&
	    strstr(blob->name, "I2C/C2I"))
		return leave_adapter(walk);

	enum java_step step = leave_after_lookahead(walk, end);

	/* The JVM's own code calls some stubs, such as the call stub. */
	if (step == JAVA_IN_CALLER && end == LOOKAHEAD_RETURNED && !walk->lacks_stack_pointer &&
	    !code_cache_holds(&walk->walker->code, program_counter(walk)))
		return JAVA_IN_NATIVE_CALLER;
	return step;
}

static enum java_step leave_frame(struct java_walk *walk)
{
	struct java_walker *walker = walk->walker;
	const u64 address = program_counter(walk);

	lookahead_start(&walk->ahead, &walk->frame);
	if (walk->is_return && address == walker->call_stub_return)
		return leave_for_native_code(walk);

	struct code_blob *blob = code_cache_find(&walker->code, walk->jvm, address);

	if (!blob)
		return JAVA_FAILED;
	if (!strcmp(blob->name, "Interpreter"))
		return leave_interpreted(walk, blob);
	if (walk->lacks_stack_pointer)
		return JAVA_FAILED;
	return blob->kind == BLOB_STUBS ? leave_stub(walk, blob) : leave_compiled(walk, blob);
}

static bool returns_to_native_code(const struct java_walk *walk,
				   const struct unwind_request *request)
{
	struct code_range range;

	return request->find_code(request->context, program_counter(walk), &range) &&
	       !code_cache_holds(&walk->walker->code, program_counter(walk));
}

static void forget_code_and_methods(void *owner)
{
	struct java_walker *walker = owner;

	code_cache_forget_blobs(&walker->code, &walker->jvm);
	java_methods_free(&walker->methods);
	jvm_release(&walker->jvm, walker->jvm.cache.size);
}

enum runtime_step java_walker_step(struct java_walker *walker, struct runtime_frame *frame)
{
	struct java_walk walk = { walker,
				  &walker->jvm,
				  frame->state->abi,
				  frame->address_mask,
				  *frame->state,
				  .is_return = frame->is_return };
	struct runtime *runtime = walker->jvm.process->runtime;
	enum java_step step = JAVA_IN_CALLER;

	if (!code_cache_holds(&walker->code, program_counter(&walk)))
		return RUNTIME_PASSED;
	/* The other half is for what this walk reads. */
	caches_trim(&runtime->caches, runtime->memory / 2);
	walker->sites.count = 0;
	while (step == JAVA_IN_CALLER)
		step = leave_frame(&walk);
	if (step == JAVA_FAILED ||
	    (step == JAVA_IN_NATIVE_CALLER && !returns_to_native_code(&walk, frame->request)))
		return RUNTIME_ENDED;
	frame->sites = walker->sites.items;
	frame->site_count = walker->sites.count;
	if (step != JAVA_IN_NATIVE_CALLER) {
		frame->end = step == JAVA_COPY_ENDED ? STACK_COPY_EXHAUSTED : STACK_NO_RULE;
		return RUNTIME_ENDED;
	}
	*frame->state = walk.frame;
	return RUNTIME_STEPPED;
}

bool java_walker_start(struct java_walker *walker)
{
	walker->call_stub_return = jvm_read(&walker->jvm, 0, VM_CALL_STUB_RETURN);
	if (!walker->call_stub_return || !code_cache_read_heaps(&walker->code, &walker->jvm))
		return false;
	jvm_read_settings(&walker->jvm);
	walker->jvm.cache.forget = forget_code_and_methods;
	walker->jvm.cache.owner = walker;
	caches_add(&walker->jvm.process->runtime->caches, &walker->jvm.cache);
	return true;
}

void java_walker_free(struct java_walker *walker)
{
	forget_code_and_methods(walker);
	caches_remove(&walker->jvm.process->runtime->caches, &walker->jvm.cache);
	vec_free(&walker->interpreter.ranges);
	vec_free(&walker->sites);
}
