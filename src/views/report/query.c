#include "views/report/query.h"

#include <ctype.h>

#include "base/built_with.h"
#include "base/text.h"

#define DEFAULT_THRESHOLD 0.5
#define DEFAULT_TIME_QUANTUM (NS_PER_SECOND / 10)
#define DEFAULT_PARENT "^sys_|^do_page_fault"
#define DEFAULT_KEYS "comm,dso,symbol"
#define DEFAULT_BRANCH_KEYS "comm,dso_from,symbol_from,symbol_to,cycles"

struct query_options query_defaults(void)
{
	return (struct query_options){
		.children = true,
		.inlines = true,
		.max_stack = DEFAULT_MAX_STACK,
		.graph = { .style = GRAPH_ABSOLUTE, .threshold = DEFAULT_THRESHOLD },
		.recorded_groups = true,
		.time_quantum = DEFAULT_TIME_QUANTUM,
	};
}

/* The index of the first name that starts with `word`, or -1. */
static int find_word(const char *word, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (names[i] && starts_with(names[i], word))
			return (int)i;
	return -1;
}

#define FIND_WORD(word, names) find_word(word, names, ARRAY_SIZE(names))

static bool parse_graph_word(struct graph_options *graph, const char *word)
{
	static const char *const styles[] = { "none", "graph", "fractal", "flat", "folded" };
	static const char *const orders[] = { NULL, "caller", "callee" };
	static const char *const keys[] = { "function", "address", "srcline" };
	static const char *const values[] = { "percent", "period", "count" };
	int style = FIND_WORD(word, styles), order = FIND_WORD(word, orders);
	int key = FIND_WORD(word, keys), value = FIND_WORD(word, values);

	if (style >= 0)
		graph->style = (enum graph_style)style;
	else if (order >= 0)
		graph->order = (enum graph_order)order;
	else if (key >= 0)
		graph->key = (enum graph_key)key;
	else if (value >= 0)
		graph->value = (enum graph_value)value;
	else
		return false;
	return true;
}

/* The first number is the threshold, and the second the limit. */
static bool parse_graph_number(struct graph_options *graph, const char *word, unsigned position)
{
	char *end;
	u64 limit;

	if (position == 0 && (isdigit((u8)*word) || *word == '.')) {
		graph->threshold = strtod(word, &end);
		return !*end && graph->threshold <= 100;
	}
	if (position != 1 || !text_to_u64(word, &limit))
		return false;
	graph->limit = (u32)MIN(limit, UINT32_MAX);
	return true;
}

struct error *graph_options_parse(struct graph_options *graph, const char *text)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list words = { 0 };
	unsigned numbers = 0;

	text_split(text, ',', &arena, &words);
	vec_for_each(word, &words) {
		if (!strcmp(*word, "branch"))
			return error_new("'branch' is a word of perf that afar does not have; use "
					 "--branch-history");
		if (!parse_graph_word(graph, *word) && !parse_graph_number(graph, *word, numbers++))
			return error_new(
				"'%s' is none of: graph, fractal, flat, folded, none; a threshold "
				"up to 100, then a limit; caller, callee; function, address, "
				"srcline; percent, period, count",
				*word);
	}
	return NULL;
}

static bool has_call_stack_of_branches(const struct event_attr *attr)
{
	return attr->sample_type & SAMPLE_BRANCH_STACK &&
	       attr->branch_sample_type & BRANCH_CALL_STACK;
}

bool recording_has_stacks(const struct recording *recording)
{
	vec_for_each(event, &recording->events) {
		const struct event_attr *attr = &(*event)->attr;

		if (attr->sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER) ||
		    has_call_stack_of_branches(attr))
			return true;
	}
	return false;
}

bool recording_has_branches(const struct recording *recording)
{
	vec_for_each(event, &recording->events) {
		const struct event_attr *attr = &(*event)->attr;

		if (attr->sample_type & SAMPLE_BRANCH_STACK && !has_call_stack_of_branches(attr))
			return true;
	}
	return false;
}

bool recording_has_groups(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->group_size > 1)
			return true;
	return false;
}

