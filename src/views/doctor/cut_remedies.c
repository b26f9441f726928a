/* What each verdict on a stack is called, and what would mend it. */
#include "views/doctor/diagnosis.h"

#define LARGEST_STACK_COPY 65528
#define USE_COPIES "record with --call-graph dwarf"

static const struct {
	const char *key, *text;
} verdicts[VERDICT_COUNT] = {
	[VERDICT_COMPLETE] = { "complete", "are complete" },
	[VERDICT_NO_CALL_GRAPH] = { "no-call-graph", "are missing: their event records none" },
	[VERDICT_NO_STACK] = { "no-stack", "are missing: the sample has no frame" },
	[VERDICT_NO_USER_STACK] = { "no-user-stack", "have only the kernel's frames" },
	[VERDICT_EXEC_OR_EXIT] = { "exec-or-exit", "were taken inside execve or exit" },
	[VERDICT_SKIPS_CALLERS] = { "skips-callers",
				    "skip callers: the chain of frame pointers passes them by" },
	[VERDICT_UNCHECKED] = { "unchecked", "pass through code whose frames cannot be checked, "
					     "and may skip callers" },
	[VERDICT_UNCERTAIN] = { "uncertain", "end in a function with no name, and may be cut" },
	[VERDICT_COPY_TOO_SMALL] = { "copy-too-small", "are cut: the stack copy is too small" },
	[VERDICT_COPY_ENDS_EARLY] = { "copy-ends-early",
				      "are cut: the kernel could not copy the rest" },
	[VERDICT_NO_RULE] = { "no-unwind-rule", "are cut: the code has no unwind rule" },
	[VERDICT_RETURN_NOT_SAVED] = { "return-not-saved",
				       "are cut: a function that never returns saved no return "
				       "address" },
	[VERDICT_STACK_SWITCH] = { "stack-switch", "are cut: the Go runtime switched stacks" },
	[VERDICT_FILE_MISSING] = { "file-missing", "are cut: the file is missing" },
	[VERDICT_NO_PROGRESS] = { "no-progress",
				  "are cut: an unwind rule leads back to its frame" },
	[VERDICT_BAD_ADDRESS] = { "bad-address", "are cut: a return address is in no code" },
	[VERDICT_SKID] = { "skid", "are cut: the copy does not fit the precise address" },
	[VERDICT_RUNTIME_FAILED] = { "runtime-walk-failed",
				     "lack Python or Java frames: the walk failed its checks" },
	[VERDICT_DEPTH_LIMIT] = { "depth-limit", "are cut: they are deeper than the limit" },
	[VERDICT_NO_FRAME_POINTER] = { "no-frame-pointer",
				       "are cut: the chain of frame pointers breaks" },
};

const char *stack_verdict_key(enum stack_verdict verdict)
{
	return verdicts[verdict].key;
}

const char *stack_verdict_text(enum stack_verdict verdict)
{
	return verdicts[verdict].text;
}

/* The most that any event asks for; 0 if none copies stacks. */
static u32 copy_size(const struct recording *recording)
{
	u32 size = 0;

	vec_for_each(event, &recording->events)
		size = MAX(size, (*event)->attr.sample_stack_user);
	return size;
}

static const char *for_small_copy(const struct recording *recording, struct arena *arena)
{
	u32 size = copy_size(recording);

	if (size >= LARGEST_STACK_COPY)
		return "the copy is as large as the kernel allows; compile with "
		       "-fno-omit-frame-pointer and record with -g";
	return arena_printf(arena, "record with --call-graph dwarf,%u in place of %u bytes",
			    MIN(MAX(4 * size, 8 * (u32)KIB), LARGEST_STACK_COPY), size);
}

static const char *for_depth(const struct diagnosis *diagnosis)
{
	if (diagnosis->max_stack < DEFAULT_MAX_STACK)
		return "raise --max-stack, or leave it out";
	if (copy_size(diagnosis->profile->recording))
		return "record without the event's max-stack term";
	return "raise kernel.perf_event_max_stack and any depth given to --call-graph fp, or "
	       "record with --call-graph unwind";
}

static const char *for_absent_frames(const struct profile *profile)
{
	if (!profile->origin.arch || !profile->origin.arch->abi)
		return "none: the kernel gave no user frames, and afar cannot unwind stack copies "
		       "of this processor";
	if (copy_size(profile->recording))
		return "none: the kernel gave no user registers to start from";
	return USE_COPIES ", and without --kernel-callchains";
}

