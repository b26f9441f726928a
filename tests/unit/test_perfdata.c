#include <linux/perf_event.h>

#include "perfdata/queue.h"
#include "support/unit.h"

TEST(an_encoded_attr_is_the_kernels_struct)
{
	struct event_attr attr = { .type = EVENT_SOFTWARE,
				   .size = PERF_ATTR_SIZE_VER5,
				   .config = 3,
				   .flags = ATTR_INHERIT | ATTR_MMAP2 |
					    (u64)2 << ATTR_PRECISE_IP_SHIFT,
				   .sample_stack_user = 8192,
				   .clockid = -2,
				   .sample_max_stack = 300 };
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct perf_event_attr native = { 0 };

	attr_encode(&attr, HOST_BIG_ENDIAN, &bytes);
	memcpy(&native, bytes.data, bytes.size);
	assert_true(native.inherit && native.mmap2 && !native.disabled && !native.comm_exec);
	assert_int_equal(native.precise_ip, 2);
	assert_int_equal(native.config, 3);
	assert_int_equal(native.sample_stack_user, 8192);
	assert_true(native.clockid == -2);
	assert_int_equal(native.sample_max_stack, 300);
}

TEST(attrs_survive_either_byte_order)
{
	u64 seed = 5;

	for (int round = 0; round < 200; round++) {
		struct event_attr attr = { .size = ATTR_LARGEST_KNOWN_SIZE,
					   .flags = random_next(&seed),
					   .config4 = random_next(&seed),
					   .bp_type = (u32)random_next(&seed) };
		CLEANUP(buffer_free) struct buffer bytes = { 0 };

		attr_encode(&attr, round % 2, &bytes);

		struct event_attr again =
			attr_decode((struct bytes){ (u8 *)bytes.data, bytes.size }, round % 2);

		assert_int_equal(again.flags, attr.flags);
		assert_int_equal(again.config4, attr.config4);
		assert_int_equal(again.bp_type, attr.bp_type);
	}
}

TEST(the_queue_sorts_by_time_and_then_by_arrival)
{
	struct queue queue = { 0 };
	struct record last = { 0 };
	u64 seed = 9, count = 0;

	for (u64 arrival = 1; arrival <= 5000; arrival++) {
		u64 time = arrival % 1000 < 500 ? arrival / 3 : random_next(&seed) % 2000;

		queue_push(&queue, &(struct record){ .time = time, .offset = arrival });
		if (arrival % 70 == 0)
			queue_seal(&queue);
	}
	queue_seal(&queue);
	for (; queue_oldest_time(&queue) != UINT64_MAX; count++) {
		struct record next;

		queue_pop(&queue, UINT64_MAX, &(struct record_run){ &next, 1, SIZE_MAX });
		assert_true(next.time > last.time ||
			    (next.time == last.time && next.offset > last.offset));
		last = next;
	}
	assert_int_equal(count, 5000);
	queue_free(&queue);
}

/* Mostly the record that lies after `last`, and at times with a field that no step can hold. */
static struct record next_record(struct record last, const u8 *memory, u64 *seed)
{
	const u64 oddity = random_next(seed) % 64;

	return (struct record){
		.time = last.time + (oddity == 0 ? BIT(STEP_TIME_BITS) : random_next(seed) % 3),
		.bytes = oddity == 1 || last.bytes > memory + 64 * KIB ? memory
								       : last.bytes + last.size,
		.offset = last.offset + (oddity == 2 ? 1
					 : last.file ? 0
						     : last.size),
		.size = oddity == 3 ? 1u << STEP_SIZE_BITS : (u32)(8 + oddity),
		.event = (u16)(oddity == 4 ? 1u << STEP_EVENT_BITS : oddity),
		.type = (u8)(oddity == 5 ? 1u << STEP_TYPE_BITS : oddity),
		.file = last.file ^ (oddity == 6),
	};
}

TEST(the_queue_gives_back_each_field)
{
	static u8 memory[256 * KIB];
	static struct record pushed[3000], popped[ARRAY_SIZE(pushed)];
	struct record record = { .bytes = memory };
	struct queue_walk walk = { 0 };
	struct queue queue = { 0 };
	size_t count = 0;
	u64 seed = 4;

	array_for_each(each, pushed, ARRAY_SIZE(pushed)) {
		*each = record = next_record(record, memory, &seed);
		queue_push(&queue, each);
	}
	queue_seal(&queue);
	assert_in_range(queue.pieces_made, 100, ARRAY_SIZE(pushed) / 4);

	queue_pop(&queue, UINT64_MAX, &(struct record_run){ popped, 1000, SIZE_MAX });
	for (count = 1000; queue_next(&queue, &walk, &record); count++)
		assert_memory_equal(&record, &pushed[count], sizeof(record));
	assert_int_equal(count, ARRAY_SIZE(pushed));
	queue_pop(&queue, UINT64_MAX, &(struct record_run){ popped + 1000, 2000, SIZE_MAX });
	assert_memory_equal(popped, pushed, sizeof(pushed));
	queue_free(&queue);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_encoded_attr_is_the_kernels_struct),
		cmocka_unit_test(attrs_survive_either_byte_order),
		cmocka_unit_test(the_queue_sorts_by_time_and_then_by_arrival),
		cmocka_unit_test(the_queue_gives_back_each_field),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
