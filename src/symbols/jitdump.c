#include "symbols/jitdump.h"

#include "base/cursor.h"
#include "base/sort.h"
#include "base/text.h"

#define MAGIC 0x4a695444
#define NEWEST_VERSION 2
#define HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define LINES_HEADER_SIZE 16
#define LINE_ENTRY_SIZE 16
#define FLAG_PROCESSOR_CLOCK 1
#define SAME_FILE_AGAIN "\xff"

/* V8 marks the header's padding, and adds the size of an ELF header to the address of each line. */
#define V8_PADDING 0xdeadbeef
#define V8_LINE_ADDRESS_BIAS 64

enum record_kind {
	CODE_LOAD,
	CODE_MOVE,
	CODE_DEBUG_INFO,
	CODE_CLOSE,
	CODE_UNWINDING_INFO
};

bool is_jitdump_path(const char *path)
{
	const char *name = path_base_name(path);
	size_t digits = starts_with(name, "jit-") ? strspn(name + strlen("jit-"), "0123456789") : 0;

	return digits && ends_with(name, ".dump");
}

static struct error *read_header(const char *path, struct cursor *file, struct jitdump *dump)
{
	if (cursor_left(file) < HEADER_SIZE)
		return error_new("%s: ends inside its header; let the program exit by itself",
				 path);
	file->big_endian = dump->big_endian = load_u32(file->at, true) == MAGIC;
	if (cursor_u32(file) != MAGIC)
		return error_new("%s: is not a jitdump file", path);

	u32 version = cursor_u32(file), size = cursor_u32(file);

	dump->elf_machine = (u16)cursor_u32(file);
	dump->line_address_bias = cursor_u32(file) == V8_PADDING ? V8_LINE_ADDRESS_BIAS : 0;
	cursor_skip(file, sizeof(u32) + sizeof(u64)); /* the process and the time */
	dump->has_processor_clock = cursor_u64(file) & FLAG_PROCESSOR_CLOCK;
	if (version > NEWEST_VERSION)
		return error_new("%s: is of jitdump version %" PRIu32 ", and afar reads up to %d",
				 path, version, NEWEST_VERSION);
	cursor_seek(file, size);
	if (size < HEADER_SIZE || file->failed)
		return error_new("%s: its header cannot be %" PRIu32 " bytes long", path, size);
	return NULL;
}

static struct bytes take_waiting_lines(struct jitdump *dump, u64 address)
{
	const u8 *record = map_remove(&dump->waiting_lines, address);

	if (!record)
		return (struct bytes){ 0 };
	return (struct bytes){ record + RECORD_HEADER_SIZE,
			       load_u32(record + sizeof(u32), dump->big_endian) -
				       RECORD_HEADER_SIZE };
}

/*
 * Node.js 20 often writes other bytes of its heap in place of an entry's file name, though as many.
 * The name is also in that of the function, "f SCRIPT:LINE:COLUMN", and the record's size tells
 * whether all entries have it.
 */
static const char *script_of(struct jitdump *dump, const struct jit_function *function)
{
	const char *name = function->name, *end = name + strlen(name);

	if (!dump->line_address_bias || function->lines.size < LINES_HEADER_SIZE)
		return NULL;
	for (int i = 0; end && i < 2; i++)
		end = memrchr(name, ':', (size_t)(end - name));

	u64 count = load_u64(function->lines.data + sizeof(u64), dump->big_endian);
	u64 room = function->lines.size - LINES_HEADER_SIZE;

	for (const char *space = name; end && count <= room && space < end; space++) {
		size_t length = (size_t)(end - space - 1);

		if (*space == ' ' && room - count * (LINE_ENTRY_SIZE + length + 1) < sizeof(u64))
			return arena_text(&dump->arena, space + 1, length);
	}
	return NULL;
}

static bool is_in_memory(u64 address, u64 size)
{
	return address && size <= UINT64_MAX - address;
}

