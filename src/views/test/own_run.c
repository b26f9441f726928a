#include "views/test/own_run.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "record/recorder.h"
#include "sys/clock.h"
#include "sys/proc.h"

#define OWN_PROGRAM "/proc/self/exe"
#define FREQUENCY 997
/* Of this thread's own time, so that a busy or slow machine gives as many samples as any other. */
#define TIME_IN_KNOWN_CALLS (100 * NS_PER_MILLISECOND)
#define STEPS_IN_ROUND 300000
#define CLOCK_READINGS 40
#define BLOCK_SIZE (16 * KIB)

#define OWN_FRAME __attribute__((noinline))
/* After a call, this keeps the compiler from making it a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")
#define RETURN_ADDRESS() ((uintptr_t)__builtin_extract_return_addr(__builtin_return_address(0)))

struct error *target_own_thread(struct target *target)
{
	AUTO_FREE char *tid = xasprintf("%ld", syscall(SYS_gettid));

	return target_resolve(&(struct target_options){ .tids = tid }, 0, target);
}

OWN_FRAME void keep_busy(u64 steps)
{
	for (u32 value = 1; steps; steps--) {
		value = value * value + 1;
		__asm__ volatile("" : "+r"(value));
	}
}

static OWN_FRAME void inner(struct own_run *run)
{
	struct time_span span = { monotonic_now() };

	run->returns[0] = RETURN_ADDRESS();
	keep_busy(STEPS_IN_ROUND);
	span.end = monotonic_now();
	vec_push(&run->nested_spans, span);
}

static OWN_FRAME void middle(struct own_run *run)
{
	run->returns[1] = RETURN_ADDRESS();
	inner(run);
	KEEP_FRAME();
}

static OWN_FRAME void outer(struct own_run *run)
{
	run->returns[2] = RETURN_ADDRESS();
	middle(run);
	KEEP_FRAME();
}

/* Time in the C library, the vdso, the kernel, and the module of the file system if it has one. */
static void visit_other_code(int program, struct time_span as_long_as)
{
	char block[BLOCK_SIZE];
	struct stat status;

	for (u64 end = 2 * as_long_as.end - as_long_as.start; monotonic_now() < end;) {
		ssize_t size = pread(program, block, sizeof(block), 0);

		for (const char *at = block; at && size > 0; at = at ? at + 1 : NULL)
			at = memchr(at, 1, (size_t)(block + size - at));
		fstat(program, &status);
		for (unsigned call = 0; call < CLOCK_READINGS; call++)
			monotonic_now();
	}
}

static struct error *leave_traces(struct own_run *run, int program)
{
	size_t size = (size_t)sysconf(_SC_PAGESIZE);
	void *page = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, program, 0);

	if (page == MAP_FAILED)
		return error_system("cannot map " OWN_PROGRAM);
	munmap(page, size);
	run->mapping_start = (uintptr_t)page;
	run->mapping_size = size;
	return prctl(PR_SET_NAME, OWN_RUN_NAME) ? error_system("cannot rename a thread") : NULL;
}

/* One place of call, so that every round has the same return addresses. */
static OWN_FRAME struct error *work(struct own_run *run, struct recorder *recorder, int program)
{
	u64 spent = 0, next_pump = 0;

	do {
		u64 before = clock_now(CLOCK_THREAD_CPUTIME_ID);

		outer(run);
		spent += clock_now(CLOCK_THREAD_CPUTIME_ID) - before;
		visit_other_code(program, vec_last(&run->nested_spans));
		if (monotonic_now() >= next_pump) {
			TRY(recorder_pump(recorder));
			next_pump = monotonic_now() + RECORDER_PUMP_INTERVAL;
		}
	} while (spent < TIME_IN_KNOWN_CALLS);
	return NULL;
}

static struct error *record(struct own_run *run, struct recorder *recorder)
{
	CLEANUP(close_variable) int program = open(OWN_PROGRAM, O_RDONLY | O_CLOEXEC);

	run->program = realpath(OWN_PROGRAM, NULL);
	if (program < 0 || !run->program)
		return error_system(OWN_PROGRAM);
	TRY(scratch_file_write(&run->file, (struct bytes){ 0 }));

	CLEANUP(close_variable) int fd = open(run->file.path, O_RDWR | O_CLOEXEC);
	struct destination destination = { fd, run->file.path };

	if (fd < 0)
		return error_system("%s", run->file.path);
	TRY(recorder_begin(recorder, &destination));
	TRY(leave_traces(run, program));
	TRY(work(run, recorder, program));
	recorder_set_enabled(recorder, false);
	return recorder_end(recorder, false);
}

struct error *own_run_record(struct own_run *run, struct warnings *warnings)
{
	CLEANUP(target_free) struct target target = { 0 };
	CLEANUP(event_list_free) struct event_list event_list = { 0 };
	struct recorder_options options = { .sampling = { .frequency = FREQUENCY,
							  .call_graph.mode = CALL_GRAPH_DWARF,
							  .has_clock = true,
							  .clock = CLOCK_MONOTONIC,
							  .no_inherit = true },
					    .warnings = warnings };
	struct recorder *recorder = NULL;
	char name[TASK_NAME_SIZE] = "";

	run->tid = (s32)syscall(SYS_gettid);
	prctl(PR_GET_NAME, name);
	TRY(target_own_thread(&target));

	struct error *error =
		recorder_open(&event_list, &target, &options, &recorder) ?: record(run, recorder);

	recorder_close(recorder);
	prctl(PR_SET_NAME, name);
	return error;
}

void own_run_free(struct own_run *run)
{
	scratch_file_remove(&run->file);
	free(run->program);
	vec_free(&run->nested_spans);
}
