#include "runtimes/cpython/code_object.h"

#include "base/text.h"

#define LONGEST_STRING 4096 /* in characters */
#define LARGEST_LINE_TABLE MIB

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

struct stored_string {
	u64 start, length; /* an address, and a number of characters */
	unsigned width;
	bool is_compact;
};

static struct stored_string string_at(const struct code_reader *reader, enum python_field field)
{
	const u32 *at = reader->layout->at;
	const u64 object = pointer_at(reader, field);
	const u64 state = process_number(reader->process, object + at[STRING_STATE], sizeof(u32));

	return (struct stored_string){
		object + at[STRING_ASCII] + (state & STATE_ASCII ? 0 : at[STRING_ASCII_TO_OTHER]),
		word_of(reader, object, STRING_LENGTH),
		state >> STATE_WIDTH_SHIFT & STATE_WIDTH_MASK,
		state & STATE_COMPACT,
	};
}

/* Adds the last `covered` of the `size` bytes at `start`. */
static u64 add_tail(const struct code_reader *reader, u64 fingerprint, u64 start, u64 size,
		    size_t covered)
{
	const size_t taken = (size_t)MIN(size, covered);
	u64 tail[LONGEST_TAIL / sizeof(u64)] = { 0 };

	if (!process_read(reader->process, start + size - taken, tail, taken))
		memset(tail, 0, sizeof(tail));
	array_for_each(word, tail, covered / sizeof(u64))
		fingerprint = fingerprint_add(fingerprint, *word);
	return fingerprint;
}

static u64 add_string(const struct code_reader *reader, u64 fingerprint, enum python_field field,
		      size_t covered)
{
	const struct stored_string string = string_at(reader, field);

	return add_tail(reader, fingerprint_add(fingerprint, string.length), string.start,
			string.length * string.width, covered);
}

/*
 * The allocator gives a new object the places of the last, and its strings those of their
 * forerunners. So their content counts too. programs.c has its twin.
 */
static u32 fingerprint_of(const struct code_reader *reader)
{
	const u32 *at = reader->layout->at;
	const u64 name = pointer_at(reader, CODE_NAME), lines = pointer_at(reader, CODE_LINES);
	const u64 lines_size = word_of(reader, lines, BYTES_SIZE);
	const u64 content[] = {
		word_of(reader, name + at[STRING_LENGTH_TO_HASH], STRING_LENGTH),
		lines_size,
		word_of(reader, lines, BYTES_DATA),
	};
	u64 fingerprint = add_string(reader, 0, CODE_FILE, PATH_TAIL);

	for (size_t word = 0; word < reader->window.size; word += sizeof(u64))
		fingerprint = fingerprint_add(fingerprint,
					      load_u64(reader->fields + word, HOST_BIG_ENDIAN));
	array_for_each(word, content, ARRAY_SIZE(content))
		fingerprint = fingerprint_add(fingerprint, *word);
	if (python_has_serial_numbers(reader->layout))
		return (u32)fingerprint;
	fingerprint =
		add_tail(reader, fingerprint, lines + at[BYTES_DATA], lines_size, LINE_TABLE_TAIL);
	if (pointer_at(reader, CODE_FULL_NAME) != name)
		fingerprint = add_string(reader, fingerprint, CODE_FULL_NAME, FULL_NAME_TAIL);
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
	const struct stored_string string = string_at(reader, field);
	const unsigned width = string.width;
	CLEANUP(buffer_free) struct buffer stored = { 0 };

	text->size = 0;
	if (!string.is_compact || (width != 1 && width != 2 && width != 4) ||
	    string.length > LONGEST_STRING ||
	    !process_read_bytes(reader->process, string.start, string.length * width, &stored))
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
