/* A tracepoint's fields in the library's public form. */
#include "api/views.h"
#include "tracepoint/integer.h"

static enum afar_field_kind kind_of(const struct trace_field *field)
{
	if (field->is_string)
		return AFAR_FIELD_TEXT;
	if (field->element_size > 1 && is_integer_size(field->element_size))
		return AFAR_FIELD_ARRAY;
	if (field->element_size || field->is_dynamic || !is_integer_size(field->size))
		return AFAR_FIELD_BYTES;
	return AFAR_FIELD_NUMBER;
}

static const struct afar_field *make_view(struct field_table *table,
					  const struct trace_format *format,
					  const struct trace_field *field, struct bytes raw)
{
	struct arena *arena = &table->arena;
	const char *name = interner_string(&table->names, field->name);
	struct afar_field *view = ARENA_NEW(arena, struct afar_field);
	struct bytes bytes = trace_field_bytes(format, field, raw);

	*view = (struct afar_field){ name, kind_of(field), field->is_signed, bytes.size };
	if (view->kind == AFAR_FIELD_TEXT || view->kind == AFAR_FIELD_BYTES) {
		view->bytes =
			bytes.size ? arena_text(arena, (const char *)bytes.data, bytes.size) : "";
		return view;
	}

	bool is_array = view->kind == AFAR_FIELD_ARRAY;
	struct integer_type type = { (u8)(is_array ? field->element_size : field->size),
				     field->is_signed };

	view->count = is_array ? bytes.size / type.size : 1;

	u64 *numbers = arena_alloc(arena, (view->count + 1) * sizeof(*numbers));

	for (size_t i = 0; i < view->count; i++)
		numbers[i] = load_integer(bytes, i * type.size, type, format->big_endian);
	view->numbers = numbers;
	return view;
}

void field_table_fill(struct field_table *table, const struct trace_format *format,
		      struct bytes raw)
{
	table->list.count = 0;
	arena_free(&table->arena);
	for (size_t i = 0; format && raw.size && i < format->field_count; i++)
		if (!format->fields[i].is_common)
			vec_push(&table->list, make_view(table, format, &format->fields[i], raw));
}

void field_table_free(struct field_table *table)
{
	interner_free(&table->names);
	vec_free(&table->list);
	arena_free(&table->arena);
}
