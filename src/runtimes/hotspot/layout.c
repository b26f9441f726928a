#include "runtimes/hotspot/layout.h"

#include <stdio.h>

#include "base/text.h"
#include "runtimes/process_memory.h"

#define MOST_ENTRIES 8192
#define LONGEST_NAME 96

struct item_name {
	enum vm_item item;
	const char *name;
};

/* An item that has moved or been renamed is listed under each of its names. */
static const struct item_name item_names[] = {
	{ VM_MAJOR_VERSION, "Abstract_VM_Version::_vm_major_version" },
	{ VM_CODE_HEAPS, "CodeCache::_heaps" },
	{ VM_CALL_STUB_RETURN, "StubRoutines::_call_stub_return_address" },
	{ VM_INTERPRETER_CODE, "AbstractInterpreter::_code" },
	{ VM_FLAGS, "JVMFlag::flags" },
	{ VM_FLAG_COUNT, "JVMFlag::numFlags" },
	{ VM_COUNTERS, "PerfMemory::_prologue" },
	{ VM_ARRAY_LENGTH, "GrowableArrayBase::_len" },
	{ VM_ARRAY_LENGTH, "GenericGrowableArray::_len" },
	{ VM_ARRAY_DATA, "GrowableArray<int>::_data" },
	{ VM_FLAG_SIZE, "JVMFlag" },
	{ VM_FLAG_NAME, "JVMFlag::_name" },
	{ VM_FLAG_ADDRESS, "JVMFlag::_addr" },
	{ VM_COUNTERS_FIRST, "PerfDataPrologue::entry_offset" },
	{ VM_COUNTERS_USED, "PerfDataPrologue::used" },
	{ VM_COUNTER_LENGTH, "PerfDataEntry::entry_length" },
	{ VM_COUNTER_NAME, "PerfDataEntry::name_offset" },
	{ VM_COUNTER_DATA, "PerfDataEntry::data_offset" },
	{ VM_HEAP_MEMORY, "CodeHeap::_memory" },
	{ VM_HEAP_SEGMENT_MAP, "CodeHeap::_segmap" },
	{ VM_HEAP_SEGMENT_SHIFT, "CodeHeap::_log2_segment_size" },
	{ VM_SPACE_START, "VirtualSpace::_low_boundary" },
	{ VM_SPACE_END, "VirtualSpace::_high_boundary" },
	{ VM_BLOCK_SIZE, "HeapBlock" },
	{ VM_BLOCK_IS_USED, "HeapBlock::Header::_used" },
	{ VM_BLOB_NAME, "CodeBlob::_name" },
	{ VM_BLOB_LENGTH, "CodeBlob::_size" },
	{ VM_BLOB_CODE, "CodeBlob::_code_offset" },
	{ VM_BLOB_CODE, "CodeBlob::_code_begin" },
	{ VM_BLOB_DATA, "CodeBlob::_data_offset" },
	{ VM_BLOB_FRAME_WORDS, "CodeBlob::_frame_size" },
	{ VM_BLOB_FRAME_COMPLETE, "CodeBlob::_frame_complete_offset" },
	{ VM_BLOB_MUTABLE_DATA, "CodeBlob::_mutable_data" },
	{ VM_BLOB_MUTABLE_SIZE, "CodeBlob::_mutable_data_size" },
	{ VM_BLOB_RELOCATION_SIZE, "CodeBlob::_relocation_size" },
	{ VM_NMETHOD_SIZE, "nmethod" },
	{ VM_NMETHOD_METHOD, "nmethod::_method" },
	{ VM_NMETHOD_METHOD, "CompiledMethod::_method" },
	{ VM_NMETHOD_COMPILE_ID, "nmethod::_compile_id" },
	{ VM_NMETHOD_STUBS, "nmethod::_stub_offset" },
	{ VM_NMETHOD_DEOPT_HANDLER, "nmethod::_deopt_handler_offset" },
	{ VM_NMETHOD_DEOPT_HANDLER, "CompiledMethod::_deopt_handler_begin" },
	{ VM_NMETHOD_HANDLE_DEOPT_HANDLER, "nmethod::_deopt_mh_handler_offset" },
	{ VM_NMETHOD_HANDLE_DEOPT_HANDLER, "CompiledMethod::_deopt_mh_handler_begin" },
	{ VM_NMETHOD_ORIGINAL_PC, "nmethod::_orig_pc_offset" },
	{ VM_NMETHOD_SCOPES, "nmethod::_scopes_data_offset" },
	{ VM_NMETHOD_SCOPES, "CompiledMethod::_scopes_data_begin" },
	{ VM_NMETHOD_POINTS, "nmethod::_scopes_pcs_offset" },
	{ VM_NMETHOD_METADATA, "nmethod::_metadata_offset" },
	{ VM_NMETHOD_DEPENDENCIES, "nmethod::_dependencies_offset" },
	{ VM_NMETHOD_IMMUTABLE_DATA, "nmethod::_immutable_data" },
	{ VM_NMETHOD_IMMUTABLE_SIZE, "nmethod::_immutable_data_size" },
	{ VM_POINT_SIZE, "PcDesc" },
	{ VM_POINT_OFFSET, "PcDesc::_pc_offset" },
	{ VM_POINT_SCOPE, "PcDesc::_scope_decode_offset" },
	{ VM_QUEUE_BUFFER, "StubQueue::_stub_buffer" },
	{ VM_QUEUE_END, "StubQueue::_queue_end" },
	{ VM_CODELET_SIZE, "InterpreterCodelet" },
	{ VM_CODELET_LENGTH, "InterpreterCodelet::_size" },
	{ VM_CODELET_DESCRIPTION, "InterpreterCodelet::_description" },
	{ VM_METHOD_CONST_METHOD, "Method::_constMethod" },
	{ VM_CONST_METHOD_SIZE, "ConstMethod" },
	{ VM_CONST_METHOD_WORDS, "ConstMethod::_constMethod_size" },
	{ VM_CONST_METHOD_POOL, "ConstMethod::_constants" },
	{ VM_CONST_METHOD_FLAGS, "ConstMethod::_flags._flags" },
	{ VM_CONST_METHOD_FLAGS, "ConstMethod::_flags" },
	{ VM_CONST_METHOD_CODE_SIZE, "ConstMethod::_code_size" },
	{ VM_CONST_METHOD_NAME, "ConstMethod::_name_index" },
	{ VM_HAS_LINE_TABLE, "ConstMethodFlags::_misc_has_linenumber_table" },
	{ VM_HAS_LINE_TABLE, "ConstMethod::_has_linenumber_table" },
	{ VM_POOL_SIZE, "ConstantPool" },
	{ VM_POOL_CACHE, "ConstantPool::_cache" },
	{ VM_POOL_CLASS, "ConstantPool::_pool_holder" },
	{ VM_POOL_SOURCE_FILE, "ConstantPool::_source_file_name_index" },
	{ VM_CLASS_SOURCE_FILE, "InstanceKlass::_source_file_name_index" },
	{ VM_CLASS_NAME, "Klass::_name" },
	{ VM_CLASS_POOL, "InstanceKlass::_constants" },
	{ VM_CLASS_LOADER, "Klass::_class_loader_data" },
	{ VM_NEWEST_LOADER, "ClassLoaderDataGraph::_head" },
	{ VM_LOADER_NEXT, "ClassLoaderData::_next" },
	{ VM_LOADER_IS_FOR_ONE_CLASS, "ClassLoaderData::_has_class_mirror_holder" },
	{ VM_LOADER_IS_FOR_ONE_CLASS, "ClassLoaderData::_is_unsafe_anonymous" },
	{ VM_LOADER_IS_FOR_ONE_CLASS, "ClassLoaderData::_is_anonymous" },
	{ VM_SYMBOL_TEXT, "Symbol::_body" },
	{ VM_SYMBOL_LENGTH, "Symbol::_length" },
	{ VM_SYMBOL_LENGTH_AND_COUNT, "Symbol::_length_and_refcount" },
};

