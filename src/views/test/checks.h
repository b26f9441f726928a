/* The checks of `afar test`: whether afar works with this machine, or a recording's files. */
#pragma once

#include "profile/profile.h"
#include "views/test/own_run.h"

enum outcome {
	OUTCOME_PASSED,
	OUTCOME_SKIPPED,
	OUTCOME_FAILED,
};

/* Zeroed before a check. Its text is untrusted. */
struct verdict {
	enum outcome outcome;
	char *reason;            /* one line: what was found, or why it could not be */
	struct warnings details; /* for -v */
};

void verdict_set(struct verdict *verdict, enum outcome outcome, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* Takes over `error`. Gives whether there was one. */
bool verdict_from_error(struct verdict *verdict, enum outcome outcome, struct error *error);
void verdict_free(struct verdict *verdict);

struct check_subject {
	struct profile *profile;   /* NULL for a check that needs no recording */
	const struct own_run *run; /* NULL if the recording is another's */
	const char *objdump;       /* the user's choice, or NULL */
};

enum check_need {
	NEEDS_THIS_MACHINE,
	NEEDS_OWN_RECORDING,
	NEEDS_ANY_RECORDING,
};

struct check {
	const char *name;
	enum check_need need;
	void (*run)(const struct check_subject *subject, struct verdict *verdict);
};

/* Ends with a zeroed one. */
extern const struct check all_checks[];

void check_opening(const struct check_subject *subject, struct verdict *verdict);
void check_counts(const struct check_subject *subject, struct verdict *verdict);
void check_records(const struct check_subject *subject, struct verdict *verdict);
void check_unwinding(const struct check_subject *subject, struct verdict *verdict);
void check_vmlinux(const struct check_subject *subject, struct verdict *verdict);
void check_user_code(const struct check_subject *subject, struct verdict *verdict);
void check_kernel_code(const struct check_subject *subject, struct verdict *verdict);
void check_module_code(const struct check_subject *subject, struct verdict *verdict);
