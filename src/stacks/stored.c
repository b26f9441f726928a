/* Each code_*() function writes what it is given, or reads it, so the two ways cannot differ. */
#include "stacks/stored.h"

#define MAGIC "afar stacks"
#define VERSION 1

/* Frame keys and frames are numbered from 1 as they are first used, and spelled out there. */
struct numbering {
	u32 count;
	VEC(u32) known; /* storing: numbers by id, or 0; loading: ids by number */
};

struct codec {
	const struct stack_table *table;
	struct buffer *out;         /* NULL while loading */
	struct stack_table *loaded; /* `table` while loading, else NULL */
	struct cursor in;
	size_t fault_offset;
	const char *fault;

	struct numbering keys, frames;
	struct interner stored_names;
	string_list loaded_names;
	struct buffer frame, stack; /* those at hand */
};

static void refuse_if(struct codec *codec, bool is_wrong, const char *fault)
{
	if (likely(!is_wrong || !codec->loaded || codec->in.failed))
		return;
	codec->fault = fault;
	codec->fault_offset = cursor_offset(&codec->in);
	cursor_fail(&codec->in);
}

/* After a fault, all that is read is 0. */
static inline u64 code_number(struct codec *codec, u64 value, u64 largest)
{
	if (codec->out) {
		buffer_uleb(codec->out, value);
		return value;
	}
	value = cursor_uleb(&codec->in);
	refuse_if(codec, value > largest, "has a number out of range");
	return value > largest ? 0 : value;
}

#define CODE(codec, field, largest) ((field) = code_number(codec, field, largest))

/* Every item takes at least a byte, which bounds the memory that a false count can claim. */
static u32 code_count(struct codec *codec, size_t count)
{
	return (u32)code_number(codec, count, MIN(cursor_left(&codec->in), INT32_MAX / 8));
}

/* Names are numbered as frames are. 0 is NULL. */
static const char *code_name(struct codec *codec, const char *name, bool is_optional)
{
	size_t known = codec->stored_names.keys.count + codec->loaded_names.count;
	u64 number = name ? 1 + interner_add(&codec->stored_names, name, strlen(name)) : 0;

	CODE(codec, number, known + 1);
	refuse_if(codec, !number && !is_optional, "lacks a name");
	if (number > known && name)
		buffer_add(codec->out, name, strlen(name) + 1);
	else if (number > known)
		vec_push(&codec->loaded_names,
			 stack_table_add_name(codec->loaded, cursor_string(&codec->in)));
	return name || !number ? name : codec->loaded_names.items[number - 1];
}

/* `spell` codes the item itself, and gives its id. */
static inline u32 code_item(struct codec *codec, struct numbering *items,
			    u32 (*spell)(struct codec *, u32), u32 id, bool is_optional)
{
	u32 number = 0;

	if (codec->out && id != NO_FRAME_KEY)
		number = *vec_slot(&items->known, id) ?: items->count + 1;
	CODE(codec, number, items->count + 1);
	refuse_if(codec, !number && !is_optional, "lacks a frame");
	if (number > items->count) {
		items->count++;
		id = spell(codec, id);
		*vec_slot(&items->known, codec->out ? id : number) = codec->out ? number : id;
	}
	return !number ? NO_FRAME_KEY : codec->out ? id : items->known.items[number];
}

static const struct dso *code_dso(struct codec *codec, const struct dso *dso)
{
	if (!code_number(codec, !!dso, 1))
		return NULL;

	struct dso copy = dso ? *dso : (struct dso){ 0 };
	struct build_id id = copy.code_id.basis ? code_id_encode(&copy.code_id) : copy.build_id;

	if (dso && !id.size && codec->table->borrowed_dsos)
		id = dsos_build_id(codec->table->borrowed_dsos, dso);
	copy.path = code_name(codec, copy.path, false);
	CODE(codec, copy.kind, DSO_KERNEL_SYMBOL);
	copy.pid = (s32)code_number(codec, (u32)copy.pid, UINT32_MAX);
	CODE(codec, copy.start, UINT64_MAX);
	CODE(codec, copy.size, UINT64_MAX);
	CODE(codec, id.size, BUILD_ID_MAX_SIZE);
	for (size_t i = 0; i < id.size; i++)
		CODE(codec, id.bytes[i], UINT8_MAX);
	copy.code_id = code_id_decode(&id);
	copy.build_id = copy.code_id.basis ? (struct build_id){ 0 } : id;
	return codec->loaded && copy.path ? dsos_intern(&codec->loaded->dsos, &copy) : dso;
}

