#include "runtimes/cpython/cpython.h"

#include <errno.h>

#include "runtimes/cpython/splice.h"
#include "runtimes/cpython/thread_match.h"
#include "runtimes/cpython/walker.h"
#include "runtimes/process_memory.h"

#define VERSION_FIX \
	"use a release of CPython 3.10 to 3.14 with the GIL, or run python with -X perf_jit"
/* A search can meet a thread that is just ending, or a child that has not run yet. */
#define MOST_FAILED_SEARCHES 4

struct python {
	struct walker *walker;
	struct map builds; /* by file */
	const char *unsuited_event;
};

struct python_process {
	const struct python_build *build;
	struct frame_names names;
	struct process_cache cache; /* of those */
	u64 walked_since;           /* by the samples' clock; 0 unless it is attached */
	unsigned failed_searches;
};

static void watch_counters(struct runtime *runtime, const struct event_list *event_list)
{
	struct python *python = runtime->state;

	if (!python) {
		python = runtime->state = NEW(struct python);
		python->walker = walker_new(event_list, runtime->memory / 2);
	}
	vec_for_each(event, &event_list->events)
		if (event->is_unwound && !walker_suits(&event->attr))
			python->unsuited_event = event->name;
	walker_watch_counters(python->walker);
}

static void end_round(struct runtime *runtime)
{
	walker_end_round(((struct python *)runtime->state)->walker);
}

static void close_python(struct runtime *runtime)
{
	struct python *python = runtime->state;

	walker_free(python->walker);
	map_for_each(slot, &python->builds)
		free(slot->value);
	map_free(&python->builds);
	free(python);
}

static const struct python_build *build_of(const struct runtime_file *file)
{
	struct python *python = file->runtime->state;
	struct python_build *build = map_get(&python->builds, (uintptr_t)file);

	if (build)
		return build->layout.minor ? build : NULL;
	build = NEW(struct python_build);
	map_put(&python->builds, (uintptr_t)file, build);

	struct error *error = python_build_read(file->elf, build);

	if (!error)
		return build;
	runtime_refuse(file->runtime, VERSION_FIX, "%s cannot be walked: %s", file->path,
		       error->message);
	error_free(error);
	build->layout.minor = 0;
	return NULL;
}

/* In a program that has CPython linked in, only the loop is surely not the program's own. */
static struct interpreter_code interpreter_of(const struct runtime_file *file,
					      const struct python_build *build)
{
	u64 start;

	if (python_is_whole_file(file->path))
		return (struct interpreter_code){ file->path, 0, UINT64_MAX };
	if (!build->eval_start || !elf_address_to_offset(file->elf, build->eval_start, &start))
		return (struct interpreter_code){ 0 };
	return (struct interpreter_code){ file->path, start,
					  start + build->eval_end - build->eval_start };
}

/* Where the pointer to the first lies. */
static u64 interpreters_of(const struct runtime_process *process, const struct python_build *build)
{
	return process->bias + build->runtime + build->layout.at[RUNTIME_INTERPRETERS];
}

static bool is_running(const struct runtime_process *process)
{
	const struct python_build *build = build_of(process->file);

	return build && process_number(process, interpreters_of(process, build), sizeof(u64));
}

static enum attach_result find_threads(const struct runtime_process *process,
				       const struct python_layout *layout,
				       struct walked_process *walked)
{
	struct python_process *own = process->state;
	const enum thread_match match = match_threads(process, layout, walked);

	if (match == THREADS_UNMATCHED && ++own->failed_searches < MOST_FAILED_SEARCHES)
		return ATTACH_LATER;
	if (match == THREADS_MATCHED || layout->minor > 10)
		return ATTACH_DONE;
	if (match == THREADS_ABSENT)
		return ATTACH_LATER;
	return runtime_refuse(process->runtime, "use CPython 3.11 or later",
			      "3.10 runs on a C library whose threads are unknown");
}

static const char *fix_for(const struct error *error)
{
	switch (error->system_code) {
	case EPERM:
	case EACCES:
		return "record as root, or with CAP_BPF and CAP_PERFMON; before Linux 5.11, also "
		       "raise `ulimit -l`";
	case EXDEV:
		return "record from the host, or in the process's own container";
	case E2BIG:
	case ENOMEM:
	case EMFILE:
		return "record fewer processes, or allow more memory and open files";
	default:
		return "use Linux 5.8 to 5.18, 6.1 from 6.1.36 on, or 6.4 or later, with "
		       "CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS";
	}
}

struct error *cpython_check_kernel(const char **fix)
{
	struct error *error = walker_check_kernel();

	if (error)
		*fix = fix_for(error);
	return error;
}

static void forget_names(void *owner)
{
	struct python_process *own = owner;

	frame_names_forget(&own->names);
	caches_resize(&own->names.process->runtime->caches, &own->cache, 0);
}

static enum attach_result attach(struct runtime_process *process)
{
	struct python *python = process->runtime->state;
	const struct python_build *build = build_of(process->file);

	if (!build)
		return ATTACH_REFUSED;

	struct walked_process walked = { interpreters_of(process, build) };

	if (python->unsuited_event)
		runtime_refuse(process->runtime, "use a hardware or software event, or --off-cpu",
			       "tracepoints and breakpoints, such as %s, cannot have them",
			       python->unsuited_event);
	if (!process->state)
		process->state = NEW(struct python_process);

	enum attach_result result = find_threads(process, &build->layout, &walked);

	if (result != ATTACH_DONE)
		return result;

	struct error *error = walker_add(python->walker, process->pid, &build->layout, &walked);

	if (error) {
		runtime_refuse(process->runtime, fix_for(error), "%s", error->message);
		error_free(error);
		return ATTACH_REFUSED;
	}

	struct python_process *own = process->state;

	*own = (struct python_process){
		build,
		{ process, &build->layout, interpreter_of(process->file, build) },
		{ .forget = forget_names, .owner = own },
		walker_now(python->walker),
	};
	caches_add(&process->runtime->caches, &own->cache);
	return ATTACH_DONE;
}

static void detach(struct runtime_process *process)
{
	struct python *python = process->runtime->state;
	struct python_process *own = process->state;

	if (own && own->walked_since) {
		walker_remove(python->walker, process->pid);
		forget_names(own);
		caches_remove(&process->runtime->caches, &own->cache);
	}
	free(own);
}

static void splice_frames(struct runtime_process *process, struct native_stack *stack)
{
	struct python *python = process->runtime->state;
	struct python_process *own = process->state;
	const struct sample_fields *sample = stack->sample;

	if (!walker_suits(&stack->event->attr))
		return;
	python_splice(&own->names, own->build,
		      sample->time > own->walked_since
			      ? walker_find(python->walker, sample->tid, sample->time)
			      : NULL,
		      stack);
	caches_resize(&process->runtime->caches, &own->cache, own->names.size);
	caches_trim(&process->runtime->caches, process->runtime->memory / 2);
}

const struct stack_source cpython_source = {
	.title = "Python",
	.library = "libpython",
	.is_in_file = python_is_in_file,
	.watch_counters = watch_counters,
	.end_round = end_round,
	.close = close_python,
	.is_running = is_running,
	.attach = attach,
	.detach = detach,
	.splice = splice_frames,
};
