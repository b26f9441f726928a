#include "unwind/skipped_caller.h"

#include "unwind/call_site.h"

#define LARGEST_SEARCHED_FUNCTION (256 * KIB)

bool chain_needs_link_register(const struct arch *arch)
{
	return arch && arch->abi && arch->abi->link_register != NO_REGISTER &&
	       arch->chain != CHAIN_HAS_LINK_REGISTER;
}

static const struct called_function *called_before(const struct cache_view *view, u64 address)
{
	struct called_function *line =
		&view->cache->skipped.called[hash_u64(address) % CALLED_FUNCTION_LINES];

	if (likely(line->return_address == address && line->address_space == view->address_space))
		return line;

	struct located_frame caller =
		frame_locate(view->request, view->arch, (struct unwound_frame){ address, true });
	u64 target = frame_call_target(&caller), shift = address - caller.address;
	struct function_range function;

	*line = (struct called_function){ address, view->address_space };
	if (target && !tables_stub_section(caller.site.tables, target) &&
	    frame_find_function(&caller, target, &function) && function.start == target &&
	    function.end - function.start <= LARGEST_SEARCHED_FUNCTION) {
		line->start = function.start + shift;
		line->end = function.end + shift;
	}
	return line;
}

/*
 * Where `function` is while `callee` runs; 0 if it makes no call, or may have left by a jump, in
 * which case the record is another function's.
 */
static u64 place_in(const struct located_frame *in, struct function_range function, u64 callee)
{
	u64 site = 0, calls = 0, calls_to_callee = 0;

	for (u64 at = function.start; at < function.end;) {
		struct instruction next = frame_decode_at(in, at);

		if (!next.size || next.flow == FLOW_TAIL_CALL || next.flow == FLOW_COMPUTED_JUMP ||
		    (next.flow == FLOW_JUMP && !function_holds(function, next.target)))
			return 0;
		at += next.size;
		calls += next.flow == FLOW_CALL;
		if (next.flow == FLOW_CALL && callee && next.target == callee) {
			calls_to_callee++;
			site = at;
		}
	}
	return calls_to_callee == 1 ? site : calls ? function.start : 0;
}

/* So the frame pointer is still that of a caller. */
static bool leaves_frame_pointer_alone(const struct cache_view *view, struct unwound_frame frame)
{
	const struct frame_rule *rule = rule_cache_find(view, frame.address, frame.is_return);

	return rule->method == STEP_REGISTER_RULES && !rule->has_frame_record &&
	       !rule->is_signal_frame && !(rule->described & BIT(view->arch->abi->frame_pointer));
}

bool skipped_caller_find(const struct cache_view *view, struct unwound_frame callee,
			 u64 return_address, struct unwound_frame *caller)
{
	const struct called_function *called = called_before(view, return_address);
	const u64 size = called->end - called->start;

	if (likely(callee.address - callee.is_return - called->start < size) || !size ||
	    !leaves_frame_pointer_alone(view, callee))
		return false;

	struct skipped_callers *callers = &view->cache->skipped;
	struct located_frame outer =
		frame_locate(view->request, view->arch, (struct unwound_frame){ called->start });
	struct located_frame inner = frame_locate(view->request, view->arch, callee);
	struct function_range inner_function = { 0 };

	if (inner.site.tables == outer.site.tables)
		frame_find_function(&inner, inner.address - callee.is_return, &inner_function);

	const u64 pair[] = { (uintptr_t)outer.site.tables, outer.address, inner_function.start };
	u32 id = interner_add(&callers->pairs, pair, sizeof(pair));

	if (id == callers->places.count)
		vec_push(&callers->places,
			 place_in(&outer,
				  (struct function_range){ outer.address, outer.address + size },
				  inner_function.start));

	u64 place = callers->places.items[id];

	*caller = (struct unwound_frame){ called->start + (place - outer.address),
					  place != outer.address };
	return place;
}
