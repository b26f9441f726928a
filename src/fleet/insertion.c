#include "fleet/insertion.h"

#include "sys/clock.h"

#define FULL_SIZE (16 * MIB)
/* Each is a partition, and servers refuse an insert into more than 100. */
#define FULL_DAYS 32
#define MOST_KNOWN_STACKS 2000000

static struct buffer *next_row(struct insertion *insertion, enum store_table table)
{
	static const char *const columns[] = {
		[TABLE_STACKS] = "stacks (day, stack, leaf, frames)",
		[TABLE_SAMPLES] = "samples (hour, series, stack, time, samples, period)",
		[TABLE_SERIES] = ("series (day, slot, series, pushed, event, event_type, "
				  "event_config, event_traits, labels)"),
	};
	struct buffer *out = &insertion->statements[table];

	if (!out->size)
		buffer_printf(out, "INSERT INTO `%s`.%s FORMAT RowBinary\n",
			      insertion->store->database, columns[table]);
	return out;
}

struct entry_hashes {
	u64 slot, id;
	u32 day; /* plus 1, of the last row that it was added for */
};

struct batch_rows {
	struct insertion *insertion;
	const struct fleet_sums *sums;
	struct batch_identity identity;
	struct buffer entry;
	struct entry_encoder writer;
	VEC(struct entry_hashes) stacks, series;
	struct interner series_days;
};

static bool is_new_pair(struct interner *known, u64 id, u64 day)
{
	const size_t count = known->keys.count;

	return interner_add(known, (u64[]){ id, day }, 2 * sizeof(u64)) == count;
}

static u64 add_stack(struct batch_rows *rows, u32 id, u32 day)
{
	const struct fleet_sums *sums = rows->sums;
	struct entry_hashes *hashes = vec_slot(&rows->stacks, id);

	if (hashes->day == day + 1)
		return hashes->id;
	entry_write_alone(&rows->writer, ENTRY_STACK, id);
	hashes->id = lasting_hash(buffer_bytes(&rows->entry));
	hashes->day = day + 1;
	if (!is_new_pair(&rows->insertion->stacks, hashes->id, day))
		return hashes->id;

	const struct fleet_stack *stack = sums_entry(sums, ENTRY_STACK, id);
	const struct fleet_frame *leaf = sums_entry(sums, ENTRY_FRAME, stack->frames[0]);
	const struct fleet_file *file = sums_entry(sums, ENTRY_FILE, leaf->file);
	struct buffer *out = next_row(rows->insertion, TABLE_STACKS);

	buffer_little_endian(out, day, sizeof(u16));
	buffer_little_endian(out, hashes->id, sizeof(u64));
	row_binary_add_string(out, bytes_of(sums_text(sums, file->path)));
	row_binary_add_string(out, buffer_bytes(&rows->entry));
	return hashes->id;
}

static u64 add_series(struct batch_rows *rows, u32 id, u32 day)
{
	const struct fleet_series *series = sums_entry(rows->sums, ENTRY_SERIES, id);
	struct entry_hashes *hashes = vec_slot(&rows->series, id);
	AUTO_FREE string_list labels = { 0 };

	if (hashes->day == day + 1)
		return hashes->id;
	entry_write_alone(&rows->writer, ENTRY_SERIES, id);
	hashes->slot = lasting_hash_of_pair(rows->identity.origin,
					    lasting_hash(buffer_bytes(&rows->entry)));
	hashes->id = lasting_hash_of_pair(hashes->slot, rows->identity.variant);
	hashes->day = day + 1;
	if (!is_new_pair(&rows->series_days, id, day))
		return hashes->id;

	struct buffer *out = next_row(rows->insertion, TABLE_SERIES);

	buffer_little_endian(out, day, sizeof(u16));
	buffer_little_endian(out, hashes->slot, sizeof(u64));
	buffer_little_endian(out, hashes->id, sizeof(u64));
	buffer_little_endian(out, clock_now(CLOCK_REALTIME), sizeof(u64));
	row_binary_add_string(out, bytes_of(sums_text(rows->sums, series->event)));
	buffer_little_endian(out, series->type, sizeof(u32));
	buffer_little_endian(out, (u64)series->config_high << 32 | series->config_low, sizeof(u64));
	buffer_little_endian(out, series->traits, sizeof(u32));
	sums_list_labels(rows->sums, id, &labels);
	buffer_uleb(out, labels.count);
	vec_for_each(label, &labels)
		row_binary_add_string(out, bytes_of(*label));
	return hashes->id;
}

void insertion_add(struct insertion *insertion, const struct fleet_sums *sums,
		   struct batch_identity identity)
{
	struct batch_rows rows = { insertion, sums, identity, .writer = { sums, &rows.entry } };

	for (size_t i = 0; i < sums->weights.count; i++) {
		const struct fleet_row *row = sums_row(sums, i);
		const u32 hour = row->time / SECONDS_PER_HOUR, day = hour / HOURS_PER_DAY;
		struct buffer *out = next_row(insertion, TABLE_SAMPLES);

		interner_add(&insertion->days, &day, sizeof(day));
		buffer_little_endian(out, hour, sizeof(u32));
		buffer_little_endian(out, add_series(&rows, row->series, day), sizeof(u64));
		buffer_little_endian(out, add_stack(&rows, row->stack, day), sizeof(u64));
		buffer_little_endian(out, row->time, sizeof(u32));
		buffer_little_endian(out, sums->weights.items[i].samples, sizeof(u32));
		buffer_little_endian(out, sums->weights.items[i].period, sizeof(u64));
	}
	buffer_free(&rows.entry);
	entry_writer_free(&rows.writer);
	vec_free(&rows.stacks);
	vec_free(&rows.series);
	interner_free(&rows.series_days);
}

bool insertion_is_full(const struct insertion *insertion)
{
	const struct buffer *statements = insertion->statements;

	return statements[TABLE_STACKS].size + statements[TABLE_SAMPLES].size >= FULL_SIZE ||
	       insertion->days.keys.count >= FULL_DAYS;
}

struct error *insertion_send(struct insertion *insertion)
{
	array_for_each(statement, insertion->statements, TABLE_COUNT) {
		if (statement->size)
			TRY(clickhouse_run(insertion->store, buffer_bytes(statement), NULL));
		statement->size = 0;
	}
	interner_free(&insertion->days);
	if (insertion->stacks.keys.count > MOST_KNOWN_STACKS)
		interner_free(&insertion->stacks);
	return NULL;
}

void insertion_free(struct insertion *insertion)
{
	array_for_each(statement, insertion->statements, TABLE_COUNT)
		buffer_free(statement);
	interner_free(&insertion->days);
	interner_free(&insertion->stacks);
}
