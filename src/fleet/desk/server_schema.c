#include "fleet/desk/server_schema.h"

#include <unistd.h>

#include "fleet/desk/server_query.h"
#include "sys/clock.h"

#define FIRST_RELEASE_WITH_CODECS 20
#define SECONDS_PER_DAY ((u64)SECONDS_PER_HOUR * HOURS_PER_DAY)
#define POLL_MICROSECONDS 100000
#define LOCAL_SUFFIX "_local"

struct schema_column {
	const char *name_and_type, *codec;
};

static const struct schema_table {
	const char *name, *engine, *partition, *order, *shard_key;
	struct schema_column columns[10];
} tables[] = {
	{ "samples",
	  "ReplacingMergeTree",
	  "intDiv(hour, 24)",
	  /* A series has some thousand rows in an hour, and whole granules are read. */
	  "(hour, series, stack, time) SETTINGS index_granularity = 2048",
	  "stack",
	  { { "hour UInt32", "ZSTD" },
	    { "series UInt64", "ZSTD" },
	    { "stack UInt64", "ZSTD" },
	    { "time DateTime", "ZSTD" },
	    { "samples UInt32", "T64, ZSTD" },
	    { "period UInt64", "ZSTD" } } },
	{ "stacks",
	  "ReplacingMergeTree",
	  "day",
	  "stack",
	  "stack",
	  { { "day UInt16" },
	    { "stack UInt64" },
	    { "leaf String", "ZSTD" },
	    { "frames String", "ZSTD" } } },
	{ "series",
	  "ReplacingMergeTree(pushed)",
	  "day",
	  "slot",
	  "slot",
	  { { "day UInt16" },
	    { "slot UInt64" },
	    { "series UInt64" },
	    { "pushed UInt64" },
	    { "event String" },
	    { "event_type UInt32" },
	    { "event_config UInt64" },
	    { "event_traits UInt32" },
	    { "labels Array(String)", "ZSTD" } } },
};

/* Of an answer in the default format, which is lines of text. */
static u64 first_number(struct buffer *answer)
{
	return strtoull(buffer_text(answer), NULL, 10);
}

/* Without replicated tables, each replica would hold only a part of its shard. */
static struct error *check_cluster(const struct store *store, const char *name, const char *quoted)
{
	CLEANUP(buffer_free) struct buffer answer = { 0 };

	TRY(clickhouse_runf(store, &answer,
			    "SELECT max(replica_num) FROM system.clusters WHERE cluster = %s",
			    quoted));
	if (!first_number(&answer))
		return error_new("%s: the server knows no cluster '%s'", store->name, name);
	return first_number(&answer) == 1
		       ? NULL
		       : error_new("%s: the cluster '%s' has replicas, and afar's tables need one "
				   "server for each shard",
				   store->name, name);
}

static struct error *check_earlier_store(const struct store *store, const char *cluster)
{
	CLEANUP(buffer_free) struct buffer answer = { 0 };
	struct error *error = clickhouse_check(store);

	if (error && error->system_code != NO_SUCH_TABLE)
		return error;
	if (succeeded(error)) {
		TRY(clickhouse_runf(store, &answer, "SELECT cluster != %s FROM `%s`.about", cluster,
				    store->database));
		return first_number(&answer) ? error_new("%s: is a store already, but was made "
							 "with another --cluster or without",
							 store->name)
					     : NULL;
	}
	/* Those of an init that was cut short are known by their keys. */
	TRY(clickhouse_runf(store, &answer,
			    "SELECT count() FROM system.tables WHERE database = '%s' AND "
			    "name IN ('samples', 'stacks', 'series') AND name NOT IN "
			    "(SELECT table FROM system.columns WHERE database = '%s' AND "
			    "name IN ('stack', 'slot') AND type = 'UInt64')",
			    store->database, store->database));
	return first_number(&answer) ? error_new("%s: has tables with the names of afar's, and is "
						 "no store; choose another database",
						 store->name)
				     : NULL;
}

