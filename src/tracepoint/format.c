#include "tracepoint/format.h"

#include <ctype.h>

#include "base/text.h"
#include "tracepoint/integer.h"

#define PRINT_LABEL "print fmt:"

/* The number after `label`, as in "offset:8;". */
static bool labelled_number(const char *line, const char *label, u32 *value)
{
	const char *at = strstr(line, label);

	if (!at)
		return false;
	at += strlen(label);
	at += strspn(at, " \t");

	u64 number = strtoull(at, NULL, 10);

	*value = (u32)number;
	return isdigit((u8)*at) && number <= UINT32_MAX;
}

static bool take_prefix(const char **text, const char *prefix)
{
	if (!starts_with(*text, prefix))
		return false;
	*text += strlen(prefix);
	*text += strspn(*text, " \t");
	return true;
}

/* Splits "char comm[16]" into the name "comm" and the type "char[16]". */
static void split_declaration(struct trace_field *field, const char *start, const char *end,
			      struct arena *arena)
{
	const char *bounds = end > start && end[-1] == ']' ? strchr(start, '[') : end;

	if (!bounds || bounds > end)
		bounds = end;

	const char *name = bounds;

	while (name > start && (isalnum((u8)name[-1]) || name[-1] == '_'))
		name--;

	const char *type_end = name;

	while (type_end > start && type_end[-1] == ' ')
		type_end--;
	field->name = arena_text(arena, name, (size_t)(bounds - name));
	field->type = arena_printf(arena, "%.*s%.*s", (int)(type_end - start), start,
				   (int)(end - bounds), bounds);
}

static void describe_elements(struct trace_field *field, u8 long_size)
{
	const char *type = field->type;

	field->is_relative = take_prefix(&type, "__rel_loc");
	field->is_dynamic = field->is_relative || take_prefix(&type, "__data_loc");

	const char *bounds = strchr(type, '[');

	if (!bounds && !field->is_dynamic && field->size)
		return;

	struct bytes element = { (const u8 *)type, strcspn(type, "[") };
	char *end = NULL;
	u64 count = bounds ? strtoull(bounds + 1, &end, 0) : 0;

	if (!field->is_dynamic && count && !strcmp(end, "]") && count <= field->size)
		field->element_size = field->size / (u32)count;
	else
		field->element_size = MAX(integer_type_named(element, long_size).size, 1);
	take_prefix(&type, "const ");
	field->is_string = field->element_size == 1 && starts_with(type, "char");
}

static struct error *parse_field(const char *line, struct event_format *format,
				 struct trace_field *field)
{
	const char *end = strchr(line, ';');
	u32 is_signed;

	if (!end || !labelled_number(end, "offset:", &field->offset) ||
	    !labelled_number(end, "size:", &field->size))
		return error_new("a field lacks its offset or size");
	split_declaration(field, line, end, &format->arena);
	describe_elements(field, format->kernel->long_size);
	field->is_signed = labelled_number(end, "signed:", &is_signed) && is_signed;
	field->is_common = starts_with(field->name, "common_");
	return NULL;
}

static struct error *parse_lines(struct bytes text, struct event_format *format)
{
	struct trace_format *view = &format->view;
	AUTO_FREE VEC(struct trace_field) fields = { 0 };
	struct lines lines = lines_of(text);
	struct error *error = NULL;
	bool has_id = false;

	for (struct bytes bytes; !error && lines_next(&lines, &bytes);) {
		AUTO_FREE char *copy = xstrndup((const char *)bytes.data, bytes.size);
		const char *line = copy;

		if (take_prefix(&line, "name:"))
			view->name = arena_strdup(&format->arena, line);
		else if (take_prefix(&line, "ID:"))
			has_id = text_to_u64(line, &view->id);
		else if (take_prefix(&line, "field:") || take_prefix(&line, "field special:"))
			error = error_wrap(parse_field(line, format, vec_add(&fields)), "line %zu",
					   lines.number);
	}
	view->fields =
		arena_copy(&format->arena, fields.items, fields.count * sizeof(*fields.items));
	view->field_count = fields.count;
	if (!error && (!view->name || !has_id))
		return error_new("it lacks its %s", view->name ? "ID" : "name");
	return error;
}

struct error *event_format_parse(struct bytes text, const char *system,
				 const struct traced_kernel *kernel, struct event_format **result)
{
	struct event_format *format = NEW(struct event_format);
	const char *copy = arena_text(&format->arena, (const char *)text.data, text.size);
	/* The print format runs to the end of the file: it may hold newlines. */
	const char *print = strstr(copy, "\n" PRINT_LABEL);

	format->kernel = kernel;
	format->view.system = system;
	format->view.big_endian = kernel->big_endian;
	format->print_source = print ? print + strlen("\n" PRINT_LABEL) : "";
	text.size = print ? (size_t)(print - copy) : text.size;

	struct error *error = parse_lines(text, format);

	if (error)
		event_format_free(format);
	else
		*result = format;
	return error;
}

void event_format_free(struct event_format *format)
{
	arena_free(&format->arena);
	free(format);
}

u8 header_page_long_size(struct bytes text)
{
	AUTO_FREE char *copy = xstrndup((const char *)text.data, text.size);
	const char *commit = strstr(copy, " commit;");
	u32 size;

	return commit && labelled_number(commit, "size:", &size) && (size == 4 || size == 8) ? size
											     : 0;
}

const struct trace_field *trace_format_field(const struct trace_format *format, const char *name)
{
	for (size_t i = 0; i < format->field_count; i++)
		if (!strcmp(format->fields[i].name, name))
			return &format->fields[i];
	return NULL;
}

struct bytes field_storage(const struct trace_field *field, struct bytes raw, bool big_endian)
{
	u64 offset = field->offset, size = field->size;

	if (field->is_dynamic) {
		/* The field holds the data's length and offset, 16 bits each. */
		u64 place =
			load_integer(raw, offset, (struct integer_type){ 4, false }, big_endian);

		offset = (place & 0xffff) + (field->is_relative ? offset + size : 0);
		size = place >> 16;
	} else if (!size && offset <= raw.size) {
		size = raw.size - offset; /* a flexible array */
	}
	if (offset + size > raw.size || !size)
		return bytes_of("");
	return (struct bytes){ raw.data + offset, (size_t)size };
}

u64 trace_field_number(const struct trace_format *format, const struct trace_field *field,
		       struct bytes raw)
{
	if (!is_integer_size(field->size))
		return 0;
	return load_integer(raw, field->offset,
			    (struct integer_type){ (u8)field->size, field->is_signed },
			    format->big_endian);
}

struct bytes trace_field_bytes(const struct trace_format *format, const struct trace_field *field,
			       struct bytes raw)
{
	struct bytes bytes = field_storage(field, raw, format->big_endian);

	if (field->is_string)
		bytes.size = strnlen((const char *)bytes.data, bytes.size);
	return bytes;
}
