#include "runtimes/hotspot/code_flow.h"

#include "base/sort.h"

#define NO_NODE UINT32_MAX
#define NO_POINT UINT32_MAX

/* One instruction. Those that jump to it are linked in a list. */
struct flow_node {
	u32 offset;
	u32 point;  /* an index of the blob's points */
	u32 target; /* of its jump, as a node */
	u32 first_source, next_source;
	bool is_call, falls_through;
	bool may_leave; /* the method, or for a place that is not known */
};

enum flow_direction {
	FLOW_AHEAD = 1,
	FLOW_BEHIND = 2
};

struct flow_search {
	struct flow_node *nodes;
	u32 count;
	u8 *directions; /* in which each node has been reached */
	VEC(u32) waiting, described;
	bool meets_unknown;
};

static u32 node_around(const struct flow_search *search, u64 offset)
{
	return (u32)COUNT_LEADING(i, search->count, search->nodes[i].offset <= offset) - 1;
}

/* The target is left as an offset. */
static struct flow_node node_of(const struct code_blob *blob, u64 address,
				const struct instruction *instruction)
{
	const u8 flow = instruction->flow;
	const bool jumps = flow == FLOW_JUMP && instruction->target >= blob->frame_complete &&
			   instruction->target < blob->stubs_start;
	const bool goes_on = flow == FLOW_NEXT || flow == FLOW_CALL || instruction->is_conditional;
	const struct debug_point *point = NULL;

	if (flow == FLOW_CALL)
		point = code_blob_point_at(blob, address + instruction->size);
	return (struct flow_node){
		.offset = (u32)(address - blob->code_start),
		.point = point ? (u32)(point - blob->points.items) : NO_POINT,
		.target = jumps ? (u32)(instruction->target - blob->code_start) : NO_NODE,
		.first_source = NO_NODE,
		.is_call = flow == FLOW_CALL,
		.falls_through = goes_on,
		.may_leave = !goes_on && !jumps,
	};
}

/* The prologue is left out, since the JVM may have written a jump over a part of it. */
static void decode_nodes(struct code_blob *blob, struct jvm *jvm)
{
	const u64 end = MIN(blob->stubs_start, blob->code_start + blob->code.size);
	bool follows_call = false;

	for (u64 address = blob->frame_complete;
	     address < end && code_blob_may_keep(blob, jvm, sizeof(struct flow_node));) {
		struct instruction instruction = code_blob_decode(blob, jvm, address);
		struct flow_node node = node_of(blob, address, &instruction);
		const struct debug_point *own = code_blob_point_at(blob, address);
		const struct debug_point *next = code_blob_next_point(blob, address + 1);

		if (own && !follows_call && !node.is_call)
			node.point = (u32)(own - blob->points.items);
		follows_call = node.is_call;
		buffer_add(&blob->flow, &node, sizeof(node));
		address += instruction.size;
		/* After an instruction that was not understood, a point puts the sweep in step. */
		if (next)
			address = MIN(address, blob->code_start + next->offset);
	}
}

static void link_jumps(struct flow_search *search)
{
	for (u32 i = 0; i < search->count; i++) {
		struct flow_node *node = &search->nodes[i];

		if (node->target == NO_NODE)
			continue;

		u32 target = node_around(search, node->target);

		if (target == NO_NODE || search->nodes[target].offset != node->target) {
			node->target = NO_NODE;
			node->may_leave = true;
			continue;
		}
		node->target = target;
		node->next_source = search->nodes[target].first_source;
		search->nodes[target].first_source = i;
	}
}

static void reach(struct flow_search *search, u32 index, enum flow_direction direction)
{
	if (search->directions[index] & direction)
		return;
	if (search->nodes[index].point == NO_POINT)
		vec_push(&search->waiting, index);
	else if (!search->directions[index])
		vec_push(&search->described, index);
	search->directions[index] |= direction;
}

static void reach_successors(struct flow_search *search, u32 index)
{
	const struct flow_node *node = &search->nodes[index];

	search->meets_unknown |= node->may_leave || index + 1 == search->count;
	if (node->falls_through && index + 1 < search->count)
		reach(search, index + 1, FLOW_AHEAD);
	if (node->target != NO_NODE)
		reach(search, node->target, FLOW_AHEAD);
}

static void reach_predecessors(struct flow_search *search, u32 index)
{
	const bool follows = index && search->nodes[index - 1].falls_through;
	u32 source = search->nodes[index].first_source;

	search->meets_unknown |= !index || (!follows && source == NO_NODE);
	if (follows)
		reach(search, index - 1, FLOW_BEHIND);
	for (; source != NO_NODE; source = search->nodes[source].next_source)
		reach(search, source, FLOW_BEHIND);
}

static void find_described(struct flow_search *search, u32 start, enum flow_direction direction)
{
	reach(search, start, direction);
	while (search->waiting.count) {
		u32 index = search->waiting.items[--search->waiting.count];

		(direction == FLOW_AHEAD ? reach_successors : reach_predecessors)(search, index);
	}
}

/* A call can be anywhere in a loop, but a loop's safepoint is in the method that has the loop. */
static bool closes_loop(const struct flow_search *search, u32 index)
{
	return search->directions[index] == (FLOW_AHEAD | FLOW_BEHIND) &&
	       !search->nodes[index].is_call;
}

static bool find_common_scopes(struct flow_search *search, const struct code_blob *blob,
			       const struct jvm *jvm, struct scope_chain *chain)
{
	struct scope_chain other;
	bool is_in_loop = false;

	vec_for_each(index, &search->described)
		is_in_loop |= closes_loop(search, *index);
	if (is_in_loop)
		vec_keep(index, &search->described, closes_loop(search, *index));
	else if (search->meets_unknown)
		return false;
	vec_for_each(index, &search->described) {
		const bool is_first = index == search->described.items;

		if (!scope_chain_at(is_first ? chain : &other, blob, jvm,
				    &blob->points.items[search->nodes[*index].point]))
			return false;
		if (!is_first)
			scope_chain_keep_common(chain, &other);
	}
	return search->described.count;
}

void code_flow_scopes(struct scope_chain *chain, struct code_blob *blob, struct jvm *jvm,
		      u64 address)
{
	const bool is_new = !blob->flow.size;

	if (is_new && blob->points.count)
		decode_nodes(blob, jvm);

	struct flow_search search = { (struct flow_node *)blob->flow.data,
				      (u32)(blob->flow.size / sizeof(struct flow_node)) };
	const u32 start = node_around(&search, address - blob->code_start);

	if (is_new)
		link_jumps(&search);
	if (start != NO_NODE) {
		search.directions = xcalloc(search.count, 1);
		find_described(&search, start, FLOW_AHEAD);
		find_described(&search, start, FLOW_BEHIND);
	}
	if (!find_common_scopes(&search, blob, jvm, chain))
		scope_chain_of_method(chain, blob);
	free(search.directions);
	vec_free(&search.waiting);
	vec_free(&search.described);
}
