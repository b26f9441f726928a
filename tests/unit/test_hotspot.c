#include "support/fake_jvm.h"
#include "support/unit.h"

#define SECONDS(count) ((count)*NS_PER_SECOND)
#define CALL(method, line)                          \
	{                                           \
		"a.App." method, "a/App.java", line \
	}
#define SITE(...)                                                      \
	site_of((const struct runtime_call[]){ __VA_ARGS__ },          \
		sizeof((const struct runtime_call[]){ __VA_ARGS__ }) / \
			sizeof(struct runtime_call))

static struct fake_jvm fake;
static struct fake_memory *const memory = &fake.memory;

static int open_fake(void **state UNUSED)
{
	fake_jvm_open(&fake);
	return 0;
}

static int close_fake(void **state UNUSED)
{
	fake_jvm_close(&fake);
	return 0;
}

static u64 site_of(const struct runtime_call *calls, u32 count)
{
	return site_table_add(fake.runtime.sites,
			      &(struct runtime_site){ "[java]", { "" }, calls, count });
}

static u64 compiled_address(unsigned offset)
{
	return (uintptr_t)memory->compiled.code + offset;
}

static void assert_whole(enum runtime_step step, u64 leaf)
{
	assert_int_equal(step, RUNTIME_STEPPED);
	assert_int_equal(fake.frame.site_count, 2);
	assert_int_equal(fake.frame.sites[0], leaf);
	assert_int_equal(fake.frame.sites[1], SITE(CALL("main", 11)));
	assert_int_equal(fake.state.registers[fake.state.abi->program_counter], FAKE_NATIVE_CALLER);
}

static void assert_refused(enum runtime_step step)
{
	assert_int_equal(step, RUNTIME_ENDED);
	assert_int_equal(fake.frame.end, STACK_RUNTIME_FAILED);
	assert_int_equal(fake.frame.site_count, 0);
}

static enum runtime_step walk_at(u64 sample_second, u64 second)
{
	return fake_jvm_walk(&fake, false, SECONDS(sample_second), SECONDS(second));
}

TEST(a_loop_belongs_to_the_method_of_its_safepoint)
{
	assert_whole(walk_at(1, 1), SITE(CALL("inner", 31), CALL("outer", 20)));
}

TEST(code_between_unlike_points_gets_only_what_they_share)
{
	memory->program_counter = compiled_address(FAKE_AFTER_LOOP);
	assert_whole(walk_at(1, 1), SITE(CALL("outer", 0)));
}

TEST(each_instruction_of_prologue_and_epilogue_leads_to_the_caller)
{
	static const struct {
		unsigned offset, popped;
	} places[] = {
		{ 0, 24 }, { 1, 16 }, { FAKE_CALL_RETURN, 0 }, { 23, 16 }, { FAKE_RETURN, 24 }
	};
	const u64 whole = memory->stack_pointer;

	array_for_each(place, places, ARRAY_SIZE(places)) {
		memory->program_counter = compiled_address(place->offset);
		memory->stack_pointer = whole + place->popped;
		assert_whole(walk_at(1, 1), SITE(CALL("outer", 0)));
	}
}

TEST(a_deoptimised_frame_is_named_by_its_original_return)
{
	memory->program_counter = compiled_address(FAKE_DEOPT_HANDLER);
	memory->stack[(memory->stack_pointer - (uintptr_t)memory->stack) / sizeof(u64)] =
		compiled_address(FAKE_CALL_RETURN);
	assert_whole(fake_jvm_walk(&fake, true, SECONDS(1), SECONDS(1)), SITE(CALL("outer", 21)));
}

TEST(a_return_address_must_follow_a_call)
{
	assert_refused(fake_jvm_walk(&fake, true, SECONDS(1), SECONDS(1)));
}

TEST(a_wrong_caller_takes_the_callees_with_it)
{
	memory->stack[8] += sizeof(memory->main.bytecode);
	assert_refused(walk_at(1, 1));
}

TEST(replaced_code_names_no_sample_from_before_it_was_seen)
{
	walk_at(1, 1);
	memory->compiled.header.compile_id++;
	memory->compiled.metadata[1] = &memory->main;
	assert_refused(walk_at(2, 4));
	assert_refused(walk_at(3, 4));
	assert_whole(walk_at(5, 5), SITE(CALL("main", 11), CALL("outer", 20)));
}

