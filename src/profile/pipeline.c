/*
 * Each job is a batch of records on its way through the stages:
 *
 *	read -> unwind -> follow, if the pass asks -> name and work -> finish
 *
 * Reading, following and finishing take one job at a time, in order.
 *
 * No thread has a stage of its own: each takes whatever can be done next. Names need a DSO's
 * symbols and debug sections, which are slow to load. So that is done in steps of its own, and
 * meanwhile the jobs that wait for it step aside while later ones are unwound. Where order does
 * not matter, only the samples that wait step aside.
 *
 * Each worker fills caches and tables of its own, so as few as possible take part: the one that
 * rested last is woken first, and a thread is started only for a step that no other can take.
 */
#include "profile/pipeline.h"

#include "base/built_with.h"
#include "base/parallel.h"
#include "base/spin.h"
#include "perfdata/reader.h"
#include "profile/changed_files.h"
#include "profile/off_cpu.h"
#include "profile/repeats.h"
#include "symbols/early_kallsyms.h"
#include "sys/heap.h"

/* How far reading may be ahead of finishing, in bytes of records. */
#define WINDOW (32 * MIB)
#define FIELDS_WINDOW (16 * MIB) /* where reading is a large part of all the work */
/* The least that a batch counts for: small records take this much with their samples and frames. */
#define LEAST_BATCH_BYTES (96 * KIB)

/* How far the other workers may run ahead of a job that waits for its names. */
#define MOST_JOBS 4096
#define MOST_HELD_BYTES (48 * MIB)
/* Chores keep pages beside the window, so reading waits while so many workers are at them. */
#define MOST_AT_CHORES 2

/* The later ones do less of the work, and would leave most of a huge page unused. */
#define WORKERS_ON_HUGE_PAGES 2

enum stage {
	STAGE_READ,
	STAGE_TO_FOLLOW,
	STAGE_UNWOUND,
	STAGE_WORKED,
	STAGE_BUSY
};

/* How many records, and bytes of them, lie before some point of the recording. */
struct stream_position {
	u64 records, bytes;
};

struct job {
	enum stage stage;
	struct record_batch *record_batch;
	struct stream_position end;
	size_t buffered_bytes, held_bytes;
	bool is_last, was_split;
	struct resolved *resolved;
	struct buffer *text;
	const struct worker *worker; /* the last one to have it */
	struct batch batch;
	struct error *error; /* met after its last sample */
};

struct preparation {
	struct dso_state *dso;
	unsigned step;
};

struct worker {
	struct pipeline *pipeline;
	unsigned index;
	struct resolver *resolver;
	bool has_thread;
	pthread_t thread;
	atomic_bool is_idle;
	pthread_cond_t woken;
	struct worker *next_idle;
};

/* Buffers that no job has, each with the worker that filled it last. */
typedef VEC(struct spare {
	void *item;
	const struct worker *worker;
}) spare_list;

struct pipeline {
	struct profile *profile;
	const struct pass *pass;
	unsigned needs, most_workers;
	struct replay replay;
	struct off_cpu *off_cpu; /* or NULL */
	struct repeats *repeats; /* or NULL */

	pthread_mutex_t lock;
	struct worker *workers, *idle;
	unsigned started_count;
	bool is_waking; /* a worker is on its way to look for a step */
	bool spins;     /* the first to rest does; not for a pipe, or where processors are shared */
	struct job *jobs; /* a ring */
	u64 window;
	size_t held_bytes;
	u64 blocked_count; /* no job before this one can be worked on until a preparation ends */
	u64 read_count, unwinding_count, unwound_count, followed_count, finished_count;
	u64 cold_count; /* the jobs that are more than a window behind the reading */
	struct stream_position read, unwinding, unwound, cold, finished;
	bool is_reading, input_ended;
	unsigned at_chores_count;
	struct error *error;

	VEC(struct preparation) preparations;
	size_t next_preparation, preparations_done;
	bool may_read_kallsyms, is_reading_kallsyms;
	struct dso_state *waiting_kernel; /* whose steps are queued once that has been read */

	spare_list spare_batches, spare_resolved, spare_texts;
};

