#include "views/stat/count_reader.h"

#include "base/file.h"
#include "perfdata/reader.h"
#include "perfdata/sockets.h"
#include "views/stat/count_records.h"

#define RECORDS_AT_ONCE 64
#define MOST_COUNTS 1000000 /* events times places */

struct count_reader {
	struct recording *recording;
	struct stat_style style;
	int fd;
	bool scales;
	struct cpu_sockets sockets;
	u64 rounds, last_time;

	struct event_list event_list;
	string_list threads; /* "name-TID", or NULL for all */
	struct interner counters;
	VEC(struct counter_reading) last; /* by counter */
	struct counting counting;         /* only for its events and places */
	VEC(struct count) counts;         /* of this round: for each place, one for each event */
};

static void count_reader_free(struct count_reader *reader)
{
	event_list_free(&reader->event_list);
	vec_free(&reader->threads);
	interner_free(&reader->counters);
	vec_free(&reader->last);
	interner_free(&reader->counting.places);
	vec_free(&reader->counts);
}

/* An event was not supported unless a count of it follows. */
static void list_events(struct count_reader *reader)
{
	vec_for_each(event, &reader->recording->events) {
		struct selected_event selected = { (*event)->name,  (*event)->attr,
						   .scale = 1,      .leader = (*event)->index,
						   .group_size = 1, .is_unsupported = true };

		vec_push(&reader->event_list.events, selected);
	}
	reader->counting.event_list = &reader->event_list;
}

/* NULL if no event has the id. perf gives a lone event none. */
static struct selected_event *take_event(struct count_reader *reader, struct cursor *in)
{
	const struct event *event = recording_event_by_id(reader->recording, cursor_u64(in));
	struct selected_event *events = reader->event_list.events.items;

	return event ? &events[event->index] : reader->event_list.events.count == 1 ? events : NULL;
}

static void take_update(struct count_reader *reader, struct cursor *in)
{
	u64 kind = cursor_u64(in);
	struct selected_event *event = take_event(reader, in);

	if (event && kind == EVENT_UPDATE_UNIT)
		event->unit = arena_strdup(&reader->event_list.arena, cursor_string(in));
	if (event && kind == EVENT_UPDATE_SCALE)
		memcpy(&event->scale, &(u64){ cursor_u64(in) }, sizeof(event->scale));
}

static void take_threads(struct count_reader *reader, struct cursor *in)
{
	reader->threads.count = 0;
	for (u64 left = cursor_u64(in); left && !in->failed; left--) {
		s32 tid = (s32)cursor_u64(in);
		const char *name = (const char *)cursor_take(in, THREAD_NAME_SIZE);

		vec_push(&reader->threads,
			 name && tid >= 0 ? arena_printf(&reader->event_list.arena, "%.*s-%d",
							 THREAD_NAME_SIZE, name, tid)
					  : NULL);
	}
}

static void take_config(struct count_reader *reader, struct cursor *in)
{
	for (u64 left = cursor_u64(in); left && !in->failed; left--) {
		u64 tag = cursor_u64(in), value = cursor_u64(in);

		if (tag == STAT_CONFIG_SCALE)
			reader->scales = value;
		if (tag == STAT_CONFIG_AGGREGATION && value == AGGREGATE_NONE)
			reader->style.split = reader->style.split ?: SPLIT_CPU;
	}
}

static struct error *name_thread(const struct count_reader *reader, u32 thread, struct buffer *name)
{
	if (thread >= reader->threads.count || !reader->threads.items[thread])
		return error_new("has no counts for each thread; record with --per-thread");
	buffer_string(name, reader->threads.items[thread]);
	return NULL;
}

static struct error *name_cpu(const struct count_reader *reader, u32 cpu, struct buffer *name)
{
	const enum count_split split = reader->style.split;
	const struct cpu_sockets *sockets = &reader->sockets;

	if ((s32)cpu < 0)
		return error_new("has no counts for each CPU; record with -a or -C");
	if (split == SPLIT_CPU) {
		buffer_printf(name, "CPU%u", cpu);
		return NULL;
	}
	if (socket_of_cpu(sockets, cpu) == NO_SOCKET)
		return error_new("does not tell which socket CPU %u is in", cpu);
	buffer_printf(name, "S%u", socket_of_cpu(sockets, cpu));
	if (split != SPLIT_SOCKET)
		buffer_printf(name, "-D%d", MAX((s32)die_of_cpu(sockets, cpu), 0));
	if (split == SPLIT_CORE)
		buffer_printf(name, "-C%d", (s32)core_of_cpu(sockets, cpu));
	return NULL;
}

static struct error *find_place(struct count_reader *reader, u32 cpu, u32 thread, size_t *place)
{
	CLEANUP(buffer_free) struct buffer name = { 0 };
	const enum count_split split = reader->style.split;

