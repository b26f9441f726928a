#include "views/script/fields.h"

#include "base/text.h"

#define SOFTWARE_DUMMY 9
#define SOFTWARE_BPF_OUTPUT 10

#define OTHER_CLASS (FIELD_CLASS_COUNT - 1)

#define HEADING_FIELDS (FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT)
#define PLACE_FIELDS (FIELD_IP | FIELD_SYMBOL | FIELD_SYMBOL_OFFSET | FIELD_DSO)
#define MEMORY_FIELDS                                                                   \
	(FIELD_ADDRESS | FIELD_DATA_SOURCE | FIELD_WEIGHT | FIELD_INSTRUCTION_LATENCY | \
	 FIELD_RETIRE_LATENCY | FIELD_PHYSICAL_ADDRESS | FIELD_DATA_PAGE_SIZE |         \
	 FIELD_CODE_PAGE_SIZE)

struct field {
	const char *name;
	u32 bit;
	u64 sampled_as;          /* any of these SAMPLE_* bits; 0 if it can always be printed */
	const char *record_flag; /* that makes a recorder sample it; NULL if that is the default */
};

static const struct field known_fields[] = {
	{ "comm", FIELD_COMM, 0, NULL },
	{ "pid", FIELD_PID, SAMPLE_TID, NULL },
	{ "tid", FIELD_TID, SAMPLE_TID, NULL },
	{ "cpu", FIELD_CPU, SAMPLE_CPU, "--sample-cpu" },
	{ "misc", FIELD_MISC, 0, NULL },
	{ "tod", FIELD_TIME_OF_DAY, SAMPLE_TIME, "-T" },
	{ "time", FIELD_TIME, SAMPLE_TIME, "-T" },
	{ "period", FIELD_PERIOD, 0, NULL },
	{ "event", FIELD_EVENT, 0, NULL },
	{ "trace", FIELD_TRACE, SAMPLE_RAW, "-R" },
	{ "addr", FIELD_ADDRESS, SAMPLE_ADDR, "-d" },
	{ "data_src", FIELD_DATA_SOURCE, SAMPLE_DATA_SRC, "-d" },
	{ "weight", FIELD_WEIGHT, SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "ins_lat", FIELD_INSTRUCTION_LATENCY, SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "retire_lat", FIELD_RETIRE_LATENCY, SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "cgroup", FIELD_CGROUP, SAMPLE_CGROUP, "--all-cgroups" },
	{ "ip", FIELD_IP, SAMPLE_IP, NULL },
	{ "sym", FIELD_SYMBOL, 0, NULL },
	{ "symoff", FIELD_SYMBOL_OFFSET, 0, NULL },
	{ "dso", FIELD_DSO, 0, NULL },
	{ "dsoff", FIELD_DSO_OFFSET, 0, NULL },
	{ "srcline", FIELD_SOURCE_LINE, 0, NULL },
	{ "iregs", FIELD_INTERRUPT_REGISTERS, SAMPLE_REGS_INTR, "--intr-regs" },
	{ "uregs", FIELD_USER_REGISTERS, SAMPLE_REGS_USER, "--user-regs" },
	{ "brstack", FIELD_BRANCHES, 0, NULL },
	{ "brstacksym", FIELD_BRANCH_SYMBOLS, 0, NULL },
	{ "brstackoff", FIELD_BRANCH_OFFSETS, 0, NULL },
	{ "bpf-output", FIELD_BPF_OUTPUT, 0, NULL },
	{ "phys_addr", FIELD_PHYSICAL_ADDRESS, SAMPLE_PHYS_ADDR, "--phys-data" },
	{ "data_page_size", FIELD_DATA_PAGE_SIZE, SAMPLE_DATA_PAGE_SIZE, "--data-page-size" },
	{ "code_page_size", FIELD_CODE_PAGE_SIZE, SAMPLE_CODE_PAGE_SIZE, "--code-page-size" },
};

