/* Making a store's tables on a ClickHouse server, and pruning them. */
#pragma once

#include "fleet/clickhouse.h"

/* On this one server. `cluster` may be NULL. Doing it again changes nothing but the address. */
struct error *server_init(const struct store *store, const char *cluster);
/* An error unless every shard has had that done. */
struct error *server_check_shards(const struct store *store);
/* Drops the rows from `first` up to, but without, `end`, on every shard. */
struct error *server_prune(const struct store *store, u64 first, u64 end);
