/* pprof's profile.proto, in gzip. */
#include "compression/compress.h"
#include "text/protobuf.h"
#include "text/xml.h"
#include "views/export/exports.h"

/* The size by which pprof finds the segment of a mapping. */
#define PAGE UINT64_C(4096)
/* Processes map one file at many addresses, so each file gets one made-up range from here on. */
#define FIRST_FILE_ADDRESS (UINT64_C(1) << 56)

/* The numbers of the fields of each message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,

	VALUE_TYPE = 1,
	VALUE_UNIT,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL,

	LABEL_KEY = 1,
	LABEL_TEXT,

	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_FILE_OFFSET,
	MAPPING_FILE,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES,

	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE,

	LINE_FUNCTION = 1,
	LINE_NUMBER,

	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_SYSTEM_NAME,
	FUNCTION_FILE,
};

/* The places of one DSO, which are consecutive. */
struct place_range {
	const struct dso *dso;
	size_t first, end;
	u64 samples;
};

typedef VEC(struct place_range) range_list;

struct pprof_writer {
	const struct stack_set *set;
	struct buffer profile, message, part;
	struct interner strings, functions;
	u64 next_address;
};

static u64 string_id(struct pprof_writer *writer, const char *text)
{
	return interner_add(&writer->strings, text, strlen(text));
}

static const char *value_name(const struct pprof_writer *writer, u32 index,
			      enum weighting weighting, struct buffer *name)
{
	const struct event *event = stack_set_event(writer->set, index);
	bool is_first = index == stack_set_next_event(writer->set, 0);

	name->size = 0;
	if (weighting == WEIGH_SAMPLES)
		buffer_printf(name, "%s%ssamples", is_first ? "" : event->name,
			      is_first ? "" : "_");
	else /* Stores know a CPU profile by this name. */
		buffer_string(name, is_first && event_counts_cpu_time(event) ? "cpu" : event->name);
	return buffer_text(name);
}

/* Gives its name's id. */
static u64 add_named_type(struct pprof_writer *writer, unsigned field, const char *name,
			  bool is_time)
{
	u64 id = string_id(writer, name);

	protobuf_number(&writer->message, VALUE_TYPE, id);
	protobuf_number(&writer->message, VALUE_UNIT,
			string_id(writer, is_time ? "nanoseconds" : "count"));
	protobuf_move(&writer->profile, field, &writer->message);
	return id;
}

static u64 add_value_type(struct pprof_writer *writer, unsigned field, u32 event,
			  enum weighting weighting)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	bool is_time =
		weighting == WEIGH_PERIOD && event_counts_time(stack_set_event(writer->set, event));

	return add_named_type(writer, field, value_name(writer, event, weighting, &text), is_time);
}

static void add_description(struct pprof_writer *writer, enum weighting weighting)
{
	const struct stack_set *set = writer->set;
	u32 first = stack_set_next_event(set, 0);
	u64 tick = event_nanoseconds_per_sample(stack_set_event(set, first)), shown = 0;

	stack_set_for_each_event(event, set) {
		u64 samples = add_value_type(writer, PROFILE_SAMPLE_TYPE, event, WEIGH_SAMPLES);
		u64 period = add_value_type(writer, PROFILE_SAMPLE_TYPE, event, WEIGH_PERIOD);

		if (event == first)
			shown = weighting == WEIGH_SAMPLES ? samples : period;
	}
	/* Stores take a profile of cycles for one of the CPU only if it also tells the time. */
	if (tick) {
		u64 time = add_named_type(writer, PROFILE_SAMPLE_TYPE, "cpu", true);

		shown = weighting == WEIGH_SAMPLES ? shown : time;
		add_named_type(writer, PROFILE_PERIOD_TYPE, "cpu", true);
	} else {
		add_value_type(writer, PROFILE_PERIOD_TYPE, first, WEIGH_PERIOD);
	}
	protobuf_number(&writer->profile, PROFILE_DEFAULT_SAMPLE_TYPE, shown);
	protobuf_number(&writer->profile, PROFILE_PERIOD,
			tick ?: set->totals[first].period / set->totals[first].samples);
	protobuf_number(&writer->profile, PROFILE_TIME, stack_set_unix_start(set));
	protobuf_number(&writer->profile, PROFILE_DURATION, set->last_time - set->first_time);
}