/* A worker's own is best: the CPU's cache may still hold it, and no other core's does. */
static void *take_spare(spare_list *spares, const struct worker *worker, size_t size)
{
	if (!spares->count)
		return xcalloc(1, size);

	struct spare *newest = &vec_last(spares), *chosen = newest;

	while (chosen > spares->items && chosen->worker != worker)
		chosen--;
	if (chosen->worker != worker)
		chosen = newest;

	void *item = chosen->item;

	memmove(chosen, chosen + 1, (size_t)(newest - chosen) * sizeof(*chosen));
	spares->count--;
	return item;
}

static struct job *job_at(const struct pipeline *pipeline, u64 number)
{
	return &pipeline->jobs[number % MOST_JOBS];
}

/* Is called with the lock held, and drops it for what is slow. */
typedef void step_function(struct pipeline *pipeline, struct worker *worker);

static step_function *next_step(struct pipeline *pipeline);
static void *run_worker(void *context);

static void wake_idle_worker(struct pipeline *pipeline)
{
	struct worker *worker = pipeline->idle;

	pipeline->idle = worker->next_idle;
	worker->is_idle = false;
	pthread_cond_signal(&worker->woken);
}

/* If a thread cannot be had, the others do its share. */
static void start_worker(struct pipeline *pipeline)
{
	struct worker *worker = &pipeline->workers[pipeline->started_count++];

	pthread_mutex_unlock(&pipeline->lock);
	worker->has_thread = parallel_start(&worker->thread, run_worker, worker);
	pthread_mutex_lock(&pipeline->lock);
	if (!worker->has_thread) {
		pipeline->most_workers = pipeline->started_count;
		pipeline->is_waking = false;
	}
}

/* Drops the lock, and has another worker come if there is a step for it. */
static void leave(struct pipeline *pipeline)
{
	bool has_more_workers = pipeline->idle || pipeline->started_count < pipeline->most_workers;

	if (has_more_workers && !pipeline->is_waking && next_step(pipeline)) {
		pipeline->is_waking = true;
		(pipeline->idle ? wake_idle_worker : start_worker)(pipeline);
	}
	pthread_mutex_unlock(&pipeline->lock);
}

static void come_back(struct pipeline *pipeline)
{
	lock_spinning(&pipeline->lock);
}

static bool is_preparing(const struct pipeline *pipeline)
{
	return pipeline->preparations_done < pipeline->preparations.count ||
	       (BUILT_WITH(desk_flags) && pipeline->is_reading_kallsyms);
}

static bool has_room_for_job(const struct pipeline *pipeline)
{
	if (pipeline->read_count - pipeline->finished_count == MOST_JOBS ||
	    pipeline->at_chores_count == MOST_AT_CHORES)
		return false;
	/* A worker that fell further behind would bring back pages that have been dropped. */
	if (pipeline->read.bytes - pipeline->unwound.bytes >= pipeline->window)
		return false;
	return pipeline->read.bytes - pipeline->finished.bytes < pipeline->window ||
	       (is_preparing(pipeline) && pipeline->held_bytes < MOST_HELD_BYTES);
}

/* Counts the records over a window behind the reader. They are unwound, so their pages can go. */
static u64 cold_records(struct pipeline *pipeline)
{
	if (pipeline->cold_count <= pipeline->finished_count) {
		pipeline->cold_count = pipeline->finished_count;
		pipeline->cold = pipeline->finished;
	}
	while (pipeline->read.bytes - pipeline->cold.bytes > pipeline->window)
		pipeline->cold = job_at(pipeline, pipeline->cold_count++)->end;
	return pipeline->cold.records;
}

static void update_held_bytes(struct pipeline *pipeline, struct job *job)
{
	pipeline->held_bytes -= job->held_bytes;
	job->held_bytes = job->resolved ? job->buffered_bytes + resolved_size(job->resolved) : 0;
	pipeline->held_bytes += job->held_bytes;
}

