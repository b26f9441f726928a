#include "analysis/tally.h"

#include "analysis/trace_text.h"

#define CACHE_LINE 128
#define PREFETCH_DISTANCE ((size_t)4)
#define KERNEL_ADDRESSES UINT64_C(0xffff000000000000)

/* Values are compared by address, so each of these must exist once. */
static const char no_parent[] = "[other]", not_applicable[] = "N/A";
static const char yes[] = "Y", no[] = "N", in_transaction[] = "T", aborted[] = "A", neither[] = ".";

/* What a worker has found out about one location. Each id is 0 until needed, then one too high. */
struct known_frame {
	u32 site, expansion;
};

/* Whether a function's callees are ignored. */
enum leaf_answer {
	LEAF_UNKNOWN,
	LEAF_NO,
	LEAF_YES
};

struct tally_worker {
	struct tally *tally;
	struct site_cache sites;
	struct buckets buckets;
	bool expands_inlines;

	VEC(struct known_frame) by_location;
	struct interner unmapped; /* address and mode */
	VEC(struct known_frame) by_unmapped;
	string_list parents; /* by location; NULL until known */
	VEC(u8) leaves;      /* by location: enum leaf_answer */

	struct waiting_keys waiting;
	struct buffer printed, text;
	VEC(u32) calls;
	u8 padding[CACHE_LINE]; /* keeps the next worker's fields out of this one's cache lines */
};

/* A sample, or one of its branches, on its way into a bucket. */
struct subject {
	struct batch *batch;
	const struct sample *sample;
	const char *parent;
	struct sample_fields fields;
	struct branch branch;
	struct frame from, to;
};

/* Only the sampled address comes with its mode. */
static enum cpu_mode unmapped_mode(const struct sample *sample, u64 address)
{
	if (address == sample->ip.address)
		return sample->mode;
	return address >= KERNEL_ADDRESSES ? CPU_MODE_KERNEL : CPU_MODE_USER;
}

static struct known_frame *find_unmapped(struct tally_worker *worker, const struct sample *sample,
					 u64 address)
{
	u64 key[] = { address, unmapped_mode(sample, address) };

	return vec_slot(&worker->by_unmapped, interner_add(&worker->unmapped, key, sizeof(key)));
}

static inline struct known_frame *find_frame(struct tally_worker *worker,
					     const struct sample *sample, const struct frame *frame)
{
	if (unlikely(!frame->location->module))
		return find_unmapped(worker, sample, frame->address);
	return vec_slot(&worker->by_location, frame->location->id);
}

static u32 find_site(struct tally_worker *worker, const struct sample *sample,
		     const struct frame *frame, u32 depth, unsigned facets)
{
	return site_of_frame(&worker->sites, frame, depth, facets,
			     unmapped_mode(sample, frame->address));
}

static inline u32 own_site(struct tally_worker *worker, const struct sample *sample,
			   const struct frame *frame)
{
	struct known_frame *known = find_frame(worker, sample, frame);

	if (unlikely(!known->site))
		known->site = 1 + find_site(worker, sample, frame, WHOLE_FRAME,
					    worker->tally->query->row_facets);
	return known->site - 1;
}

static u32 count_calls(const struct tally_worker *worker, const struct location *location)
{
	if (worker->tally->query->options.hide_unresolved && !location->symbol)
		return 0;
	return worker->expands_inlines ? MAX(location->source_count, 1) : 1;
}

static u32 expand(struct tally_worker *worker, const struct sample *sample,
		  const struct frame *frame)
{
	struct tally *tally = worker->tally;
	const struct query *query = tally->query;
	u32 count = count_calls(worker, frame->location);
	bool has_rows =
		query->options.children &&
		(!query->filters_callers || filter_shows_frame(query->profile->filter, frame));

	vec_reserve(&worker->calls, 2 * (size_t)count + 1);

	u32 *nodes = worker->calls.items, *rows = nodes + count;

	for (u32 depth = 0; depth < count; depth++) {
		u32 at = query->options.graph.order == GRAPH_CALLER_FIRST ? count - 1 - depth
									  : depth;

		nodes[at] = find_site(worker, sample, frame, depth, query->node_facets);
		rows[at] = has_rows ? find_site(worker, sample, frame, depth, query->row_facets)
				    : NO_SITE;
	}
	pthread_mutex_lock(&tally->sites.lock);

	u32 id = interner_add(&tally->expansions, nodes, 2 * sizeof(*nodes) * count);

	pthread_mutex_unlock(&tally->sites.lock);
	return id;
}

static u32 find_expansion(struct tally_worker *worker, const struct sample *sample,
			  const struct frame *frame)
{
	struct known_frame *known = find_frame(worker, sample, frame);

	if (!known->expansion)
		known->expansion = 1 + expand(worker, sample, frame);
	return known->expansion - 1;
}