static bool has_only_tracepoints(const struct profile *profile)
{
	vec_for_each(event, &profile->recording->events)
		if (!profile_trace_format(profile, *event))
			return false;
	return profile->tracing;
}

static const char *default_keys(const struct query *query)
{
	if (query->options.default_keys)
		return query->options.default_keys;
	if (query->options.branches)
		return DEFAULT_BRANCH_KEYS;
	if (!has_only_tracepoints(query->profile))
		return DEFAULT_KEYS;
	return query->options.raw_trace ? "trace_fields" : "trace";
}

static void add_once(key_list *list, struct key *key)
{
	vec_for_each(known, list)
		if (*known == key)
			return;
	vec_push(list, key);
}

static void add_all_once(key_list *list, const key_list *keys)
{
	vec_for_each(key, keys)
		add_once(list, *key);
}

/* Takes over `key`, and gives the query's own equal of it. */
static struct key *adopt(struct query *query, struct key *key)
{
	key->is_raw |= query->options.raw_trace;
	vec_for_each(known, &query->keys) {
		if (keys_are_equal(*known, key)) {
			key_free(key);
			return *known;
		}
	}
	vec_push(&query->keys, key);
	if (key_has_slot(key)) {
		key->slot = (u32)query->valued.count;
		vec_push(&query->valued, key);
	}
	return key;
}

static struct error *add_keys(struct query *query, key_list *list, const char *text)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	struct error *error = NULL;
	AUTO_FREE string_list words = { 0 };
	AUTO_FREE key_list parsed = { 0 };

	text_split(text, ',', &arena, &words);
	for (size_t i = 0; i < words.count && !error; i++)
		error = keys_parse(words.items[i], query->profile, &parsed);
	vec_for_each(key, &parsed)
		add_once(list, adopt(query, *key));
	return error;
}

bool replaces_default(const char *list)
{
	return list && list[0] != '+';
}

static const char *without_plus(const char *list)
{
	return !list ? "" : list + (list[0] == '+');
}

/* The names of the shares tell what they are shares of. */
static const char *own_share(const struct query_options *options)
{
	return options->by_latency ? "latency" : "overhead";
}

static const char *children_share(const struct query_options *options)
{
	return options->by_latency ? "latency_children" : "overhead_children";
}

static struct error *choose_columns(struct query *query)
{
	const struct query_options *options = &query->options;
	key_list *columns = &query->columns;

	if (options->children && !replaces_default(options->fields))
		TRY(add_keys(query, columns, children_share(options)));
	TRY(add_keys(query, columns,
		     replaces_default(options->fields) ? options->fields : own_share(options)));
	if (options->show_modes)
		TRY(add_keys(query, columns, "overhead_sys,overhead_us"));
	if (options->show_samples)
		TRY(add_keys(query, columns, "sample"));
	if (options->show_period)
		TRY(add_keys(query, columns, "period"));
	return add_keys(query, columns, without_plus(options->fields));
}

/* Unless --fields chose the columns, or --sort gives them a place, the shares come first. */
static struct error *choose_order(struct query *query)
{
	const struct query_options *options = &query->options;
	const char *sort = without_plus(options->sort);
	key_list *order = &query->order;

	if (!replaces_default(options->fields)) {
		if (options->children && !strstr(sort, children_share(options)))
			TRY(add_keys(query, order, children_share(options)));
		if (!strstr(sort, own_share(options)))
			TRY(add_keys(query, order, own_share(options)));
	}
	if (options->sort ? !replaces_default(options->sort) : !replaces_default(options->fields))
		TRY(add_keys(query, order, default_keys(query)));
	TRY(add_keys(query, order, sort));
	if (options->parent || options->needs_parent)
		TRY(add_keys(query, order, "parent"));
	return NULL;
}

static struct error *check_key(const struct query *query, const struct key_type *type)
{
	bool has_stacks = recording_has_stacks(query->profile->recording);

