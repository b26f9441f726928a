/* A batch of samples as the library's columns, with a code for each name. */
#include "api/views.h"

static s32 code_of(struct name_column *column, const char *name)
{
	if (!name)
		return -1;

	uintptr_t known = (uintptr_t)map_get(&column->known, (uintptr_t)name);

	if (likely(known))
		return (s32)known - 1;

	u32 code = interner_add(&column->distinct, name, strlen(name));

	*vec_slot(&column->names, code) = (const char *)column->distinct.keys.items[code].data;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): a map holds pointers */
	map_put(&column->known, (uintptr_t)name, (void *)((uintptr_t)code + 1));
	return (s32)code;
}

static void add_name(struct name_column *column, const char *name)
{
	vec_push(&column->codes, code_of(column, name));
}

/* The codes stay in place until more are added. */
static const struct afar_names *take_names(struct name_column *column)
{
	column->view = (struct afar_names){ column->codes.items, column->names.items,
					    column->names.count };
	column->codes.count = 0;
	return &column->view;
}

static void add_sums(struct column_table *table, const struct sample *samples, size_t count)
{
	table->samples.count = table->labels.count = 0;
	array_for_each(sample, samples, count) {
		vec_push(&table->samples, sample_count(sample));
		vec_push(&table->labels, sample_row(sample)->labels);
	}
	table->view.samples = table->samples.items;
	table->view.labels = table->labels.items;
}

void column_table_fill(struct column_table *table, const struct sample *samples, size_t count,
		       const struct wall_clock *clock)
{
	vec_reserve(&table->wide, 4 * count);
	vec_reserve(&table->narrow, 3 * count);

	u64 *time = table->wide.items, *wall_time = time + count, *period = wall_time + count;
	u64 *address = period + count;
	s32 *pid = table->narrow.items, *tid = pid + count, *cpu = tid + count;

	for (size_t i = 0; i < count; i++) {
		const struct sample *sample = &samples[i];
		const struct location *place = sample->ip.location;

		time[i] = sample->time;
		wall_time[i] = wall_time_of(sample, clock);
		period[i] = sample->period;
		address[i] = sample->ip.address;
		pid[i] = sample->pid;
		tid[i] = sample->tid;
		cpu[i] = (s32)sample->cpu;
		add_name(&table->comm, sample->comm);
		add_name(&table->event, sample->event->name);
		add_name(&table->symbol, place->symbol ? place->symbol->name : NULL);
		add_name(&table->dso, place->dso ? place->dso->path : NULL);
	}
	table->view =
		(struct afar_columns){ count, time, wall_time, period, address, pid, tid, cpu };
	table->view.comm = take_names(&table->comm);
	table->view.event = take_names(&table->event);
	table->view.symbol = take_names(&table->symbol);
	table->view.dso = take_names(&table->dso);
	if (count && sample_row(samples))
		add_sums(table, samples, count);
}

void column_table_forget_addresses(struct column_table *table)
{
	map_free(&table->comm.known);
	map_free(&table->event.known);
	map_free(&table->symbol.known);
	map_free(&table->dso.known);
}

static void free_names(struct name_column *column)
{
	map_free(&column->known);
	interner_free(&column->distinct);
	vec_free(&column->names);
	vec_free(&column->codes);
}

void column_table_free(struct column_table *table)
{
	vec_free(&table->wide);
	vec_free(&table->narrow);
	vec_free(&table->samples);
	vec_free(&table->labels);
	free_names(&table->comm);
	free_names(&table->event);
	free_names(&table->symbol);
	free_names(&table->dso);
}
