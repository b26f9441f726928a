#include "analysis/stack_set.h"

#include "analysis/stack_collector.h"
#include "base/map.h"
#include "base/sort.h"
#include "profile/wall_clock.h"

/* Joins what the workers have collected. Its numbers depend on timing until they are sorted. */
struct builder {
	struct stack_set *set;
	struct stack_collector *collectors;

	struct interner functions, places, threads, stacks;
	struct map names_by_address;
	id_list places_by_location; /* one too high; 0 until needed */

	/* Of the stack before, whose start the next one often shares: its frames, and their paths.
	 */
	id_list last_frames, last_paths;
};

static const char *shared_name(struct builder *builder, const char *name)
{
	const char *shared = map_get(&builder->names_by_address, (uintptr_t)name);

	if (!shared) {
		shared = interner_string(&builder->set->names, name);
		map_put(&builder->names_by_address, (uintptr_t)name, (void *)shared);
	}
	return shared;
}

static const char *stand_in_name(struct builder *builder, const struct module *module)
{
	AUTO_FREE char *name = unnamed_code_name(module);

	return interner_string(&builder->set->names, name);
}

static u32 find_function(struct builder *builder, const struct location *location, u32 depth,
			 enum call_kind kind)
{
	struct call call = location_call(location, depth);
	struct named_function function;

	memset(&function, 0, sizeof(function)); /* its padding is hashed too */
	function.name = call.function ? shared_name(builder, call.function)
				      : stand_in_name(builder, location->module);
	function.module =
		shared_name(builder, location->module ? location->module->short_name : "");
	function.kind = kind;
	function.is_inlined = call.is_inlined;

	u32 id = interner_add(&builder->functions, &function, sizeof(function));

	if (id == builder->set->functions.count)
		vec_push(&builder->set->functions, function);
	return id;
}

static u32 find_place(struct builder *builder, const struct location *location, u64 offset,
		      enum call_kind kind)
{
	struct stack_set *set = builder->set;
	u64 key[] = { (uintptr_t)location, offset, kind };
	u32 id = interner_add(&builder->places, key, sizeof(key));

	if (id < set->places.count)
		return id;

	u32 count = location_call_count(location);
	u32 *functions = arena_alloc(&set->arena, count * sizeof(*functions));

	for (u32 depth = 0; depth < count; depth++)
		functions[depth] = find_function(builder, location, depth, kind);
	vec_push(&set->places, (struct code_place){ location, offset, functions });
	return id;
}

static u32 place_of_frame(struct builder *builder, const struct stack_collector *collector,
			  u32 frame)
{
	if (frame & UNMAPPED_FRAME) {
		const struct unmapped_frame *unmapped =
			(const void *)collector->unmapped.keys.items[frame & ~UNMAPPED_FRAME].data;

		return find_place(builder, collector->nowhere, unmapped->address, unmapped->kind);
	}

	u32 *known = vec_slot(&builder->places_by_location, frame);
	const struct location *location = collector->locations.items[frame];

	if (!*known)
		*known =
			1 + find_place(builder, location,
				       location->offset - (location->is_return && location->offset),
				       module_call_kind(location->module));
	return *known - 1;
}

static u32 extend_path(struct stack_set *set, u32 path, u32 place_id)
{
	const struct code_place *place = &set->places.items[place_id];

	if (set->options.by_address)
		return path_tree_add(&set->tree, path, place_id);
	for (u32 depth = location_call_count(place->location); depth--;)
		path = path_tree_add(&set->tree, path, place->functions[depth]);
	return path;
}

static u32 find_path(struct builder *builder, const struct stack_collector *collector,
		     const u32 *frames, size_t count)
{
	id_list *last_frames = &builder->last_frames, *last_paths = &builder->last_paths;
	size_t shared = 0;

	while (shared < MIN(count, last_frames->count) &&
	       frames[shared] == last_frames->items[shared])
		shared++;
	last_frames->count = last_paths->count = shared;
	for (size_t i = shared; i < count; i++) {
		vec_push(last_frames, frames[i]);
		vec_push(last_paths, extend_path(builder->set, i ? vec_last(last_paths) : NO_PATH,
						 place_of_frame(builder, collector, frames[i])));
	}
	return vec_last(last_paths);
}