	if (type->source == SOURCE_BRANCH && !query->options.branches)
		return error_new("key '%s' needs branches: record with -b", type->name);
	if (type->source == SOURCE_PARENT && !has_stacks)
		return error_new("parents are found in call stacks: record with -g");
	if (type->source == SOURCE_SUM && type->sum == SUM_CHILDREN && has_stacks &&
	    !query->options.children)
		return error_new("key '%s' needs --children", type->name);
	return NULL;
}

static bool has_switch_records(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->attr.flags & ATTR_CONTEXT_SWITCH)
			return true;
	return false;
}

/* For the keys and options that are about the machine's CPUs. */
static struct error *prepare_cpu_keys(struct query *query)
{
	const struct query_options *options = &query->options;
	const struct recording *recording = query->profile->recording;

	query->needs_parallelism = options->by_latency || options->parallelism;
	vec_for_each(key, &query->keys) {
		const char *name = (*key)->type->name;

		if (starts_with(name, "latency") && !options->by_latency)
			return error_new("key '%s' needs --latency", name);
		if (options->by_latency &&
		    (!strcmp(name, "overhead") || !strcmp(name, "overhead_children")))
			return error_new("with --latency the shares are called latency and "
					 "latency_children, and not '%s'",
					 name);
		if (!strcmp(name, "socket"))
			TRY(recording_sockets(recording, &query->sockets));
		query->needs_parallelism |= !strcmp(name, "parallelism");
	}
	if (query->needs_parallelism && !has_switch_records(recording))
		return error_new("%s: does not tell which threads ran at once; record with "
				 "--switch-events",
				 recording->path);
	if (options->by_latency && (options->branches || options->by_weight))
		return error_new("--latency weighs samples, and not branches or memory accesses");
	if (!options->parallelism)
		return NULL;
	return error_wrap(id_set_parse(options->parallelism, &query->parallelism), "--parallelism");
}

static struct fixed_column fixed_column(const struct filter_options *filter, const struct key *key)
{
	struct fixed_column column = { .key = key };

	if (key->type->format == &as_comm)
		column = (struct fixed_column){ key, "comm", filter->comms };
	else if (key->type->source == SOURCE_FRAME && key->type->format == &as_dso)
		column = (struct fixed_column){ key, "dso", filter->dsos };
	else if (key->type->source == SOURCE_FRAME && key->type->format == &as_function)
		column = (struct fixed_column){ key, "symbol", filter->symbols };

	if (column.value && (strchr(column.value, ',') || starts_with(column.value, "file://")))
		column.value = NULL;
	return column;
}

/* Drops the columns that have one value, unless only sums would be left. */
static void find_fixed_columns(struct query *query)
{
	const struct filter_options *filter = &query->profile->options.filter;
	size_t free_keys = 0, kept = 0;

	vec_for_each(key, &query->columns) {
		struct fixed_column column = fixed_column(filter, *key);

		if (column.value)
			vec_push(&query->fixed_columns, column);
		else
			free_keys += (*key)->type->source != SOURCE_SUM;
	}
	if (!free_keys)
		return;
	vec_for_each(key, &query->columns) {
		if (!fixed_column(filter, *key).value)
			query->columns.items[kept++] = *key;
		else if ((*key)->type->source == SOURCE_FRAME)
			query->filters_callers = true;
	}
	query->columns.count = kept;
}

