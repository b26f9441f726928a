#include "runtimes/bpf/objects.h"
#include "runtimes/cpython/layout.h"
#include "runtimes/cpython/line_table.h"
#include "runtimes/cpython/walk_queue.h"
#include "runtimes/site_table.h"
#include "support/unit.h"
#include "symbols/recorded_sites.h"

static u64 add(struct site_table *table, const char *function, u32 line)
{
	const struct runtime_call call = { function, "a.py", line };

	return site_table_add(table, &(struct runtime_site){ "[python]", { 0 }, &call, 1 });
}

struct reading {
	struct attachments attachments;
	struct recorded_sites *sites;
};

static void begin_reading(struct reading *reading, const struct encoder *section)
{
	struct cursor in = cursor_over(encoder_bytes(section), HOST_BIG_ENDIAN);

	*reading = (struct reading){ 0 };
	attachments_parse(&in, &reading->attachments);
	reading->sites = recorded_sites_new(&reading->attachments, NULL);
	assert_true(recorded_sites_update(reading->sites));
}

static void end_reading(struct reading *reading)
{
	recorded_sites_free(reading->sites);
	attachments_free(&reading->attachments);
}

static void only_sites_that_were_hit_are_stored(UNUSED void **state)
{
	CLEANUP(encoder_free) struct encoder section = HOST_ENCODER;
	struct site_table *table = site_table_new(MIB);
	const u64 first = add(table, "f", 1), second = add(table, "f", 2),
		  idle = add(table, "g", 1);
	struct reading reading;

	assert_int_equal(add(table, "f", 1), first);
	site_table_hit(table, first);
	site_table_hit(table, second);
	site_table_attach(table, true, &section);
	begin_reading(&reading, &section);

	const struct recorded_site *site = recorded_sites_find(reading.sites, second);

	assert_string_equal(site->symbol->name, "f");
	assert_int_equal(site->source->line, 2);
	assert_ptr_equal(site->symbol, recorded_sites_find(reading.sites, first)->symbol);
	assert_null(recorded_sites_find(reading.sites, idle));
	end_reading(&reading);
	site_table_free(table);
}

static void a_full_table_gives_one_site_for_all_new_ones(UNUSED void **state)
{
	struct site_table *table = site_table_new(1);
	const u64 known = add(table, "f", 1), unknown = add(table, "g", 1);

	assert_int_not_equal(known, unknown);
	assert_int_equal(add(table, "h", 7), unknown);
	assert_int_equal(add(table, "f", 1), known);
	site_table_free(table);
}

static void an_address_with_two_meanings_has_no_name(UNUSED void **state)
{
	CLEANUP(encoder_free) struct encoder content = HOST_ENCODER, section = HOST_ENCODER;
	const struct runtime_call calls[] = { { "f" }, { "g" } };
	struct reading reading;

	array_for_each(call, calls, ARRAY_SIZE(calls)) {
		encode_u64(&content, SITE_ADDRESS_MARK);
		encode_runtime_site(&content, &(struct runtime_site){ "[python]", { 0 }, call, 1 });
	}
	encode_attachment(&section, &(struct attachment){ ATTACHMENT_RUNTIME_SITES,
							  .content = encoder_bytes(&content) });
	begin_reading(&reading, &section);
	assert_null(recorded_sites_find(reading.sites, SITE_ADDRESS_MARK)->symbol);
	end_reading(&reading);
}

static void queue(struct walk_queue *walks, struct walk_heading heading)
{
	walk_queue_add(walks, (struct bytes){ (const u8 *)&heading, sizeof(heading) }, MIB);
}

