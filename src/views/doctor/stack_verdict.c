#include "views/doctor/stack_verdict.h"

#include "arch/abi.h"
#include "profile/location_table.h"
#include "unwind/skipped_caller.h"

/* Past a root, the C library's code without frame pointers can add a stray frame or two. */
#define FRAMES_NEAR_ROOT 4
#define KERNEL_MAX_STACK 127 /* the default of kernel.perf_event_max_stack */

/* What is known of a location. */
enum {
	TRAITS_OF_NAME = 1 << 0,
	STARTS_THREAD = 1 << 1,
	DROPS_PROGRAM = 1 << 2,

	TRAITS_OF_RULES = 1 << 3,
	RULES_UNSEEN = 1 << 4,
	OUTSIDE_CHAIN = 1 << 5,
	RETURN_IN_REGISTER = 1 << 6,
	SWITCHES_STACK = 1 << 7,
	LOST_RETURN = 1 << 8,
	LEFT_BY_CODE = 1 << 9,
	LEFT_BY_POINTER = 1 << 10,
};

static const char *const user_roots[] = {
	"main",
	"_start",
	"__libc_start_main",
	"start_thread",
	"thread_start",
	"__libc_start_call_main",
	"__pthread_start",
	"clone",
	"clone3",
	"__clone",
	"__clone3",
	"_dl_start",
	"_dl_start_user",
	"_dl_sysdep_start",
	"runtime.goexit",
	"runtime.goexit.abi0",
	NULL,
};
static const char *const kernel_roots[] = { "ret_from_fork", "ret_from_fork_asm",
					    "ret_from_kernel_thread", NULL };
/* These take a task's memory away, and leave its user registers. */
static const char *const program_droppers[] = { "load_elf_binary", "begin_new_exec",
						"flush_old_exec", "do_exit", NULL };

static bool is_version_of_any(const char *name, const char *const *names)
{
	size_t length = strcspn(name, "@");

	for (; *names; names++)
		if (!strncmp(name, *names, length) && !(*names)[length])
			return true;
	return false;
}

static bool is_in_kernel(const struct location *location)
{
	return location->dso && dso_is_in_kernel(location->dso);
}

static u16 traits_of_name(struct stack_judge *judge, const struct location *location)
{
	u16 *traits = vec_slot(&judge->traits, location->id);

	if (*traits & TRAITS_OF_NAME || !location->symbol)
		return *traits;
	if (is_version_of_any(location->symbol->name,
			      is_in_kernel(location) ? kernel_roots : user_roots))
		*traits |= STARTS_THREAD;
	if (is_in_kernel(location) && is_version_of_any(location->symbol->name, program_droppers))
		*traits |= DROPS_PROGRAM;
	return *traits |= TRAITS_OF_NAME;
}

static u16 traits_of_rules(struct stack_judge *judge, const struct location *location)
{
	u16 *traits = vec_slot(&judge->traits, location->id);
	const struct dso *dso = location->dso;

	if (*traits & TRAITS_OF_RULES || !judge->reads_rules || !dso || is_in_kernel(location))
		return *traits;

	struct frame_shape shape =
		frame_shape_at(dso_unwind_tables(judge->profile->location_table, dso), dso->path,
			       location->offset, location->is_return);

	return *traits |= TRAITS_OF_RULES | (shape.is_unseen ? RULES_UNSEEN : 0) |
			  (shape.is_outside_chain ? OUTSIDE_CHAIN : 0) |
			  (shape.return_in_register ? RETURN_IN_REGISTER : 0) |
			  (shape.source == SOURCE_CODE ? LEFT_BY_CODE : 0) |
			  (shape.source == SOURCE_POINTERS ? LEFT_BY_POINTER : 0) |
			  (shape.lost_return ? LOST_RETURN : 0) |
			  (shape.switches_stack ? SWITCHES_STACK : 0);
}

/* The sample that is being judged. */
struct judged {
	struct stack_judge *judge;
	const struct sample *sample;
	u32 user_start, mapped; /* the ends of the kernel's frames, and of those in any mapping */
	const struct location *blamed;
};

static const struct location *location_at(const struct judged *stack, u32 index)
{
	return stack->sample->frames[index].location;
}

