/* What spares the recorder work: the doorbell, the tasks that must wait, and direct writes. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "record/thrift/direct_output.h"
#include "record/thrift/pace.h"
#include "record/thrift/pending_tasks.h"
#include "support/unit.h"
#include "sys/clock.h"

#define TOTAL (9 * MIB + 123)

static bool is_any_readable(struct next_round next)
{
	for (size_t i = 0; i < next.fd_count; i++)
		if (poll(&(struct pollfd){ next.fds[i], POLLIN }, 1, 0) > 0)
			return true;
	return false;
}

static void map_a_page(int protection)
{
	assert_int_equal(munmap(mmap(NULL, 1, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1),
			 0);
}

TEST(new_code_ends_a_long_sleep_and_new_data_does_not)
{
	CLEANUP(target_free) struct target target = { TARGET_THREADS };
	CLEANUP(pace_free) struct pace pace = { 0 };

	id_set_add(&target.tasks, getpid());
	assert_no_error(online_cpus(&target.online));
	pace.bell = doorbell_open(&(struct event_list){ 0 }, &target);
	if (!pace.bell)
		skip();

	struct next_round calm = pace_next_round(&pace, -1);

	assert_true(calm.fd_count > 1);
	map_a_page(PROT_READ);
	assert_false(is_any_readable(calm));
	map_a_page(PROT_READ | PROT_EXEC);
	/* The kernel wakes readers from an interrupt, which may come a moment later. */
	for (int tries = 0; !is_any_readable(calm); usleep(1000))
		assert_true(++tries < 60000);

	struct next_round lively = pace_next_round(&pace, -1);

	assert_int_equal(lively.fd_count, 1);
	assert_true(lively.deadline <= monotonic_now() + LIVELY_INTERVAL);
}

/* Of the threads 10 and 11 of process 10, and of process 20. */
static const char *waiting_after(u32 type, u16 misc, u32 first, u32 second, u32 third)
{
	const struct {
		u32 type;
		u16 misc, size;
		u32 ids[3];
	} record = { type, misc, sizeof(record), { first, second, third } };
	struct pending_tasks pending = { 0 };

	pending_tasks_note(&pending, (const u8 *)&record);
	assert_false(pending_tasks_have(&pending, 20, 20));
	return pending_tasks_have(&pending, 10, 10)
		       ? (pending_tasks_have(&pending, 10, 11) ? "both" : "leader")
	       : pending_tasks_have(&pending, 10, 11) ? "thread"
						      : "none";
}

TEST(only_the_tasks_that_a_record_changes_wait_for_it)
{
	assert_string_equal(waiting_after(RECORD_MMAP2, 0, 10, 11, 0), "both");
	assert_string_equal(waiting_after(RECORD_MMAP2, MISC_MMAP_DATA, 10, 11, 0), "none");
	assert_string_equal(waiting_after(RECORD_COMM, MISC_COMM_EXEC, 10, 10, 0), "both");
	assert_string_equal(waiting_after(RECORD_COMM, 0, 10, 11, 0), "thread");
	assert_string_equal(waiting_after(RECORD_FORK, 0, 10, 20, 10), "both");
	assert_string_equal(waiting_after(RECORD_FORK, 0, 10, 10, 11), "thread");
	assert_string_equal(waiting_after(RECORD_EXIT, 0, 10, 20, 11), "thread");
	assert_string_equal(waiting_after(RECORD_SWITCH, 0, 10, 11, 0), "none");
}

/* The rounds come at made-up times, so that the stream is heavy but for a lull in its middle. */
static struct error *write_in_rounds(int fd, const u8 *content)
{
	CLEANUP(direct_output_free) struct direct_output output = { 0 };
	struct destination through =
		direct_output_begin(&output, &(struct destination){ fd, "out" }, 1024 * MIB);
	u64 seed = 7, now = output.window_start;

	/* On any file system, and as if it had been heavy before. */
	output.highest_rate = UINT64_MAX;
	output.size_at_window_start -= 100 * MIB;
	now += NS_PER_SECOND;
	for (size_t at = 0, size; at < TOTAL; at += size) {
		size = random_next(&seed) % BIT(random_next(&seed) % 19);
		size = MIN(size, TOTAL - at);
		TRY(destination_write(&through, &(struct iovec){ (u8 *)content + at, size }, 1));
		TRY(direct_output_end_round(&output, now += size));
		assert_true(at || output.is_on);
		if (at < TOTAL / 2 && at + size >= TOTAL / 2) {
			TRY(direct_output_end_round(&output, now += 10 * NS_PER_SECOND));
			assert_int_equal(file_size_of(fd), at + size);
			output.size_at_window_start -= 100 * MIB;
			now += NS_PER_SECOND;
		}
	}
	return direct_output_end(&output);
}

static void check_written(size_t limit)
{
	char path[] = "/var/tmp/afar-direct-XXXXXX";
	CLEANUP(close_variable) int fd = mkstemp(path);
	AUTO_FREE u8 *content = xmalloc(TOTAL);
	AUTO_FREE u8 *arrived = xmalloc(TOTAL + 1);
	struct rlimit usual;
	u64 seed = 4;

	assert_int_equal(unlink(path), 0);
	for (size_t i = 0; i < TOTAL; i++)
		content[i] = (u8)random_next(&seed);
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limit, usual.rlim_max });

	struct error *error = write_in_rounds(fd, content);

	setrlimit(RLIMIT_FSIZE, &usual);
	if (limit < TOTAL)
		assert_error_mentions(error, "out: File too large");
	else
		assert_no_error(error);
	assert_int_equal(pread(fd, arrived, TOTAL + 1, 0), limit);
	assert_memory_equal(arrived, content, limit);
}

TEST(bytes_arrive_in_order_past_the_page_cache_and_through_it)
{
	check_written(TOTAL);
}

TEST(a_full_file_has_all_that_fits)
{
	check_written(3 * MIB);
	check_written(3 * MIB + 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(new_code_ends_a_long_sleep_and_new_data_does_not),
		cmocka_unit_test(only_the_tasks_that_a_record_changes_wait_for_it),
		cmocka_unit_test(bytes_arrive_in_order_past_the_page_cache_and_through_it),
		cmocka_unit_test(a_full_file_has_all_that_fits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
