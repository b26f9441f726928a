/* Mapped files that change, and the SIGBUS handlers of the process around them. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/sigbus.h"
#include "support/unit.h"

#define SIZE (256 * KIB)

struct mapped {
	char path[32];
	int fd;
	struct file_content content;
};

static void fill(int fd, u8 value, size_t size)
{
	static u8 bytes[2 * SIZE];

	memset(bytes, value, size);
	assert_int_equal(pwrite(fd, bytes, size, 0), size);
}

static struct mapped map_new_file(void)
{
	struct mapped file = { "/tmp/afar-sigbus-XXXXXX" };

	file.fd = mkstemp(file.path);
	fill(file.fd, 'a', SIZE);
	assert_int_equal(futimens(file.fd, (struct timespec[2]){ 0 }), 0);
	assert_no_error(file_map(file.path, &file.content));
	return file;
}

static void release(struct mapped *file)
{
	file_release(&file->content);
	close(file->fd);
	unlink(file->path);
}

static u8 last_byte_after_cutting(const struct mapped *file)
{
	assert_int_equal(ftruncate(file->fd, 1), 0);
	return ((const volatile u8 *)file->content.bytes.data)[SIZE - 1];
}

TEST(a_cut_file_reads_as_zeros_and_says_so_even_without_its_name)
{
	struct mapped file = map_new_file(), other = map_new_file();
	unsigned faults = guarded_fault_count();

	assert_no_error(file_check_unchanged(&file.content));
	unlink(file.path);
	assert_int_equal(last_byte_after_cutting(&file), 0);
	assert_int_equal(guarded_fault_count(), faults + 1);
	assert_error_mentions(file_check_unchanged(&file.content), file.path);
	assert_no_error(file_check_unchanged(&other.content));
	release(&file);
	release(&other);
}

TEST(an_overwritten_file_says_so_and_its_strings_end)
{
	for (size_t size = SIZE; size <= 2 * SIZE; size += SIZE) {
		struct mapped file = map_new_file();

		fill(file.fd, 'b', size);
		assert_int_equal(strlen((const char *)file.content.bytes.data), SIZE);
		assert_error_mentions(file_check_unchanged(&file.content), "overwritten");
		release(&file);
	}
}

TEST(a_file_that_is_replaced_by_renaming_stays_good)
{
	struct mapped file = map_new_file();

	assert_no_error(file_replace(file.path, (struct bytes){ (const u8 *)"b", 1 }, 0600));
	assert_int_equal(file.content.bytes.data[SIZE - 1], 'a');
	assert_no_error(file_check_unchanged(&file.content));
	release(&file);
}

static void touch_lost_page_of_unguarded_mapping(void)
{
	volatile u8 *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, memfd_create("empty", 0), 0);

	(void)page[0];
}

static sigjmp_buf after_fault;
static struct sigaction found_by_later;
static volatile int earlier_calls, later_calls;

static void earlier_handler(int number UNUSED)
{
	earlier_calls++;
	siglongjmp(after_fault, 1);
}

static void later_handler(int number, siginfo_t *info, void *context)
{
	later_calls++;
	found_by_later.sa_sigaction(number, info, context);
}

TEST(the_handlers_of_the_process_get_its_own_faults_and_no_others)
{
	const struct sigaction later = { .sa_sigaction = later_handler, .sa_flags = SA_SIGINFO };
	struct sigaction in_the_end;

	signal(SIGBUS, earlier_handler);

	struct mapped file = map_new_file();

	sigaction(SIGBUS, &later, &found_by_later);
	guard_renew();
	assert_int_equal(last_byte_after_cutting(&file), 0);
	if (!sigsetjmp(after_fault, true))
		touch_lost_page_of_unguarded_mapping();
	assert_int_equal(later_calls, 1);
	assert_int_equal(earlier_calls, 1);
	release(&file);
	sigaction(SIGBUS, NULL, &in_the_end);
	assert_true(in_the_end.sa_sigaction == later_handler);
}

TEST(a_process_without_a_handler_still_dies_of_its_own_fault)
{
	int status;

	signal(SIGBUS, SIG_DFL);

	struct mapped file = map_new_file();

	if (!fork()) {
		prctl(PR_SET_DUMPABLE, 0);
		touch_lost_page_of_unguarded_mapping();
		_exit(0);
	}
	wait(&status);
	release(&file);
	assert_true(WIFSIGNALED(status));
	assert_int_equal(WTERMSIG(status), SIGBUS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cut_file_reads_as_zeros_and_says_so_even_without_its_name),
		cmocka_unit_test(an_overwritten_file_says_so_and_its_strings_end),
		cmocka_unit_test(a_file_that_is_replaced_by_renaming_stays_good),
		cmocka_unit_test(the_handlers_of_the_process_get_its_own_faults_and_no_others),
		cmocka_unit_test(a_process_without_a_handler_still_dies_of_its_own_fault),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