/* See add_caller_of_leaf(). */
static bool got_caller_of_leaf(const struct judged *stack)
{
	const struct arch *arch = stack->judge->profile->origin.arch;

	return chain_needs_link_register(arch) &&
	       stack->sample->event->attr.sample_regs_user & BIT(arch->abi->link_register);
}

/* A chain passes over a function that leaves the frame pointer alone, and goes on to the root. */
static enum stack_verdict judge_links(struct judged *stack, u32 root)
{
	enum stack_verdict verdict = VERDICT_COMPLETE;

	for (u32 i = stack->user_start; i < root; i++) {
		u16 traits = traits_of_rules(stack->judge, location_at(stack, i));

		if (i == stack->user_start &&
		    (stack->sample->has_restored_caller ||
		     (traits & RETURN_IN_REGISTER && got_caller_of_leaf(stack))))
			continue;
		if (traits & (OUTSIDE_CHAIN | RULES_UNSEEN))
			stack->blamed = location_at(stack, i);
		if (traits & OUTSIDE_CHAIN)
			return VERDICT_SKIPS_CALLERS;
		if (traits & RULES_UNSEEN)
			verdict = VERDICT_UNCHECKED;
	}
	return verdict;
}

static bool has_program(const struct sample *sample)
{
	return sample->user_space->mappings || sample->user_space->before_exec;
}

static enum stack_verdict judge_kernel_chain(const struct judged *stack)
{
	return !has_program(stack->sample) ||
			       traits_of_name(stack->judge, stack->blamed) & STARTS_THREAD
		       ? VERDICT_COMPLETE
		       : VERDICT_NO_USER_STACK;
}

/* The frame among the outermost that starts a thread by its name; else `mapped`. */
static u32 find_root(const struct judged *stack)
{
	u32 i = stack->mapped - MIN(stack->mapped - stack->user_start, FRAMES_NEAR_ROOT);

	while (i < stack->mapped &&
	       !(traits_of_name(stack->judge, location_at(stack, i)) & STARTS_THREAD))
		i++;
	return i;
}

/* The kernel does not say why its walk ended, so the names of the outermost frames must. */
static enum stack_verdict judge_chain(struct judged *stack)
{
	const struct event_attr *attr = &stack->sample->event->attr;
	bool is_from_hardware = attr->branch_sample_type & BRANCH_CALL_STACK;
	u32 root = find_root(stack);

	if (root < stack->mapped)
		return is_from_hardware ? VERDICT_COMPLETE : judge_links(stack, root);
	if (stack->sample->frame_count >=
	    MIN(stack->judge->max_stack, (u32)(attr->sample_max_stack ?: KERNEL_MAX_STACK)))
		return VERDICT_DEPTH_LIMIT;
	if (stack->mapped && stack->mapped == stack->user_start)
		return judge_kernel_chain(stack);
	if (!stack->mapped || !stack->blamed->symbol || is_from_hardware)
		return VERDICT_UNCERTAIN;
	return VERDICT_NO_FRAME_POINTER;
}

static enum stack_verdict judge_unwound(const struct judged *stack)
{
	/* The C library's first functions keep no frame pointers, so a chain ends just past main().
	 */
	if (stack->sample->chained_count && find_root(stack) < stack->mapped)
		return VERDICT_COMPLETE;
	switch (stack->sample->stack_end) {
	case STACK_ROOT_REACHED:
		return VERDICT_COMPLETE;
	case STACK_COPY_EXHAUSTED:
		return stack->sample->has_short_copy ? VERDICT_COPY_ENDS_EARLY
						     : VERDICT_COPY_TOO_SMALL;
	case STACK_FILE_MISSING:
		return VERDICT_FILE_MISSING;
	case STACK_NO_PROGRESS:
		return VERDICT_NO_PROGRESS;
	case STACK_BAD_ADDRESS:
		return VERDICT_BAD_ADDRESS;
	case STACK_SKID:
		return VERDICT_SKID;
	case STACK_RUNTIME_FAILED:
		return VERDICT_RUNTIME_FAILED;
	case STACK_DEPTH_LIMIT:
		return VERDICT_DEPTH_LIMIT;
	default:
		if (traits_of_rules(stack->judge, stack->blamed) & SWITCHES_STACK)
			return VERDICT_STACK_SWITCH;
		return traits_of_rules(stack->judge, stack->blamed) & LOST_RETURN
			       ? VERDICT_RETURN_NOT_SAVED
			       : VERDICT_NO_RULE;
	}
}

