#include "views/report/histogram.h"

#include "views/report/branch_history.h"

#define PREFETCH_DISTANCE ((size_t)4)

/* Parents are compared by address. */
static const char no_parent[] = "[other]";

/* Whether a function's callees are ignored. */
enum leaf_answer {
	LEAF_UNKNOWN,
	LEAF_NO,
	LEAF_YES
};

struct histogram_worker {
	const struct query *query;
	struct keyed_sample subject;
	string_list parents; /* by location; NULL until known */
	VEC(u8) leaves;      /* by location: enum leaf_answer */
	history_frames history;
	u8 padding[2 * CACHE_LINE]; /* keeps the next worker out of this one's cache lines */
};

static bool names_function(const regex_t *pattern, const struct location *location)
{
	return location->symbol && !regexec(pattern, location->symbol->name, 0, NULL, 0);
}

static const char *frame_as_parent(struct histogram_worker *worker, const struct location *location)
{
	const char **known = vec_slot(&worker->parents, location->id);

	if (!*known)
		*known =
			names_function(&worker->query->parent, location)
				? collector_name(&worker->subject.collector, location->symbol->name)
				: no_parent;
	return *known;
}

/* The first function that matches, in the order of the call graph. */
static const char *find_parent(struct histogram_worker *worker, const struct sample *sample)
{
	bool backwards = worker->query->options.graph.order == GRAPH_CALLER_FIRST;
	const char *parent = no_parent;
	u32 count = sample->frame_count;

	for (u32 i = 0; i < count && parent == no_parent; i++)
		parent = frame_as_parent(worker,
					 sample->frames[backwards ? count - 1 - i : i].location);
	return parent;
}

static bool counts_as_leaf(struct histogram_worker *worker, const struct location *location)
{
	const regex_t *pattern = &worker->query->leaf;
	u8 *state = vec_slot(&worker->leaves, location->id);

	if (*state == LEAF_UNKNOWN)
		*state = names_function(pattern, location) ? LEAF_YES : LEAF_NO;
	return *state == LEAF_YES;
}

/* As if it had fallen in the outermost function whose callees are ignored. */
static struct sample without_callees(struct histogram_worker *worker, const struct sample *sample)
{
	struct sample shortened = *sample;

	for (u32 i = sample->frame_count; i--;) {
		if (counts_as_leaf(worker, sample->frames[i].location)) {
			shortened.ip = sample->frames[i];
			shortened.frames += i;
			shortened.frame_count -= i;
			break;
		}
	}
	return shortened;
}

static struct sample with_history(struct histogram_worker *worker, const struct sample *sample)
{
	struct keyed_sample *subject = &worker->subject;
	struct sample extended = *sample;

	sample_all_fields(sample, subject->profile->recording, &subject->fields);
	branch_history_of(subject->batch, sample, &subject->fields, &worker->history);
	extended.frames = worker->history.items;
	extended.frame_count = (u32)MIN(worker->history.count, worker->query->options.max_stack);
	return extended;
}

static inline void add_subject(const struct query *query, struct keyed_sample *subject,
			       const struct frame *place, u64 period)
{
	const struct sample *sample = subject->sample;
	bool has_frames = query->node_facets || (query->options.children && query->row_facets);

	subject->head = collector_add(&subject->collector, sample, place, sample->frames,
				      has_frames ? sample->frame_count : 0, period);

	union stack_label *value = subject->head->labels;

	vec_for_each(key, &query->valued) {
		subject->key = *key;
		value->number = 0;
		(*key)->type->read(subject, value++);
	}
}

/* Each branch counts once, whatever the period. Says how many count toward the total. */
static u64 add_branches(const struct query *query, struct keyed_sample *subject, bool is_hidden)
{
	const struct sample *sample = subject->sample;
	bool needs_symbols = query->options.hide_unresolved;
	u64 count = 0;

	for (u64 i = 0; i < subject->fields.branch_count; i++) {
		subject->branch = sample_branch(&subject->fields, sample->event, i);
		subject->from = batch_locate(subject->batch, sample, subject->branch.from);
		subject->to = batch_locate(subject->batch, sample, subject->branch.to);
		if (needs_symbols &&
		    !(subject->from.location->symbol && subject->to.location->symbol))
			continue;
		if (!is_hidden)
			add_subject(query, subject, &subject->to, 1);
		count++;
	}
	return count;
}

/* The remainder goes to some samples and not to others, so that short periods still add up. */
static u64 latency_of(const struct sample *sample)
{
	u64 threads = MAX(sample->parallelism, 1);

	return sample->period / threads +
	       (hash_u64(sample->time) % threads < sample->period % threads);
}