static u32 find_thread(struct builder *builder, const struct collected_key *key)
{
	const char *name = key->comm ?: key->task->first_name ?: key->task->name;
	struct named_thread thread = { key->pid, key->tid, shared_name(builder, name) };
	u32 id = interner_add(&builder->threads, &thread, sizeof(thread));

	if (id == builder->set->threads.count)
		vec_push(&builder->set->threads, thread);
	return id;
}

static u32 add_stack(struct builder *builder, const struct stack_collector *collector, size_t index)
{
	struct stack_set *set = builder->set;
	struct bytes bytes = collector->keys.keys.items[index];
	const struct collected_key *key = (const void *)bytes.data;
	size_t count = (bytes.size - offsetof(struct collected_key, frames)) / sizeof(u32);
	u32 identity[] = { key->event, find_thread(builder, key),
			   find_path(builder, collector, key->frames, count) };
	u32 id = interner_add(&builder->stacks, identity, sizeof(identity));

	if (id == set->stacks.count)
		vec_push(&set->stacks,
			 (struct weighted_stack){ identity[0], identity[1], identity[2] });
	weight_add(&set->stacks.items[id].weight, collector->weights.items[index]);
	weight_add(&set->totals[key->event], collector->weights.items[index]);
	return id;
}

static void add_collected(struct builder *builder, const struct stack_collector *collector)
{
	struct stack_set *set = builder->set;
	AUTO_FREE u32 *stacks = xcalloc(collector->weights.count, sizeof(*stacks));

	if (!collector->weights.count)
		return;
	if (!set->stacks.count || collector->first_time < set->first_time)
		set->first_time = collector->first_time;
	set->last_time = MAX(set->last_time, collector->last_time);

	builder->last_frames.count = 0;
	for (size_t i = 0; i < collector->weights.count; i++)
		stacks[i] = add_stack(builder, collector, i);
	vec_for_each(sample, &collector->samples)
		vec_push(&set->samples, (struct timed_sample){ sample->time, sample->period,
							       stacks[sample->stack] });
}

int named_function_compare(const void *left, const void *right)
{
	const struct named_function *a = left, *b = right;
	int order = strcmp(a->name, b->name) ?: strcmp(a->module, b->module);

	return order ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->is_inlined, b->is_inlined);
}

static int compare_modules(const struct module *a, const struct module *b)
{
	if (a == b || !a || !b)
		return COMPARE(!a, !b);

	int order =
		strcmp(a->path, b->path) ?: memcmp(&a->build_id, &b->build_id, sizeof(a->build_id));

	order = order ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->pid, b->pid);
	return order ?: COMPARE(a->start, b->start) ?: COMPARE(a->is_below_4_gib, b->is_below_4_gib);
}

static int compare_places(const void *left, const void *right)
{
	const struct code_place *a = left, *b = right;
	int order = compare_modules(a->location->module, b->location->module);

	order = order ?: COMPARE(a->offset, b->offset) ?: COMPARE(a->functions[0], b->functions[0]);
	return order ?: COMPARE(a->location->is_return, b->location->is_return);
}

static int compare_threads(const void *left, const void *right)
{
	const struct named_thread *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid) ?: strcmp(a->name, b->name);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct weighted_stack *a = left, *b = right;

	return COMPARE(a->event, b->event) ?: COMPARE(a->thread, b->thread) ?: COMPARE(a->path, b->path);
}

static int compare_simultaneous(const void *left, const void *right)
{
	const struct timed_sample *a = left, *b = right;

	return COMPARE(a->stack, b->stack) ?: COMPARE(a->period, b->period);
}

