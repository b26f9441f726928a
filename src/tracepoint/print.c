/* Running a compiled print format on a sample. */
#include "tracepoint/program.h"
#include "tracepoint/render.h"

static int amount_of(const struct expression *star, int written, const struct trace_sample *sample)
{
	if (likely(!star))
		return written;

	s32 amount = (s32)evaluate_number(star, sample);

	return MAX(MIN(amount, WIDEST_FIELD), -WIDEST_FIELD);
}

/* Turns the spaces before a number into zeros, and moves its sign before them. */
static void pad_with_zeros(struct buffer *out, size_t start)
{
	char *first = out->data + start, *at = first;

	while (*at == ' ')
		*at++ = '0';
	if (*at == '-') {
		*at = '0';
		*first = '-';
	}
}

static inline u64 argument_of(const struct print_step *step, const struct trace_sample *sample)
{
	return convert_integer(number_of(step->value, sample), step->type);
}

static void print_integer(const struct print_step *step, u64 value, int width, struct buffer *out)
{
	size_t start = out->size;

	if (step->conversion == CONVERT_HEX)
		buffer_hex(out, value, width);
	else if (step->type.is_signed)
		buffer_signed(out, (s64)value, width);
	else
		buffer_unsigned(out, value, width);
	if (step->zero_padded)
		pad_with_zeros(out, start);
}

static void run_conversion(const struct print_step *step, const struct trace_sample *sample,
			   struct buffer *out)
{
	int width = amount_of(step->width_value, step->width, sample);
	int precision = amount_of(step->precision_value, step->precision, sample);
	size_t start = out->size;
	char character;

	if (step->left_aligned)
		width = -abs(width);
	switch (step->conversion) {
	case CONVERT_DECIMAL:
	case CONVERT_HEX:
		print_integer(step, argument_of(step, sample), width, out);
		return;
	case CONVERT_BY_PRINTF:
		buffer_printf(out, step->detail, width, precision,
			      (unsigned long long)argument_of(step, sample));
		return;
	case CONVERT_POINTEE:
		render_pointee(out, step->detail, width, evaluate_memory(step->value, sample),
			       sample->kernel);
		return;
	case CONVERT_UNKNOWN:
		buffer_char(out, '?');
		break;
	case CONVERT_CHARACTER:
		character = (char)argument_of(step, sample);
		buffer_untrusted(out, &character, character ? 1 : 0);
		break;
	case CONVERT_STRING:
		evaluate_text(step->value, sample, precision < 0 ? SIZE_MAX : (size_t)precision,
			      out);
		break;
	case CONVERT_POINTER:
		render_pointer(out, step->detail, argument_of(step, sample), sample->symbolizer);
		break;
	default:
		return;
	}
	if (width)
		buffer_pad(out, start, width);
}

static void run_step(const struct print_step *step, const struct trace_sample *sample,
		     struct buffer *out)
{
	add_printable(out, step->text);
	if (step->conversion == CONVERT_PLAIN_INT)
		buffer_signed(out, (s64)argument_of(step, sample), 0);
	else if (step->conversion == CONVERT_PLAIN_STRING)
		render_string(out, field_storage(step->value->field, sample->raw,
						 sample->kernel->big_endian));
	else
		run_conversion(step, sample, out);
}

static void print_field_value(const struct trace_format *format, const struct trace_field *field,
			      const struct trace_sample *sample, struct buffer *out)
{
	struct bytes bytes = trace_field_bytes(format, field, sample->raw);
	u64 number = trace_field_number(format, field, sample->raw);

	if (field->is_string)
		render_string(out, bytes);
	else if (field->element_size || !is_integer_size(field->size))
		render_array(out, bytes, bytes.size, field->element_size, sample->kernel);
	else if (strchr(field->type, '*'))
		render_prefixed_hex(out, number);
	else if (field->is_signed)
		buffer_signed(out, (s64)number, 0);
	else
		buffer_unsigned(out, number, 0);
}

static void print_each_field(const struct trace_format *format, const struct trace_sample *sample,
			     struct buffer *out)
{
	const char *separator = "";

	array_for_each(field, format->fields, format->field_count) {
		if (field->is_common)
			continue;
		buffer_string(out, separator);
		buffer_name(out, field->name, 0);
		buffer_char(out, '=');
		print_field_value(format, field, sample, out);
		separator = " ";
	}
}

void trace_format_print(const struct trace_format *format, struct bytes raw,
			const struct kernel_address_symbolizer *symbolizer, struct buffer *out)
{
	struct event_format *event = event_format_of(format);
	struct trace_sample sample = { raw, event->kernel, symbolizer };

	if (!print_program_of(event)) {
		print_each_field(format, &sample, out);
		return;
	}
	for (size_t i = 0; i < event->program->count; i++)
		run_step(&event->program->steps[i], &sample, out);
}
