#include "views/annotate/hot_functions.h"

#include "stacks/merge.h"

struct location_count {
	const struct location *location; /* set once it was hit */
	struct weight weight;
};

struct event_counts {
	VEC(struct location_count) by_location;
	struct weight total;
};

struct hit_counter {
	VEC(struct event_counts) by_event;
	u8 padding[2 * CACHE_LINE];
};

struct placed_hit {
	const struct location *location;
	struct hit hit;
};

struct hot_functions *hot_functions_new(struct profile *profile)
{
	struct hot_functions *functions = NEW(struct hot_functions);

	functions->profile = profile;
	functions->counters = xcalloc(profile->options.jobs, sizeof(*functions->counters));
	return functions;
}

void hot_functions_free(struct hot_functions *functions)
{
	if (!functions)
		return;
	for (unsigned i = 0; i < functions->profile->options.jobs; i++) {
		vec_for_each(counts, &functions->counters[i].by_event)
			vec_free(&counts->by_location);
		vec_free(&functions->counters[i].by_event);
	}
	free(functions->counters);
	vec_free(&functions->all);
	arena_free(&functions->arena);
	free(functions);
}

void hot_functions_add(struct hot_functions *functions, const struct batch *batch)
{
	struct hit_counter *counter = &functions->counters[batch->worker];

	array_for_each(sample, batch->samples, batch->count) {
		if (sample->record.type != RECORD_SAMPLE)
			continue;

		const struct location *location = sample->ip.location;
		struct event_counts *counts = vec_slot(&counter->by_event, sample->event->index);
		struct weight weight = { sample->period, sample_count(sample) };

		weight_add(&counts->total, weight);
		if (sample->hidden || !location->symbol)
			continue;

		struct location_count *count = vec_slot(&counts->by_location, location->id);

		count->location = location;
		weight_add(&count->weight, weight);
	}
}

static struct error *add_batch(void *functions, struct batch *batch)
{
	hot_functions_add(functions, batch);
	return NULL;
}

struct pass hot_functions_pass(struct hot_functions *functions)
{
	return (struct pass){ .needs = NEED_SYMBOLS | NEED_HIDDEN,
			      .work = add_batch,
			      .context = functions };
}

/* One path can stand for two builds, and one pid's map for code at many addresses. */
static int compare_dsos(const struct dso *left, const struct dso *right)
{
	return left == right ? 0 : dso_compare(left, right);
}

static int compare_functions(const struct dso *left_dso, const struct symbol *left,
			     const struct dso *right_dso, const struct symbol *right)
{
	if (left == right)
		return 0;
	return strcmp(left->name, right->name) ?: compare_dsos(left_dso, right_dso)
		       ?: COMPARE(left->start, right->start) ?: COMPARE(left->size, right->size);
}

static int compare_hits(const void *left_hit, const void *right_hit)
{
	const struct placed_hit *left = left_hit, *right = right_hit;
	int order = compare_functions(left->location->dso, left->location->symbol,
				      right->location->dso, right->location->symbol);

	/* Code that a JIT made twice can be alike in all that is shown. */
	order = order ?: COMPARE(left->location->symbol, right->location->symbol);
	return order ?: COMPARE(left->hit.offset, right->hit.offset)
		     ?: COMPARE(left->hit.event, right->hit.event);
}

static void add_function(struct hot_functions *functions, const struct placed_hit *placed,
			 size_t count)
{
	size_t event_count = functions->profile->recording->events.count, kept = 0;
	struct weight *weights = arena_alloc(&functions->arena, event_count * sizeof(*weights));
	struct hit *hits = arena_alloc(&functions->arena, count * sizeof(*hits));

	for (size_t i = 0; i < count; i++) {
		const struct hit *hit = &placed[i].hit;

		weight_add(&weights[hit->event], hit->weight);
		if (i && !compare_hits(&placed[i - 1], &placed[i]))
			weight_add(&hits[kept - 1].weight, hit->weight);
		else
			hits[kept++] = *hit;
	}
	vec_push(&functions->all,
		 (struct hot_function){ placed->location->dso, placed->location->symbol, hits, kept,
					weights });
}

typedef VEC(struct placed_hit) placed_hit_list;

static void list_hits(const struct event_counts *counts, u32 event, placed_hit_list *hits)
{
	vec_for_each(count, &counts->by_location)
		if (count->weight.samples && count->location->symbol)
			vec_push(hits, (struct placed_hit){
					       count->location,
					       { count->location->offset, event, count->weight } });
}

