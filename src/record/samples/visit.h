/* What the parts of the record processor share. */
#pragma once

#include "base/built_with.h"
#include "record/record_processor.h"
#include "runtimes/runtimes.h"
#include "sys/clock.h"

/* A sample that is being looked at. */
struct visit {
	struct record_processor *processor;
	const struct event *event;
	struct sample_fields fields;
	const struct address_space *space;
	struct attached_sources sources;
};

/* A macro, so that the calls behind it are dropped without optimisation too. */
#define has_runtimes(processor) (BUILT_WITH(runtimes) && (processor)->runtimes)

static inline void write_scratch(struct record_processor *processor)
{
	writer_add(processor->writer, encoder_bytes(&processor->scratch));
	processor->scratch.out.size = 0;
}

/* A record's time on another clock; 0 if unknown. It can only err towards the present. */
static inline u64 time_on_clock(const struct record_processor *processor, const struct event *event,
				u64 time, clockid_t clock)
{
	if (!time || !(event->attr.flags & ATTR_USE_CLOCKID))
		return 0;

	u64 age = clock_now(event->attr.clockid) - (u64)processor->clock_offset - time;

	return clock_now(clock) - age;
}

static inline const struct address_space *space_of(struct record_processor *processor,
						   const struct sample_fields *fields)
{
	return tasks_user_space(processor->tasks,
				tasks_find(processor->tasks, fields->pid, fields->tid),
				fields->misc & MISC_CPU_MODE);
}

/* In hits.c. */

void visit_hit_user(struct visit *visit, u64 address);
void visit_hit_recorded_addresses(struct visit *visit);
/* The files that the rest of the stack lies in are among those that the copy points into. */
void visit_hit_words_of_copy(struct visit *visit);

/* In unwinding.c. */

void visit_cut_off_secrets(struct visit *visit, struct record *record);
/* A plain copy is unwound too, to learn which files its reader will need. */
void visit_hit_plain_copy(struct visit *visit);
/* False if some of the copy had to stay. */
bool visit_replace_copy_by_frames(struct visit *visit, struct record *record);
