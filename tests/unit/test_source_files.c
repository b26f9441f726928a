#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/text.h"
#include "finder/md5.h"
#include "finder/source_files.h"
#include "support/unit.h"

#define OPEN_FOLDERS 16

static int enter_scratch_folder(void **state)
{
	*state = xstrdup("/tmp/afar-sources-XXXXXX");
	return !mkdtemp(*state) || chdir(*state);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

static int remove_scratch_folder(void **state)
{
	AUTO_FREE char *folder = *state;

	return nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *path, const char *content)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *folder = xstrndup(path, (size_t)(slash - path));

		mkdir(folder, S_IRWXU);
	}

	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(content, file);
	fclose(file);
}

/* `wanted` is the path found, or else words of the complaint. */
static void assert_finds(const struct source_paths *paths, const char *path, const u8 *md5,
			 const char *wanted)
{
	struct source_finder *finder = source_finder_new(paths, NULL);
	struct source_query query = { .path = path, .md5 = md5 };
	const struct source_file *file = source_finder_find(finder, &query);

	assert_ptr_equal(file, source_finder_find(finder, &query));
	if (!file->complaint)
		assert_string_equal(file->path, wanted);
	else if (!strchr(wanted, ' ') || !strstr(file->complaint, wanted))
		fail_msg("wanted \"%s\", got: %s", wanted, file->complaint);
	source_finder_free(finder);
}

TEST(md5_gives_the_sums_of_rfc_1321)
{
	static const char *const cases[][2] = {
		{ "", "d41d8cd98f00b204e9800998ecf8427e" },
		{ "abc", "900150983cd24fb0d6963f7d28e17f72" },
		{ "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789",
		  "d174ab98d277d9f5a5611c2c9f419d9f" },
		{ "1234567890123456789012345678901234567890"
		  "1234567890123456789012345678901234567890",
		  "57edf4a22be3c955ac49da2e2107b67a" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct md5 sum = md5_of(bytes_of(cases[i][0]));
		struct build_id id = build_id_from((struct bytes){ sum.bytes, MD5_SIZE });
		struct build_id_text text = build_id_format(&id);

		assert_string_equal(text.hex, cases[i][1]);
	}
}

TEST(paths_are_simplified)
{
	static const char *const cases[][2] = {
		{ "/a//b/./c", "/a/b/c" }, { "/a/../../b", "/b" }, { "./a/../../../b", "../../b" },
		{ "a/..", "." },           { "//", "/" },          { "a/.../.b", "a/.../.b" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *simple = path_simplified(cases[i][0]);

		assert_string_equal(simple, cases[i][1]);
	}
}

TEST(the_longest_ending_wins_across_source_folders)
{
	const char *folders[] = { "one", "two" };
	struct source_paths paths = { .folders = { folders, 2, 2 } };

	put("one/icmp.c", "");
	put("two/ipv4/icmp.c", "");
	assert_finds(&paths, "/gone//build/../net/ipv4/icmp.c", NULL, "two/ipv4/icmp.c");
	assert_finds(&paths, "../../ipv6/icmp.c", NULL, "one/icmp.c");
	assert_finds(&paths, "/gone/x.c", NULL,
		     "tried one/gone/x.c, two/gone/x.c, one/x.c, two/x.c, /gone/x.c)");
}

TEST(a_prefix_replaces_the_first_folders)
{
	struct source_paths paths = { .prefix = "moved", .prefix_strip = 2 };

	put("moved/lib/a.c", "");
	assert_finds(&paths, "/home//someone/lib/a.c", NULL, "moved/lib/a.c");
	assert_no_error(source_paths_check(&paths));
	paths.prefix = NULL;
	assert_error_mentions(source_paths_check(&paths), "needs --prefix");
}

TEST(a_sysroot_is_not_left)
{
	struct source_paths paths = { .symfs = "root/" };

	put("root/usr/src/a.c", "");
	put("outside.c", "");
	assert_int_equal(symlink("/usr/src", "root/link"), 0);
	assert_finds(&paths, "//link//a.c", NULL, "root/usr/src/a.c");
	assert_finds(&paths, "/usr/build/../src/a.c", NULL, "root/usr/src/a.c");
	assert_finds(&paths, "/../outside.c", NULL, "was not found");
	assert_finds(&paths, "/usr/src", NULL, "(not a regular file)");
}

TEST(the_checksum_chooses_and_flags)
{
	const char *folders[] = { "edited", "kept" };
	struct source_paths paths = { .folders = { folders, 2, 2 } };
	struct md5 sum = md5_of(bytes_of("int a;\n"));

	put("edited/a.c", "int b;\n");
	put("kept/a.c", "int a;\n");
	assert_finds(&paths, "/gone/a.c", sum.bytes, "kept/a.c");
	paths.folders.count = 1;
	assert_finds(&paths, "/gone/a.c", sum.bytes, "edited/a.c has changed");
}

TEST(lines_read_alike_however_they_end)
{
	struct source_paths paths = { 0 };
	struct source_finder *finder = source_finder_new(&paths, NULL);
	struct bytes line = { 0 };

	put("dos.c", "\xef\xbb\xbfone\r\n\r\n\tthree");

	const struct source_file *file =
		source_finder_find(finder, &(struct source_query){ .path = "dos.c" });

	assert_true(source_file_line(file, 1, &line) && line.size == strlen("one"));
	assert_true(source_file_line(file, 2, &line) && !line.size);
	assert_true(source_file_line(file, 3, &line));
	assert_memory_equal(line.data, "\tthree", line.size);
	assert_false(source_file_line(file, 0, &line) || source_file_line(file, 4, &line));
	source_finder_free(finder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(md5_gives_the_sums_of_rfc_1321),
		cmocka_unit_test(paths_are_simplified),
		cmocka_unit_test(the_longest_ending_wins_across_source_folders),
		cmocka_unit_test(a_prefix_replaces_the_first_folders),
		cmocka_unit_test(a_sysroot_is_not_left),
		cmocka_unit_test(the_checksum_chooses_and_flags),
		cmocka_unit_test(lines_read_alike_however_they_end),
	};

	return cmocka_run_group_tests(tests, enter_scratch_folder, remove_scratch_folder);
}