static inline void add_sample(struct histogram_worker *worker, const struct sample *sample)
{
	struct keyed_sample *subject = &worker->subject;
	const struct query *query = worker->query;
	const struct query_options *options = &query->options;
	struct weight weight = { sample->period, sample_count(sample) };
	bool is_hidden = sample->hidden;

	if (options->hide_unresolved && !sample->ip.location->symbol)
		return;
	if (query->has_parent && !is_hidden) {
		subject->parent = find_parent(worker, sample);
		is_hidden = options->needs_parent && subject->parent == no_parent;
	}
	if (unlikely(query->needs_parallelism)) {
		is_hidden |= query->parallelism.count &&
			     !id_set_has(&query->parallelism, sample->parallelism);
		weight.period = options->by_latency ? latency_of(sample) : sample->period;
	}
	if (is_hidden && options->relative)
		return;
	if (query->decodes_fields)
		sample_all_fields(sample, query->profile->recording, &subject->fields);
	if (unlikely(options->by_weight))
		weight.period = MAX(subject->fields.weight, 1);

	subject->sample = sample;
	subject->printed_trace.size = 0;
	if (options->branches)
		weight.period = add_branches(query, subject, is_hidden);
	else if (!is_hidden)
		add_subject(query, subject, &sample->ip, weight.period);
	weight_add(vec_slot(&subject->collector.sums.totals, sample->event->index), weight);
}

/* Sampled addresses are more varied than callers, and seldom still in the processor's cache. */
static ALWAYS_INLINE void prefetch_ahead(const struct collector *collector,
					 const struct sample *sample)
{
	const struct sample *soon = sample + PREFETCH_DISTANCE, *later = soon + PREFETCH_DISTANCE;
	u32 id = soon->ip.location->id;

	__builtin_prefetch(later->ip.location);
	if (id < collector->by_location.count)
		__builtin_prefetch(&collector->by_location.items[id]);
}

static struct error *add_batch(void *context, struct batch *batch)
{
	struct histogram *histogram = context;
	struct histogram_worker *worker = &histogram->workers[batch->worker];
	struct sample changed;

	worker->subject.batch = batch;
	for (size_t i = 0; i < batch->count; i++) {
		const struct sample *sample = &batch->samples[i];

		if (i + 2 * PREFETCH_DISTANCE < batch->count)
			prefetch_ahead(&worker->subject.collector, sample);
		if (unlikely(histogram->query->options.branch_history)) {
			changed = with_history(worker, sample);
			sample = &changed;
		}
		if (unlikely(histogram->query->ignores_callees)) {
			changed = without_callees(worker, sample);
			sample = &changed;
		}
		add_sample(worker, sample);
	}
	return NULL;
}

struct pass histogram_pass(struct histogram *histogram)
{
	return (struct pass){ .needs = query_needs(histogram->query),
			      .max_stack = histogram->query->options.max_stack,
			      .work = add_batch,
			      .context = histogram };
}

struct histogram *histogram_new(const struct query *query)
{
	const struct query_options *options = &query->options;
	struct histogram *histogram = NEW(struct histogram);
	unsigned jobs = query->profile->options.jobs;
	struct stack_shape shape = {
		.row_facets = query->row_facets,
		.node_facets = query->node_facets,
		.path_facets = (options->full_dso_paths ? FACET_FULL_DSO_PATH : 0) |
			       (options->full_source_paths ? FACET_FULL_SOURCE_PATH : 0),
		.expands_inlines = query_needs(query) & NEED_INLINES,
		.hide_unresolved = options->hide_unresolved,
		.callers_first = options->graph.order == GRAPH_CALLER_FIRST,
		.callers_have_rows = options->children,
		.row_filter = query->filters_callers ? query->profile->filter : NULL,
	};

	histogram->query = query;
	vec_for_each(key, &query->valued)
		vec_push(&histogram->stacks.label_kinds,
			 key_facets(*key) ? LABEL_FRAME_KEY : (*key)->type->format->label);
	histogram->workers = xcalloc(jobs, sizeof(*histogram->workers));
	for (unsigned i = 0; i < jobs; i++)
		histogram->workers[i] = (struct histogram_worker){ query,
								   { query->profile,
								     options->time_quantum,
								     { &histogram->stacks, shape,
								       .allows_twins = true },
								     .sockets = query->sockets } };
	return histogram;
}

const struct stack_table *histogram_gather(struct histogram *histogram)
{
	for (unsigned i = 0; i < histogram->query->profile->options.jobs; i++)
		collector_gather(&histogram->workers[i].subject.collector);
	return &histogram->stacks;
}

void histogram_free(struct histogram *histogram)
{
	array_for_each(worker, histogram->workers, histogram->query->profile->options.jobs) {
		collector_free(&worker->subject.collector);
		vec_free(&worker->parents);
		vec_free(&worker->leaves);
		vec_free(&worker->history);
		variables_free(&worker->subject.variables);
		buffer_free(&worker->subject.printed_trace);
		buffer_free(&worker->subject.scratch);
	}
	free(histogram->workers);
	stack_table_free(&histogram->stacks);
	free(histogram);
}
