/*
 * The recorder writes a stream to a file in memory, which a profile reads and which is then
 * emptied. Both of them remember every task and file that they meet. So once they have met many,
 * they are replaced, and only the table of recent samples goes on.
 */
#include "views/top/monitor.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "profile/location_table.h"
#include "stacks/merge.h"
#include "sys/clock.h"
#include "sys/memory.h"
#include "views/report/histogram.h"

#define STREAM_NAME "the live samples"

/* How much one profile may meet. Each file is also held open. */
#define MOST_NEW_TASKS 10000
#define MOST_NEW_DSOS 256
#define MOST_LOCATIONS 400000
/* Renewing reads all symbols again, so a busy compiler of code must not cause it at each refresh.
 */
#define SHORTEST_LIFE_FOR_JIT_MAPS (5 * NS_PER_SECOND)

struct monitor {
	const struct monitor_options *options;
	struct recorder_options recorder_options;
	struct recorder *recorder;
	struct destination stream;

	struct profile *profile;
	struct query query;
	u64 profile_started, profile_wall_time;
	u64 first_tasks, first_dsos, lost_seen;
	bool has_newer_jit_map;

	struct histogram *histogram; /* since the last refresh */
	struct monitor_view coming;
	u64 last_refresh;

	struct stack_table recent;
	u64 decay_draws;
	struct tables tables;
};

static bool was_written_since(const char *path, u64 wall_time)
{
	struct stat status;

	return !stat(path, &status) && (u64)status.st_mtime >= wall_time / NS_PER_SECOND;
}

static struct error *add_batch(void *context, struct batch *batch)
{
	const struct monitor *monitor = context;
	const struct monitor_watcher *watcher = monitor->options->watcher;

	if (watcher)
		watcher->work(watcher->context, batch);
	return histogram_pass(monitor->histogram).work(monitor->histogram, batch);
}

static struct error *count_batch(void *context, struct batch *batch)
{
	struct monitor *monitor = context;
	const struct dso *unnamed = NULL;
	bool wants_names = monitor->profile->location_table->needs & NEED_SYMBOLS;

	for (size_t i = 0; i < batch->count; i++) {
		const struct sample *sample = &batch->samples[i];
		const struct location *place = sample->ip.location;

		monitor->coming.samples++;
		monitor->coming.kernel_samples += sample->mode == CPU_MODE_KERNEL;
		monitor->coming.exact_samples +=
			!!(record_misc(&sample->record, HOST_BIG_ENDIAN) & MISC_EXACT_IP);
		if (!wants_names || place->symbol || !place->dso || place->dso->kind != DSO_JIT ||
		    place->dso == unnamed)
			continue;
		unnamed = place->dso;
		monitor->has_newer_jit_map |=
			was_written_since(unnamed->path, monitor->profile_wall_time);
	}
	return NULL;
}

static struct error *rewind_stream(const struct monitor *monitor, bool empties)
{
	int fd = monitor->stream.fd;

	return lseek(fd, 0, SEEK_SET) || (empties && ftruncate(fd, 0)) ? error_system(STREAM_NAME)
								       : NULL;
}

/* From where the stream stands to its end. */
static struct error *read_stream(struct monitor *monitor)
{
	struct recording *recording = monitor->profile->recording;
	struct pass pass = histogram_pass(monitor->histogram);

	pass.work = add_batch;
	pass.finish = count_batch;
	pass.context = monitor;
	recorder_lend(monitor->recorder, &recording->attachments, &recording->arena);
	TRY(profile_run_on(monitor->profile, &pass));

	u64 lost = recording->counts.lost_records - monitor->lost_seen;

	monitor->lost_seen += lost;
	monitor->coming.lost += lost;
	monitor->coming.lost_ever += lost;
	return rewind_stream(monitor, true);
}

