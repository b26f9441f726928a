#include "api/live.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "api/boundary.h"
#include "record/live/live_source.h"
#include "sys/signals.h"

#define PUMP_MILLISECONDS ((int)(RECORDER_PUMP_INTERVAL * 1000 / NS_PER_SECOND))

struct live {
	struct event_list event_list;
	struct target target;
	struct live_source source;
	profile_changer *change;
	void *context;
	int stop_fd;
};

struct error *live_open(const char *events, const struct afar_target *target,
			const struct profile_options *options, u64 max_memory,
			struct warnings *warnings, profile_changer *change, void *context,
			struct live **result)
{
	BLOCK_SIGNALS;
	struct live *live = *result = NEW(struct live);
	const struct live_options wanted = {
		.recorder.sampling = { .cpu = true, .has_clock = true, .clock = CLOCK_MONOTONIC },
		.recorder.max_memory = max_memory,
		.recorder.warnings = warnings,
		.profile = *options,
	};

	*live = (struct live){ .change = change, .context = context };
	live->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (live->stop_fd < 0)
		return error_system("eventfd");
	TRY(search_paths_check(&options->paths, warnings));
	TRY(choose_measurement(events, target, &live->event_list, &live->target));
	TRY(live_source_open(&live->source, &live->event_list, &live->target, &wanted));
	change(context, live->source.profile);
	return NULL;
}

/* False if the next round is the last. */
static bool wait_for_round(const struct live *live)
{
	struct pollfd fds[] = { { live->stop_fd, POLLIN },
				{ recorder_fd(live->source.recorder), POLLIN } };

	poll(fds, ARRAY_SIZE(fds), PUMP_MILLISECONDS);
	return !fds[0].revents && !recorder_status(live->source.recorder).target_ended;
}

struct error *live_run(void *context, const struct pass *pass)
{
	struct live *live = context;

	for (bool goes_on = true; goes_on;) {
		if (live_source_is_full(&live->source)) {
			live->change(live->context, NULL);
			TRY(live_source_renew(&live->source));
			live->change(live->context, live->source.profile);
		}
		goes_on = wait_for_round(live);
		TRY(live_source_read(&live->source, pass, !goes_on));
	}

	u64 lost = live_source_lost(&live->source);

	if (lost)
		warnings_add(live->source.options.recorder.warnings,
			     "%" PRIu64 " records were lost; read sooner, or sample less often",
			     lost);
	live_source_tell_losses(&live->source);
	return NULL;
}

void live_stop(struct live *live)
{
	if (!live || !live->source.recorder)
		return;
	recorder_set_enabled(live->source.recorder, false);
	eventfd_write(live->stop_fd, 1);
}

void live_close(struct live *live)
{
	if (!live)
		return;
	live_source_close(&live->source);
	close_variable(&live->stop_fd);
	target_free(&live->target);
	event_list_free(&live->event_list);
	free(live);
}
