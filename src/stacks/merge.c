#include "stacks/merge.h"

#include "stacks/stored.h"

#define DECAY_STEP 8

struct error *stack_table_merge(struct stack_table *into, const struct stack_table *from)
{
	CLEANUP(buffer_free) struct buffer stored = { 0 };

	stack_table_store(from, &stored);
	return stack_table_load(into, buffer_bytes(&stored), "merging");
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

struct error *stack_table_decay(struct stack_table *table, u64 *draws)
{
	CLEANUP(stack_table_free) struct stack_table old = *table;
	size_t events = old.sums.totals.count;
	AUTO_FREE struct weight *hidden = xmemdup(old.sums.totals.items, events * sizeof(*hidden));

	vec_for_each(total, &old.sums.totals)
		*total = (struct weight){ 0 };
	for (size_t id = 0; id < stack_table_count(&old); id++) {
		struct weight *weight = &old.sums.weights.items[id];
		u16 event = stack_table_stack(&old, id).head->event;

		hidden[event].period -= weight->period;
		hidden[event].samples -= weight->samples;
		*weight = weight_decayed(*weight, draws);
		weight_add(&old.sums.totals.items[event], *weight);
	}
	for (size_t event = 0; event < events; event++)
		weight_add(&old.sums.totals.items[event], weight_decayed(hidden[event], draws));
	*table = (struct stack_table){ 0 };
	return stack_table_merge(table, &old);
}
