#include "runtimes/cpython/code_object.h"

#include "base/text.h"

#define LONGEST_STRING 4096 /* in characters */
#define LARGEST_LINE_TABLE MIB

/* The bits of a string's state. */
#define STATE_WIDTH_SHIFT 2
#define STATE_WIDTH_MASK 7
#define STATE_COMPACT 0x20
#define STATE_ASCII 0x40

/* Python keeps a byte of a path that is not UTF-8 as one of these. */
#define FIRST_ESCAPED_BYTE 0xdc80
#define LAST_ESCAPED_BYTE 0xdcff
#define LAST_CHARACTER 0x10ffff

struct code_reader {
	const struct runtime_process *process;
	const struct python_layout *layout;
	u64 address;
	struct field_window window;
	u8 fields[LARGEST_WINDOW];
};

void code_object_free(struct code_object *code)
{
	buffer_free(&code->function);
	buffer_free(&code->file);
	buffer_free(&code->line_table);
}

static const u8 *place_of(const struct code_reader *reader, enum python_field field)
{
	return reader->fields + (reader->layout->at[field] - reader->window.start);
}

static u64 pointer_at(const struct code_reader *reader, enum python_field field)
{
	return load_u64(place_of(reader, field), HOST_BIG_ENDIAN);
}

static u64 word_of(const struct code_reader *reader, u64 object, enum python_field field)
{
	return process_number(reader->process, object + reader->layout->at[field], sizeof(u64));
}

/*
 * The allocator gives a new object the places of the last, and its strings those of their
 * forerunners. So some of their content counts too. programs.c has its twin.
 */
static u32 fingerprint_of(const struct code_reader *reader)
{
	const u64 name = pointer_at(reader, CODE_NAME), file = pointer_at(reader, CODE_FILE);
	const u64 lines = pointer_at(reader, CODE_LINES);
	const u64 file_length = word_of(reader, file, STRING_LENGTH);
	const u64 content[] = {
		word_of(reader, name + reader->layout->at[STRING_LENGTH_TO_HASH], STRING_LENGTH),
		word_of(reader, lines, BYTES_SIZE),
		word_of(reader, lines, BYTES_DATA),
	};
	u64 fingerprint =
		fingerprint_add(fingerprint_add(0, file_length),
				word_of(reader, file + file_length - sizeof(u64), STRING_ASCII));

	for (size_t at = 0; at < reader->window.size; at += sizeof(u64))
		fingerprint = fingerprint_add(fingerprint,
					      load_u64(reader->fields + at, HOST_BIG_ENDIAN));
	array_for_each(word, content, ARRAY_SIZE(content))
		fingerprint = fingerprint_add(fingerprint, *word);
	return (u32)fingerprint;
}

static bool has_fingerprint(struct code_reader *reader, u32 fingerprint)
{
	return process_read(reader->process, reader->address + reader->window.start, reader->fields,
			    reader->window.size) &&
	       fingerprint_of(reader) == fingerprint;
}

static void add_utf8(struct buffer *text, u32 character)
{
	static const u8 leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned rest = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	if (character >= FIRST_ESCAPED_BYTE && character <= LAST_ESCAPED_BYTE)
		rest = 0;
	buffer_char(text, (char)(leads[rest] | character >> 6 * rest));
	while (rest--)
		buffer_char(text, (char)(0x80 | (character >> 6 * rest & 0x3f)));
}

static bool read_string(const struct code_reader *reader, enum python_field field,
			struct buffer *text)
{
	const u32 *at = reader->layout->at;
	const u64 object = pointer_at(reader, field),
		  length = word_of(reader, object, STRING_LENGTH);
	const u64 state = process_number(reader->process, object + at[STRING_STATE], sizeof(u32));
	const unsigned width = state >> STATE_WIDTH_SHIFT & STATE_WIDTH_MASK;
	const u64 start = at[STRING_ASCII] + (state & STATE_ASCII ? 0 : at[STRING_ASCII_TO_OTHER]);
	CLEANUP(buffer_free) struct buffer stored = { 0 };

	text->size = 0;
	if (!(state & STATE_COMPACT) || (width != 1 && width != 2 && width != 4) ||
	    length > LONGEST_STRING ||
	    !process_read_bytes(reader->process, object + start, length * width, &stored))
		return false;
	for (struct cursor in = cursor_over(buffer_bytes(&stored), HOST_BIG_ENDIAN);
	     cursor_left(&in);) {
		u64 character = cursor_uint(&in, width);

		if (!character || character > LAST_CHARACTER)
			return false;
		add_utf8(text, (u32)character);
	}
	return true;
}

static bool read_line_table(const struct code_reader *reader, struct buffer *table)
{
	const u64 object = pointer_at(reader, CODE_LINES),
		  size = word_of(reader, object, BYTES_SIZE);

	/* A table that is cut gives no lines after the cut. */
	return process_read_bytes(reader->process, object + reader->layout->at[BYTES_DATA],
				  MIN(size, LARGEST_LINE_TABLE), table);
}

/* An allocator's list of free blocks can take the place of a dead object's count and type. */
static bool is_alive(const struct code_reader *reader)
{
	const u64 count = process_number(reader->process, reader->address, sizeof(u64));
	const u64 type = word_of(reader, reader->address, OBJECT_TYPE);
	char name[sizeof("code")];

	/* Immortal objects have flags in the top bits, where a pointer has none. */
	return count && (count <= UINT32_MAX || count >> 48) &&
	       process_read_string(reader->process, word_of(reader, type, TYPE_NAME), name,
				   sizeof(name)) &&
	       !strcmp(name, "code");
}

bool code_object_read(const struct runtime_process *process, const struct python_layout *layout,
		      const struct walked_frame *frame, struct code_object *code)
{
	struct code_reader reader = { process, layout, frame->code, python_code_window(layout) };
	CLEANUP(buffer_free) struct buffer name = { 0 };

	if (!has_fingerprint(&reader, frame->fingerprint) ||
	    !read_string(&reader, CODE_NAME, &name) ||
	    !read_string(&reader, CODE_FULL_NAME, &code->function) ||
	    !read_string(&reader, CODE_FILE, &code->file) ||
	    !read_line_table(&reader, &code->line_table))
		return false;
	/* The fingerprint vouches for the short name, and only a living object for the full one. */
	if (!is_alive(&reader)) {
		code->function.size = 0;
		buffer_add(&code->function, name.data, name.size);
	}
	code->first_line = (s32)load_u32(place_of(&reader, CODE_FIRST_LINE), HOST_BIG_ENDIAN);
	code->is_shim = pointer_at(&reader, CODE_FILE) == pointer_at(&reader, CODE_NAME) &&
			!strcmp(buffer_text(&name), "__init__");
	return has_fingerprint(&reader, frame->fingerprint);
}
