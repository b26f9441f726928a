#include "base/text.h"
#include "support/unit.h"
#include "symbols/kallsyms.h"

#define SPACE 200
#define MOST_SYMBOLS 40
#define ROUNDS 300

static const char names[MOST_SYMBOLS];

static void fill_at_random(struct symbol_table *table, u64 *seed)
{
	size_t count = random_next(seed) % MOST_SYMBOLS;

	for (size_t i = 0; i < count; i++) {
		u64 start = random_next(seed) % SPACE;

		vec_push(&table->entries,
			 (struct symbol_entry){ start, start + 1 + random_next(seed) % 60,
						names + i, 1, SYMBOL_SIZED });
	}
}

static bool is_inner(const struct symbol_entry *entry, const struct symbol_entry *other)
{
	return entry->start > other->start ||
	       (entry->start == other->start && entry->end > other->end);
}

static bool is_later(const struct symbol_entry *entry, const struct symbol_entry *other)
{
	return entry->name > other->name;
}

static void compare_with_scan(void (*finish)(struct symbol_table *),
			      bool (*wins)(const struct symbol_entry *,
					   const struct symbol_entry *))
{
	u64 seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		struct symbol_table table = { 0 };

		fill_at_random(&table, &seed);
		finish(&table);
		for (u64 address = 0; address < 2 * SPACE; address++) {
			const struct symbol_entry *wanted = NULL;
			u32 found = symbol_table_find(&table, address);

			vec_for_each(entry, &table.entries)
				if (address >= entry->start && address < entry->end &&
				    (!wanted || wins(entry, wanted)))
					wanted = entry;
			assert_ptr_equal(found == NO_SYMBOL_ENTRY ? NULL
								  : &table.entries.items[found],
					 wanted);
		}
		symbol_table_free(&table);
	}
}

TEST(the_inner_symbol_wins)
{
	compare_with_scan(symbol_table_finish, is_inner);
}

TEST(the_later_line_of_a_log_wins)
{
	compare_with_scan(symbol_table_finish_as_log, is_later);
}

static void assert_name(const struct symbol_table *table, u64 address, const char *wanted)
{
	u32 entry = symbol_table_find(table, address);
	struct bytes name =
		entry == NO_SYMBOL_ENTRY ? bytes_of("") : symbol_table_name(table, entry);

	assert_int_equal(name.size, strlen(wanted));
	assert_memory_equal(name.data, wanted, name.size);
}

TEST(kallsyms_reads_as_people_save_it)
{
	static const char *const texts[] = {
		"00001000 T first\n00001010 W weak\n00001010 t second\n00009000 t own\t[disk]\n",
		"\xef\xbb\xbf\r\n00001010  t  second \r\n\r\n         U missing\r\n00001010 W "
		"weak\r\n"
		"00001000 T first\r\n00009000 t own [disk]",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct kallsyms kallsyms = { 0 };

		assert_no_error(kallsyms_parse("k", bytes_of(texts[i]), &kallsyms));
		assert_name(&kallsyms.core, 0x100f, "first");
		assert_name(&kallsyms.core, 0x2fff, "second");
		assert_name(&kallsyms.core, 0x3000, "");
		assert_int_equal(kallsyms.module_symbols.count, 1);
		assert_int_equal(kallsyms.module_symbols.items[0].entry.length, strlen("own"));
		assert_string_equal((const char *)kallsyms.modules.keys.items[0].data, "[disk]");
		kallsyms_free(&kallsyms);
	}
}

TEST(kallsyms_refuses_a_bad_line)
{
	static const char *const lines[] = { "1000",         "1000 T",
					     "1000 Tx name", "10000000000000000 T name",
					     "g T name",     "1000 T name]" };

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		struct kallsyms kallsyms = { 0 };

		assert_error_mentions(kallsyms_parse("k", bytes_of(lines[i]), &kallsyms),
				      "k: offset 0: line 1");
		kallsyms_free(&kallsyms);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_inner_symbol_wins),
		cmocka_unit_test(the_later_line_of_a_log_wins),
		cmocka_unit_test(kallsyms_reads_as_people_save_it),
		cmocka_unit_test(kallsyms_refuses_a_bad_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
