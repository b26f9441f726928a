#include "views/stat/count_writer.h"

#include "record/machine.h"
#include "views/stat/count_records.h"
#include "views/stat/count_table.h"

#define CPU_MAP_IS_LIST 0
#define MOST_THREADS 2700 /* that fit in one record */

struct count_writer {
	const struct count_file_options *options;
	const struct counting *counting;
	struct destination destination;
	struct writer *writer;
	struct encoder records;
	/* Those that are shown. Each has one id: its index in the event list, plus one. */
	VEC(struct event *) events;
	VEC(struct count) totals; /* for each of them, one for each CPU or place */
};

static const struct selected_event *selected_of(const struct count_writer *file,
						const struct event *event)
{
	return &file->counting->event_list->events.items[event->ids.items[0] - 1];
}

static void list_events(struct count_writer *file)
{
	const struct event_list *event_list = file->counting->event_list;

	vec_for_each(selected, &event_list->events) {
		if (selected->merge_role == MERGED_AWAY)
			continue;

		struct event *event = NEW(struct event);

		*event = (struct event){ .name = selected->name, .attr = selected->attr };
		/* Readers take several events only if samples would tell them apart. */
		event->attr.sample_type = SAMPLE_IDENTIFIER;
		vec_push(&event->ids, (u64)(selected - event_list->events.items) + 1);
		vec_push(&file->events, event);
	}
}

static void encode_unit(struct encoder *out, u64 id, const struct selected_event *event)
{
	const double scale = count_scale(event);
	size_t start = encode_record_start(out, RECORD_EVENT_UPDATE, 0);

	encode_u64(out, EVENT_UPDATE_UNIT);
	encode_u64(out, id);
	encode_text(out, count_unit(event), 8);
	encode_record_end(out, start);
	start = encode_record_start(out, RECORD_EVENT_UPDATE, 0);
	encode_u64(out, EVENT_UPDATE_SCALE);
	encode_u64(out, id);
	buffer_add(&out->out, &scale, sizeof(scale));
	encode_record_end(out, start);
}

/* Counts that are not kept by thread have the one thread -1. */
static void encode_threads(struct count_writer *file)
{
	const struct interner *places = &file->counting->places;
	const bool by_thread = file->options->split == SPLIT_THREAD;
	const size_t count = by_thread ? places->keys.count : 1;
	struct encoder *out = &file->records;
	size_t start = encode_record_start(out, RECORD_THREAD_MAP, 0);

	encode_u64(out, count);
	for (size_t i = 0; i < count; i++) {
		const char *place = by_thread ? (const char *)places->keys.items[i].data : "";
		const char *dash = strrchr(place, '-');
		size_t length = dash ? MIN((size_t)(dash - place), THREAD_NAME_SIZE - 1) : 0;

		encode_u64(out, dash ? strtoull(dash + 1, NULL, 10) : UINT64_MAX);
		buffer_add(&out->out, place, length);
		buffer_repeat(&out->out, 0, THREAD_NAME_SIZE - length);
	}
	encode_record_end(out, start);
}

static void encode_cpus(struct encoder *out, const struct target *target)
{
	const bool has_cpus = target->kind == TARGET_CPUS;
	const size_t count = has_cpus ? target->cpus.count : 1;
	size_t start = encode_record_start(out, RECORD_CPU_MAP, 0);

	encode_u16(out, CPU_MAP_IS_LIST);
	encode_u16(out, (u16)count);
	for (size_t i = 0; i < count; i++)
		encode_u16(out, has_cpus ? (u16)target->cpus.items[i] : UINT16_MAX);
	buffer_repeat(&out->out, 0, (start - out->out.size) % 8);
	encode_record_end(out, start);
}

static void encode_config(struct encoder *out, const struct count_file_options *options)
{
	const u64 values[STAT_CONFIG_COUNT] = {
		[STAT_CONFIG_AGGREGATION] =
			options->split == SPLIT_CPU ? AGGREGATE_NONE : AGGREGATE_ALL,
		[STAT_CONFIG_INTERVAL] = options->interval,
		[STAT_CONFIG_SCALE] = options->scales,
	};
	size_t start = encode_record_start(out, RECORD_STAT_CONFIG, 0);

	encode_u64(out, STAT_CONFIG_COUNT);
	for (u64 tag = 0; tag < STAT_CONFIG_COUNT; tag++) {
		encode_u64(out, tag);
		encode_u64(out, values[tag]);
	}
	encode_record_end(out, start);
}

