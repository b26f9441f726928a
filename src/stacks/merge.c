#include "stacks/merge.h"

#include "base/buffer.h"

#define DECAY_STEP 8

/* Moves stacks from one table's ids and names to another's. */
struct transfer {
	struct stack_table *into;
	const struct stack_table *from;
	VEC(u32) keys, frames; /* by the old id; 0 until needed, then one too high */
	VEC(u32) calls;
	struct buffer stack;
};

static struct transfer transfer_begin(struct stack_table *into, const struct stack_table *from)
{
	if (!stack_table_count(into)) {
		into->label_kinds.count = 0;
		vec_for_each(kind, &from->label_kinds)
			vec_push(&into->label_kinds, *kind);
	}
	return (struct transfer){ into, from };
}

static void transfer_free(struct transfer *transfer)
{
	vec_free(&transfer->keys);
	vec_free(&transfer->frames);
	vec_free(&transfer->calls);
	buffer_free(&transfer->stack);
}

static u32 transfer_key(struct transfer *transfer, u32 id)
{
	if (id == NO_FRAME_KEY)
		return NO_FRAME_KEY;

	u32 *known = vec_slot(&transfer->keys, id);
	struct frame_key key;

	if (*known)
		return *known - 1;
	memcpy(&key, stack_table_key(transfer->from, id), sizeof(key));
	if (key.dso) {
		struct module dso = stack_table_dso(transfer->from, key.dso);

		key.dso = modules_intern(&transfer->into->modules, &dso);
	}
	*known = 1 + stack_table_add_key(transfer->into, &key);
	return *known - 1;
}

static u32 transfer_frame(struct transfer *transfer, u32 id)
{
	u32 *known = vec_slot(&transfer->frames, id);

	if (*known)
		return *known - 1;

	struct table_frame frame = stack_table_frame(transfer->from, id);

	transfer->calls.count = 0;
	for (u32 i = 0; i < 2 * frame.count; i++)
		vec_push(&transfer->calls, transfer_key(transfer, frame.nodes[i]));
	*known = 1 + stack_table_add_frame(transfer->into, transfer->calls.items, frame.count);
	return *known - 1;
}

static void transfer_stack(struct transfer *transfer, struct table_stack stack)
{
	struct stack_table *into = transfer->into;
	size_t size = stack_size(into, stack.frame_count);
	struct stack_head *head = memcpy(buffer_room(&transfer->stack, size), stack.head, size);

	head->frame_key = transfer_key(transfer, head->frame_key);
	for (size_t i = 0; i < into->label_kinds.count; i++) {
		enum label_kind kind = into->label_kinds.items[i];
		union stack_label *label = &head->labels[i];

		if (kind == LABEL_TASK || (kind == LABEL_COMM && head->lacks_comm))
			label->task = stack_table_add_task(into, label->task);
		else if (kind == LABEL_NAME || kind == LABEL_COMM)
			label->name = stack_table_add_name(into, label->name);
		else if (kind == LABEL_FRAME_KEY)
			label->number = transfer_key(transfer, (u32)label->number);
	}
	for (size_t i = 0; i < stack.frame_count; i++)
		stack_frames(into, head)[i] = transfer_frame(transfer, stack.frames[i]);
	stack_sums_add(&into->sums, (struct bytes){ (const u8 *)head, size }, stack.weight);
}

static bool have_like_labels(const struct stack_table *a, const struct stack_table *b)
{
	size_t count = a->label_kinds.count;

	return count == b->label_kinds.count &&
	       (!count || !memcmp(a->label_kinds.items, b->label_kinds.items, count));
}

struct error *stack_table_merge(struct stack_table *into, const struct stack_table *from)
{
	CLEANUP(transfer_free) struct transfer transfer = transfer_begin(into, from);

	if (stack_table_count(from) && !have_like_labels(into, from))
		return error_new("tables of stacks with different labels cannot be merged");
	for (size_t i = 0; i < stack_table_count(from); i++)
		transfer_stack(&transfer, stack_table_stack(from, i));
	for (size_t i = 0; i < from->sums.totals.count; i++)
		weight_add(vec_slot(&into->sums.totals, i), from->sums.totals.items[i]);
	return NULL;
}

/* Rounding always down would drop every stack that was seen once, and favour the others. */
struct weight weight_decayed(struct weight weight, u64 *draws)
{
	u64 lost = (weight.samples + hash_u64(++*draws) % DECAY_STEP) / DECAY_STEP;

	if (lost >= weight.samples)
		return (struct weight){ 0 };
	return (struct weight){ weight.period - weight.period / weight.samples * lost,
				weight.samples - lost };
}

void stack_table_decay(struct stack_table *table, u64 *draws)
{
	struct stack_table kept = { 0 };
	CLEANUP(transfer_free) struct transfer transfer = transfer_begin(&kept, table);

	for (size_t i = 0; i < stack_table_count(table); i++) {
		struct table_stack stack = stack_table_stack(table, i);
		struct weight *total = vec_slot(&table->sums.totals, stack.head->event);

		total->period -= stack.weight.period;
		total->samples -= stack.weight.samples;
		stack.weight = weight_decayed(stack.weight, draws);
		if (stack.weight.samples)
			transfer_stack(&transfer, stack);
		weight_add(vec_slot(&kept.sums.totals, stack.head->event), stack.weight);
	}
	/* What is left of the totals are the samples that filters hid. */
	for (size_t i = 0; i < table->sums.totals.count; i++)
		weight_add(vec_slot(&kept.sums.totals, i),
			   weight_decayed(table->sums.totals.items[i], draws));
	stack_table_free(table);
	*table = kept;
}
