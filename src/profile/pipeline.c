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
 */
#include "profile/pipeline.h"

#include "base/parallel.h"
#include "perfdata/reader.h"
#include "profile/changed_files.h"
#include "profile/off_cpu.h"
#include "sys/heap.h"

/*
 * How far reading may be ahead of finishing, in bytes of records. It comes in bursts, a round at a
 * time, and the other workers need a stock of record batches to bridge one.
 */
#define WINDOW (56 * MIB)
#define FIELDS_WINDOW (8 * MIB) /* where reading is a large part of all the work */
#define WINDOW_FOR_EACH_WORKER (4 * MIB)
/* The least that a batch counts for: small records take this much with their samples and frames. */
#define LEAST_BATCH_BYTES (96 * KIB)

/* How far the other workers may run ahead of a job that waits for its names. */
#define MOST_JOBS 4096
#define MOST_HELD_BYTES (48 * MIB)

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
	struct batch batch;
	struct error *error; /* met after its last sample */
};

struct preparation {
	struct dso_state *dso;
	unsigned step;
};

struct pipeline {
	struct profile *profile;
	const struct pass *pass;
	unsigned needs, workers;
	struct replay replay;
	struct off_cpu *off_cpu; /* or NULL */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct job *jobs; /* a ring */
	u64 window;
	size_t held_bytes;
	u64 blocked_count; /* no job before this one can be worked on until a preparation ends */
	u64 read_count, unwinding_count, followed_count, finished_count;
	u64 cold_count; /* the jobs that are more than a window behind the reading */
	struct stream_position read, unwinding, cold, finished;
	bool is_reading, input_ended;
	struct error *error;

	VEC(struct preparation) preparations;
	size_t next_preparation, preparations_done;

	/* Spare buffers, reused newest first while they are still in the CPU's cache. */
	VEC(struct record_batch *) spare_batches;
	VEC(struct resolved *) spare_resolved;
	VEC(struct buffer) spare_texts;
};

#define take_spare(spares, otherwise) \
	((spares)->count ? (spares)->items[--(spares)->count] : (otherwise))

static struct job *job_at(const struct pipeline *pipeline, u64 number)
{
	return &pipeline->jobs[number % MOST_JOBS];
}

/* Drops the lock to do a job, and wakes another worker, since there may be more jobs. */
static void leave(struct pipeline *pipeline)
{
	pthread_cond_signal(&pipeline->changed);
	pthread_mutex_unlock(&pipeline->lock);
}

static void come_back(struct pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
}

static bool has_room_for_job(const struct pipeline *pipeline)
{
	if (pipeline->read_count - pipeline->finished_count == MOST_JOBS)
		return false;
	return pipeline->read.bytes - pipeline->finished.bytes < pipeline->window ||
	       (pipeline->preparations_done < pipeline->preparations.count &&
		pipeline->held_bytes < MOST_HELD_BYTES);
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

/* Each try_*() is called with the lock held, and says whether it found something to do. */

static bool try_read(struct pipeline *pipeline)
{
	if (pipeline->is_reading || pipeline->input_ended || !has_room_for_job(pipeline))
		return false;

	struct profile *profile = pipeline->profile;
	struct record_batch *record_batch =
		take_spare(&pipeline->spare_batches, NEW(struct record_batch));
	u64 finished = pipeline->finished_count, records_finished = pipeline->finished.records;
	u64 records_cold = cold_records(pipeline);

	pipeline->is_reading = true;
	leave(pipeline);
	recording_release(profile->recording, records_finished);
	recording_drop_pages(profile->recording, records_cold);
	tasks_release_epochs(profile->tasks, finished);

	struct error *error = replay_next(&pipeline->replay, record_batch);
	bool is_buffered = recording_is_buffered(profile->recording);

	if (profile->options.progress)
		profile->options.progress(profile->options.progress_context,
					  recording_progress(profile->recording));
	come_back(pipeline);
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
	return true;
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
		for (unsigned step = 0; step < dso->steps_left; step++)
			vec_push(&pipeline->preparations, (struct preparation){ dso, step });
	}
}

