/* Each container and formatter of src/base against a plain model, on seeded random input. */
#include <stdio.h>

#include "base/buffer.h"
#include "base/build_id.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "base/map.h"
#include "base/once.h"
#include "base/parallel.h"
#include "base/shared_map.h"
#include "base/sort.h"
#include "base/text.h"
#include "base/warnings.h"
#include "support/unit.h"

/* Of any magnitude, unlike random_next(). */
static u64 random_number(u64 *seed)
{
	u64 bits = random_next(seed);

	return bits >> random_next(seed) % 64;
}

TEST(map_agrees_with_an_array)
{
	static char values[64];
	void *model[300] = { 0 };
	struct map map = { 0 };
	size_t count = 0, visited = 0;

	assert_null(map_remove(&map, 0));
	for (u64 round = 0, seed = 1; round < 50000; round++) {
		size_t index = random_next(&seed) % ARRAY_SIZE(model);
		u64 key = -(u64)index << 40;

		assert_ptr_equal(map_get(&map, key), model[index]);
		count -= !!model[index];
		if (random_next(&seed) % 2) {
			assert_ptr_equal(map_remove(&map, key), model[index]);
			model[index] = NULL;
		} else {
			model[index] = &values[round % sizeof(values)];
			map_put(&map, key, model[index]);
			count++;
		}
		assert_int_equal(map.count, count);
	}
	map_for_each(slot, &map) {
		assert_ptr_equal(slot->value, model[-slot->key >> 40]);
		visited++;
	}
	assert_int_equal(visited, count);
	map_free(&map);
}

TEST(interner_gives_dense_ids_and_lasting_copies)
{
	struct interner interner = { 0 };
	u32 model[2000], next = 0;
	const char *first = interner_string(&interner, "first");

	memset(model, 0xff, sizeof(model));
	for (u64 round = 0, seed = 2; round < 10000; round++) {
		size_t index = random_next(&seed) % ARRAY_SIZE(model), size = 2 + index % 20;
		u8 key[22] = { (u8)(index / 20) }; /* keys that differ in length alone */

		assert_int_equal(interner_find(&interner, key, size), model[index]);
		if (model[index] == INTERNER_ABSENT)
			model[index] = ++next;
		assert_int_equal(interner_add(&interner, key, size), model[index]);
		assert_int_equal(interner.keys.items[model[index]].size, size);
		assert_memory_equal(interner.keys.items[model[index]].data, key,
				    size + (size < sizeof(key)));
	}
	assert_ptr_equal(interner_string(&interner, "first"), first);
	interner_free(&interner);
}

TEST(an_interner_takes_over_the_keys_of_another)
{
	static u32 ids[10000];
	struct interner into = { 0 }, from = { 0 };

	for (u32 i = 0; i < ARRAY_SIZE(ids); i++) {
		interner_add(&into, &(u32){ 2 * i }, sizeof(u32));
		interner_add(&from, &i, sizeof(i));
	}
	interner_absorb(&into, &from, ids);
	assert_int_equal(from.keys.count, 0);
	for (u32 i = 0; i < ARRAY_SIZE(ids); i++) {
		assert_int_equal(ids[i], i / 2 + (i % 2 ? ARRAY_SIZE(ids) : 0));
		assert_int_equal(interner_find(&into, &i, sizeof(i)), ids[i]);
	}
	interner_free(&into);
}

TEST(appended_keys_keep_their_order_and_do_not_hinder_later_ones)
{
	struct interner into = { 0 }, from = { 0 }, same = { 0 };
	u32 id;

	for (u32 i = 0; i < 20000; i++)
		interner_add(&from, &i, sizeof(i));
	interner_add(&same, &(u32){ 5 }, sizeof(u32));
	assert_true(interner_overlaps(&from, &from));
	assert_false(interner_overlaps(&same, &from));

	interner_append(&into, &from);
	assert_memory_equal(into.keys.items[19999].data, &(u32){ 19999 }, sizeof(u32));
	interner_absorb(&into, &same, &id);
	assert_int_equal(id, 20000);
	assert_int_equal(interner_find(&into, &(u32){ 5 }, sizeof(u32)), id);
	interner_free(&into);
}

struct keyed {
	u64 key;
	u32 order;
};

static int compare_keyed(const void *left, const void *right)
{
	const struct keyed *a = left, *b = right;

	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->order, b->order);
}

