#include "views/doctor/quality_warning.h"

#include "views/doctor/stack_verdict.h"

#define TOLERATED_PERCENT 5

struct quality_warning {
	const struct pass *pass;
	struct stack_judge *judges; /* by worker */
	_Atomic u64 samples, unnamed, cut, either;
};

static struct error *check_and_work(void *context, struct batch *batch)
{
	struct quality_warning *quality_warning = context;
	u64 samples = 0, unnamed = 0, cut = 0, either = 0;

	array_for_each(sample, batch->samples, batch->count) {
		const struct location *last;

		/* A guest has warnings of its own, and doctor does not look into it. */
		if (sample->hidden || sample->record.type != RECORD_SAMPLE ||
		    sample->mode == CPU_MODE_GUEST_KERNEL || sample->mode == CPU_MODE_GUEST_USER)
			continue;

		bool is_unnamed = !sample->ip.location->symbol;
		enum stack_verdict verdict =
			stack_judge(&quality_warning->judges[batch->worker], sample, &last);
		bool is_cut =
			verdict_is_cut(verdict) ||
			(verdict == VERDICT_NO_STACK && quality_warning->pass->needs & NEED_STACKS);

		/* That is the depth which was asked for. */
		is_cut &= !quality_warning->pass->max_stack ||
			  sample->frame_count < quality_warning->pass->max_stack;
		samples += sample_count(sample);
		unnamed += is_unnamed * sample_count(sample);
		cut += is_cut * sample_count(sample);
		either += (is_unnamed || is_cut) * sample_count(sample);
	}
	quality_warning->samples += samples;
	quality_warning->unnamed += unnamed;
	quality_warning->cut += cut;
	quality_warning->either += either;
	return quality_warning->pass->work(quality_warning->pass->context, batch);
}

static void warn_if_poor(const struct profile *profile,
			 const struct quality_warning *quality_warning)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	double percent = 100.0 / (double)quality_warning->samples;

	if (quality_warning->unnamed)
		buffer_printf(&text, "%.1f%% of the samples have no name",
			      (double)quality_warning->unnamed * percent);
	if (quality_warning->cut)
		buffer_printf(&text, "%s%.1f%% %shave a cut stack", text.size ? " and " : "",
			      (double)quality_warning->cut * percent,
			      text.size ? "" : "of the samples ");
	warnings_add(profile->warnings, "%s; 'afar doctor' with the same input and paths says why",
		     buffer_text(&text));
}

struct error *profile_run_with_quality_warning(struct profile *profile, const struct pass *pass)
{
	if (!(pass->needs & NEED_SYMBOLS))
		return profile_run(profile, pass);

	AUTO_FREE struct stack_judge *judges = xcalloc(profile->options.jobs, sizeof(*judges));
	struct quality_warning quality_warning = { pass, judges };
	struct pass wrapped = *pass;

	for (unsigned i = 0; i < profile->options.jobs; i++)
		judges[i] = (struct stack_judge){ profile, pass->max_stack ?: DEFAULT_MAX_STACK };
	wrapped.work = check_and_work;
	wrapped.context = &quality_warning;

	struct error *error = profile_run(profile, &wrapped);

	for (unsigned i = 0; i < profile->options.jobs; i++)
		stack_judge_free(&judges[i]);
	if (!error && quality_warning.either * 100 > quality_warning.samples * TOLERATED_PERCENT)
		warn_if_poor(profile, &quality_warning);
	return error;
}
