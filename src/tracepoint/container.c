/* The TRACING_DATA section: copies of tracefs files, each after its size. */
#include "base/cursor.h"
#include "base/text.h"
#include "tracepoint/format.h"

#define MAGIC "\x17\x08\x44tracing"

struct tracing_data {
	struct traced_kernel kernel;
	struct map formats; /* by id */
	struct arena arena;
};

static struct error *cut_short(const char *part)
{
	return error_new("it ends inside %s", part);
}

static struct error *read_named_file(struct cursor *cursor, const char *name, struct bytes *text)
{
	bool is_there = !strcmp(cursor_string(cursor), name);

	*text = cursor_bytes(cursor, cursor_u64(cursor));
	if (cursor->failed)
		return cut_short(name);
	return is_there ? NULL : error_new("%s is missing", name);
}

static struct error *read_header(struct cursor *cursor, struct traced_kernel *kernel)
{
	const u8 *magic = cursor_take(cursor, strlen(MAGIC));
	struct bytes page, event;

	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)))
		return error_new("its magic number is wrong");
	cursor_string(cursor); /* version */
	kernel->big_endian = cursor->big_endian = cursor_u8(cursor);

	u8 recorder_long_size = cursor_u8(cursor);

	cursor_u32(cursor); /* page size */
	if (cursor->failed)
		return cut_short("its header");
	TRY(read_named_file(cursor, "header_page", &page));
	TRY(read_named_file(cursor, "header_event", &event));

	/* The recorder may be a 32-bit program on a 64-bit kernel. */
	u8 long_size = header_page_long_size(page);

	kernel->long_size = long_size ? long_size : recorder_long_size;
	if (kernel->long_size != 4 && kernel->long_size != 8)
		return error_new("a long cannot have %u bytes", kernel->long_size);
	return NULL;
}

static struct error *read_system(struct cursor *cursor, const char *name, struct tracing_data *data)
{
	const char *system = arena_strdup(&data->arena, name);

	for (u32 left = cursor_u32(cursor); left; left--) {
		struct bytes text = cursor_bytes(cursor, cursor_u64(cursor));
		struct event_format *format;

		if (cursor->failed)
			break;
		TRY(error_wrap(event_format_parse(text, system, &data->kernel, &format),
			       "the event format at byte %zu", cursor_offset(cursor) - text.size));
		if (map_get(&data->formats, format->view.id))
			event_format_free(format);
		else
			map_put(&data->formats, format->view.id, format);
	}
	return cursor->failed ? cut_short("its event formats") : NULL;
}

/* Each line reads: 0xffffffff82345678 : "Start context switch" */
static void read_kernel_strings(struct bytes text, struct tracing_data *data)
{
	struct lines lines = lines_of(text);

	for (struct bytes bytes; lines_next(&lines, &bytes);) {
		char *line = arena_text(&data->arena, (const char *)bytes.data, bytes.size);
		char *open = strchr(line, '"'), *close = strrchr(line, '"');

		if (open == close)
			continue;
		*close = '\0';
		if (ends_with(open, "\\n"))
			close[-2] = '\0';
		map_put(&data->kernel.strings, strtoull(line, NULL, 16), open + 1);
	}
}

static struct error *read_all(struct cursor *cursor, struct tracing_data *data)
{
	TRY(read_header(cursor, &data->kernel));
	TRY(read_system(cursor, "ftrace", data));
	for (u32 left = cursor_u32(cursor); left; left--)
		TRY(read_system(cursor, cursor_string(cursor), data));
	cursor_skip(cursor, cursor_u32(cursor)); /* kallsyms */
	read_kernel_strings(cursor_bytes(cursor, cursor_u32(cursor)), data);
	return cursor->failed ? cut_short("its kernel strings") : NULL;
}

struct error *tracing_data_parse(struct bytes bytes, struct tracing_data **data)
{
	struct tracing_data *parsed = NEW(struct tracing_data);
	struct cursor cursor = cursor_over(bytes, false);
	struct error *error = read_all(&cursor, parsed);

	if (error)
		tracing_data_free(parsed);
	*data = error ? NULL : parsed;
	return error_wrap(error, "tracing data");
}

void tracing_data_free(struct tracing_data *data)
{
	if (!data)
		return;
	map_for_each(slot, &data->formats)
		event_format_free(slot->value);
	map_free(&data->formats);
	map_free(&data->kernel.strings);
	arena_free(&data->arena);
	free(data);
}

const struct trace_format *tracing_data_format(const struct tracing_data *data, u64 id)
{
	const struct event_format *format = map_get(&data->formats, id);

	return format ? &format->view : NULL;
}
