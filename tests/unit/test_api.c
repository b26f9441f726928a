/* libafar through its public header alone. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "afar/afar.h"
#include "support/unit.h"

#define EXAMPLE SOURCE_DIR "/examples/mandelbrot-armhf.data"
#define EXAMPLE_SAMPLES 525
#define PAGES 300

static void succeeds(struct afar_error *error)
{
	if (error)
		fail_msg("%s", afar_error_message(error));
}

static void fails_with(struct afar_error *error, const char *words)
{
	assert_non_null(error);
	if (!strstr(afar_error_message(error), words))
		fail_msg("%s", afar_error_message(error));
	afar_error_free(error);
}

static struct afar_profile *open_example(size_t jobs)
{
	const struct afar_options options = { sizeof(options), SOURCE_DIR "/examples/sysroot",
					      SOURCE_DIR "/examples/kallsyms", .jobs = jobs };
	struct afar_profile *profile;

	succeeds(afar_open(EXAMPLE, &options, &profile));
	return profile;
}

static const struct afar_sample *next(struct afar_profile *profile)
{
	const struct afar_sample *sample;

	succeeds(afar_next(profile, &sample));
	return sample;
}

TEST(test_a_reading_can_be_left_and_started_again)
{
	for (size_t jobs = 1; jobs <= 3; jobs += 2) {
		struct afar_profile *profile = open_example(jobs);
		size_t count = 0;

		succeeds(afar_start(profile, AFAR_STACKS));
		assert_int_equal(next(profile)->time, 9198193840);
		succeeds(afar_start(profile, AFAR_STACKS | AFAR_LINES));
		while (next(profile))
			count++;
		assert_int_equal(count, EXAMPLE_SAMPLES);
		assert_null(next(profile));
		assert_true(afar_wait(profile, 0));
		succeeds(afar_start(profile, 0));
		afar_close(profile);
	}
}

TEST(test_columns_go_on_where_samples_stopped)
{
	struct afar_profile *profile = open_example(2);
	const struct afar_columns *columns;
	size_t count = 1;

	succeeds(afar_start(profile, AFAR_SYMBOLS));
	next(profile);
	for (succeeds(afar_next_columns(profile, &columns)); columns;
	     succeeds(afar_next_columns(profile, &columns))) {
		assert_string_equal(columns->comm->names[columns->comm->codes[0]], "mandelbrot");
		assert_int_equal(columns->pid[columns->count - 1], 97);
		count += columns->count;
	}
	assert_int_equal(count, EXAMPLE_SAMPLES);
	afar_close(profile);
}

TEST(test_an_address_is_named_like_a_frame)
{
	struct afar_profile *profile = open_example(2);
	const struct afar_frame *const *frames;
	size_t count;

	succeeds(afar_start(profile, AFAR_LINES));
	fails_with(afar_name_address(profile, 1, &frames, &count), "none has just been read");
	for (const struct afar_sample *sample; (sample = next(profile));) {
		succeeds(afar_name_address(profile, sample->frames[0]->address, &frames, &count));
		assert_int_equal(count, sample->frame_count);
		assert_ptr_equal(frames[0], sample->frames[0]);
		succeeds(afar_name_address(profile, 1, &frames, &count));
		assert_null(frames[0]->dso);
	}
	afar_close(profile);
}

TEST(test_options_of_other_sizes)
{
	struct {
		struct afar_options options;
		size_t later;
	} newer = { { sizeof(newer) } };
	const struct afar_options older = { offsetof(struct afar_options, jobs), .jobs = SIZE_MAX };
	struct afar_profile *profile;

	succeeds(afar_open(EXAMPLE, &older, &profile));
	afar_close(profile);
	succeeds(afar_open(EXAMPLE, &newer.options, &profile));
	afar_close(profile);
	newer.later = 1;
	fails_with(afar_open(EXAMPLE, &newer.options, &profile), "does not know");
	fails_with(afar_open(EXAMPLE, &(struct afar_options){ 0 }, &profile), "size is 0");
	assert_null(profile);
}

TEST(test_errors_name_their_cause)
{
	struct afar_profile *profile;
	struct afar_counters *counters;
	const struct afar_sample *sample;
	struct afar_error *error = afar_open(EXAMPLE ".absent", NULL, &profile);

	assert_int_equal(afar_error_code(error), ENOENT);
	fails_with(error, ".absent");
	fails_with(afar_counters_open("no-such-event", NULL, &counters), "no-such-event");
	fails_with(afar_open_live("no-such-event", NULL, NULL, &profile), "no-such-event");
	profile = open_example(1);
	fails_with(afar_next(profile, &sample), "afar_start()");
	fails_with(afar_start(profile, 64), "0x40");
	afar_close(profile);
}

static __attribute__((noinline)) void touch_pages(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), size = PAGES * page;
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		memory[at] = 1;
	munmap((void *)memory, size);
}

static struct afar_counters *open_fault_counter(void)
{
	struct afar_counters *counters;
	struct afar_error *error = afar_counters_open("page-faults:u", NULL, &counters);
	bool is_refused = error && strstr(afar_error_message(error), "paranoid");

	if (is_refused) {
		afar_error_free(error);
		skip();
	}
	succeeds(error);
	return counters;
}

static uint64_t faults_of(struct afar_counters *counters)
{
	const struct afar_count *const *counts;
	size_t count;

	succeeds(afar_counters_read(counters, &counts, &count));
	assert_int_equal(count, 1);
	assert_true(counts[0]->is_user_only);
	return counts[0]->value;
}

TEST(test_counts_add_up_while_enabled)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max - 1;
	setrlimit(RLIMIT_NOFILE, &limit);

	struct afar_counters *counters = open_fault_counter();

	getrlimit(RLIMIT_NOFILE, &limit);
	assert_int_equal(limit.rlim_cur, limit.rlim_max - 1);
	touch_pages();
	assert_int_equal(faults_of(counters), 0);
	for (uint64_t round = 1; round <= 2; round++) {
		succeeds(afar_counters_enable(counters, true));
		touch_pages();
		succeeds(afar_counters_enable(counters, false));
		assert_true(faults_of(counters) >= round * PAGES);
	}
	afar_counters_close(counters);
}

TEST(test_live_samples_end_at_the_stop)
{
	struct afar_profile *profile;
	size_t touches = 0;

	afar_counters_close(open_fault_counter());
	succeeds(afar_open_live("page-faults/period=1/u", NULL, NULL, &profile));
	touch_pages();
	succeeds(afar_start(profile, AFAR_SYMBOLS));
	touch_pages();
	afar_stop_live(profile);
	touch_pages();
	for (const struct afar_sample *sample; (sample = next(profile));) {
		const char *symbol = sample->frames[0]->symbol;

		assert_true(sample->wall_time > 0);
		touches += symbol && !strcmp(symbol, "touch_pages");
	}
	/* A sanitizer adds some faults, in its shadow of the pages. */
	assert_in_range(touches, 2 * PAGES, 3 * PAGES - 1);
	fails_with(afar_start(profile, 0), "only once");
	afar_close(profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_reading_can_be_left_and_started_again),
		cmocka_unit_test(test_columns_go_on_where_samples_stopped),
		cmocka_unit_test(test_an_address_is_named_like_a_frame),
		cmocka_unit_test(test_options_of_other_sizes),
		cmocka_unit_test(test_errors_name_their_cause),
		cmocka_unit_test(test_counts_add_up_while_enabled),
		cmocka_unit_test(test_live_samples_end_at_the_stop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