static void read_job(struct pipeline *pipeline, struct worker *worker)
{
	struct profile *profile = pipeline->profile;
	struct record_batch *record_batch =
		take_spare(&pipeline->spare_batches, worker, sizeof(*record_batch));
	u64 finished = pipeline->finished_count, records_finished = pipeline->finished.records;
	u64 records_cold = cold_records(pipeline);
	const bool maps_ahead = !IS_BOARD_BUILD && pipeline->most_workers > 1;

	pipeline->is_reading = true;
	leave(pipeline);

	bool are_counts_due = false;

	if (!IS_BOARD_BUILD && pipeline->repeats)
		are_counts_due = repeats_release_epochs(pipeline->repeats, finished);
	else
		tasks_release_epochs(profile->tasks, finished);

	struct error *error = replay_next(&pipeline->replay, record_batch);
	bool is_buffered = recording_is_buffered(profile->recording);
	struct chunk_chores chores = { 0 };

	if (maps_ahead)
		recording_map_ahead(profile->recording, &chores);
	recording_release_later(profile->recording, records_finished, &chores);
	recording_drop_pages(profile->recording, records_cold);
	if (profile->options.progress)
		profile->options.progress(profile->options.progress_context,
					  recording_progress(profile->recording));
	come_back(pipeline);
	while (are_counts_due && pipeline->idle)
		wake_idle_worker(pipeline);
	pipeline->is_reading = false;
	pipeline->input_ended = error || !record_batch->record_count;
	pipeline->read.records += record_batch->record_count;
	pipeline->read.bytes += MAX(record_batch->bytes, LEAST_BATCH_BYTES);
	*job_at(pipeline, pipeline->read_count++) =
		(struct job){ STAGE_READ,
			      record_batch,
			      pipeline->read,
			      is_buffered ? record_batch->bytes : 0,
			      .is_last = pipeline->input_ended,
			      .error = error };
	if (chores.coming || chores.spent.count) {
		pipeline->at_chores_count++;
		leave(pipeline);
		chunk_chores_do(&chores);
		come_back(pipeline);
		pipeline->at_chores_count--;
	}
}

static void queue_steps(struct pipeline *pipeline, struct dso_state *dso)
{
	for (unsigned step = 0; step < dso->steps_left; step++)
		vec_push(&pipeline->preparations, (struct preparation){ dso, step });
	if (!dso->steps_left || dso->dso->kind != DSO_KERNEL)
		return;

	/* The last step goes first: it loads symbols, which a running kernel is slow to print. */
	struct preparation *first = &pipeline->preparations.items[pipeline->next_preparation];
	struct preparation last = vec_last(&pipeline->preparations);

	vec_last(&pipeline->preparations) = *first;
	*first = last;
}

static void queue_preparations(struct pipeline *pipeline, const struct resolved *resolved)
{
	vec_for_each(unnamed, &resolved->unnamed) {
		struct dso_state *dso = *unnamed;

		if (dso->preparation_queued)
			continue;
		dso->preparation_queued = true;
		dso->steps_left =
			dso_preparation_steps(pipeline->profile->location_table, dso->dso);
		if (BUILT_WITH(desk_flags) && pipeline->is_reading_kallsyms &&
		    dso->dso->kind == DSO_KERNEL && !pipeline->waiting_kernel)
			pipeline->waiting_kernel = dso;
		else
			queue_steps(pipeline, dso);
	}
}

static void read_kallsyms(struct pipeline *pipeline, struct worker *worker UNUSED)
{
	pipeline->may_read_kallsyms = false;
	pipeline->is_reading_kallsyms = true;
	leave(pipeline);
	early_kallsyms_read(pipeline->profile->symbolizers);
	come_back(pipeline);
	pipeline->is_reading_kallsyms = false;
	if (pipeline->waiting_kernel)
		queue_steps(pipeline, pipeline->waiting_kernel);
	pipeline->waiting_kernel = NULL;
}

/* Fields alone are quick to get. A stock of them would only leave the CPU's cache. */
static bool has_enough_fields(const struct pipeline *pipeline)
{
	return pipeline->needs & NEED_ONLY_FIELDS &&
	       pipeline->unwinding_count - pipeline->finished_count >=
		       4 * (u64)pipeline->started_count;
}

