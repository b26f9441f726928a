/* Samples are taken on their own thread, as a new program's symbols can take long to read. */
#include "cli/top_browser.h"

#include <poll.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "sys/signals.h"
#include "tui/browser.h"

/* Lets a browser that waits for the lock have it, however many samples come. */
#define PAUSE_MICROSECONDS 2000

struct live_top {
	struct top_browsing *settings;
	struct browser_source source;
	struct live_updates live;
	struct monitor_watcher watcher;
	struct monitor_view view;

	pthread_mutex_t lock; /* for the rest */
	struct monitor *monitor;
	struct error *error;
	bool is_stopping;
};

static void begin_profile(void *context, struct profile *profile)
{
	struct live_top *top = context;

	top->source.functions = hot_functions_new(profile);
}

static void count_batch(void *context, const struct batch *batch)
{
	hot_functions_add(((struct live_top *)context)->source.functions, batch);
}

static void end_profile(void *context)
{
	struct live_top *top = context;

	hot_functions_free(top->source.functions);
	top->source.functions = NULL;
	top->source.generation++;
}

static void *keep_pumping(void *context)
{
	struct live_top *top = context;

	for (bool goes_on = true; goes_on;) {
		pthread_mutex_lock(&top->lock);
		goes_on = !top->is_stopping && !top->error && !monitor_target_ended(top->monitor);
		if (goes_on)
			top->error = monitor_pump(top->monitor);

		struct pollfd ring = { monitor_fd(top->monitor), POLLIN };

		pthread_mutex_unlock(&top->lock);
		usleep(PAUSE_MICROSECONDS);
		if (goes_on)
			poll(&ring, 1, MONITOR_PUMP_INTERVAL / NS_PER_MILLISECOND);
	}
	return NULL;
}

static struct error *refresh(void *context, bool keeps_profile, bool *has_ended)
{
	struct live_top *top = context;
	struct query_options *wanted = &top->settings->monitor->query;
	struct query *query = monitor_query(top->monitor);

	if (top->error)
		return error_new("%s", top->error->message);
	/* What the user has chosen must outlast this query. */
	wanted->percent_limit = query->options.percent_limit;
	wanted->graph.threshold = query->options.graph.threshold;
	top->watcher.keeps_profile = keeps_profile;
	*has_ended = monitor_target_ended(top->monitor);
	TRY(monitor_refresh(top->monitor, top->settings->forgets, &top->view));
	hot_functions_gather(top->source.functions);
	hot_functions_decay(top->source.functions, top->settings->forgets);
	top->source.query = query;
	top->source.tables = top->view.tables;
	return NULL;
}

static void describe(void *context, struct buffer *title)
{
	const struct monitor_view *view = &((const struct live_top *)context)->view;

	buffer_printf(title, ", %.0f a second, kernel: %.1f%%, lost: %" PRIu64,
		      (double)view->samples * NS_PER_SECOND / (double)MAX(view->nanoseconds, 1),
		      percent_of(view->kernel_samples, view->samples), view->lost_ever);
}

/* The threads that it starts leave signals to the browser's. */
static struct error *start(struct live_top *top, pthread_t *thread)
{
	CLEANUP(signals_release) struct held_signals signals = { 0 };
	struct top_browsing *settings = top->settings;
	bool has_ended;

	TRY(signals_hold(&signals));
	TRY(monitor_open(settings->event_list, settings->target, settings->monitor, &top->monitor));
	TRY(refresh(top, false, &has_ended));
	return pthread_create(thread, NULL, keep_pumping, top) ? error_new("cannot start a thread")
							       : NULL;
}

struct error *top_in_browser(struct top_browsing *settings)
{
	struct live_top top = {
		settings,
		.source = { .annotation_options = &settings->annotation->options,
			    .annotation_style = settings->annotation->style,
			    .colour = terminal_wants_colour(),
			    .report_style = *settings->style,
			    .live = &top.live },
		.live = { (unsigned)(settings->delay * 1000), &top.lock, refresh, describe,
			  &settings->forgets, &top },
		.watcher = { begin_profile, count_batch, end_profile, &top },
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	pthread_t thread;

	settings->monitor->watcher = &top.watcher;

	struct error *error = start(&top, &thread);

	if (!error) {
		error = browse_report(&top.source);
		pthread_mutex_lock(&top.lock);
		top.is_stopping = true;
		pthread_mutex_unlock(&top.lock);
		pthread_join(thread, NULL);
	}
	monitor_close(top.monitor);
	error_free(top.error);
	settings->monitor->watcher = NULL;
	return error;
}
