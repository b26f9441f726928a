/* Records that are made up from /proc, for tasks that the kernel has not told of. */

#include "record/containers.h"
#include "record/lifecycle/state.h"
#include "record/synthesis.h"
#include "sys/proc.h"

static void list_processes(const struct recorder *recorder, id_set *pids)
{
	const struct map *seen = &recorder->processor->live_processes;
	CLEANUP(id_set_free) id_set tids = { 0 };
	struct task_status status;

	if (recorder->target->kind == TARGET_CPUS)
		proc_processes(pids);
	target_threads(recorder->target, &tids);
	vec_for_each(tid, &tids)
		if (proc_status(*tid, &status))
			id_set_add(pids, status.pid);
	map_for_each(slot, seen)
		id_set_add(pids, (s32)slot->key);
}

void recorder_find_processes(struct recorder *recorder, id_set *pids)
{
	list_processes(recorder, pids);
	map_free(&recorder->processor->live_processes);
}

void recorder_find_missed_processes(struct recorder *recorder, id_set *pids)
{
	CLEANUP(id_set_free) id_set all = { 0 };

	proc_processes(&all);
	vec_for_each(pid, &all)
		if (ring_reader_missed(recorder->reader, *pid))
			id_set_add(pids, *pid);
}

void recorder_take_snapshot(struct recorder *recorder, void (*find)(struct recorder *, id_set *),
			    u64 time)
{
	CLEANUP(id_set_free) id_set pids = { 0 };
	bool sees_all = true, has_data = open_events_map_data(&recorder->events);

	find(recorder, &pids);
	vec_for_each(pid, &pids)
		sees_all &= synthesize_process(&recorder->snapshot, first_event(recorder), *pid,
					       has_data, time);
	if (!sees_all)
		warnings_add(
			recorder->options->warnings,
			"the mappings of some processes are hidden from this user, so their code "
			"will have no names: run as root or with CAP_SYS_PTRACE");
}

void recorder_describe_running_tasks(struct recorder *recorder)
{
	const unsigned undescribed = recorder->options->undescribed;
	CLEANUP(id_set_free) id_set pids = { 0 };

	if (!(undescribed & EXISTING_MAPPINGS))
		recorder_take_snapshot(recorder, recorder_find_processes, 0);
	else if (!(undescribed & EXISTING_TASKS))
		list_processes(recorder, &pids);
	vec_for_each(pid, &pids)
		synthesize_threads(&recorder->snapshot, first_event(recorder), *pid);
}

void recorder_describe_containers(struct recorder *recorder)
{
	const struct recorder_options *options = recorder->options;
	CLEANUP(encoder_free) struct encoder records = HOST_ENCODER;
	CLEANUP(id_set_free) id_set pids = { 0 };

	if (options->sampling.cgroups && !(options->undescribed & EXISTING_CGROUPS))
		synthesize_cgroups(&records, first_event(recorder), options->warnings);
	if (options->sampling.namespaces && !(options->undescribed & EXISTING_TASKS))
		list_processes(recorder, &pids);
	vec_for_each(pid, &pids)
		synthesize_namespaces(&records, first_event(recorder), *pid);
	writer_add(recorder->writer, encoder_bytes(&records));
}

void recorder_describe_tasks_at_end(struct recorder *recorder)
{
	CLEANUP(encoder_free) struct encoder records = HOST_ENCODER;
	CLEANUP(id_set_free) id_set pids = { 0 };

	list_processes(recorder, &pids);
	vec_for_each(pid, &pids)
		synthesize_process(&records, first_event(recorder), *pid,
				   open_events_map_data(&recorder->events), recorder->end_time);
	for (size_t at = 0; at < records.out.size;) {
		struct record record =
			open_events_record(&recorder->events, (u8 *)records.out.data + at);

		at += record.size;
		record_processor_meet(recorder->processor, &record);
	}
	writer_add(recorder->writer, encoder_bytes(&records));
}