static struct error *open_profile(struct monitor *monitor)
{
	struct recording *recording;
	int fd = fcntl(monitor->stream.fd, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return error_system(STREAM_NAME);
	TRY(recording_open_growing(fd, STREAM_NAME, monitor->recorder_options.warnings,
				   &recording));
	TRY(profile_new(recording, &monitor->options->profile, &monitor->profile));
	TRY(query_init(&monitor->query, monitor->profile, &monitor->options->query));
	monitor->histogram = histogram_new(&monitor->query);
	if (monitor->options->watcher)
		monitor->options->watcher->begin(monitor->options->watcher->context,
						 monitor->profile);
	return NULL;
}

static struct error *begin_profile(struct monitor *monitor)
{
	monitor->profile_started = monotonic_now();
	monitor->profile_wall_time = clock_now(CLOCK_REALTIME);
	monitor->has_newer_jit_map = false;
	monitor->lost_seen = 0;
	TRY(recorder_begin(monitor->recorder, &monitor->stream));
	TRY(rewind_stream(monitor, false));
	TRY(open_profile(monitor));
	TRY(read_stream(monitor));
	monitor->first_tasks = monitor->profile->recording->counts.by_type[RECORD_FORK];
	monitor->first_dsos = monitor->profile->dsos.all.count;
	return NULL;
}

static void end_profile(struct monitor *monitor)
{
	if (monitor->histogram && monitor->options->watcher)
		monitor->options->watcher->end(monitor->options->watcher->context);
	if (monitor->histogram)
		histogram_free(monitor->histogram);
	query_free(&monitor->query);
	profile_free(monitor->profile);
	monitor->histogram = NULL;
	monitor->query = (struct query){ 0 };
	monitor->profile = NULL;
}

static struct error *start(struct monitor *monitor, struct event_list *event_list,
			   const struct target *target)
{
	vec_for_each(event, &event_list->events)
		if (event->samples_group)
			return error_new(
				"%s: a live table cannot show the counts of :S; record them",
				event->name);
	monitor->stream =
		(struct destination){ memfd_create("afar", MFD_CLOEXEC), STREAM_NAME, true };
	if (monitor->stream.fd < 0)
		return error_system("memfd_create");
	TRY(recorder_open(event_list, target, &monitor->recorder_options, &monitor->recorder));
	monitor->last_refresh = monotonic_now();
	return begin_profile(monitor);
}

struct error *monitor_open(struct event_list *event_list, const struct target *target,
			   const struct monitor_options *options, struct monitor **result)
{
	struct monitor *monitor = NEW(struct monitor);

	monitor->options = options;
	monitor->recorder_options = options->recorder;
	monitor->recorder_options.stays_here = true;
	monitor->stream.fd = -1;

	struct error *error = start(monitor, event_list, target);

	if (error)
		monitor_close(monitor);
	*result = error ? NULL : monitor;
	return error;
}

void monitor_close(struct monitor *monitor)
{
	if (!monitor)
		return;
	tables_free(&monitor->tables);
	stack_table_free(&monitor->recent);
	end_profile(monitor);
	recorder_close(monitor->recorder);
	close_variable(&monitor->stream.fd);
	free(monitor);
}

int monitor_fd(const struct monitor *monitor)
{
	return recorder_fd(monitor->recorder);
}

struct error *monitor_pump(struct monitor *monitor)
{
	TRY(recorder_pump(monitor->recorder));
	TRY(rewind_stream(monitor, false));
	return read_stream(monitor);
}

struct query *monitor_query(struct monitor *monitor)
{
	return &monitor->query;
}

bool monitor_target_ended(const struct monitor *monitor)
{
	return recorder_status(monitor->recorder).target_ended;
}

static bool needs_renewal(const struct monitor *monitor)
{
	const struct profile *profile = monitor->profile;
	u64 tasks = profile->recording->counts.by_type[RECORD_FORK];

	if (monitor->options->watcher && monitor->options->watcher->keeps_profile)
		return false;
	return tasks - monitor->first_tasks > MOST_NEW_TASKS ||
	       profile->dsos.all.count - monitor->first_dsos > MOST_NEW_DSOS ||
	       profile->location_table->location_count > MOST_LOCATIONS ||
	       (monitor->has_newer_jit_map &&
		monotonic_now() - monitor->profile_started > SHORTEST_LIFE_FOR_JIT_MAPS);
}

/* The recorder holds its newest records back for a round, to put them in order. */
static struct error *catch_up(struct monitor *monitor, bool renews)
{
	TRY(recorder_pump(monitor->recorder));
	TRY(renews ? recorder_break_off(monitor->recorder) : recorder_pump(monitor->recorder));
	TRY(rewind_stream(monitor, false));
	return read_stream(monitor);
}

struct error *monitor_refresh(struct monitor *monitor, bool forgets, struct monitor_view *view)
{
	bool renews = needs_renewal(monitor);
	u64 now = monotonic_now();

	TRY(catch_up(monitor, renews));
	tables_free(&monitor->tables);
	if (forgets)
		stack_table_free(&monitor->recent);
	TRY(stack_table_decay(&monitor->recent, &monitor->decay_draws));
	TRY(stack_table_merge(&monitor->recent, histogram_gather(monitor->histogram)));

	*view = monitor->coming;
	view->nanoseconds = now - monitor->last_refresh;
	monitor->last_refresh = now;
	monitor->coming = (struct monitor_view){ .lost_ever = view->lost_ever };

	if (renews) {
		end_profile(monitor);
		recorder_forget(monitor->recorder);
		return_free_memory();
		TRY(begin_profile(monitor));
	} else {
		histogram_free(monitor->histogram);
		monitor->histogram = histogram_new(&monitor->query);
	}
	tables_build(&monitor->tables, &monitor->query, &monitor->recent);
	view->tables = &monitor->tables;
	return NULL;
}
