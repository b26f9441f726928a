/* The Firefox Profiler's "processed" format. It upgrades old versions, such as this one, itself. */
#include "analysis/tracks.h"
#include "output/exports.h"
#include "output/json_writer.h"

#define PROCESSED_VERSION 47
#define GECKO_VERSION 27
#define NS_PER_MILLISECOND 1000000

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

/* Each thread has tables of its own, with just the rows that it uses. */
struct subset {
	id_list members;
	id_list rows; /* by number in the whole set; one too high, and 0 for one that is not in it
		       */
};

struct writer {
	struct json_writer json;
	const struct stack_set *set;
	enum weighting weighting;
	struct subset paths, functions;
	struct interner modules;
	id_list missing;
};

static bool subset_has(struct subset *subset, u32 member)
{
	return *vec_slot(&subset->rows, member);
}

static u32 subset_row(struct subset *subset, u32 member)
{
	if (!subset_has(subset, member)) {
		vec_push(&subset->members, member);
		subset->rows.items[member] = (u32)subset->members.count;
	}
	return subset->rows.items[member] - 1;
}

static void subset_clear(struct subset *subset)
{
	vec_for_each(member, &subset->members)
		subset->rows.items[*member] = 0;
	subset->members.count = 0;
}

static void subset_free(struct subset *subset)
{
	vec_free(&subset->members);
	vec_free(&subset->rows);
}

/* A stack must come after its prefix. */
static u32 stack_row(struct writer *writer, u32 path)
{
	for (u32 at = path; at != NO_PATH && !subset_has(&writer->paths, at);
	     at = writer->set->tree.paths.items[at].parent)
		vec_push(&writer->missing, at);
	while (writer->missing.count)
		subset_row(&writer->paths, writer->missing.items[--writer->missing.count]);
	return subset_row(&writer->paths, path);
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
	json_open(json, key, '[');
	for (size_t i = 0; i < count; i++)
		json_literal(json, NULL, value);
	json_close(json, ']');
}

static void add_counting_column(struct json_writer *json, const char *key, size_t first,
				size_t count)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < count; i++)
		json_unsigned(json, NULL, first + i);
	json_close(json, ']');
}

static void open_table(struct json_writer *json, const char *key, size_t length)
{
	json_open(json, key, '{');
	json_unsigned(json, "length", length);
}

static void add_weights(struct writer *writer, const struct track *track)
{
	bool is_time = writer->weighting == WEIGH_PERIOD &&
		       event_counts_time(stack_set_event(writer->set, track->event));
	struct json_writer *json = &writer->json;

	json_text(json, "weightType", is_time ? "tracing-ms" : "samples");
	if (writer->weighting == WEIGH_SAMPLES) {
		json_literal(json, "weight", "null");
		return;
	}
	json_open(json, "weight", '[');
	vec_for_each(sample, &track->samples)
		(is_time ? add_milliseconds : json_unsigned)(json, NULL, sample->period);
	json_close(json, ']');
}

static void add_samples(struct writer *writer, const struct track *track)
{
	const struct stack_set *set = writer->set;
	struct json_writer *json = &writer->json;

	open_table(json, "samples", track->samples.count);
	json_open(json, "stack", '[');
	vec_for_each(sample, &track->samples)
		json_unsigned(json, NULL, stack_row(writer, set->stacks.items[sample->stack].path));
	json_close(json, ']');
	json_open(json, "time", '[');
	vec_for_each(sample, &track->samples)
		add_milliseconds(json, NULL, sample->time - set->first_time);
	json_close(json, ']');
	add_weights(writer, track);
	json_close(json, '}');
}

static void add_stacks(struct writer *writer)
{
	const struct stack_set *set = writer->set;
	const struct path *paths = set->tree.paths.items;
	const id_list *members = &writer->paths.members;
	struct json_writer *json = &writer->json;

	open_table(json, "stackTable", members->count);
	json_open(json, "frame", '[');
	vec_for_each(path, members)
		json_unsigned(json, NULL, subset_row(&writer->functions, paths[*path].step));
	json_close(json, ']');
	json_open(json, "prefix", '[');
	vec_for_each(path, members) {
		if (paths[*path].parent == NO_PATH)
			json_literal(json, NULL, "null");
		else
			json_unsigned(json, NULL, subset_row(&writer->paths, paths[*path].parent));
	}
	json_close(json, ']');
	json_open(json, "category", '[');
	vec_for_each(path, members)
		json_unsigned(json, NULL, 1 + set->functions.items[paths[*path].step].kind);
	json_close(json, ']');
	add_constant_column(json, "subcategory", "0", members->count);
	json_close(json, '}');
}

