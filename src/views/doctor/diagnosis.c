/* Counting for a diagnosis. What the counts mean is in diagnosis_causes.c and cut_remedies.c. */
#include "views/doctor/diagnosis.h"

#include "base/built_with.h"
#include "profile/off_cpu.h"

#define UNMAPPED_NAME "[unknown]"

struct dso_totals {
	const struct dso *dso;
	struct file_counts counts;
	u64 last_seen, last_unnamed, last_harmed; /* so that recursion counts a sample once */
};

struct diagnosis_worker {
	struct stack_judge judge;
	u64 samples;
	u64 weight; /* how many the latest of them stands for */
	u64 callers[SOURCE_COUNT];
	u64 space_version; /* of the last address space that was searched for a runtime */
	const struct runtime_advice *runtime;
	VEC(struct dso_totals) dsos; /* by id, after one for what is unmapped */
};

static struct dso_totals *totals_of(struct diagnosis_worker *worker, const struct dso *dso)
{
	struct dso_totals *totals = vec_slot(&worker->dsos, dso ? dso->id + 1 : 0);

	totals->dso = dso;
	return totals;
}

static void count_once(const struct diagnosis_worker *worker, u64 *last, u64 *count)
{
	*count += *last != worker->samples ? worker->weight : 0;
	*last = worker->samples;
}

static const struct runtime_advice *runtime_of(struct diagnosis_worker *worker,
					       const struct sample *sample)
{
	if (worker->space_version != sample->user_space->version)
		worker->runtime = runtime_in(sample->user_space);
	worker->space_version = sample->user_space->version;
	return worker->runtime;
}

static void count_frame(struct diagnosis_worker *worker, const struct sample *sample,
			const struct location *location)
{
	struct dso_totals *totals = totals_of(worker, location->dso);

	if (!totals->counts.total && location->dso && location->dso->kind == DSO_JIT &&
	    !location->dso->is_runtime)
		totals->counts.runtime = runtime_of(worker, sample);
	count_once(worker, &totals->last_seen, &totals->counts.total);
	totals->counts.has_names |= !!location->symbol;
	if (location->symbol)
		return;
	count_once(worker, &totals->last_unnamed, &totals->counts.any_unnamed);
	count_once(worker, &totals->last_harmed, &totals->counts.harmed);
}

static bool initialises_dso(const struct sample *sample)
{
	for (u32 i = 0; i < sample->frame_count; i++) {
		const struct symbol *symbol = sample->frames[i].location->symbol;

		if (symbol && !strcmp(symbol->name, "do_init_module"))
			return true;
	}
	return false;
}

static bool is_files_fault(enum stack_verdict verdict)
{
	return verdict == VERDICT_UNCHECKED ||
	       (verdict_is_cut(verdict) && verdict != VERDICT_COPY_TOO_SMALL &&
		verdict != VERDICT_COPY_ENDS_EARLY && verdict != VERDICT_DEPTH_LIMIT);
}

static bool was_recorded_with(const struct recording *recording, const char *flag)
{
	vec_for_each(word, &recording->command_line)
		if (strstr(*word, flag))
			return true;
	return false;
}

/* Generated code has no rules that could show whether the stack passed over a frame. */
static const struct location *find_doubtful_frame(struct diagnosis_worker *worker,
						  const struct sample *sample)
{
	for (u32 i = 0; i < sample->frame_count; i++) {
		const struct location *location = sample->frames[i].location;

		if (!location->dso || location->dso->kind != DSO_JIT || location->dso->is_runtime)
			continue;

		const struct runtime_advice *runtime =
			totals_of(worker, location->dso)->counts.runtime;
		bool may_skip =
			runtime && runtime->pointer_flag &&
			!was_recorded_with(worker->judge.profile->recording, runtime->pointer_flag);

		return may_skip ? location : NULL;
	}
	return NULL;
}

static void count_verdict(struct diagnosis_worker *worker, const struct sample *sample)
{
	const struct location *blamed;
	enum stack_verdict verdict = stack_judge(&worker->judge, sample, &blamed);
	const struct location *doubtful =
		verdict == VERDICT_COMPLETE ? find_doubtful_frame(worker, sample) : NULL;

	if (doubtful) {
		verdict = VERDICT_UNCHECKED;
		blamed = doubtful;
	}

	struct dso_totals *totals = totals_of(worker, blamed->dso);

	totals->counts.ended[verdict] += worker->weight;
	if (!is_files_fault(verdict))
		return;
	count_once(worker, &totals->last_harmed, &totals->counts.harmed);
	totals->counts.runtime = runtime_likelier(totals->counts.runtime, runtime_at(blamed));
}

