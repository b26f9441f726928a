#include "profile/parallelism.h"

enum run_state {
	RUN_UNKNOWN,
	RUN_ON_CPU,
	RUN_OFF_CPU
};

static u8 *state_of(struct parallelism *parallelism, s32 tid)
{
	return vec_slot(&parallelism->states, interner_add(&parallelism->tids, &tid, sizeof(tid)));
}

/* The idle threads, which share the tid 0, do no work. */
static void set_state(struct parallelism *parallelism, s32 tid, enum run_state state)
{
	if (tid <= 0)
		return;

	u8 *known = state_of(parallelism, tid);

	parallelism->running -= *known == RUN_ON_CPU;
	parallelism->running += state == RUN_ON_CPU;
	*known = (u8)state;
}

void parallelism_notice(struct parallelism *parallelism, const struct record *record,
			const struct event *event)
{
	struct switch_fields change;
	struct task_fields task;

	if ((record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) &&
	    switch_decode(record, event, &change)) {
		set_state(parallelism, record_trailer(record, event).tid,
			  change.is_out ? RUN_OFF_CPU : RUN_ON_CPU);
	} else if (record->type == RECORD_EXIT && task_decode(record, event, &task)) {
		/* A thread's own events are closed before it leaves the CPU for the last time. */
		set_state(parallelism, task.tid, RUN_OFF_CPU);
	} else if (record->type == RECORD_LOST) {
		/* A switch that was lost would leave its thread counted for good. */
		parallelism_free(parallelism);
	}
}

u16 parallelism_at_sample(struct parallelism *parallelism, s32 tid, u32 cpus)
{
	/* It has been running since before the recording began. */
	if (*state_of(parallelism, tid) == RUN_UNKNOWN)
		set_state(parallelism, tid, RUN_ON_CPU);

	u32 count = parallelism->running + (tid > 0 && *state_of(parallelism, tid) != RUN_ON_CPU);

	return (u16)MIN(MAX(count, 1), MIN(cpus ?: UINT16_MAX, UINT16_MAX));
}

void parallelism_free(struct parallelism *parallelism)
{
	interner_free(&parallelism->tids);
	vec_free(&parallelism->states);
	*parallelism = (struct parallelism){ 0 };
}