static void unwind_job(struct pipeline *pipeline, struct worker *worker)
{
	struct resolver *resolver = worker->resolver;
	u64 number = pipeline->unwinding_count++;
	struct job *job = job_at(pipeline, number);

	pipeline->unwinding = job->end;
	job->worker = worker;
	job->resolved = take_spare(&pipeline->spare_resolved, worker, sizeof(struct resolved));
	leave(pipeline);
	if (!IS_BOARD_BUILD && pipeline->repeats)
		repeats_absorb(pipeline->repeats, worker->index, job->record_batch, number);

	struct error *error = resolver_unwind(resolver, job->record_batch, job->resolved);

	filter_tally_cores(resolver->profile->filter, job->resolved->samples.items,
			   job->resolved->samples.count);
	job->resolved->samples.count =
		core_events_apply(filter_cores(resolver->profile->filter),
				  job->resolved->samples.items, job->resolved->samples.count);
	come_back(pipeline);
	if (error) {
		error_free(job->error);
		job->error = error;
	}
	vec_push(&pipeline->spare_batches, (struct spare){ job->record_batch, job->worker });
	job->record_batch = NULL;
	while (pipeline->unwound_count < pipeline->unwinding_count &&
	       !job_at(pipeline, pipeline->unwound_count)->record_batch)
		pipeline->unwound = job_at(pipeline, pipeline->unwound_count++)->end;
	job->stage = pipeline->pass->follow || pipeline->off_cpu ? STAGE_TO_FOLLOW : STAGE_UNWOUND;
	pipeline->blocked_count = MIN(pipeline->blocked_count, number);
	update_held_bytes(pipeline, job);
	queue_preparations(pipeline, job->resolved);
}

static void take_text(struct pipeline *pipeline, struct job *job, const struct worker *worker)
{
	job->worker = worker;
	if (job->text)
		return;
	job->text = take_spare(&pipeline->spare_texts, worker, sizeof(*job->text));
	job->batch.text = *job->text;
}

static void follow_job(struct pipeline *pipeline, struct worker *worker)
{
	struct job *job = job_at(pipeline, pipeline->followed_count);

	job->stage = STAGE_BUSY;
	take_text(pipeline, job, worker);
	leave(pipeline);
	if (pipeline->off_cpu)
		off_cpu_rewrite(pipeline->off_cpu, job->resolved, job->is_last);
	job->batch.samples = job->resolved->samples.items;
	job->batch.count = job->resolved->samples.count;
	if (pipeline->pass->follow)
		pipeline->pass->follow(pipeline->pass->context, &job->batch);
	come_back(pipeline);
	job->stage = STAGE_UNWOUND;
	pipeline->blocked_count = MIN(pipeline->blocked_count, pipeline->followed_count);
	pipeline->followed_count++;
}

static void prepare_dso(struct pipeline *pipeline, struct worker *worker UNUSED)
{
	struct preparation next = pipeline->preparations.items[pipeline->next_preparation++];

	leave(pipeline);
	dso_prepare(pipeline->profile->location_table, next.dso->dso, next.step);
	come_back(pipeline);
	pipeline->preparations_done++;
	if (!--next.dso->steps_left)
		pipeline->blocked_count = 0;
}

static bool can_be_named(const struct job *job)
{
	vec_for_each(dso, &job->resolved->unnamed) {
		if ((*dso)->steps_left)
			return false;
	}
	return true;
}

static bool can_be_split(const struct pass *pass, const struct job *job)
{
	return !job->was_split && !pass->follow && !pass->sequential && !pass->finish;
}

/* Moves `blocked_count` to such a job, if there is one. */
static bool find_job_to_work_on(struct pipeline *pipeline)
{
	/* Output waits in memory for its turn, so only so much of it is made ahead. */
	u64 ahead = pipeline->pass->sequential ? 1
		    : pipeline->pass->finish   ? 4 * pipeline->started_count
					       : MOST_JOBS;
	u64 end = MIN(pipeline->unwinding_count, pipeline->finished_count + ahead);

	pipeline->blocked_count = MAX(pipeline->blocked_count, pipeline->finished_count);
	for (; pipeline->blocked_count < end; pipeline->blocked_count++) {
		const struct job *job = job_at(pipeline, pipeline->blocked_count);

		if (job->stage == STAGE_UNWOUND &&
		    (can_be_named(job) || can_be_split(pipeline->pass, job)))
			return true;
	}
	return false;
}