static void count_sample(struct diagnosis_worker *worker, const struct sample *sample)
{
	struct file_counts *counts = &totals_of(worker, sample->ip.location->dso)->counts;

	worker->samples++;
	worker->weight = sample_count(sample);
	counts->self += worker->weight;
	counts->unnamed += !sample->ip.location->symbol * worker->weight;
	if (!sample->ip.location->symbol && sample->mode == CPU_MODE_KERNEL) {
		counts->unnamed_in_kernel += worker->weight;
		counts->unnamed_in_init += initialises_dso(sample) * worker->weight;
	}
	count_frame(worker, sample, sample->ip.location);
	/* An unmapped caller is a stray word of a broken chain, which the verdict covers. */
	for (u32 i = 0; i < sample->frame_count; i++)
		if (sample->frames[i].location->dso)
			count_frame(worker, sample, sample->frames[i].location);
	count_verdict(worker, sample);
	stack_count_sources(&worker->judge, sample, worker->callers);
}

void diagnosis_add(struct diagnosis *diagnosis, const struct batch *batch)
{
	const struct off_cpu_plan *off_cpu = diagnosis->profile->off_cpu;

	/* The samples of offcpu-time only repeat stacks that were recorded. */
	for (size_t i = 0; i < batch->count; i++)
		if (!batch->samples[i].event->is_derived || (off_cpu && off_cpu->is_wall))
			count_sample(&diagnosis->workers[batch->worker], &batch->samples[i]);
}

static void add_counts(struct file_counts *sum, const struct file_counts *more)
{
	sum->self += more->self;
	sum->unnamed += more->unnamed;
	sum->total += more->total;
	sum->any_unnamed += more->any_unnamed;
	sum->harmed += more->harmed;
	sum->unnamed_in_kernel += more->unnamed_in_kernel;
	sum->unnamed_in_init += more->unnamed_in_init;
	sum->runtime = runtime_likelier(sum->runtime, more->runtime);
	sum->has_names |= more->has_names;
	for (size_t i = 0; i < VERDICT_COUNT; i++)
		sum->ended[i] += more->ended[i];
}

static int compare_files(const void *left_item, const void *right_item)
{
	const struct file_finding *left = left_item, *right = right_item;

	return COMPARE(right->counts.harmed, left->counts.harmed)
		       ?: COMPARE(!!right->problem, !!left->problem)
		       ?: COMPARE(right->counts.self, left->counts.self)
		       ?: COMPARE(right->counts.total, left->counts.total)
		       ?: strcmp(left->path, right->path)
		       ?: memcmp(left->build_id.bytes, right->build_id.bytes, BUILD_ID_MAX_SIZE)
 ?: (left->dso && right->dso ? dso_compare(left->dso, right->dso) : 0);
}

static void list_files(struct profile *profile, struct diagnosis_worker *workers,
		       struct diagnosis *diagnosis)
{
	for (unsigned i = 1; i < profile->options.jobs; i++)
		vec_for_each(totals, &workers[i].dsos)
			if (totals->counts.total)
				add_counts(&totals_of(workers, totals->dso)->counts,
					   &totals->counts);
	vec_for_each(totals, &workers->dsos) {
		const struct dso *dso = totals->dso;
		struct file_finding file = { dso, dso ? dso->path : UNMAPPED_NAME,
					     dso ? dso->short_name : UNMAPPED_NAME,
					     .counts = totals->counts };

		if (!totals->counts.total)
			continue;
		diagnose_file(profile, &file, &diagnosis->arena);
		vec_push(&diagnosis->files, file);
		diagnosis->samples += file.counts.self;
		diagnosis->named += file.counts.self - file.counts.unnamed;
	}
	vec_sort(&diagnosis->files, compare_files);
}

static int compare_cuts(const void *left_item, const void *right_item)
{
	const struct cut_finding *left = left_item, *right = right_item;

	return COMPARE(left->verdict, right->verdict)
		       ?: COMPARE(right->samples, left->samples) ?: COMPARE(left->file, right->file);
}

static void list_cuts(struct diagnosis *diagnosis)
{
	vec_for_each(file, &diagnosis->files) {
		for (enum stack_verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
			struct cut_finding cut = { verdict, file, file->counts.ended[verdict] };

			diagnosis->verdicts[verdict] += cut.samples;
			if (!cut.samples || verdict == VERDICT_COMPLETE)
				continue;
			cut.remedy = remedy_for_cut(diagnosis, &cut, &diagnosis->arena);
			vec_push(&diagnosis->cuts, cut);
		}
	}
	vec_sort(&diagnosis->cuts, compare_cuts);
	if (diagnosis->verdicts[VERDICT_NO_CALL_GRAPH] == diagnosis->samples)
		diagnosis->cuts.count = 0;
	else
		diagnosis->stacks = diagnosis->samples;
}

