/*
 * Batches as rows of the server's tables. A row's key follows from its batch alone, and the tables
 * keep one row for each key, so any part of an insertion can be sent again.
 */
#pragma once

#include "fleet/batch.h"
#include "fleet/clickhouse.h"

/* In the order in which they are sent. Queries start from the series, so those come last. */
enum store_table {
	TABLE_STACKS,
	TABLE_SAMPLES,
	TABLE_SERIES,
	TABLE_COUNT
};

/* Zeroed but for the store at the start. */
struct insertion {
	const struct store *store;
	struct buffer statements[TABLE_COUNT];
	struct interner days;
	struct interner stacks; /* with their days, and also of what has been sent */
};

void insertion_add(struct insertion *insertion, const struct fleet_sums *sums,
		   struct batch_identity identity);
bool insertion_is_full(const struct insertion *insertion);
/* After a failure, only free it. */
struct error *insertion_send(struct insertion *insertion);
void insertion_free(struct insertion *insertion);
