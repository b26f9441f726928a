/* Why a profile has unknown names and cut stacks, and what would mend each. */
#pragma once

#include "stacks/weight.h"
#include "views/doctor/runtimes.h"
#include "views/doctor/stack_verdict.h"

enum file_problem {
	PROBLEM_NONE,
	PROBLEM_OTHER_BUILD,
	PROBLEM_REFUSED_FILE,
	PROBLEM_FILE_MISSING,
	PROBLEM_DEBUG_FILE_MISSING,
	PROBLEM_WRONG_KALLSYMS,
	PROBLEM_KALLSYMS_MISSING,
	PROBLEM_JIT_MAP_MISSING,
	PROBLEM_OUTSIDE_SYMBOLS,
	PROBLEM_UNMAPPED,
	PROBLEM_COUNT
};

/* Each is a number of samples. */
struct file_counts {
	u64 self, unnamed;      /* taken in the file; and of those, with no name */
	u64 total, any_unnamed; /* with the file anywhere on their stack; and there with no name */
	u64 harmed;             /* with a frame of it unnamed, or a stack that it cuts */
	u64 unnamed_in_kernel;  /* of `unnamed` */
	u64 unnamed_in_init;    /* of those, while a module was being initialised */
	bool has_names;
	const struct runtime_advice
		*runtime; /* that made the code, or whose own stops stacks; or NULL */
	u64 ended[VERDICT_COUNT];
};

struct file_finding {
	const struct dso *dso; /* NULL for addresses that are in no mapping */
	const char *path, *short_name;
	struct build_id build_id;
	struct file_counts counts;

	/* Where each comes from, such as ".symtab" or "kallsyms"; NULL if there is none. */
	const char *symbols, *lines, *unwind_rules;
	bool needs_unwind_rules; /* false in the kernel, which walks its own stacks */
	VEC(struct attempt) attempts;
	bool is_unverified; /* it gives names, but the recording has no id to check it by */

	enum file_problem problem;
	const char *cause, *remedy; /* NULL without a problem */
};

/* The stacks that fall short in one file for one reason. */
struct cut_finding {
	enum stack_verdict verdict;
	const struct file_finding *file;
	u64 samples;
	const char *remedy;
};

/* Why the recorder left out the frames of a runtime such as CPython. */
struct runtime_finding {
	const char *cause, *remedy;
};

/* It refers to the profile, and must not outlive it. */
struct diagnosis {
	const struct profile *profile;
	u64 samples, named;
	u32 max_stack;
	u64 stacks; /* all the samples, or 0 if no event records stacks */
	u64 verdicts[VERDICT_COUNT];
	u64 callers[SOURCE_COUNT];      /* frames in user code, by what gave them */
	VEC(struct file_finding) files; /* worst first */
	VEC(struct cut_finding) cuts;   /* by reason; within one, the most samples first */
	VEC(struct runtime_finding) runtimes;

	u64 lost, throttles;
	const char *lost_remedy, *throttle_remedy; /* NULL where the count is 0 */
	string_list warnings;                      /* the profile's that say something else */
	struct arena arena;

	struct diagnosis_worker *workers;
	unsigned worker_count;
};

/* Reads the recording, and takes over the profile's warnings. `max_stack` may be 0. */
struct error *diagnose(struct profile *profile, u32 max_stack, struct diagnosis *diagnosis);
/* The same in steps, around the `work` of another pass that has NEED_STACKS and NEED_SYMBOLS. */
void diagnosis_begin(struct diagnosis *diagnosis, const struct profile *profile, u32 max_stack);
void diagnosis_add(struct diagnosis *diagnosis, const struct batch *batch);
void diagnosis_finish(struct diagnosis *diagnosis, struct profile *profile);
/* Fit for CLEANUP on a zeroed one. */
void diagnosis_free(struct diagnosis *diagnosis);

/* The samples whose name comes from an unverified file. */
static inline u64 diagnosis_unverified(const struct diagnosis *diagnosis)
{
	u64 samples = 0;

	vec_for_each(file, &diagnosis->files)
		samples += file->is_unverified ? file->counts.self - file->counts.unnamed : 0;
	return samples;
}

/* Lasting names for scripts, such as "other-build", and a few words for people. */
const char *file_problem_key(enum file_problem problem);
const char *stack_verdict_key(enum stack_verdict verdict);
const char *stack_verdict_text(enum stack_verdict verdict);

/* For diagnosis.c: fills in all that follows the counts, and chooses the remedy for a cut. */
void diagnose_file(struct profile *profile, struct file_finding *file, struct arena *arena);
const char *remedy_for_cut(const struct diagnosis *diagnosis, const struct cut_finding *cut,
			   struct arena *arena);
const char *path_as_shown(const struct profile *profile, const char *path, struct arena *arena);
