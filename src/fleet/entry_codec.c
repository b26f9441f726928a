#include "fleet/entry_codec.h"

#include "finder/md5.h"
#include "perfdata/abi.h"
#include "unwind/request.h"

#define NUMBER ENTRY_KINDS
#define MOST_FIXED_FIELDS 5
#define MOST_STORED_FRAMES 65537
#define MOST_STORED_CALLS 1024

/* What each u32 of an entry is. The fixed ones may be followed by a list of one more kind. */
static const struct entry_shape {
	u8 fixed_count;
	u8 fields[MOST_FIXED_FIELDS + 1];
	u32 shortest_list, longest_list;
} shapes[ENTRY_KINDS] = {
	[ENTRY_FILE] = { 3, { NUMBER, ENTRY_TEXT, ENTRY_TEXT } },
	[ENTRY_CALL] = { 3, { ENTRY_TEXT, ENTRY_TEXT, NUMBER } },
	[ENTRY_FRAME] = { 4,
			  { ENTRY_FILE, NUMBER, NUMBER, NUMBER, ENTRY_CALL },
			  0,
			  MOST_STORED_CALLS },
	[ENTRY_STACK] = { 5,
			  { ENTRY_TEXT, NUMBER, NUMBER, NUMBER, NUMBER, ENTRY_FRAME },
			  1,
			  MOST_STORED_FRAMES },
	[ENTRY_SERIES] = { 5,
			   { ENTRY_TEXT, NUMBER, NUMBER, NUMBER, NUMBER, ENTRY_TEXT },
			   0,
			   MOST_STORED_LABELS },
};

static enum entry_kind kind_of_field(const struct entry_shape *shape, size_t index)
{
	return shape->fields[MIN(index, shape->fixed_count)];
}

/* NOLINTNEXTLINE(misc-no-recursion): each kind refers only to earlier ones */
static void write_fields(struct entry_encoder *writer, const struct entry_shape *shape,
			 struct bytes entry)
{
	const u32 *fields = (const void *)entry.data;
	size_t count = entry.size / sizeof(u32);

	while (count <= shape->fixed_count && count > 1 && !fields[count - 1])
		count--;
	buffer_uleb(writer->out, count);
	for (size_t i = 0; i < count; i++) {
		if (kind_of_field(shape, i) == NUMBER)
			buffer_uleb(writer->out, fields[i]);
		else
			entry_write(writer, kind_of_field(shape, i), fields[i]);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void entry_write(struct entry_encoder *writer, enum entry_kind kind, u32 id)
{
	u32 *number = vec_slot(&writer->numbers[kind], id);
	bool is_new = !*number && (id || kind != ENTRY_TEXT);

	if (is_new) {
		vec_push(&writer->ids[kind], id);
		*number = (u32)writer->ids[kind].count;
	}
	buffer_uleb(writer->out, *number);
	if (!is_new)
		return;

	struct bytes entry = writer->sums->entries[kind].keys.items[id];

	if (kind == ENTRY_TEXT)
		buffer_add(writer->out, entry.data, entry.size + 1);
	else
		write_fields(writer, &shapes[kind], entry);
}

void entry_write_alone(struct entry_encoder *writer, enum entry_kind kind, u32 id)
{
	for (int each = 0; each < ENTRY_KINDS; each++) {
		vec_for_each(used, &writer->ids[each])
			writer->numbers[each].items[*used] = 0;
		writer->ids[each].count = 0;
	}
	writer->out->size = 0;
	entry_write(writer, kind, id);
}

void entry_writer_free(struct entry_encoder *writer)
{
	for (int kind = 0; kind < ENTRY_KINDS; kind++) {
		vec_free(&writer->numbers[kind]);
		vec_free(&writer->ids[kind]);
	}
}

static bool makes_sense(const struct fleet_sums *sums, enum entry_kind kind, const u32 *fields,
			size_t list_length)
{
	const struct fleet_stack *stack = (const void *)fields;
	const struct fleet_series *series = (const void *)fields;

	if (kind == ENTRY_FILE)
		return ((const struct fleet_file *)fields)->kind < CODE_KINDS;
	if (kind == ENTRY_STACK)
		return stack->mode <= MISC_CPU_MODE && stack->end < STACK_END_COUNT &&
		       stack->chained_count <= list_length - !!(stack->traits & TRAIT_PLACE_APART);
	for (size_t i = 0; kind == ENTRY_SERIES && i < list_length; i++)
		if (!strchr(sums_text(sums, series->labels[i]), '='))
			return false;
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static u32 read_fields(struct entry_decoder *reader, enum entry_kind kind)
{
	const struct entry_shape *shape = &shapes[kind];
	struct cursor *in = &reader->in;
	u64 count = cursor_uleb(in);

	if (count < (shape->shortest_list ? shape->fixed_count + shape->shortest_list : 1) ||
	    count > shape->fixed_count + shape->longest_list) {
		cursor_fail(in);
		return 0;
	}

	size_t whole = MAX((size_t)count, shape->fixed_count);

	vec_reserve(&reader->fields[kind], whole);

	u32 *fields = reader->fields[kind].items;

	for (size_t i = 0; i < whole && !in->failed; i++) {
		u64 value = i >= count ? 0
			    : kind_of_field(shape, i) == NUMBER
				    ? cursor_uleb(in)
				    : entry_read(reader, kind_of_field(shape, i));

		if (value > UINT32_MAX)
			cursor_fail(in);
		fields[i] = (u32)value;
	}
	if (!in->failed && makes_sense(reader->sums, kind, fields, whole - shape->fixed_count))
		return sums_add(reader->sums, kind, fields, whole * sizeof(u32));
	cursor_fail(in);
	return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
u32 entry_read(struct entry_decoder *reader, enum entry_kind kind)
{
	u64 number = cursor_uleb(&reader->in);

	if (number - 1 < reader->ids[kind].count)
		return reader->ids[kind].items[number - 1];
	if (number - 1 != reader->ids[kind].count) {
		if (number || kind != ENTRY_TEXT)
			cursor_fail(&reader->in);
		return 0;
	}

	u32 id = kind == ENTRY_TEXT ? sums_add_text(reader->sums, cursor_string(&reader->in))
				    : read_fields(reader, kind);

	vec_push(&reader->ids[kind], id);
	return id;
}

bool entry_read_alone(struct entry_decoder *reader, struct bytes bytes, enum entry_kind kind,
		      u32 *id)
{
	for (int each = 0; each < ENTRY_KINDS; each++)
		reader->ids[each].count = 0;
	reader->in = cursor_over(bytes, false);
	*id = entry_read(reader, kind);
	return !reader->in.failed && !cursor_left(&reader->in);
}

const char *lone_stack_comm(struct bytes bytes)
{
	struct cursor in = cursor_over(bytes, false);

	cursor_uleb(&in); /* the stack's number */
	cursor_uleb(&in); /* its count of fields */
	return cursor_uleb(&in) ? cursor_string(&in) : "";
}

void entry_reader_free(struct entry_decoder *reader)
{
	for (int kind = 0; kind < ENTRY_KINDS; kind++) {
		vec_free(&reader->ids[kind]);
		vec_free(&reader->fields[kind]);
	}
}

u64 lasting_hash(struct bytes bytes)
{
	struct md5 sum = md5_of(bytes);

	return load_u64(sum.bytes, false);
}

u64 lasting_hash_of_pair(u64 first, u64 second)
{
	u8 both[2 * sizeof(u64)];

	store_u64(both, first, false);
	store_u64(both + sizeof(u64), second, false);
	return lasting_hash((struct bytes){ both, sizeof(both) });
}
