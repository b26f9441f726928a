#include "fleet/sampler.h"

#include <fcntl.h>
#include <sys/sendfile.h>

#include "base/folder.h"
#include "fleet/summing.h"
#include "sys/clock.h"
#include "sys/free_memory.h"
#include "sys/memory.h"

/* Waking is most of what the agent costs, so the rings decide when, and passes are rarer still. */
#define PUMP_INTERVAL NS_PER_SECOND
#define PASS_INTERVAL (10 * NS_PER_SECOND)
#define MOST_WAITING_BYTES (256 * KIB)
/* A batch goes early at so many rows or frames, which bounds the sums. */
#define MOST_ENTRIES 50000
/* The source starts afresh once the agent has grown by so much, and by a quarter. */
#define MOST_GROWTH MIB
/* Or once it has met so many files, each of which is held open. */
#define MOST_NEW_FILES 256
#define LARGE_BLOCK (64 * 1024)
#define MOST_WARNINGS 200

struct sampler {
	const struct sampler_options *options;
	struct live_source source;
	struct dispatch dispatch;
	struct fleet_sums sums;
	struct summing summing;
	u64 batch_start, last_pass;
	u64 lost_before;
	time_t source_start;
	u64 fresh_memory; /* after the source's first pass over samples; 0 before that */

	int raw_fd; /* or -1 */
	unsigned raw_count;
};

/* A stream_watcher. */
static struct error *copy_stream(void *context, int stream, bool is_start)
{
	struct sampler *sampler = context;
	const char *folder = sampler->options->raw_folder;
	ssize_t copied = 1;

	if (is_start) {
		AUTO_FREE char *path =
			xasprintf("%s/%d-%u.data", folder, (int)getpid(), ++sampler->raw_count);

		TRY(folder_make(folder));
		close_variable(&sampler->raw_fd);
		sampler->raw_fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (sampler->raw_fd < 0)
			return error_system("%s", path);
	}
	for (off_t offset = 0; copied > 0;)
		copied = sendfile(sampler->raw_fd, stream, &offset, MIB);
	return copied < 0 ? error_system("%s", folder) : NULL;
}

static struct error *sum_samples(struct sampler *sampler, bool is_last)
{
	const struct pass pass = summing_pass(&sampler->summing);

	sampler->summing.profile = sampler->source.profile;
	sampler->last_pass = monotonic_now();
	return live_source_read(&sampler->source, &pass, is_last);
}

static struct error *renew(struct sampler *sampler)
{
	summing_free(&sampler->summing);
	sampler->fresh_memory = 0;
	sampler->source_start = time(NULL);
	TRY(live_source_renew(&sampler->source));
	return sum_samples(sampler, false);
}

static void say_warnings(const struct sampler *sampler)
{
	struct warnings *warnings = sampler->options->live.recorder.warnings;
	AUTO_FREE string_list lines = warnings_take(warnings);

	vec_for_each(line, &lines)
		sampler->options->dispatch.say("%s", *line);
	if (warnings->taken > MOST_WARNINGS)
		warnings_free(warnings);
}

static void end_batch(struct sampler *sampler)
{
	const u64 lost = live_source_lost(&sampler->source);

	dispatch_batch(&sampler->dispatch, &sampler->sums, sampler->batch_start,
		       lost - MIN(lost, sampler->lost_before));
	summing_forget_sums(&sampler->summing);
	return_free_memory();
	sampler->lost_before = MAX(lost, sampler->lost_before);
	sampler->batch_start = monotonic_now();
	say_warnings(sampler);
}

static bool has_grown(struct sampler *sampler)
{
	const struct live_source *source = &sampler->source;
	const u64 memory = own_memory().anonymous, fresh = sampler->fresh_memory ?: memory;

	sampler->fresh_memory = fresh;
	return memory > fresh + MAX(MOST_GROWTH, fresh / 4) ||
	       source->profile->dsos.all.count > source->first_dsos + MOST_NEW_FILES;
}

/* An address keeps its name, or its lack of one, though a JIT's map may list it anew. */
static bool has_newer_jit_map(const struct sampler *sampler)
{
	struct stat status;

	vec_for_each(each, &sampler->source.profile->dsos.all) {
		const struct dso *dso = *each;

		if (dso->kind == DSO_JIT && dso->state && !dso->is_jitdump &&
		    !stat(dso->path, &status) && status.st_mtime >= sampler->source_start)
			return true;
	}
	return false;
}

/* A program that was overwritten fails a pass, but must not end the agent. */
static struct error *sum_or_renew(struct sampler *sampler)
{
	struct error *error = sum_samples(sampler, false);

	if (error && !error->system_code) {
		warnings_add_error(sampler->options->live.recorder.warnings, error);
		return renew(sampler);
	}
	return error ?: has_grown(sampler) ? renew(sampler) : NULL;
}

static bool sums_are_full(const struct fleet_sums *sums)
{
	return MAX(sums->weights.count, sums->entries[ENTRY_FRAME].keys.count) >= MOST_ENTRIES;
}

/* Says whether there is more to come after `due`. */
static struct error *sample_until(struct sampler *sampler, u64 due, struct held_signals *signals,
				  bool *goes_on)
{
	struct live_source *source = &sampler->source;
	const int fd = live_source_fd(source);

	for (u64 now = monotonic_now(); now < due && !sums_are_full(&sampler->sums);) {
		int event = signals_wait(signals, &fd, 1, MIN(due, now + PUMP_INTERVAL));

		*goes_on = !signal_asks_to_stop(event) && !live_source_status(source).target_ended;
		if (!*goes_on)
			break;
		now = monotonic_now();
		if (now >= MIN(due, sampler->last_pass + PASS_INTERVAL) ||
		    live_source_waiting(source) > MOST_WAITING_BYTES)
			TRY(sum_or_renew(sampler));
		else
			TRY(recorder_pump(source->recorder));
	}
	return NULL;
}

static struct error *sample(struct sampler *sampler, struct held_signals *signals)
{
	const struct sampler_options *options = sampler->options;
	bool goes_on = true;

	sampler->batch_start = monotonic_now();
	TRY(sum_samples(sampler, false));
	say_warnings(sampler);
	for (u64 count = 1;; count++) {
		TRY(sample_until(sampler, sampler->batch_start + options->interval, signals,
				 &goes_on));
		if (!goes_on || count == options->most_batches)
			return sum_samples(sampler, true);
		end_batch(sampler);
		if (has_newer_jit_map(sampler))
			TRY(renew(sampler));
	}
}

struct error *sampler_run(struct event_list *event_list, const struct target *target,
			  const struct sampler_options *options, struct held_signals *signals)
{
	struct live_options live = options->live;
	struct sampler sampler = {
		options,
		.summing = { &sampler.sums, .labels = &options->dispatch.labels,
			     .is_of_this_machine = true },
		.source_start = time(NULL),
		.raw_fd = -1,
	};

#ifdef __GLIBC__
	/* Or large tables would come from the heap, where all of their pages count. */
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
#endif
	live.watch_stream = options->raw_folder ? copy_stream : NULL;
	live.watcher_context = &sampler;

	struct error *error =
		dispatch_open(&sampler.dispatch, &options->dispatch)
			?: live_source_open(&sampler.source, event_list, target, &live);

	if (!error) {
		error = sample(&sampler, signals);
		end_batch(&sampler);
	}
	summing_free(&sampler.summing);
	sums_free(&sampler.sums);
	live_source_close(&sampler.source);
	close_variable(&sampler.raw_fd);
	return error_first(error, dispatch_close(&sampler.dispatch));
}
