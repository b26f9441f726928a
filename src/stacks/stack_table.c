#include "stacks/stack_table.h"

const char *stack_table_add_name(struct stack_table *table, const char *name)
{
	return name ? interner_string(&table->names, name) : NULL;
}

u32 stack_table_add_key(struct stack_table *table, const struct frame_key *key)
{
	struct frame_key own;

	memcpy(&own, key, sizeof(own)); /* its padding is hashed too */
	own.module = stack_table_add_name(table, key->module);
	own.function = stack_table_add_name(table, key->function);
	own.file = stack_table_add_name(table, key->file);
	return interner_add(&table->frame_keys, &own, sizeof(own));
}

u32 stack_table_add_frame(struct stack_table *table, const u32 *calls, u32 count)
{
	return interner_add(&table->frames, calls, 2 * sizeof(*calls) * count);
}

const struct task *stack_table_add_task(struct stack_table *table, const struct task *task)
{
	struct task *own = map_get(&table->tasks, (u32)task->tid);

	if (!own) {
		own = ARENA_NEW(&table->arena, struct task);
		map_put(&table->tasks, (u32)task->tid, own);
	}
	*own = (struct task){ task->pid, task->tid, .name = stack_table_add_name(table, task->name),
			      .first_name = stack_table_add_name(table, task->first_name) };
	return own;
}

struct module stack_table_dso(const struct stack_table *table, const struct module *module)
{
	struct module dso = *module;

	if (table->borrowed_modules)
		dso.build_id = modules_build_id(table->borrowed_modules, module);
	return dso;
}

void stack_table_free(struct stack_table *table)
{
	vec_free(&table->label_kinds);
	stack_sums_free(&table->sums);
	interner_free(&table->names);
	interner_free(&table->frame_keys);
	interner_free(&table->frames);
	modules_free(&table->modules);
	map_free(&table->tasks);
	arena_free(&table->arena);
	*table = (struct stack_table){ 0 };
}

u32 stack_sums_add(struct stack_sums *sums, struct bytes stack, struct weight weight)
{
	u32 id = interner_add(&sums->stacks, stack.data, stack.size);

	weight_add(vec_slot(&sums->weights, id), weight);
	return id;
}

void stack_sums_add_many(struct stack_sums *sums, const struct bytes *stacks,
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