/* Fields alone are quick to get. A stock of them would only leave the CPU's cache. */
static bool has_enough_fields(const struct pipeline *pipeline)
{
	return pipeline->needs & NEED_ONLY_FIELDS &&
	       pipeline->unwinding_count - pipeline->finished_count >= 4 * (u64)pipeline->workers;
}

static bool try_unwind(struct pipeline *pipeline, struct resolver *resolver)
{
	if (pipeline->unwinding_count == pipeline->read_count || has_enough_fields(pipeline))
		return false;

	u64 number = pipeline->unwinding_count++;
	struct job *job = job_at(pipeline, number);

	pipeline->unwinding = job->end;
	job->resolved = take_spare(&pipeline->spare_resolved, NEW(struct resolved));
	leave(pipeline);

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
	vec_push(&pipeline->spare_batches, job->record_batch);
	job->record_batch = NULL;
	job->stage = pipeline->pass->follow || pipeline->off_cpu ? STAGE_TO_FOLLOW : STAGE_UNWOUND;
	pipeline->blocked_count = MIN(pipeline->blocked_count, number);
	update_held_bytes(pipeline, job);
	queue_preparations(pipeline, job->resolved);
	return true;
}

static bool try_follow(struct pipeline *pipeline)
{
	struct job *job = job_at(pipeline, pipeline->followed_count);

	if (pipeline->followed_count == pipeline->read_count || job->stage != STAGE_TO_FOLLOW)
		return false;
	job->stage = STAGE_BUSY;
	job->batch.text = take_spare(&pipeline->spare_texts, (struct buffer){ 0 });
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
	return true;
}