static u32 spell_key(struct codec *codec, u32 id)
{
	struct frame_key key;

	memset(&key, 0, sizeof(key)); /* its padding is hashed too */
	if (codec->out)
		key = *stack_table_key(codec->table, id);
	key.dso = code_name(codec, key.dso, true);
	key.function = code_name(codec, key.function, true);
	key.file = code_name(codec, key.file, true);
	key.located_in = code_dso(codec, key.located_in);
	CODE(codec, key.start, UINT64_MAX);
	CODE(codec, key.size, UINT64_MAX);
	CODE(codec, key.offset, UINT64_MAX);
	CODE(codec, key.line, UINT32_MAX);
	CODE(codec, key.mode, MISC_CPU_MODE);
	CODE(codec, key.dso_kind, DSO_KERNEL_SYMBOL);
	CODE(codec, key.is_inlined, 1);
	CODE(codec, key.is_return, 1);
	CODE(codec, key.has_source, 1);
	return codec->out ? id : stack_table_add_key(codec->loaded, &key);
}

/* A copy of what is to be stored, or zeros to load into. */
static void *copy_or_zeros(struct buffer *room, const void *stored, size_t size)
{
	void *copy = buffer_room(room, size);

	return stored ? memcpy(copy, stored, size) : memset(copy, 0, size);
}

static u32 spell_frame(struct codec *codec, u32 id)
{
	struct table_frame frame =
		codec->out ? stack_table_frame(codec->table, id) : (struct table_frame){ 0 };
	u32 count = code_count(codec, frame.count);
	u32 *calls = copy_or_zeros(&codec->frame, frame.nodes, 2 * sizeof(*calls) * count);

	for (u32 i = 0; i < 2 * count; i++)
		calls[i] = code_item(codec, &codec->keys, spell_key, calls[i], i >= count);
	return codec->out ? id : stack_table_add_frame(codec->loaded, calls, count);
}

/* A tid that is used again continues the stacks of its last owner, under the new name. */
static const struct task *code_task(struct codec *codec, const struct task *stored)
{
	struct task task = stored ? *stored : (struct task){ 0 };

	task.pid = (s32)code_number(codec, (u32)task.pid, UINT32_MAX);
	task.tid = (s32)code_number(codec, (u32)task.tid, UINT32_MAX);
	task.name = code_name(codec, task.name, false);
	task.first_name = code_name(codec, task.first_name, true);
	if (stored)
		return stored;

	struct task *own = map_get(&codec->loaded->tasks, (u32)task.tid)
				   ?: ARENA_NEW(&codec->loaded->arena, struct task);

	map_put(&codec->loaded->tasks, (u32)task.tid, own);
	*own = task;
	return own;
}

static void code_label(struct codec *codec, const struct stack_head *head, enum label_kind kind,
		       union stack_label *label)
{
	if (kind == LABEL_NUMBER)
		CODE(codec, label->number, UINT64_MAX);
	else if (kind == LABEL_FRAME_KEY)
		label->number =
			code_item(codec, &codec->keys, spell_key, (u32)label->number, false);
	else if (kind == LABEL_TASK)
		label->task = code_task(codec, label->task);
	else
		label->name = code_name(
			codec, kind == LABEL_COMM ? stack_comm(head, *label) : label->name, false);
}

