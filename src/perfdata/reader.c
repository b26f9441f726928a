#include "perfdata/reader.h"

#include <unistd.h>

#include "base/built_with.h"
#include "perfdata/deferred.h"
#include "perfdata/description.h"
#include "perfdata/stretches.h"

/* Records scanned at one go. */
#define SLICE 2048
/* A slice that goes back in time so often is in no order. Such records are sorted in blocks. */
#define MOST_STEPS_BACK (SLICE / 8)
#define SCATTERED_BLOCK (32 * SLICE)
#define RECENT_IDS 64
#define MAP_SIZE (8 * MIB)
#define DIRECTORY_MAP_SIZE MIB
/* Records in buffers cannot be paged out, so this many bytes without a round count as one. */
#define LARGEST_BUFFERED_ROUND (512 * MIB)

struct source {
	struct stream stream;
	/*
	 * A directory has no rounds. Instead its files are scanned ahead, for the oldest time in
	 * each slice and all that follow it.
	 */
	VEC(u64) floors;
	size_t next_slice;
	/* Where files follow one another: the record that comes after this one's, and its time. */
	u8 *last_record;
	u64 end_time;
};

typedef VEC(struct source) source_list;

struct recent_id {
	u64 id;
	const struct event *event;
};

struct reader {
	source_list sources;
	bool is_sequence; /* the sources are read one after the other, and not merged */
	bool is_ordered, has_deferred_chains;

	/* Each reading starts with the rest cleared. */
	struct chunks chunks;
	bool has_ended_file, is_describing;
	struct recent_id recent_ids[RECENT_IDS];

	record_list timeless; /* these go ahead of the queue */
	size_t next_timeless;
	struct queue queue;
	u64 due; /* queued records before this time can go */
	u64 newest_queued, newest_at_last_round;
	u64 buffered_since_round;
	u64 last_queued;
	u32 steps_back; /* in this slice */
	bool is_scattered;
	record_list scattered; /* on their way to the queue */
	struct barriers barriers;

	struct deferred deferred;
	record_list joined; /* what came out of `deferred` */
	size_t next_joined;

	bool ended;
	struct error *failure; /* told once the records before it are out */
	u64 given, newest_given;
};

struct reader *reader_new(void)
{
	return NEW(struct reader);
}

void reader_add_source(struct reader *reader, const struct record_source *source)
{
	vec_add(&reader->sources)->stream = (struct stream){
		.path = source->path,
		.fd = source->fd,
		.is_file = source->is_file,
		.may_be_cut = source->may_be_cut,
		.start = source->start,
		.end = source->end,
		.status = source->status,
		.chunks = &reader->chunks,
	};
}

static inline const struct event *event_with_id_at(const struct recording *recording, const u8 *at)
{
	u64 id = load_u64(at, recording->big_endian);
	struct recent_id *recent = &recording->reader->recent_ids[id % RECENT_IDS];

	if (likely(recent->id == id && recent->event))
		return recent->event;
	recent->id = id;
	/* The records that a recorder makes up have the id 0. */
	recent->event = id ? map_get(&recording->events_by_id, id) : recording->events.items[0];
	return recent->event;
}

/* Sets the event and time of a kernel record. False for a sample of no known event. */
static ALWAYS_INLINE bool classify(const struct recording *recording, struct record *record)
{
	const struct event *event = recording->events.items[0];
	const bool is_sample = record->type == RECORD_SAMPLE;
	const u32 size = record->size;
	u32 id_at = is_sample ? event->layout.sample_id : size - event->layout.trailer_id;

	if (recording->events.count > 1 && id_at >= RECORD_HEADER_SIZE && id_at <= size - 8) {
		const struct event *owner = event_with_id_at(recording, record->bytes + id_at);

		if (!owner && is_sample)
			return false;
		event = owner ?: event;
	}

	u32 time_at = is_sample ? event->layout.sample_time : size - event->layout.trailer_time;

	record->event = (u16)event->index;
	if (time_at >= RECORD_HEADER_SIZE && time_at <= size - 8)
		record->time = load_u64(record->bytes + time_at, recording->big_endian);
	if (record->time == UINT64_MAX)
		record->time = 0;
	return true;
}