static struct error *make_table(const struct store *store, const struct schema_table *table,
				const char *cluster, bool has_codecs)
{
	CLEANUP(buffer_free) struct buffer columns = { 0 };
	const char *database = store->database;

	for (const struct schema_column *column = table->columns; column->name_and_type; column++) {
		buffer_printf(&columns, "%s%s", columns.size ? ", " : "", column->name_and_type);
		if (has_codecs && column->codec)
			buffer_printf(&columns, " CODEC(%s)", column->codec);
	}
	TRY(clickhouse_runf(store, NULL,
			    "CREATE TABLE IF NOT EXISTS `%s`.%s%s (%s) ENGINE = %s PARTITION BY %s "
			    "ORDER BY %s",
			    database, table->name, cluster ? LOCAL_SUFFIX : "",
			    buffer_text(&columns), table->engine, table->partition, table->order));
	if (!cluster)
		return NULL;
	return clickhouse_runf(store, NULL,
			       "CREATE TABLE IF NOT EXISTS `%s`.%s AS `%s`.%s" LOCAL_SUFFIX
			       " ENGINE = Distributed(%s, '%s', '%s" LOCAL_SUFFIX "', %s)",
			       database, table->name, database, table->name, cluster, database,
			       table->name, table->shard_key);
}

/* A view, so that a user who may only insert cannot send prune's credentials elsewhere. */
static struct error *describe_store(const struct store *store, const char *quoted_cluster)
{
	CLEANUP(buffer_free) struct buffer address = { 0 };

	buffer_sql_text(&address, store->name);
	TRY(clickhouse_runf(store, NULL, "DROP TABLE IF EXISTS `%s`.about", store->database));
	return clickhouse_runf(store, NULL,
			       "CREATE VIEW `%s`.about AS SELECT toUInt32(%d) AS version, %s AS "
			       "cluster, %s AS address",
			       store->database, SCHEMA_VERSION, quoted_cluster,
			       buffer_text(&address));
}

struct error *server_init(const struct store *store, const char *cluster)
{
	CLEANUP(buffer_free) struct buffer release = { 0 }, text = { 0 };

	buffer_sql_text(&text, cluster ?: "");

	const char *quoted = buffer_text(&text), *database = store->database;

	TRY(clickhouse_runf(store, &release, "SELECT version()"));
	if (cluster)
		TRY(check_cluster(store, cluster, quoted));
	TRY(check_earlier_store(store, quoted));
	TRY(clickhouse_runf(store, NULL, "CREATE DATABASE IF NOT EXISTS `%s`", database));
	array_for_each(table, tables, ARRAY_SIZE(tables))
		TRY(make_table(store, table, cluster ? quoted : NULL,
			       first_number(&release) >= FIRST_RELEASE_WITH_CODECS));
	if (cluster)
		TRY(clickhouse_runf(
			store, NULL,
			"CREATE TABLE IF NOT EXISTS `%s`.shards (version UInt32, cluster "
			"String, address String) ENGINE = Distributed(%s, '%s', 'about')",
			database, quoted, database));
	return describe_store(store, quoted);
}

/* Empty for a store without a cluster. */
static struct error *list_shards(const struct store *store, struct buffer *addresses)
{
	TRY(clickhouse_runf(store, addresses, "SELECT cluster != '' FROM `%s`.about",
			    store->database));

	const bool has_shards = first_number(addresses);

	addresses->size = 0;
	return has_shards ? clickhouse_runf(store, addresses,
					    "SELECT address FROM `%s`.shards FORMAT RowBinary",
					    store->database)
			  : NULL;
}

struct error *server_check_shards(const struct store *store)
{
	CLEANUP(buffer_free) struct buffer addresses = { 0 };

	return list_shards(store, &addresses);
}

/* Whole days go at once, with their stacks and series, and samples first. */
static struct error *drop_days(const struct store *store, const char *suffix, u64 first, u64 end)
{
	CLEANUP(buffer_free) struct buffer days = { 0 };