static const char needs_trace_decoder[] = "comes from hardware traces, which afar does not decode";
static const char needs_instructions[] = "shows instructions, which afar script does not read";
static const char needs_guests[] = "describes virtual machines, which afar does not follow";
static const char not_written[] = "is one that perf has and afar does not";

static const struct {
	const char *name, *reason;
} missing_fields[] = {
	{ "flags", needs_trace_decoder },
	{ "callindent", needs_trace_decoder },
	{ "synth", needs_trace_decoder },
	{ "ipc", needs_trace_decoder },
	{ "insn", needs_instructions },
	{ "insnlen", needs_instructions },
	{ "disasm", needs_instructions },
	{ "brstackinsn", needs_instructions },
	{ "brstackinsnlen", needs_instructions },
	{ "brstackdisasm", needs_instructions },
	{ "machine_pid", needs_guests },
	{ "vcpu", needs_guests },
	{ "brcntr", not_written },
	{ "metric", not_written },
	{ "srccode", not_written },
};

static const char *const class_prefixes[FIELD_CLASS_COUNT] = {
	[EVENT_HARDWARE] = "hw:", [EVENT_SOFTWARE] = "sw:",      [EVENT_TRACEPOINT] = "trace:",
	[EVENT_RAW] = "raw:",     [EVENT_BREAKPOINT] = "break:",
};

/* The fields that mean nothing for a class of events. */
static u32 foreign_fields(unsigned class)
{
	return (class == EVENT_TRACEPOINT ? 0 : FIELD_TRACE) |
	       (class == EVENT_SOFTWARE ? 0 : FIELD_BPF_OUTPUT);
}

static struct error *unknown_field(const char *name)
{
	CLEANUP(buffer_free) struct buffer names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++)
		buffer_printf(&names, " %s", known_fields[i].name);
	return error_new("there is no field '%s'; the fields are%s", name, buffer_text(&names));
}

static struct error *parse_word(const char *word, struct field_choice *list)
{
	bool removes = word[0] == '-';
	const char *name = word + (removes || word[0] == '+');

	for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++) {
		if (strcmp(name, known_fields[i].name) != 0)
			continue;
		*(removes ? &list->removed : &list->added) |= known_fields[i].bit;
		*(removes ? &list->added : &list->removed) &= ~known_fields[i].bit;
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(missing_fields); i++) {
		if (!strcmp(name, missing_fields[i].name))
			return removes ? NULL
				       : error_new("the field '%s' %s", name,
						   missing_fields[i].reason);
	}
	return unknown_field(name);
}

static struct error *parse_list(const char *text, struct field_choice *list)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	string_list words = { 0 };
	struct error *error = NULL;
	size_t signed_count = 0;

	text_split(text, ',', &arena, &words);
	for (size_t i = 0; i < words.count && !error; i++) {
		signed_count += words.items[i][0] == '+' || words.items[i][0] == '-';
		error = parse_word(words.items[i], list);
	}
	if (!error && signed_count && signed_count < words.count)
		error = error_new("'%s' mixes a list of fields with changes by + and -", text);
	list->replaces_defaults = !signed_count;
	vec_free(&words);
	return error;
}

static void apply_list(struct field_choice *choice, const struct field_choice *list)
{
	if (list->replaces_defaults) {
		*choice = *list;
		return;
	}
	choice->added = (choice->added & ~list->removed) | list->added;
	choice->removed = (choice->removed & ~list->added) | list->removed;
}

static const char *first_field_name(u32 fields)
{
	const struct field *field = known_fields;

	while (!(field->bit & fields))
		field++;
	return field->name;
}

static struct error *add_for_one_class(struct field_request *request, const char *text)
{
	for (unsigned class = 0; class < FIELD_CLASS_COUNT; class ++) {
		const char *prefix = class_prefixes[class];
		struct field_choice list = { 0 };

		if (!prefix || !starts_with(text, prefix))
			continue;
		TRY(parse_list(text + strlen(prefix), &list));
		if (list.added & foreign_fields(class))
			return error_new("the field '%s' is not valid after '%s'",
					 first_field_name(list.added & foreign_fields(class)),
					 prefix);
		apply_list(&request->classes[class], &list);
		return NULL;
	}
	return error_new("'%s' starts with no type of event: use hw:, sw:, trace:, raw: or break:",
			 text);
}

