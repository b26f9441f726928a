/* Storing, loading, merging and decay of tables of stacks. */
#include "stacks/merge.h"
#include "stacks/stored.h"
#include "support/unit.h"

#define TABLE(name) CLEANUP(stack_table_free) struct stack_table name = { 0 }
#define BUFFER(name) CLEANUP(buffer_free) struct buffer name = { 0 }
#define BYTES(text) ((struct bytes){ (const u8 *)(text), sizeof(text) - 1 })
#define SHAPES 200

static const char *const names[] = { "main", "", "größe", "a;b\n", "parse" };
static const struct task tasks[] = { { 7, 7, .name = "late", .first_name = "early" },
				     { -1, -1, .name = ":-1" } };
static const struct dso dsos[] = {
	{ .kind = DSO_FILE, .path = "/bin/prog", .build_id = { 3, { 0xab, 0, 0xcd } } },
	{ .kind = DSO_KERNEL_MODULE, .path = "[zram]", .start = UINT64_MAX - 9, .size = 9 },
	{ .kind = DSO_FILE, .path = "/bin/prog", .code_id = { CODE_ID_SECTIONS, 1, 2, 3 } },
};

#define PICK(array, seed) (&(array)[random_next(seed) % ARRAY_SIZE(array)])

static u32 random_key(struct stack_table *table, u64 *seed)
{
	u64 own = random_next(seed) % 40, bits = random_next(&own);
	struct frame_key key;

	memset(&key, 0, sizeof(key));
	key.dso = bits & 1 ? *PICK(names, &own) : NULL;
	key.function = bits & 2 ? *PICK(names, &own) : NULL;
	key.file = bits & 4 ? *PICK(names, &own) : NULL;
	key.located_in = bits & 8 ? PICK(dsos, &own) : NULL;
	key.is_inlined = bits & 16;
	key.is_return = bits & 32;
	key.has_source = bits & 64;
	key.start = random_next(&own);
	key.size = random_next(&own);
	key.offset = random_next(&own);
	key.line = (u32)random_next(&own);
	key.mode = random_next(&own) & MISC_CPU_MODE;
	key.dso_kind = random_next(&own) % (DSO_KERNEL_SYMBOL + 1);
	return stack_table_add_key(table, &key);
}

static u32 random_frame(struct stack_table *table, u64 *seed)
{
	u32 calls[4], count = random_next(seed) % 3;

	for (u32 i = 0; i < 2 * count; i++)
		calls[i] = i >= count && random_next(seed) % 2 ? NO_FRAME_KEY
							       : random_key(table, seed);
	return stack_table_add_frame(table, calls, count);
}

/* Equal shapes are equal stacks, in any table. It has a label of each kind. */
static void add_stack(struct stack_table *table, u64 shape, struct weight weight)
{
	u64 room[32] = { 0 }, *seed = &(u64){ shape };
	struct stack_head *head = (void *)room;
	size_t count = random_next(seed) % 6;

	for (int kind = 0; kind < LABEL_KIND_COUNT; kind++)
		*vec_slot(&table->label_kinds, kind) = (u8)kind;
	head->event = shape % 3;
	head->mode = shape & MISC_CPU_MODE;
	head->frame_key = random_key(table, seed);
	head->labels[LABEL_NUMBER].number = UINT64_MAX - shape;
	head->labels[LABEL_NAME].name = *PICK(names, seed);
	head->lacks_comm = shape % 2;
	if (head->lacks_comm)
		head->labels[LABEL_COMM].task = PICK(tasks, seed);
	else
		head->labels[LABEL_COMM].name = *PICK(names, seed);
	head->labels[LABEL_TASK].task = PICK(tasks, seed);
	head->labels[LABEL_FRAME_KEY].number = random_key(table, seed);
	for (size_t i = 0; i < count; i++)
		stack_frames(table, head)[i] = random_frame(table, seed);
	stack_sums_add(&table->sums, &(struct bytes){ (const u8 *)head, stack_size(table, count) },
		       &weight, 1, &(u32){ 0 });
	weight_add(vec_slot(&table->sums.totals, head->event), weight);
}

static void add_samples(struct stack_table *table, u64 seed, size_t count)
{
	while (count--) {
		u64 shape = random_next(&seed) % SHAPES;

		add_stack(table, shape, (struct weight){ random_next(&seed) >> 20, 1 });
	}
}