static inline void add_frames(struct tally_worker *worker, const struct sample *sample, u32 *ids)
{
	bool backwards = worker->tally->query->options.graph.order == GRAPH_CALLER_FIRST;
	const struct frame *frame = sample->frames;
	ptrdiff_t step = backwards ? -1 : 1;

	if (!sample->frame_count)
		return;
	ids += backwards ? sample->frame_count - 1 : 0;
	for (const struct frame *end = frame + sample->frame_count; frame < end;
	     frame++, ids += step) {
		u32 id = frame->location->id;

		/* The location of unmapped addresses never gets an expansion of its own. */
		if (likely(id < worker->by_location.count &&
			   worker->by_location.items[id].expansion))
			*ids = worker->by_location.items[id].expansion - 1;
		else
			*ids = find_expansion(worker, sample, frame);
	}
}

static bool names_function(const regex_t *pattern, const struct location *location)
{
	return location->symbol && !regexec(pattern, location->symbol->name, 0, NULL, 0);
}

static const char *frame_as_parent(struct tally_worker *worker, const struct location *location)
{
	const char **known = vec_slot(&worker->parents, location->id);

	if (!*known)
		*known = names_function(&worker->tally->query->parent, location)
				 ? site_cache_name(&worker->sites, location->symbol->name)
				 : no_parent;
	return *known;
}

/* The first function that matches, in the order of the call graph. */
static const char *find_parent(struct tally_worker *worker, const struct sample *sample)
{
	bool backwards = worker->tally->query->options.graph.order == GRAPH_CALLER_FIRST;
	const char *parent = no_parent;
	u32 count = sample->frame_count;

	for (u32 i = 0; i < count && parent == no_parent; i++)
		parent = frame_as_parent(worker,
					 sample->frames[backwards ? count - 1 - i : i].location);
	return parent;
}

static bool counts_as_leaf(struct tally_worker *worker, const struct location *location)
{
	const regex_t *pattern = &worker->tally->query->leaf;
	u8 *state = vec_slot(&worker->leaves, location->id);

	if (*state == LEAF_UNKNOWN)
		*state = names_function(pattern, location) ? LEAF_YES : LEAF_NO;
	return *state == LEAF_YES;
}

/* As if it had fallen in the outermost function whose callees are ignored. */
static struct sample without_callees(struct tally_worker *worker, const struct sample *sample)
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
static const char *printed_trace(struct tally_worker *worker, const struct subject *subject,
				 const struct trace_format *format)
{
	if (!worker->printed.size) {
		struct kernel_address_namer namer =
			batch_kernel_namer(subject->batch, subject->sample);

		trace_format_print(format, subject->sample->raw, &namer, &worker->printed);
	}
	return buffer_text(&worker->printed);
}

static const char *trace_value(struct tally_worker *worker, const struct subject *subject,
			       const struct key *key)
{
	const struct sample *sample = subject->sample;
	const struct trace_format *format =
		profile_trace_format(worker->tally->query->profile, sample->event);
	const struct trace_field *field = key_trace_field(key, sample->event);

	if (!format || (key->type->source == SOURCE_TRACE_FIELD && !field))
		return not_applicable;
	if (!field && !key->is_raw)
		return site_cache_name(&worker->sites, printed_trace(worker, subject, format));

	worker->text.size = 0;
	if (!field)
		trace_text_raw(format, sample->raw, &worker->text);
	else if (key->is_raw || field->is_string)
		trace_text_field(format, field, sample->raw, NULL, &worker->text);
	else
		trace_text_field(format, field, sample->raw, printed_trace(worker, subject, format),
				 &worker->text);
	return site_cache_name(&worker->sites, buffer_text(&worker->text));
}

static void read_branch_value(struct tally_worker *worker, const struct subject *subject,
			      const struct key *key, union key_value *value)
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
		value->number =
			find_site(worker, subject->sample, end, WHOLE_FRAME, key_facets(key));
	}
}

static u64 field_value(const struct subject *subject, enum key_source source)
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

