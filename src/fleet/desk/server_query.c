#include "fleet/desk/server_query.h"

#include <ctype.h>

#include "base/map.h"
#include "base/sort.h"
#include "fleet/entry_codec.h"

/* A part is what the answer makes of a series: its event, and the labels that are kept. */
#define PART_COLUMNS "event, event_type, event_config, event_traits"
#define FEW_PARTS 4
/* A statement may have 256 KiB. */
#define MOST_LISTED_SERIES 8000
#define ANSWER_ROW_SIZE (4 * sizeof(u64))

void buffer_sql_text(struct buffer *out, const char *text)
{
	buffer_char(out, '\'');
	for (; *text; text++)
		buffer_printf(out, isalnum((u8)*text) || strchr("=._-:/", *text) ? "%c" : "\\x%02x",
			      (u8)*text);
	buffer_char(out, '\'');
}

static void add_any_of(struct buffer *sql, const string_list *labels)
{
	buffer_string(sql, "(0");
	vec_for_each(label, labels) {
		buffer_string(sql, " OR has(labels, ");
		buffer_sql_text(sql, *label);
		buffer_char(sql, ')');
	}
	buffer_char(sql, ')');
}

static void add_wanted(struct buffer *sql, const struct label_test *test)
{
	buffer_string(sql, " AND (");
	add_any_of(sql, &test->wanted);
	if (test->process_label)
		buffer_printf(sql,
			      " OR (event IN ('" LOST_EVENT "', '" DROPPED_EVENT "') AND "
			      "NOT arrayExists(held -> held LIKE '%s=%%', labels))",
			      test->process_label);
	buffer_char(sql, ')');
}

struct server_reading {
	const struct store *store;
	const struct selection *selection;
	struct fleet_sums *sums;

	/* Pieces of SQL. */
	struct buffer days, kept_labels, series_filter, part, times, by_index;

	struct buffer rows, answer;
	struct map parts, stacks; /* by hash: the id in `sums`, plus 1 */
	struct entry_decoder reader;
};

static void write_kept_labels(struct buffer *sql, const struct selection *selection)
{
	if (selection->keeps_all_labels) {
		buffer_string(sql, "labels");
		return;
	}
	buffer_string(sql, "arrayFilter(label -> splitByChar('=', label)[1] IN (''");
	vec_for_each(name, &selection->kept_names) {
		buffer_string(sql, ", ");
		buffer_sql_text(sql, *name);
	}
	buffer_string(sql, "), labels)");
}

static void write_days_and_times(struct server_reading *reading)
{
	const struct selection *selection = reading->selection;
	const u64 first = selection->since, last = selection->until - 1, future = selection->future;
	const u64 first_hour = first / SECONDS_PER_HOUR, last_hour = last / SECONDS_PER_HOUR;

	buffer_printf(&reading->days, "(day >= %" PRIu64 " AND day <= %" PRIu64,
		      first_hour / HOURS_PER_DAY, last_hour / HOURS_PER_DAY);
	buffer_printf(&reading->times,
		      "(hour >= %" PRIu64 " AND hour <= %" PRIu64 " AND toUInt32(time) >= %" PRIu64
		      " AND toUInt32(time) <= %" PRIu64,
		      first_hour, last_hour, first, last);
	if (future < END_OF_TIME) {
		buffer_printf(&reading->days, " OR day >= %" PRIu64,
			      future / SECONDS_PER_HOUR / HOURS_PER_DAY);
		buffer_printf(&reading->times,
			      " OR hour >= %" PRIu64 " AND toUInt32(time) >= %" PRIu64,
			      future / SECONDS_PER_HOUR, future);
	}
	buffer_char(&reading->days, ')');
	buffer_char(&reading->times, ')');
}

static void write_pieces(struct server_reading *reading)
{
	const struct selection *selection = reading->selection;
	struct buffer *filter = &reading->series_filter;

	write_days_and_times(reading);
	write_kept_labels(&reading->kept_labels, selection);
	buffer_printf(filter, "FROM `%s`.series WHERE %s", reading->store->database,
		      buffer_text(&reading->days));
	vec_for_each(test, &selection->tests) {
		if (test->wanted.count)
			add_wanted(filter, test);
		buffer_string(filter, " AND NOT ");
		add_any_of(filter, &test->unwanted);
	}
	buffer_printf(&reading->part, "sipHash64(toString((" PART_COLUMNS ", %s)))",
		      buffer_text(&reading->kept_labels));
}

/* Only a list of numbers lets every server pass over the other series by its index. */
static struct error *list_chosen_series(struct server_reading *reading)
{
	const char *filter = buffer_text(&reading->series_filter);
	struct buffer *sql = &reading->by_index;

