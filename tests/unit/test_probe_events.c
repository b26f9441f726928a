#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "probe/events.h"
#include "support/unit.h"
#include "sys/kernel_file.h"

static void parse(const char *text, struct arena *arena, definition_list *definitions)
{
	assert_no_error(definitions_parse("file", bytes_of(text), arena, definitions));
}

static void assert_written_as(const definition_list *definitions, const char *expected)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	definitions_write(definitions, &text);
	assert_string_equal(buffer_text(&text), expected);
}

TEST(every_form_that_the_kernel_lists_is_read)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE definition_list definitions = { 0 };

	parse("# build-id 0a0b [fan]\r\n"
	      "r16:probe/a fan:spin arg1=$retval\r\n\r\n"
	      "  p:my-group/b\t0x00000000c0100000   # by address\n"
	      "p:probe/c open+0x10%return\n"
	      "p:sdt/d /bin/a:b:0x0000000000001139(0x20) x=%di:s32  y=\\7",
	      &arena, &definitions);
	assert_written_as(&definitions, "# build-id 0a0b [fan]\n"
					"r16:probe/a fan:spin+0 arg1=$retval\n"
					"p:my-group/b 0xc0100000\n"
					"r:probe/c open+16\n"
					"p:sdt/d /bin/a:b:0x1139(0x20) x=%di:s32 y=\\7\n");
	assert_string_equal(definitions.items[3].file, "/bin/a:b");
	assert_int_equal(definitions.items[2].build_id.size, 0);
}

TEST(a_bad_line_is_named)
{
	static const char *const cases[][2] = {
		{ "\np:a/b", "line 2: the place to probe is missing" },
		{ "p:b open", "starts with p:GROUP/EVENT" },
		{ "p:a/1 open", "cannot name an event" },
		{ "p:a/b /bin/a", "an offset must follow" },
		{ "p:a/b open+010", "'010' is not an offset" },
		{ "p:a/b open\033[0m", "control character" },
		{ "# build-id xyz /bin/a", "a build id is stated as" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(arena_free) struct arena arena = { 0 };
		AUTO_FREE definition_list definitions = { 0 };

		assert_error_mentions(
			definitions_parse("file", bytes_of(cases[i][0]), &arena, &definitions),
			cases[i][1]);
	}
}

/* A stand-in for tracefs, with one ordinary file in it. */
struct folder {
	char path[sizeof("/tmp/afar-events-XXXXXX")];
	char *file;
};

static struct folder folder_with(const char *name, const char *content)
{
	struct folder folder = { "/tmp/afar-events-XXXXXX" };

	assert_non_null(mkdtemp(folder.path));
	folder.file = xasprintf("%s/%s", folder.path, name);

	FILE *file = fopen(folder.file, "w");

	assert_non_null(file);
	fputs(content, file);
	assert_int_equal(fclose(file), 0);
	return folder;
}

static void remove_folder(struct folder *folder)
{
	unlink(folder->file);
	rmdir(folder->path);
	free(folder->file);
}

static void assert_named(const char *manual, const char *expected)
{
	CLEANUP(remove_folder) struct folder folder = folder_with("README", manual);
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE definition_list existing = { 0 };
	AUTO_FREE definition_list added = { 0 };

	parse("p:g/f old\np:g/f_1 old", &arena, &existing);
	parse("p:g/f a\np:g/f b\np:h/f c", &arena, &added);
	assert_error_mentions(events_choose_names(folder.path, &existing, false, &arena, &added),
			      "g:f exists already");
	assert_no_error(events_choose_names(folder.path, &existing, true, &arena, &added));
	assert_written_as(&added, expected);
}

TEST(sites_share_a_name_only_where_the_kernel_allows_it)
{
	assert_named("kprobe_events - Create/append/remove",
		     "p:g/f_2 a+0\np:g/f_2 b+0\np:h/f c+0\n");
	assert_named("kprobe_events - Add/remove", "p:g/f_2 a+0\np:g/f_2_1 b+0\np:h/f c+0\n");
}

TEST(a_failed_add_is_taken_back)
{
	CLEANUP(remove_folder) struct folder folder = folder_with("kprobe_events", "p:g/old z\n");
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE definition_list added = { 0 };

	parse("p:g/f a\np:g/f b\np:g/u /bin/a:0x10\np:g/late c", &arena, &added);
	assert_error_mentions(events_add(folder.path, &added), "without CONFIG_UPROBE_EVENTS");

	AUTO_FREE char *written = kernel_file_text("%s", folder.file);

	assert_string_equal(written, "p:g/old z\np:g/f a+0\np:g/f b+0\n-:g/f");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_that_the_kernel_lists_is_read),
		cmocka_unit_test(a_bad_line_is_named),
		cmocka_unit_test(sites_share_a_name_only_where_the_kernel_allows_it),
		cmocka_unit_test(a_failed_add_is_taken_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
