/* What the pipeline's first two stages do with summed samples, which need no replay or unwinding.
 */
#include "profile/resolver.h"
#include "profile/summed.h"

void replay_summed(struct replay *replay, struct record_batch *record_batch)
{
	const struct summed_samples *summed = replay->profile->summed;

	record_batch->record_count = MIN(summed->rows.count - replay->next_row, BATCH_RECORDS);
	record_batch->bytes = 0;
	array_for_each(record, record_batch->records, record_batch->record_count) {
		const struct summed_row *row = &summed->rows.items[replay->next_row++];

		*record = (struct record){ .bytes = (const u8 *)row,
					   .event = (u16)row->event,
					   .type = RECORD_SAMPLE };
	}
}

static void want_name(struct resolved *resolved, const struct location *location)
{
	if (!once_is_done(&location->named))
		resolved_add_unnamed(resolved, location);
}

static void add_frames(const struct resolver *resolver, const struct summed_stack *stack,
		       struct sample *sample, struct resolved *resolved)
{
	sample->frame_count = MIN(stack->frame_count, resolver->max_stack);
	sample->stack_end = stack->end;
	sample->has_short_copy = false;
	sample->chained_count = stack->chained_count;
	sample->has_restored_caller = stack->has_restored_caller;
	if (sample->frame_count < stack->frame_count) {
		sample->stack_end = stack->end ? STACK_DEPTH_LIMIT : STACK_NOT_UNWOUND;
		sample->chained_count = 0;
	}
	array_for_each(frame, stack->frames, sample->frame_count) {
		vec_push(&resolved->frames, *frame);
		want_name(resolved, frame->location);
	}
}

void resolve_summed(const struct resolver *resolver, const struct record_batch *record_batch,
		    struct resolved *resolved)
{
	const struct profile *profile = resolver->profile;

	array_for_each(record, record_batch->records, record_batch->record_count) {
		const struct summed_row *row = (const void *)record->bytes;
		const struct summed_stack *stack = row->stack;
		struct sample sample = {
			*record,
			profile->recording->events.items[row->event],
			.period = row->period,
			.pid = -1,
			.tid = -1,
			.cpu = NO_CPU,
			.mode = stack->mode,
			.hidden = resolver->filters &&
				  !filter_shows_thread(profile->filter, -1, -1, stack->comm),
			.comm_is_known = true,
			.comm = stack->comm,
			.task = &profile->summed->task,
			.ip = stack->ip,
			.user_space = &profile->summed->spaces[stack->has_program],
			.kernel_space = &profile->summed->spaces[false],
		};

		if (sample.hidden && !(resolver->needs & NEED_HIDDEN)) {
			filter_tally(profile->filter, sample.event, FILTER_COMM, sample.period);
			continue;
		}
		want_name(resolved, sample.ip.location);
		if (resolver->needs & NEED_STACKS)
			add_frames(resolver, stack, &sample, resolved);
		vec_push(&resolved->samples, sample);
	}
	resolved_point_at_frames(resolved);
}
