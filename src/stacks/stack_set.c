#include "stacks/stack_set.h"

#include <ctype.h>

#include "base/sort.h"
#include "stacks/collector.h"

/* The labels of each stack. */
enum {
	THREAD_COMM,
	THREAD_IDS, /* the pid, then the tid in the lower half */
};

struct set_worker {
	struct collector collector;
	frame_list frames;
	VEC(struct timed_sample) samples; /* their stacks are in the collector's `stack_ids` */
	u64 first_time, last_time;
	u8 padding[128]; /* keeps the next worker's fields out of this one's cache lines */
};

struct set_reader {
	const struct stack_set_options *options;
	struct set_worker *workers;
	const struct filter *filter;
};

static void add_sample(struct set_worker *worker, const struct sample *sample)
{
	struct collector *collector = &worker->collector;
	struct stack_head *head =
		collector_add(collector, sample, &sample->ip, worker->frames.items,
			      worker->frames.count, sample->period);

	label_with_comm(head, &head->labels[THREAD_COMM], sample);
	head->labels[THREAD_IDS].number = (u64)(u32)sample->pid << 32 | (u32)sample->tid;
	weight_add(vec_slot(&collector->sums.totals, head->event),
		   (struct weight){ sample->period, sample_count(sample) });
	worker->first_time = MIN(worker->first_time, sample->time);
	worker->last_time = MAX(worker->last_time, sample->time);
	if (collector->lists_stack_ids)
		vec_push(&worker->samples,
			 (struct timed_sample){ sample->time, sample->period,
						.count = (u32)sample_count(sample) });
}

static struct error *add_batch(void *context, struct batch *batch)
{
	const struct set_reader *reader = context;
	const struct stack_set_options *options = reader->options;
	struct set_worker *worker = &reader->workers[batch->worker];

	array_for_each(sample, batch->samples, batch->count) {
		if (options->event && sample->event != options->event)
			continue;
		if (sample_kept_frames(sample, &options->calls, &worker->frames))
			add_sample(worker, sample);
		else
			filter_tally(reader->filter, sample->event, FILTER_UNRESOLVED,
				     sample->period);
	}
	if (options->observe)
		options->observe(options->context, batch);
	return NULL;
}

static void gather_and_free(struct stack_set *set, struct set_worker *worker)
{
	collector_gather(&worker->collector);
	set->first_time = MIN(set->first_time, worker->first_time);
	set->last_time = MAX(set->last_time, worker->last_time);
	for (size_t i = 0; i < worker->samples.count; i++) {
		worker->samples.items[i].stack = worker->collector.stack_ids.items[i];
		vec_push(&set->samples, worker->samples.items[i]);
	}
	collector_free(&worker->collector);
	vec_free(&worker->frames);
	vec_free(&worker->samples);
}

static struct error *fill_table(struct stack_set *set)
{
	const struct stack_set_options *options = &set->options;
	const unsigned line_facets = FACET_LINE | FACET_FULL_SOURCE_PATH;
	struct stack_shape shape = {
		.node_facets = FACET_NAME |
			       (options->by_address ? FACET_LOCATION | line_facets : 0) |
			       (options->calls.lines ? line_facets : 0) |
			       (options->splits_namesakes ? FACET_SYMBOL : 0),
		.expands_inlines = true,
		.callers_first = true
	};
	unsigned jobs = set->profile->options.jobs;
	AUTO_FREE struct set_worker *workers = xcalloc(jobs, sizeof(*workers));
	struct pass pass = calls_pass(&options->calls, options->by_address);

	set->table.borrowed_dsos = &set->profile->dsos;
	for (unsigned i = 0; i < jobs; i++)
		workers[i] = (struct set_worker){ { &set->table, shape,
						    .lists_stack_ids = options->keeps_samples },
						  .first_time = UINT64_MAX };
	pass.work = add_batch;
	pass.context = &(struct set_reader){ options, workers, set->profile->filter };
	filter_start_tally(set->profile->filter, set->profile->recording->events.count);

	struct error *error = profile_run(set->profile, &pass);

	for (unsigned i = 0; i < jobs; i++)
		gather_and_free(set, &workers[i]);
	return error;
}

static u32 add_folded_frame(struct stack_table *table, struct bytes name)
{
	AUTO_FREE char *function = xstrndup((const char *)name.data, name.size);
	struct frame_key key;

	memset(&key, 0, sizeof(key)); /* its padding is hashed too */
	key.function = function;
	key.mode = CPU_MODE_USER;

	u32 id = stack_table_add_key(table, &key);

	return stack_table_add_frame(table, (u32[]){ id, NO_FRAME_KEY }, 1);
}