static void sort_samples(struct stack_set *set, const u32 *stack_numbers)
{
	struct timed_sample *samples = set->samples.items;

	vec_for_each(sample, &set->samples)
		sample->stack = stack_numbers[sample->stack];
	vec_sort_by_key(&set->samples);
	for (size_t start = 0, end = 0; start < set->samples.count; start = end) {
		while (end < set->samples.count && samples[end].time == samples[start].time)
			end++;
		if (end - start > 1)
			qsort(samples + start, end - start, sizeof(*samples), compare_simultaneous);
	}
}

/* Gives the new number of each step. */
static u32 *sort_steps(struct stack_set *set)
{
	u32 *functions = vec_sort_and_renumber(&set->functions, named_function_compare);

	if (!set->options.by_address) {
		set->places.count = 0;
		return functions;
	}
	vec_for_each(place, &set->places)
		for (u32 depth = 0; depth < location_call_count(place->location); depth++)
			((u32 *)place->functions)[depth] = functions[place->functions[depth]];
	free(functions);
	return vec_sort_and_renumber(&set->places, compare_places);
}

static void sort_all(struct stack_set *set)
{
	AUTO_FREE u32 *steps = sort_steps(set);
	AUTO_FREE u32 *paths = path_tree_sort(&set->tree, steps);
	AUTO_FREE u32 *threads = vec_sort_and_renumber(&set->threads, compare_threads);

	vec_for_each(stack, &set->stacks) {
		stack->thread = threads[stack->thread];
		stack->path = paths[stack->path];
	}

	AUTO_FREE u32 *stacks = vec_sort_and_renumber(&set->stacks, compare_stacks);

	sort_samples(set, stacks);
}

static struct error *add_batch(void *context, struct batch *batch)
{
	struct builder *builder = context;
	const struct stack_set_options *options = &builder->set->options;

	stack_collector_add(&builder->collectors[batch->worker], options, batch);
	if (options->observe)
		options->observe(options->context, batch);
	return NULL;
}

static void builder_free(struct builder *builder)
{
	free(builder->collectors);
	interner_free(&builder->functions);
	interner_free(&builder->places);
	interner_free(&builder->threads);
	interner_free(&builder->stacks);
	map_free(&builder->names_by_address);
	vec_free(&builder->places_by_location);
	vec_free(&builder->last_frames);
	vec_free(&builder->last_paths);
}

struct error *stack_set_read(struct stack_set *set, struct profile *profile,
			     const struct stack_set_options *options)
{
	unsigned jobs = profile->options.jobs;
	CLEANUP(builder_free)
	struct builder builder = { set, xcalloc(jobs, sizeof(struct stack_collector)) };
	struct pass pass = calls_pass(&options->calls, options->by_address);

	*set = (struct stack_set){ .profile = profile, .options = *options };
	pass.work = add_batch;
	pass.context = &builder;

	struct error *error = profile_run(profile, &pass);

	set->totals = xcalloc(profile->recording->events.count, sizeof(*set->totals));
	for (unsigned i = 0; i < jobs; i++) {
		if (!error)
			add_collected(&builder, &builder.collectors[i]);
		stack_collector_free(&builder.collectors[i]);
	}
	sort_all(set);
	return error;
}

u32 stack_set_next_event(const struct stack_set *set, u32 event)
{
	for (; event < set->profile->recording->events.count; event++)
		if (set->totals[event].samples)
			return event;
	return NO_EVENT;
}

u64 stack_set_unix_start(const struct stack_set *set)
{
	struct wall_clock clock;
	struct error *no_clock = wall_clock_of(set->profile->recording, true, &clock);
	u64 start = no_clock ? 0 : wall_clock_unix_ns(&clock, set->first_time);

	error_free(no_clock);
	return start;
}

void stack_set_free(struct stack_set *set)
{
	vec_free(&set->functions);
	vec_free(&set->places);
	vec_free(&set->threads);
	path_tree_free(&set->tree);
	vec_free(&set->stacks);
	vec_free(&set->samples);
	free(set->totals);
	interner_free(&set->names);
	arena_free(&set->arena);
}
