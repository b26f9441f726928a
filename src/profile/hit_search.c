#include "profile/hit_search.h"

#include "base/parallel.h"
#include "profile/location_table.h"

#define PREFETCH_SAMPLES 100000
#define PARALLEL_DOWNLOADS 8

/* One worker's. Both lists are by id, with gaps. */
struct seen {
	struct hits by_id;
	struct map walked_spaces;
};

struct hit_search {
	struct profile *profile;
	const struct hits_options *options;
	struct seen *workers;
	u64 samples;
	bool has_enough;
};

static void see_dso(struct seen *seen, const struct dso *dso)
{
	*vec_slot(&seen->by_id.dsos, dso->id) = dso;
}

static void see(struct seen *seen, const struct location *location)
{
	if (!location->dso)
		return;
	*vec_slot(&seen->by_id.locations, location->id) = location;
	see_dso(seen, location->dso);
}

/* A runtime maps its jitdump as code only so that recordings tell of the file. */
static void see_if_code(void *seen, const struct mapping *mapping)
{
	if (mapping->executable && !is_jitdump_path(mapping->dso->path))
		see_dso(seen, mapping->dso);
}

static void see_possible_callers(struct seen *seen, const struct sample *sample)
{
	if (sample->stack_end == STACK_NOT_UNWOUND || sample->stack_end == STACK_ROOT_REACHED ||
	    sample->stack_end == STACK_COPY_EXHAUSTED ||
	    map_get(&seen->walked_spaces, sample->user_space->version))
		return;
	map_put(&seen->walked_spaces, sample->user_space->version, seen);
	mapping_tree_visit(sample->user_space->mappings, see_if_code, seen);
}

/* Other files hold no variables, and need not be ELF. A program's data follows its code. */
static bool is_part_of_program(const struct address_space *space, const struct mapping *mapping)
{
	const char *path = mapping->dso->path;

	while (mapping && !strcmp(mapping->dso->path, path)) {
		if (mapping->executable)
			return true;
		mapping = mapping->start
				  ? mapping_tree_find_below(space->mappings, mapping->start - 1)
				  : NULL;
	}
	return false;
}

static void see_recorded_addresses(const struct hit_search *search, struct batch *batch,
				   const struct sample *sample)
{
	struct seen *seen = &search->workers[batch->worker];
	const struct event *event = search->profile->recording->events.items[sample->record.event];
	struct sample_fields fields;

	if (event->is_summed)
		return;
	sample_all_fields(sample, search->profile->recording, &fields);
	for (u64 i = 0; !(search->options->needs & NEED_STACKS) && i < fields.chain_length; i++) {
		u64 address = load_u64(fields.chain + 8 * i, event->big_endian);

		if (address < CHAIN_FIRST_MARKER)
			see(seen, batch_locate(batch, sample, address).location);
	}
	for (u64 i = 0; i < fields.branch_count; i++) {
		struct branch branch = sample_branch(&fields, event, i);

		see(seen, batch_locate(batch, sample, branch.from).location);
		see(seen, batch_locate(batch, sample, branch.to).location);
	}

	const struct mapping *data =
		address_space_find(sample->user_space, fields.address)
			?: address_space_find(sample->kernel_space, fields.address);

	if (fields.address && data &&
	    (data->dso->kind != DSO_FILE || is_part_of_program(sample->user_space, data)))
		see_dso(seen, data->dso);
}

static struct error *see_batch(void *context, struct batch *batch)
{
	const struct hit_search *search = context;
	struct seen *seen = &search->workers[batch->worker];

	for (const struct sample *sample = batch->samples; sample < batch->samples + batch->count;
	     sample++) {
		see(seen, sample->ip.location);
		for (u32 i = 0; i < sample->frame_count; i++)
			see(seen, sample->frames[i].location);
		see_recorded_addresses(search, batch, sample);
		if (search->options->includes_possible_callers)
			see_possible_callers(seen, sample);
	}
	return NULL;
}

/* An error is the only way to end a pass early. */
static struct error *stop_at_limit(void *context, struct batch *batch)
{
	struct hit_search *search = context;

	search->samples += batch->count;
	search->has_enough = search->samples >= search->options->sample_limit;
	return search->has_enough ? error_new("enough samples") : NULL;
}

static int compare_dsos(const void *left, const void *right)
{
	return dso_compare(*(const struct dso *const *)left, *(const struct dso *const *)right);
}

static void merge(struct hit_search *search, struct hits *hits)
{
	struct seen all = { 0 };

	array_for_each(seen, search->workers, search->profile->options.jobs) {
		vec_for_each(location, &seen->by_id.locations)
			if (*location)
				see(&all, *location);
		vec_for_each(dso, &seen->by_id.dsos)
			if (*dso)
				see_dso(&all, *dso);
		hits_free(&seen->by_id);
		map_free(&seen->walked_spaces);
	}
	vec_for_each(location, &all.by_id.locations)
		if (*location)
			vec_push(&hits->locations, *location);
	vec_for_each(dso, &all.by_id.dsos)
		if (*dso)
			vec_push(&hits->dsos, *dso);
	vec_sort(&hits->dsos, compare_dsos);
	hits_free(&all.by_id);
}

struct error *hits_search(struct profile *profile, const struct hits_options *options,
			  pass_runner *run, struct hits *hits)
{
	AUTO_FREE struct seen *workers = xcalloc(profile->options.jobs, sizeof(*workers));
	struct hit_search search = { profile, options, workers };
	struct pass pass = { .needs = options->needs | NEED_INTERPRETER,
			     .work = see_batch,
			     .finish = options->sample_limit ? stop_at_limit : NULL,
			     .context = &search };
	struct error *error = run(profile, &pass);

	merge(&search, hits);
	if (!search.has_enough)
		return error;
	error_free(error);
	return NULL;
}

void hits_free(struct hits *hits)
{
	vec_free(&hits->dsos);
	vec_free(&hits->locations);
}

struct prefetch {
	struct profile *profile;
	struct hits hits;
};

static void fetch_dso(void *context, size_t index, unsigned worker UNUSED)
{
	struct prefetch *prefetch = context;
	const struct dso *dso = prefetch->hits.dsos.items[index];

	if (dso->kind == DSO_FILE || dso->kind == DSO_VDSO)
		dso_binary(prefetch->profile->location_table, dso);
}

void profile_prefetch_files(struct profile *profile)
{
	struct prefetch prefetch = { profile };

	/* The pass that follows meets the same damage, and reports it. */
	error_free(hits_search(profile, &(struct hits_options){ .sample_limit = PREFETCH_SAMPLES },
			       profile_run_quietly, &prefetch.hits));
	parallel_for(PARALLEL_DOWNLOADS, prefetch.hits.dsos.count, fetch_dso, &prefetch);
	hits_free(&prefetch.hits);
}
