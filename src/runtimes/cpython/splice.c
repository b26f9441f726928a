#include "runtimes/cpython/splice.h"

#define GAP_REMARK "[native frames missing]"

struct splicing {
	struct frame_names *names;
	const struct native_stack *stack;
	size_t next_native;
	bool has_gap;
	VEC(u64) frames;
};

static const struct dso *dso_of(const struct native_stack *stack, size_t frame)
{
	const struct mapping *mapping = address_space_find(stack->space, stack->addresses[frame]);

	return mapping ? mapping->dso : NULL;
}

static bool is_in_interpreter(const struct splicing *splicing, size_t frame)
{
	const struct dso *dso = dso_of(splicing->stack, frame);

	return dso && !strcmp(dso->path, splicing->names->process->file->path);
}

/* With -X perf, a trampoline that has the function's name calls each run of the loop. */
static bool names_itself(const struct native_stack *stack, size_t eval)
{
	const struct dso *caller = eval + 1 < stack->count ? dso_of(stack, eval + 1) : NULL;

	return caller && caller->kind == DSO_JIT;
}

/* The frame that holds `address`; the stack's count if it lies beyond those that are known. */
static size_t frame_holding(const struct splicing *splicing, u64 address)
{
	const struct native_stack *stack = splicing->stack;

	/* A signal handler's stack may lie anywhere, so the pointers need not rise throughout. */
	for (size_t i = splicing->next_native; i + 1 < stack->count; i++)
		if (stack->stack_pointers[i] <= address && address < stack->stack_pointers[i + 1])
			return i;
	return stack->count;
}

static void add_native_up_to(struct splicing *splicing, size_t end)
{
	for (; splicing->next_native < end; splicing->next_native++)
		vec_push(&splicing->frames, splicing->stack->addresses[splicing->next_native]);
}

/* Adds the native frames up to the anchor's. False if the two stacks contradict each other. */
static bool reach_anchor(struct splicing *splicing, u64 anchor)
{
	const struct native_stack *stack = splicing->stack;
	size_t frame = frame_holding(splicing, anchor);

	if (frame < stack->count) {
		add_native_up_to(splicing, frame + 1);
		return is_in_interpreter(splicing, frame) && !names_itself(stack, frame);
	}
	if (stack->end == STACK_ROOT_REACHED || anchor < stack->stack_pointers[stack->count - 1])
		return false;
	add_native_up_to(splicing, stack->count);
	if (!splicing->has_gap)
		vec_push(&splicing->frames, frame_names_remark(splicing->names, GAP_REMARK));
	splicing->has_gap = true;
	return true;
}

static void add_sites(struct splicing *splicing, const struct walked_frame *frames, size_t count)
{
	array_for_each(frame, frames, count) {
		u64 site = frame->code ? frame_names_site(splicing->names, frame) : 0;

		if (site)
			vec_push(&splicing->frames, site);
	}
}

/* One in the interpreter is of a run whose frame is missing, so all anchors may be out by one. */
static bool is_foreign_anchor(const struct splicing *splicing, u64 anchor)
{
	size_t frame = frame_holding(splicing, anchor);

	return frame < splicing->stack->count && !is_in_interpreter(splicing, frame);
}

static bool merge(struct splicing *splicing, const struct walk *walk)
{
	const struct walk_heading *heading = &walk->heading;
	size_t placed = 0;

	for (size_t i = 0; i < heading->count; i++) {
		if (!walk->frames[i].anchor)
			continue;
		if (!reach_anchor(splicing, walk->frames[i].anchor))
			return false;
		add_sites(splicing, walk->frames + placed, i + 1 - placed);
		placed = i + 1;
	}
	if (heading->result == WALK_TOO_DEEP)
		return placed;
	if (placed < heading->count ||
	    (heading->outer_anchor && !is_foreign_anchor(splicing, heading->outer_anchor)))
		return false;
	add_native_up_to(splicing, splicing->stack->count);
	return true;
}

/* The first frame of the interpreter's loop; the stack's count if there is none. */
static size_t find_eval(const struct frame_names *names, const struct python_build *build,
			const struct native_stack *stack)
{
	size_t frame = 0;

	while (frame < stack->count &&
	       stack->addresses[frame] - names->process->bias - build->eval_start >=
		       build->eval_end - build->eval_start)
		frame++;
	return frame;
}

void python_splice(struct frame_names *names, const struct python_build *build,
		   const struct walk *walk, struct native_stack *stack)
{
	struct splicing splicing = { names, stack };
	const size_t eval = find_eval(names, build, stack);

	if (!stack->count || names_itself(stack, eval))
		return;
	if (!walk || walk->heading.result == WALK_FAILED || !walk->heading.count ||
	    !merge(&splicing, walk)) {
		if (eval < stack->count && stack->end == STACK_ROOT_REACHED)
			stack->end = STACK_RUNTIME_FAILED;
	} else {
		if (walk->heading.result == WALK_TOO_DEEP || splicing.frames.count > stack->limit)
			stack->end = STACK_DEPTH_LIMIT;
		stack->count = MIN(splicing.frames.count, stack->limit);
		for (size_t i = 0; i < stack->count; i++)
			stack->addresses[i] = splicing.frames.items[i];
	}
	vec_free(&splicing.frames);
}
