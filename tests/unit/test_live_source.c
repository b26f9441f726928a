/* A live source on this process and its children, whose page faults are the samples. */
#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/live/live_source.h"
#include "support/unit.h"

#define RING_SIZE (512 * KIB)
#define MEMORY_BESIDE_RINGS (6 * MIB)
#define MOST_GROWTH (2 * MIB)
#define PAGES 8

struct fixture {
	struct event_list event_list;
	struct target target;
	struct live_source source;
	struct pass pass;
	s32 watched_pid; /* 0 for every child */
	u64 samples, unmapped, touches, renewals;
};

static __attribute__((noinline, no_sanitize("address", "thread"))) void touch_pages(size_t count)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	volatile char *memory =
		mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, count * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		memory[i * page] = 1;
	munmap((void *)memory, count * page);
}

static struct error *count_samples(void *context, struct batch *batch)
{
	struct fixture *test = context;

	for (const struct sample *one = batch->samples; one < batch->samples + batch->count;
	     one++) {
		const struct location *place = one->ip.location;

		test->samples++;
		test->unmapped += !place->dso;
		if (test->watched_pid ? one->pid == test->watched_pid : one->pid != getpid())
			test->touches +=
				place->symbol && strstr(place->symbol->name, "touch_pages");
	}
	return NULL;
}

static void succeeds(struct error *error)
{
	if (error)
		fail_msg("%s", error->message);
}

static void start(struct fixture *test, u64 memory_beside_rings)
{
	AUTO_FREE char *pid = xasprintf("%d", getpid());
	const struct live_options options = {
		.profile.jobs = 1,
		.recorder.ring_size = RING_SIZE,
		.recorder.max_memory = memory_beside_rings + present_cpu_count() * RING_SIZE,
	};

	test->pass = (struct pass){ NEED_SYMBOLS, .finish = count_samples, .context = test };
	succeeds(event_list_add(&test->event_list, "page-faults/period=1/u"));
	succeeds(target_resolve(&(struct target_options){ .pids = pid }, 0, &test->target));
	succeeds(live_source_open(&test->source, &test->event_list, &test->target, &options));
}

static void stop(struct fixture *test)
{
	live_source_close(&test->source);
	target_free(&test->target);
	event_list_free(&test->event_list);
}

static void read_once(struct fixture *test, bool is_last)
{
	if (live_source_is_full(&test->source)) {
		test->renewals++;
		succeeds(live_source_renew(&test->source));
	}
	succeeds(live_source_read(&test->source, &test->pass, is_last));
}

/* With `waits` it stops itself first. */
static pid_t start_child(bool waits)
{
	pid_t pid = fork();

	if (pid)
		return pid;
	if (waits)
		kill(getpid(), SIGSTOP);
	touch_pages(PAGES);
	_exit(0);
}

static void run_children(int count)
{
	while (count--)
		waitpid(start_child(false), NULL, 0);
}

static size_t heap_in_use(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

/* Each renewal comes while the records of children that have gone still wait for their order. */
TEST(test_renewals_keep_memory_flat_and_short_processes_named)
{
	enum {
		ROUNDS = 200,
		CHILDREN = 15
	};
	struct fixture test = { 0 };
	size_t most_early = 0, most_late = 0;

	/* Under a sanitizer, a renewal itself has thousands of page faults. */
	start(&test, 2 * MEMORY_BESIDE_RINGS);
	for (int round = 0; round < ROUNDS; round++) {
		size_t *most = round < ROUNDS / 2 ? &most_early : &most_late;

		run_children(CHILDREN);
		read_once(&test, round == ROUNDS - 1);
		*most = MAX(*most, heap_in_use());
	}
	assert_true(test.renewals >= 4);
	assert_int_equal(live_source_lost(&test.source), 0);
	assert_int_equal(test.unmapped, 0);
	assert_true(test.touches >= (u64)ROUNDS * CHILDREN * PAGES);
	/* Buffers reach their largest size at a random round. */
	assert_true(most_late <= most_early + MOST_GROWTH / 2);
	stop(&test);
}

TEST(test_unread_samples_are_dropped_and_counted)
{
	enum {
		ROUNDS = 200,
		PAGES_AT_ONCE = 500
	};
	struct fixture test = { 0 };

	start(&test, MEMORY_BESIDE_RINGS);

	size_t before = heap_in_use();

	for (int round = 0; round < ROUNDS; round++)
		touch_pages(PAGES_AT_ONCE);
	assert_true(heap_in_use() <= before + MOST_GROWTH);
	read_once(&test, true);
	assert_in_range(test.samples, 1, MOST_GROWTH / 64);
	assert_true(test.samples + live_source_lost(&test.source) >= (u64)ROUNDS * PAGES_AT_ONCE);
	assert_int_equal(test.unmapped, 0);
	stop(&test);
}

TEST(test_unread_mappings_are_bounded_and_made_up_for)
{
	enum {
		MAPPINGS = 60000
	};
	struct fixture test = { 0 };

	start(&test, MEMORY_BESIDE_RINGS);

	size_t before = heap_in_use();

	for (int i = 0; i < MAPPINGS; i++)
		munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
	assert_true(heap_in_use() <= before + MOST_GROWTH);
	test.watched_pid = start_child(true);
	waitpid(test.watched_pid, NULL, WUNTRACED);
	read_once(&test, false);
	/* The page faults of that reading are samples too, and can fill the backlog again. */
	read_once(&test, false);
	kill(test.watched_pid, SIGCONT);
	waitpid(test.watched_pid, NULL, 0);
	read_once(&test, true);
	assert_true(test.touches >= PAGES);
	stop(&test);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_renewals_keep_memory_flat_and_short_processes_named),
		cmocka_unit_test(test_unread_samples_are_dropped_and_counted),
		cmocka_unit_test(test_unread_mappings_are_bounded_and_made_up_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
