/* Has a ClickHouse server select and sum rows, so that only distinct stacks come back. */
#pragma once

#include "fleet/clickhouse.h"
#include "fleet/desk/selection.h"

struct error *server_query(const struct store *store, const struct selection *selection,
			   struct fleet_sums *sums);
/* As an SQL expression in which no byte of it can be taken for anything but text. */
void buffer_sql_text(struct buffer *out, const char *text);
