#include "views/script/field_request.h"

#include "base/text.h"
#include "views/dump/attr_text.h"

#define SOFTWARE_DUMMY 9
#define SOFTWARE_BPF_OUTPUT 10

static const char needs_trace_decoder[] = "comes from hardware traces, which afar does not decode";
static const char not_written[] = "is one that perf has and afar does not";

static const struct {
	const char *name, *reason;
} missing_fields[] = {
	{ "callindent", needs_trace_decoder },
	{ "synth", needs_trace_decoder },
	{ "ipc", needs_trace_decoder },
	{ "disasm", not_written },
	{ "brstackinsnlen", not_written },
	{ "brstackdisasm", not_written },
	{ "machine_pid", needs_trace_decoder },
	{ "vcpu", needs_trace_decoder },
	{ "brcntr", not_written },
	{ "metric", not_written },
	{ "srccode", "is not in the board build" },
};

static const char *const class_prefixes[] = {
	[EVENT_HARDWARE] = "hw:", [EVENT_SOFTWARE] = "sw:",      [EVENT_TRACEPOINT] = "trace:",
	[EVENT_RAW] = "raw:",     [EVENT_BREAKPOINT] = "break:",
};

static const struct script_field *find_field(const char *name)
{
	for (const struct script_field *field = script_fields; field->name; field++)
		if (!strcmp(name, field->name))
			return field;
	return NULL;
}

static bool is_foreign(const struct script_field *field, unsigned classes)
{
	return field->only_for && !(field->only_for & classes);
}

/* A field that afar lacks may still be removed. */
static struct error *unknown_field(const char *name, bool removes)
{
	CLEANUP(buffer_free) struct buffer names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(missing_fields); i++)
		if (!strcmp(name, missing_fields[i].name))
			return removes ? NULL
				       : error_new("the field '%s' %s", name,
						   missing_fields[i].reason);
	for (const struct script_field *field = script_fields; field->name; field++)
		buffer_printf(&names, " %s", field->name);
	return error_new("there is no field '%s'; the fields are%s", name, buffer_text(&names));
}

static struct error *add_word(field_request *request, unsigned classes, const char *word)
{
	bool removes = word[0] == '-';
	const char *name = word + (removes || word[0] == '+');
	const struct script_field *field = find_field(name);

	if (!field)
		return unknown_field(name, removes);
	if (!removes && is_foreign(field, classes))
		return error_new("the field '%s' is not valid after '%s'", name,
				 class_prefixes[__builtin_ctz(classes)]);
	vec_push(request,
		 (struct field_change){ classes, field, removes ? WISH_REMOVED : WISH_ADDED });
	return NULL;
}

static struct error *add_list(field_request *request, unsigned classes, const char *text)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list words = { 0 };
	size_t signed_count = 0;

	text_split(text, ',', &arena, &words);
	vec_for_each(word, &words)
		signed_count += **word == '+' || **word == '-';
	if (!signed_count)
		vec_push(request, (struct field_change){ classes, NULL, WISH_REMOVED });
	vec_for_each(word, &words)
		TRY(add_word(request, classes, *word));
	if (signed_count && signed_count < words.count)
		return error_new("'%s' mixes a list of fields with changes by + and -", text);
	if (!words.count && classes == FOR_ALL)
		return error_new("the list of fields is empty");
	return NULL;
}

struct error *field_request_add(field_request *request, const char *text)
{
	if (!strchr(text, ':'))
		return add_list(request, FOR_ALL, text);
	for (unsigned type = 0; type < ARRAY_SIZE(class_prefixes); type++)
		if (class_prefixes[type] && starts_with(text, class_prefixes[type]))
			return add_list(request, 1U << type, text + strlen(class_prefixes[type]));
	return error_new("'%s' starts with no type of event: use hw:, sw:, trace:, raw: or break:",
			 text);
}

u64 event_sampled_bits(const struct event *event)
{
	const struct event_attr *leader = &event->leader->attr;
	bool read_by_leader = leader->sample_type & SAMPLE_READ &&
			      leader->read_format & READ_GROUP && !event->attr.sample_period;

	return read_by_leader ? leader->sample_type : event->attr.sample_type;
}

static bool is_software(const struct event *event, u64 config)
{
	return event->attr.type == EVENT_SOFTWARE && event->attr.config == config;
}

/* The last word counts. A NULL field is removed if a list has replaced the defaults. */
static enum field_wish wish_for(const field_request *request, unsigned classes,
				const struct script_field *field)
{
	enum field_wish wish = WISH_NONE;

	vec_for_each(change, request)
		if (change->classes & classes && (!change->field || change->field == field))
			wish = change->wish;
	return wish;
}

/* The words are interface: perf2bolt carries on only if it finds these. */
static struct error *refuse_absent_field(const struct script_field *field,
					 const struct event *event)
{
	const char *flag = field->record_flag;

	return error_new("Samples for '%s' event do not have %s attribute set. Cannot print '%s' "
			 "field.%s%s",
			 event->name, sample_bit_name(field->sampled_as), field->name,
			 flag ? " Record with " : "", flag ?: "");
}

struct error *field_request_settle(const field_request *request, const struct recording *recording,
				   const struct event *event, bool shows_stacks, field_list *fields)
{
	unsigned classes =
		(event->attr.type <= EVENT_BREAKPOINT ? 1U << event->attr.type : FOR_OTHER_TYPES) |
		(shows_stacks ? FOR_STACKS : 0);
	bool is_listed = wish_for(request, classes, NULL) == WISH_REMOVED;
	/* A dummy event has no samples, and a decoder would fill in those of a hardware trace. */
	bool may_lack =
		is_software(event, SOFTWARE_DUMMY) || recording->features[FEATURE_AUXTRACE].data;

	for (const struct script_field *field = script_fields; field->name; field++) {
		enum field_wish wish = wish_for(request, classes, field);
		bool is_wanted =
			wish == WISH_NONE ? field->default_for & classes : wish == WISH_ADDED;

		/* The one field for software events is the output of BPF programs. */
		if (!is_wanted || is_foreign(field, classes) ||
		    (field->only_for == FOR_SOFTWARE && !is_software(event, SOFTWARE_BPF_OUTPUT)))
			continue;
		/* Without a list, "+srcline" is for the events that show an address. */
		if (is_listed && field->companion &&
		    wish_for(request, classes, find_field(field->companion)) != WISH_ADDED)
			return error_new("cannot print '%s' without '%s'", field->name,
					 field->companion);
		if (!field->sampled_as || event_sampled_bits(event) & field->sampled_as)
			vec_push(fields, field);
		else if (wish == WISH_ADDED && !may_lack)
			return refuse_absent_field(field, event);
	}
	return NULL;
}
