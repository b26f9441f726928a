#include "cli/progress.h"

#include <stdatomic.h>
#include <time.h>

#include "base/text.h"
#include "cli/terminal.h"
#include "sys/clock.h"
#include "sys/signals.h"

#define TICKS_PER_SECOND 10
#define TICKS_BEFORE_SHOWING 5
#define UNKNOWN_PERCENT (-1)

/* A thread draws it, so that the clock also runs while one large debug file holds the work up. */
struct progress {
	char *name;
	atomic_int percent;
	atomic_uint downloads, downloaded_kib;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t stopping;
	bool is_stopped;
};

/* False once the progress is stopped. */
static bool wait_for_tick(struct progress *progress)
{
	u64 due = monotonic_now() + NS_PER_SECOND / TICKS_PER_SECOND;
	struct timespec deadline = { .tv_sec = (time_t)(due / NS_PER_SECOND),
				     .tv_nsec = (long)(due % NS_PER_SECOND) };

	GUARD(&progress->lock);
	while (!progress->is_stopped &&
	       !pthread_cond_timedwait(&progress->stopping, &progress->lock, &deadline))
		continue;
	return !progress->is_stopped;
}

static void draw(struct progress *progress, unsigned ticks)
{
	CLEANUP(buffer_free) struct buffer line = { 0 };
	int percent = atomic_load(&progress->percent);

	buffer_printf(&line, "Reading %s: ", progress->name);
	if (percent != UNKNOWN_PERCENT)
		buffer_printf(&line, "%d%%, ", percent);
	if (progress->downloads)
		buffer_printf(&line, "debuginfod: %u on the way, %.1f MiB so far, ",
			      progress->downloads, progress->downloaded_kib / 1024.0);
	buffer_printf(&line, "%.1f s", (double)ticks / TICKS_PER_SECOND);
	terminal_show_status(buffer_text(&line));
}

static void *keep_drawing(void *context)
{
	for (unsigned ticks = 1; wait_for_tick(context); ticks++)
		if (ticks >= TICKS_BEFORE_SHOWING)
			draw(context, ticks);
	terminal_show_status(NULL);
	return NULL;
}

static void progress_free(struct progress *progress)
{
	pthread_cond_destroy(&progress->stopping);
	free(progress->name);
	free(progress);
}

struct progress *progress_start(const char *path)
{
	pthread_condattr_t attributes;

	if (!terminal_can_show_status())
		return NULL;

	struct progress *progress = NEW(struct progress);

	progress->name = xstrdup(*path_base_name(path) ? path_base_name(path) : path);
	atomic_init(&progress->percent, UNKNOWN_PERCENT);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&progress->stopping, &attributes);
	pthread_condattr_destroy(&attributes);
	/* Else a signal handler could erase the line between deciding to draw and drawing. */
	BLOCK_SIGNALS;
	if (!pthread_create(&progress->thread, NULL, keep_drawing, progress))
		return progress;
	progress_free(progress);
	return NULL;
}

void progress_update(void *context, double done)
{
	struct progress *progress = context;

	if (progress)
		atomic_store(&progress->percent, done < 0 ? UNKNOWN_PERCENT : (int)(done * 100));
}

void progress_update_downloads(void *context, unsigned files, u64 bytes)
{
	struct progress *progress = context;

	if (!progress)
		return;
	progress->downloads = files;
	progress->downloaded_kib = (unsigned)(bytes / KIB);
}

void progress_stop(struct progress *progress)
{
	if (!progress)
		return;
	pthread_mutex_lock(&progress->lock);
	progress->is_stopped = true;
	pthread_cond_signal(&progress->stopping);
	pthread_mutex_unlock(&progress->lock);
	pthread_join(progress->thread, NULL);
	progress_free(progress);
}