static inline void read_value(struct tally_worker *worker, const struct subject *subject,
			      const struct key *key, struct bucket_key *bucket)
{
	const struct sample *sample = subject->sample;
	union key_value *value = &bucket->values[key->slot];
	enum key_source source = key->type->source;

	value->number = 0;
	switch (source) {
	case SOURCE_COMM:
		bucket->lacks_comm = !sample->comm_is_known;
		if (sample->comm_is_known)
			value->name = sample->comm;
		else
			value->task = sample->task;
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
		value->number =
			sample->time - sample->time % worker->tally->query->options.time_quantum;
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

static size_t key_size(const struct query *query)
{
	return sizeof(struct bucket_key) + query->valued.count * sizeof(union key_value);
}

static inline void add_subject(struct tally_worker *worker, const struct subject *subject,
			       const struct frame *place, u64 period)
{
	const struct query *query = worker->tally->query;
	const struct sample *sample = subject->sample;
	bool has_frames = query->node_facets || (query->options.children && query->row_facets);
	size_t size = key_size(query) + (has_frames ? sample->frame_count * sizeof(u32) : 0);
	struct bucket_key *key = waiting_key_room(&worker->waiting, size);

	*key = (struct bucket_key){ .event = (u16)sample->event->index,
				    .mode = sample->mode,
				    .site = own_site(worker, sample, place) };
	for (size_t i = 0; i < query->valued.count; i++)
		read_value(worker, subject, query->valued.items[i], key);
	if (has_frames)
		add_frames(worker, sample, (void *)&key->values[query->valued.count]);
	buckets_add_later(&worker->buckets, &worker->waiting, size, (struct weight){ period, 1 });
}

/* Each branch counts once, whatever the period. Says how many count toward the total. */
static u64 add_branches(struct tally_worker *worker, struct subject *subject, bool is_hidden)
{
	const struct sample *sample = subject->sample;
	bool needs_symbols = worker->tally->query->options.hide_unresolved;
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

static inline void add_sample(struct tally_worker *worker, struct subject *subject)
{
	const struct query *query = worker->tally->query;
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
	weight_add(vec_slot(&worker->buckets.totals, sample->event->index), weight);
}

/* Sampled addresses are more varied than callers, and seldom still in the processor's cache. */
static ALWAYS_INLINE void prefetch_ahead(const struct tally_worker *worker,
					 const struct sample *sample)
{
	const struct sample *soon = sample + PREFETCH_DISTANCE, *later = soon + PREFETCH_DISTANCE;
	u32 id = soon->ip.location->id;

	__builtin_prefetch(later->ip.location);
	if (id < worker->by_location.count)
		__builtin_prefetch(&worker->by_location.items[id]);
}

static struct error *add_batch(void *context, struct batch *batch)
{
	struct tally *tally = context;
	struct tally_worker *worker = &tally->workers[batch->worker];
	struct subject subject = { .batch = batch };
	struct sample shortened;

	for (size_t i = 0; i < batch->count; i++) {
		subject.sample = &batch->samples[i];
		if (i + 2 * PREFETCH_DISTANCE < batch->count)
			prefetch_ahead(worker, subject.sample);
		if (unlikely(tally->query->ignores_callees)) {
			shortened = without_callees(worker, subject.sample);
			subject.sample = &shortened;
		}
		add_sample(worker, &subject);
	}
	buckets_add_waiting(&worker->buckets, &worker->waiting);
	return NULL;
}

struct pass tally_pass(struct tally *tally)
{
	return (struct pass){ .needs = query_needs(tally->query),
			      .max_stack = tally->query->options.max_stack,
			      .work = add_batch,
			      .context = tally };
}

struct tally *tally_new(const struct query *query)
{
	struct tally *tally = NEW(struct tally);
	unsigned jobs = query->profile->options.jobs;

	tally->query = query;
	tally->sites.full_module_paths = query->options.full_module_paths;
	tally->sites.full_source_paths = query->options.full_source_paths;
	tally->workers = xcalloc(jobs, sizeof(*tally->workers));
	for (unsigned i = 0; i < jobs; i++) {
		tally->workers[i].tally = tally;
		tally->workers[i].sites.sites = &tally->sites;
		tally->workers[i].expands_inlines = query_needs(query) & NEED_INLINES;
	}
	return tally;
}

void tally_gather(struct tally *tally)
{
	for (unsigned i = 0; tally->workers && i < tally->query->profile->options.jobs; i++)
		buckets_merge(&tally->buckets, &tally->workers[i].buckets);
}

struct bucket tally_bucket(const struct tally *tally, size_t index)
{
	struct bytes key = tally->buckets.keys.keys.items[index];
	size_t head = key_size(tally->query);

	return (struct bucket){ .key = (const void *)key.data,
				.frames = (const void *)(key.data + head),
				.frame_count = (key.size - head) / sizeof(u32),
				.weight = tally->buckets.weights.items[index] };
}

static void worker_free(struct tally_worker *worker)
{
	site_cache_free(&worker->sites);
	buckets_free(&worker->buckets);
	vec_free(&worker->by_location);
	interner_free(&worker->unmapped);
	vec_free(&worker->by_unmapped);
	vec_free(&worker->parents);
	vec_free(&worker->leaves);
	buffer_free(&worker->waiting.bytes);
	buffer_free(&worker->printed);
	buffer_free(&worker->text);
	vec_free(&worker->calls);
}

void tally_free(struct tally *tally)
{
	for (unsigned i = 0; i < tally->query->profile->options.jobs; i++)
		worker_free(&tally->workers[i]);
	free(tally->workers);
	tally_release(tally);
	free(tally);
}

void tally_release(struct tally *tally)
{
	buckets_free(&tally->buckets);
	interner_free(&tally->expansions);
	sites_free(&tally->sites);
}