static void count_losses(struct recording *recording, const struct record *record)
{
	struct lost_fields lost;

	if (!lost_decode(record, recording->events.items[record->event], &lost))
		return;
	if (record->type == RECORD_LOST)
		recording->counts.lost_records += lost.count;
	else if (!(record_misc(record, recording->big_endian) & MISC_LOST_SAMPLES_BPF))
		recording->counts.lost_samples += lost.count;
}

static inline void enqueue(struct reader *reader, struct chunk *chunk, const struct record *record)
{
	if (!IS_BOARD_BUILD && unlikely(record->type != RECORD_SAMPLE) &&
	    reader->barriers.are_noted && record->type < RECORD_FIRST_FROM_TOOL)
		barriers_note(&reader->barriers, record->time);
	if (!record->time || !reader->is_ordered) {
		vec_push(&reader->timeless, *record);
		return;
	}
	if (unlikely(reader->is_scattered))
		vec_push(&reader->scattered, *record);
	else
		queue_push(&reader->queue, record);
	reader->steps_back += record->time < reader->last_queued;
	reader->last_queued = record->time;
	chunk->newest_time = MAX(chunk->newest_time, record->time);
	reader->newest_queued = MAX(reader->newest_queued, record->time);
	reader->buffered_since_round += chunk->is_mapped ? 0 : record->size;
}

/* Every buffer was drained since the last round, so nothing from before that one can still come. */
static void end_round(struct reader *reader)
{
	reader->due = reader->newest_at_last_round + 1;
	reader->newest_at_last_round = reader->newest_queued;
	reader->buffered_since_round = 0;
}

static struct error *describe(struct recording *recording, const struct record *record)
{
	struct reader *reader = recording->reader;

	if (record->type < RECORD_FIRST_FROM_TOOL && !recording->events.count)
		return error_at(recording->path, record->offset,
				"a record comes before any event is described");
	if (record->type == RECORD_SAMPLE || record->type == RECORD_FINISHED_INIT)
		reader->is_describing = false;
	TRY(description_add_record(recording, record));
	if (recording->events.count)
		reader->is_ordered = recording->events.items[0]->layout.trailer_time;
	return NULL;
}

static inline void accept_record(struct recording *recording, struct chunk *chunk,
				 struct record *record)
{
	recording->counts.by_type[record->type]++;
	if (unlikely(record->type != RECORD_SAMPLE && !record_type_name(record->type))) {
		recording->counts.unknown_type++;
		return;
	}
	if (record->type < RECORD_FIRST_FROM_TOOL && !classify(recording, record)) {
		recording->counts.unknown_event++;
		return;
	}
	if (unlikely(recording->prefilter) && record->type < RECORD_FIRST_FROM_TOOL &&
	    !recording->prefilter(recording->prefilter_context, record))
		return;
	if (unlikely(record->type == RECORD_LOST || record->type == RECORD_LOST_SAMPLES))
		count_losses(recording, record);
	enqueue(recording->reader, chunk, record);
}

/* Gives how many samples like `record` it took, which is the one that was just scanned. */
static inline size_t scan_like_samples(struct recording *recording, struct stream *stream,
				       const struct record *record, size_t most)
{
	struct reader *reader = recording->reader;

	if (IS_BOARD_BUILD || record->type != RECORD_SAMPLE ||
	    reader->queue.last.bytes != record->bytes || !reader->queue.is_open ||
	    !stream->source->is_mapped || recording->prefilter ||
	    !event_has_stretches(recording->events.items[record->event]))
		return 0;

	const size_t count = queue_like_samples(&reader->queue, stream,
						recording->events.items[record->event], most);
	const u64 time = reader->last_queued = reader->queue.last.time;

	recording->counts.by_type[RECORD_SAMPLE] += count;
	stream->source->newest_time = MAX(stream->source->newest_time, time);
	reader->newest_queued = MAX(reader->newest_queued, time);
	return count;
}

static struct error *scan_slice(struct recording *recording, struct source *source)
{
	struct reader *reader = recording->reader;
	struct stream *stream = &source->stream;
	const u8 file = (u8)MIN(source - reader->sources.items, UINT8_MAX);
	const bool has_rounds = reader->sources.count == 1 || reader->is_sequence;

