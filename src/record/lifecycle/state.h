/* What the parts of the recorder share. All others use recorder.h. */
#pragma once

#include "events/cpu_watch.h"
#include "perfdata/queue.h"
#include "record/memory/table_watch.h"
#include "record/recorder.h"
#include "record/thrift/direct_output.h"
#include "record/thrift/fast_lane.h"

struct recorder {
	struct event_list *event_list;
	const struct target *target;
	const struct recorder_options *options;
	struct thread_race race;
	struct open_events events;
	VEC(struct event *) described; /* all but those that the watcher hides */
	struct clock_watch *clock;     /* NULL if the kernel cannot be told which clock to use */
	struct ring_reader *reader;
	struct cpu_watch *cpu_watch; /* NULL unless whole CPUs are sampled */
	fd_list anchors;
	atomic_bool is_enabled;
	struct table_watch table_watch;
	struct fast_lane lane;
	struct pace pace;
	struct record_processor *processor;
	struct kcore *kcore;       /* or NULL */
	struct runtimes *runtimes; /* or NULL */
	struct encoder tracepoints;
	struct recorder_status status;

	/* The records of the last two rounds, which the queue points into. */
	struct buffer rounds[2];
	struct queue queue;
	u64 newest_time, written_time, last_pressure_time;
	u64 end_time; /* of the last recording, and so the start of the next */

	u64 last_flush; /* by monotonic_now() */
	struct direct_output output;
	struct writer *writer;
	bool is_stream, has_begun, last_round_had_records;
	struct encoder snapshot; /* of running tasks, for the next recording or round */
	VEC(u64) lost_before;    /* by event: in earlier recordings */
};

static inline const struct event *first_event(const struct recorder *recorder)
{
	return recorder->events.all.items[0];
}

/* A wait is carried into the next file with its sample, which must then follow its switch. */
static inline bool samples_may_overtake(const struct recorder_options *options)
{
	return !options->hurries && !options->stays_here && !options->watcher &&
	       !((options->switches || options->keeps_history) && options->sampling.off_cpu);
}

/* In rounds.c. */

void recorder_write_loss(struct recorder *recorder, const struct event *event,
			 enum record_type type, u64 count);

/* In snapshots.c. */

/* Following their snapshot makes those that still run known again. */
void recorder_find_processes(struct recorder *recorder, id_set *pids);
void recorder_find_missed_processes(struct recorder *recorder, id_set *pids);
/* `time` is 0 for the start of a recording. */
void recorder_take_snapshot(struct recorder *recorder, void (*find)(struct recorder *, id_set *),
			    u64 time);
void recorder_describe_running_tasks(struct recorder *recorder);
/* For each file. Events go on before this, so that no new cgroup falls between the two. */
void recorder_describe_containers(struct recorder *recorder);
/* /proc is ahead of the records that still wait, so the processor does not follow these. */
void recorder_describe_tasks_at_end(struct recorder *recorder);

/* In files.c. */

/* Events go on before /proc is read, so that no mapping falls between the two. */
void recorder_start_measuring(struct recorder *recorder);
struct error *recorder_replace_writer(struct recorder *recorder,
				      const struct destination *destination,
				      unsigned compression_level);
void recorder_begin_records(struct recorder *recorder, enum name_route route);
struct error *recorder_start_file(struct recorder *recorder, const struct destination *destination,
				  struct bytes marks);
struct error *recorder_finish_file(struct recorder *recorder, struct bytes marks);
