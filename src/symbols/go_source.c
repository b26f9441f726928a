#include "symbols/go_source.h"

/* Releases have moved the pointer to the functions' data without changing the table's magic. */
#define FIRST_DATA_WORD 38
#define LAST_DATA_WORD 48
#define TREES_TO_CHECK 32

struct inlined_call {
	const char *callee;
	u64 site;   /* an address that has the line of the call */
	s32 parent; /* the call that is inlined at `site`, or GO_NO_VALUE */
};

static bool read_call(const struct go_source *source, const struct go_function *function, s32 index,
		      struct inlined_call *call)
{
	const struct go_table *table = &source->table;
	u64 size = table->is_since_1_20 ? 16 : 20, name_offset = table->is_since_1_20 ? 4 : 12;
	struct cursor tree = cursor_over(source->function_data, table->elf->big_endian);

	cursor_seek(&tree, function->inline_tree + (u32)index * size + name_offset);

	u32 name = cursor_u32(&tree);

	call->callee = elf_string(table->names, name);
	call->site = function->start + cursor_u32(&tree);
	if (tree.failed || !*call->callee || (name && call->callee[-1]) ||
	    call->site >= function->limit)
		return false;
	call->parent = go_value_at(table, function, function->inlined_calls, call->site);
	return call->parent < index;
}

static bool has_sound_trees(const struct go_source *source)
{
	struct go_function function;
	struct inlined_call call;
	size_t checked = 0;

	for (size_t i = 0; i < source->table.count && checked < TREES_TO_CHECK; i++) {
		if (!go_function_at(&source->table, i, &function) ||
		    function.inline_tree == UINT32_MAX)
			continue;
		if (!read_call(source, &function, 0, &call))
			return false;
		checked++;
	}
	return true;
}

void go_source_open(struct go_source *source, const struct elf_file *image)
{
	go_table_open(&source->table, image);
	for (size_t word = FIRST_DATA_WORD; source->table.module && word <= LAST_DATA_WORD;
	     word++) {
		source->function_data = elf_bytes_at(image, go_module_word(&source->table, word));
		if (has_sound_trees(source))
			return;
	}
	source->function_data = (struct bytes){ 0 };
}

static struct source_frame place_of(const struct go_table *table,
				    const struct go_function *function, u64 address)
{
	s32 file = go_value_at(table, function, function->files, address);
	s32 line = go_value_at(table, function, function->lines, address);
	struct cursor files = cursor_over(table->unit_files, table->elf->big_endian);

	cursor_seek(&files, ((u64)function->first_unit_file + (u32)file) * sizeof(u32));

	const char *path = elf_string(table->file_names, cursor_u32(&files));

	if (files.failed || !*path || line < 0)
		return (struct source_frame){ 0 };
	return (struct source_frame){ .file = path, .line = (u32)line };
}

size_t go_source_frames(const struct go_source *source, u64 address, struct source_frame *frames,
			size_t limit)
{
	const struct go_table *table = &source->table;
	struct go_function function;
	struct inlined_call call;
	size_t count = 0;

	if (!limit || !go_function_find(table, address, &function))
		return 0;
	for (s32 index = go_value_at(table, &function, function.inlined_calls, address);
	     index >= 0 && read_call(source, &function, index, &call); index = call.parent) {
		if (count + 1 < limit) {
			frames[count] = place_of(table, &function, address);
			frames[count++].function = call.callee;
		}
		address = call.site;
	}
	frames[count] = place_of(table, &function, address);
	frames[count].function = function.name;
	return frames->file ? count + 1 : 0;
}

bool go_source_line(const struct go_source *source, u64 address, struct source_frame *place)
{
	struct go_function function;

	if (!go_function_find(&source->table, address, &function))
		return false;
	*place = place_of(&source->table, &function, address);
	return place->file;
}
