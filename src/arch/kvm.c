#include "arch/kvm.h"

#include "base/text.h"

static struct bytes text_between(const char *text, const char *before, const char *after)
{
	const char *start = strstr(text, before);
	const char *end = start ? strstr(start += strlen(before), after) : NULL;

	return end ? (struct bytes){ (const u8 *)start, (size_t)(end - start) }
		   : (struct bytes){ 0 };
}

/* "vcpu 0 reason IO_INSTRUCTION rip 0x100a ...". Some of AMD's names have spaces. */
static struct bytes x86_reason(const char *printed)
{
	return text_between(printed, "reason ", " rip ");
}

/* "TRAP: HSR_EC: 0x0024 (DABT_LOW), PC: ...". Only a trap has a class of exception. */
static struct bytes arm64_reason(const char *printed)
{
	return starts_with(printed, "TRAP:") ? text_between(printed, "(", ")")
					     : text_between(printed, "", ":");
}

static const char *const x86_idle[] = { "HLT", "hlt", "idle-halt", NULL };
static const char *const arm64_idle[] = { "WFx", NULL };

const struct kvm_exit_layout kvm_exit_layouts[] = {
	{ { "exit_reason", "isa" }, x86_reason, x86_idle },
	{ { "esr_ec", "ret" }, arm64_reason, arm64_idle },
	{ .reason_in = NULL },
};