	if (split != SPLIT_NONE)
		TRY(error_wrap(split == SPLIT_THREAD ? name_thread(reader, thread, &name)
						     : name_cpu(reader, cpu, &name),
			       "%s", reader->recording->path));
	*place = interner_add(&reader->counting.places, buffer_text(&name), name.size);
	if ((u64)(*place + 1) * reader->event_list.events.count > MOST_COUNTS)
		return error_new("%s: has more than the limit of %d counts at a time",
				 reader->recording->path, MOST_COUNTS);
	return NULL;
}

static struct error *take_count(struct count_reader *reader, struct cursor *in)
{
	struct selected_event *event = take_event(reader, in);
	const u32 cpu = cursor_u32(in), thread = cursor_u32(in);
	struct counter_reading now = { 0 };
	size_t place = 0;

	now.value = cursor_u64(in);
	now.time_enabled = cursor_u64(in);
	now.time_running = cursor_u64(in);
	if (!event)
		cursor_fail(in);
	if (!event || in->failed)
		return NULL;
	TRY(find_place(reader, cpu, thread, &place));

	const u32 index = (u32)(event - reader->event_list.events.items);
	const u32 key[] = { index, cpu, thread };
	const u32 counter = interner_add(&reader->counters, key, sizeof(key));

	event->is_unsupported = false;
	count_add_reading(
		vec_slot(&reader->counts, place * reader->event_list.events.count + index), false,
		vec_slot(&reader->last, counter), &now);
	return NULL;
}

static void take_table(struct count_reader *reader, u64 elapsed, struct count_table *table)
{
	if (!reader->counting.places.keys.count)
		interner_string(&reader->counting.places, "");

	const size_t events = reader->event_list.events.count;
	const size_t places = reader->counting.places.keys.count;
	AUTO_FREE struct count *by_event = xcalloc(events * places, sizeof(*by_event));

	for (size_t i = 0; i < reader->counts.count; i++) {
		by_event[i % events * places + i / events] = reader->counts.items[i];
		reader->counts.items[i] = (struct count){ 0 };
	}
	count_table_add(table, &reader->counting, by_event, elapsed, reader->scales);
}

static void print_totals(const struct count_reader *reader, const struct count_table *table,
			 struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer subject = { 0 };

	buffer_char(&subject, '\'');
	vec_for_each(word, &reader->recording->command_line)
		buffer_printf(&subject, "%s%s", subject.size > 1 ? " " : "", *word);
	buffer_char(&subject, '\'');

	const struct stat_frame frame = { buffer_text(&subject) };

	stat_print_heading(table, &reader->style, &frame, out);
	stat_print_counts(table, &reader->style, NULL, out);
	stat_print_times(table, &reader->style, &frame, out);
}

static struct error *take_round(struct count_reader *reader, struct cursor *in)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	CLEANUP(count_table_free) struct count_table table = { 0 };
	const u64 kind = cursor_u64(in), time = cursor_u64(in);

	if (in->failed)
		return NULL;
	take_table(reader, time - MIN(time, reader->last_time), &table);
	if (kind == ROUND_FINAL)
		print_totals(reader, &table, &text);
	else
		stat_print_interval(&table, &reader->style, time,
				    reader->rounds % INTERVALS_PER_HEADING == 0, &text);
	reader->last_time = time;
	reader->rounds++;
	return write_all(reader->fd, text.data, text.size, "printing the counts");
}

static struct error *take_record(struct count_reader *reader, const struct record *record)
{
	struct cursor in = cursor_over((struct bytes){ record->bytes, record->size },
				       reader->recording->big_endian);

	cursor_skip(&in, RECORD_HEADER_SIZE);
	if (record->type == RECORD_EVENT_UPDATE)
		take_update(reader, &in);
	else if (record->type == RECORD_THREAD_MAP)
		take_threads(reader, &in);
	else if (record->type == RECORD_STAT_CONFIG)
		take_config(reader, &in);
	else if (record->type == RECORD_STAT)
		TRY(take_count(reader, &in));
	else if (record->type == RECORD_STAT_ROUND)
		TRY(take_round(reader, &in));
	if (in.failed)
		return error_at(reader->recording->path, record->offset, "a %s record is malformed",
				record_type_name(record->type));
	return NULL;
}

struct error *stat_report(struct recording *recording, struct stat_style style, int fd)
{
	CLEANUP(count_reader_free) struct count_reader reader = { recording, style, fd, true };
	struct record records[RECORDS_AT_ONCE];

	if (style.split != SPLIT_NONE && style.split != SPLIT_CPU && style.split != SPLIT_THREAD)
		TRY(recording_sockets(recording, &reader.sockets));
	list_events(&reader);
	for (u64 taken = 0;;) {
		struct record_run run = { records, RECORDS_AT_ONCE, SIZE_MAX };

		TRY(recording_read(recording, &run));
		if (!run.count)
			break;
		array_for_each(record, records, run.count)
			TRY(take_record(&reader, record));
		recording_release(recording, taken += run.count);
	}
	if (!reader.rounds)
		return error_new("%s: has no counts; 'afar stat record' writes them",
				 recording->path);
	return recording_check_unchanged(recording);
}
