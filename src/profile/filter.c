#include "profile/filter.h"

#include <stdatomic.h>

#include "base/built_with.h"
#include "base/text.h"
#include "perfdata/reader.h"
#include "perfdata/sockets.h"

#define FILE_PREFIX "file://"
#define LARGEST_LIST_FILE (64 * MIB)
#define SOFTWARE_DUMMY 9
#define RECORDS_AT_ONCE 1024

struct cpu_range {
	u32 first, last;
};

/* An empty set or list is no limit. */
struct filter {
	struct interner comms, dsos, symbols; /* of names */
	struct interner pids, tids;           /* of s32 */
	struct interner addresses;            /* of u64: the symbols that were given as numbers */
	u64 address_range;
	VEC(struct cpu_range) cpus;
	time_range_list times;
	struct core_events cores;

	_Atomic u64 (*dropped)[FILTER_KINDS]; /* periods, by event; NULL without a tally */
	size_t tallied_events;
};

static bool is_empty(const struct interner *set)
{
	return !set->keys.count;
}

static bool has(const struct interner *set, const void *key, size_t size)
{
	return interner_find(set, key, size) != INTERNER_ABSENT;
}

static bool has_name(const struct interner *set, const char *name)
{
	return has(set, name, strlen(name));
}

static struct error *add_lines_of_file(const char *path, struct interner *items)
{
	CLEANUP(file_release) struct file_content content = { 0 };
	struct bytes line;

	TRY(file_read(path, LARGEST_LIST_FILE, &content));
	TRY(text_check_form(path, content.bytes));
	if (memchr(content.bytes.data, 0, content.bytes.size))
		return error_new("%s: not a text file: it holds NUL bytes", path);
	for (struct lines lines = lines_of(content.bytes); lines_next(&lines, &line);)
		interner_add(items, line.data, line.size);
	return NULL;
}

/* Each key of `items` is then a string. `text` may be NULL. */
static struct error *parse_list(const char *text, struct interner *items)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list parts = { 0 };
	struct error *error = NULL;

	if (!text)
		return NULL;
	text_split(text, ',', &arena, &parts);
	for (size_t i = 0; !error && i < parts.count; i++) {
		if (starts_with(parts.items[i], FILE_PREFIX))
			error = add_lines_of_file(parts.items[i] + strlen(FILE_PREFIX), items);
		else
			interner_string(items, parts.items[i]);
	}
	return !error && is_empty(items) ? error_new("the list is empty") : error;
}

/* A comma with a space after it may be part of a name: "std::map<int, int>::find". */
static void add_names_with_commas(const char *text, struct interner *names)
{
	for (const char *start = text, *at = text;; at++) {
		if (*at && (*at != ',' || at[1] == ' '))
			continue;
		interner_add(names, start, (size_t)(at - start));
		if (!*at)
			return;
		start = at + 1;
	}
}

static struct error *parse_symbols(const char *text, struct filter *filter)
{
	TRY(parse_list(text, &filter->symbols));
	if (text)
		add_names_with_commas(text, &filter->symbols);
	vec_for_each(key, &filter->symbols.keys) {
		const char *name = (const char *)key->data;
		u64 address;

		if (starts_with(name, "0x") && text_to_u64(name, &address))
			interner_add(&filter->addresses, &address, sizeof(address));
	}
	return NULL;
}

static struct error *parse_ids(const char *text, struct interner *ids)
{
	CLEANUP(interner_free) struct interner items = { 0 };

	TRY(parse_list(text, &items));
	vec_for_each(key, &items.keys) {
		const char *item = (const char *)key->data;
		u64 number;
		s32 id = -1; /* what the kernel records for a task that has all but exited */

		if (text_to_u64(item, &number) && number <= INT32_MAX)
			id = (s32)number;
		else if (strcmp(item, "-1"))
			return error_new("'%s' is not the number of a process or thread", item);
		interner_add(ids, &id, sizeof(id));
	}
	return NULL;
}

static struct error *parse_cpu_range(const char *text, struct cpu_range *range)
{
	const char *dash = strchr(text, '-');
	AUTO_FREE char *start = xstrndup(text, dash ? (size_t)(dash - text) : SIZE_MAX);
	u64 first, last;

