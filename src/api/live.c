#include "api/live.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "api/boundary.h"
#include "base/file.h"
#include "record/recorder.h"

#define STREAM_NAME "the live samples"
#define PUMP_MILLISECONDS ((int)(RECORDER_PUMP_INTERVAL * 1000 / NS_PER_SECOND))

struct live {
	struct event_list event_list;
	struct target target;
	struct recorder_options options;
	struct recorder *recorder;
	struct destination stream; /* a file in memory, emptied after each read */
	struct profile *profile;
	int stop_fd;
};

static struct error *start_recorder(struct live *live)
{
	CLEANUP(restore_signals) UNUSED const sigset_t signals = block_signals();

	live->stream = (struct destination){ memfd_create("afar", MFD_CLOEXEC), STREAM_NAME, true };
	live->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (live->stream.fd < 0 || live->stop_fd < 0)
		return error_system(STREAM_NAME);
	TRY(recorder_open(&live->event_list, &live->target, &live->options, &live->recorder));
	return recorder_begin(live->recorder, &live->stream);
}

static struct error *open_profile(struct live *live, const struct profile_options *options)
{
	struct recording *recording;
	int fd = lseek(live->stream.fd, 0, SEEK_SET) ? -1
						     : fcntl(live->stream.fd, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return error_system(STREAM_NAME);
	TRY(recording_open_growing(fd, STREAM_NAME, live->options.warnings, &recording));
	return profile_new(recording, options, &live->profile);
}

struct error *live_open(const char *events, const struct afar_target *target,
			const struct profile_options *options, struct warnings *warnings,
			struct live **result, struct profile **profile)
{
	struct live *live = *result = NEW(struct live);

	live->stream.fd = live->stop_fd = -1;
	live->options = (struct recorder_options){
		.sampling = { .cpu = true, .has_clock = true, .clock = CLOCK_MONOTONIC },
		.stays_here = true,
		.warnings = warnings,
	};
	TRY(search_paths_check(&options->paths, warnings));
	TRY(choose_measurement(events, target, &live->event_list, &live->target));
	TRY(start_recorder(live));
	TRY(open_profile(live, options));
	*profile = live->profile;
	return NULL;
}

static struct error *read_stream(struct live *live, const struct pass *pass)
{
	struct recording *recording = live->profile->recording;
	int fd = live->stream.fd;

	recorder_lend(live->recorder, &recording->attachments, &recording->arena);
	TRY(profile_run_on(live->profile, pass));
	return lseek(fd, 0, SEEK_SET) || ftruncate(fd, 0) ? error_system(STREAM_NAME) : NULL;
}

/* False if the next round is the last. */
static bool wait_for_round(const struct live *live)
{
	struct pollfd fds[] = { { live->stop_fd, POLLIN },
				{ recorder_fd(live->recorder), POLLIN } };

	poll(fds, ARRAY_SIZE(fds), PUMP_MILLISECONDS);
	return !fds[0].revents && !recorder_status(live->recorder).target_ended;
}

struct error *live_run(void *context, const struct pass *pass)
{
	struct live *live = context;

	TRY(read_stream(live, pass));
	for (bool goes_on = true; goes_on;) {
		goes_on = wait_for_round(live);
		TRY(goes_on ? recorder_pump(live->recorder) : recorder_break_off(live->recorder));
		if (lseek(live->stream.fd, 0, SEEK_SET))
			return error_system(STREAM_NAME);
		TRY(read_stream(live, pass));
	}

	u64 lost = recorder_status(live->recorder).lost;

	if (lost)
		warnings_add(live->options.warnings,
			     "%" PRIu64 " records were lost; read sooner, or sample less often",
			     lost);
	return NULL;
}

void live_stop(struct live *live)
{
	if (!live || !live->recorder)
		return;
	recorder_set_enabled(live->recorder, false);
	eventfd_write(live->stop_fd, 1);
}

void live_close(struct live *live)
{
	if (!live)
		return;
	recorder_close(live->recorder);
	close_variable(&live->stream.fd);
	close_variable(&live->stop_fd);
	target_free(&live->target);
	event_list_free(&live->event_list);
	free(live);
}
