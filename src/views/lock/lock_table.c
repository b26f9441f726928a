#include "views/lock/lock_table.h"

static void add_wait(struct wait_totals *totals, u64 length)
{
	totals->shortest = totals->count++ ? MIN(totals->shortest, length) : length;
	totals->longest = MAX(totals->longest, length);
	totals->time += length;
}

static void add_to_stack(struct lock_table *table, u32 row, bool is_waker, const char *stack,
			 u64 length)
{
	stack_waits_list *list =
		is_waker ? &table->rows.items[row].wakers : &table->rows.items[row].waiters;
	const u64 key[] = { row, is_waker, (uintptr_t)stack };
	u32 id = interner_add(&table->stack_keys, key, sizeof(key));

	if (id == table->stack_indexes.count) {
		vec_push(&table->stack_indexes, (u32)list->count);
		vec_add(list)->stack = stack;
	}
	add_wait(&list->items[table->stack_indexes.items[id]].totals, length);
}

void lock_table_add(struct lock_table *table, const struct lock_identity *identity, u64 length,
		    bool is_unfinished, const char *waiter, const char *waker)
{
	const u64 key[] = { identity->address, (uintptr_t)identity->type, (uintptr_t)identity->name,
			    (u32)identity->id, identity->section };
	u32 id = interner_add(&table->identities, key, sizeof(key));
	struct lock_row *row = vec_slot(&table->rows, id);

	row->identity = *identity;
	row->unfinished += is_unfinished;
	add_wait(&row->totals, length);
	add_to_stack(table, id, false, waiter, length);
	if (waker)
		add_to_stack(table, id, true, waker, length);
}

static int compare_totals(const struct wait_totals *a, const struct wait_totals *b,
			  enum lock_order order)
{
	const u64 first[] = { a->time, a->count, a->longest, a->shortest, mean_wait(a) };
	const u64 second[] = { b->time, b->count, b->longest, b->shortest, mean_wait(b) };

	return COMPARE(second[order], first[order]) ?: COMPARE(b->time, a->time);
}

static int compare_stacks(const void *left, const void *right, void *order)
{
	const struct stack_waits *a = left, *b = right;

	return compare_totals(&a->totals, &b->totals, *(enum lock_order *)order)
		       ?: strcmp(a->stack, b->stack);
}

static int compare_rows(const void *left, const void *right, void *order)
{
	const struct lock_row *first = left, *second = right;
	const struct lock_identity *a = &first->identity, *b = &second->identity;

	return COMPARE(a->section, b->section)
		?: compare_totals(&first->totals, &second->totals, *(enum lock_order *)order)
		?: strcmp(a->name ?: "", b->name ?: "")
		?: COMPARE(a->id, b->id)
		?: COMPARE(a->address, b->address)
		?: strcmp(a->type, b->type);
}

void lock_table_sort(struct lock_table *table, enum lock_order order)
{
	vec_sort_with(&table->rows, compare_rows, &order);
	vec_for_each(row, &table->rows) {
		vec_sort_with(&row->waiters, compare_stacks, &order);
		vec_sort_with(&row->wakers, compare_stacks, &order);
	}
}

void lock_table_free(struct lock_table *table)
{
	vec_for_each(row, &table->rows) {
		vec_free(&row->waiters);
		vec_free(&row->wakers);
	}
	vec_free(&table->rows);
	interner_free(&table->texts);
	interner_free(&table->identities);
	interner_free(&table->stack_keys);
	vec_free(&table->stack_indexes);
}