	if (!reading->selection->tests.count)
		return NULL;
	TRY(clickhouse_runf(reading->store, &reading->answer,
			    "SELECT DISTINCT series %s LIMIT %d FORMAT RowBinary", filter,
			    MOST_LISTED_SERIES));
	if (!reading->answer.size || reading->answer.size / sizeof(u64) >= MOST_LISTED_SERIES) {
		buffer_printf(sql, " AND series GLOBAL IN (SELECT series %s)", filter);
		return NULL;
	}
	for (struct cursor in = cursor_over(buffer_bytes(&reading->answer), false);
	     cursor_left(&in);)
		buffer_printf(sql, "%s%" PRIu64, sql->size ? "," : " AND series IN (",
			      cursor_u64(&in));
	buffer_char(sql, ')');
	return NULL;
}

#define LATEST_SERIES "(SELECT argMax(series, pushed) AS latest, any(%s) AS part %s GROUP BY slot)"

static const char *key_columns(const struct server_reading *reading)
{
	return reading->selection->omits_stacks ? "toUInt32(min(time)), toUInt32(max(time))"
						: "stack";
}

/* FINAL makes one of the rows that came twice, and argMax() one of a recording's variants. */
static struct error *ask_for_all_parts(struct server_reading *reading)
{
	return clickhouse_runf(
		reading->store, &reading->rows,
		"SELECT part, %s, sum(samples), sum(period) FROM `%s`.samples FINAL "
		"GLOBAL ALL INNER JOIN (SELECT latest AS series, part FROM " LATEST_SERIES ") "
		"AS chosen USING (series) WHERE %s%s GROUP BY part%s FORMAT RowBinary",
		key_columns(reading), reading->store->database, buffer_text(&reading->part),
		buffer_text(&reading->series_filter), buffer_text(&reading->times),
		buffer_text(&reading->by_index), reading->selection->omits_stacks ? "" : ", stack");
}

/* Without the join, the server takes half the time. */
static struct error *ask_for_each_part(struct server_reading *reading)
{
	map_for_each(part, &reading->parts) {
		TRY(clickhouse_runf(
			reading->store, &reading->answer,
			"SELECT toUInt64(%" PRIu64
			"), stack, sum(samples), sum(period) FROM `%s`.samples FINAL "
			"WHERE %s%s AND series GLOBAL IN (SELECT latest FROM " LATEST_SERIES
			" WHERE part = toUInt64(%" PRIu64 ")) "
			"GROUP BY stack FORMAT RowBinary",
			part->key, reading->store->database, buffer_text(&reading->times),
			buffer_text(&reading->by_index), buffer_text(&reading->part),
			buffer_text(&reading->series_filter), part->key));
		buffer_add(&reading->rows, reading->answer.data, reading->answer.size);
	}
	return NULL;
}

static struct error *malformed(const struct server_reading *reading, const char *what)
{
	return error_new("%s: its answer with the %s is malformed", reading->store->name, what);
}

static void remember(struct map *ids, u64 hash, u32 id)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): a map holds pointers */
	map_put(ids, hash, (void *)((uintptr_t)id + 1));
}

static u32 take_text(struct fleet_sums *sums, struct cursor *in)
{
	struct bytes text = row_binary_string(in);

	if (text.size && memchr(text.data, 0, text.size))
		cursor_fail(in);
	return sums_add_text_bytes(sums, text);
}

static void take_part(struct server_reading *reading, struct cursor *in)
{
	struct fleet_sums *sums = reading->sums;
	AUTO_FREE string_list labels = { 0 };
	const u64 hash = cursor_u64(in);
	struct fleet_series event = { take_text(sums, in) };

	event.type = cursor_u32(in);
	event.config_low = cursor_u32(in);
	event.config_high = cursor_u32(in);
	event.traits = cursor_u32(in);
	for (u64 left = cursor_uleb(in); left && !in->failed; left--) {
		vec_push(&labels, sums_text(sums, take_text(sums, in)));
		if (!strchr(vec_last(&labels), '=') || labels.count > MOST_STORED_LABELS)
			cursor_fail(in);
	}
	remember(&reading->parts, hash, sums_add_series(sums, &event, &labels));
}

static struct error *read_parts(struct server_reading *reading)
{
	TRY(clickhouse_runf(reading->store, &reading->answer,
			    "SELECT DISTINCT %s, " PART_COLUMNS ", %s %s FORMAT RowBinary",
			    buffer_text(&reading->part), buffer_text(&reading->kept_labels),
			    buffer_text(&reading->series_filter)));

	struct cursor in = cursor_over(buffer_bytes(&reading->answer), false);

	while (cursor_left(&in))
		take_part(reading, &in);
	return in.failed ? malformed(reading, "labels") : NULL;
}

