/* Which handler of a perf script each sample calls, and with what arguments. */
#include <ctype.h>

#include "tracepoint/integer.h"
#include "tracepoint/value_names.h"
#include "views/python/perf_script.h"

static void add_handler_name(struct pickle *pickle, const struct trace_format *format)
{
	CLEANUP(buffer_free) struct buffer name = { 0 };

	buffer_string(&name, format->system);
	buffer_string(&name, "__");
	buffer_string(&name, format->name);
	pickle_text(pickle, buffer_bytes(&name));
}

static void add_value_name(void *pickle, const struct value_name *entry)
{
	pickle_open(pickle);
	pickle_name(pickle, entry->field->name);
	if (entry->is_flag)
		pickle_text(pickle, entry->separator);
	else
		pickle_name(pickle, NULL);
	if (entry->field->is_signed && !entry->is_flag)
		pickle_signed(pickle, (s64)entry->value);
	else
		pickle_unsigned(pickle, entry->value);
	pickle_text(pickle, entry->name);
	pickle_close(pickle, PICKLE_TUPLE);
}

static void describe_format(const struct trace_format *format, struct pickle *pickle)
{
	pickle_open(pickle);
	pickle_open(pickle);
	for (size_t i = 0; i < format->field_count; i++)
		pickle_name(pickle, format->fields[i].name);
	pickle_close(pickle, PICKLE_LIST);
	pickle_open(pickle);
	trace_format_visit_value_names(format, add_value_name, pickle);
	pickle_close(pickle, PICKLE_LIST);
	pickle_close(pickle, PICKLE_TUPLE);
}

void perf_script_describe(const struct profile *profile, struct pickle *pickle)
{
	pickle_open(pickle);
	vec_for_each(event, &profile->recording->events) {
		const struct trace_format *format = profile_trace_format(profile, *event);

		if (!format)
			continue;
		add_handler_name(pickle, format);
		describe_format(format, pickle);
	}
	pickle_close(pickle, PICKLE_DICTIONARY);
}

/* An array of u8 counts as text if it holds printable characters and then a NUL. */
static bool cut_to_text(struct bytes *bytes)
{
	size_t length = 0;

	while (length < bytes->size && bytes->data[length] < 0x80 &&
	       (isprint(bytes->data[length]) || isspace(bytes->data[length])))
		length++;
	if (!length || length == bytes->size || bytes->data[length] || bytes->data[bytes->size - 1])
		return false;
	bytes->size = length;
	return true;
}

static void add_field(struct pickle *pickle, const struct trace_format *format,
		      const struct trace_field *field, struct bytes raw)
{
	struct bytes bytes = trace_field_bytes(format, field, raw);

	if (field->is_string || (field->element_size == 1 && cut_to_text(&bytes)))
		pickle_text(pickle, bytes);
	else if (field->element_size || field->is_dynamic || !is_integer_size(field->size))
		pickle_bytearray(pickle, bytes);
	else if (field->is_signed)
		pickle_signed(pickle, (s64)trace_field_number(format, field, raw));
	else
		pickle_unsigned(pickle, trace_field_number(format, field, raw));
}

/* The handler's name, the dictionary, the file and the line, and for a tracepoint its fields. */
static void add_sample_call(struct profile *profile, struct batch *batch,
			    const struct sample *sample, struct pickle *pickle)
{
	const struct trace_format *format = profile_trace_format(profile, sample->event);
	const struct location *place = sample->ip.location;

	pickle_open(pickle);
	if (format)
		add_handler_name(pickle, format);
	else
		pickle_name(pickle, "process_event");
	perf_script_sample(profile, batch, sample, pickle);
	pickle_name(pickle, place->source_count ? place->source->file : NULL);
	pickle_unsigned(pickle, place->source_count ? place->source->line : 0);
	for (size_t i = 0; format && i < format->field_count; i++)
		add_field(pickle, format, &format->fields[i], sample->raw);
	pickle_close(pickle, PICKLE_TUPLE);
}

static void add_place(struct pickle *pickle, const struct sample *sample)
{
	pickle_signed(pickle, (s32)sample->cpu);
	pickle_signed(pickle, sample->pid);
	pickle_signed(pickle, sample->tid);
}

static void add_switch_call(const struct sample *sample, struct pickle *pickle)
{
	const s32 host = -1, no_guest = 0, no_guest_cpu = -1;
	struct switch_fields change;

	if (!switch_decode(&sample->record, sample->event, &change))
		return;
	pickle_open(pickle);
	pickle_name(pickle, "context_switch");
	pickle_unsigned(pickle, sample->time);
	add_place(pickle, sample);
	pickle_signed(pickle, change.other_pid);
	pickle_signed(pickle, change.other_tid);
	pickle_signed(pickle, host);
	pickle_bool(pickle, change.is_out);
	pickle_bool(pickle, change.is_out && change.is_preemption);
	pickle_signed(pickle, no_guest);
	pickle_signed(pickle, no_guest_cpu);
	pickle_close(pickle, PICKLE_TUPLE);
}

static void add_throttle_call(const struct sample *sample, struct pickle *pickle)
{
	struct cursor body = record_body(&sample->record, sample->event);

	pickle_open(pickle);
	pickle_name(pickle, sample->record.type == RECORD_THROTTLE ? "throttle" : "unthrottle");
	/* The time, the id and the stream's id. */
	for (int i = 0; i < 3; i++)
		pickle_unsigned(pickle, cursor_u64(&body));
	add_place(pickle, sample);
	pickle_close(pickle, PICKLE_TUPLE);
}

void perf_script_calls(struct profile *profile, struct batch *batch, struct pickle *pickle)
{
	pickle_open(pickle);
	array_for_each(sample, batch->samples, batch->count) {
		enum record_type type = sample->record.type;

		if (type == RECORD_SAMPLE)
			add_sample_call(profile, batch, sample, pickle);
		else if (!filter_admits(profile->filter, sample->time, sample->cpu))
			continue;
		else if (type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE)
			add_switch_call(sample, pickle);
		else if (type == RECORD_THROTTLE || type == RECORD_UNTHROTTLE)
			add_throttle_call(sample, pickle);
	}
	pickle_close(pickle, PICKLE_LIST);
}
