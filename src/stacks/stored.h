/* A table of stacks as bytes that any machine can read. docs/architecture.md has the layout. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "stacks/stack_table.h"

/* Appends the stacks that have samples, and only what they need, in the order of their ids. */
void stack_table_store(const struct stack_table *table, struct buffer *out);
/*
 * Adds stored stacks to `table`, which must be empty or have the same kinds of labels. `path` is
 * for errors. A failure can leave some of them added.
 */
struct error *stack_table_load(struct stack_table *table, struct bytes bytes, const char *path)
	MUST_CHECK;
