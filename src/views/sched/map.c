/* One line for each switch, with a column for each CPU that names its thread in two characters. */
#include "text/time_text.h"
#include "views/sched/sched.h"

#define TIME_WIDTH 12
#define CELL_WIDTH 4
#define LETTERS 26

struct short_name {
	char text[3];
	const char *explained_as; /* the thread's name when this was last spelled out */
};

struct cpu_column {
	bool is_shown;
	u32 place;
	const struct sched_thread *thread; /* that its cell names, or NULL */
};

struct cpu_map {
	struct schedule *schedule;
	const struct map_options *options;
	text_writer *write;
	VEC(struct short_name) names; /* by thread */
	struct short_name idle_name;
	u32 name_count;
	VEC(struct cpu_column) columns; /* by CPU */
	struct buffer cells;
};

/* A0 to Z0, A1 to Z9, and then again from the start. */
static struct short_name *short_name_of(struct cpu_map *map, const struct sched_thread *thread)
{
	struct short_name *name =
		thread->tid ? vec_slot(&map->names, thread->index) : &map->idle_name;

	if (!name->text[0]) {
		name->text[0] = (char)('A' + map->name_count % LETTERS);
		name->text[1] = (char)('0' + map->name_count++ / LETTERS % 10);
	}
	return name;
}

static void add_column(struct cpu_map *map, u32 cpu)
{
	*vec_slot(&map->columns, cpu) =
		(struct cpu_column){ .is_shown = true, .place = (u32)map->cells.size };
	buffer_repeat(&map->cells, ' ', CELL_WIDTH);
}

/* True if the column is new. */
static bool make_column(struct cpu_map *map, u32 cpu)
{
	if (vec_slot(&map->columns, cpu)->is_shown)
		return false;
	if (map->options->compact)
		add_column(map, cpu);
	while (!map->columns.items[cpu].is_shown)
		add_column(map, (u32)(map->cells.size / CELL_WIDTH));
	return true;
}

/* A cell is blank where the recording does not tell that its thread is still there. */
static void clear_stale_cells(struct cpu_map *map)
{
	const struct schedule *schedule = map->schedule;

	for (size_t cpu = 0; schedule->may_be_partial && cpu < map->columns.count; cpu++) {
		struct cpu_column *column = &map->columns.items[cpu];

		if (column->thread && (column->thread != schedule->cpus.items[cpu].current ||
				       !schedule_sees_leaving(schedule, column->thread))) {
			memset(map->cells.data + column->place, ' ', CELL_WIDTH);
			column->thread = NULL;
		}
	}
}

static void print_switch(struct cpu_map *map, const struct sample *sample,
			 const struct sched_thread *thread, struct buffer *out)
{
	const struct filter *filter = map->schedule->profile->filter;

	if (!filter_admits(filter, sample->time, NO_CPU))
		return;

	struct short_name *name = short_name_of(map, thread);
	bool is_new_column = make_column(map, sample->cpu);
	char *cell = map->cells.data + map->columns.items[sample->cpu].place;

	clear_stale_cells(map);
	map->columns.items[sample->cpu].thread = thread;
	memcpy(cell + 1, name->text, 2);
	if (!filter_admits(filter, 0, sample->cpu))
		return;
	*cell = '*';
	buffer_string(out, "  ");
	buffer_add(out, map->cells.data, map->cells.size);
	*cell = ' ';
	buffer_string(out, "  ");
	buffer_seconds(out, sample->time, TIME_WIDTH);
	buffer_string(out, " secs ");
	if (name->explained_as != sched_thread_name(thread)) {
		name->explained_as = sched_thread_name(thread);
		buffer_printf(out, "%s => ", name->text);
		buffer_name(out, name->explained_as, 0);
		buffer_printf(out, ":%d", thread->tid);
	}
	if (is_new_column && map->options->compact)
		buffer_printf(out, " (CPU %" PRIu32 ")", sample->cpu);
	buffer_char(out, '\n');
}

static void print_gap(struct cpu_map *map, const struct sample *record, u64 lost,
		      struct buffer *out)
{
	const struct cpu_column *column = vec_slot(&map->columns, record->cpu);

	if (column->is_shown)
		memset(map->cells.data + column->place, ' ', CELL_WIDTH);
	if (!filter_admits(map->schedule->profile->filter, record->time, record->cpu))
		return;
	buffer_repeat(out, ' ', map->cells.size + 4);
	buffer_seconds(out, record->time, TIME_WIDTH);
	buffer_printf(out, " secs lost %" PRIu64 " events on cpu %" PRIu32 "\n", lost, record->cpu);
}

static void print_batch(void *context, struct batch *batch)
{
	struct cpu_map *map = context;

	array_for_each(sample, batch->samples, batch->count) {
		struct sched_step step;
		enum step_kind kind = schedule_step(map->schedule, sample, &step);

		if (kind == STEP_SWITCH || kind == STEP_ARRIVAL)
			print_switch(map, sample, step.other, &batch->text);
		else if (kind == STEP_GAP)
			print_gap(map, sample, step.value, &batch->text);
	}
}

static struct error *write_batch(void *context, struct batch *batch)
{
	return ((struct cpu_map *)context)->write(&batch->text);
}

struct error *sched_print_map(struct schedule *schedule, const struct map_options *options,
			      text_writer *write)
{
	struct cpu_map map = { schedule, options, write, .idle_name = { ". " } };
	struct pass pass = { .needs = SCHEDULE_NEEDS,
			     .follow = print_batch,
			     .finish = write_batch,
			     .context = &map };
	struct error *error = profile_run(schedule->profile, &pass);

	schedule_finish(schedule);
	vec_free(&map.names);
	vec_free(&map.columns);
	buffer_free(&map.cells);
	return error;
}