/* One frame for each function. */
static void add_frames(struct writer *writer)
{
	static const char *const unknown[] = { "nativeSymbol", "innerWindowID", "implementation",
					       "line", "column" };
	const struct named_function *functions = writer->set->functions.items;
	const id_list *members = &writer->functions.members;
	struct json_writer *json = &writer->json;

	open_table(json, "frameTable", members->count);
	add_counting_column(json, "func", 0, members->count);
	json_open(json, "category", '[');
	vec_for_each(function, members)
		json_unsigned(json, NULL, 1 + functions[*function].kind);
	json_close(json, ']');
	json_open(json, "inlineDepth", '[');
	vec_for_each(function, members)
		json_unsigned(json, NULL, functions[*function].is_inlined);
	json_close(json, ']');
	add_constant_column(json, "subcategory", "0", members->count);
	add_constant_column(json, "address", "-1", members->count);
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++)
		add_constant_column(json, unknown[i], "null", members->count);
	json_close(json, '}');
}

static void add_functions(struct writer *writer)
{
	static const char *const unknown[] = { "fileName", "lineNumber", "columnNumber" };
	const id_list *members = &writer->functions.members;
	struct json_writer *json = &writer->json;

	open_table(json, "funcTable", members->count);
	add_counting_column(json, "name", 0, members->count);
	json_open(json, "resource", '[');
	vec_for_each(function, members) {
		const char *module = writer->set->functions.items[*function].module;

		json_signed(json, NULL,
			    *module ? (s64)interner_add(&writer->modules, module, strlen(module))
				    : -1);
	}
	json_close(json, ']');
	add_constant_column(json, "isJS", "false", members->count);
	add_constant_column(json, "relevantForJS", "false", members->count);
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++)
		add_constant_column(json, unknown[i], "null", members->count);
	json_close(json, '}');
}

/* The strings are the names of the functions, then those of the modules. */
static void add_modules_and_strings(struct writer *writer)
{
	struct json_writer *json = &writer->json;
	size_t count = writer->modules.keys.count;

	open_table(json, "resourceTable", count);
	add_counting_column(json, "name", writer->functions.members.count, count);
	add_constant_column(json, "type", "0", count);
	add_constant_column(json, "lib", "null", count);
	add_constant_column(json, "host", "null", count);
	json_close(json, '}');
	json_open(json, "stringArray", '[');
	vec_for_each(function, &writer->functions.members)
		json_text(json, NULL, writer->set->functions.items[*function].name);
	vec_for_each(module, &writer->modules.keys)
		json_text(json, NULL, (const char *)module->data);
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

static void add_thread(struct writer *writer, const struct track *track, unsigned namesakes)
{
	struct json_writer *json = &writer->json;

	json_open(json, NULL, '{');
	add_identity(json, track, namesakes);
	add_samples(writer, track);
	add_stacks(writer);
	add_frames(writer);
	add_functions(writer);
	add_modules_and_strings(writer);
	json_literal(json, "markers", NO_MARKERS);
	json_literal(json, "nativeSymbols", NO_NATIVE_SYMBOLS);
	json_close(json, '}');

	subset_clear(&writer->paths);
	subset_clear(&writer->functions);
	interner_free(&writer->modules);
	writer->modules = (struct interner){ 0 };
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
		   const char *title, struct draft *draft)
{
	CLEANUP(tracks_free) track_list tracks = tracks_of(set);
	struct writer writer = { { &draft->text }, set, weighting };
	struct json_writer *json = &writer.json;
	const struct named_thread *last = NULL;
	unsigned namesakes = 0;

	json_open(json, NULL, '{');
	add_meta(json, set, event, title);
	json_literal(json, "libs", "[]");
	json_open(json, "threads", '[');
	vec_for_each(track, &tracks) {
		if (track->event != event || !draft_spill(draft))
			continue;
		namesakes = last && last->tid == track->thread->tid ? namesakes + 1 : 0;
		last = track->thread;
		add_thread(&writer, track, namesakes);
	}
	json_close(json, ']');
	buffer_string(json->out, "}\n");
	subset_free(&writer.paths);
	subset_free(&writer.functions);
	vec_free(&writer.missing);
}
