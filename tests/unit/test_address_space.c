#include "support/unit.h"
#include "tasks/address_space.h"

#define MEMORY_SIZE 96
#define VERSIONS 12
#define UNMAPPED 0

/* A tree, and the offset that it should give for each address. */
struct version {
	struct mapping_tree *tree;
	u64 offsets[MEMORY_SIZE];
};

static void check(const struct version *version)
{
	for (u64 address = 0; address < MEMORY_SIZE; address++) {
		const struct mapping *found = mapping_tree_find(version->tree, address);

		assert_int_equal(found ? address - found->start + found->offset : UNMAPPED,
				 version->offsets[address]);
	}
}

static void change(struct version *version, u64 *seed)
{
	u64 start = random_next(seed) % MEMORY_SIZE;
	u64 size = 1 + random_next(seed) % MIN(MEMORY_SIZE - start, 20);
	struct mapping mapping = { start, start + size - 1, 1 + random_next(seed) % 100000 };
	bool removes = random_next(seed) % 5 == 0;

	version->tree = removes ? mapping_tree_remove(version->tree, mapping.start, mapping.last)
				: mapping_tree_add(version->tree, &mapping);
	for (u64 i = 0; i < size; i++)
		version->offsets[start + i] = removes ? UNMAPPED : mapping.offset + i;
}

TEST(a_change_is_seen_in_its_own_version_alone)
{
	struct version versions[VERSIONS] = { 0 };
	u64 seed = 1;

	for (int step = 0; step < 3000; step++) {
		struct version *one = &versions[random_next(&seed) % VERSIONS];
		struct version *other = &versions[random_next(&seed) % VERSIONS];

		if (step % 7) {
			change(one, &seed);
		} else {
			mapping_tree_hold(other->tree);
			mapping_tree_release(one->tree);
			*one = *other;
		}
		for (int i = 0; i < VERSIONS; i++)
			check(&versions[i]);
	}
	for (int i = 0; i < VERSIONS; i++)
		mapping_tree_release(versions[i].tree);
}

TEST(a_mapping_can_reach_the_top_of_memory)
{
	struct mapping_tree *tree = mapping_tree_add(NULL, &(struct mapping){ 0, UINT64_MAX, 0 });

	tree = mapping_tree_add(tree, &(struct mapping){ 100, 199, 7 });
	assert_int_equal(mapping_tree_find(tree, 99)->last, 99);
	assert_int_equal(mapping_tree_find(tree, 100)->offset, 7);
	assert_int_equal(mapping_tree_find(tree, UINT64_MAX)->offset, 200);
	mapping_tree_release(tree);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_change_is_seen_in_its_own_version_alone),
		cmocka_unit_test(a_mapping_can_reach_the_top_of_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
