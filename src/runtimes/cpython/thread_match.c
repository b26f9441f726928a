#include "runtimes/cpython/thread_match.h"

#include "runtimes/process_memory.h"
#include "sys/proc.h"

#define MOST_LINKS 4096

/* A pthread_t points at a structure with the tid in it: glibc's on x86-64 and arm64, then musl's.
 */
static const u32 tid_places[] = { 0x2d0, 0xd0, 0x30, 0x20 };

struct matching {
	const struct runtime_process *process;
	const struct python_layout *layout;
	struct walked_process *walked;
	VEC(u32) tids; /* in the process's own namespace */
};

static u64 word_of(const struct matching *matching, u64 object, enum python_field field)
{
	return process_number(matching->process, object + matching->layout->at[field], sizeof(u64));
}

static void read_tids(struct matching *matching)
{
	CLEANUP(id_set_free) id_set tids = { 0 };
	struct task_status status;

	proc_threads(matching->process->pid, &tids);
	vec_for_each(tid, &tids) {
		if (!proc_status(*tid, &status))
			continue;
		vec_push(&matching->tids, (u32)status.inner_tid);
		if (*tid == matching->process->pid)
			matching->walked->first_tid = (u32)status.inner_tid;
	}
}

static bool is_own_tid(const struct matching *matching, u64 tid)
{
	vec_for_each(own, &matching->tids)
		if (*own == tid)
			return true;
	return false;
}

/*
 * 3.10 knows a thread only by its pthread_t. Later versions have the tid, but a fork from C leaves
 * the parent's there, while the kernel corrects the descriptor.
 */
static bool match_thread(const struct matching *matching, u64 thread)
{
	struct walked_process *walked = matching->walked;
	const bool has_tid = matching->layout->minor > 10;
	const u64 stored_tid = has_tid ? word_of(matching, thread, THREAD_TID) : 0;
	const u64 descriptor = word_of(matching, thread, THREAD_DESCRIPTOR);

	if (is_own_tid(matching, stored_tid))
		return true;
	array_for_each(place, tid_places, ARRAY_SIZE(tid_places)) {
		u64 tid = process_number(matching->process, descriptor + *place, sizeof(u32));

		if (!is_own_tid(matching, tid) || (has_tid && tid != walked->first_tid))
			continue;
		walked->tid_in_descriptor = *place;
		walked->inherited_tid = (u32)stored_tid;
		return true;
	}
	return false;
}

enum thread_match match_threads(const struct runtime_process *process,
				const struct python_layout *layout, struct walked_process *walked)
{
	struct matching matching = { process, layout, walked };
	u64 interpreter = process_number(process, walked->interpreters, sizeof(u64)), thread = 0;
	enum thread_match result = THREADS_ABSENT;

	if (interpreter)
		read_tids(&matching);
	/* A child also has the states of its parent's other threads, so each is tried. */
	for (unsigned i = 0; i < MOST_LINKS && (thread || interpreter); i++) {
		if (!thread) {
			thread = word_of(&matching, interpreter, INTERPRETER_THREADS);
			interpreter = word_of(&matching, interpreter, INTERPRETER_NEXT);
			continue;
		}
		if (match_thread(&matching, thread))
			result = THREADS_MATCHED;
		else if (result == THREADS_ABSENT)
			result = THREADS_UNMATCHED;
		thread = word_of(&matching, thread, THREAD_NEXT);
	}
	vec_free(&matching.tids);
	return result;
}