static void add_label(struct pprof_writer *writer, struct buffer *labels, const char *key,
		      const char *text)
{
	protobuf_number(&writer->part, LABEL_KEY, string_id(writer, key));
	protobuf_number(&writer->part, LABEL_TEXT, string_id(writer, text));
	protobuf_move(labels, SAMPLE_LABEL, &writer->part);
}

/* Ids are text, since stores group by no other kind of label. */
static void make_labels(struct pprof_writer *writer, const struct named_thread *thread,
			struct buffer *labels)
{
	AUTO_FREE char *pid = xasprintf("%d", thread->pid);
	AUTO_FREE char *tid = xasprintf("%d", thread->tid);

	labels->size = 0;
	add_label(writer, labels, "thread_name", thread->name);
	add_label(writer, labels, "pid", pid);
	add_label(writer, labels, "tid", tid);
}

static void add_samples(struct pprof_writer *writer)
{
	CLEANUP(buffer_free) struct buffer labels = { 0 };
	const struct stack_set *set = writer->set;
	u32 first = stack_set_next_event(set, 0);
	u64 tick = event_nanoseconds_per_sample(stack_set_event(set, first));

	vec_for_each(stack, &set->stacks) {
		const struct call_path *path = &set->tree.paths.items[stack->path];

		if (!set->options.folded &&
		    (stack == set->stacks.items || stack->thread != stack[-1].thread))
			make_labels(writer, &set->threads.items[stack->thread], &labels);
		for (u32 depth = path->length; depth--;)
			buffer_uleb(&writer->part, 1 + path->steps[depth]);
		protobuf_move(&writer->message, SAMPLE_LOCATIONS, &writer->part);
		stack_set_for_each_event(event, set) {
			buffer_uleb(&writer->part,
				    event == stack->event ? stack->weight.samples : 0);
			buffer_uleb(&writer->part,
				    event == stack->event ? stack->weight.period : 0);
		}
		if (tick)
			buffer_uleb(&writer->part,
				    stack->event == first ? stack->weight.samples * tick : 0);
		protobuf_move(&writer->message, SAMPLE_VALUES, &writer->part);
		buffer_add(&writer->message, labels.data, labels.size);
		protobuf_move(&writer->profile, PROFILE_SAMPLE, &writer->message);
	}
}

/* pprof keeps the file with the function, so there is one for each file that it has lines in. */
static u64 function_id(struct pprof_writer *writer, u32 function, const char *file)
{
	u64 key[] = { function, string_id(writer, file ?: "") };

	return 1 + interner_add(&writer->functions, key, sizeof(key));
}

static void add_functions(struct pprof_writer *writer)
{
	for (size_t i = 0; i < writer->functions.keys.count; i++) {
		const u64 *key = (const void *)writer->functions.keys.items[i].data;

		/* With no system name, pprof takes the name as final, and does not shorten it. */
		protobuf_number(&writer->message, FUNCTION_ID, 1 + i);
		protobuf_number(&writer->message, FUNCTION_NAME,
				string_id(writer, writer->set->functions.items[key[0]].name));
		protobuf_number(&writer->message, FUNCTION_FILE, key[1]);
		protobuf_move(&writer->profile, PROFILE_FUNCTION, &writer->message);
	}
}

static void add_location(struct pprof_writer *writer, size_t index, u64 mapping, u64 bias)
{
	const struct code_address *place = &writer->set->places.items[index];

	protobuf_number(&writer->message, LOCATION_ID, 1 + index);
	protobuf_number(&writer->message, LOCATION_MAPPING, mapping);
	protobuf_number(&writer->message, LOCATION_ADDRESS, place->offset + bias);
	for (u32 depth = place->calls.count; depth--;) {
		const struct frame_key *call =
			stack_table_key(&writer->set->table, place->calls.nodes[depth]);

		/* Without a line, whoever has the file can still name the address. */
		if (!call->function && !call->file && !call->is_inlined)
			continue;
		protobuf_number(&writer->part, LINE_FUNCTION,
				function_id(writer, place->functions[depth], call->file));
		protobuf_number(&writer->part, LINE_NUMBER, call->line);
		protobuf_move(&writer->message, LOCATION_LINE, &writer->part);
	}
	protobuf_move(&writer->profile, PROFILE_LOCATION, &writer->message);
}

