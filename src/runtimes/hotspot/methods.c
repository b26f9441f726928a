#include "runtimes/hotspot/methods.h"

#include "runtimes/process_memory.h"

#define LONGEST_SYMBOL 1024
#define LARGEST_CONST_METHOD_HEADER 128
#define LONGEST_LINE_TABLE (256 * KIB)
#define WIDE_LINE_STEP 0xff

struct line_reader {
	struct cursor stream;
	u32 bytecode_index, line;
};

static u32 next_signed_number(const struct jvm *jvm, struct cursor *stream)
{
	u32 number = jvm_next_number(jvm, stream);

	return number >> 1 ^ (0U - (number & 1));
}

static bool next_line(const struct jvm *jvm, struct line_reader *reader)
{
	u8 step = cursor_u8(&reader->stream);

	if (step == WIDE_LINE_STEP) {
		reader->bytecode_index += next_signed_number(jvm, &reader->stream);
		reader->line += next_signed_number(jvm, &reader->stream);
	} else {
		reader->bytecode_index += step >> 3;
		reader->line += step & 7;
	}
	return step && !reader->stream.failed;
}

u32 java_method_line(const struct java_method *method, const struct jvm *jvm, u32 bytecode_index)
{
	struct line_reader reader = { cursor_over(method->line_table, false) };
	u32 line = 0, nearest = 0;

	/* The entries need not be in order. */
	while (next_line(jvm, &reader)) {
		if (bytecode_index == ANY_BYTECODE && line && line != reader.line)
			return 0;
		if (reader.bytecode_index <= bytecode_index && reader.bytecode_index >= nearest) {
			nearest = reader.bytecode_index;
			line = reader.line;
		}
	}
	return line;
}

static bool read_symbol(const struct jvm *jvm, u64 symbol, char text[LONGEST_SYMBOL + 1])
{
	const struct vm_layout *layout = &jvm->layout;
	u64 length = vm_has(layout, VM_SYMBOL_LENGTH)
			     ? jvm_read(jvm, symbol, VM_SYMBOL_LENGTH)
			     : (u32)jvm_read(jvm, symbol, VM_SYMBOL_LENGTH_AND_COUNT) >> 16;

	length = MIN(length, LONGEST_SYMBOL);
	text[length] = 0;
	/* The JVM's form of UTF-8 has no zero byte. */
	return length &&
	       process_read(jvm->process, symbol + vm_value(layout, VM_SYMBOL_TEXT), text,
			    length) &&
	       strlen(text) == length;
}

static bool read_pool_symbol(const struct jvm *jvm, u64 pool, u64 index,
			     char text[LONGEST_SYMBOL + 1])
{
	u64 entry = pool + vm_value(&jvm->layout, VM_POOL_SIZE) + index * sizeof(u64);

	return read_symbol(jvm, process_number(jvm->process, entry, sizeof(u64)), text);
}

/* All but the names and lines. Gives the size of what follows the bytecode, if lines come first. */
static bool read_header(const struct jvm *jvm, u64 address, struct java_method *method,
			u64 *room_for_lines)
{
	const struct vm_layout *layout = &jvm->layout;
	u8 bytes[LARGEST_CONST_METHOD_HEADER];
	const struct bytes header = { bytes, vm_value(layout, VM_CONST_METHOD_SIZE) };

	method->const_method = jvm_read(jvm, address, VM_METHOD_CONST_METHOD);
	if (header.size > sizeof(bytes) ||
	    !process_read(jvm->process, method->const_method, bytes, header.size))
		return false;
	method->pool = vm_field(layout, header, VM_CONST_METHOD_POOL);
	method->name_index = (u16)vm_field(layout, header, VM_CONST_METHOD_NAME);
	method->bytecode = method->const_method + header.size;
	method->bytecode_size = (u16)vm_field(layout, header, VM_CONST_METHOD_CODE_SIZE);

	u64 size = vm_field(layout, header, VM_CONST_METHOD_WORDS) * sizeof(u64);
	bool has_lines = vm_field(layout, header, VM_CONST_METHOD_FLAGS) &
			 vm_value(layout, VM_HAS_LINE_TABLE);

	*room_for_lines = has_lines ? size - header.size - method->bytecode_size : 0;
	return size >= header.size + method->bytecode_size;
}