	source->next_slice++;
	for (size_t count = 0; count < SLICE; count++) {
		struct record record;

		if (unlikely(!stream->is_file) && count && stream_must_wait(stream))
			break;
		TRY(stream_next(stream, &record));
		if (unlikely(stream->ended))
			break;
		record.file = file;
		if (unlikely(reader->is_describing))
			TRY(describe(recording, &record));
		else if (unlikely(record.type == RECORD_HEADER_EVENT_TYPE) && !stream->is_file)
			TRY(description_add_piece(recording, &record, NULL));
		accept_record(recording, stream->source, &record);
		if (unlikely(record.type == RECORD_FINISHED_ROUND ||
			     reader->buffered_since_round > LARGEST_BUFFERED_ROUND) &&
		    has_rounds) {
			end_round(reader);
			break;
		}
		count += scan_like_samples(recording, stream, &record, SLICE - 1 - count);
	}
	return NULL;
}

static u64 floor_of(const struct source *source)
{
	if (source->stream.ended)
		return UINT64_MAX;
	return source->next_slice < source->floors.count ? source->floors.items[source->next_slice]
							 : 0;
}

/* NULL once all have ended. */
static struct source *most_behind(struct reader *reader)
{
	struct source *found = NULL;

	vec_for_each(source, &reader->sources) {
		if (!source->stream.ended && (!found || floor_of(source) < floor_of(found)))
			found = source;
	}
	return found;
}

struct error *recording_check_unchanged(const struct recording *recording)
{
	vec_for_each(source, &recording->reader->sources)
		TRY(stream_check_unchanged(&source->stream));
	return NULL;
}

static void end_reading(struct recording *recording)
{
	struct reader *reader = recording->reader;
	struct error *change = recording_check_unchanged(recording);

	/* It is the cause of whatever damage was met. */
	if (change) {
		error_free(reader->failure);
		reader->failure = change;
	}
	reader->ended = true;
	reader->due = UINT64_MAX;
	vec_for_each(source, &reader->sources) {
		if (source->stream.was_cut && !recording->is_incomplete && !change) {
			warnings_add(recording->warnings,
				     "%s: cut off at offset %#" PRIx64
				     "; every whole sample before that is shown",
				     source->stream.path, source->stream.offset);
			recording->is_incomplete = true;
		}
		stream_stop(&source->stream);
	}
}

static void queue_scattered(struct reader *reader)
{
	if (!reader->scattered.count)
		return;
	queue_add_scattered(&reader->queue, reader->scattered.items, reader->scattered.count);
	reader->scattered = (record_list){ 0 };
}

/* All its records go before the next file's first, which describe the tasks anew without a time. */
static void end_file(struct reader *reader, struct source *source)
{
	const struct record last = { MAX(MAX(source->end_time, reader->newest_queued), 1),
				     source->last_record, source->stream.offset, RECORD_HEADER_SIZE,
				     .type = RECORD_FINISHED_INIT };

	queue_scattered(reader);
	if (reader->is_ordered)
		queue_push(&reader->queue, &last);
	else
		vec_push(&reader->timeless, last);
	stream_stop(&source->stream);
	reader->due = UINT64_MAX;
	reader->has_ended_file = true;
}

static void scan(struct recording *recording)
{
	struct reader *reader = recording->reader;
	struct source *source = most_behind(reader);

	if (unlikely(reader->has_ended_file))
		reader->newest_queued = reader->newest_at_last_round = reader->newest_given = 0;
	reader->has_ended_file = false;
	reader->due = 0;
	reader->failure = scan_slice(recording, source);
	if (source->stream.ended && source->last_record)
		end_file(reader, source);
	queue_seal(&reader->queue);

	const struct source *next = most_behind(reader);

	if (!next || reader->failure)
		end_reading(recording);
	else if (reader->sources.count > 1 && !reader->is_sequence)
		reader->due = floor_of(next);
	reader->is_scattered = reader->steps_back > MOST_STEPS_BACK;
	reader->steps_back = 0;
	if (reader->due || !reader->is_scattered || reader->scattered.count >= SCATTERED_BLOCK)
		queue_scattered(reader);
}