struct error *field_request_add(struct field_request *request, const char *text)
{
	struct field_choice list = { 0 };

	if (strchr(text, ':'))
		return add_for_one_class(request, text);
	TRY(parse_list(text, &list));
	if (list.replaces_defaults && !list.added)
		return error_new("the list of fields is empty");
	for (unsigned class = 0; class < FIELD_CLASS_COUNT; class ++)
		apply_list(&request->classes[class], &list);
	return NULL;
}

u64 event_sampled_bits(const struct event *event)
{
	const struct event_attr *leader = &event->leader->attr;
	bool read_by_leader = leader->sample_type & SAMPLE_READ &&
			      leader->read_format & READ_GROUP && !event->attr.sample_period;

	return read_by_leader ? leader->sample_type : event->attr.sample_type;
}

static u32 default_fields(const struct event *event, bool hide_call_graph)
{
	const u32 usual = HEADING_FIELDS | FIELD_PERIOD | PLACE_FIELDS;
	bool shows_chain = event_sampled_bits(event) & SAMPLE_CALLCHAIN && !hide_call_graph;

	switch (event->attr.type) {
	case EVENT_TRACEPOINT:
		return HEADING_FIELDS | FIELD_TRACE | (shows_chain ? PLACE_FIELDS : 0);
	case EVENT_SOFTWARE:
		return usual | FIELD_BPF_OUTPUT;
	case EVENT_RAW:
		return usual | MEMORY_FIELDS;
	default:
		return usual;
	}
}

static bool is_software(const struct event *event, u64 config)
{
	return event->attr.type == EVENT_SOFTWARE && event->attr.config == config;
}

static struct error *drop_unsampled(const struct event *event, u32 required, u32 *fields)
{
	u64 sampled = event_sampled_bits(event);

	for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++) {
		const struct field *field = &known_fields[i];

		if (!(*fields & field->bit) || !field->sampled_as || sampled & field->sampled_as)
			continue;
		if (required & field->bit)
			return error_new(
				"cannot print '%s': the samples of '%s' do not hold it%s%s",
				field->name, event->name,
				field->record_flag ? "; record with " : "",
				field->record_flag ? field->record_flag : "");
		*fields &= ~field->bit;
	}
	return NULL;
}

static struct error *check_companions(u32 asked, u32 fields)
{
	if (asked & FIELD_SYMBOL_OFFSET && !(fields & FIELD_SYMBOL))
		return error_new("cannot print 'symoff' without 'sym'");
	if (asked & FIELD_SOURCE_LINE && !(fields & FIELD_IP))
		return error_new("cannot print 'srcline' without 'ip'");
	return NULL;
}

struct error *field_request_settle(const struct field_request *request,
				   const struct recording *recording, const struct event *event,
				   bool hide_call_graph, u32 *fields)
{
	unsigned class = MIN(event->attr.type, OTHER_CLASS);
	const struct field_choice *choice = &request->classes[class];
	u32 defaults = choice->replaces_defaults ? 0 : default_fields(event, hide_call_graph);
	/* A dummy event has no samples, and a decoder would fill in those of a hardware trace. */
	bool may_lack =
		is_software(event, SOFTWARE_DUMMY) || recording->features[FEATURE_AUXTRACE].data;

	*fields = (defaults | choice->added) & ~choice->removed & ~foreign_fields(class);
	/* "+srcline" is meant for the events that show an address at all. */
	TRY(check_companions(choice->replaces_defaults ? choice->added : 0, *fields));
	TRY(drop_unsampled(event, may_lack ? 0 : choice->added, fields));
	if (!is_software(event, SOFTWARE_BPF_OUTPUT))
		*fields &= ~FIELD_BPF_OUTPUT;
	if (*fields & FIELD_DSO_OFFSET)
		*fields |= FIELD_DSO;
	return NULL;
}