static void free_resolved(struct resolved *resolved)
{
	resolved_free(resolved);
	free(resolved);
}

static struct error *work(const struct pass *pass, struct job *job, const struct worker *worker)
{
	resolver_name(worker->resolver, job->resolved);
	job->batch.samples = job->resolved->samples.items;
	job->batch.count = job->resolved->samples.count;
	job->batch.worker = worker->index;
	job->batch.resolver = worker->resolver;
	return job->batch.count && pass->work ? pass->work(pass->context, &job->batch) : NULL;
}

static void release_samples(struct pipeline *pipeline, struct job *job)
{
	if (job->was_split)
		free_resolved(job->resolved);
	else
		vec_push(&pipeline->spare_resolved, (struct spare){ job->resolved, job->worker });
	job->resolved = NULL;
}

static void work_on_job(struct pipeline *pipeline, struct worker *worker)
{
	u64 number = pipeline->blocked_count;
	struct job *job = job_at(pipeline, number);
	struct resolved *waiting = can_be_named(job) ? NULL : NEW(struct resolved);

	job->stage = STAGE_BUSY;
	take_text(pipeline, job, worker);
	leave(pipeline);
	if (waiting)
		resolved_split(job->resolved, waiting);

	struct error *error = work(pipeline->pass, job, worker);

	come_back(pipeline);
	if (error) {
		error_free(job->error);
		job->error = error;
	}
	job->stage = waiting ? STAGE_UNWOUND : STAGE_WORKED;
	if (!pipeline->pass->finish) {
		release_samples(pipeline, job);
		job->resolved = waiting;
		job->was_split = waiting;
		update_held_bytes(pipeline, job);
		pipeline->blocked_count = MIN(pipeline->blocked_count, number);
	}
}

static void recycle(struct pipeline *pipeline, struct job *job)
{
	if (job->record_batch)
		vec_push(&pipeline->spare_batches,
			 (struct spare){ job->record_batch, job->worker });
	if (job->resolved)
		release_samples(pipeline, job);
	update_held_bytes(pipeline, job);
	if (job->text) {
		*job->text = job->batch.text;
		job->text->size = 0;
		vec_push(&pipeline->spare_texts, (struct spare){ job->text, job->worker });
	}
	error_free(job->error);
	*job = (struct job){ .stage = STAGE_BUSY };
}

static void finish_job(struct pipeline *pipeline, struct worker *worker UNUSED)
{
	struct job *job = job_at(pipeline, pipeline->finished_count);

	job->stage = STAGE_BUSY;
	if (pipeline->pass->finish && job->batch.count) {
		leave(pipeline);

		struct error *error =
			profile_poll_unchanged(pipeline->profile)
				?: pipeline->pass->finish(pipeline->pass->context, &job->batch);

		come_back(pipeline);
		pipeline->error = error;
	}
	if (!pipeline->error) {
		pipeline->error = job->error;
		job->error = NULL;
	}
	pipeline->finished = job->end;
	pipeline->finished_count++;
	recycle(pipeline, job);
}

/* Reading comes in bursts, a round at a time, and the other workers need a stock to bridge one. */
static bool lacks_stock(const struct pipeline *pipeline)
{
	return pipeline->most_workers > 1 &&
	       pipeline->read.bytes - pipeline->unwinding.bytes < pipeline->window / 2;
}

static bool is_at_stage(const struct pipeline *pipeline, u64 number, enum stage stage)
{
	return number < pipeline->read_count && job_at(pipeline, number)->stage == stage;
}

