/* Statements for a store's server, and the RowBinary form of what goes to it and comes from it. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "fleet/store.h"

#define SCHEMA_VERSION 1
/* An error of the server has its code, negated, as its `system_code`. */
#define NO_SUCH_TABLE (-60)
#define NO_SUCH_DATABASE (-81)

/* The data of an INSERT follows its statement. `answer` may be NULL, and is else replaced. */
struct error *clickhouse_run(const struct store *store, struct bytes statement,
			     struct buffer *answer);
struct error *clickhouse_runf(const struct store *store, struct buffer *answer, const char *format,
			      ...) PRINTF_LIKE(3, 4);
/* Whether the database holds a store that this afar can use. */
struct error *clickhouse_check(const struct store *store);

static inline void row_binary_add_string(struct buffer *out, struct bytes text)
{
	buffer_uleb(out, text.size);
	buffer_add(out, text.data, text.size);
}

static inline struct bytes row_binary_string(struct cursor *in)
{
	return cursor_bytes(in, cursor_uleb(in));
}