/* A fault just ends the search here: it is met again, and told, when the file is really read. */
static void find_floors(struct recording *recording, struct source *source)
{
	struct chunks *chunks = &recording->reader->chunks;
	struct error *error = NULL;

	for (size_t count = 0; !error && !source->stream.ended; count++) {
		struct record record;

		if (count % SLICE == 0) {
			vec_push(&source->floors, UINT64_MAX);
			chunks_retire(chunks, UINT64_MAX, 0);
			chunks_release(chunks, 0);
		}
		error = stream_next(&source->stream, &record);
		if (!error && !source->stream.ended && record.type < RECORD_FIRST_FROM_TOOL &&
		    classify(recording, &record) && record.time)
			vec_last(&source->floors) = MIN(vec_last(&source->floors), record.time);
	}
	error_free(error);
	for (size_t i = source->floors.count; i-- > 1;)
		source->floors.items[i - 1] =
			MIN(source->floors.items[i - 1], source->floors.items[i]);
	stream_start(&source->stream);
}

/* Of the records from `start` to `end`. A fault just ends the search. */
static void find_supplements(struct recording *recording, const struct stream *file, u64 start,
			     u64 end, struct supplements *supplements)
{
	CLEANUP(chunks_free) struct chunks chunks = { 0 };
	CLEANUP(stream_stop)
	struct stream stream = {
		.path = file->path,
		.fd = file->fd,
		.big_endian = file->big_endian,
		.is_file = true,
		.may_be_cut = true,
		.start = start,
		.end = end,
		.leaves_packed = true,
		.map_size = file->map_size,
		.chunks = &chunks,
	};
	struct error *error = NULL;

	buffer_free(&recording->feature_pieces);
	for (stream_start(&stream); !error && !stream.ended;) {
		struct record record;

		if (chunks.live.count > 1) {
			chunks_retire(&chunks, UINT64_MAX, 0);
			chunks_release(&chunks, 0);
		}
		error = stream_next(&stream, &record);
		if (!error && !stream.ended && record.type == RECORD_HEADER_EVENT_TYPE)
			error = description_add_piece(recording, &record, supplements);
	}
	error_free(error);
}

/* In a pass of its own, since a name can come after its sample. */
static struct error *gather_supplements(struct recording *recording, const struct stream *file)
{
	CLEANUP(supplements_free) struct supplements supplements = { 0 };

	find_supplements(recording, file, file->start, file->end, &supplements);
	return description_replace_attachments(recording, &supplements);
}

/* A finished file does not repeat its large supplements, but says where they are. */
static struct error *gather_indexed_supplements(struct recording *recording,
						const struct stream *file)
{
	CLEANUP(supplements_free) struct supplements supplements = { 0 };
	const struct attachment *index =
		attachments_find(&recording->attachments, ATTACHMENT_SUPPLEMENT_INDEX, NULL);
	u64 unclaimed = file->end - file->start;

	if (!index)
		return NULL;
	for (struct cursor in = cursor_over(index->content, file->big_endian); cursor_left(&in);) {
		u64 start = cursor_u64(&in), size = cursor_u64(&in);

		if (in.failed || size > unclaimed || start < file->start ||
		    start > file->end - size) {
			warnings_add(recording->warnings,
				     "%s: the index of its attachments is malformed, so some names "
				     "may be missing",
				     recording->path);
			break;
		}
		unclaimed -= size;
		find_supplements(recording, file, start, start + size, &supplements);
	}
	vec_for_each(attachment, &recording->attachments.all)
		if (attachment != index)
			supplements_join(&supplements, attachment);
	return description_replace_attachments(recording, &supplements);
}

struct error *reader_start(struct recording *recording)
{
	struct reader *reader = recording->reader;

	vec_for_each(source, &reader->sources) {
		source->stream.big_endian = recording->big_endian;
		source->stream.map_size = reader->sources.count > 1 ? DIRECTORY_MAP_SIZE : MAP_SIZE;
		stream_watch(&source->stream);
		stream_start(&source->stream);
	}

	const struct stream *first = &reader->sources.items[0].stream;
	const bool is_described_by_records =
		recording->is_pipe || (recording->is_incomplete && !recording->is_directory);