	if (!text_to_u64(start, &first) || !text_to_u64(dash ? dash + 1 : start, &last) ||
	    first > last || last >= NO_CPU)
		return error_new("'%s' is neither a CPU's number nor a range such as 2-3", text);
	*range = (struct cpu_range){ (u32)first, (u32)last };
	return NULL;
}

/* A filter on a field that was not recorded would let everything through. */
static struct error *require_field(const struct recording *recording, u64 field, const char *what,
				   const char *remedy)
{
	for (size_t i = 0; i < recording->events.count; i++) {
		const struct event *event = recording->events.items[i];
		const struct event_attr *attr = &event->attr;
		bool is_dummy = attr->type == EVENT_SOFTWARE && attr->config == SOFTWARE_DUMMY;

		if (!is_dummy && !(attr->sample_type & field))
			return error_new("%s: the samples of %s have no %s; record with %s",
					 recording->path, event->name, what, remedy);
	}
	return NULL;
}

static struct error *parse_cpus(const char *text, const struct recording *recording,
				struct filter *filter)
{
	CLEANUP(interner_free) struct interner items = { 0 };

	if (!text)
		return NULL;
	TRY(parse_list(text, &items));
	vec_for_each(key, &items.keys)
		TRY(parse_cpu_range((const char *)key->data, vec_add(&filter->cpus)));
	return require_field(recording, SAMPLE_CPU, "CPU", "--sample-cpu");
}

/* Leaves those of the chosen CPUs that are in the socket. */
static struct error *parse_socket(const char *text, const struct recording *recording,
				  struct filter *filter)
{
	struct cpu_sockets sockets;
	typeof(filter->cpus) kept = { 0 };
	u64 socket;

	if (!text_to_u64(text, &socket))
		return error_new("'%s' is not the number of a socket", text);
	TRY(recording_sockets(recording, &sockets));
	for (u32 cpu = 0; cpu < cpu_sockets_count(&sockets); cpu++)
		if (socket_of_cpu(&sockets, cpu) == socket && filter_admits(filter, 0, cpu))
			vec_push(&kept, (struct cpu_range){ cpu, cpu });
	vec_free(&filter->cpus);
	filter->cpus = kept;
	if (!kept.count)
		return error_new("socket %s has none of the CPUs", text);
	return require_field(recording, SAMPLE_CPU, "CPU", "--sample-cpu");
}

static struct error *scan_sample_times(struct recording *recording, struct time_range *span)
{
	AUTO_FREE struct record *records = xcalloc(RECORDS_AT_ONCE, sizeof(*records));
	struct record_run run = { records, RECORDS_AT_ONCE, 4 * MIB };
	u64 count = 0;

	*span = (struct time_range){ UINT64_MAX, 0 };
	do {
		TRY(recording_read(recording, &run));
		for (size_t i = 0; i < run.count; i++) {
			if (records[i].type == RECORD_SAMPLE && records[i].time) {
				span->first = MIN(span->first, records[i].time);
				span->last = MAX(span->last, records[i].time);
			}
		}
		count += run.count;
		recording_release(recording, count);
	} while (run.count);
	span->first = MIN(span->first, span->last);
	return NULL;
}

static struct error *find_sample_times(struct recording *recording, struct time_range *span)
{
	*span = (struct time_range){ recording->first_sample_time, recording->last_sample_time };
	if (span->first && span->first <= span->last)
		return NULL;
	if (recording_progress(recording) < 0)
		return error_new("%s: percentages need two passes, and a pipe can be read only "
				 "once; save it to a file first",
				 recording->path);
	TRY(scan_sample_times(recording, span));
	return recording_rewind(recording);
}

/* The clock data is taken as a recording starts, and stands in where no sample times are stored. */
static struct error *parse_wall_times(const struct filter_options *options,
				      const struct recording *recording, struct filter *filter)
{
	struct time_range span = { recording->first_sample_time, recording->last_sample_time };
	struct wall_clock clock;

	TRY(wall_clock_of(recording, options->utc, &clock));
	if (!span.first || span.first > span.last)
		span = (struct time_range){ clock.sample_ns, clock.sample_ns };
	wall_clock_warn_of_zone(&clock, recording);
	return time_ranges_parse(options->time, span, &clock, &filter->times);
}