static void describe_key(const struct stack_table *table, u32 id, struct buffer *out)
{
	if (id == NO_FRAME_KEY) {
		buffer_string(out, "none,");
		return;
	}

	const struct frame_key *key = stack_table_key(table, id);
	const struct dso *dso = key->located_in;

	buffer_printf(out, "%s %s %s %" PRIx64 " %" PRIx64 " %" PRIx64 " %u %u %u %d%d%d,",
		      key->dso ?: "-", key->function ?: "-", key->file ?: "-", key->start,
		      key->size, key->offset, key->line, key->mode, key->dso_kind, key->is_inlined,
		      key->is_return, key->has_source);
	if (dso)
		buffer_printf(out, "%s %d %s %u %" PRIx64 " %" PRIx64 ",", dso->path, dso->kind,
			      build_id_format(&dso->build_id).hex, dso->code_id.content, dso->start,
			      dso->size);
}

static void describe_stack(const struct stack_table *table, size_t id, struct buffer *out)
{
	struct table_stack stack = stack_table_stack(table, id);
	const union stack_label *labels = stack.head->labels;
	const struct task *task = labels[LABEL_TASK].task;

	out->size = 0;
	buffer_printf(out, "%" PRIu64 " %" PRIu64 " %u %u %" PRIx64 " %s %s %d %d %s %s:",
		      stack.weight.period, stack.weight.samples, stack.head->event,
		      stack.head->mode, labels[LABEL_NUMBER].number, labels[LABEL_NAME].name,
		      stack_comm(stack.head, labels[LABEL_COMM]), task->pid, task->tid, task->name,
		      task->first_name ?: "-");
	describe_key(table, (u32)labels[LABEL_FRAME_KEY].number, out);
	describe_key(table, stack.head->frame_key, out);
	for (size_t i = 0; i < stack.frame_count; i++) {
		struct table_frame frame = stack_table_frame(table, stack.frames[i]);

		buffer_char(out, ';');
		for (u32 call = 0; call < frame.count; call++) {
			describe_key(table, frame.nodes[call], out);
			describe_key(table, frame.rows[call], out);
		}
	}
}

static void assert_same_content(const struct stack_table *a, const struct stack_table *b)
{
	CLEANUP(interner_free) struct interner stacks = { 0 };
	BUFFER(text);

	assert_int_equal(stack_table_count(a), stack_table_count(b));
	for (size_t id = 0; id < stack_table_count(a); id++) {
		describe_stack(a, id, &text);
		interner_add(&stacks, text.data, text.size);
	}
	for (size_t id = 0; id < stack_table_count(b); id++) {
		describe_stack(b, id, &text);
		assert_int_not_equal(interner_find(&stacks, text.data, text.size), INTERNER_ABSENT);
	}
	assert_int_equal(a->sums.totals.count, b->sums.totals.count);
	assert_memory_equal(a->sums.totals.items, b->sums.totals.items,
			    a->sums.totals.count * sizeof(struct weight));
}

static struct error *load(struct bytes bytes)
{
	TABLE(table);

	return stack_table_load(&table, bytes, "file");
}

TEST(what_is_stored_loads_and_stores_the_same)
{
	for (u64 seed = 0; seed < 10; seed++) {
		TABLE(table);
		TABLE(loaded);
		BUFFER(first);
		BUFFER(second);

		add_samples(&table, seed, 1 + 50 * seed);
		stack_table_store(&table, &first);
		assert_no_error(stack_table_load(
			&loaded, (struct bytes){ (const u8 *)first.data, first.size }, "file"));
		assert_same_content(&table, &loaded);
		stack_table_store(&loaded, &second);
		assert_int_equal(first.size, second.size);
		assert_memory_equal(first.data, second.data, first.size);
	}
}

TEST(merged_parts_equal_the_whole_and_outlast_them)
{
	TABLE(whole);
	TABLE(merged);

	for (u64 seed = 0; seed < 5; seed++) {
		TABLE(part);

		add_samples(&whole, seed, 150);
		add_samples(&part, seed, 150);
		assert_no_error(stack_table_merge(&merged, &part));
	}
	assert_same_content(&whole, &merged);
}