	recording->attachments.is_live = !first->is_file;
	reader->is_describing = is_described_by_records;
	while (reader->is_describing && !reader->ended)
		scan(recording);
	if (reader->is_describing && reader->failure && recording->is_pipe) {
		struct error *failure = reader->failure;

		reader->failure = NULL;
		return failure;
	}
	reader->is_describing = false;
	TRY(description_finish(recording));
	if (is_described_by_records && first->is_file &&
	    recording->attachments.version == ATTACHMENTS_VERSION)
		TRY(gather_supplements(recording, first));
	else if (first->is_file)
		TRY(gather_indexed_supplements(recording, first));

	/* Without times, only the stored order keeps mappings before their samples. */
	reader->is_ordered = recording->events.items[0]->layout.trailer_time;
	vec_for_each(event, &recording->events)
		reader->has_deferred_chains |= !!((*event)->attr.flags & ATTR_DEFER_CALLCHAIN);
	for (size_t i = 1; i < reader->sources.count; i++)
		find_floors(recording, &reader->sources.items[i]);
	return NULL;
}

static void take_listed(record_list *list, size_t *next, struct record_run *run)
{
	while (*next < list->count && !record_run_is_full(run))
		record_run_add(run, &list->items[(*next)++]);
	if (*next == list->count)
		list->count = *next = 0;
}

static void take_in_order(struct recording *recording, struct record_run *run)
{
	struct reader *reader = recording->reader;
	u64 newest = reader->newest_given, late = 0;

	take_listed(&reader->timeless, &reader->next_timeless, run);

	size_t first = run->count;

	if (!IS_BOARD_BUILD && run->stretches_before)
		run->stretches_before =
			MIN(run->stretches_before, barriers_first(&reader->barriers));
	queue_pop(&reader->queue, reader->due, run);
	for (size_t i = first; i < run->count; i++) {
		late += run->records[i].time < newest;
		newest = MAX(newest, run->records[i].time);
	}
	recording->counts.out_of_order += late;
	reader->newest_given = newest;
}

/* False if no record is due. */
static bool join_next(struct recording *recording)
{
	struct reader *reader = recording->reader;
	struct record record;
	struct record_run one = { &record, 1, SIZE_MAX };

	take_in_order(recording, &one);
	if (one.count)
		deferred_filter(&reader->deferred, recording, &record, &reader->chunks,
				&reader->joined);
	else if (reader->ended)
		deferred_flush(&reader->deferred, &reader->chunks, &reader->joined);
	return one.count || reader->joined.count;
}

static void take_joined(struct recording *recording, struct record_run *run)
{
	struct reader *reader = recording->reader;

	do
		take_listed(&reader->joined, &reader->next_joined, run);
	while (!record_run_is_full(run) && join_next(recording));
}

static void retire_chunks(struct reader *reader, u64 given)
{
	if (!reader->timeless.count && !reader->joined.count && !reader->scattered.count)
		chunks_retire(&reader->chunks, queue_oldest_time(&reader->queue), given);
}

/* Barriers stay until the next run, so that no stretch comes after one in the same run. */
static void allow_stretches(struct reader *reader, struct record_run *run)
{
	struct barriers *barriers = &reader->barriers;

	if (!barriers->are_noted && (!run->takes_stretches || reader->has_deferred_chains))
		return;
	if (!barriers->are_noted)
		*barriers = (struct barriers){ true, reader->newest_queued + 1 };
	if (!reader->timeless.count && !reader->scattered.count)
		barriers_pass(barriers, queue_oldest_time(&reader->queue));
	run->stretches_before = run->takes_stretches ? UINT64_MAX : 0;
}

struct error *recording_read(struct recording *recording, struct record_run *run)
{
	struct reader *reader = recording->reader;

	if (!IS_BOARD_BUILD)
		allow_stretches(reader, run);
	for (run->count = run->bytes = 0;; scan(recording)) {
		(reader->has_deferred_chains ? take_joined : take_in_order)(recording, run);
		retire_chunks(reader, reader->given + run->count);
		if (record_run_is_full(run) || reader->ended ||
		    (run->count && stream_must_wait(&reader->sources.items[0].stream)))
			break;
	}
	reader->given += run->count;
	if (run->count)
		return NULL;

	struct error *failure = reader->failure;

	reader->failure = NULL;
	return failure;
}

bool recording_is_buffered(const struct recording *recording)
{
	return recording->reader->chunks.has_buffers;
}

void recording_release(struct recording *recording, u64 count)
{
	chunks_release(&recording->reader->chunks, count);
}