TEST(freed_code_names_nothing)
{
	walk_at(1, 1);
	memory->compiled.is_used = false;
	assert_refused(walk_at(2, 3));
}

TEST(a_class_may_have_been_away_during_an_unloading)
{
	walk_at(1, 1);
	memory->unloaded_classes++;
	assert_refused(walk_at(2, 3));
}

TEST(a_class_of_a_lasting_loader_is_trusted_across_an_unloading)
{
	memory->class_loader = memory->newest_loader = memory;
	walk_at(1, 1);
	memory->unloaded_classes++;
	assert_whole(walk_at(2, 3), SITE(CALL("inner", 31), CALL("outer", 20)));
}

TEST(what_is_first_seen_after_an_unloading_names_no_earlier_sample)
{
	memory->unloaded_classes++;
	assert_refused(walk_at(1, 2));
	assert_whole(walk_at(3, 3), SITE(CALL("inner", 31), CALL("outer", 20)));
}

TEST(a_method_over_the_remains_of_an_unloaded_one_gets_its_own_name)
{
	walk_at(1, 1);
	memcpy(memory->symbols[2].text, "next", 4);
	assert_refused(walk_at(2, 3));
	assert_int_equal(walk_at(4, 4), RUNTIME_STEPPED);
	assert_int_equal(fake.frame.sites[1], SITE(CALL("next", 11)));
}

TEST(scopes_that_call_themselves_are_refused)
{
	memory->compiled.scopes[7] = 7;
	memory->program_counter = compiled_address(FAKE_CALL_RETURN);
	assert_refused(fake_jvm_walk(&fake, true, SECONDS(1), SECONDS(1)));
}

static void forget_other(void *owner)
{
	caches_resize(&fake.runtime.caches, owner, 0);
}

TEST(the_largest_cache_gives_way_when_all_exceed_the_memory)
{
	struct caches *caches = &fake.runtime.caches;
	struct process_cache small = { 0, forget_other, &small },
			     large = { 0, forget_other, &large };

	walk_at(1, 1);

	const size_t own = caches->size;

	caches_add(caches, &small);
	caches_add(caches, &large);
	caches_resize(caches, &small, own / 2);
	caches_resize(caches, &large, 2 * own);
	fake.runtime.memory = 4 * own;
	assert_whole(walk_at(2, 2), SITE(CALL("inner", 31), CALL("outer", 20)));
	assert_int_equal(large.size, 0);
	assert_int_equal(caches->size, own + own / 2);

	caches_trim(caches, own);
	assert_int_equal(fake.walker.jvm.cache.size, 0);
	assert_int_equal(caches->size, own / 2);
	assert_whole(walk_at(3, 3), SITE(CALL("inner", 31), CALL("outer", 20)));
	forget_other(&small);
	caches_remove(caches, &small);
	caches_remove(caches, &large);
}

TEST(a_walk_keeps_to_the_memory)
{
	fake.runtime.memory = 64;
	assert_refused(walk_at(1, 1));
	assert_in_range(fake.runtime.caches.size, 0, 64);
}

#define WITH_FAKE(name) cmocka_unit_test_setup_teardown(name, open_fake, close_fake)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FAKE(a_loop_belongs_to_the_method_of_its_safepoint),
		WITH_FAKE(code_between_unlike_points_gets_only_what_they_share),
		WITH_FAKE(each_instruction_of_prologue_and_epilogue_leads_to_the_caller),
		WITH_FAKE(a_deoptimised_frame_is_named_by_its_original_return),
		WITH_FAKE(a_return_address_must_follow_a_call),
		WITH_FAKE(a_wrong_caller_takes_the_callees_with_it),
		WITH_FAKE(replaced_code_names_no_sample_from_before_it_was_seen),
		WITH_FAKE(freed_code_names_nothing),
		WITH_FAKE(a_class_may_have_been_away_during_an_unloading),
		WITH_FAKE(a_class_of_a_lasting_loader_is_trusted_across_an_unloading),
		WITH_FAKE(what_is_first_seen_after_an_unloading_names_no_earlier_sample),
		WITH_FAKE(a_method_over_the_remains_of_an_unloaded_one_gets_its_own_name),
		WITH_FAKE(scopes_that_call_themselves_are_refused),
		WITH_FAKE(the_largest_cache_gives_way_when_all_exceed_the_memory),
		WITH_FAKE(a_walk_keeps_to_the_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