static bool read_names(struct jvm *jvm, struct java_method *method, struct buffer *name,
		       struct buffer *file)
{
	const u64 holder = jvm_read(jvm, method->pool, VM_POOL_CLASS);
	/* A method that the JVM has made up has a pool of its own, without the file's name. */
	const u64 class_pool = jvm_read(jvm, holder, VM_CLASS_POOL);
	const u64 file_index = jvm_read(jvm, class_pool, VM_POOL_SOURCE_FILE)
				       ?: jvm_read(jvm, holder, VM_CLASS_SOURCE_FILE);
	char class_name[LONGEST_SYMBOL + 1], text[LONGEST_SYMBOL + 1];

	method->pool_cache = jvm_read(jvm, method->pool, VM_POOL_CACHE);
	method->is_lasting = jvm_is_lasting_loader(jvm, jvm_read(jvm, holder, VM_CLASS_LOADER));
	if (!read_symbol(jvm, jvm_read(jvm, holder, VM_CLASS_NAME), class_name))
		return false;
	if (file_index) {
		const char *slash = strrchr(class_name, '/');

		if (!read_pool_symbol(jvm, class_pool, file_index, text))
			return false;
		buffer_add(file, class_name, slash ? (size_t)(slash + 1 - class_name) : 0);
		buffer_string(file, text);
	}
	for (char *slash = class_name; (slash = strchr(slash, '/'));)
		*slash = '.';
	if (!read_pool_symbol(jvm, method->pool, method->name_index, text))
		return false;
	buffer_printf(name, "%s.%s", class_name, text);
	return true;
}

static bool read_line_table(const struct jvm *jvm, const struct java_method *method, u64 room,
			    struct buffer *table)
{
	if (!room)
		return true;
	if (!process_read_bytes(jvm->process, method->bytecode + method->bytecode_size,
				MIN(room, LONGEST_LINE_TABLE), table))
		return false;

	struct line_reader reader = { cursor_over(buffer_bytes(table), false) };

	while (next_line(jvm, &reader))
		;
	table->size = reader.stream.failed ? 0 : cursor_offset(&reader.stream);
	return true;
}

static bool have_same_header(const struct java_method *left, const struct java_method *right)
{
	return left->const_method == right->const_method && left->pool == right->pool &&
	       left->name_index == right->name_index && left->bytecode_size == right->bytecode_size;
}

/* Gives `known` if it has been there all along, as far as the JVM lets that be told. */
static struct java_method *look_at(struct java_methods *methods, struct jvm *jvm, u64 address,
				   struct java_method *known)
{
	CLEANUP(buffer_free) struct buffer name = { 0 }, file = { 0 }, lines = { 0 };
	struct java_method method = { 0 };
	u64 room;

	if (!read_header(jvm, address, &method, &room))
		return known && known->is_lasting && jvm_has_ended(jvm) ? known : NULL;

	/* Even if the same class is there again, another may have been in between. */
	const bool looks_alike = known && have_same_header(known, &method) &&
				 (known->is_lasting || !jvm_has_unloaded(jvm, &known->sighting));

	if (looks_alike && (known->is_lasting || (known->is_confirmed && jvm->unloaded_counter)))
		return known;
	if (!read_names(jvm, &method, &name, &file) || !read_line_table(jvm, &method, room, &lines))
		return NULL;
	if (looks_alike && !strcmp(known->name, buffer_text(&name))) {
		known->is_confirmed = true;
		return known;
	}
	if (!jvm_may_keep(jvm, sizeof(method) + name.size + file.size + lines.size))
		return NULL;
	method.name = arena_strdup(&methods->arena, buffer_text(&name));
	method.file = arena_strdup(&methods->arena, buffer_text(&file));
	method.line_table = (struct bytes){
		(const u8 *)arena_text(&methods->arena, buffer_text(&lines), lines.size), lines.size
	};
	method.sighting = jvm_sight(jvm, known);
	return arena_copy(&methods->arena, &method, sizeof(method));
}

const struct java_method *java_methods_find(struct java_methods *methods, struct jvm *jvm,
					    u64 address)
{
	struct java_method *method = map_get(&methods->by_address, address);

	if (!method || jvm_must_check(jvm, &method->sighting)) {
		method = look_at(methods, jvm, address, method);
		if (!method) {
			map_remove(&methods->by_address, address);
			return NULL;
		}
		method->sighting.checked_at = jvm->walk_time;
		map_put(&methods->by_address, address, method);
	}
	return jvm_doubts(jvm, &method->sighting) ? NULL : method;
}

void java_methods_free(struct java_methods *methods)
{
	map_free(&methods->by_address);
	arena_free(&methods->arena);
}