	array_for_each(table, tables, ARRAY_SIZE(tables)) {
		TRY(clickhouse_runf(
			store, &days,
			"SELECT DISTINCT toUInt32(partition) FROM system.parts WHERE "
			"active AND database = '%s' AND table = '%s%s' FORMAT RowBinary",
			store->database, table->name, suffix));
		for (struct cursor in = cursor_over(buffer_bytes(&days), false);
		     cursor_left(&in);) {
			const u64 day = cursor_u32(&in);

			if (!in.failed && day * SECONDS_PER_DAY >= first &&
			    (day + 1) * SECONDS_PER_DAY <= end)
				TRY(clickhouse_runf(store, NULL,
						    "ALTER TABLE `%s`.%s%s DROP PARTITION %" PRIu64,
						    store->database, table->name, suffix, day));
		}
	}
	return NULL;
}

static struct error *count_rows(const struct store *store, const char *suffix, const char *filter,
				u64 *count)
{
	CLEANUP(buffer_free) struct buffer answer = { 0 };

	TRY(clickhouse_runf(store, &answer, "SELECT count() FROM `%s`.samples%s WHERE %s",
			    store->database, suffix, filter));
	*count = first_number(&answer);
	return NULL;
}

/* The server deletes in the background. */
static struct error *await_deletion(const struct store *store, const char *suffix)
{
	CLEANUP(buffer_free) struct buffer answer = { 0 };

	for (u64 end = monotonic_now() + store->patience_seconds * NS_PER_SECOND;
	     monotonic_now() < end; usleep(POLL_MICROSECONDS)) {
		TRY(clickhouse_runf(
			store, &answer,
			"SELECT count() FROM system.mutations WHERE database = '%s' AND "
			"table = 'samples%s' AND NOT is_done",
			store->database, suffix));
		if (!first_number(&answer))
			return NULL;
	}
	return error_new("%s: is still deleting; see system.mutations there", store->name);
}

static struct error *prune_one(const struct store *store, const char *suffix, u64 first, u64 end)
{
	AUTO_FREE char *filter =
		xasprintf("hour >= %" PRIu64 " AND hour <= %" PRIu64
			  " AND toUInt32(time) >= %" PRIu64 " AND toUInt32(time) < %" PRIu64,
			  first / SECONDS_PER_HOUR, end / SECONDS_PER_HOUR, first, end);
	u64 left;

	TRY(drop_days(store, suffix, first, end));
	TRY(count_rows(store, suffix, filter, &left));
	if (!left)
		return NULL;
	TRY(clickhouse_runf(store, NULL, "ALTER TABLE `%s`.samples%s DELETE WHERE %s",
			    store->database, suffix, filter));
	return await_deletion(store, suffix);
}

static struct error *prune_shard(const struct store *asked, const char *address, u64 first, u64 end)
{
	CLEANUP(store_free) struct store shard = { 0 };

	TRY(store_parse(address, &shard));
	if (!shard.is_server || strcmp(shard.database, asked->database) ||
	    (asked->uses_tls && !shard.uses_tls))
		return error_new("%s: a shard has the address %s, which is not like this one; run "
				 "'afar fleet init' there again",
				 asked->name, address);
	return prune_one(&shard, LOCAL_SUFFIX, first, end);
}

/* Without a ZooKeeper, no server passes an ALTER on to the others. */
struct error *server_prune(const struct store *store, u64 first, u64 end)
{
	CLEANUP(buffer_free) struct buffer answer = { 0 };
	CLEANUP(interner_free) struct interner addresses = { 0 };

	TRY(list_shards(store, &answer));
	if (!answer.size)
		return prune_one(store, "", first, end);
	for (struct cursor in = cursor_over(buffer_bytes(&answer), false); cursor_left(&in);) {
		const struct bytes address = row_binary_string(&in);
		const size_t count = addresses.keys.count;

		if (!address.size || interner_add(&addresses, address.data, address.size) != count)
			return error_new(
				"%s: its shards lack addresses of their own; run 'afar fleet "
				"init' on each, by a name that leads to it from here",
				store->name);
	}
	vec_for_each(address, &addresses.keys)
		TRY(prune_shard(store, (const char *)address->data, first, end));
	return NULL;
}