/* One of the exported tables. Further variables give its stride and the place of each column. */
struct vm_table {
	const struct runtime_process *process;
	const char *kind;
	u64 first, stride;
};

static u64 exported_number(const struct vm_table *table, const char *suffix)
{
	char symbol[LONGEST_NAME];

	snprintf(symbol, sizeof(symbol), "gHotSpotVM%s%s", table->kind, suffix);
	return process_number(table->process, process_symbol(table->process, symbol), sizeof(u64));
}

static void open_table(struct vm_table *table, const char *kind)
{
	table->kind = kind;
	table->first = exported_number(table, "s");
	table->stride = exported_number(table, "EntryArrayStride");
}

/* False for a null pointer. A text that is too long counts as empty. */
static bool read_text(const struct vm_table *table, u64 cell, char text[LONGEST_NAME])
{
	u64 address = process_number(table->process, cell, sizeof(u64));

	if (!address || !process_read_string(table->process, address, text, LONGEST_NAME))
		*text = 0;
	return address;
}

static struct vm_place *place_named(struct vm_layout *layout, const char *name)
{
	array_for_each(known, item_names, ARRAY_SIZE(item_names))
		if (!strcmp(known->name, name))
			return &layout->items[known->item];
	return NULL;
}

static struct vm_place place_of_type(const char *type, u64 value)
{
	static const struct {
		const char *name;
		u8 size;
		bool is_signed;
	} narrow_types[] = {
		{ "bool", 1 }, { "u2", 2 },        { "unsigned short", 2 }, { "int16_t", 2, true },
		{ "u4", 4 },   { "int", 4, true }, { "jint", 4, true },
	};

