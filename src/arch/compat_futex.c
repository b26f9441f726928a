#include "arch/compat_futex.h"

#define FUTEX_TIME64 422

const u16 *compat_futex_numbers(const struct arch *arch)
{
	static const struct {
		const struct arch *arch;
		u16 numbers[3];
	} calls[] = {
		{ &arch_x86_64, { 240, FUTEX_TIME64 } },
		{ &arch_arm64, { 240, FUTEX_TIME64 } },
		{ &arch_s390x, { 238, FUTEX_TIME64 } },
		/* Both sizes share the older call's number, and it is traced by name. */
		{ &arch_ppc64, { FUTEX_TIME64 } },
		{ &arch_riscv64, { FUTEX_TIME64 } },
	};
	static const u16 none[] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		if (calls[i].arch == arch)
			return calls[i].numbers;
	}
	return none;
}