static struct error *parse_times(const struct filter_options *options, struct recording *recording,
				 struct filter *filter)
{
	const char *text = options->time;
	struct time_range span = { 0 };

	if (!text)
		return NULL;
	TRY(time_ranges_need_clock(text) ? parse_wall_times(options, recording, filter)
					 : time_ranges_parse(text, span, NULL, &filter->times));
	TRY(require_field(recording, SAMPLE_TIME, "time", "-T"));
	if (!time_ranges_are_relative(text))
		return NULL;
	/* Only now that the text is known to be good is it worth reading the recording. */
	TRY(find_sample_times(recording, &span));
	filter->times.count = 0;
	return time_ranges_parse(text, span, NULL, &filter->times);
}

static struct error *parse_options(const struct filter_options *options,
				   struct recording *recording, struct filter *filter)
{
	TRY(error_wrap(parse_list(options->comms, &filter->comms), "--comms"));
	TRY(error_wrap(parse_list(options->dsos, &filter->dsos), "--dsos"));
	TRY(error_wrap(parse_symbols(options->symbols, filter), "--symbols"));
	TRY(error_wrap(parse_ids(options->pids, &filter->pids), "--pid"));
	TRY(error_wrap(parse_ids(options->tids, &filter->tids), "--tid"));
	TRY(error_wrap(parse_cpus(options->cpus, recording, filter), "--cpu"));
	if (BUILT_WITH(desk_flags) && options->socket)
		TRY(error_wrap(parse_socket(options->socket, recording, filter),
			       "--socket-filter"));
	filter->address_range = options->address_range;
	if (filter->address_range && is_empty(&filter->addresses))
		return error_new("--addr-range needs a 0x address in -S");
	return error_wrap(parse_times(options, recording, filter), "--time");
}

struct error *filter_new(const struct filter_options *options, struct recording *recording,
			 struct filter **filter)
{
	*filter = NEW(struct filter);

	struct error *error = core_events_plan(recording, &options->cores, &(*filter)->cores)
				      ?: parse_options(options, recording, *filter);

	if (error) {
		filter_free(*filter);
		*filter = NULL;
	}
	return error;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	interner_free(&filter->comms);
	interner_free(&filter->dsos);
	interner_free(&filter->symbols);
	interner_free(&filter->pids);
	interner_free(&filter->tids);
	interner_free(&filter->addresses);
	vec_free(&filter->cpus);
	vec_free(&filter->times);
	free((void *)filter->dropped);
	free(filter);
}

const struct core_events *filter_cores(const struct filter *filter)
{
	return &filter->cores;
}

bool filter_needs_symbols(const struct filter *filter)
{
	return !is_empty(&filter->symbols);
}

bool filter_judges_samples(const struct filter *filter)
{
	return filter->times.count || filter->cpus.count || !is_empty(&filter->pids) ||
	       !is_empty(&filter->tids) || !is_empty(&filter->comms);
}

const time_range_list *filter_times(const struct filter *filter)
{
	return &filter->times;
}

/* As in perf, a record that has no time or no CPU is not judged by it. */
static bool admits_time(const struct filter *filter, u64 time)
{
	return !filter->times.count || !time || time_ranges_contain(&filter->times, time);
}

static bool admits_cpu(const struct filter *filter, u32 cpu)
{
	vec_for_each(range, &filter->cpus)
		if (cpu >= range->first && cpu <= range->last)
			return true;
	return !filter->cpus.count || cpu == NO_CPU;
}

bool filter_admits(const struct filter *filter, u64 time, u32 cpu)
{
	return admits_time(filter, time) && admits_cpu(filter, cpu);
}

/* FILTER_KINDS if there is none. */
static enum filter_kind hider_of_thread(const struct filter *filter, s32 pid, s32 tid,
					const char *comm)
{
	if (!is_empty(&filter->pids) && !has(&filter->pids, &pid, sizeof(pid)))
		return FILTER_PID;
	if (!is_empty(&filter->tids) && !has(&filter->tids, &tid, sizeof(tid)))
		return FILTER_TID;
	return is_empty(&filter->comms) || has_name(&filter->comms, comm) ? FILTER_KINDS
									  : FILTER_COMM;
}