/* NULL unless generated code, or a runtime's own code without rules, is what stops the stack. */
static const char *for_runtime(const struct profile *profile, const struct cut_finding *cut)
{
	const struct runtime_advice *runtime = cut->file->counts.runtime;
	bool is_generated =
		cut->file->dso && cut->file->dso->kind == DSO_JIT && !cut->file->dso->is_runtime;
	bool is_chain = cut->verdict == VERDICT_NO_FRAME_POINTER;

	if (!is_generated && (is_chain || !runtime || !runtime->keeps_frame_pointers))
		return NULL;
	if (profile->origin.arch && profile->origin.arch->chain == CHAIN_SELDOM_WORKS)
		return "have the runtime generate no code: no stack gets through it on 32-bit ARM";
	if (is_chain && runtime && runtime->keeps_frame_pointers)
		return "none: they were taken while generated code entered or left a frame";
	return (runtime ?: &unknown_runtime)->for_stacks;
}

static const char *for_faulty_chain(const struct profile *profile, const struct cut_finding *cut)
{
	if (profile->origin.arch && profile->origin.arch->chain == CHAIN_SELDOM_WORKS)
		return USE_COPIES "; frame pointers seldom work on 32-bit ARM";
	if (cut->verdict == VERDICT_SKIPS_CALLERS)
		return USE_COPIES "; -fno-omit-frame-pointer helps, but leaves small functions "
				  "without a frame";
	return "compile it with -fno-omit-frame-pointer, or " USE_COPIES;
}

static const char *for_unchecked(const struct file_finding *file, struct arena *arena)
{
	if (file->dso->kind != DSO_JIT)
		return file->remedy ?: USE_COPIES;
	return arena_printf(arena, "%s; if it ran so already, they are complete",
			    (file->counts.runtime ?: &unknown_runtime)->for_stacks);
}

static const char *for_bad_rules(const struct file_finding *file)
{
	if (!file->needs_unwind_rules)
		return file->remedy ?: "none: the user registers point into no recorded mapping";
	if (!file->lines)
		return "give --debug-dir its debug file, which may hold the rules (.debug_frame), "
		       "or compile it with -fasynchronous-unwind-tables";
	return "compile it with -fasynchronous-unwind-tables, and give assembly code .cfi "
	       "directives";
}

const char *remedy_for_cut(const struct diagnosis *diagnosis, const struct cut_finding *cut,
			   struct arena *arena)
{
	const struct profile *profile = diagnosis->profile;

	switch (cut->verdict) {
	case VERDICT_NO_CALL_GRAPH:
		return "give every event a call graph: -g or --call-graph, and no call-graph=no";
	case VERDICT_NO_STACK:
	case VERDICT_NO_USER_STACK:
		return for_absent_frames(profile);
	case VERDICT_EXEC_OR_EXIT:
		return "none is needed: the program's stack is gone by then";
	case VERDICT_SKIPS_CALLERS:
		return for_faulty_chain(profile, cut);
	case VERDICT_UNCHECKED:
		return for_unchecked(cut->file, arena);
	case VERDICT_UNCERTAIN:
	case VERDICT_FILE_MISSING:
		return cut->file->remedy ?: USE_COPIES ", which shows why a stack ends";
	case VERDICT_COPY_TOO_SMALL:
		return for_small_copy(profile->recording, arena);
	case VERDICT_COPY_ENDS_EARLY:
		return "none: a larger copy would hold no more, since the next page was not in "
		       "memory, as while a stack grows or a program starts or ends";
	case VERDICT_RETURN_NOT_SAVED:
		return "compile it with -funwind-tables, with which clang saves that address; no "
		       "debug file or larger copy has it";
	case VERDICT_STACK_SWITCH:
		return profile->origin.arch && profile->origin.arch->has_go_frame_pointers
			       ? "record with afar, which keeps the frame pointers that cross "
				 "most switches; for cgo, add -fno-omit-frame-pointer to CGO_CFLAGS"
			       : "none: the callers are on a stack that no sample copies";
	case VERDICT_SKID:
		return "record without the modifiers p and P";
	case VERDICT_RUNTIME_FAILED:
		return "none: the process had only just started, or was changing its frames or its "
		       "code";
	case VERDICT_DEPTH_LIMIT:
		return for_depth(diagnosis);
	case VERDICT_NO_FRAME_POINTER:
		return for_runtime(profile, cut) ?: for_faulty_chain(profile, cut);
	default:
		return for_runtime(profile, cut) ?: for_bad_rules(cut->file);
	}
}