/* Until a new program first runs, the user registers point into the mappings of the old one. */
static bool is_between_programs(const struct judged *stack)
{
	const struct sample *sample = stack->sample;

	for (u32 i = 0; i < stack->user_start; i++)
		if (traits_of_name(stack->judge, location_at(stack, i)) & DROPS_PROGRAM)
			return true;
	return sample->user_space->before_exec && stack->user_start < sample->frame_count &&
	       !mapping_tree_find(sample->user_space->mappings,
				  sample->frames[stack->user_start].address);
}

static enum stack_verdict judge_frames(struct judged *stack)
{
	const struct sample *sample = stack->sample;
	/* For a processor that afar does not know, a copy ends with no rule before any frame. */
	bool was_unwound = sample->stack_end != STACK_NOT_UNWOUND &&
			   (stack->judge->profile->origin.arch || sample->event->is_summed);

	if (was_unwound)
		return judge_unwound(stack);
	if (sample->frame_count)
		return judge_chain(stack);
	return sample->event->attr.sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER)
		       ? VERDICT_NO_STACK
		       : VERDICT_NO_CALL_GRAPH;
}

enum stack_verdict stack_judge(struct stack_judge *judge, const struct sample *sample,
			       const struct location **blamed)
{
	struct judged stack = { judge, sample, .mapped = sample->frame_count };

	while (stack.mapped && !location_at(&stack, stack.mapped - 1)->dso)
		stack.mapped--;
	for (u32 i = 0; i < stack.mapped; i++) {
		if (is_in_kernel(location_at(&stack, i)))
			stack.user_start = i + 1;
		else if (location_at(&stack, i)->dso)
			break;
	}
	stack.blamed = stack.mapped ? location_at(&stack, stack.mapped - 1) : sample->ip.location;

	enum stack_verdict verdict = judge_frames(&stack);

	*blamed = stack.blamed;
	if (verdict >= VERDICT_NO_USER_STACK && verdict != VERDICT_DEPTH_LIMIT &&
	    is_between_programs(&stack))
		return VERDICT_EXEC_OR_EXIT;
	return verdict;
}

static enum frame_source source_of_caller(struct stack_judge *judge, const struct sample *sample,
					  u32 callee)
{
	if (sample->stack_end == STACK_NOT_UNWOUND)
		return sample->has_restored_caller &&
				       (!callee ||
					is_in_kernel(sample->frames[callee - 1].location))
			       ? SOURCE_CODE
			       : SOURCE_POINTERS;
	if (sample->frame_count - callee - 1 <= sample->chained_count)
		return SOURCE_POINTERS;

	const struct location *location = sample->frames[callee].location;
	const struct dso *dso = location->dso;
	u64 place;

	if (dso->is_jitdump &&
	    symbolizer_jitdump_eh_frame(dso_symbolizer(judge->profile->location_table, dso),
					location->offset, &place)
		    .size)
		return SOURCE_TABLES;

	u16 traits = traits_of_rules(judge, location);

	return traits & LEFT_BY_POINTER || dso->kind == DSO_JIT ? SOURCE_POINTERS
	       : traits & LEFT_BY_CODE                          ? SOURCE_CODE
								: SOURCE_TABLES;
}

void stack_count_sources(struct stack_judge *judge, const struct sample *sample,
			 u64 counts[SOURCE_COUNT])
{
	if (sample->event->attr.branch_sample_type & BRANCH_CALL_STACK)
		return;
	for (u32 i = 0; i + 1 < sample->frame_count; i++) {
		const struct location *callee = sample->frames[i].location;

		if (callee->dso && !callee->dso->is_runtime && !is_in_kernel(callee) &&
		    sample->frames[i + 1].location->dso)
			counts[source_of_caller(judge, sample, i)] += sample_count(sample);
	}
}

void stack_judge_free(struct stack_judge *judge)
{
	vec_free(&judge->traits);
}
