#include "unwind/go_switch.h"

#include "base/names.h"
#include "unwind/call_site.h"

#define MORESTACK "runtime.morestack"
/* The opcode and the distance. */
#define RELATIVE_CALL_SIZE 5
/* The frame of runtime.newstack is smaller than this. */
#define NEWSTACK_FRAME_LIMIT 1024
/* A function's closures follow it in the table, and it has fewer than this. */
#define MOST_CLOSURES 32

/* A Go function in the task's memory. */
struct mapped_function {
	struct unwind_tables *tables;
	struct go_function function;
	u64 bias; /* from ELF addresses to the task's */
};

static bool find_function(const struct go_stack *go, u64 address, struct mapped_function *found)
{
	struct located_frame in =
		frame_locate(go->view->request, go->view->arch, (struct unwound_frame){ address });

	if (!in.has_address)
		return false;
	found->tables = in.site.tables;
	found->bias = address - in.address;
	return go_function_find(go_frames_table(&found->tables->go, found->tables->binary),
				in.address, &found->function);
}

/* Of the frame that lies so many before the last. */
static bool find_frame(const struct go_stack *go, size_t back, struct mapped_function *found)
{
	if (back >= *go->count)
		return false;

	const struct unwound_frame *frame = &go->frames[*go->count - 1 - back];

	return find_function(go, frame->address - frame->is_return, found);
}

bool go_left_goroutine(const struct go_stack *go)
{
	static const char *const preempting[] = { "runtime.gopreempt_m", "runtime.goschedImpl",
						  "runtime.preemptPark", NULL };
	struct mapped_function switcher, beyond_newstack;

	return find_frame(go, 0, &switcher) && !strcmp(switcher.function.name, MORESTACK) &&
	       find_frame(go, 2, &beyond_newstack) &&
	       starts_with_any(beyond_newstack.function.name, preempting);
}

bool go_has_two_records(const struct go_stack *go)
{
	struct mapped_function last;

	return find_frame(go, 0, &last) && !strcmp(last.function.name, "crosscall2");
}

/* The function whose start the instruction before a return address calls directly. */
static bool find_callee(const struct go_stack *go, u64 return_address,
			struct mapped_function *callee)
{
	struct located_frame caller = frame_locate(go->view->request, go->view->arch,
						   (struct unwound_frame){ return_address, true });
	u64 target = frame_call_target(&caller);

	return target && find_function(go, return_address - caller.address + target, callee) &&
	       callee->function.start == target;
}

/*
 * The frame of `caller` while it calls `target`, if it ever does. Of several such calls the one on
 * `line` counts; if that does not decide, the frame is put at the function's start.
 */
static bool find_call(const struct go_stack *go, const struct mapped_function *caller, u64 target,
		      s32 line, struct unwound_frame *frame)
{
	const struct go_function *function = &caller->function;
	struct bytes code = tables_code(caller->tables, function->start).code;
	size_t size = (size_t)MIN(code.size, function->limit - function->start), calls = 0;
	u64 start = function->start + caller->bias, address = start;

	for (size_t end = RELATIVE_CALL_SIZE; end <= size; end++) {
		const u8 *call = code.data + end - RELATIVE_CALL_SIZE;

		if (*call != go->view->arch->abi->relative_call ||
		    start + end + (u64)(s32)load_u32(call + 1, false) != target)
			continue;
		address = calls++ ? start : start + end;
		if (line != GO_NO_VALUE &&
		    line == go_value_at(&caller->tables->go.table, function, function->lines,
					function->start + end - 1)) {
			address = start + end;
			break;
		}
	}
	*frame = (struct unwound_frame){ address, address != start, .is_chained = true };
	return calls;
}

/* "runtime.gcBgMarkWorker" for "runtime.gcBgMarkWorker.func2". */
static bool find_parent(const struct mapped_function *closure, struct mapped_function *parent)
{
	const struct go_table *table = &closure->tables->go.table;
	const char *name = closure->function.name, *suffix = strrchr(name, '.');
	size_t length = suffix ? (size_t)(suffix - name) : 0;

	*parent = *closure;
	for (size_t i = 0; length && i < MOST_CLOSURES; i++) {
		if (!go_function_find(table, parent->function.start - 1, &parent->function))
			break;
		if (!strncmp(parent->function.name, name, length) && !parent->function.name[length])
			return true;
	}
	return false;
}

/* Some functions make no record, as systemstack before Go 1.21, so the next is their caller's. */
static bool find_direct_caller(const struct go_stack *go, const struct mapped_function *callee,
			       u64 next_return, struct unwound_frame *frame)
{
	struct mapped_function caller, closure;
	bool has_closure = find_frame(go, 1, &closure);
	u64 target = callee->function.start + callee->bias;
	s32 line = has_closure ? go_value_at(&closure.tables->go.table, &closure.function,
					     closure.function.lines, closure.function.start)
			       : GO_NO_VALUE;

	if (find_callee(go, next_return, &caller))
		return find_call(go, &caller, target, line, frame);
	/* Nothing calls the first function of a goroutine, but it wrote the closure that runs. */
	return has_closure && find_parent(&closure, &caller) &&
	       find_call(go, &caller, target, line, frame);
}

/* Whether a frame with that stack pointer and address has its record at `record`. */
static bool owns_record(const struct go_stack *go, u64 stack, u64 address, u64 record)
{
	const u64 record_size = 2 * (u64)go->frame->word_size;

	if (record - stack >= UINT32_MAX)
		return false;

	const struct frame_rule *rule = rule_cache_find(go->view, address, true);

	return rule->has_frame_record && stack + (u64)rule->cfa.offset - record_size == record;
}

/*
 * A function calls morestack before it makes its record, so the next is that of its caller.
 * newstack keeps a copy of that caller's stack pointer and address, side by side in its frame.
 */
static size_t find_growing_callers(const struct go_stack *go, u64 record,
				   struct unwound_frame *callers)
{
	const struct frame_state *frame = go->frame;
	const u64 top = frame->registers[frame->abi->stack_pointer];
	struct mapped_function growing;
	u64 stack, address;

	for (u64 place = top - 2 * (u64)frame->word_size;
	     top - place < NEWSTACK_FRAME_LIMIT && frame_word(frame, place, &stack) == FETCH_DONE &&
	     frame_word(frame, place + frame->word_size, &address) == FETCH_DONE;
	     place -= frame->word_size) {
		if (!owns_record(go, stack, address, record))
			continue;
		if (!find_callee(go, address, &growing))
			break;
		callers[0] = (struct unwound_frame){ growing.function.start + growing.bias,
						     .is_chained = true };
		callers[1] = (struct unwound_frame){ address, true, .is_chained = true };
		return 2;
	}
	return 0;
}

size_t go_callers_left_out(const struct go_stack *go, u64 record, u64 next_return,
			   struct unwound_frame callers[MOST_FRAMES_LEFT_OUT])
{
	const struct unwound_frame *frame = &go->frames[*go->count - 1];
	struct mapped_function last;

	if (!go->view->arch->abi->relative_call || !find_frame(go, 0, &last) ||
	    go_value_at(&last.tables->go.table, &last.function, last.function.frame_sizes,
			frame->address - frame->is_return - last.bias))
		return 0;
	if (!strcmp(last.function.name, MORESTACK))
		return find_growing_callers(go, record, callers);
	return find_direct_caller(go, &last, next_return, callers);
}