static void check_sort(u32 count, u64 mask, u64 *seed)
{
	VEC(struct keyed) items = { 0 }, model = { 0 };

	for (u32 i = 0; i < count; i++) {
		vec_push(&items, (struct keyed){ random_next(seed) & mask, i });
		vec_push(&model, vec_last(&items));
	}
	vec_sort_by_key(&items);
	vec_sort(&model, compare_keyed);
	for (u32 i = 0; i < count; i++)
		assert_int_equal(compare_keyed(&items.items[i], &model.items[i]), 0);
	for (int probe = 0; probe < 20; probe++) {
		u64 key = random_next(seed) & mask;
		size_t expected = 0;

		vec_for_each(item, &model)
			expected += item->key <= key;
		assert_int_equal(vec_count_keys_up_to(&items, key), expected);
	}
	vec_free(&items);
	vec_free(&model);
}

static int compare_pointed_at(const void *left, const void *right, void *context UNUSED)
{
	return COMPARE(**(const u64 *const *)left, **(const u64 *const *)right);
}

TEST(pointers_sort_alike_on_any_number_of_threads)
{
	static const size_t counts[] = { 0, 1, 4096, 4097, 20001 };
	u64 seed = 5;

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		AUTO_FREE u64 *values = xcalloc(counts[i], sizeof(*values));
		AUTO_FREE const u64 **sorted = xcalloc(counts[i], sizeof(*sorted));

		for (unsigned jobs = 1; jobs <= 5; jobs++) {
			for (size_t at = 0; at < counts[i]; at++) {
				values[at] = random_next(&seed) % 1000;
				sorted[at] = &values[at];
			}
			sort_pointers(sorted, counts[i], compare_pointed_at, NULL, jobs);
			for (size_t at = 1; at < counts[i]; at++)
				assert_true(*sorted[at - 1] <= *sorted[at]);
			for (size_t at = 0; at < counts[i]; at++)
				values[sorted[at] - values] = UINT64_MAX;
			for (size_t at = 0; at < counts[i]; at++)
				assert_int_equal(values[at], UINT64_MAX);
		}
	}
}

TEST(sort_is_stable_and_search_counts_keys)
{
	static const u64 masks[] = { 0, 7, 0xff00ff0000, BIT(63) | 1, UINT64_MAX };
	u64 seed = 3;

	for (size_t i = 0; i < ARRAY_SIZE(masks); i++)
		for (u32 count = 0; count < 6000; count += 1 + count / 2)
			check_sort(count, masks[i], &seed);
}

static void add_leb128(struct buffer *out, u64 value, bool is_signed)
{
	for (bool more = true; more;) {
		u8 low = value & 0x7f;

		value = is_signed ? (u64)((s64)value >> 7) : value >> 7;
		more = value != (is_signed && low & 0x40 ? UINT64_MAX : 0);
		buffer_char(out, (char)(low | more << 7));
	}
}

TEST(cursor_reads_back_what_was_written)
{
	for (u64 round = 0, seed = 4; round < 2000; round++) {
		CLEANUP(buffer_free) struct buffer out = { 0 };
		unsigned size = 1 + round % 8;
		bool big_endian = round / 8 % 2;
		u64 value = random_number(&seed), fixed = value & UINT64_MAX >> (64 - 8 * size);

		for (unsigned i = 0; i < size; i++)
			buffer_char(&out, (char)(value >> 8 * (big_endian ? size - 1 - i : i)));
		add_leb128(&out, value, false);
		add_leb128(&out, -value, true);
		buffer_add(&out, "end", 4);

		for (size_t cut = 0; cut <= out.size; cut++) {
			struct cursor cursor =
				cursor_over((struct bytes){ (u8 *)out.data, cut }, big_endian);
			bool all_right = cursor_uint(&cursor, size) == fixed;

			all_right &= cursor_uleb(&cursor) == value;
			all_right &= (u64)cursor_sleb(&cursor) == -value;
			all_right &= !strcmp(cursor_string(&cursor), "end");
			assert_int_equal(all_right, cut == out.size);
			assert_int_equal(cursor.failed, cut < out.size);
			assert_int_equal(cursor_left(&cursor), 0);
		}
	}
}

