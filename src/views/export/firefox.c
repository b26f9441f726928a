/* The Firefox Profiler's "processed" format. It upgrades old versions, such as this one, itself. */
#include "text/json.h"
#include "views/export/exports.h"
#include "views/export/tracks.h"

#define PROCESSED_VERSION 47
#define GECKO_VERSION 27

/* One more than an enum call_kind, since the grey one is the viewer's default. */
#define CATEGORIES                                                                \
	"[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]}," \
	"{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]}," \
	"{\"name\":\"Kernel\",\"color\":\"blue\",\"subcategories\":[\"Other\"]}," \
	"{\"name\":\"JIT\",\"color\":\"green\",\"subcategories\":[\"Other\"]}]"
#define NO_MARKERS                                                               \
	"{\"length\":0,\"data\":[],\"name\":[],\"startTime\":[],\"endTime\":[]," \
	"\"phase\":[],\"category\":[]}"
#define NO_NATIVE_SYMBOLS \
	"{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[]}"

/* Rows of a thread's stack table, each of which but the first has the one before as its prefix. */
struct stack_run {
	const u32 *steps;
	u32 length;
	u32 prefix; /* one too high; 0 for none */
};

/* Each thread has tables of its own, with just the rows that it uses. */
struct firefox_writer {
	struct json_writer json;
	struct atomic_file *output;
	const struct stack_set *set;
	enum weighting weighting;

	u32 *stack_rows; /* by node; one too high, and 0 for one that the thread has not used */
	u32 stack_count;
	VEC(struct stack_run) runs;
	id_list functions;  /* by row */
	u32 *function_rows; /* by function, as `stack_rows` */
	struct interner dsos;
};

static u32 function_row(struct firefox_writer *writer, u32 function)
{
	if (!writer->function_rows[function]) {
		vec_push(&writer->functions, function);
		writer->function_rows[function] = (u32)writer->functions.count;
	}
	return writer->function_rows[function] - 1;
}

static u32 *row_slot(struct firefox_writer *writer, const struct call_path **path, u32 depth)
{
	return &writer->stack_rows[path_tree_node(&writer->set->tree, path, depth)];
}

/* A stack must come after its prefix. */
static u32 stack_row(struct firefox_writer *writer, const struct call_path *path)
{
	const struct call_path *owner = path;
	u32 known = path->length, prefix = 0;

	while (known && !(prefix = *row_slot(writer, &owner, known - 1)))
		known--;
	if (known == path->length)
		return prefix - 1;

	u32 last = writer->stack_count += path->length - known;

	vec_push(&writer->runs,
		 (struct stack_run){ path->steps + known, path->length - known, prefix });
	for (u32 depth = path->length; depth-- > known;)
		*row_slot(writer, &path, depth) = last--;
	return writer->stack_count - 1;
}

static void forget_rows(struct firefox_writer *writer, const struct track *track)
{
	const struct stack_set *set = writer->set;

	for (u32 i = track->first_stack; i < track->end_stack; i++) {
		const struct call_path *path = &set->tree.paths.items[set->stacks.items[i].path];

		for (u32 depth = path->length; depth-- && *row_slot(writer, &path, depth);)
			*row_slot(writer, &path, depth) = 0;
	}
	vec_for_each(function, &writer->functions)
		writer->function_rows[*function] = 0;
	writer->stack_count = 0;
	writer->runs.count = writer->functions.count = 0;
	interner_free(&writer->dsos);
}

static void add_milliseconds(struct json_writer *json, const char *key, u64 nanoseconds)
{
	json_unsigned(json, key, nanoseconds / NS_PER_MILLISECOND);
	buffer_char(json->out, '.');
	buffer_zero_padded(json->out, nanoseconds % NS_PER_MILLISECOND, 6);
}

static void add_constant_column(struct json_writer *json, const char *key, const char *value,
				size_t count)
{
	JSON_ARRAY(json, key, json_literal, i, count, value);
}

static void open_table(struct json_writer *json, const char *key, size_t length)
{
	json_open(json, key, '{');
	json_unsigned(json, "length", length);
}

static void add_weights(struct firefox_writer *writer, const struct track *track)
{
	const struct event *event = stack_set_event(writer->set, track->event);
	u64 tick = event_nanoseconds_per_sample(event);
	bool is_time = writer->weighting == WEIGH_PERIOD && (tick || event_counts_time(event));
	struct json_writer *json = &writer->json;

	json_text(json, "weightType", is_time ? "tracing-ms" : "samples");
	if (writer->weighting == WEIGH_SAMPLES && event->is_summed) {
		JSON_ARRAY(json, "weight", json_unsigned, i, track->samples.count,
			   track->samples.items[i].count);
		return;
	}
	if (writer->weighting == WEIGH_SAMPLES) {
		json_literal(json, "weight", "null");
		return;
	}
	JSON_ARRAY(json, "weight", (is_time ? add_milliseconds : json_unsigned), i,
		   track->samples.count, tick ?: track->samples.items[i].period);
}

