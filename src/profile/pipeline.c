/*
 * Each job is a parcel of records on its way through the stages:
 *
 *	read -> unwind -> follow, if the pass asks -> name and work -> finish
 *
 * Reading, following and finishing take one job at a time, in order.
 *
 * No thread has a stage of its own: each takes whatever can be done next. Names need a module's
 * symbols and debug sections, which are slow to load. So that is done in steps of its own, and
 * meanwhile the jobs that wait for it step aside while later ones are unwound.
 */
#include "profile/pipeline.h"

#include "base/parallel.h"
#include "profile/resolver.h"

enum stage {
	STAGE_READ,
	STAGE_TO_FOLLOW,
	STAGE_UNWOUND,
	STAGE_WORKED,
	STAGE_BUSY
};

struct job {
	enum stage stage;
	struct parcel *parcel;
	u64 records_through; /* how many records there are up to its end */
	struct resolved *resolved;
	struct batch batch;
	struct error *error; /* met after its last sample */
};

struct preparation {
	struct module_state *module;
	unsigned step;
};

struct pipeline {
	struct profile *profile;
	const struct pass *pass;
	unsigned needs, workers;
	struct replay replay;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct job *jobs; /* a ring */
	size_t window;
	u64 read_count, unwinding_count, followed_count, finished_count;
	u64 records_read, records_finished;
	bool is_reading, input_ended;
	struct error *error;

	VEC(struct preparation) preparations;
	size_t next_preparation;

	/* The last one used is the first reused, while it is still in the cache. */
	VEC(struct parcel *) spare_parcels;
	VEC(struct resolved *) spare_resolved;
	VEC(struct buffer) spare_texts;
};

#define take_spare(spares, otherwise) \
	((spares)->count ? (spares)->items[--(spares)->count] : (otherwise))

static struct job *job_at(const struct pipeline *pipeline, u64 number)
{
	return &pipeline->jobs[number % pipeline->window];
}

/* Where there was one thing to do there may be more, so another worker is woken to look. */
static void leave(struct pipeline *pipeline)
{
	pthread_cond_signal(&pipeline->changed);
	pthread_mutex_unlock(&pipeline->lock);
}

static void come_back(struct pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
}

/* Each try_*() is called with the lock held, and says whether it found something to do. */

static bool try_read(struct pipeline *pipeline)
{
	if (pipeline->is_reading || pipeline->input_ended ||
	    pipeline->read_count - pipeline->finished_count == pipeline->window)
		return false;

	struct profile *profile = pipeline->profile;
	struct parcel *parcel = take_spare(&pipeline->spare_parcels, NEW(struct parcel));
	u64 finished = pipeline->finished_count, records_finished = pipeline->records_finished;

	pipeline->is_reading = true;
	leave(pipeline);
	recording_release(profile->recording, records_finished);
	tasks_release_epochs(profile->tasks, finished);

	struct error *error = replay_next(&pipeline->replay, parcel);

	if (profile->options.progress)
		profile->options.progress(profile->options.progress_context,
					  recording_progress(profile->recording));
	come_back(pipeline);
	pipeline->is_reading = false;
	pipeline->input_ended = error || !parcel->record_count;
	pipeline->records_read += parcel->record_count;
	*job_at(pipeline, pipeline->read_count++) =
		(struct job){ STAGE_READ, parcel, pipeline->records_read, .error = error };
	return true;
}

static void queue_preparations(struct pipeline *pipeline, const struct resolved *resolved)
{
	vec_for_each(unnamed, &resolved->unnamed) {
		struct module_state *module = *unnamed;

		if (module->preparation_queued)
			continue;
		module->preparation_queued = true;
		module->steps_left =
			places_preparation_steps(pipeline->profile->places, module->module);
		for (unsigned step = 0; step < module->steps_left; step++)
			vec_push(&pipeline->preparations, (struct preparation){ module, step });
	}
}

static bool try_unwind(struct pipeline *pipeline, struct resolver *resolver)
{
	if (pipeline->unwinding_count == pipeline->read_count)
		return false;

	struct job *job = job_at(pipeline, pipeline->unwinding_count++);

	job->resolved = take_spare(&pipeline->spare_resolved, NEW(struct resolved));
	leave(pipeline);

	struct error *error = resolver_unwind(resolver, job->parcel, job->resolved);

	come_back(pipeline);
	if (error) {
		error_free(job->error);
		job->error = error;
	}
	vec_push(&pipeline->spare_parcels, job->parcel);
	job->parcel = NULL;
	job->stage = pipeline->pass->follow ? STAGE_TO_FOLLOW : STAGE_UNWOUND;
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
	job->batch.samples = job->resolved->samples.items;
	job->batch.count = job->resolved->samples.count;
	pipeline->pass->follow(pipeline->pass->context, &job->batch);
	come_back(pipeline);
	job->stage = STAGE_UNWOUND;
	pipeline->followed_count++;
	return true;
}