static void a_sample_gets_its_own_walk_or_none(UNUSED void **state)
{
	struct walk_queue walks = { 0 };

	queue(&walks, (struct walk_heading){ 1000, 1100, .tid = 7 });
	walk_queue_end_round(&walks);
	queue(&walks, (struct walk_heading){ 2000, 2100, .tid = 7 });
	queue(&walks, (struct walk_heading){ 3000, 3100, .tid = 7, .follows_loss = true });
	assert_int_equal(walk_queue_claim(&walks, 7, 1120)->heading.start, 1000);
	assert_int_equal(walk_queue_claim(&walks, 7, 1120)->heading.start, 1000);
	assert_null(walk_queue_claim(&walks, 7, 1300));
	assert_null(walk_queue_claim(&walks, 8, 1990));
	assert_int_equal(walk_queue_claim(&walks, 7, 1990)->heading.start, 2000);
	assert_null(walk_queue_claim(&walks, 7, 2900));
	queue(&walks, (struct walk_heading){ 4000, 4100, .tid = 7 });
	assert_null(walk_queue_claim(&walks, 7, NS_PER_SECOND));
	walk_queue_free(&walks);
}

static void lines_in_both_forms(UNUSED void **state)
{
	static const u8 pairs[] = { 4, 1, 2, 0x80, 0, 127, 6, 3, 2, 0xfe };
	static const u8 entries[] = { 0x80, 0, 0xd9, 4, 9, 0xf8, 0xe8, 0x48, 1, 0xf0, 5, 0, 1, 1 };
	static const u32 by_pairs[] = { 10, 11, 11, 0, 141, 141, 141, 139, 0 };
	static const u32 by_entries[] = { 10, 10, 11, 11, 0, 47, 45, 0, 0 };

	for (s32 i = 0; i < (s32)ARRAY_SIZE(by_pairs); i++) {
		assert_int_equal(
			python_line_at(10, (struct bytes){ pairs, sizeof(pairs) }, 10, 2 * i - 2),
			by_pairs[i]);
		assert_int_equal(python_line_at(11, (struct bytes){ entries, sizeof(entries) }, 10,
						2 * i - 2),
				 by_entries[i]);
	}
}

static void only_pythons_own_names_are_the_interpreter_alone(UNUSED void **state)
{
	static const char *const own[] = { "/bin/python",
					   "python3",
					   "python3.13td",
					   "python3.11 (deleted)",
					   "/lib/libpython3.11.so.1.0",
					   "libpython3.12d.so" };
	static const char *const others[] = { "/bin/python-gateway", "pythond",
					      "python3-server",      "python3.mud",
					      "libpython_plugin.so", "/python3/host" };

	array_for_each(path, own, ARRAY_SIZE(own))
		assert_true(python_is_whole_file(*path));
	array_for_each(path, others, ARRAY_SIZE(others))
		assert_false(python_is_whole_file(*path));
}

static void kernels_that_may_deadlock(UNUSED void **state)
{
	assert_false(bpf_reads_may_deadlock("5.15.0-91-generic", "#101-Ubuntu SMP"));
	assert_true(bpf_reads_may_deadlock("6.1.25-37", "#1 SMP"));
	assert_true(bpf_reads_may_deadlock("6.2.0-39-generic", "#40-Ubuntu SMP"));
	assert_true(bpf_reads_may_deadlock("6.1.0-9-amd64", "#1 SMP Debian 6.1.27-1 (2023-05-08)"));
	assert_false(bpf_reads_may_deadlock("6.1.0-18-arm64", "#1 SMP Debian 6.1.76-1"));
	assert_false(bpf_reads_may_deadlock("6.1.0-rpi7-rpi-v8", "#1 SMP Debian 1:6.1.63-1+rpt1"));
	assert_false(bpf_reads_may_deadlock("6.12.3", "#1 SMP"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_sites_that_were_hit_are_stored),
		cmocka_unit_test(a_full_table_gives_one_site_for_all_new_ones),
		cmocka_unit_test(an_address_with_two_meanings_has_no_name),
		cmocka_unit_test(a_sample_gets_its_own_walk_or_none),
		cmocka_unit_test(lines_in_both_forms),
		cmocka_unit_test(only_pythons_own_names_are_the_interpreter_alone),
		cmocka_unit_test(kernels_that_may_deadlock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