/* All stacks are of the first event, and of one thread without a name. */
static void fill_table_from_folded(struct stack_set *set)
{
	const struct folded_stacks *folded = set->options.folded;
	const size_t deepest = MIN(MAX(set->options.calls.max_stack, 1), LARGEST_MAX_STACK);
	struct stack_table *table = &set->table;
	AUTO_FREE struct stack_head *head = xcalloc(1, stack_size(table, deepest));
	AUTO_FREE u32 *inner_first = xcalloc(deepest, sizeof(u32));

	head->labels[THREAD_COMM].name = "";
	vec_for_each(line, &folded->lines) {
		const struct weight weight = { line->count, MAX(line->count / folded->unit, 1) };
		struct bytes rest = line->stack, name;
		size_t depth = 0;
		u32 id;

		while (depth < deepest && folded_stack_pop(&rest, &name))
			inner_first[depth++] = add_folded_frame(table, name);
		for (size_t i = 0; i < depth; i++)
			stack_frames(table, head)[i] = inner_first[depth - 1 - i];
		stack_sums_add(&table->sums,
			       &(struct bytes){ (const u8 *)head, stack_size(table, depth) },
			       &weight, 1, &id);
		weight_add(vec_slot(&table->sums.totals, 0), weight);
	}
}

int named_function_compare(const void *left, const void *right)
{
	const struct named_function *a = left, *b = right;
	int order = strcmp(a->name, b->name) ?: strcmp(a->dso, b->dso);

	order = order ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->is_inlined, b->is_inlined);
	return order ?: compare_names(a->file, b->file);
}

static int compare_dsos(const struct dso *a, const struct dso *b)
{
	return a == b || !a || !b ? COMPARE(!a, !b) : dso_compare(a, b);
}

