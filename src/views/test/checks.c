#include "views/test/checks.h"

const struct check all_checks[] = {
	{ "Opening events", NEEDS_THIS_MACHINE, check_opening },
	{ "Counts of a known workload", NEEDS_THIS_MACHINE, check_counts },
	{ "mmap and comm records", NEEDS_OWN_RECORDING, check_records },
	{ "Unwinding its own stack", NEEDS_OWN_RECORDING, check_unwinding },
	{ "vmlinux matches kallsyms", NEEDS_ANY_RECORDING, check_vmlinux },
	{ "Object code reading: programs", NEEDS_ANY_RECORDING, check_user_code },
	{ "Object code reading: kernel", NEEDS_ANY_RECORDING, check_kernel_code },
	{ "Object code reading: modules", NEEDS_ANY_RECORDING, check_module_code },
	{ 0 },
};

void verdict_set(struct verdict *verdict, enum outcome outcome, const char *format, ...)
{
	char *reason = FORMATTED(format);

	free(verdict->reason);
	verdict->reason = reason;
	verdict->outcome = outcome;
}

bool verdict_from_error(struct verdict *verdict, enum outcome outcome, struct error *error)
{
	bool is_error = error;

	if (error)
		verdict_set(verdict, outcome, "%s", error->message);
	error_free(error);
	return is_error;
}

void verdict_free(struct verdict *verdict)
{
	free(verdict->reason);
	warnings_free(&verdict->details);
}