TEST(tables_with_other_labels_do_not_merge)
{
	TABLE(table);
	TABLE(other);

	add_samples(&table, 1, 10);
	assert_error_mentions(stack_table_merge(&table, &other), "has other labels");
	vec_slot(&other.label_kinds, LABEL_KIND_COUNT - 1);
	assert_error_mentions(stack_table_merge(&table, &other), "has other labels");
}

/* One label, one event, and 2 samples of period 300 in "f" at 0x80, which is also their one frame.
 */
#define HEADING "afar stacks\0\1\1\1\1\2\xac\2"
#define KEY "\0\1f\0\0\0\0\0\x80\1\0\2\0\0\0\0"
#define STACK "\2\xac\2\1\0\2\1" KEY "\1\1\1\1\0"

TEST(version_1_means_the_same_on_every_machine)
{
	struct bytes bytes = BYTES(HEADING STACK "\0");
	TABLE(table);
	BUFFER(again);

	assert_no_error(stack_table_load(&table, bytes, "file"));
	assert_int_equal(stack_table_count(&table), 1);

	struct table_stack stack = stack_table_stack(&table, 0);
	struct table_frame frame = stack_table_frame(&table, stack.frames[0]);

	assert_int_equal(stack.weight.period, 300);
	assert_int_equal(stack_table_total(&table, 0).samples, 2);
	assert_string_equal(stack.head->labels[0].name, "f");
	assert_string_equal(stack_table_key(&table, frame.nodes[0])->function, "f");
	assert_int_equal(stack_table_key(&table, frame.nodes[0])->offset, 0x80);
	assert_int_equal(frame.rows[0], NO_FRAME_KEY);
	stack_table_store(&table, &again);
	assert_int_equal(again.size, bytes.size);
	assert_memory_equal(again.data, bytes.data, bytes.size);
}

TEST(bad_bytes_are_refused_with_the_cause)
{
	struct bytes whole = BYTES(HEADING STACK "\0");

	assert_error_mentions(load(BYTES("PERFILE2")), "file: is not a table of stacks");
	assert_error_mentions(load(BYTES("afar stacks\0\2")), "version");
	assert_error_mentions(load(BYTES(HEADING STACK "\0\0")), "more bytes after its end");
	assert_error_mentions(load(BYTES(HEADING STACK)), "is cut short");
	assert_error_mentions(load(BYTES(HEADING "\1\1\0\1\2\1")), "lacks the total of an event");
	assert_error_mentions(load(BYTES(HEADING "\1\1\0\0\2\0")), "lacks a frame");
	assert_error_mentions(load(BYTES(HEADING "\1\1\0\0\2\1" KEY "\0")), "lacks a name");
	assert_error_mentions(load(BYTES(HEADING "\1\1\0\0\2\2")),
			      "offset 0x19: the table of stacks has a number out of range");
	for (size_t size = 0; size < whole.size; size++)
		assert_error_mentions(load((struct bytes){ whole.data, size }), "table of stacks");
}

TEST(decay_keeps_the_shares_and_at_last_frees_everything)
{
	TABLE(table);
	u64 draws = 0, shown = 0;

	for (u64 shape = 0; shape < 3 * SHAPES; shape += 3)
		add_stack(&table, shape, (struct weight){ 10, 1 });
	add_stack(&table, 1, (struct weight){ 8000, 800 });
	weight_add(&table.sums.totals.items[1], (struct weight){ 800, 80 }); /* hidden samples */
	assert_no_error(stack_table_decay(&table, &draws));
	vec_for_each(weight, &table.sums.weights)
		shown += weight->samples;
	assert_int_equal(stack_table_total(&table, 1).period, 7000 + 700);
	assert_int_equal(stack_table_total(&table, 0).samples, shown - 700);
	assert_in_range(shown - 700, SHAPES * 7 / 8 - 15, SHAPES * 7 / 8 + 15);

	for (int round = 0; round < 200; round++)
		assert_no_error(stack_table_decay(&table, &draws));
	assert_int_equal(stack_table_count(&table) + table.names.keys.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_stored_loads_and_stores_the_same),
		cmocka_unit_test(merged_parts_equal_the_whole_and_outlast_them),
		cmocka_unit_test(tables_with_other_labels_do_not_merge),
		cmocka_unit_test(version_1_means_the_same_on_every_machine),
		cmocka_unit_test(bad_bytes_are_refused_with_the_cause),
		cmocka_unit_test(decay_keeps_the_shares_and_at_last_frees_everything),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
