#include "views/export/tracks.h"

track_list tracks_of(const struct stack_set *set)
{
	AUTO_FREE u32 *track_of_stack = xcalloc(set->stacks.count, sizeof(u32));
	track_list tracks = { 0 };

	for (u32 i = 0; i < set->stacks.count; i++) {
		const struct weighted_stack *stack = &set->stacks.items[i];

		if (!i || stack->event != stack[-1].event || stack->thread != stack[-1].thread)
			vec_push(&tracks,
				 (struct track){ .event = stack->event,
						 .thread = &set->threads.items[stack->thread],
						 .first_stack = i });
		weight_add(&vec_last(&tracks).total, stack->weight);
		vec_last(&tracks).end_stack = i + 1;
		track_of_stack[i] = (u32)tracks.count - 1;
	}
	vec_for_each(sample, &set->samples)
		vec_push(&tracks.items[track_of_stack[sample->stack]].samples, *sample);
	return tracks;
}

void tracks_free(track_list *tracks)
{
	vec_for_each(track, tracks)
		vec_free(&track->samples);
	vec_free(tracks);
}