/* Gives what to add to an offset in the DSO to make an address. */
static u64 add_mapping(struct pprof_writer *writer, const struct place_range *range, u64 id)
{
	const struct stack_set *set = writer->set;
	const struct code_address *places = set->places.items;
	const struct dso *dso = range->dso;
	struct build_id build_id =
		build_id_without_padding(dsos_build_id(&set->profile->dsos, dso));
	bool is_file = dso->kind == DSO_FILE || dso->kind == DSO_VDSO;
	u64 low = places[range->first].offset / PAGE * PAGE;
	u64 size = ROUND_UP(places[range->end - 1].offset - low + 1, PAGE);
	u64 start = is_file ? writer->next_address : low;
	bool has_names = false, has_lines = false;
	struct buffer *message = &writer->message;

	for (size_t i = range->first; i < range->end; i++) {
		has_names |= !!places[i].key->function;
		has_lines |= places[i].key->has_source;
	}
	writer->next_address += is_file ? size + PAGE : 0;
	protobuf_number(message, MAPPING_ID, id);
	protobuf_number(message, MAPPING_START, start);
	protobuf_number(message, MAPPING_LIMIT, start + size);
	protobuf_number(message, MAPPING_FILE_OFFSET, is_file ? low : 0);
	protobuf_number(message, MAPPING_FILE, string_id(writer, dso->path));
	protobuf_number(message, MAPPING_BUILD_ID,
			string_id(writer, build_id_format(&build_id).hex));
	protobuf_number(message, MAPPING_HAS_FUNCTIONS, has_names);
	protobuf_number(message, MAPPING_HAS_FILES, has_lines);
	protobuf_number(message, MAPPING_HAS_LINES, has_lines);
	protobuf_number(message, MAPPING_HAS_INLINES, has_lines && set->options.calls.inlines);
	protobuf_move(&writer->profile, PROFILE_MAPPING, message);
	return start - low;
}

static bool is_program(const struct dso *dso)
{
	return dso && dso->kind == DSO_FILE && !strstr(dso->short_name, ".so");
}

/* pprof takes the first mapping for the main program. */
static int compare_ranges(const void *left, const void *right)
{
	const struct place_range *a = left, *b = right;
	int order = COMPARE(is_program(b->dso), is_program(a->dso));

	return order ?: COMPARE(b->samples, a->samples) ?: COMPARE(a->first, b->first);
}

static range_list find_ranges(const struct stack_set *set)
{
	AUTO_FREE u64 *samples = xcalloc(set->places.count, sizeof(*samples));
	range_list ranges = { 0 };

	vec_for_each(stack, &set->stacks) {
		const struct call_path *path = &set->tree.paths.items[stack->path];

		samples[path->steps[path->length - 1]] += stack->weight.samples;
	}
	for (size_t i = 0; i < set->places.count; i++) {
		const struct dso *dso = set->places.items[i].key->located_in;

		if (!i || dso != vec_last(&ranges).dso)
			vec_push(&ranges, (struct place_range){ dso, i });
		vec_last(&ranges).end = i + 1;
		vec_last(&ranges).samples += samples[i];
	}
	vec_sort(&ranges, compare_ranges);
	return ranges;
}

static void add_places(struct pprof_writer *writer)
{
	AUTO_FREE range_list ranges = find_ranges(writer->set);
	u64 mappings = 0;

	vec_for_each(range, &ranges) {
		u64 id = range->dso ? ++mappings : 0;
		u64 bias = id ? add_mapping(writer, range, id) : 0;

		for (size_t i = range->first; i < range->end; i++)
			add_location(writer, i, id, bias);
	}
}

/* Most readers of Protocol Buffers refuse a string that is not UTF-8. */
static void add_strings(struct pprof_writer *writer)
{
	vec_for_each(string, &writer->strings.keys) {
		buffer_printable(&writer->part, (const char *)string->data, string->size);
		protobuf_move(&writer->profile, PROFILE_STRING, &writer->part);
	}
}

void pprof_write(const struct stack_set *set, enum weighting weighting, struct atomic_file *output)
{
	struct pprof_writer writer = { .set = set, .next_address = FIRST_FILE_ADDRESS };

	string_id(&writer, "");
	add_description(&writer, weighting);
	add_samples(&writer);
	add_places(&writer);
	add_functions(&writer);
	add_strings(&writer);
	compress_gzip(&writer.profile, &output->text);

	buffer_free(&writer.profile);
	buffer_free(&writer.message);
	buffer_free(&writer.part);
	interner_free(&writer.strings);
	interner_free(&writer.functions);
}