/* False for one without samples, which ends the list. */
static bool code_stack(struct codec *codec, struct table_stack stack)
{
	const struct stack_table *table = codec->table;

	if (!CODE(codec, stack.weight.samples, UINT64_MAX))
		return false;
	CODE(codec, stack.weight.period, UINT64_MAX);

	size_t count = code_count(codec, stack.frame_count), size = stack_size(table, count);
	struct stack_head *head = copy_or_zeros(&codec->stack, stack.head, size);
	u32 *frames = stack_frames(table, head);

	CODE(codec, head->event, UINT16_MAX);
	refuse_if(codec, head->event >= table->sums.totals.count, "lacks the total of an event");
	CODE(codec, head->mode, MISC_CPU_MODE);
	head->frame_key = code_item(codec, &codec->keys, spell_key, head->frame_key, false);
	for (size_t i = 0; i < table->label_kinds.count; i++)
		code_label(codec, head, table->label_kinds.items[i], &head->labels[i]);
	for (size_t i = 0; i < count; i++)
		frames[i] = code_item(codec, &codec->frames, spell_frame, frames[i], false);
	if (codec->loaded && !codec->in.failed)
		stack_sums_add(&codec->loaded->sums, &(struct bytes){ (const u8 *)head, size },
			       &stack.weight, 1, &(u32){ 0 });
	return true;
}

static void code_heading(struct codec *codec)
{
	const struct stack_table *table = codec->table;
	bool is_new = codec->loaded && !stack_table_count(table) && !table->label_kinds.count;
	u32 labels = code_count(codec, table->label_kinds.count);

	if (is_new && labels)
		vec_slot(&codec->loaded->label_kinds, labels - 1);
	refuse_if(codec, labels != table->label_kinds.count, "has other labels");
	vec_for_each(kind, &table->label_kinds) {
		u8 coded = (u8)code_number(codec, *kind, LABEL_KIND_COUNT - 1);

		if (is_new)
			*kind = coded;
		refuse_if(codec, coded != *kind, "has other labels");
	}
	for (u32 event = 0, end = code_count(codec, table->sums.totals.count); event < end;
	     event++) {
		struct weight total = stack_table_total(table, event);

		CODE(codec, total.samples, UINT64_MAX);
		CODE(codec, total.period, UINT64_MAX);
		if (codec->loaded)
			weight_add(vec_slot(&codec->loaded->sums.totals, event), total);
	}
}

static void codec_free(struct codec *codec)
{
	vec_free(&codec->keys.known);
	vec_free(&codec->frames.known);
	interner_free(&codec->stored_names);
	vec_free(&codec->loaded_names);
	buffer_free(&codec->frame);
	buffer_free(&codec->stack);
}

void stack_table_store(const struct stack_table *table, struct buffer *out)
{
	CLEANUP(codec_free) struct codec codec = { table, out };

	buffer_add(out, MAGIC, sizeof(MAGIC));
	buffer_uleb(out, VERSION);
	code_heading(&codec);
	for (size_t id = 0; id < stack_table_count(table); id++)
		if (table->sums.weights.items[id].samples)
			code_stack(&codec, stack_table_stack(table, id));
	code_stack(&codec, (struct table_stack){ 0 });
}

struct error *stack_table_load(struct stack_table *table, struct bytes bytes, const char *path)
{
	CLEANUP(codec_free)
	struct codec codec = { table,      NULL,          table, cursor_over(bytes, false),
			       bytes.size, "is cut short" };

	if (strcmp(cursor_string(&codec.in), MAGIC))
		return error_new("%s: is not a table of stacks", path);
	refuse_if(&codec, cursor_uleb(&codec.in) != VERSION,
		  "is of a version that this afar lacks");
	code_heading(&codec);
	while (code_stack(&codec, (struct table_stack){ 0 }))
		continue;
	refuse_if(&codec, cursor_left(&codec.in), "has more bytes after its end");
	return codec.in.failed
		       ? error_at(path, codec.fault_offset, "the table of stacks %s", codec.fault)
		       : NULL;
}