bool filter_shows_thread(const struct filter *filter, s32 pid, s32 tid, const char *comm)
{
	return hider_of_thread(filter, pid, tid, comm) == FILTER_KINDS;
}

static bool shows_dso(const struct filter *filter, const struct dso *dso)
{
	return dso &&
	       (has_name(&filter->dsos, dso->short_name) || has_name(&filter->dsos, dso->path));
}

/* The sampled address, its function's start, or the offset that stands in for a missing name. */
static bool shows_address(const struct filter *filter, const struct frame *frame)
{
	const struct location *location = frame->location;
	u64 other = location->symbol ? frame->address - (location->offset - location->symbol->start)
				     : location->offset;

	for (size_t i = 0; filter->address_range && i < filter->addresses.keys.count; i++) {
		u64 start = load_u64(filter->addresses.keys.items[i].data, HOST_BIG_ENDIAN);

		if (frame->address - start < filter->address_range)
			return true;
	}
	return has(&filter->addresses, &frame->address, sizeof(frame->address)) ||
	       (location->dso && has(&filter->addresses, &other, sizeof(other)));
}

static bool shows_symbol(const struct filter *filter, const struct frame *frame)
{
	const struct symbol *symbol = frame->location->symbol;

	return (symbol && has_name(&filter->symbols, symbol->name)) ||
	       (!is_empty(&filter->addresses) && shows_address(filter, frame));
}

static enum filter_kind hider_of_frame(const struct filter *filter, const struct frame *frame)
{
	if (!is_empty(&filter->dsos) && !shows_dso(filter, frame->location->dso))
		return FILTER_DSO;
	return is_empty(&filter->symbols) || shows_symbol(filter, frame) ? FILTER_KINDS
									 : FILTER_SYMBOL;
}

bool filter_shows_frame(const struct filter *filter, const struct frame *frame)
{
	return hider_of_frame(filter, frame) == FILTER_KINDS;
}

void filter_start_tally(struct filter *filter, size_t event_count)
{
	free((void *)filter->dropped);
	filter->dropped = xcalloc(event_count, sizeof(*filter->dropped));
	filter->tallied_events = event_count;
}

void filter_clear_tally(const struct filter *filter)
{
	for (size_t event = 0; event < filter->tallied_events; event++)
		for (int kind = 0; kind < FILTER_KINDS; kind++)
			filter->dropped[event][kind] = 0;
}

void filter_tally(const struct filter *filter, const struct event *event, enum filter_kind kind,
		  u64 period)
{
	if (event->index < filter->tallied_events && kind < FILTER_KINDS)
		atomic_fetch_add_explicit(&filter->dropped[event->index][kind], period,
					  memory_order_relaxed);
}

void filter_tally_sample(const struct filter *filter, const struct sample *sample)
{
	if (!filter->dropped)
		return;

	enum filter_kind kind =
		!admits_time(filter, sample->time) ? FILTER_TIME
		: !admits_cpu(filter, sample->cpu)
			? FILTER_CPU
			: hider_of_thread(filter, sample->pid, sample->tid, sample->comm);

	if (kind == FILTER_KINDS && sample->ip.location)
		kind = hider_of_frame(filter, &sample->ip);
	filter_tally(filter, sample->event, kind, sample->period);
}

void filter_tally_cores(const struct filter *filter, const struct sample *samples, size_t count)
{
	for (size_t i = 0; filter->dropped && filter->cores.changes_samples && i < count; i++)
		if (samples[i].record.type == RECORD_SAMPLE &&
		    filter->cores.by_index[samples[i].event->index].is_left_out)
			filter_tally(filter, samples[i].event, FILTER_CORES, samples[i].period);
}

u64 filter_dropped(const struct filter *filter, u32 event, enum filter_kind kind)
{
	const struct core_event *cores = filter->cores.by_index;
	u64 period = event < filter->tallied_events ? filter->dropped[event][kind] : 0;

	for (size_t i = 0;
	     event < filter->cores.count && i < MIN(filter->cores.count, filter->tallied_events);
	     i++)
		if (i != event && core_events_hide(&filter->cores, (u32)i) &&
		    cores[i].first == cores[event].first)
			period += filter->dropped[i][kind];
	return period;
}
