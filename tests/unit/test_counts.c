/* Scaling, and the figures of hardware events, from counts that are made up. */
#include "support/unit.h"
#include "text/json.h"
#include "views/stat/stat.h"

#define WHOLE(value)                      \
	{                                 \
		value, value, 100, 100, 1 \
	}

/* The counts of one second, as printed. The caller frees the result. */
static char *printed(const char *events, const struct count *counts, struct stat_style style,
		     bool scales)
{
	CLEANUP(event_list_free) struct event_list event_list = { .pmu_folder = "/nonexistent" };
	CLEANUP(counting_close) struct counting counting = { &event_list };
	CLEANUP(count_table_free) struct count_table table = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };

	assert_no_error(event_list_add(&event_list, events));
	interner_string(&counting.places, "");
	count_table_add(&table, &counting, counts, NS_PER_SECOND, scales);
	stat_print_counts(&table, &style, NULL, &text);
	return xstrdup(buffer_text(&text));
}

TEST(estimates_follow_the_share_of_time)
{
	assert_int_equal(count_estimate(1000, 400, 100), 4000);
	assert_int_equal(count_estimate(1000, 3, 2), 1500);
	assert_int_equal(count_estimate(1000, 400, 0), 0);
	assert_true(count_estimate(UINT64_MAX - 1, 7, 7) == UINT64_MAX - 1);
	assert_true(count_estimate(BIT(40), BIT(41), BIT(40)) == BIT(41));
	assert_true(count_estimate(BIT(63), 4, 1) == UINT64_MAX);
}

TEST(shared_counters_show_their_share)
{
	const struct count counts[] = { { 1000, 4000, 400, 100, 1 }, { 0, 0, 400, 0, 1 } };
	const struct stat_style csv = { "," };
	AUTO_FREE char *scaled = printed("cycles,branches", counts, csv, true);
	AUTO_FREE char *raw = printed("cycles", counts, csv, false);
	AUTO_FREE char *text = printed("cycles", counts, (struct stat_style){ 0 }, true);

	assert_string_equal(scaled, "4000,,cycles,100,25.00,,\n<not counted>,,branches,0,0.00,,\n");
	assert_string_equal(raw, "1000,,cycles,100,25.00,,\n");
	assert_non_null(strstr(text, "   (25.00%)\n"));
}

TEST(figures_of_hardware_events)
{
	const struct count counts[] = { WHOLE(500000000), WHOLE(1500000000), WHOLE(3000000000),
					WHOLE(300000000), WHOLE(20000000),   WHOLE(500000),
					WHOLE(400),       WHOLE(50) };
	AUTO_FREE char *text = printed("task-clock,cycles,instructions,stalled-cycles-backend,"
				       "branches,branch-misses,LLC-loads,LLC-load-misses",
				       counts, (struct stat_style){ "," }, true);

	assert_string_equal(
		text, "500.00,msec,task-clock,100,100.00,0.500,CPUs utilized\n"
		      "1500000000,,cycles,100,100.00,3.000,GHz\n"
		      "3000000000,,instructions,100,100.00,2.00,insn per cycle\n"
		      ",,,,,0.10,stalled cycles per insn\n"
		      "300000000,,stalled-cycles-backend,100,100.00,20.00,backend cycles idle\n"
		      "20000000,,branches,100,100.00,40.000,M/sec\n"
		      "500000,,branch-misses,100,100.00,2.50,of all branches\n"
		      "400,,LLC-loads,100,100.00,800.000,/sec\n"
		      "50,,LLC-load-misses,100,100.00,12.50,of all LL-cache accesses\n");
}

TEST(ratios_compare_like_with_like)
{
	const struct count counts[] = { WHOLE(100), WHOLE(200), WHOLE(400), WHOLE(600), WHOLE(9) };
	AUTO_FREE char *text = printed("cycles:k,cycles:u,{cycles,instructions}:u,instructions",
				       counts, (struct stat_style){ "," }, true);

	assert_non_null(strstr(text, "600,,instructions,100,100.00,1.50,insn per cycle\n"
				     "9,,instructions,100,100.00,,\n"));
}

TEST(any_name_is_valid_json)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	json_string(&text, "a\"\\\n\xc3\xa9\xf0\x9f\x98\x80\xed\xa0\x80\xc3");
	assert_string_equal(buffer_text(&text), "\"a\\\"\\\\\\u000a\xc3\xa9\xf0\x9f\x98\x80"
						"\\ufffd\\ufffd\\ufffd\\ufffd\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(estimates_follow_the_share_of_time),
		cmocka_unit_test(shared_counters_show_their_share),
		cmocka_unit_test(figures_of_hardware_events),
		cmocka_unit_test(ratios_compare_like_with_like),
		cmocka_unit_test(any_name_is_valid_json),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