static void add_samples(struct firefox_writer *writer, const struct track *track)
{
	const struct stack_set *set = writer->set;
	const struct timed_sample *samples = track->samples.items;
	struct json_writer *json = &writer->json;

	open_table(json, "samples", track->samples.count);
	JSON_ARRAY(json, "stack", json_unsigned, i, track->samples.count,
		   stack_row(writer,
			     &set->tree.paths.items[set->stacks.items[samples[i].stack].path]));
	JSON_ARRAY(json, "time", add_milliseconds, i, track->samples.count,
		   samples[i].time - set->first_time);
	add_weights(writer, track);
	json_close(json, '}');
}

enum stack_column {
	STACK_FRAME,
	STACK_PREFIX,
	STACK_CATEGORY,
	STACK_SUBCATEGORY,
};

static void add_stack_column(struct firefox_writer *writer, const char *key,
			     enum stack_column column)
{
	const struct named_function *functions = writer->set->functions.items;
	struct json_writer *json = &writer->json;
	u32 row = 0;

	json_open(json, key, '[');
	vec_for_each(run, &writer->runs) {
		for (u32 i = 0; i < run->length; i++, row++) {
			if (column == STACK_FRAME)
				json_unsigned(json, NULL, function_row(writer, run->steps[i]));
			else if (column == STACK_CATEGORY)
				json_unsigned(json, NULL, 1 + functions[run->steps[i]].kind);
			else if (column == STACK_SUBCATEGORY)
				json_literal(json, NULL, "0");
			else if (i || run->prefix)
				json_unsigned(json, NULL, (i ? row : run->prefix) - 1);
			else
				json_literal(json, NULL, "null");
		}
		if (!atomic_file_spill(writer->output))
			break;
	}
	json_close(json, ']');
}

static void add_stacks(struct firefox_writer *writer)
{
	open_table(&writer->json, "stackTable", writer->stack_count);
	add_stack_column(writer, "frame", STACK_FRAME);
	add_stack_column(writer, "prefix", STACK_PREFIX);
	add_stack_column(writer, "category", STACK_CATEGORY);
	add_stack_column(writer, "subcategory", STACK_SUBCATEGORY);
	json_close(&writer->json, '}');
}

/* One frame for each function. */
static void add_frames(struct firefox_writer *writer)
{
	static const char *const unknown[] = { "nativeSymbol", "innerWindowID", "implementation",
					       "line", "column" };
	const struct named_function *functions = writer->set->functions.items;
	const id_list *members = &writer->functions;
	struct json_writer *json = &writer->json;

	open_table(json, "frameTable", members->count);
	JSON_ARRAY(json, "func", json_unsigned, i, members->count, i);
	JSON_ARRAY(json, "category", json_unsigned, i, members->count,
		   1 + functions[members->items[i]].kind);
	JSON_ARRAY(json, "inlineDepth", json_unsigned, i, members->count,
		   functions[members->items[i]].is_inlined);
	add_constant_column(json, "subcategory", "0", members->count);
	add_constant_column(json, "address", "-1", members->count);
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++)
		add_constant_column(json, unknown[i], "null", members->count);
	json_close(json, '}');
}

static void add_functions(struct firefox_writer *writer)
{
	static const char *const unknown[] = { "fileName", "lineNumber", "columnNumber" };
	const id_list *members = &writer->functions;
	struct json_writer *json = &writer->json;

	open_table(json, "funcTable", members->count);
	JSON_ARRAY(json, "name", json_unsigned, i, members->count, i);
	json_open(json, "resource", '[');
	vec_for_each(function, members) {
		const char *dso = writer->set->functions.items[*function].dso;

		json_signed(json, NULL,
			    *dso ? (s64)interner_add(&writer->dsos, dso, strlen(dso)) : -1);
	}
	json_close(json, ']');
	add_constant_column(json, "isJS", "false", members->count);
	add_constant_column(json, "relevantForJS", "false", members->count);
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++)
		add_constant_column(json, unknown[i], "null", members->count);
	json_close(json, '}');
}