static void count_losses(struct diagnosis *diagnosis)
{
	const struct record_counts *counts = &diagnosis->profile->recording->counts;

	diagnosis->lost = MAX(counts->lost_records, counts->lost_samples);
	diagnosis->throttles = counts->by_type[RECORD_THROTTLE];
	if (diagnosis->lost)
		diagnosis->lost_remedy = remedy_for_losses(counts);
	if (diagnosis->throttles)
		diagnosis->throttle_remedy =
			"record with a lower -F, or raise kernel.perf_event_max_sample_rate";
}

static bool is_said_already(const struct diagnosis *diagnosis, const char *warning)
{
	vec_for_each(file, &diagnosis->files)
		vec_for_each(attempt, &file->attempts)
			if (attempt->remedy && strstr(warning, attempt->refusal))
				return true;
	return strstr(warning, LOST_RECORDS_WARNING);
}

static void take_warnings(struct diagnosis *diagnosis)
{
	AUTO_FREE string_list warnings = warnings_take(diagnosis->profile->warnings);

	vec_for_each(warning, &warnings)
		if (!is_said_already(diagnosis, *warning))
			vec_push(&diagnosis->warnings,
				 path_as_shown(diagnosis->profile, *warning, &diagnosis->arena));
}

static void list_refused_runtimes(struct diagnosis *diagnosis)
{
	const struct attachments *attachments = diagnosis->profile->origin.attachments;
	struct interner causes = { 0 };
	struct attachment_walk walk = { 0 };

	for (const struct attachment *part; (part = attachments_next(attachments, &walk));) {
		struct cursor remedy = cursor_over(part->content, false);

		if (part->kind == ATTACHMENT_RUNTIME_REFUSAL &&
		    interner_add_new(&causes, part->name))
			vec_push(&diagnosis->runtimes,
				 (struct runtime_finding){ part->name, cursor_string(&remedy) });
	}
	interner_free(&causes);
}

void diagnosis_begin(struct diagnosis *diagnosis, const struct profile *profile, u32 max_stack)
{
	*diagnosis = (struct diagnosis){ profile, .max_stack = max_stack ?: DEFAULT_MAX_STACK };
	diagnosis->worker_count = profile->options.jobs;
	diagnosis->workers = xcalloc(diagnosis->worker_count, sizeof(*diagnosis->workers));
	for (unsigned i = 0; i < diagnosis->worker_count; i++)
		diagnosis->workers[i].judge =
			(struct stack_judge){ profile, diagnosis->max_stack, .reads_rules = true };
}

void diagnosis_finish(struct diagnosis *diagnosis, struct profile *profile)
{
	list_files(profile, diagnosis->workers, diagnosis);
	list_cuts(diagnosis);
	for (unsigned i = 0; i < diagnosis->worker_count; i++)
		for (enum frame_source source = 0; source < SOURCE_COUNT; source++)
			diagnosis->callers[source] += diagnosis->workers[i].callers[source];
	count_losses(diagnosis);
	if (BUILT_WITH(runtimes))
		list_refused_runtimes(diagnosis);
	take_warnings(diagnosis);
}

static struct error *count_batch(void *diagnosis, struct batch *batch)
{
	diagnosis_add(diagnosis, batch);
	return NULL;
}

struct error *diagnose(struct profile *profile, u32 max_stack, struct diagnosis *diagnosis)
{
	struct pass pass = { .needs = NEED_STACKS | NEED_SYMBOLS,
			     .max_stack = max_stack,
			     .work = count_batch,
			     .context = diagnosis };

	diagnosis_begin(diagnosis, profile, max_stack);
	TRY(profile_run(profile, &pass));
	diagnosis_finish(diagnosis, profile);
	return NULL;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	for (unsigned i = 0; i < diagnosis->worker_count; i++) {
		stack_judge_free(&diagnosis->workers[i].judge);
		vec_free(&diagnosis->workers[i].dsos);
	}
	free(diagnosis->workers);
	vec_for_each(file, &diagnosis->files)
		vec_free(&file->attempts);
	vec_free(&diagnosis->files);
	vec_free(&diagnosis->cuts);
	vec_free(&diagnosis->runtimes);
	vec_free(&diagnosis->warnings);
	arena_free(&diagnosis->arena);
}
