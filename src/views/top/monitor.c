#include "views/top/monitor.h"

#include <sys/stat.h>

#include "profile/location_table.h"
#include "stacks/merge.h"
#include "sys/clock.h"
#include "views/report/histogram.h"

/* Renewing reads all symbols again, so a busy JIT must not cause it at each refresh. */
#define SHORTEST_LIFE_FOR_JIT_MAPS (5 * NS_PER_SECOND)

struct monitor {
	const struct monitor_options *options;
	struct live_source source;

	struct query query;
	u64 profile_started, profile_wall_time;
	bool has_newer_jit_map;
	bool has_changed_file; /* so names since the last refresh may be false */

	struct histogram *histogram; /* since the last refresh */
	struct monitor_view coming;
	u64 last_refresh, lost_ever;
	u64 samples_seen, samples_discarded;

	struct stack_table recent; /* only this outlasts a renewal of the source */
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
	const struct dso *checked = NULL;
	/* A feed sends what a map gains. */
	bool wants_names = monitor->source.profile->location_table->needs & NEED_SYMBOLS &&
			   !monitor->options->live.feed;

	for (size_t i = 0; i < batch->count; i++) {
		const struct sample *sample = &batch->samples[i];
		const struct location *place = sample->ip.location;

		monitor->coming.samples++;
		monitor->coming.kernel_samples += sample->mode == CPU_MODE_KERNEL;
		monitor->coming.exact_samples +=
			!!(record_misc(&sample->record, HOST_BIG_ENDIAN) & MISC_EXACT_IP);
		/* An address keeps its name, or its lack of one, though the map may list it anew.
		 */
		if (!wants_names || !place->dso || place->dso->kind != DSO_JIT ||
		    place->dso->is_jitdump || place->dso->is_runtime || place->dso == checked)
			continue;
		checked = place->dso;
		monitor->has_newer_jit_map |=
			was_written_since(checked->path, monitor->profile_wall_time);
	}
	return NULL;
}

static struct error *begin_profile(struct monitor *monitor)
{
	const struct monitor_watcher *watcher = monitor->options->watcher;

	monitor->profile_started = monotonic_now();
	monitor->profile_wall_time = clock_now(CLOCK_REALTIME);
	monitor->has_newer_jit_map = monitor->has_changed_file = false;
	monitor->samples_seen = 0;
	TRY(query_init(&monitor->query, monitor->source.profile, &monitor->options->query));
	monitor->histogram = histogram_new(&monitor->query);
	if (watcher)
		watcher->begin(watcher->context, monitor->source.profile);
	return NULL;
}

static void end_profile(struct monitor *monitor)
{
	if (monitor->histogram && monitor->options->watcher)
		monitor->options->watcher->end(monitor->options->watcher->context);
	if (monitor->histogram)
		histogram_free(monitor->histogram);
	query_free(&monitor->query);
	monitor->histogram = NULL;
	monitor->query = (struct query){ 0 };
}

static struct error *start(struct monitor *monitor, struct event_list *event_list,
			   const struct target *target)
{
	vec_for_each(event, &event_list->events)
		if (event->samples_group)
			return error_new(
				"%s: a live table cannot show the counts of :S; record them",
				event->name);
	TRY(live_source_open(&monitor->source, event_list, target, &monitor->options->live));
	monitor->last_refresh = monotonic_now();
	return begin_profile(monitor);
}

struct error *monitor_open(struct event_list *event_list, const struct target *target,
			   const struct monitor_options *options, struct monitor **result)
{
	struct monitor *monitor = NEW(struct monitor);

	monitor->options = options;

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
	live_source_close(&monitor->source);
	free(monitor);
}

int monitor_fd(const struct monitor *monitor)
{
	return live_source_fd(&monitor->source);
}

struct error *monitor_pump(struct monitor *monitor)
{
	struct pass pass = histogram_pass(monitor->histogram);

	pass.work = add_batch;
	pass.finish = count_batch;
	pass.context = monitor;
	if (monitor->has_changed_file)
		return live_source_read(&monitor->source, NULL, false);

	struct error *error = live_source_read(&monitor->source, &pass, false);
	struct error *change = error ? profile_check_unchanged(monitor->source.profile) : NULL;

	if (!change)
		return error;
	error_free(change);
	error_free(error);
	monitor->has_changed_file = true;
	return NULL;
}

void monitor_tell_losses(const struct monitor *monitor)
{
	live_source_tell_losses(&monitor->source);
}

struct query *monitor_query(struct monitor *monitor)
{
	return &monitor->query;
}

bool monitor_target_ended(const struct monitor *monitor)
{
	return live_source_status(&monitor->source).target_ended;
}

static bool needs_renewal(const struct monitor *monitor)
{
	if (monitor->options->watcher && monitor->options->watcher->keeps_profile)
		return false;
	return monitor->has_changed_file || live_source_is_full(&monitor->source) ||
	       (monitor->has_newer_jit_map &&
		monotonic_now() - monitor->profile_started > SHORTEST_LIFE_FOR_JIT_MAPS);
}

struct error *monitor_refresh(struct monitor *monitor, bool forgets, struct monitor_view *view)
{
	u64 now = monotonic_now();

	/* The recorder holds its newest records back for a round, to put them in order. */
	TRY(monitor_pump(monitor));
	TRY(monitor_pump(monitor));
	tables_free(&monitor->tables);
	if (forgets)
		stack_table_free(&monitor->recent);
	TRY(stack_table_decay(&monitor->recent, &monitor->decay_draws));

	u64 samples = live_source_status(&monitor->source).samples;

	if (monitor->has_changed_file)
		monitor->samples_discarded += samples - monitor->samples_seen;
	else
		TRY(stack_table_merge(&monitor->recent, histogram_gather(monitor->histogram)));
	monitor->samples_seen = samples;

	*view = monitor->coming;
	view->nanoseconds = now - monitor->last_refresh;
	view->lost_ever = live_source_lost(&monitor->source) + monitor->samples_discarded;
	view->lost = view->lost_ever - monitor->lost_ever;
	monitor->last_refresh = now;
	monitor->lost_ever = view->lost_ever;
	monitor->coming = (struct monitor_view){ 0 };

	if (needs_renewal(monitor)) {
		bool is_switched_off = monitor->source.profile->event_switch.is_off;

		end_profile(monitor);
		TRY(live_source_renew(&monitor->source));
		monitor->source.profile->event_switch.is_off = is_switched_off;
		TRY(begin_profile(monitor));
	} else {
		histogram_free(monitor->histogram);
		monitor->histogram = histogram_new(&monitor->query);
	}
	tables_build(&monitor->tables, &monitor->query, &monitor->recent);
	view->tables = &monitor->tables;
	return NULL;
}