static struct error *compile(const char *pattern, regex_t *compiled, bool *is_compiled)
{
	int failure = regcomp(compiled, pattern, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	*is_compiled = !failure;
	if (!failure)
		return NULL;
	regerror(failure, compiled, reason, sizeof(reason));
	return error_new("bad regular expression '%s': %s", pattern, reason);
}

static void settle_options(struct query_options *options, const struct recording *recording)
{
	if (options->branches || !(options->branch_history || recording_has_stacks(recording))) {
		options->children = false;
		options->graph.style = GRAPH_NONE;
	}
	if (!options->max_stack)
		options->graph.style = GRAPH_NONE;
	if (options->graph.order == GRAPH_ORDER_DEFAULT)
		options->graph.order = options->children ? GRAPH_CALLER_FIRST : GRAPH_CALLEE_FIRST;
	options->max_stack = MIN(options->max_stack, LARGEST_MAX_STACK);
}

static unsigned graph_facets(const struct graph_options *graph)
{
	static const unsigned facets[] = {
		[GRAPH_BY_FUNCTION] = FACET_FUNCTION,
		[GRAPH_BY_ADDRESS] = FACET_OFFSET | FACET_LINE,
		[GRAPH_BY_LINE] = FACET_FUNCTION | FACET_LINE,
	};

	return graph->style == GRAPH_NONE ? 0 : facets[graph->key];
}

struct error *query_init(struct query *query, struct profile *profile,
			 const struct query_options *options)
{
	*query = (struct query){ .profile = profile, .options = *options };
	settle_options(&query->options, profile->recording);
	TRY(error_wrap(choose_columns(query), "--fields"));
	TRY(error_wrap(choose_order(query), "--sort"));
	add_all_once(&query->columns, &query->order);
	add_all_once(&query->order, &query->columns);
	if (!query->columns.count)
		return error_new("--fields: the list is empty");

	vec_for_each(key, &query->keys) {
		const struct key_type *type = (*key)->type;

		TRY(check_key(query, type));
		if (type->source == SOURCE_FRAME)
			query->row_facets |= key_facets(*key);
		if (type->source == SOURCE_PARENT)
			TRY(compile(options->parent ?: DEFAULT_PARENT, &query->parent,
				    &query->has_parent));
		query->decodes_fields |= type->source == SOURCE_FIELDS;
	}
	if (options->leaf && !recording_has_stacks(profile->recording))
		return error_new("callees are found in call stacks: record with -g");
	if (options->leaf)
		TRY(compile(options->leaf, &query->leaf, &query->ignores_callees));
	if (BUILT_WITH(desk_flags))
		TRY(prepare_cpu_keys(query));
	if (options->symbol_part && !(query->row_facets & (FACET_FUNCTION | FACET_OFFSET)))
		return error_new("--symbol-filter needs sym among the sort keys");
	find_fixed_columns(query);
	query->decodes_fields |= options->branches || options->by_weight;
	query->node_facets = graph_facets(&query->options.graph);
	query->needs_stacks = options->max_stack &&
			      (query->node_facets || query->has_parent || query->ignores_callees ||
			       (query->options.children && query->row_facets));
	return NULL;
}

void query_free(struct query *query)
{
	vec_for_each(key, &query->keys)
		key_free(*key);
	vec_free(&query->keys);
	vec_free(&query->columns);
	vec_free(&query->order);
	vec_free(&query->valued);
	vec_free(&query->fixed_columns);
	id_set_free(&query->parallelism);
	if (query->has_parent)
		regfree(&query->parent);
	if (query->ignores_callees)
		regfree(&query->leaf);
}

bool query_ignores_repeats(const struct query *query)
{
	const struct query_options *options = &query->options;

	vec_for_each(key, &query->keys)
		if (!key_ignores_repeats(*key))
			return false;
	return !query->decodes_fields && !query->needs_parallelism && !options->branches &&
	       !options->branch_history && !options->by_weight;
}

unsigned query_needs(const struct query *query)
{
	const struct query_options *options = &query->options;
	unsigned stack_facets = query->node_facets | (options->children ? query->row_facets : 0);
	unsigned facets = query->node_facets, needs = 0;

	vec_for_each(key, &query->keys)
		facets |= key_facets(*key);

	if (query->needs_stacks)
		needs |= NEED_STACKS;
	if (facets & ~(FACET_DSO | FACET_FILE) || query->has_parent || query->ignores_callees ||
	    options->hide_unresolved || filter_needs_symbols(query->profile->filter))
		needs |= NEED_SYMBOLS;
	if (facets & (FACET_FILE | FACET_LINE | FACET_LINE_OR_OFFSET))
		needs |= NEED_LINES;
	if (options->inlines && stack_facets & ~(FACET_DSO | FACET_SIZE))
		needs |= NEED_INLINES;
	if (query->needs_parallelism)
		needs |= NEED_PARALLELISM;
	if (!options->relative)
		needs |= NEED_HIDDEN;
	return needs;
}