TEST(cursor_refuses_a_count_that_overflows_and_stays_failed)
{
	struct cursor cursor = cursor_over(bytes_of("12345678"), false);

	assert_null(cursor_take_array(&cursor, BIT(61) + 1, 8));
	cursor_seek(&cursor, 0);
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor_part(&cursor, 0).failed);
}

TEST(buffer_formats_like_printf)
{
	for (u64 round = 0, seed = 5, power = 1; round < 20000; round++) {
		CLEANUP(buffer_free) struct buffer out = { 0 };
		int width = (int)(random_next(&seed) % 91) - 45;
		u64 value = round < 40 ? power - round % 2 : random_number(&seed);
		s64 with_sign = (s64)(round == 40 ? BIT(63) : round % 2 ? -value : value);
		char expected[512];

		power *= round % 2 ? 10 : 1;
		buffer_unsigned(&out, value, width);
		buffer_signed(&out, with_sign, width);
		buffer_hex(&out, value, width);
		buffer_zero_padded(&out, value, (unsigned)abs(width));
		buffer_name(&out, "name", width);
		buffer_printf(&out, "%*d", 3 * width, 1);
		snprintf(expected, sizeof(expected),
			 "%*" PRIu64 "%*" PRId64 "%*" PRIx64 "%0*" PRIu64 "%*s%*d", width, value,
			 width, with_sign, width, value, abs(width), value, width, "name",
			 3 * width, 1);
		assert_string_equal(buffer_text(&out), expected);
	}
}

TEST(untrusted_text_keeps_letters_and_escapes_controls)
{
	CLEANUP(buffer_free) struct buffer out = { 0 };

	buffer_name(&out, "caf\xc3\xa9\n\033[2J\x7f\xc2\x9b\xc2\xa0", 0);
	assert_string_equal(buffer_text(&out), "caf\xc3\xa9\\x0a\\x1b[2J\\x7f\\xc2\\x9b\xc2\xa0");
}

TEST(lines_survive_any_way_of_saving)
{
	static const char *const endings[] = { "\n", "\r\n", " \t\n", "\n\n" };

	for (u64 round = 0, seed = 6; round < 200; round++) {
		CLEANUP(buffer_free) struct buffer text = { 0 };
		size_t count = 1 + round % 9, number = 1;
		struct bytes line;

		buffer_string(&text, round % 2 ? "\xef\xbb\xbf" : "");
		for (size_t i = 0; i < count; i++) {
			const char *ending = endings[random_next(&seed) % ARRAY_SIZE(endings)];

			buffer_printf(&text, "%*sline %zu%s", (int)(i % 3), "", number,
				      i + 1 == count && round % 4 < 2 ? "" : ending);
			number += strcmp(ending, "\n\n") ? 1 : 2;
		}

		struct lines lines = lines_of(bytes_of(buffer_text(&text)));

		for (; lines_next(&lines, &line); count--) {
			AUTO_FREE char *expected = xasprintf("line %zu", lines.number);

			assert_int_equal(line.size, strlen(expected));
			assert_memory_equal(line.data, expected, line.size);
		}
		assert_int_equal(count, 0);
	}
}