	array_for_each(narrow, narrow_types, ARRAY_SIZE(narrow_types))
		if (!strcmp(narrow->name, type))
			return (struct vm_place){ value, narrow->size, narrow->is_signed };
	return (struct vm_place){ value, sizeof(u64) };
}

static void read_fields(struct vm_layout *layout, struct vm_table *table)
{
	open_table(table, "Struct");

	const u64 owner_column = exported_number(table, "EntryTypeNameOffset"),
		  field_column = exported_number(table, "EntryFieldNameOffset"),
		  type_column = exported_number(table, "EntryTypeStringOffset"),
		  static_column = exported_number(table, "EntryIsStaticOffset"),
		  offset_column = exported_number(table, "EntryOffsetOffset"),
		  address_column = exported_number(table, "EntryAddressOffset");
	char owner[LONGEST_NAME], field[LONGEST_NAME], type[LONGEST_NAME],
		name[2 * LONGEST_NAME + 2];

	for (u64 i = 0, row = table->first;
	     i < MOST_ENTRIES && read_text(table, row + owner_column, owner);
	     i++, row += table->stride) {
		read_text(table, row + field_column, field);
		snprintf(name, sizeof(name), "%s::%s", owner, field);

		struct vm_place *place = place_named(layout, name);

		if (!place)
			continue;

		bool is_static = process_number(table->process, row + static_column, sizeof(u32));
		u64 cell = row + (is_static ? address_column : offset_column);

		read_text(table, row + type_column, type);
		*place = place_of_type(type, process_number(table->process, cell, sizeof(u64)));
	}
}

/* Of a table that gives one number of `size` bytes for each name. */
static void read_numbers(struct vm_layout *layout, const struct vm_table *table,
			 const char *name_offset, const char *number_offset, u8 size)
{
	const u64 name_column = exported_number(table, name_offset),
		  number_column = exported_number(table, number_offset);
	char name[LONGEST_NAME];

	for (u64 i = 0, row = table->first;
	     i < MOST_ENTRIES && read_text(table, row + name_column, name);
	     i++, row += table->stride) {
		struct vm_place *place = place_named(layout, name);

		if (place)
			*place = (struct vm_place){
				process_number(table->process, row + number_column, size), size
			};
	}
}

void vm_layout_read(struct vm_layout *layout, const struct runtime_process *process)
{
	struct vm_table table = { process };

	*layout = (struct vm_layout){ 0 };
	read_fields(layout, &table);
	open_table(&table, "Type");
	read_numbers(layout, &table, "EntryTypeNameOffset", "EntrySizeOffset", sizeof(u64));
	open_table(&table, "IntConstant");
	read_numbers(layout, &table, "EntryNameOffset", "EntryValueOffset", sizeof(u32));
}

const char *vm_layout_missing(const struct vm_layout *layout)
{
	array_for_each(known, item_names, ARRAY_SIZE(item_names))
		if (known->item < VM_FIRST_OPTIONAL && !vm_has(layout, known->item))
			return known->name;
	return NULL;
}

u64 vm_field(const struct vm_layout *layout, struct bytes object, enum vm_item item)
{
	const struct vm_place *place = &layout->items[item];
	struct cursor cursor = cursor_over(object, HOST_BIG_ENDIAN);

	cursor_seek(&cursor, place->value);

	u64 value = cursor_uint(&cursor, place->size);

	if (place->is_signed && value & BIT(8 * place->size - 1))
		value |= -BIT(8 * place->size - 1);
	return value;
}
