#include "unwind/skid.h"

#include "unwind/call_site.h"
#include "unwind/rule.h"

#define LONGEST_SEARCH_FOR_JUMPS (8 * KIB)

enum first_step {
	FIRST_STEP_FALSE,
	FIRST_STEP_POSSIBLE,
	FIRST_STEP_PROVEN
};

bool sample_has_skid(const struct sample_fields *fields, const struct event *event,
		     const struct arch *arch)
{
	u64 address;

	return attr_precise_ip(&event->attr) && event->attr.type != EVENT_SOFTWARE &&
	       event->attr.type != EVENT_TRACEPOINT && event->attr.type != EVENT_BREAKPOINT &&
	       arch && arch->abi && arch->abi->has_skid &&
	       registers_get(&fields->user_registers, arch->abi->program_counter, event->big_endian,
			     &address) &&
	       address == fields->ip;
}

/* By a tail call or into its cold part. `leaf` is empty if it is in another file. */
static bool jumps_on_to(const struct located_frame *caller, u64 callee, struct function_range leaf)
{
	struct function_range function;

	if (tables_stub_section(caller->site.tables, callee) ||
	    !frame_find_function(caller, callee, &function))
		return true;
	for (u64 at = callee; at < MIN(function.end, callee + LONGEST_SEARCH_FOR_JUMPS);) {
		struct instruction next = frame_decode_at(caller, at);

		if (!next.size)
			break;
		if (next.flow == FLOW_JUMP &&
		    (function_holds(leaf, next.target) ||
		     (!leaf.end && tables_stub_section(caller->site.tables, next.target))))
			return true;
		at += next.size;
	}
	return false;
}

static enum first_step judge_first_step(const struct located_frame *leaf,
					const struct located_frame *caller)
{
	struct function_range function = { 0 };
	union frame_rule_room room;

	frame_rule_compile(&caller->site, &room);
	if (!room.rule.calls)
		return FIRST_STEP_FALSE;
	if (!caller->site.is_return || !frame_find_function(leaf, leaf->address, &function))
		return FIRST_STEP_POSSIBLE;
	if (leaf->site.tables != caller->site.tables)
		function = (struct function_range){ 0 };

	u64 callee = frame_call_target(caller);

	if (callee && function_holds(function, callee))
		return FIRST_STEP_PROVEN;
	if (callee && jumps_on_to(caller, callee, function))
		return FIRST_STEP_POSSIBLE;
	/* A return into the leaf itself is that of a call which it has made meanwhile. */
	if (function_holds(function, caller->address - 1))
		return FIRST_STEP_FALSE;
	return callee && !(room.rule.calls & CALL_INDIRECT) ? FIRST_STEP_FALSE
							    : FIRST_STEP_POSSIBLE;
}

/* By the tables, and not by a zero where its return address should be. */
static bool is_root(struct located_frame frame)
{
	union frame_rule_room room;
	const struct frame_rule *rule = &room.rule;

	frame_rule_compile(&frame.site, &room);
	if (rule->method == STEP_NONE)
		return rule->end == STACK_ROOT_REACHED;
	return rule->method == STEP_REGISTER_RULES &&
	       frame_rule_get(rule, rule->return_register).kind == RULE_UNDEFINED;
}

size_t skid_check(const struct unwind_request *request, const struct unwound_frame *frames,
		  size_t count, enum stack_end *end)
{
	const struct arch *arch = request->arch;

	if (!count)
		return 0;
	if (request->task_is_32_bit && arch->word_size == 8)
		arch = arch->compat;

	enum first_step step = FIRST_STEP_POSSIBLE;

	if (count > 1) {
		struct located_frame leaf = frame_locate(request, arch, frames[0]);
		struct located_frame caller = frame_locate(request, arch, frames[1]);

		step = judge_first_step(&leaf, &caller);
	}
	if (step == FIRST_STEP_PROVEN)
		return count;

	bool went_astray = *end == STACK_BAD_ADDRESS || *end == STACK_NO_PROGRESS ||
			   (*end == STACK_ROOT_REACHED &&
			    !is_root(frame_locate(request, arch, frames[count - 1])));

	if (step == FIRST_STEP_POSSIBLE && !went_astray)
		return count;
	*end = STACK_SKID;
	return 1;
}
