#include "stacks/stack_table.h"

#include "base/spin.h"

static const char *own_name(struct stack_table *table, const char *name)
{
	return name ? interner_string(&table->names, name) : NULL;
}

const char *stack_table_add_name(struct stack_table *table, const char *name)
{
	GUARD_SPINNING(&table->lock);
	name = own_name(table, name);
	return name;
}

u32 stack_table_add_key(struct stack_table *table, struct frame_key *key)
{
	GUARD_SPINNING(&table->lock);
	key->dso = own_name(table, key->dso);
	key->function = own_name(table, key->function);
	key->file = own_name(table, key->file);
	return interner_add(&table->frame_keys, key, sizeof(*key));
}

u32 stack_table_add_frame(struct stack_table *table, const u32 *calls, u32 count)
{
	GUARD_SPINNING(&table->lock);
	return interner_add(&table->frames, calls, 2 * sizeof(*calls) * count);
}

void stack_table_free(struct stack_table *table)
{
	vec_free(&table->label_kinds);
	stack_sums_free(&table->sums);
	interner_free(&table->names);
	interner_free(&table->frame_keys);
	interner_free(&table->frames);
	dsos_free(&table->dsos);
	map_free(&table->tasks);
	arena_free(&table->arena);
	*table = (struct stack_table){ 0 };
}

void stack_sums_add(struct stack_sums *sums, const struct bytes *stacks,
		    const struct weight *weights, size_t count, u32 *ids)
{
	interner_add_many(&sums->stacks, stacks, count, ids);
	for (size_t i = 0; i < count; i++)
		weight_add(vec_slot(&sums->weights, ids[i]), weights[i]);
}

void stack_sums_free(struct stack_sums *sums)
{
	interner_free(&sums->stacks);
	vec_free(&sums->weights);
	vec_free(&sums->totals);
}
