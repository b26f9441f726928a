/* A whole recording, through the analyses of the scheduler, of locks and of time off the CPU. */
#include <sys/mman.h>

#include "base/file.h"
#include "perfdata/opening.h"
#include "views/lock/lock.h"
#include "views/sched/sched.h"
#include "views/sched/timechart.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct error *discard(struct buffer *text)
{
	text->size = 0;
	return NULL;
}

static struct error *show_history(struct schedule *schedule)
{
	static const struct timehist_options options = { .wakeups = true,
							 .migrations = true,
							 .next = true,
							 .cpu_visual = true,
							 .call_graph = true,
							 .max_stack = 5,
							 .summary = true };

	return sched_print_timehist(schedule, &options, discard);
}

static struct error *show_latency(struct schedule *schedule)
{
	return sched_print_latency(schedule, &(struct latency_options){ 0 }, discard);
}

static struct error *show_map(struct schedule *schedule)
{
	return sched_print_map(schedule, &(struct map_options){ 0 }, discard);
}

static struct error *draw_chart(struct schedule *schedule)
{
	const struct timechart_options options = { .width = 500 };
	CLEANUP(timeline_free) struct timeline timeline = { 0 };
	CLEANUP(buffer_free) struct buffer svg = { 0 };

	TRY(timeline_build(&timeline, schedule, timechart_plot_width(&options)));
	return timechart_draw(&timeline, &options, &svg);
}

static void show_schedule(struct profile *profile, struct error *(*show)(struct schedule *))
{
	CLEANUP(schedule_free) struct schedule schedule = { 0 };

	error_free(schedule_init(&schedule, profile, true) ?: show(&schedule));
}

static void show_locks(struct profile *profile)
{
	const struct contention_options options = { .stack_depth = 8 };
	CLEANUP(lock_table_free) struct lock_table table = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };

	error_free(contention_measure(profile, &options, &table));
	lock_table_sort(&table, BY_MEAN_WAIT);
	contention_print(&table, &options, &(struct contention_style){ .verbose = true }, &text);
}

static struct error *check_names(void *context UNUSED, struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct sample *sample = &batch->samples[i];

		for (u32 at = 0; at < sample->frame_count; at++) {
			if (!once_is_done(&sample->frames[at].location->named))
				abort();
		}
	}
	return NULL;
}

static struct error *analyse(int fd, bool wall, struct warnings *warnings)
{
	/* Not a folder, so nothing is ever found in it. */
	const struct profile_options options = { .paths = { .symfs = "/dev/null",
							    .build_id_dir = "/dev/null" },
						 .wall = wall,
						 .jobs = 1 };
	const struct pass pass = { .needs = NEED_STACKS | NEED_SYMBOLS, .work = check_names };
	struct recording *recording;
	struct profile *profile;

	TRY(recording_open_fd(fd, "input", warnings, &recording));
	TRY(profile_new(recording, &options, &profile));
	show_schedule(profile, show_history);
	show_schedule(profile, show_latency);
	show_schedule(profile, show_map);
	show_schedule(profile, draw_chart);
	show_locks(profile);
	if (profile->off_cpu)
		error_free(profile_run(profile, &pass));
	profile_free(profile);
	return NULL;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	int fd = memfd_create("input", MFD_CLOEXEC);

	/* The last byte is in a feature that nothing here needs. */
	error_free(write_all(fd, data, size, "input")
			   ?: analyse(fd, size && data[size - 1] & 1, &warnings));
	return 0;
}