void hot_functions_gather(struct hot_functions *functions)
{
	size_t event_count = functions->profile->recording->events.count;
	AUTO_FREE placed_hit_list hits = { 0 };

	functions->all.count = 0;
	arena_free(&functions->arena);
	functions->totals = arena_alloc(&functions->arena, event_count * sizeof(struct weight));
	array_for_each(counter, functions->counters, functions->profile->options.jobs) {
		for (u32 event = 0; event < counter->by_event.count; event++) {
			weight_add(&functions->totals[event], counter->by_event.items[event].total);
			list_hits(&counter->by_event.items[event], event, &hits);
		}
	}
	vec_sort(&hits, compare_hits);
	for (size_t first = 0, end = 0; first < hits.count; first = end) {
		const struct symbol *symbol = hits.items[first].location->symbol;

		while (end < hits.count && hits.items[end].location->symbol == symbol)
			end++;
		add_function(functions, &hits.items[first], end - first);
	}
}

static void decay(struct hot_functions *functions, struct weight *weight, bool forgets)
{
	if (weight->samples)
		*weight =
			forgets ? (struct weight){ 0 } : weight_decayed(*weight, &functions->draws);
}

void hot_functions_decay(struct hot_functions *functions, bool forgets)
{
	for (unsigned i = 0; i < functions->profile->options.jobs; i++) {
		vec_for_each(counts, &functions->counters[i].by_event) {
			decay(functions, &counts->total, forgets);
			vec_for_each(count, &counts->by_location)
				decay(functions, &count->weight, forgets);
		}
	}
}

struct event_range {
	u32 first, count;
};

static int compare_ranks(const void *left_pointer, const void *right_pointer, void *context)
{
	const struct hot_function *left = *(const struct hot_function *const *)left_pointer;
	const struct hot_function *right = *(const struct hot_function *const *)right_pointer;
	const struct event_range *events = context;

	for (u32 i = events->first; i < events->first + events->count; i++)
		if (left->weights[i].period != right->weights[i].period)
			return COMPARE(right->weights[i].period, left->weights[i].period);
	return COMPARE(left, right);
}

hot_function_list hot_functions_ranked(const struct hot_functions *functions, u32 first_event,
				       u32 event_count)
{
	struct event_range events = { first_event, event_count };
	hot_function_list ranked = { 0 };

	vec_for_each(function, &functions->all)
		if (samples_in(function->weights + first_event, event_count))
			vec_push(&ranked, function);
	vec_sort_with(&ranked, compare_ranks, &events);
	return ranked;
}

struct hot_function hot_functions_find(const struct hot_functions *functions, const struct dso *dso,
				       const struct symbol *symbol)
{
	vec_for_each(function, &functions->all)
		if (function->symbol == symbol)
			return *function;
	return (struct hot_function){ dso, symbol };
}

static bool is_at_frame_key(const struct dso *dso, const struct symbol *symbol,
			    const struct frame_key *frame)
{
	return symbol && symbol->start == frame->start && !strcmp(symbol->name, frame->function) &&
	       (!strcmp(dso->short_name, frame->dso) || !strcmp(dso->path, frame->dso));
}

bool hot_functions_find_frame_key(const struct hot_functions *functions,
				  const struct frame_key *frame, struct hot_function *function)
{
	struct profile *profile = functions->profile;
	bool is_found = false;

	if (!frame->function || !frame->dso || frame->is_inlined)
		return false;
	vec_for_each(known, &functions->all) {
		if (is_at_frame_key(known->dso, known->symbol, frame)) {
			*function = *known;
			return true;
		}
	}
	pthread_mutex_lock(&profile->dsos.lock);
	for (size_t i = 0; i < profile->dsos.all.count && !is_found; i++) {
		const struct dso *dso = profile->dsos.all.items[i];

		if (strcmp(dso->short_name, frame->dso) && strcmp(dso->path, frame->dso))
			continue;
		pthread_mutex_unlock(&profile->dsos.lock);

		struct symbolizer *symbolizer = profile_symbolizer(profile, dso);

		*function = (struct hot_function){
			dso, symbolizer ? symbolizer_symbol(symbolizer, frame->start) : NULL
		};
		is_found = is_at_frame_key(dso, function->symbol, frame);
		pthread_mutex_lock(&profile->dsos.lock);
	}
	pthread_mutex_unlock(&profile->dsos.lock);
	return is_found;
}
