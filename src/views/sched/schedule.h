/* What each thread and CPU was doing, rebuilt from the scheduler's events in order. */
#pragma once

#include "profile/profile.h"
#include "views/sched/events.h"
#include "views/sched/threads.h"

/* The most that Linux can be built for. */
#define MAX_SCHED_CPUS 8192
#define LEAVES_IDLE UINT32_MAX

/* What a pass must ask for. The state needs every event, so filters are the caller's to apply. */
#define SCHEDULE_NEEDS (NEED_RECORDS | NEED_UNFILTERED | NEED_ONLY_FIELDS)

struct sched_cpu {
	struct sched_thread *current; /* NULL if not known */
	struct sched_thread *idle;
	u64 switched_at; /* 0 at first, and after a gap */
	u64 last_event;
};

/* A time in which the kernel dropped a CPU's events. */
struct sched_gap {
	u64 start, end;
	u32 cpu;
};

enum step_kind {
	STEP_NONE,
	STEP_SWITCH,    /* `thread` leaves the CPU to `other`; see their arrivals */
	STEP_ARRIVAL,   /* `other` gets the CPU from a thread that is not recorded */
	STEP_WAKEUP,    /* `thread` wakes `other` */
	STEP_MIGRATION, /* `thread` moves `other` from `from_cpu` to `to_cpu` */
	STEP_GAP,       /* `value` events were lost */
	STEP_IDLE,      /* `to_cpu` enters the idle state `value`, or LEAVES_IDLE */
	STEP_FREQUENCY, /* `to_cpu` now runs at `value` kHz */
};

struct sched_step {
	struct sched_thread *thread, *other;
	u32 from_cpu, to_cpu;
	u64 value;
	bool in_interrupt; /* so `thread` only happened to be running */
};

struct schedule {
	struct profile *profile;
	struct sched_event *events;
	struct sched_threads threads;
	VEC(struct sched_cpu) cpus;
	VEC(struct sched_gap) gaps;
	u64 first_time, last_time; /* of the events so far */
	u64 unseen_arrivals, stray_events;
	bool is_partial;       /* the recording follows only some threads */
	bool may_be_partial;   /* a thread came back to a CPU, and no switch told */
	bool has_foreign_tids; /* records and tracepoints count in different pid namespaces */

	/* Told of each time that a thread spent in its `state`, once it is over. May be NULL. */
	void (*on_state)(void *context, struct sched_thread *thread, u64 start, u64 end);
	void *context;
};

/* Fails unless the recording has sched_switch, or `power_will_do` and it has power events. */
struct error *schedule_init(struct schedule *schedule, struct profile *profile, bool power_will_do);
/* Takes the next sample or record. */
enum step_kind schedule_step(struct schedule *schedule, const struct sample *sample,
			     struct sched_step *step);
/* Ends every state at the last event, and warns of what the recording left open. */
void schedule_finish(struct schedule *schedule);
void schedule_free(struct schedule *schedule);

static inline bool sched_thread_is_recorded(const struct sched_thread *thread)
{
	return thread->was_sampled || thread->has_switch_records;
}

/* After the pass: false for a thread seen only in others' events, whose times are wrong. */
static inline bool schedule_followed(const struct schedule *schedule,
				     const struct sched_thread *thread)
{
	return !schedule->is_partial || sched_thread_is_recorded(thread);
}

/* Whether the recording would tell if a running thread had left its CPU. */
static inline bool schedule_sees_leaving(const struct schedule *schedule,
					 const struct sched_thread *thread)
{
	return !schedule->may_be_partial ||
	       (sched_thread_is_recorded(thread) && !thread->has_exited);
}
