/* What memory is free, by made-up /proc and cgroup files, and how a recorder shares it out. */
#include <stdio.h>
#include <stdlib.h>

#include "base/folder.h"
#include "record/memory/losses.h"
#include "support/unit.h"
#include "sys/free_memory.h"
#include "sys/kernel_file.h"

static char *root;

static void put(const char *name, const char *text)
{
	AUTO_FREE char *path = xasprintf("%s/%s", root, name);
	AUTO_FREE char *folder = xstrndup(path, (size_t)(strrchr(path, '/') - path));

	assert_no_error(folder_make(folder));

	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static void mount_cgroups(const char *part, const char *kind)
{
	AUTO_FREE char *text = xasprintf("20 1 0:20 / /proc rw - proc proc rw\n"
					 "30 1 0:30 %s %s/c\\040g rw shared:4 - %s\n",
					 part, root, kind);

	put("self/mountinfo", text);
}

static int make_root(void **state UNUSED)
{
	root = xstrdup("/tmp/afar-memory-XXXXXX");
	assert_non_null(mkdtemp(root));
	put("meminfo", "MemTotal:  262144 kB\nMemFree:  1024 kB\nMemAvailable:  102400 kB\n");
	return 0;
}

static int remove_root(void **state UNUSED)
{
	assert_no_error(folder_remove(root));
	free(root);
	return 0;
}

TEST(test_without_cgroups_it_is_what_the_machine_has)
{
	assert_int_equal(free_memory(root), 100 * MIB);
	put("meminfo", "MemFree: 1024 kB\nActive(file): 2048 kB\nInactive(file): 4096 kB\n");
	assert_int_equal(free_memory(root), 7 * MIB);
}

TEST(test_the_tightest_of_nested_cgroups_counts)
{
	mount_cgroups("/", "cgroup2 none rw");
	put("self/cgroup", "3:cpu:/other\n0::/outer/inner\n");
	put("c g/outer/inner/memory.max", "max\n");
	assert_int_equal(free_memory(root), 100 * MIB);
	put("c g/outer/inner/memory.high", "30000000\n");
	put("c g/outer/inner/memory.current", "1000000\n");
	assert_int_equal(free_memory(root), 29000000);
	put("c g/outer/memory.max", "50000000\n");
	put("c g/outer/memory.current", "45000000\n");
	put("c g/outer/memory.stat", "file 9000000\ninactive_file 2000000\nactive_file 1000000\n");
	assert_int_equal(free_memory(root), 8000000);
	put("c g/outer/memory.current", "60000000\n");
	assert_int_equal(free_memory(root), 0);
}

TEST(test_a_container_sees_a_part_of_version_1)
{
	mount_cgroups("/box", "cgroup cgroup rw,cpu,memory");
	put("self/cgroup", "4:cpu,memory:/box/job\n0::/\n");
	put("c g/job/memory.limit_in_bytes", "9223372036854771712\n");
	put("c g/memory.limit_in_bytes", "40000000\n");
	put("c g/memory.usage_in_bytes", "10000000\n");
	assert_int_equal(free_memory(root), 30000000);
	put("c g/memory.stat", "hierarchical_memory_limit 20000000\ntotal_inactive_file 500\n");
	assert_int_equal(free_memory(root), 10000500);
	put("self/cgroup", "4:cpu,memory:/boxes\n");
	assert_int_equal(free_memory(root), 100 * MIB);
}

TEST(test_the_shares_stay_within_the_bound)
{
	struct memory_budget budget;

	for (size_t rings = 1; rings <= 256; rings *= 4)
		for (u64 free = 0; free < UINT64_C(1) << 40; free = 3 * free + MIB) {
			assert_no_error(memory_budget_make(
				&(struct memory_wishes){ .ring_count = rings }, free, &budget));
			assert_true(budget.total <= MAX(free / 2, 3 * MIB + rings * SMALLEST_RING));
			assert_true((u64)rings * budget.largest_ring < budget.total);
			assert_in_range(budget.backlog, 128 * KIB, budget.total / 3);
			assert_in_range(budget.tables, MIB, budget.total);
		}
	assert_error_mentions(
		memory_budget_make(&(struct memory_wishes){ 8 * MIB, 2 * MIB, 4 }, 0, &budget),
		"at least 11264K, or a smaller -m");
}

static void assert_advice(u64 free, const char *words)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	struct recorder_room room = { .ring_size = 128 * KIB, .ring_count = 4 };

	assert_no_error(
		memory_budget_make(&(struct memory_wishes){ .ring_count = 4 }, free, &room.budget));
	losses_tell(&(struct losses){ .in_kernel = 10, .rings_lacked_room = true }, 90, &room,
		    &warnings);

	AUTO_FREE string_list lines = warnings_take(&warnings);

	assert_int_equal(lines.count, 1);
	assert_non_null(strstr(lines.items[0], "lost 10 samples (10.0%)"));
	assert_non_null(strstr(lines.items[0], words));
}

TEST(test_advice_names_only_buffers_that_fit)
{
	assert_advice(100 * MIB, "-m 512K");
	assert_advice(9 * MIB, "-m 256K");
	assert_advice(7 * MIB, "the largest for 3.5 MiB");
}

TEST(test_a_bound_that_was_passed_can_be_raised)
{
	const struct recorder_room room = { .budget = { .total = 4 * MIB, .was_given = true } };
	CLEANUP(warnings_free) struct warnings warnings = { 0 };

	losses_tell(&(struct losses){ .memory_needed = 5 * MIB }, 90, &room, &warnings);

	AUTO_FREE string_list lines = warnings_take(&warnings);

	assert_int_equal(lines.count, 1);
	assert_non_null(strstr(lines.items[0], "took 5.0 MiB"));
	assert_non_null(strstr(lines.items[0], "use a larger --max-memory"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_without_cgroups_it_is_what_the_machine_has,
						make_root, remove_root),
		cmocka_unit_test_setup_teardown(test_the_tightest_of_nested_cgroups_counts,
						make_root, remove_root),
		cmocka_unit_test_setup_teardown(test_a_container_sees_a_part_of_version_1,
						make_root, remove_root),
		cmocka_unit_test(test_the_shares_stay_within_the_bound),
		cmocka_unit_test(test_advice_names_only_buffers_that_fit),
		cmocka_unit_test(test_a_bound_that_was_passed_can_be_raised),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