/* Finding those in use reads the samples again, which does not pay if most of them are. */
static struct error *ask_for_stacks(struct server_reading *reading)
{
	CLEANUP(buffer_free) struct buffer filter = { 0 };
	const char *database = reading->store->database, *days = buffer_text(&reading->days);

	TRY(clickhouse_runf(reading->store, &reading->answer,
			    "SELECT uniq(stack) FROM `%s`.stacks WHERE %s", database, days));
	if (reading->parts.count > FEW_PARTS ||
	    strtoull(buffer_text(&reading->answer), NULL, 10) >
		    3 * (reading->rows.size / ANSWER_ROW_SIZE) / 2)
		buffer_printf(&filter,
			      " AND stack GLOBAL IN (SELECT stack FROM `%s`.samples WHERE %s%s "
			      "GROUP BY stack)",
			      database, buffer_text(&reading->times),
			      buffer_text(&reading->by_index));
	return clickhouse_runf(reading->store, &reading->answer,
			       "SELECT stack, any(frames) FROM `%s`.stacks WHERE %s%s GROUP BY "
			       "stack FORMAT RowBinary",
			       database, days, buffer_text(&filter));
}

struct sent_stack {
	u64 comm_hash, hash;
	struct bytes bytes;
};

/* A program's stacks share their frames, which stay in the CPU's cache if they are read together.
 */
static struct error *read_stacks(struct server_reading *reading)
{
	AUTO_FREE VEC(struct sent_stack) stacks = { 0 };
	u32 id;

	TRY(ask_for_stacks(reading));
	for (struct cursor in = cursor_over(buffer_bytes(&reading->answer), false);
	     cursor_left(&in);) {
		const u64 hash = cursor_u64(&in);
		const struct bytes bytes = row_binary_string(&in);
		const char *comm = lone_stack_comm(bytes);

		vec_push(&stacks,
			 (struct sent_stack){ hash_bytes(comm, strlen(comm)), hash, bytes });
	}
	vec_sort_by_key(&stacks);
	vec_for_each(stack, &stacks) {
		if (!entry_read_alone(&reading->reader, stack->bytes, ENTRY_STACK, &id))
			return malformed(reading, "stacks");
		remember(&reading->stacks, stack->hash, id);
	}
	return NULL;
}

static struct error *add_rows(struct server_reading *reading)
{
	const bool omits_stacks = reading->selection->omits_stacks;

	for (struct cursor in = cursor_over(buffer_bytes(&reading->rows), false);
	     cursor_left(&in);) {
		const u32 series = (u32)(uintptr_t)map_get(&reading->parts, cursor_u64(&in));
		const u64 key = cursor_u64(&in);
		const u32 stack = omits_stacks ? 1 : (u32)(uintptr_t)map_get(&reading->stacks, key);
		struct weight weight = { .samples = cursor_u64(&in) };

		weight.period = cursor_u64(&in);
		if (in.failed)
			return malformed(reading, "samples");
		if (!series || !stack)
			return error_new("%s: has samples whose %s missing; if it is being pruned, "
					 "ask again",
					 reading->store->name, series ? "stack is" : "labels are");
		sums_add_row(
			reading->sums,
			(struct fleet_row){ omits_stacks ? (u32)key : 0, series - 1, stack - 1 },
			weight);
		if (omits_stacks)
			sums_add_row(reading->sums,
				     (struct fleet_row){ (u32)(key >> 32), series - 1 },
				     (struct weight){ 0 });
	}
	return NULL;
}

/* What rows refer to is read after them, so a push meanwhile cannot leave any of it out. */
static struct error *read_all(struct server_reading *reading)
{
	write_pieces(reading);
	TRY(read_parts(reading));
	if (!reading->parts.count)
		return NULL;
	TRY(list_chosen_series(reading));
	if (reading->parts.count <= FEW_PARTS && !reading->selection->omits_stacks)
		TRY(ask_for_each_part(reading));
	else
		TRY(ask_for_all_parts(reading) ?: read_parts(reading));
	if (reading->rows.size && !reading->selection->omits_stacks)
		TRY(read_stacks(reading));
	return add_rows(reading);
}

struct error *server_query(const struct store *store, const struct selection *selection,
			   struct fleet_sums *sums)
{
	struct server_reading reading = { store, selection, sums, .reader = { sums } };
	struct error *error = read_all(&reading);
	struct buffer *buffers[] = { &reading.days, &reading.kept_labels, &reading.series_filter,
				     &reading.part, &reading.times,       &reading.by_index,
				     &reading.rows, &reading.answer };

	array_for_each(buffer, buffers, ARRAY_SIZE(buffers))
		buffer_free(*buffer);
	map_free(&reading.parts);
	map_free(&reading.stacks);
	entry_reader_free(&reading.reader);
	return error;
}
