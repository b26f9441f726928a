#include "views/report/trace_text.h"

const char not_applicable[] = "N/A";

static void add_array(struct bytes bytes, struct buffer *out)
{
	buffer_string(out, "ARRAY[");
	for (size_t i = 0; i < bytes.size; i++) {
		if (i)
			buffer_string(out, ", ");
		buffer_hex(out, bytes.data[i] >> 4, 0);
		buffer_hex(out, bytes.data[i] & 15, 0);
	}
	buffer_char(out, ']');
}

static void add_number(const struct trace_field *field, u64 number, struct buffer *out)
{
	if (strchr(field->type, '*') || (!field->is_signed && strstr(field->type, "long"))) {
		buffer_string(out, "0x");
		buffer_hex(out, number, 0);
	} else if (field->is_signed) {
		buffer_signed(out, (s64)number, 0);
	} else {
		buffer_unsigned(out, number, 0);
	}
}

static bool add_printed_value(const char *name, const char *printed, struct buffer *out)
{
	size_t length = strlen(name);

	for (const char *at = printed; *at; at += strspn(at, " ")) {
		size_t word = strcspn(at, " ");

		if (!strncmp(at, name, length) && at[length] == '=') {
			buffer_add(out, at + length + 1, word - length - 1);
			return true;
		}
		at += word;
	}
	return false;
}

/* A number is shown as it is after "NAME=" in `printed`, if that is given and has it. */
static void add_field(const struct trace_format *format, const struct trace_field *field,
		      struct bytes raw, const char *printed, struct buffer *out)
{
	if (field->is_string) {
		struct bytes text = trace_field_bytes(format, field, raw);

		buffer_untrusted(out, (const char *)text.data, text.size);
	} else if (printed && !strchr(field->name, ' ') &&
		   add_printed_value(field->name, printed, out)) {
		return;
	} else if (field->element_size || field->is_dynamic) {
		add_array(trace_field_bytes(format, field, raw), out);
	} else {
		add_number(field, trace_field_number(format, field, raw), out);
	}
}

static void add_raw_fields(const struct trace_format *format, struct bytes raw, struct buffer *out)
{
	array_for_each(field, format->fields, format->field_count) {
		if (field->is_common)
			continue;
		buffer_char(out, ' ');
		buffer_name(out, field->name, 0);
		buffer_char(out, '=');
		add_field(format, field, raw, NULL, out);
	}
}

/* Printed at most once for each sample. */
static const char *printed_trace(struct keyed_sample *subject, const struct trace_format *format)
{
	if (!subject->printed_trace.size) {
		struct kernel_address_symbolizer symbolizer =
			batch_kernel_symbolizer(subject->batch, subject->sample);

		trace_format_print(format, subject->sample->raw, &symbolizer,
				   &subject->printed_trace);
	}
	return buffer_text(&subject->printed_trace);
}

void read_trace(struct keyed_sample *subject, union stack_label *value)
{
	const struct sample *sample = subject->sample;
	const struct key *key = subject->key;
	const struct trace_format *format = profile_trace_format(subject->profile, sample->event);
	const struct trace_field *field = key_trace_field(key, sample->event);

	if (!format || (key->fields.count && !field)) {
		value->name = not_applicable;
		return;
	}

	bool is_raw = key->is_raw || (field && field->is_string);
	const char *printed = is_raw ? NULL : printed_trace(subject, format);

	subject->scratch.size = 0;
	if (field)
		add_field(format, field, sample->raw, printed, &subject->scratch);
	else if (is_raw)
		add_raw_fields(format, sample->raw, &subject->scratch);
	value->name = collector_name(&subject->collector,
				     field || is_raw ? buffer_text(&subject->scratch) : printed);
}
