#include "fleet/desk/store_access.h"

#include "fleet/desk/folder_query.h"
#include "fleet/desk/server_query.h"
#include "fleet/desk/server_schema.h"

struct error *store_open(const char *name, struct store *store)
{
	TRY(store_parse(name, store));
	return store->is_server ? clickhouse_check(store) : folder_store_check(name);
}

struct error *store_query(const struct store *store, const struct selection *selection,
			  struct fleet_sums *sums)
{
	if (selection->since >= selection->until)
		return NULL;
	return store->is_server ? server_query(store, selection, sums)
				: folder_query(store->name, selection, sums);
}

struct error *store_count_undated(const struct store *store, const struct selection *selection,
				  u64 *samples)
{
	CLEANUP(sums_free) struct fleet_sums sums = { 0 };
	const struct selection undated = { selection->tests, 0, FIRST_TRUE_TIME,
					   first_future_time(), .omits_stacks = true };

	*samples = 0;
	TRY(store_query(store, &undated, &sums));
	for (size_t i = 0; i < sums.weights.count; i++)
		if (!is_loss_event(sums_event_name(&sums, sums_row(&sums, i)->series)))
			*samples += sums.weights.items[i].samples;
	return NULL;
}

struct error *store_prune(const struct store *store, u64 first, u64 end)
{
	if (first >= end)
		return NULL;
	return store->is_server ? server_prune(store, first, end)
				: folder_prune(store->name, first, end);
}
