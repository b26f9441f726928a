/* The syntax of -e, on the made-up machine in tests/machine. Numbers are from perf_event_open(2).
 */
#include "record/sampling.h"
#include "support/unit.h"

#define LEVELS (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV)
#define EVENT_LIST CLEANUP(event_list_free) struct event_list

static struct event_list empty(void)
{
	return (struct event_list){ .pmu_folder = SOURCE_DIR "/tests/machine/devices",
				    .tracefs = SOURCE_DIR "/tests/machine/tracing" };
}

static struct event_list parsed(const char *text, size_t count)
{
	struct event_list event_list = empty();

	assert_no_error(event_list_add(&event_list, text));
	assert_int_equal(event_list.events.count, count);
	return event_list;
}

TEST(names_give_types_and_configs)
{
	static const struct {
		const char *text;
		u32 type;
		u64 config, config1;
	} cases[] = {
		{ "cycles", 0, 0 },
		{ "branch-misses", 0, 5 },
		{ " cs ", 1, 3 },
		{ "L1-dcache-load-misses", 3, 0x10000 },
		{ "dTLB-stores", 3, 0x103 },
		{ "branch-load-misses", 3, 0x10005 },
		{ "r1a8", 4, 0x1a8 },
		{ "cpu/r1a8/", 4, 0x1a8 },
		{ "cpu/event=0x3c,umask=2,edge/", 4, 0x4023c },
		{ "cpu/event=0xf3c/", 4, 0xf0000003c },
		{ "cpu/config=7,config1=9/", 4, 7, 9 },
		{ "mem-loads", 4, 0x1cd, 3 },
		{ "cpu/mem-loads,latency=50/", 4, 0x1cd, 50 },
		{ "cpu/latency=50,mem-loads/", 4, 0x1cd, 50 },
		{ "cpu/open-ended,umask=4/", 4, 0x410 },
		{ "sched:sched_waking", 2, 301 },
		{ "node:node_added", 2, 400 },
		{ "mem:0x1000", 5, 0, 0x1000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EVENT_LIST event_list = parsed(cases[i].text, 1);
		const struct event_attr *attr = &event_list.events.items[0].attr;

		assert_int_equal(attr->type, cases[i].type);
		assert_int_equal(attr->config, cases[i].config);
		assert_int_equal(attr->config1, cases[i].config1);
	}
}

TEST(modifiers_set_flags)
{
	EVENT_LIST event_list = parsed("cycles:u,cycles:ukpp,cpu/event=1/kD,cycles:G,cycles:P", 5);
	const struct selected_event *events = event_list.events.items;

	assert_int_equal(events[0].attr.flags, LEVELS & ~ATTR_EXCLUDE_USER);
	assert_int_equal(events[1].attr.flags, ATTR_EXCLUDE_HV | 2 * BIT(ATTR_PRECISE_IP_SHIFT));
	assert_int_equal(events[2].attr.flags, (LEVELS & ~ATTR_EXCLUDE_KERNEL) | ATTR_PINNED);
	assert_int_equal(events[3].attr.flags, ATTR_EXCLUDE_HOST);
	assert_true(events[4].most_precise);
}

TEST(a_groups_modifiers_add_to_its_members)
{
	EVENT_LIST event_list = parsed("cs,work{cycles:k,instructions}:uSD,faults", 4);
	const struct selected_event *events = event_list.events.items;

	assert_string_equal(events[1].group_name, "work");
	assert_int_equal(events[1].group_size, 2);
	assert_int_equal(events[2].leader, 1);
	assert_int_equal(events[3].leader, 3);
	assert_int_equal(events[1].attr.flags, ATTR_EXCLUDE_HV | ATTR_PINNED);
	assert_int_equal(events[2].attr.flags, LEVELS & ~ATTR_EXCLUDE_USER);
	assert_true(events[1].samples_group);
}

TEST(terms_of_sampling)
{
	EVENT_LIST event_list = parsed(
		"cycles/period=9,name='a,b/c',call-graph=dwarf,stack-size=512,no-inherit/", 1);
	const struct selected_event *event = event_list.events.items;

	assert_string_equal(event->name, "a,b/c");
	assert_string_equal(event->terms.call_graph, "dwarf");
	assert_int_equal(event->terms.period, 9);
	assert_int_equal(event->terms.stack_size, 512);
	assert_true(event->terms.no_inherit);
}

TEST(breakpoints)
{
	EVENT_LIST event_list = parsed("mem:0x1000/8:w:u,mem:4096:x,mem:0x10:rw/period=3/", 3);
	const struct selected_event *events = event_list.events.items;

	assert_int_equal(events[0].attr.bp_type, 2);
	assert_int_equal(events[0].attr.config2, 8);
	assert_true(events[0].attr.flags & ATTR_EXCLUDE_KERNEL);
	assert_int_equal(events[1].attr.bp_type, 4);
	assert_int_equal(events[1].attr.config2, sizeof(long));
	assert_int_equal(events[2].attr.bp_type, 3);
	assert_int_equal(events[2].terms.period, 3);
}

TEST(a_name_can_stand_for_several)
{
	EVENT_LIST event_list = parsed("imc/event=4/", 2);

	assert_string_equal(event_list.events.items[1].name, "uncore_imc_1/event=4/");
	assert_int_equal(event_list.events.items[1].attr.type, 21);
	assert_no_error(event_list_add(&event_list, "sch*:*_sw[i]tch,sched:sched_wak*"));
	assert_no_error(event_list_add_filter(&event_list, "a"));
	assert_no_error(event_list_add_filter(&event_list, "b"));
	assert_int_equal(event_list.events.count, 4);
	assert_null(event_list.events.items[1].filter);
	assert_string_equal(event_list.events.items[2].name, "sched:sched_switch");
	assert_string_equal(event_list.events.items[3].filter, "(a) && (b)");
}

TEST(mistakes_are_named_and_add_nothing)
{
	static const char *const cases[][2] = {
		{ "", "name is missing" },
		{ "cycles,", "name is missing" },
		{ "cycles,cyclse", "event cyclse: no such event" },
		{ "cycles:z", "unknown modifier 'z'" },
		{ "cycles:pppp", "at most 3" },
		{ "{cycles", "closing brace" },
		{ "{cs,{cycles}}", "cannot hold another" },
		{ "cycles}", "unexpected '}'" },
		{ "cpu/event=1", "closing slash" },
		{ "cpu/umask=256/", "does not fit in its 8 bits" },
		{ "cpu/colour=1/", "unknown term 'colour'; there are edge, event" },
		{ "cpu/event=x/", "needs a number" },
		{ "cpu/open-ended/", "needs a value for umask" },
		{ "cycles/period=1,freq=1/", "exclude each other" },
		{ "iTLB-stores", "no such event" },
		{ "sched:nothing", "no such tracepoint" },
		{ "mem:here", "not an address" },
		{ "mem:0x10:ww", "r, w and x" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EVENT_LIST event_list = empty();

		assert_error_mentions(event_list_add(&event_list, cases[i][0]), cases[i][1]);
		assert_int_equal(event_list.events.count, 0);
	}
}

TEST(branch_filters_have_the_kernels_bits)
{
	u64 branches;

	assert_no_error(branch_filter_parse("any_call,u", &branches));
	assert_int_equal(branches, 0x11);
	assert_no_error(branch_filter_parse("k", &branches));
	assert_int_equal(branches, 0xa);
	assert_no_error(branch_filter_parse("stack,hw_index,counter", &branches));
	assert_int_equal(branches, BRANCH_CALL_STACK | BRANCH_HW_INDEX | BRANCH_COUNTERS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_give_types_and_configs),
		cmocka_unit_test(modifiers_set_flags),
		cmocka_unit_test(a_groups_modifiers_add_to_its_members),
		cmocka_unit_test(terms_of_sampling),
		cmocka_unit_test(breakpoints),
		cmocka_unit_test(a_name_can_stand_for_several),
		cmocka_unit_test(mistakes_are_named_and_add_nothing),
		cmocka_unit_test(branch_filters_have_the_kernels_bits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
