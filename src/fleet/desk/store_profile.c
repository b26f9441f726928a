#include "fleet/desk/store_profile.h"

#include "fleet/desk/store_access.h"
#include "fleet/desk/summed_rows.h"
#include "perfdata/opening.h"

#define MOST_SAMPLES BIT(48)

/* An option that was given and that needs what a store does not keep, or NULL. */
static const char *needs_recording(const struct profile_options *options)
{
	const struct filter_options *filter = &options->filter;

	if (filter->pids || filter->tids)
		return filter->pids ? "--pid" : "--tid";
	if (filter->cpus || filter->socket)
		return filter->cpus ? "--cpu" : "--socket-filter";
	if (options->wall || options->off_cpu == OFF_CPU_ALWAYS)
		return options->wall ? "--wall" : "--off-cpu";
	if (options->paths.kallsyms || options->paths.vmlinux)
		return options->paths.kallsyms ? "--kallsyms" : "--vmlinux";
	if (event_switch_is_asked(&options->switches))
		return "--switch-on or --switch-off";
	return options->guests.guest ? "a guest's profile" : filter->time ? "--time" : NULL;
}

struct event_total {
	const struct fleet_series *series;
	const char *name;
	u32 traits;
	u64 samples;
};

typedef VEC(struct event_total) event_total_list;

static int compare_totals(const void *left_total, const void *right_total)
{
	const struct event_total *left = left_total, *right = right_total;

	return COMPARE(right->samples, left->samples) ?: strcmp(left->name, right->name);
}

/* Machines may count one event by different attrs. They are one by name, the largest first. */
static event_total_list list_events(const struct fleet_sums *sums)
{
	CLEANUP(interner_free) struct interner known = { 0 };
	event_total_list events = { 0 };

	for (size_t i = 0; i < sums->weights.count; i++) {
		const struct fleet_series *series =
			sums_entry(sums, ENTRY_SERIES, sums_row(sums, i)->series);
		struct event_total *total =
			vec_slot(&events, interner_add(&known, &series->event, sizeof(u32)));

		if (!total->series || series->type < total->series->type)
			total->series = series;
		total->name = sums_text(sums, series->event);
		total->traits |= series->traits;
		total->samples += sums->weights.items[i].samples;
	}
	vec_sort(&events, compare_totals);
	return events;
}

static void add_event(struct recording *recording, const struct event_total *total)
{
	struct event *event = ARENA_NEW(&recording->arena, struct event);
	const struct fleet_series *series = total->series;

	*event = (struct event){
		(u32)recording->events.count,
		arena_strdup(&recording->arena, total->name),
		{ series->type, ATTR_SMALLEST_SIZE,
		  (u64)series->config_high << 32 | series->config_low,
		  .sample_type = SAMPLE_IP | SAMPLE_PERIOD |
				 (total->traits & SERIES_HAS_STACKS ? SAMPLE_CALLCHAIN : 0) },
		.named_by_recording = true,
		.is_derived = total->traits & SERIES_IS_DERIVED,
		.is_summed = true,
		.leader = event,
		.group_size = 1,
	};
	vec_push(&recording->events, event);
}

static struct error *describe(struct recording *recording, const struct fleet_sums *sums,
			      const struct profile_options *options)
{
	AUTO_FREE event_total_list events = list_events(sums);

	if (events.count > MAX_EVENTS)
		return error_new("%s: more events than the limit of %d", recording->path,
				 MAX_EVENTS);
	vec_for_each(total, &events) {
		if (!strcmp(total->name, LOST_EVENT))
			recording->counts.lost_records = total->samples;
		else if (!strcmp(total->name, DROPPED_EVENT))
			warnings_add(recording->warnings,
				     "%s: agents dropped %" PRIu64 " samples, in batches that were "
				     "damaged or did not fit in --spool-size",
				     recording->path, total->samples);
		else if (!(total->traits & SERIES_IS_DERIVED) || options->off_cpu != OFF_CPU_NEVER)
			add_event(recording, total);
		if (!is_loss_event(total->name))
			recording->counts.by_type[RECORD_SAMPLE] += total->samples;
	}
	return recording->events.count
		       ? NULL
		       : error_new("%s: has no samples with these labels and times; 'afar fleet "
				   "list' shows what it has",
				   recording->path);
}

/* In nanoseconds, 64 bits are the time of 100,000 cores for two days. */
static struct error *check_sizes(const char *name, const struct fleet_sums *sums)
{
	struct weight sum = { 0 };

	vec_for_each(weight, &sums->weights)
		if (__builtin_add_overflow(sum.period, weight->period, &sum.period) ||
		    weight->samples > MOST_SAMPLES ||
		    (sum.samples += weight->samples) > MOST_SAMPLES)
			return error_new("%s: the sum of these samples is too large to count; ask "
					 "for a shorter time or fewer machines",
					 name);
	return NULL;
}

static struct error *ask(const char *name, const struct store_question *question,
			 struct warnings *warnings, struct fleet_sums *sums)
{
	CLEANUP(selection_free) struct selection selection = { 0 };
	CLEANUP(store_free) struct store store = { 0 };
	u64 undated = 0;

	TRY(selection_init(&selection, question));
	TRY(store_open(name, &store));
	if (selection.since >= FIRST_TRUE_TIME)
		TRY(store_count_undated(&store, &selection, &undated));
	if (undated)
		warnings_add(warnings,
			     "%s: --since leaves out %" PRIu64
			     " samples of machines whose clock was "
			     "not set; 'afar fleet list --until 2001-01-01' names them",
			     name, undated);
	return store_query(&store, &selection, sums) ?: check_sizes(name, sums);
}

struct error *store_profile_open(const char *name, const struct store_question *question,
				 const struct profile_options *given, struct warnings *warnings,
				 struct profile **profile)
{
	CLEANUP(sums_free) struct fleet_sums sums = { 0 };
	struct profile_options options = *given;

	if (needs_recording(given))
		return error_new("%s needs a recording; the samples of a store are chosen by "
				 "--where, --since and --until",
				 needs_recording(given));
	TRY(search_paths_check(&given->paths, warnings));
	TRY(ask(name, question, warnings, &sums));

	struct recording *recording = recording_without_records(name, warnings);
	struct error *error = describe(recording, &sums, given);

	if (error) {
		recording_close(recording);
		return error;
	}
	options.off_cpu = OFF_CPU_NEVER;
	TRY(profile_new(recording, &options, profile));
	(*profile)->summed = summed_rows_make(&sums, *profile);
	return NULL;
}