TEST(numbers_are_parsed_whole_or_not_at_all)
{
	static const char *const bad[] = { "", "-1", " 1", "1k", "0x", "18446744073709551616" };
	u64 value;

	assert_true(text_to_u64("010", &value) && value == 10);
	assert_true(text_to_u64("0xffffffffffffffff", &value) && value == UINT64_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(text_to_u64(bad[i], &value));
}

TEST(arena_memory_is_zeroed_aligned_and_disjoint)
{
	CLEANUP(arena_free) struct arena arena = { 0 };

	for (u64 round = 0, seed = 7; round < 500; round++) {
		size_t size = random_number(&seed) % 5000, used = 0;
		u8 *memory = arena_alloc(&arena, size);

		for (size_t i = 0; i < size; i++)
			used += memory[i];
		assert_int_equal(used, 0);
		assert_int_equal((uintptr_t)memory % 8, 0);
		memset(memory, 1, size);
	}
}

TEST(build_ids_round_trip_and_allow_for_padding)
{
	struct build_id id, padded, none = { 0 };

	assert_true(build_id_parse("0123456789abcdef", &id));
	assert_true(build_id_parse("0123456789abcdef000000000000000000000000", &padded));

	struct build_id_text text = build_id_format(&id);

	assert_string_equal(text.hex, "0123456789abcdef");
	assert_true(build_id_equal(&id, &padded));
	assert_false(build_id_equal(&none, &none));
	assert_false(build_id_parse("0g", &id));
}

struct shared_work {
	struct once once;
	int set_up_count, seen[1000];
	struct warnings warnings;
};

static void do_shared_work(void *context, size_t index, unsigned worker UNUSED)
{
	struct shared_work *work = context;

	if (once_begin(&work->once)) {
		work->set_up_count++;
		once_end(&work->once);
	}
	work->seen[index] += work->set_up_count;
	warnings_add(&work->warnings, "note %zu", 2 - index % 3);
}

#define SHARED_KEYS 5000

struct shared_numbers {
	struct shared_map map;
	pthread_mutex_t lock;
	u64 values[SHARED_KEYS];
	atomic_uint wrong;
};

static void find_or_add_number(void *context, size_t index, unsigned worker UNUSED)
{
	struct shared_numbers *numbers = context;
	const u64 key = index / 4;
	u64 *value = shared_map_get(&numbers->map, key);

	if (value) {
		numbers->wrong += *value != key + 1;
		return;
	}
	GUARD(&numbers->lock);
	if (!shared_map_get(&numbers->map, key)) {
		numbers->values[key] += key + 1;
		shared_map_add(&numbers->map, key, &numbers->values[key]);
	}
}

TEST(a_shared_map_can_be_read_while_it_grows)
{
	static struct shared_numbers numbers;
	size_t count = 0;

	assert_null(shared_map_get(&numbers.map, 0));
	parallel_for(4, (size_t)4 * SHARED_KEYS, find_or_add_number, &numbers);
	assert_int_equal(numbers.wrong, 0);
	map_for_each(slot, shared_map_view(&numbers.map)) {
		assert_int_equal(*(u64 *)slot->value, slot->key + 1);
		count++;
	}
	assert_int_equal(count, SHARED_KEYS);
	shared_map_free(&numbers.map);
}

static void *count_processors(void *count)
{
	*(unsigned *)count = parallel_default_jobs();
	return NULL;
}

TEST(a_started_thread_may_use_all_of_its_creators_processors)
{
	pthread_t thread;
	unsigned count = 0;

	assert_true(parallel_start(&thread, count_processors, &count));
	pthread_join(thread, NULL);
	assert_int_equal(count, parallel_default_jobs());
}

TEST(parallel_work_is_done_once_and_noted_in_order)
{
	struct shared_work work = { 0 };

	parallel_for(4, ARRAY_SIZE(work.seen), do_shared_work, &work);
	for (size_t i = 0; i < ARRAY_SIZE(work.seen); i++)
		assert_int_equal(work.seen[i], 1);

	string_list lines = warnings_take(&work.warnings);

	assert_int_equal(lines.count, 3);
	assert_string_equal(lines.items[0], "note 0");
	assert_string_equal(lines.items[2], "note 2");
	vec_free(&lines);
	warnings_free(&work.warnings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(map_agrees_with_an_array),
		cmocka_unit_test(interner_gives_dense_ids_and_lasting_copies),
		cmocka_unit_test(an_interner_takes_over_the_keys_of_another),
		cmocka_unit_test(appended_keys_keep_their_order_and_do_not_hinder_later_ones),
		cmocka_unit_test(pointers_sort_alike_on_any_number_of_threads),
		cmocka_unit_test(sort_is_stable_and_search_counts_keys),
		cmocka_unit_test(cursor_reads_back_what_was_written),
		cmocka_unit_test(cursor_refuses_a_count_that_overflows_and_stays_failed),
		cmocka_unit_test(buffer_formats_like_printf),
		cmocka_unit_test(untrusted_text_keeps_letters_and_escapes_controls),
		cmocka_unit_test(lines_survive_any_way_of_saving),
		cmocka_unit_test(numbers_are_parsed_whole_or_not_at_all),
		cmocka_unit_test(arena_memory_is_zeroed_aligned_and_disjoint),
		cmocka_unit_test(build_ids_round_trip_and_allow_for_padding),
		cmocka_unit_test(a_shared_map_can_be_read_while_it_grows),
		cmocka_unit_test(a_started_thread_may_use_all_of_its_creators_processors),
		cmocka_unit_test(parallel_work_is_done_once_and_noted_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