/* Loads and moves start with the process, the thread and an address that repeats the next. */
static void skip_owner(struct cursor *body)
{
	cursor_skip(body, 2 * sizeof(u32) + sizeof(u64));
}

static void read_load(struct jitdump *dump, struct cursor *body, u64 body_offset, u64 time)
{
	struct jit_function function;

	skip_owner(body);
	function.address = cursor_u64(body);
	function.size = cursor_u64(body);

	u64 code_index = cursor_u64(body);

	function.name = cursor_string(body);
	function.lines = take_waiting_lines(dump, function.address);
	function.eh_frame = dump->waiting_eh_frame;
	dump->waiting_eh_frame = (struct bytes){ 0 };
	function.offset = body_offset + cursor_offset(body);
	function.code = cursor_take(body, function.size);
	if (body->failed || !function.size || !is_in_memory(function.address, function.size))
		return;
	function.script = script_of(dump, &function);
	vec_push(&dump->placements,
		 (struct jit_placement){ time, function.address, 0, dump->functions.count });
	vec_push(&dump->functions, function);
	map_put(&dump->by_code_index, code_index, (void *)dump->functions.count);
}

static void read_move(struct jitdump *dump, struct cursor *body, u64 time)
{
	struct jit_placement move = { time };

	skip_owner(body);
	move.former_address = cursor_u64(body);
	move.address = cursor_u64(body);
	cursor_skip(body, sizeof(u64)); /* the size, which cannot change */

	uintptr_t number = (uintptr_t)map_get(&dump->by_code_index, cursor_u64(body));

	if (body->failed || !number)
		return;
	move.function = number - 1;

	u64 size = dump->functions.items[move.function].size;

	if (is_in_memory(move.address, size) && is_in_memory(move.former_address, size))
		vec_push(&dump->placements, move);
}

/* The data is an .eh_frame and then its search table, which one function does not need. */
static void read_unwinding(struct jitdump *dump, struct cursor *body)
{
	u64 size = cursor_u64(body), header_size = cursor_u64(body);

	cursor_skip(body, sizeof(u64)); /* how much of it is mapped */
	dump->waiting_eh_frame = cursor_bytes(body, size - MIN(size, header_size));
}

static struct error *read_record(const char *path, struct cursor *file, struct jitdump *dump)
{
	const u8 *start = file->at;
	u64 offset = dump->size + cursor_offset(file);
	u32 kind = cursor_u32(file), size = cursor_u32(file);
	u64 time = cursor_u64(file);

	if (!file->failed && size < RECORD_HEADER_SIZE)
		return error_at(
			path, offset,
			"a record cannot be %" PRIu32 " bytes long; later code has no names", size);

	struct cursor body = cursor_part(file, size - RECORD_HEADER_SIZE);

	if (file->failed)
		return error_at(path, offset,
				"cut inside a record, so later code has no names; let the program "
				"exit by itself");
	if (kind == CODE_LOAD)
		read_load(dump, &body, offset + RECORD_HEADER_SIZE, time);
	else if (kind == CODE_MOVE)
		read_move(dump, &body, time);
	else if (kind == CODE_DEBUG_INFO)
		map_put(&dump->waiting_lines, cursor_u64(&body), (void *)start);
	else if (kind == CODE_UNWINDING_INFO)
		read_unwinding(dump, &body);
	if (body.failed)
		return error_at(path, offset,
				"the fields of a record do not fit in its %" PRIu32
				" bytes; later code has no names",
				size);
	return NULL;
}

struct error *jitdump_parse(const char *path, struct bytes bytes, struct jitdump *dump)
{
	struct cursor file = cursor_over(bytes, dump->big_endian);
	struct error *error = dump->has_header ? NULL : read_header(path, &file, dump);
	size_t earlier = dump->placements.count;

