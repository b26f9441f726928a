#include "record/live/live_source.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/built_with.h"
#include "base/file.h"
#include "perfdata/opening.h"
#include "profile/location_table.h"
#include "sys/memory.h"

#define STREAM_NAME "the live samples"

/* How much one profile may meet, and how much memory for tables allows for one of each. */
#define MOST_NEW_TASKS 10000
#define MOST_NEW_DSOS 256 /* each is also held open */
#define MOST_LOCATIONS 400000
#define MEMORY_PER_TASK (16 * KIB)
#define MEMORY_PER_DSO (256 * KIB)
#define MEMORY_PER_LOCATION KIB
#define MEMORY_FOR_FEED (512 * MIB)

static struct live_feed *feed_of(const struct live_source *source)
{
	return BUILT_WITH(remote) ? source->options.feed : NULL;
}

static struct error *begin_profile(struct live_source *source)
{
	struct live_feed *feed = feed_of(source);
	struct recording *recording;
	int fd = source->stream.fd;

	source->has_read_start = false;
	TRY(feed ? feed->begin(feed, fd) : recorder_begin(source->recorder, &source->stream));
	if (lseek(fd, 0, SEEK_SET) || (fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
		return error_system(STREAM_NAME);
	TRY(recording_open_growing(fd, STREAM_NAME, source->options.recorder.warnings, &recording));
	return profile_new(recording, &source->options.profile, &source->profile);
}

struct error *live_source_open(struct live_source *source, struct event_list *event_list,
			       const struct target *target, const struct live_options *options)
{
	struct live_options *own = &source->options;

	*own = *options;
	own->recorder.stays_here = own->recorder.switches = true;
	source->stream =
		(struct destination){ memfd_create("afar", MFD_CLOEXEC), STREAM_NAME, true };
	if (source->stream.fd < 0)
		return error_system(STREAM_NAME);
	if (!feed_of(source))
		TRY(recorder_open(event_list, target, &own->recorder, &source->recorder));
	return begin_profile(source);
}

void live_source_close(struct live_source *source)
{
	profile_free(source->profile);
	recorder_close(source->recorder);
	if (source->stream.is_stream)
		close_variable(&source->stream.fd);
}

/* From where the stream stands to its end. */
static struct error *read_stream(struct live_source *source, const struct pass *pass)
{
	struct recording *recording = source->profile->recording;
	int fd = source->stream.fd;

	if (source->options.watch_stream)
		TRY(source->options.watch_stream(source->options.watcher_context, fd,
						 !source->has_read_start));
	source->has_read_start = true;
	if (!feed_of(source))
		recorder_lend(source->recorder, &recording->attachments);

	struct error *error = pass ? profile_run_on(source->profile, pass) : NULL;
	bool is_emptied = !lseek(fd, 0, SEEK_SET) && !ftruncate(fd, 0);

	return error || is_emptied ? error : error_system(STREAM_NAME);
}

/* Each new name of a task is remembered too. */
static u64 tasks_met(const struct profile *profile)
{
	const u64 *records = profile->recording->counts.by_type;

	return MAX(records[RECORD_FORK], records[RECORD_COMM]);
}

struct error *live_source_read(struct live_source *source, const struct pass *pass, bool is_last)
{
	if (!source->has_read_start) {
		TRY(read_stream(source, pass));
		source->first_tasks = tasks_met(source->profile);
		source->first_dsos = source->profile->dsos.all.count;
	}
	if (feed_of(source))
		TRY(feed_of(source)->pump(feed_of(source), source->stream.fd));
	else
		TRY(is_last ? recorder_drain(source->recorder) : recorder_pump(source->recorder));
	if (lseek(source->stream.fd, 0, SEEK_SET))
		return error_system(STREAM_NAME);
	return read_stream(source, pass);
}

u64 live_source_waiting(const struct live_source *source)
{
	return file_size_of(source->stream.fd);
}

int live_source_fd(const struct live_source *source)
{
	return feed_of(source) ? feed_of(source)->fd : recorder_fd(source->recorder);
}

struct recorder_status live_source_status(const struct live_source *source)
{
	if (!feed_of(source))
		return recorder_status(source->recorder);

	const struct record_counts none = { 0 };
	const struct record_counts *counts =
		source->profile ? &source->profile->recording->counts : &none;

	return (struct recorder_status){ .samples = counts->by_type[RECORD_SAMPLE],
					 .lost = counts->lost_records,
					 .losses.in_kernel = counts->lost_records,
					 .room.budget.tables = MEMORY_FOR_FEED,
					 .target_ended = feed_of(source)->has_ended };
}

u64 live_source_lost(const struct live_source *source)
{
	const struct losses *before = &source->losses_before;

	return before->in_kernel + before->pressure.dropped + live_source_status(source).lost;
}

void live_source_tell_losses(const struct live_source *source)
{
	struct recorder_status status = live_source_status(source);

	/* Its own recorder tells of them, and knows the remedy. */
	if (feed_of(source))
		return;
	losses_add(&status.losses, &source->losses_before);
	losses_tell(&status.losses, source->samples_before + status.samples, &status.room,
		    source->options.recorder.warnings);
}

bool live_source_is_full(const struct live_source *source)
{
	const struct profile *profile = source->profile;
	u64 memory = live_source_status(source).room.budget.tables;

	return source->has_read_start &&
	       (tasks_met(profile) - source->first_tasks >
			MIN(MOST_NEW_TASKS, memory / MEMORY_PER_TASK) ||
		profile->dsos.all.count - source->first_dsos >
			MIN(MOST_NEW_DSOS, memory / MEMORY_PER_DSO) ||
		profile->location_table->location_count >
			MIN(MOST_LOCATIONS, memory / MEMORY_PER_LOCATION));
}

struct error *live_source_renew(struct live_source *source)
{
	struct recorder_status status = live_source_status(source);

	losses_add(&source->losses_before, &status.losses);
	source->samples_before += status.samples;
	profile_free(source->profile);
	source->profile = NULL;
	if (!feed_of(source))
		recorder_forget(source->recorder);
	return_free_memory();
	return begin_profile(source);
}
