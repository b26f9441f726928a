#include "views/report/histogram.h"

#include "stacks/collector.h"
#include "views/report/trace_text.h"

#define CACHE_LINE 128
#define PREFETCH_DISTANCE ((size_t)4)

/* Values are compared by address, so each of these must exist once. */
static const char no_parent[] = "[other]", not_applicable[] = "N/A";
static const char yes[] = "Y", no[] = "N", in_transaction[] = "T", aborted[] = "A", neither[] = ".";

/* Whether a function's callees are ignored. */
enum leaf_answer {
	LEAF_UNKNOWN,
	LEAF_NO,
	LEAF_YES
};

struct histogram_worker {
	const struct query *query;
	struct collector collector;
	string_list parents; /* by location; NULL until known */
	VEC(u8) leaves;      /* by location: enum leaf_answer */
	struct buffer printed, text;
	u8 padding[CACHE_LINE]; /* keeps the next worker's fields out of this one's cache lines */
};

/* A sample, or one of its branches, on its way into the table. */
struct keyed_sample {
	struct batch *batch;
	const struct sample *sample;
	const char *parent;
	struct sample_fields fields;
	struct branch branch;
	struct frame from, to;
};

static bool names_function(const regex_t *pattern, const struct location *location)
{
	return location->symbol && !regexec(pattern, location->symbol->name, 0, NULL, 0);
}