static int compare_places(const void *left, const void *right)
{
	const struct code_address *a = left, *b = right;

	return compare_dsos(a->key->located_in, b->key->located_in) ?: COMPARE(a->offset, b->offset)
		       ?: COMPARE(a->functions[a->calls.count - 1], b->functions[b->calls.count - 1])
		       ?: COMPARE(a->key->is_return, b->key->is_return);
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

	return COMPARE(a->stack, b->stack) ?: COMPARE(a->period, b->period) ?: COMPARE(a->count, b->count);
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

static u32 find_function(struct stack_set *set, struct interner *known, id_list *mangled,
			 u32 key_id)
{
	const struct frame_key *key = stack_table_key(&set->table, key_id);
	struct named_function function;

	memset(&function, 0, sizeof(function)); /* its padding is hashed too */
	function.name = key->function;
	function.dso = key->dso ?: "";
	function.kind = key->mode == CPU_MODE_KERNEL ? CALL_KERNEL
			: key->dso_kind == DSO_JIT   ? CALL_GENERATED
						     : CALL_USER;
	function.is_inlined = key->is_inlined;
	function.has_symbol = key->function && !key->is_inlined;
	function.start = key->start;
	if (set->options.calls.lines && key->line) {
		function.file = key->file;
		function.line = key->line;
	}

	u32 id = interner_add(known, &function, sizeof(function));

	if (id == set->functions.count) {
		AUTO_FREE char *stand_in = key->function ? NULL : unnamed_code_name(key->dso);

		function.name = key->function ?: stack_table_add_name(&set->table, stand_in);
		vec_push(&set->functions, function);
		if (key->is_mangled)
			vec_push(mangled, id);
	}
	return id;
}

static void add_lines_to_names(struct stack_set *set)
{
	vec_for_each(function, &set->functions) {
		function->bare_name = function->name;
		if (!function->file)
			continue;

		AUTO_FREE char *name =
			name_with_line(function->name, function->file, function->line);

		function->name = stack_table_add_name(&set->table, name);
	}
}

/* Makes a place of each frame of the table, and lists the functions in them. */
static void list_places(struct stack_set *set)
{
	CLEANUP(interner_free) struct interner known = { 0 };
	AUTO_FREE id_list mangled = { 0 };

	for (u32 id = 0; id < set->table.frames.keys.count; id++) {
		struct table_frame calls = stack_table_frame(&set->table, id);
		const struct frame_key *key = stack_table_key(&set->table, calls.nodes[0]);
		u32 *functions = arena_alloc(&set->table.arena, calls.count * sizeof(*functions));

		for (u32 i = 0; i < calls.count; i++)
			functions[i] = find_function(set, &known, &mangled, calls.nodes[i]);
		vec_push(&set->places,
			 (struct code_address){ key, key->offset - (key->is_return && key->offset),
						calls, functions });
	}
	if (set->options.splits_namesakes)
		tell_namesakes_apart(&set->functions, &mangled,
				     set->profile->options.symbols.parameter_lists, &set->table);
	add_lines_to_names(set);

	AUTO_FREE u32 *numbers = vec_sort_and_renumber(&set->functions, named_function_compare);

	vec_for_each(place, &set->places)
		for (u32 i = 0; i < place->calls.count; i++)
			place->functions[i] = numbers[place->functions[i]];
}

static void add_path_of_functions(struct stack_set *set, struct table_stack stack)
{
	const struct code_address *places = set->places.items;
	size_t length = 0;

	for (size_t i = 0; i < stack.frame_count; i++)
		length += places[stack.frames[i]].calls.count;

	u32 *steps = path_tree_add(&set->tree, length);

	for (size_t i = 0; i < stack.frame_count; i++)
		for (u32 call = 0; call < places[stack.frames[i]].calls.count; call++)
			*steps++ = places[stack.frames[i]].functions[call];
}

/* Gives the number of each stack's path. */
static u32 *list_paths(struct stack_set *set)
{
	AUTO_FREE u32 *places = set->options.by_address
					? vec_sort_and_renumber(&set->places, compare_places)
					: NULL;

	for (size_t id = 0; id < stack_table_count(&set->table); id++) {
		struct table_stack stack = stack_table_stack(&set->table, id);

		if (!places) {
			add_path_of_functions(set, stack);
			continue;
		}

		u32 *steps = path_tree_add(&set->tree, stack.frame_count);

		for (size_t i = 0; i < stack.frame_count; i++)
			steps[i] = places[stack.frames[i]];
	}
	return path_tree_sort(&set->tree);
}

static void list_stacks(struct stack_set *set, const u32 *paths)
{
	CLEANUP(interner_free) struct interner known = { 0 };
	size_t count = stack_table_count(&set->table);

	for (size_t id = 0; id < count; id++) {
		const struct stack_head *head = stack_table_stack(&set->table, id).head;
		u64 ids = head->labels[THREAD_IDS].number;
		struct named_thread thread = { (s32)(ids >> 32), (s32)ids,
					       stack_comm(head, head->labels[THREAD_COMM]) };
		u32 number = interner_add(&known, &thread, sizeof(thread));

		*vec_slot(&set->threads, number) = thread;
		vec_push(&set->stacks, (struct weighted_stack){ head->event, number, paths[id] });
	}

	AUTO_FREE u32 *threads = vec_sort_and_renumber(&set->threads, compare_threads);

	vec_for_each(stack, &set->stacks)
		stack->thread = threads[stack->thread];

	AUTO_FREE u32 *stacks = vec_sort_and_renumber(&set->stacks, compare_stacks);

	for (size_t id = 0; id < count; id++)
		weight_add(&set->stacks.items[stacks[id]].weight,
			   set->table.sums.weights.items[id]);
	sort_samples(set, stacks);
}

struct error *stack_set_read(struct stack_set *set, struct profile *profile,
			     const struct stack_set_options *options)
{
	*set = (struct stack_set){ profile, *options, .first_time = UINT64_MAX };
	*vec_slot(&set->table.label_kinds, THREAD_COMM) = LABEL_COMM;
	*vec_slot(&set->table.label_kinds, THREAD_IDS) = LABEL_NUMBER;
	if (options->folded)
		fill_table_from_folded(set);
	else
		TRY(fill_table(set));
	set->first_time = MIN(set->first_time, set->last_time);
	set->totals = xcalloc(profile->recording->events.count, sizeof(*set->totals));
	for (size_t event = 0; event < profile->recording->events.count; event++)
		set->totals[event] = stack_table_total(&set->table, event);
	list_places(set);

	AUTO_FREE u32 *paths = list_paths(set);

	list_stacks(set, paths);
	stack_sums_free(&set->table.sums);
	return NULL;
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

	if (!succeeded(wall_clock_of(set->profile->recording, true, &clock)))
		return 0;
	return wall_clock_unix_ns(&clock, set->first_time);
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
	stack_table_free(&set->table);
}

size_t length_without_clone(const char *name)
{
	static const char *const marks[] = { ".isra.",     ".constprop.", ".part.",  ".cold",
					     ".lto_priv.", ".llvm.",      " [clone " };
	size_t length = strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		const char *mark = strstr(name, marks[i]);

		if (mark && !isalpha((u8)mark[strlen(marks[i])]))
			length = MIN(length, (size_t)(mark - name));
	}
	return length;
}
