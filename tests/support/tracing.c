#include "support/tracing.h"

#include "base/text.h"

void store_number(u8 *at, u64 value, unsigned size, bool big_endian)
{
	for (unsigned i = 0; i < size; i++)
		at[big_endian ? size - 1 - i : i] = (u8)(value >> 8 * i);
}

static void add_number(struct buffer *out, u64 value, unsigned size, bool big_endian)
{
	store_number((u8 *)buffer_room(out, size), value, size, big_endian);
	out->size += size;
}

static void add_file(struct buffer *out, struct bytes text, unsigned size_width, bool big_endian)
{
	add_number(out, text.size, size_width, big_endian);
	buffer_add(out, text.data, text.size);
}

static void add_name(struct buffer *out, const char *name)
{
	buffer_add(out, name, strlen(name) + 1);
}

struct buffer tracing_section(struct test_kernel kernel, struct bytes format)
{
	AUTO_FREE char *page = xasprintf(
		"\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n", kernel.long_size);
	bool big_endian = kernel.big_endian;
	struct buffer out = { 0 };

	add_name(&out, "\x17\x08\x44tracing0.6");
	buffer_char(&out, big_endian);
	buffer_char(&out, 4); /* a 32-bit recorder, whatever the kernel */
	add_number(&out, 4096, 4, big_endian);
	add_name(&out, "header_page");
	add_file(&out, bytes_of(page), 8, big_endian);
	add_name(&out, "header_event");
	add_file(&out, bytes_of(""), 8, big_endian);
	add_number(&out, 0, 4, big_endian); /* ftrace formats */
	add_number(&out, 1, 4, big_endian); /* systems */
	add_name(&out, "test");
	add_number(&out, 1, 4, big_endian);
	add_file(&out, format, 8, big_endian);
	add_file(&out, bytes_of(""), 4, big_endian); /* kallsyms */
	add_file(&out, bytes_of(kernel.strings ? kernel.strings : ""), 4, big_endian);
	return out;
}

struct error *parse_format_file(struct test_kernel kernel, struct bytes format,
				struct tracing_data **data)
{
	CLEANUP(buffer_free) struct buffer section = tracing_section(kernel, format);

	return tracing_data_parse((struct bytes){ (const u8 *)section.data, section.size }, data);
}
