/* Each code_*() function writes what it is given, or reads it, so the two ways cannot drift apart.
 */
#include "stacks/stored.h"

#include "base/cursor.h"

#define MAGIC "afar stacks"
#define VERSION 1

struct codec {
	const struct stack_table *table;
	struct buffer *out;         /* NULL while loading */
	struct stack_table *loaded; /* `table` while loading, else NULL */
	struct cursor in;
	size_t fault_offset;
	const char *fault;
	struct interner names; /* in the order of their first use */
	struct buffer item;    /* the frame or stack at hand */
};

static void refuse_if(struct codec *codec, bool is_wrong, const char *fault)
{
	if (!is_wrong || !codec->loaded || codec->in.failed)
		return;
	codec->fault = fault;
	codec->fault_offset = cursor_offset(&codec->in);
	cursor_fail(&codec->in);
}

/* After a fault, all that is read is 0. */
static u64 code_number(struct codec *codec, u64 value, u64 largest)
{
	if (codec->out) {
		buffer_uleb(codec->out, value);
		return value;
	}
	value = cursor_uleb(&codec->in);
	refuse_if(codec, value > largest, "has a number out of range");
	return value > largest ? 0 : value;
}

#define CODE(codec, field, largest) ((field) = (typeof(field))code_number(codec, field, largest))

/* Every item takes at least a byte, which bounds the memory that a false count can claim. */
static size_t code_count(struct codec *codec, size_t count)
{
	return (size_t)code_number(codec, count, MIN(cursor_left(&codec->in), INT32_MAX));
}

/* One too high, so that NO_FRAME_KEY is 0. */
static u32 code_id(struct codec *codec, u32 id, const struct interner *among, bool is_optional)
{
	id = (u32)code_number(codec, id + 1, among->keys.count) - 1;
	refuse_if(codec, id == NO_FRAME_KEY && !is_optional, "lacks a frame");
	return id;
}

/* 0 for NULL, or a name's number from 1. The text follows the first use of a number. */
static const char *code_name(struct codec *codec, const char *name, bool is_optional)
{
	size_t known = codec->names.keys.count;
	u64 number = codec->out && name ? 1 + interner_add(&codec->names, name, strlen(name)) : 0;

	number = code_number(codec, number, known + 1);
	if (codec->out) {
		if (name && number > known)
			buffer_add(codec->out, name, strlen(name) + 1);
		return name;
	}
	refuse_if(codec, !number && !is_optional, "lacks a name");
	if (number > known)
		return interner_string(&codec->names, cursor_string(&codec->in));
	return number ? (const char *)codec->names.keys.items[number - 1].data : NULL;
}

static const struct module *code_dso(struct codec *codec, const struct module *module)
{
	if (!code_number(codec, !!module, 1))
		return NULL;

	struct module dso = module ? stack_table_dso(codec->table, module) : (struct module){ 0 };

	dso.path = code_name(codec, dso.path, false);
	CODE(codec, dso.kind, MODULE_KERNEL_SYMBOL);
	dso.pid = (s32)code_number(codec, (u32)dso.pid, UINT32_MAX);
	CODE(codec, dso.start, UINT64_MAX);
	CODE(codec, dso.size, UINT64_MAX);
	CODE(codec, dso.is_jitdump, 1);
	CODE(codec, dso.is_below_4_gib, 1);
	dso.reference_symbol = code_name(codec, dso.reference_symbol, true);
	CODE(codec, dso.reference_address, UINT64_MAX);
	CODE(codec, dso.build_id.size, BUILD_ID_MAX_SIZE);
	for (size_t i = 0; i < dso.build_id.size; i++)
		CODE(codec, dso.build_id.bytes[i], UINT8_MAX);
	return codec->loaded && dso.path ? modules_intern(&codec->loaded->modules, &dso) : module;
}

static void code_key(struct codec *codec, u32 id)
{
	struct frame_key key;

	memset(&key, 0, sizeof(key));
	if (codec->out)
		key = *stack_table_key(codec->table, id);
	key.module = code_name(codec, key.module, true);
	key.function = code_name(codec, key.function, true);
	key.file = code_name(codec, key.file, true);
	key.dso = code_dso(codec, key.dso);
	CODE(codec, key.start, UINT64_MAX);
	CODE(codec, key.size, UINT64_MAX);
	CODE(codec, key.offset, UINT64_MAX);
	CODE(codec, key.line, UINT32_MAX);
	CODE(codec, key.mode, MISC_CPU_MODE);
	CODE(codec, key.module_kind, MODULE_KERNEL_SYMBOL);
	CODE(codec, key.is_inlined, 1);
	key.is_return = code_number(codec, key.is_return, 1);
	key.has_source = code_number(codec, key.has_source, 1);
	if (codec->loaded)
		refuse_if(codec, stack_table_add_key(codec->loaded, &key) != id,
			  "has a frame key twice");
}

/* A copy of what is to be written, or zeros to read into. */
static void *item_room(struct codec *codec, const void *stored, size_t size)
{
	void *room = buffer_room(&codec->item, size);

	return stored ? memcpy(room, stored, size) : memset(room, 0, size);
}

