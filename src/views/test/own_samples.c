/* The checks that look for known traces in afar's recording of itself. */
#include "base/sort.h"
#include "views/test/checks.h"

#define FEWEST_SAMPLES 5
/* Sampling with cycles skids, so a few samples belong just outside their span of time. */
#define WANTED_PERCENT 90

struct traces {
	const struct own_run *run;
	bool has_mapping, has_name;
	u64 samples, misnamed, unmapped;
};

static void take_record(struct traces *traces, const struct sample *sample)
{
	const struct own_run *run = traces->run;
	u8 type = sample->record.type;
	struct mmap_fields mmap;
	struct comm_fields comm;

	if ((type == RECORD_MMAP || type == RECORD_MMAP2) &&
	    mmap_decode(&sample->record, sample->event, &mmap))
		traces->has_mapping |= mmap.tid == run->tid && mmap.start == run->mapping_start &&
				       mmap.size == run->mapping_size && mmap.executable &&
				       !strcmp(mmap.path, run->program);
	if (type == RECORD_COMM && comm_decode(&sample->record, sample->event, &comm))
		traces->has_name |= comm.tid == run->tid && !strcmp(comm.name, OWN_RUN_NAME);
	if (type == RECORD_SAMPLE && sample->tid == run->tid) {
		traces->samples++;
		traces->misnamed += traces->has_name && strcmp(sample->comm, OWN_RUN_NAME);
		traces->unmapped += sample->mode == CPU_MODE_USER && !sample->ip.location->dso;
	}
}

static struct error *take_records(void *traces, struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++)
		take_record(traces, &batch->samples[i]);
	return NULL;
}

void check_records(const struct check_subject *subject, struct verdict *verdict)
{
	struct traces traces = { subject->run };
	struct pass pass = { NEED_RECORDS, .work = take_records, .sequential = true,
			     .context = &traces };

	if (verdict_from_error(verdict, OUTCOME_FAILED, profile_run(subject->profile, &pass)))
		return;
	if (!traces.has_mapping)
		verdict_set(verdict, OUTCOME_FAILED, "no record tells of the mapping at %#" PRIx64,
			    subject->run->mapping_start);
	else if (!traces.has_name)
		verdict_set(verdict, OUTCOME_FAILED, "no record tells of the thread's new name");
	else if (!traces.samples)
		verdict_set(verdict, OUTCOME_FAILED, "%s gave no samples",
			    subject->profile->recording->events.items[0]->name);
	else if (traces.misnamed || 100 * traces.unmapped > (100 - WANTED_PERCENT) * traces.samples)
		verdict_set(verdict, OUTCOME_FAILED,
			    "of %" PRIu64 " samples, %" PRIu64 " have an old name and %" PRIu64
			    " lie in no mapping",
			    traces.samples, traces.misnamed, traces.unmapped);
	else
		verdict_set(verdict, OUTCOME_PASSED, "%" PRIu64 " samples of %s", traces.samples,
			    subject->profile->recording->events.items[0]->name);
}

struct stacks {
	const struct own_run *run;
	u64 samples, whole;
	u64 by_end[STACK_END_COUNT]; /* of those that are not whole */
};

static bool is_nested(const struct own_run *run, const struct sample *sample)
{
	size_t begun = vec_count_keys_up_to(&run->nested_spans, sample->time);

	return sample->tid == run->tid && begun &&
	       sample->time < run->nested_spans.items[begun - 1].end;
}

/* An unwound address lies just before the return address, which may also have the Thumb bit. */
static bool holds_the_calls(const struct own_run *run, const struct sample *sample)
{
	u32 matched = 0;

	for (u32 i = 0; i < sample->frame_count && matched < OWN_RUN_DEPTH; i++)
		matched = run->returns[matched] - sample->frames[i].address <= 2 ? matched + 1 : 0;
	return matched == OWN_RUN_DEPTH;
}

static struct error *take_stacks(void *context, struct batch *batch)
{
	struct stacks *stacks = context;

	for (const struct sample *sample = batch->samples; sample < batch->samples + batch->count;
	     sample++) {
		if (!is_nested(stacks->run, sample))
			continue;
		stacks->samples++;
		if (holds_the_calls(stacks->run, sample))
			stacks->whole++;
		else
			stacks->by_end[sample->stack_end]++;
	}
	return NULL;
}

void check_unwinding(const struct check_subject *subject, struct verdict *verdict)
{
	struct stacks stacks = { subject->run };
	struct pass pass = { NEED_STACKS, .work = take_stacks, .sequential = true,
			     .context = &stacks };
	const struct arch *arch = subject->profile->origin.arch;

	if (!arch || !arch->abi) {
		verdict_set(verdict, OUTCOME_SKIPPED, "afar cannot unwind on this processor");
		return;
	}
	if (verdict_from_error(verdict, OUTCOME_FAILED, profile_run(subject->profile, &pass)))
		return;
	for (enum stack_end end = 0; end < STACK_END_COUNT; end++)
		if (stacks.by_end[end])
			warnings_add(&verdict->details, "%" PRIu64 " stacks lack the calls: %s",
				     stacks.by_end[end], stack_end_name(end));
	if (stacks.samples < FEWEST_SAMPLES)
		verdict_set(verdict, OUTCOME_SKIPPED,
			    "only %" PRIu64 " samples fell in the known calls", stacks.samples);
	else
		verdict_set(verdict,
			    100 * stacks.whole >= WANTED_PERCENT * stacks.samples ? OUTCOME_PASSED
										  : OUTCOME_FAILED,
			    "%" PRIu64 " of %" PRIu64 " stacks hold the known calls", stacks.whole,
			    stacks.samples);
}