/* The most urgent one, or NULL. */
static step_function *next_step(struct pipeline *pipeline)
{
	if (pipeline->error)
		return NULL;
	if (is_at_stage(pipeline, pipeline->finished_count, STAGE_WORKED))
		return finish_job;
	if (is_at_stage(pipeline, pipeline->followed_count, STAGE_TO_FOLLOW))
		return follow_job;
	if (pipeline->next_preparation < pipeline->preparations.count)
		return prepare_dso;
	if (find_job_to_work_on(pipeline))
		return work_on_job;

	bool can_read =
		!pipeline->is_reading && !pipeline->input_ended && has_room_for_job(pipeline);
	bool can_unwind =
		pipeline->unwinding_count < pipeline->read_count && !has_enough_fields(pipeline);

	if (can_read && (!can_unwind || lacks_stock(pipeline)))
		return read_job;
	if (can_unwind)
		return unwind_job;
	/* Until two rounds have been scanned, the other workers have nothing else to do. */
	return BUILT_WITH(desk_flags) && pipeline->may_read_kallsyms && !pipeline->read_count
		       ? read_kallsyms
		       : NULL;
}

static void flush_repeats(struct pipeline *pipeline, struct worker *worker)
{
	leave(pipeline);

	struct error *error = repeats_flush(pipeline->repeats, worker->index, worker->resolver);

	come_back(pipeline);
	if (pipeline->error)
		error_free(error);
	else
		pipeline->error = error;
}

/* Not while a DSO is being prepared, since the worker might have to wait for it. */
static bool must_flush(const struct pipeline *pipeline, const struct worker *worker)
{
	return pipeline->repeats && !is_preparing(pipeline) &&
	       repeats_are_due(pipeline->repeats, worker->index);
}

static void rest(struct pipeline *pipeline, struct worker *worker)
{
	worker->is_idle = true;
	worker->next_idle = pipeline->idle;
	pipeline->idle = worker;
	if (!IS_BOARD_BUILD && pipeline->spins && !worker->next_idle) {
		pthread_mutex_unlock(&pipeline->lock);
		for (u64 start = 0; worker->is_idle && may_spin(&start);)
			continue;
		come_back(pipeline);
	}
	while (worker->is_idle)
		pthread_cond_wait(&worker->woken, &pipeline->lock);
	pipeline->is_waking = false;
}

static void *run_worker(void *context)
{
	struct worker *worker = context;
	struct pipeline *pipeline = worker->pipeline;
	AUTO_FREE void *gap UNUSED =
		pipeline->profile->options.uses_huge_pages && worker->index < WORKERS_ON_HUGE_PAGES
			? heap_move_to_huge_pages()
			: NULL;
	u32 max_stack = MIN(pipeline->pass->max_stack ?: DEFAULT_MAX_STACK, LARGEST_MAX_STACK);

	worker->resolver = resolver_new(pipeline->profile, pipeline->needs, max_stack);
	come_back(pipeline);
	pipeline->is_waking = false;
	while (!pipeline->error &&
	       !(pipeline->input_ended && pipeline->finished_count == pipeline->read_count)) {
		if (!IS_BOARD_BUILD && must_flush(pipeline, worker))
			flush_repeats(pipeline, worker);
		else
			(next_step(pipeline) ?: rest)(pipeline, worker);
	}
	while (pipeline->idle)
		wake_idle_worker(pipeline);
	if (!IS_BOARD_BUILD && pipeline->repeats && !pipeline->error)
		flush_repeats(pipeline, worker);
	pthread_mutex_unlock(&pipeline->lock);
	resolver_free(worker->resolver);
	return NULL;
}

static void run_workers(struct pipeline *pipeline)
{
	const unsigned count = pipeline->most_workers;
	AUTO_FREE struct worker *workers = xcalloc(count, sizeof(*workers));

	for (unsigned i = 0; i < count; i++)
		workers[i] = (struct worker){ pipeline, i, .woken = PTHREAD_COND_INITIALIZER };
	pipeline->workers = workers;
	pipeline->started_count = 1;
	/* The second worker gets ready while the first batch is read. */
	if (count > 1) {
		come_back(pipeline);
		start_worker(pipeline);
		pthread_mutex_unlock(&pipeline->lock);
	}
	run_worker(&workers[0]);
	/* Each was started by an earlier one, which has ended by the time that it is looked at. */
	array_for_each(worker, workers, count) {
		if (worker->has_thread)
			pthread_join(worker->thread, NULL);
	}
}