static bool try_prepare(struct pipeline *pipeline)
{
	if (pipeline->next_preparation == pipeline->preparations.count)
		return false;

	struct preparation next = pipeline->preparations.items[pipeline->next_preparation++];

	leave(pipeline);
	dso_prepare(pipeline->profile->location_table, next.dso->dso, next.step);
	come_back(pipeline);
	pipeline->preparations_done++;
	if (!--next.dso->steps_left)
		pipeline->blocked_count = 0;
	return true;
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

/* Gives the job's number, or all ones. */
static u64 next_to_work_on(struct pipeline *pipeline)
{
	/* Output waits in memory for its turn, so only so much of it is made ahead. */
	u64 ahead = pipeline->pass->sequential ? 1
		    : pipeline->pass->finish   ? 4 * pipeline->workers
					       : MOST_JOBS;
	u64 end = MIN(pipeline->unwinding_count, pipeline->finished_count + ahead);

	pipeline->blocked_count = MAX(pipeline->blocked_count, pipeline->finished_count);
	for (; pipeline->blocked_count < end; pipeline->blocked_count++) {
		const struct job *job = job_at(pipeline, pipeline->blocked_count);

		if (job->stage == STAGE_UNWOUND &&
		    (can_be_named(job) || can_be_split(pipeline->pass, job)))
			return pipeline->blocked_count;
	}
	return UINT64_MAX;
}

static void free_resolved(struct resolved *resolved)
{
	resolved_free(resolved);
	free(resolved);
}

static struct error *work(const struct pass *pass, struct job *job, struct resolver *resolver,
			  unsigned worker)
{
	resolver_name(resolver, job->resolved);
	job->batch.samples = job->resolved->samples.items;
	job->batch.count = job->resolved->samples.count;
	job->batch.worker = worker;
	job->batch.resolver = resolver;
	return job->batch.count && pass->work ? pass->work(pass->context, &job->batch) : NULL;
}

static void release_samples(struct pipeline *pipeline, struct job *job)
{
	if (job->was_split)
		free_resolved(job->resolved);
	else
		vec_push(&pipeline->spare_resolved, job->resolved);
	job->resolved = NULL;
}

static bool try_work(struct pipeline *pipeline, struct resolver *resolver, unsigned worker)
{
	u64 number = next_to_work_on(pipeline);

	if (number == UINT64_MAX)
		return false;

	struct job *job = job_at(pipeline, number);
	struct resolved *waiting = can_be_named(job) ? NULL : NEW(struct resolved);

	job->stage = STAGE_BUSY;
	if (!job->batch.text.data)
		job->batch.text = take_spare(&pipeline->spare_texts, (struct buffer){ 0 });
	leave(pipeline);
	if (waiting)
		resolved_split(job->resolved, waiting);

	struct error *error = work(pipeline->pass, job, resolver, worker);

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
	return true;
}

static void recycle(struct pipeline *pipeline, struct job *job)
{
	if (job->record_batch)
		vec_push(&pipeline->spare_batches, job->record_batch);
	if (job->resolved)
		release_samples(pipeline, job);
	update_held_bytes(pipeline, job);
	job->batch.text.size = 0;
	if (job->batch.text.data)
		vec_push(&pipeline->spare_texts, job->batch.text);
	error_free(job->error);
	*job = (struct job){ .stage = STAGE_BUSY };
}

static bool try_finish(struct pipeline *pipeline)
{
	struct job *job = job_at(pipeline, pipeline->finished_count);

	if (pipeline->finished_count == pipeline->read_count || job->stage != STAGE_WORKED)
		return false;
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
	return true;
}

static bool should_read_ahead(const struct pipeline *pipeline)
{
	return pipeline->workers > 1 &&
	       pipeline->read.bytes - pipeline->unwinding.bytes < pipeline->window / 2;
}

static void run_worker(void *context, size_t index, unsigned thread UNUSED)
{
	struct pipeline *pipeline = context;
	AUTO_FREE void *gap UNUSED =
		pipeline->profile->options.uses_huge_pages ? heap_move_to_huge_pages() : NULL;
	u32 max_stack = MIN(pipeline->pass->max_stack ?: DEFAULT_MAX_STACK, LARGEST_MAX_STACK);
	struct resolver *resolver = resolver_new(pipeline->profile, pipeline->needs, max_stack);

	come_back(pipeline);
	while (!pipeline->error &&
	       !(pipeline->input_ended && pipeline->finished_count == pipeline->read_count)) {
		bool did_something = try_finish(pipeline) || try_follow(pipeline) ||
				     try_prepare(pipeline) ||
				     try_work(pipeline, resolver, (unsigned)index) ||
				     (should_read_ahead(pipeline) && try_read(pipeline)) ||
				     try_unwind(pipeline, resolver) || try_read(pipeline);

		if (!did_something)
			pthread_cond_wait(&pipeline->changed, &pipeline->lock);
	}
	pthread_cond_broadcast(&pipeline->changed);
	leave(pipeline);
	resolver_free(resolver);
}

static void free_pipeline(struct pipeline *pipeline)
{
	for (u64 number = pipeline->finished_count; number < pipeline->read_count; number++)
		recycle(pipeline, job_at(pipeline, number));
	vec_for_each(record_batch, &pipeline->spare_batches) {
		vec_free(&(*record_batch)->contexts);
		free(*record_batch);
	}
	vec_for_each(resolved, &pipeline->spare_resolved)
		free_resolved(*resolved);
	vec_for_each(text, &pipeline->spare_texts)
		buffer_free(text);
	vec_free(&pipeline->spare_batches);
	vec_free(&pipeline->spare_resolved);
	vec_free(&pipeline->spare_texts);
	vec_free(&pipeline->preparations);
	replay_free(&pipeline->replay);
	off_cpu_free(pipeline->off_cpu);
	free(pipeline->jobs);
}

static struct error *pipeline_run(struct profile *profile, const struct pass *pass, unsigned needs)
{
	bool derives = profile->off_cpu && !(needs & (NEED_UNFILTERED | NEED_NOTHING_DERIVED));

	needs |= derives ? OFF_CPU_NEEDS : 0;

	struct pipeline pipeline = {
		.profile = profile,
		.pass = pass,
		.needs = needs,
		.workers = profile->options.jobs,
		.replay = { profile, needs & NEED_RECORDS, needs & NEED_ONLY_FIELDS,
			    profile->origin.arch, .wants_parallelism = needs & NEED_PARALLELISM },
		.off_cpu = derives ? off_cpu_new(profile, pass) : NULL,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.window = (needs & NEED_ONLY_FIELDS ? FIELDS_WINDOW : WINDOW) +
			  (u64)WINDOW_FOR_EACH_WORKER * profile->options.jobs,
	};

	pipeline.jobs = xcalloc(MOST_JOBS, sizeof(*pipeline.jobs));
	parallel_for(pipeline.workers, pipeline.workers, run_worker, &pipeline);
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
