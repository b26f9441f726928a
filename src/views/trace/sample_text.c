#include "views/trace/sample_text.h"

#include "views/script/frames.h"

#define STACK_INDENT 39
#define SOFTWARE_MINOR_FAULTS 5
#define SOFTWARE_MAJOR_FAULTS 6

unsigned fault_kind_of(const struct event *event)
{
	const struct event_attr *attr = &event->attr;

	if (attr->type != EVENT_SOFTWARE || !(attr->sample_type & SAMPLE_ADDR))
		return 0;
	return attr->config == SOFTWARE_MAJOR_FAULTS   ? FAULTS_MAJOR
	       : attr->config == SOFTWARE_MINOR_FAULTS ? FAULTS_MINOR
						       : 0;
}

static void print_field(const struct trace_format *format, const struct trace_field *field,
			struct bytes raw, struct buffer *out)
{
	struct bytes bytes = trace_field_bytes(format, field, raw);

	if (field->is_string) {
		buffer_char(out, '"');
		buffer_untrusted(out, (const char *)bytes.data, bytes.size);
		buffer_char(out, '"');
	} else if (field->element_size || field->is_dynamic) {
		for (size_t i = 0; i < bytes.size; i++)
			buffer_printf(out, "%02x", bytes.data[i]);
	} else if (strchr(field->type, '*')) {
		buffer_printf(out, "%#" PRIx64, trace_field_number(format, field, raw));
	} else if (field->is_signed) {
		buffer_signed(out, (s64)trace_field_number(format, field, raw), 0);
	} else {
		buffer_unsigned(out, trace_field_number(format, field, raw), 0);
	}
}

static void print_fields(const struct trace_format *format, struct bytes raw, struct buffer *out)
{
	const char *separator = "";

	array_for_each(field, format->fields, format->field_count) {
		if (field->is_common ||
		    (!field->is_string && !field->element_size && !field->is_dynamic &&
		     !trace_field_number(format, field, raw)))
			continue;
		buffer_string(out, separator);
		buffer_name(out, field->name, 0);
		buffer_string(out, ": ");
		print_field(format, field, raw, out);
		separator = ", ";
	}
}

void print_other_event(const struct profile *profile, const struct trace_options *options,
		       struct batch *batch, const struct sample *sample, struct buffer *out)
{
	const struct trace_format *format = profile_trace_format(profile, sample->event);

	buffer_name(out, sample->event->name, 0);
	buffer_char(out, '(');
	if (format && options->uses_print_format) {
		struct kernel_address_symbolizer symbolizer =
			batch_kernel_symbolizer(batch, sample);

		trace_format_print(format, sample->raw, &symbolizer, out);
	} else if (format) {
		print_fields(format, sample->raw, out);
	}
	buffer_string(out, ")\n");
}

static void print_place(const struct frame *frame, bool with_offset, struct buffer *out)
{
	const struct location *location = frame->location;

	if (location->symbol)
		print_symbol(location, with_offset, out);
	else
		buffer_printf(out, with_offset ? "%#" PRIx64 : "[%#" PRIx64 "]",
			      location->dso ? location->offset : frame->address);
}

void print_fault(const struct profile *profile, const struct sample *sample, struct buffer *out)
{
	struct sample_fields fields = { 0 };

	sample_all_fields(sample, profile->recording, &fields);

	const struct mapping *mapping =
		sample->user_space ? address_space_find(sample->user_space, fields.address) : NULL;
	bool is_file = mapping && mapping->dso->kind <= DSO_VDSO;

	buffer_string(out,
		      fault_kind_of(sample->event) == FAULTS_MAJOR ? "majfault [" : "minfault [");
	print_place(&sample->ip, true, out);
	buffer_string(out, "] => ");
	if (mapping) {
		buffer_name(out, mapping->dso->path, 0);
		buffer_char(out, '@');
	}
	buffer_printf(out, "0x%" PRIx64 " (%s)\n",
		      is_file ? fields.address - mapping->start + mapping->offset : fields.address,
		      !mapping              ? "??"
		      : mapping->executable ? "x."
					    : "d.");
}

bool print_sample_stack(const struct trace_options *options, const struct sample *sample,
			bool with_kernel, struct buffer *out)
{
	unsigned depth = 0;

	if (!(sample->event->attr.sample_type & SAMPLE_CALLCHAIN))
		return true;
	array_for_each(frame, sample->frames, sample->frame_count) {
		const struct dso *dso = frame->location->dso;

		if (!with_kernel && dso && dso_is_in_kernel(dso))
			continue;
		if (++depth > options->max_stack && options->max_stack)
			continue;
		buffer_repeat(out, ' ', STACK_INDENT);
		print_place(frame, false, out);
		print_dso(frame->location, SHOW_DSO, out);
		buffer_char(out, '\n');
	}
	return depth >= options->min_stack;
}