/* The strings are the names of the functions, then those of the DSOs. */
static void add_dsos_and_strings(struct firefox_writer *writer)
{
	struct json_writer *json = &writer->json;
	size_t count = writer->dsos.keys.count;

	open_table(json, "resourceTable", count);
	JSON_ARRAY(json, "name", json_unsigned, i, count, writer->functions.count + i);
	add_constant_column(json, "type", "0", count);
	add_constant_column(json, "lib", "null", count);
	add_constant_column(json, "host", "null", count);
	json_close(json, '}');
	json_open(json, "stringArray", '[');
	vec_for_each(function, &writer->functions)
		json_text(json, NULL, writer->set->functions.items[*function].name);
	vec_for_each(dso, &writer->dsos.keys)
		json_text(json, NULL, (const char *)dso->data);
	json_close(json, ']');
}

/* A thread that was renamed has several tracks, and the viewer wants an id for each. */
static void add_identity(struct json_writer *json, const struct track *track, unsigned namesakes)
{
	const struct named_thread *thread = track->thread;

	json_text(json, "name", thread->name);
	json_key(json, "pid");
	buffer_printf(json->out, "\"%d\"", thread->pid);
	json_key(json, "tid");
	buffer_printf(json->out, namesakes ? "\"%d.%u\"" : "%d", thread->tid, namesakes);
	json_bool(json, "isMainThread", thread->pid == thread->tid);
	if (thread->pid == thread->tid)
		json_text(json, "processName", thread->name);
	json_text(json, "processType", "default");
	json_literal(json, "processStartupTime", "0");
	json_literal(json, "processShutdownTime", "null");
	json_literal(json, "registerTime", "0");
	json_literal(json, "unregisterTime", "null");
	json_literal(json, "pausedRanges", "[]");
}

static void add_thread(struct firefox_writer *writer, const struct track *track, unsigned namesakes)
{
	struct json_writer *json = &writer->json;

	json_open(json, NULL, '{');
	add_identity(json, track, namesakes);
	add_samples(writer, track);
	add_stacks(writer);
	add_frames(writer);
	add_functions(writer);
	add_dsos_and_strings(writer);
	json_literal(json, "markers", NO_MARKERS);
	json_literal(json, "nativeSymbols", NO_NATIVE_SYMBOLS);
	json_close(json, '}');
	forget_rows(writer, track);
}

static u64 sampling_interval(const struct event *event)
{
	u64 period = event->attr.sample_period;

	if (period && event->attr.flags & ATTR_FREQ)
		return MAX(NS_PER_SECOND / period, 1);
	return period > 1 && event_counts_time(event) ? period : NS_PER_MILLISECOND;
}

static void add_meta(struct json_writer *json, const struct stack_set *set, u32 event,
		     const char *title)
{
	const struct recording *recording = set->profile->recording;

	json_open(json, "meta", '{');
	json_unsigned(json, "version", GECKO_VERSION);
	json_unsigned(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_text(json, "product", title);
	json_text(json, "importedFrom", "afar " AFAR_VERSION);
	if (recording->release)
		json_text(json, "oscpu", recording->release);
	if (recording->arch)
		json_text(json, "abi", recording->arch);
	add_milliseconds(json, "interval", sampling_interval(stack_set_event(set, event)));
	add_milliseconds(json, "startTime", stack_set_unix_start(set));
	json_unsigned(json, "processType", 0);
	json_unsigned(json, "stackwalk", 1);
	json_bool(json, "symbolicated", true);
	json_bool(json, "symbolicationNotSupported", true);
	json_bool(json, "usesOnlyOneStackType", true);
	json_bool(json, "sourceCodeIsNotOnSearchfox", true);
	json_literal(json, "categories", CATEGORIES);
	json_literal(json, "markerSchema", "[]");
	json_close(json, '}');
}

void firefox_write(const struct stack_set *set, u32 event, enum weighting weighting,
		   const char *title, struct atomic_file *output)
{
	CLEANUP(tracks_free) track_list tracks = tracks_of(set);
	AUTO_FREE u32 *stack_rows = xcalloc(set->tree.node_count, sizeof(u32));
	AUTO_FREE u32 *function_rows = xcalloc(set->functions.count, sizeof(u32));
	struct firefox_writer writer = {
		{ &output->text }, output,     set,
		weighting,         stack_rows, .function_rows = function_rows
	};
	struct json_writer *json = &writer.json;
	const struct named_thread *last = NULL;
	unsigned namesakes = 0;

	json_open(json, NULL, '{');
	add_meta(json, set, event, title);
	json_literal(json, "libs", "[]");
	json_open(json, "threads", '[');
	vec_for_each(track, &tracks) {
		if (track->event != event || !atomic_file_spill(output))
			continue;
		namesakes = last && last->tid == track->thread->tid ? namesakes + 1 : 0;
		last = track->thread;
		add_thread(&writer, track, namesakes);
	}
	json_close(json, ']');
	buffer_string(json->out, "}\n");
	vec_free(&writer.runs);
	vec_free(&writer.functions);
}