static bool try_prepare(struct pipeline *pipeline)
{
	if (pipeline->next_preparation == pipeline->preparations.count)
		return false;

	struct preparation next = pipeline->preparations.items[pipeline->next_preparation++];

	leave(pipeline);
	places_prepare(pipeline->profile->places, next.module->module, next.step);
	come_back(pipeline);
	next.module->steps_left--;
	return true;
}

static bool can_be_named(const struct job *job)
{
	if (job->stage != STAGE_UNWOUND)
		return false;
	vec_for_each(module, &job->resolved->unnamed) {
		if ((*module)->steps_left)
			return false;
	}
	return true;
}

static struct job *next_to_work_on(const struct pipeline *pipeline)
{
	/* Output waits in memory for its turn, so only so much of it is made ahead. */
	u64 ahead = pipeline->pass->sequential ? 1
		    : pipeline->pass->finish   ? 4 * pipeline->workers
					       : pipeline->window;
	u64 end = MIN(pipeline->unwinding_count, pipeline->finished_count + ahead);

	for (u64 number = pipeline->finished_count; number < end; number++) {
		if (can_be_named(job_at(pipeline, number)))
			return job_at(pipeline, number);
	}
	return NULL;
}

static bool try_work(struct pipeline *pipeline, struct resolver *resolver, unsigned worker)
{
	struct job *job = next_to_work_on(pipeline);

	if (!job)
		return false;
	job->stage = STAGE_BUSY;
	if (!job->batch.text.data)
		job->batch.text = take_spare(&pipeline->spare_texts, (struct buffer){ 0 });
	leave(pipeline);
	resolver_name(resolver, job->resolved);
	job->batch.samples = job->resolved->samples.items;
	job->batch.count = job->resolved->samples.count;
	job->batch.worker = worker;
	job->batch.resolver = resolver;

	struct error *error = job->batch.count
				      ? pipeline->pass->work(pipeline->pass->context, &job->batch)
				      : NULL;

	come_back(pipeline);
	if (error) {
		error_free(job->error);
		job->error = error;
	}
	job->stage = STAGE_WORKED;
	return true;
}

static void recycle(struct pipeline *pipeline, struct job *job)
{
	if (job->parcel)
		vec_push(&pipeline->spare_parcels, job->parcel);
	if (job->resolved)
		vec_push(&pipeline->spare_resolved, job->resolved);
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

		struct error *error = pipeline->pass->finish(pipeline->pass->context, &job->batch);

		come_back(pipeline);
		pipeline->error = error;
	}
	if (!pipeline->error) {
		pipeline->error = job->error;
		job->error = NULL;
	}
	pipeline->records_finished = job->records_through;
	pipeline->finished_count++;
	recycle(pipeline, job);
	return true;
}

/* Reading comes in bursts, a round at a time; the others need a stock of parcels to bridge one. */
static bool should_read_ahead(const struct pipeline *pipeline)
{
	return pipeline->workers > 1 &&
	       pipeline->read_count - pipeline->unwinding_count < pipeline->window / 2;
}

static void run_worker(void *context, size_t index, unsigned thread UNUSED)
{
	struct pipeline *pipeline = context;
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
	vec_for_each(parcel, &pipeline->spare_parcels) {
		vec_free(&(*parcel)->moments);
		free(*parcel);
	}
	vec_for_each(resolved, &pipeline->spare_resolved) {
		resolved_free(*resolved);
		free(*resolved);
	}
	vec_for_each(text, &pipeline->spare_texts)
		buffer_free(text);
	vec_free(&pipeline->spare_parcels);
	vec_free(&pipeline->spare_resolved);
	vec_free(&pipeline->spare_texts);
	vec_free(&pipeline->preparations);
	replay_free(&pipeline->replay);
	free(pipeline->jobs);
}

struct error *pipeline_run(struct profile *profile, const struct pass *pass, unsigned needs)
{
	struct pipeline pipeline = {
		.profile = profile,
		.pass = pass,
		.needs = needs,
		.workers = profile->options.jobs,
		.replay = { profile, needs & NEED_RECORDS, profile->origin.arch },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.window = 56 + 4 * profile->options.jobs,
	};

	pipeline.jobs = xcalloc(pipeline.window, sizeof(*pipeline.jobs));
	parallel_for(pipeline.workers, pipeline.workers, run_worker, &pipeline);
	free_pipeline(&pipeline);
	return pipeline.error;
}
