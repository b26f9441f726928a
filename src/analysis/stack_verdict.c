#include "analysis/stack_verdict.h"

/* Past a root, the C library's code without frame pointers can add a stray frame or two. */
#define FRAMES_NEAR_ROOT 4
#define KERNEL_MAX_STACK 127 /* the default of kernel.perf_event_max_stack */

enum role {
	ROLE_UNKNOWN,
	ROLE_ROOT,
	ROLE_OTHER
};

static bool is_root_name(const char *name)
{
	static const char *const names[] = {
		"main",         "_start",         "__libc_start_main", "__libc_start_call_main",
		"start_thread", "thread_start",   "__pthread_start",   "runtime.goexit",
		"clone",        "clone3",         "__clone",           "__clone3",
		"_dl_start",    "_dl_start_user", "_dl_sysdep_start",  "runtime.goexit.abi0",
	};
	size_t length = strcspn(name, "@");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strncmp(name, names[i], length) && !names[i][length])
			return true;
	return false;
}

static bool is_root(struct stack_judge *judge, const struct location *location)
{
	u8 *role = vec_slot(&judge->roles, location->id);

	if (*role == ROLE_UNKNOWN)
		*role = location->symbol && is_root_name(location->symbol->name) ? ROLE_ROOT
										 : ROLE_OTHER;
	return *role == ROLE_ROOT;
}

/* The kernel does not say why its walk ended, so the names of the outermost frames must. */
static enum stack_verdict judge_chain(struct stack_judge *judge, const struct sample *sample,
				      u32 mapped)
{
	const struct location *last = mapped ? sample->frames[mapped - 1].location : NULL;

	for (u32 i = mapped; i && mapped - i < FRAMES_NEAR_ROOT; i--)
		if (is_root(judge, sample->frames[i - 1].location))
			return VERDICT_COMPLETE;
	if (sample->frame_count >=
	    MIN(judge->max_stack, (u32)(sample->event->attr.sample_max_stack ?: KERNEL_MAX_STACK)))
		return VERDICT_DEPTH_LIMIT;
	if (last && module_is_in_kernel(last->module))
		return VERDICT_COMPLETE;
	if (!last || !last->symbol || sample->event->attr.branch_sample_type & BRANCH_CALL_STACK)
		return VERDICT_UNCERTAIN;
	return VERDICT_NO_FRAME_POINTER;
}

enum stack_verdict stack_judge(struct stack_judge *judge, const struct sample *sample,
			       const struct module **last)
{
	static const enum stack_verdict of_unwinder[STACK_END_COUNT] = {
		[STACK_ROOT_REACHED] = VERDICT_COMPLETE,
		[STACK_COPY_EXHAUSTED] = VERDICT_COPY_TOO_SMALL,
		[STACK_NO_RULE] = VERDICT_NO_RULE,
		[STACK_FILE_MISSING] = VERDICT_FILE_MISSING,
		[STACK_NO_PROGRESS] = VERDICT_NO_PROGRESS,
		[STACK_BAD_ADDRESS] = VERDICT_BAD_ADDRESS,
		[STACK_DEPTH_LIMIT] = VERDICT_DEPTH_LIMIT,
	};
	u32 mapped = sample->frame_count;

	while (mapped && !sample->frames[mapped - 1].location->module)
		mapped--;
	*last = mapped ? sample->frames[mapped - 1].location->module : NULL;
	if (sample->stack_end != STACK_NOT_UNWOUND)
		return of_unwinder[sample->stack_end];
	return sample->frame_count ? judge_chain(judge, sample, mapped) : VERDICT_NO_STACK;
}

void stack_judge_free(struct stack_judge *judge)
{
	vec_free(&judge->roles);
}
