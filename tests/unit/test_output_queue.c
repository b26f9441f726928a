/* Whatever is copied or lent, in pieces of any size, arrives whole and in order. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "perfdata/output_queue.h"
#include "support/unit.h"

#define TOTAL (5 * MIB)

static void send_in_pieces(struct output_queue *queue, const u8 *content, u64 *seed)
{
	AUTO_FREE u8 *passing = xmalloc(MIB);

	for (size_t at = 0, size; at < TOTAL; at += size) {
		size = random_next(seed) % BIT(random_next(seed) % 19);
		size = MIN(size, TOTAL - at);
		if (random_next(seed) % 2) {
			output_queue_lend(queue, (struct bytes){ content + at, size });
		} else {
			output_queue_add(
				queue, (struct bytes){ memcpy(passing, content + at, size), size });
			memset(passing, 0, size);
		}
		if (random_next(seed) % 100 == 0)
			assert_no_error(output_queue_flush(queue));
	}
	assert_no_error(output_queue_flush(queue));
}

TEST(pieces_arrive_in_order_and_no_room_stays_reserved)
{
	char path[] = "/var/tmp/afar-queue-XXXXXX";
	CLEANUP(close_variable) int fd = mkstemp(path);
	AUTO_FREE u8 *content = xmalloc(TOTAL);
	AUTO_FREE u8 *arrived = xmalloc(TOTAL + 1);
	CLEANUP(output_queue_free) struct output_queue queue;
	struct stat status;
	u64 seed = 4;

	assert_int_equal(unlink(path), 0);
	for (size_t i = 0; i < TOTAL; i++)
		content[i] = (u8)random_next(&seed);
	output_queue_init(&queue, &(struct destination){ fd, path });
	send_in_pieces(&queue, content, &seed);
	assert_no_error(output_queue_cut(&queue, queue.size));
	assert_int_equal(pread(fd, arrived, TOTAL + 1, 0), TOTAL);
	assert_memory_equal(arrived, content, TOTAL);
	assert_int_equal(fstat(fd, &status), 0);
	assert_true((u64)status.st_blocks * 512 < TOTAL + MIB);
}

TEST(a_failure_names_its_cause_once)
{
	CLEANUP(close_variable) int fd = open("/dev/full", O_WRONLY | O_CLOEXEC);
	CLEANUP(output_queue_free) struct output_queue queue;

	output_queue_init(&queue, &(struct destination){ fd, "out" });
	output_queue_add(&queue, (struct bytes){ (const u8 *)"record", 6 });
	assert_error_mentions(output_queue_flush(&queue), "out: No space left");
	assert_error_mentions(output_queue_flush(&queue), "an earlier write failed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pieces_arrive_in_order_and_no_room_stays_reserved),
		cmocka_unit_test(a_failure_names_its_cause_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
