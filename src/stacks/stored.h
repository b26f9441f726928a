/* A table of stacks as bytes that any machine can read. docs/architecture.md has the layout. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "stacks/stack_table.h"

/* Appends to `out`. Equal tables whose ids differ give different bytes. */
void stack_table_store(const struct stack_table *table, struct buffer *out);
/* `table` is empty before, and after a failure. It does not point into `bytes`. */
struct error *stack_table_load(struct stack_table *table, struct bytes bytes, const char *path)
	MUST_CHECK;
