#include "runtimes/hotspot/hotspot.h"

#include "runtimes/hotspot/walk.h"
#include "runtimes/process_memory.h"
#include "sys/clock.h"

#define TIME_BETWEEN_STARTS (20 * NS_PER_MILLISECOND)

struct hotspot_process {
	struct java_walker walker;
	bool has_layout, is_started, is_refused;
	u64 next_try;
};

static bool is_in_file(const struct elf_file *elf, const char *path UNUSED)
{
	return runtime_file_symbol(elf, "gHotSpotVMStructs", NULL);
}

static bool is_running(const struct runtime_process *process)
{
	const struct hotspot_process *hotspot = process->state;
	struct jvm jvm = { process };

	if (hotspot && hotspot->has_layout)
		return !jvm_has_ended(&hotspot->walker.jvm);
	vm_layout_read(&jvm.layout, process);
	return !jvm_has_ended(&jvm);
}

/* The JVM fills in its tables as it starts. That is done when generated code is first sampled. */
static enum attach_result attach(struct runtime_process *process)
{
	struct hotspot_process *hotspot = NEW(struct hotspot_process);

	hotspot->walker.jvm.process = process;
	hotspot->walker.jvm.clock = monotonic_now;
	process->state = hotspot;
	return ATTACH_DONE;
}

static void detach(struct runtime_process *process)
{
	struct hotspot_process *hotspot = process->state;

	if (hotspot)
		java_walker_free(&hotspot->walker);
	free(hotspot);
}

static enum attach_result read_layout(struct jvm *jvm)
{
	const struct runtime_process *process = jvm->process;

	vm_layout_read(&jvm->layout, process);
	jvm->version = (unsigned)jvm_read(jvm, 0, VM_MAJOR_VERSION);
	if (!jvm->version)
		return ATTACH_LATER;

	const char *missing = vm_layout_missing(&jvm->layout);
	AUTO_FREE char *fix = xasprintf("use JDK %d to %d, or run it with "
					"-XX:+PreserveFramePointer and have it write a perf map",
					OLDEST_JDK, NEWEST_JDK);

	if (jvm->version < OLDEST_JDK || jvm->version > NEWEST_JDK)
		return runtime_refuse(process->runtime, fix, "%s is HotSpot %u, an unknown version",
				      process->file->path, jvm->version);
	/* The tables of a JVM that has just ended were read only in part. */
	if (missing && !jvm_read(jvm, 0, VM_MAJOR_VERSION))
		return ATTACH_LATER;
	if (missing)
		return runtime_refuse(process->runtime, fix,
				      "%s is an unknown version of HotSpot, without %s",
				      process->file->path, missing);
	return ATTACH_DONE;
}

static void try_to_start(struct hotspot_process *hotspot)
{
	struct jvm *jvm = &hotspot->walker.jvm;

	if (hotspot->is_refused || jvm->walk_time < hotspot->next_try)
		return;
	if (!hotspot->has_layout) {
		enum attach_result result = read_layout(jvm);

		hotspot->has_layout = result == ATTACH_DONE;
		hotspot->is_refused = result == ATTACH_REFUSED;
	}
	hotspot->is_started = hotspot->has_layout && java_walker_start(&hotspot->walker);
	hotspot->next_try = monotonic_now() + TIME_BETWEEN_STARTS;
}

static enum runtime_step step(struct runtime_process *process, struct runtime_frame *frame)
{
	struct hotspot_process *hotspot = process->state;
	struct jvm *jvm = &hotspot->walker.jvm;

	jvm->walk_time = monotonic_now();
	jvm->sample_time = frame->request->time ?: jvm->walk_time;
	if (!hotspot->is_started)
		try_to_start(hotspot);
	if (hotspot->is_started)
		return java_walker_step(&hotspot->walker, frame);
	return hotspot->is_refused ? RUNTIME_PASSED : RUNTIME_ENDED;
}

const struct stack_source hotspot_source = {
	.title = "Java",
	.library = "libjvm.so",
	.is_in_file = is_in_file,
	.is_running = is_running,
	.attach = attach,
	.detach = detach,
	.step = step,
};