	while (!error && cursor_left(&file))
		error = read_record(path, &file, dump);
	dump->has_header = true;
	dump->size += bytes.size;
	if (dump->placements.count > earlier)
		sort_by_key(dump->placements.items + earlier, dump->placements.count - earlier,
			    sizeof(*dump->placements.items));
	return error;
}

/* A size that cannot be counts as whole, so that it is met and told. */
static size_t size_of_whole_records(const struct jitdump *dump, struct bytes bytes)
{
	bool big_endian = dump->big_endian;
	size_t whole = 0;

	if (!dump->has_header) {
		if (bytes.size < HEADER_SIZE)
			return 0;
		big_endian = load_u32(bytes.data, true) == MAGIC;
		whole = load_u32(bytes.data + 2 * sizeof(u32), big_endian);
		if (whole < HEADER_SIZE || whole > bytes.size)
			return whole < HEADER_SIZE ? bytes.size : 0;
	}
	while (bytes.size - whole >= RECORD_HEADER_SIZE) {
		u32 size = load_u32(bytes.data + whole + sizeof(u32), big_endian);

		if (size < RECORD_HEADER_SIZE)
			return bytes.size;
		if (size > bytes.size - whole)
			break;
		whole += size;
	}
	return whole;
}

struct error *jitdump_parse_part(const char *path, struct bytes part, struct jitdump *dump)
{
	struct buffer *unread = &dump->unread;

	buffer_add(unread, part.data, part.size);

	size_t size = size_of_whole_records(dump, buffer_bytes(unread));

	if (!size)
		return NULL;

	struct bytes whole = { arena_copy(&dump->arena, unread->data, size), size };

	unread->size -= size;
	memmove(unread->data, unread->data + size, unread->size);
	return jitdump_parse(path, whole, dump);
}

void jitdump_expect_header(struct jitdump *dump)
{
	dump->has_header = false;
	dump->unread.size = 0;
	dump->waiting_eh_frame = (struct bytes){ 0 };
	map_free(&dump->by_code_index);
	map_free(&dump->waiting_lines);
}

void jitdump_free(struct jitdump *dump)
{
	vec_free(&dump->functions);
	vec_free(&dump->placements);
	map_free(&dump->by_code_index);
	map_free(&dump->waiting_lines);
	buffer_free(&dump->unread);
	arena_free(&dump->arena);
}

const struct jit_function *jitdump_function_at(const struct jitdump *dump, u64 offset)
{
	size_t count = vec_count_keys_up_to(&dump->functions, offset);
	const struct jit_function *last = count ? &dump->functions.items[count - 1] : NULL;

	return last && offset - last->offset < last->size ? last : NULL;
}

static const char *read_file_name(struct cursor *entries, const char *script)
{
	if (!script)
		return cursor_string(entries);

	size_t length = strlen(script);
	const char *written = (const char *)cursor_take(entries, length + 1);

	return written && strnlen(written, length + 1) == length ? written : script;
}

/* Every entry is read, since one that makes no sense discredits the others. */
bool jitdump_line_at(const struct jitdump *dump, u64 offset, const char **file, u32 *line)
{
	const struct jit_function *function = jitdump_function_at(dump, offset);

	if (!function)
		return false;

	struct cursor entries = cursor_over(function->lines, dump->big_endian);
	u64 start = cursor_u64(&entries) + dump->line_address_bias, best = 0;
	const char *entry_file = "";

	*line = 0;
	for (u64 left = cursor_u64(&entries); left; left--) {
		u64 distance = cursor_u64(&entries) - start;
		u32 entry_line = cursor_u32(&entries);

		cursor_skip(&entries, sizeof(u32)); /* the column */

		const char *name = read_file_name(&entries, function->script);

		if (entries.failed || distance > function->size || !*name)
			return false;
		if (strcmp(name, SAME_FILE_AGAIN))
			entry_file = name;
		if (distance >= best && distance <= offset - function->offset) {
			best = distance;
			*file = entry_file;
			*line = entry_line;
		}
	}
	return *line && **file;
}
