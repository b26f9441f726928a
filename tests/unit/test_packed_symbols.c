#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "record/names/kallsyms_scan.h"
#include "record/names/packed_symbols.h"
#include "support/unit.h"

#define COUNT 1000

/* Names that share heads and tails in every way, with a gap now and then. */
static struct bytes name_of(size_t index, struct buffer *name)
{
	name->size = 0;
	if (index % 7 == 3)
		return (struct bytes){ 0 };
	buffer_string(name, index % 2 ? "" : "__pfx_");
	buffer_repeat(name, 'a', index / 2 * 37 % 300);
	buffer_unsigned(name, index / 2, 0);
	buffer_repeat(name, 'z', index / 2 * 11 % 200);
	return buffer_bytes(name);
}

static u64 start_of(size_t index)
{
	return UINT64_C(0xffffffff81000000) + 16 * index * index + index;
}

static void each_symbol_comes_back_with_its_bounds(void **state UNUSED)
{
	CLEANUP(packed_symbols_free) struct packed_symbols symbols = { 0 };
	CLEANUP(buffer_free) struct buffer space = { 0 };
	struct packed_symbol found;
	struct packed_name name;

	for (size_t i = 0; i <= COUNT; i++)
		packed_symbols_add(&symbols, start_of(i), name_of(i, &space));
	packed_symbols_finish(&symbols);
	assert_false(packed_symbols_find(&symbols, start_of(0) - 1, &found));
	assert_false(packed_symbols_find(&symbols, start_of(COUNT), &found));
	for (size_t i = 0; i < 2 * COUNT; i++) {
		struct bytes wanted = name_of(i / 2, &space);
		u64 start = start_of(i / 2), end = start_of(i / 2 + 1);

		assert_int_equal(packed_symbols_find(&symbols, i % 2 ? end - 1 : start, &found),
				 wanted.size > 0);
		if (!wanted.size)
			continue;
		packed_symbols_name(&symbols, &found, &name);
		assert_true(found.start == start && found.end == end);
		assert_int_equal(name.size, wanted.size);
		assert_memory_equal(name.text, wanted.data, wanted.size);
	}
}

static void describe_run(void *seen, const char *module, struct symbol_table *run)
{
	buffer_string(seen, module);
	vec_for_each(entry, &run->entries)
		buffer_printf(seen, " %.*s", (int)entry->length, entry->name);
	buffer_char(seen, ';');
}

static struct error *scan_text(const char *text, struct buffer *seen)
{
	FILE *file = tmpfile();
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fileno(file));

	fputs(text, file);
	fflush(file);

	struct error *error = kallsyms_scan(path, describe_run, seen);

	fclose(file);
	return error;
}

static void a_scan_groups_aliases_and_modules(void **state UNUSED)
{
	CLEANUP(buffer_free) struct buffer seen = { 0 };

	assert_null(scan_text("00000000 A percpu\nc0100000 T _text\nc0100000 t first\n"
			      "c0100040 T second\nbf000080 t late\t[zram]\nbf000000 t $a\t[zram]\n"
			      "bf000000 t early\t[zram]\nbf100000 t other\t[brd]",
			      &seen));
	assert_string_equal(buffer_text(&seen),
			    " _text first; second;[zram] late early;[brd] other;");

	struct error *hidden = scan_text("00000000 T _text\n", &seen);

	assert_non_null(hidden);
	assert_int_equal(hidden->system_code, 0);
	error_free(hidden);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_symbol_comes_back_with_its_bounds),
		cmocka_unit_test(a_scan_groups_aliases_and_modules),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