void recording_release_later(struct recording *recording, u64 count, struct chunk_chores *chores)
{
	chunks_release_later(&recording->reader->chunks, count, chores);
}

void recording_map_ahead(struct recording *recording, struct chunk_chores *chores)
{
	struct reader *reader = recording->reader;
	const bool has_one_stream = reader->sources.count == 1 || reader->is_sequence;
	struct source *source = has_one_stream ? most_behind(reader) : NULL;

	chores->coming = source ? stream_map_ahead(&source->stream) : NULL;
	if (chores->coming)
		chores->coming->is_being_touched = true;
}

void recording_drop_pages(struct recording *recording, u64 count)
{
	chunks_drop_pages(&recording->reader->chunks, count);
}

double recording_progress(const struct recording *recording)
{
	double done = 0, total = 0;

	vec_for_each(source, &recording->reader->sources) {
		if (!source->stream.is_file)
			return -1;
		done += (double)(source->stream.offset - source->stream.start);
		total += (double)(source->stream.end - source->stream.start);
	}
	return total > 0 ? done / total : 1;
}

const char *recording_file_name(const struct recording *recording, const struct record *record)
{
	return record->file < UINT8_MAX ? recording->reader->sources.items[record->file].stream.path
					: recording->path;
}

static void drop_records(struct reader *reader)
{
	vec_for_each(source, &reader->sources) {
		stream_start(&source->stream);
		source->next_slice = 0;
	}
	deferred_flush(&reader->deferred, &reader->chunks, &reader->joined);
	vec_free(&reader->joined);
	vec_free(&reader->timeless);
	vec_free(&reader->scattered);
	vec_free(&reader->barriers.heap);
	queue_free(&reader->queue);
	chunks_free(&reader->chunks);
	error_free(reader->failure);
}

void recording_resume(struct recording *recording)
{
	struct reader *reader = recording->reader;

	drop_records(reader);
	/* Another thread may be checking the sources for changes. */
	memset(&reader->chunks, 0, sizeof(*reader) - offsetof(struct reader, chunks));
}

void reader_append(struct recording *recording, struct recording *next, u64 end, bool leaves_gap)
{
	struct reader *reader = recording->reader;
	struct source *before = &vec_last(&reader->sources);
	struct stream *stream = &next->reader->sources.items[0].stream;
	u8 *header = before->last_record = arena_alloc(&recording->arena, RECORD_HEADER_SIZE);

	store_u32(header, RECORD_FINISHED_INIT, recording->big_endian);
	store_u16(header + 4, leaves_gap, recording->big_endian);
	store_u16(header + 6, RECORD_HEADER_SIZE, recording->big_endian);
	before->end_time = end;
	/* No file may be mapped while the sources move. */
	recording_resume(recording);
	recording->counts = (struct record_counts){ 0 };
	reader->is_sequence = true;
	reader_add_source(reader,
			  &(struct record_source){ arena_strdup(&recording->arena, stream->path),
						   stream->fd, true, stream->may_be_cut,
						   stream->start, stream->end, stream->status });
	stream->fd = -1;
	stream = &vec_last(&reader->sources).stream;
	stream->big_endian = recording->big_endian;
	stream->map_size = MAP_SIZE;
	stream_watch(stream);
	stream_start(stream);
}

void recording_list_paths(const struct recording *recording, string_list *paths)
{
	if (!recording->reader->is_sequence) {
		vec_push(paths, recording->path);
		return;
	}
	vec_for_each(source, &recording->reader->sources)
		vec_push(paths, source->stream.path);
}

struct error *recording_rewind(struct recording *recording)
{
	struct reader *reader = recording->reader;

	if (!reader->given)
		return NULL;
	if (!reader->sources.items[0].stream.is_file)
		return error_new("%s: this needs two passes, and a pipe can be read only once; "
				 "save it to a file first",
				 recording->path);
	recording_resume(recording);
	recording->counts = (struct record_counts){ 0 };
	return NULL;
}

void reader_free(struct reader *reader)
{
	drop_records(reader);
	vec_for_each(source, &reader->sources) {
		close_variable(&source->stream.fd);
		vec_free(&source->floors);
	}
	vec_free(&reader->sources);
	free(reader);
}