static void free_pipeline(struct pipeline *pipeline)
{
	for (u64 number = pipeline->finished_count; number < pipeline->read_count; number++)
		recycle(pipeline, job_at(pipeline, number));
	vec_for_each(spare, &pipeline->spare_batches) {
		vec_free(&((struct record_batch *)spare->item)->contexts);
		free(spare->item);
	}
	vec_for_each(spare, &pipeline->spare_resolved)
		free_resolved(spare->item);
	vec_for_each(spare, &pipeline->spare_texts) {
		buffer_free(spare->item);
		free(spare->item);
	}
	vec_free(&pipeline->spare_batches);
	vec_free(&pipeline->spare_resolved);
	vec_free(&pipeline->spare_texts);
	vec_free(&pipeline->preparations);
	replay_free(&pipeline->replay);
	off_cpu_free(pipeline->off_cpu);
	if (!IS_BOARD_BUILD)
		repeats_free(pipeline->repeats);
	free(pipeline->jobs);
}

static bool is_likely_to_name_kernel(const struct profile *profile, unsigned needs)
{
	bool samples_kernel = false;

	vec_for_each(event, &profile->recording->events)
		samples_kernel |= !((*event)->attr.flags & ATTR_EXCLUDE_KERNEL);
	return samples_kernel && needs & NEED_SYMBOLS && !filter_judges_samples(profile->filter);
}

static struct error *pipeline_run(struct profile *profile, const struct pass *pass, unsigned needs)
{
	bool derives = profile->off_cpu && !(needs & (NEED_UNFILTERED | NEED_NOTHING_DERIVED));

	needs |= derives ? OFF_CPU_NEEDS : 0;

	struct pipeline pipeline = {
		.profile = profile,
		.pass = pass,
		.needs = needs,
		.most_workers = profile->options.jobs,
		.replay = { profile, needs & NEED_RECORDS, needs & NEED_ONLY_FIELDS,
			    profile->origin.arch, .wants_parallelism = needs & NEED_PARALLELISM },
		.off_cpu = derives ? off_cpu_new(profile, pass) : NULL,
		.repeats = IS_BOARD_BUILD ? NULL : repeats_new(profile, pass),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.spins = !IS_BOARD_BUILD && !profile->recording->is_pipe &&
			 profile->options.jobs <= parallel_default_jobs(),
		.may_read_kallsyms =
			BUILT_WITH(desk_flags) && is_likely_to_name_kernel(profile, needs),
		.window = needs & NEED_ONLY_FIELDS ? FIELDS_WINDOW : WINDOW,
	};

	if (pipeline.repeats) {
		pipeline.replay.takes_stretches = true;
		pipeline.window = FIELDS_WINDOW;
	}
	pipeline.jobs = xcalloc(MOST_JOBS, sizeof(*pipeline.jobs));
	run_workers(&pipeline);
	free_pipeline(&pipeline);

	/* If a mapped file was overwritten, that caused any other error, so it is told instead. */
	struct error *change = profile_check_unchanged(profile);

	if (change)
		error_free(pipeline.error);
	return change ?: pipeline.error;
}

static unsigned needs_of(const struct profile *profile, const struct pass *pass)
{
	return pass->needs | (filter_needs_symbols(profile->filter) ? NEED_SYMBOLS : 0);
}

struct error *profile_run_quietly(struct profile *profile, const struct pass *pass)
{
	unsigned needs = needs_of(profile, pass);

	TRY(recording_rewind(profile->recording));
	profile_restart_tasks(profile);
	filter_clear_tally(profile->filter);
	profile->event_switch.is_off = profile->event_switch.on;
	location_table_begin_pass(profile->location_table, needs);
	return pipeline_run(profile, pass, needs);
}

struct error *profile_run_on(struct profile *profile, const struct pass *pass)
{
	unsigned needs = needs_of(profile, pass);

	if (profile->location_table->needs != needs)
		location_table_begin_pass(profile->location_table, needs);
	TRY(pipeline_run(profile, pass, needs));
	tasks_release_epochs(profile->tasks, UINT64_MAX);
	recording_resume(profile->recording);
	return NULL;
}