static const char *frame_as_parent(struct histogram_worker *worker, const struct location *location)
{
	const char **known = vec_slot(&worker->parents, location->id);

	if (!*known)
		*known = names_function(&worker->query->parent, location)
				 ? collector_name(&worker->collector, location->symbol->name)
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

/* Printed at most once for each sample. */
static const char *printed_trace(struct histogram_worker *worker,
				 const struct keyed_sample *subject,
				 const struct trace_format *format)
{
	if (!worker->printed.size) {
		struct kernel_address_symbolizer symbolizer =
			batch_kernel_symbolizer(subject->batch, subject->sample);

		trace_format_print(format, subject->sample->raw, &symbolizer, &worker->printed);
	}
	return buffer_text(&worker->printed);
}

static const char *trace_value(struct histogram_worker *worker, const struct keyed_sample *subject,
			       const struct key *key)
{
	const struct sample *sample = subject->sample;
	const struct trace_format *format =
		profile_trace_format(worker->query->profile, sample->event);
	const struct trace_field *field = key_trace_field(key, sample->event);

	if (!format || (key->type->source == SOURCE_TRACE_FIELD && !field))
		return not_applicable;
	if (!field && !key->is_raw)
		return collector_name(&worker->collector, printed_trace(worker, subject, format));

	worker->text.size = 0;
	if (!field)
		trace_text_raw(format, sample->raw, &worker->text);
	else if (key->is_raw || field->is_string)
		trace_text_field(format, field, sample->raw, NULL, &worker->text);
	else
		trace_text_field(format, field, sample->raw, printed_trace(worker, subject, format),
				 &worker->text);
	return collector_name(&worker->collector, buffer_text(&worker->text));
}

static void read_branch_value(struct histogram_worker *worker, const struct keyed_sample *subject,
			      const struct key *key, union stack_label *value)
{
	const struct branch *branch = &subject->branch;
	const struct frame *end =
		key->type->source == SOURCE_BRANCH_FROM ? &subject->from : &subject->to;

	switch (key->type->source) {
	case SOURCE_MISPREDICTED:
		value->name = branch->mispredicted ? yes : branch->predicted ? no : not_applicable;
		break;
	case SOURCE_IN_TRANSACTION:
		value->name = branch->in_transaction ? in_transaction : neither;
		break;
	case SOURCE_ABORTED:
		value->name = branch->aborted ? aborted : neither;
		break;
	case SOURCE_CYCLES:
		value->number = branch->cycles;
		break;
	default:
		value->number = collector_key(&worker->collector, subject->sample, end, WHOLE_FRAME,
					      key_facets(key));
	}
}

static u64 field_value(const struct keyed_sample *subject, enum key_source source)
{
	const struct sample_fields *fields = &subject->fields;
	bool is_split = subject->sample->event->attr.sample_type & SAMPLE_WEIGHT_STRUCT;

	switch (source) {
	case SOURCE_WEIGHT:
		return is_split ? (u32)fields->weight : fields->weight;
	case SOURCE_SECOND_WEIGHT:
		return is_split ? (u16)(fields->weight >> 32) : 0;
	case SOURCE_THIRD_WEIGHT:
		return is_split ? fields->weight >> 48 : 0;
	case SOURCE_CODE_PAGE_SIZE:
		return fields->code_page_size;
	default:
		return fields->data_page_size;
	}
}

static inline void read_value(struct histogram_worker *worker, const struct keyed_sample *subject,
			      const struct key *key, struct stack_head *head)
{
	const struct sample *sample = subject->sample;
	union stack_label *value = &head->labels[key->slot];
	enum key_source source = key->type->source;

	value->number = 0;
	switch (source) {
	case SOURCE_COMM:
		label_with_comm(head, value, sample);
		break;
	case SOURCE_TASK:
		value->task = sample->task;
		break;
	case SOURCE_PID:
		value->number = (u32)sample->pid;
		break;
	case SOURCE_CPU:
		value->number = sample->cpu;
		break;
	case SOURCE_TIME:
		value->number = sample->time - sample->time % worker->query->options.time_quantum;
		break;
	case SOURCE_IP:
		value->number = sample->ip.address;
		break;
	case SOURCE_PARENT:
		value->name = subject->parent;
		break;
	case SOURCE_TRACE:
	case SOURCE_TRACE_FIELD:
		value->name = trace_value(worker, subject, key);
		break;
	default:
		if (source >= SOURCE_BRANCH_FROM)
			read_branch_value(worker, subject, key, value);
		else
			value->number = field_value(subject, source);
	}
}

static inline void add_subject(struct histogram_worker *worker, const struct keyed_sample *subject,
			       const struct frame *place, u64 period)
{
	const struct query *query = worker->query;
	const struct sample *sample = subject->sample;
	bool has_frames = query->node_facets || (query->options.children && query->row_facets);
	struct stack_head *head = collector_add(&worker->collector, sample, place, sample->frames,
						has_frames ? sample->frame_count : 0, period);

	for (size_t i = 0; i < query->valued.count; i++)
		read_value(worker, subject, query->valued.items[i], head);
}

/* Each branch counts once, whatever the period. Says how many count toward the total. */
static u64 add_branches(struct histogram_worker *worker, struct keyed_sample *subject,
			bool is_hidden)
{
	const struct sample *sample = subject->sample;
	bool needs_symbols = worker->query->options.hide_unresolved;
	u64 count = 0;

	for (u64 i = 0; i < subject->fields.branch_count; i++) {
		subject->branch = sample_branch(&subject->fields, sample->event, i);
		subject->from = batch_locate(subject->batch, sample, subject->branch.from);
		subject->to = batch_locate(subject->batch, sample, subject->branch.to);
		if (needs_symbols &&
		    !(subject->from.location->symbol && subject->to.location->symbol))
			continue;
		if (!is_hidden)
			add_subject(worker, subject, &subject->to, 1);
		count++;
	}
	return count;
}

static inline void add_sample(struct histogram_worker *worker, struct keyed_sample *subject)
{
	const struct query *query = worker->query;
	const struct query_options *options = &query->options;
	const struct sample *sample = subject->sample;
	struct weight weight = { sample->period, 1 };
	bool is_hidden = sample->hidden;

	if (options->hide_unresolved && !sample->ip.location->symbol)
		return;
	if (query->has_parent && !is_hidden) {
		subject->parent = find_parent(worker, sample);
		is_hidden = options->needs_parent && subject->parent == no_parent;
	}
	if (is_hidden && options->relative)
		return;
	if (query->decodes_fields)
		sample_all_fields(sample, query->profile->recording, &subject->fields);

	worker->printed.size = 0;
	if (options->branches)
		weight.period = add_branches(worker, subject, is_hidden);
	else if (!is_hidden)
		add_subject(worker, subject, &sample->ip, sample->period);
	weight_add(vec_slot(&worker->collector.sums.totals, sample->event->index), weight);
}

/* Sampled addresses are more varied than callers, and seldom still in the processor's cache. */
static ALWAYS_INLINE void prefetch_ahead(const struct histogram_worker *worker,
					 const struct sample *sample)
{
	const struct sample *soon = sample + PREFETCH_DISTANCE, *later = soon + PREFETCH_DISTANCE;
	u32 id = soon->ip.location->id;

	__builtin_prefetch(later->ip.location);
	if (id < worker->collector.by_location.count)
		__builtin_prefetch(&worker->collector.by_location.items[id]);
}

static struct error *add_batch(void *context, struct batch *batch)
{
	struct histogram *histogram = context;
	struct histogram_worker *worker = &histogram->workers[batch->worker];
	struct keyed_sample subject = { .batch = batch };
	struct sample shortened;

	for (size_t i = 0; i < batch->count; i++) {
		subject.sample = &batch->samples[i];
		if (i + 2 * PREFETCH_DISTANCE < batch->count)
			prefetch_ahead(worker, subject.sample);
		if (unlikely(histogram->query->ignores_callees)) {
			shortened = without_callees(worker, subject.sample);
			subject.sample = &shortened;
		}
		add_sample(worker, &subject);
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

static enum label_kind label_kind_of(const struct key *key)
{
	enum cell_kind kind = key->type->kind;

	if (key->type->source == SOURCE_COMM)
		return LABEL_COMM;
	if (kind == VALUE_NAME || kind == VALUE_TRACE || kind == VALUE_TRACE_FIELD)
		return LABEL_NAME;
	return kind == VALUE_TASK ? LABEL_TASK : key_facets(key) ? LABEL_FRAME_KEY : LABEL_NUMBER;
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
		vec_push(&histogram->stacks.label_kinds, label_kind_of(*key));
	histogram->workers = xcalloc(jobs, sizeof(*histogram->workers));
	for (unsigned i = 0; i < jobs; i++)
		histogram->workers[i] =
			(struct histogram_worker){ query, { &histogram->stacks, shape } };
	return histogram;
}

const struct stack_table *histogram_gather(struct histogram *histogram)
{
	for (unsigned i = 0; i < histogram->query->profile->options.jobs; i++)
		collector_gather(&histogram->workers[i].collector);
	return &histogram->stacks;
}

void histogram_free(struct histogram *histogram)
{
	for (unsigned i = 0; i < histogram->query->profile->options.jobs; i++) {
		struct histogram_worker *worker = &histogram->workers[i];

		collector_free(&worker->collector);
		vec_free(&worker->parents);
		vec_free(&worker->leaves);
		buffer_free(&worker->printed);
		buffer_free(&worker->text);
	}
	free(histogram->workers);
	stack_table_free(&histogram->stacks);
	free(histogram);
}