static struct error *write_records(struct count_writer *file)
{
	writer_add(file->writer, encoder_bytes(&file->records));
	file->records.out.size = 0;
	return writer_flush(file->writer);
}

static struct error *begin(struct count_writer *file, const struct target *target)
{
	if (file->counting->places.keys.count > MOST_THREADS && !file->counting->by_cpu)
		return error_new("a file holds the counts of at most %d threads", MOST_THREADS);
	list_events(file);
	TRY(destination_prepare(file->options->path, &file->destination));
	TRY(writer_new(&(struct writer_options){ file->destination, HOST_BIG_ENDIAN, 0,
						 file->events.items, file->events.count },
		       &file->writer));
	machine_describe(file->writer, file->counting->event_list, &file->options->command_line);
	writer_set_feature(file->writer, FEATURE_STAT, (struct bytes){ 0 });
	TRY(writer_start(file->writer));
	vec_for_each(event, &file->events)
		encode_unit(&file->records, (*event)->ids.items[0], selected_of(file, *event));
	encode_threads(file);
	encode_cpus(&file->records, target);
	encode_config(&file->records, file->options);
	return write_records(file);
}

struct error *count_writer_open(const struct count_file_options *options,
				const struct counting *counting, const struct target *target,
				struct count_writer **result)
{
	struct count_writer *file = NEW(struct count_writer);

	*file = (struct count_writer){ options, counting, { -1 }, .records = HOST_ENCODER };

	struct error *error = begin(file, target);

	if (error)
		count_writer_free(file);
	*result = error ? NULL : file;
	return error;
}

struct error *count_writer_commit(struct count_writer *file)
{
	return destination_commit(&file->destination);
}

/* A record holds the sums from the start, of a level too, and readers take differences. */
static void encode_count(struct encoder *out, u64 id, s32 cpu, u32 thread, struct count *total,
			 const struct count *latest)
{
	size_t start = encode_record_start(out, RECORD_STAT, 0);

	encode_u64(out, id);
	encode_u32(out, (u32)cpu);
	encode_u32(out, thread);
	encode_u64(out, total->value += latest->value);
	encode_u64(out, total->enabled += latest->enabled);
	encode_u64(out, total->running += latest->running);
	encode_record_end(out, start);
}

struct error *count_writer_add(struct count_writer *file, u64 time)
{
	const struct counting *counting = file->counting;
	const struct count *counts = counting->by_cpu ?: counting->counts;
	const size_t slots = counting->by_cpu ? counting->cpu_limit : counting->places.keys.count;
	struct encoder *out = &file->records;

	vec_for_each(event, &file->events) {
		const u64 id = (*event)->ids.items[0];

		for (size_t slot = 0, at = (size_t)(id - 1) * slots; slot < slots; slot++, at++)
			if (counts[at].counters)
				encode_count(out, id, counting->by_cpu ? (s32)slot : ANY_CPU,
					     counting->by_cpu ? 0 : (u32)slot,
					     vec_slot(&file->totals, at), &counts[at]);
	}

	size_t start = encode_record_start(out, RECORD_STAT_ROUND, 0);

	encode_u64(out, file->options->interval ? ROUND_INTERVAL : ROUND_FINAL);
	encode_u64(out, time);
	encode_record_end(out, start);
	return write_records(file);
}

struct error *count_writer_finish(struct count_writer *file)
{
	TRY(writer_finish(file->writer));
	TRY(destination_sync(&file->destination, file->options->path));
	return destination_close(&file->destination);
}

void count_writer_free(struct count_writer *file)
{
	if (!file)
		return;
	writer_free(file->writer);
	error_free(destination_close(&file->destination));
	encoder_free(&file->records);
	vec_for_each(event, &file->events) {
		vec_free(&(*event)->ids);
		free(*event);
	}
	vec_free(&file->events);
	vec_free(&file->totals);
	free(file);
}