static void code_frame(struct codec *codec, u32 id)
{
	struct table_frame frame =
		codec->out ? stack_table_frame(codec->table, id) : (struct table_frame){ 0 };
	u32 count = (u32)code_count(codec, frame.count);
	u32 *calls = item_room(codec, frame.nodes, 2 * sizeof(*calls) * count);

	for (u32 i = 0; i < 2 * count; i++)
		calls[i] = code_id(codec, calls[i], &codec->table->frame_keys, i >= count);
	if (codec->loaded)
		refuse_if(codec, stack_table_add_frame(codec->loaded, calls, count) != id,
			  "has a frame twice");
}

static const struct task *code_task(struct codec *codec, const struct task *stored)
{
	struct task task = stored ? *stored : (struct task){ 0 };

	task.pid = (s32)code_number(codec, (u32)task.pid, UINT32_MAX);
	task.tid = (s32)code_number(codec, (u32)task.tid, UINT32_MAX);
	task.name = code_name(codec, task.name, false);
	task.first_name = code_name(codec, task.first_name, true);
	return stored ?: stack_table_add_task(codec->loaded, &task);
}

static void code_label(struct codec *codec, const struct stack_head *head, enum label_kind kind,
		       union stack_label *label)
{
	if (kind == LABEL_NUMBER) {
		CODE(codec, label->number, UINT64_MAX);
	} else if (kind == LABEL_FRAME_KEY) {
		label->number =
			code_id(codec, (u32)label->number, &codec->table->frame_keys, false);
	} else if (kind == LABEL_TASK) {
		label->task = code_task(codec, label->task);
	} else {
		const char *name = kind == LABEL_COMM ? stack_comm(head, *label) : label->name;

		name = code_name(codec, name, false);
		label->name = codec->loaded ? stack_table_add_name(codec->loaded, name) : name;
	}
}

static void code_weight(struct codec *codec, struct weight *weight)
{
	CODE(codec, weight->period, UINT64_MAX);
	CODE(codec, weight->samples, UINT64_MAX);
}

static void code_stack(struct codec *codec, u32 id)
{
	const struct stack_table *table = codec->table;
	struct table_stack stack =
		codec->out ? stack_table_stack(table, id) : (struct table_stack){ 0 };
	size_t count = code_count(codec, stack.frame_count), size = stack_size(table, count);
	struct stack_head *head = item_room(codec, stack.head, size);
	u32 *frames = stack_frames(table, head);

	CODE(codec, head->event, UINT16_MAX);
	refuse_if(codec, head->event >= table->sums.totals.count, "lacks the total of an event");
	CODE(codec, head->mode, MISC_CPU_MODE);
	head->frame_key = code_id(codec, head->frame_key, &table->frame_keys, false);
	for (size_t i = 0; i < table->label_kinds.count; i++)
		code_label(codec, head, table->label_kinds.items[i], &head->labels[i]);
	for (size_t i = 0; i < count; i++)
		frames[i] = code_id(codec, frames[i], &table->frames, false);
	code_weight(codec, &stack.weight);
	if (codec->loaded)
		stack_sums_add(&codec->loaded->sums, (struct bytes){ (const u8 *)head, size },
			       stack.weight);
}

static void code_label_kind(struct codec *codec, u32 index)
{
	u8 kind = codec->out ? codec->table->label_kinds.items[index] : 0;

	CODE(codec, kind, LABEL_KIND_COUNT - 1);
	if (codec->loaded)
		vec_push(&codec->loaded->label_kinds, kind);
}

static void code_total(struct codec *codec, u32 event)
{
	struct weight total = stack_table_total(codec->table, event);

	code_weight(codec, &total);
	if (codec->loaded)
		vec_push(&codec->loaded->sums.totals, total);
}

static void code_list(struct codec *codec, size_t count, void (*code)(struct codec *, u32))
{
	count = code_count(codec, count);
	for (u32 i = 0; i < count && !codec->in.failed; i++)
		code(codec, i);
}

static void code_table(struct codec *codec)
{
	const struct stack_table *table = codec->table;

	code_list(codec, table->label_kinds.count, code_label_kind);
	code_list(codec, table->sums.totals.count, code_total);
	code_list(codec, table->frame_keys.keys.count, code_key);
	code_list(codec, table->frames.keys.count, code_frame);
	code_list(codec, stack_table_count(table), code_stack);
	refuse_if(codec, cursor_left(&codec->in), "has more bytes after its end");
	interner_free(&codec->names);
	buffer_free(&codec->item);
}

void stack_table_store(const struct stack_table *table, struct buffer *out)
{
	buffer_add(out, MAGIC, sizeof(MAGIC));
	buffer_uleb(out, VERSION);
	code_table(&(struct codec){ table, out });
}

struct error *stack_table_load(struct stack_table *table, struct bytes bytes, const char *path)
{
	struct codec codec = { table,      NULL,          table, cursor_over(bytes, false),
			       bytes.size, "is cut short" };

	if (strcmp(cursor_string(&codec.in), MAGIC))
		return error_new("%s: is not a table of stacks", path);

	u64 version = cursor_uleb(&codec.in);

	if (version != VERSION && !codec.in.failed)
		return error_new("%s: is a table of stacks of version %" PRIu64
				 ", and this afar reads version %d",
				 path, version, VERSION);
	code_table(&codec);
	if (!codec.in.failed)
		return NULL;
	stack_table_free(table);
	return error_at(path, codec.fault_offset, "the table of stacks %s", codec.fault);
}
