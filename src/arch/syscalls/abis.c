#include "arch/syscalls/abis.h"

#define NUMBERS_IN_A_RANGE 1000
#define X32_BIT 0x40000000

#define OLD_MMAP "mmap *arguments"
#define TLS_FIRST_CLONE "clone clone_flags:clone *newsp *parent_tidptr *tls *child_tidptr"
#define LENGTH_LAST_FADVISE "fadvise64_64,arm_fadvise64_64 fd:fd advice:int offset:s64 len:s64"

static const char *const tls_first[] = { TLS_FIRST_CLONE, NULL };
static const char *const i386_signatures[] = { OLD_MMAP, TLS_FIRST_CLONE, "select *arguments",
					       NULL };
static const char *const arm_signatures[] = {
	TLS_FIRST_CLONE, LENGTH_LAST_FADVISE,
	"arm_sync_file_range fd:fd flags:x32 offset:s64 nbytes:s64", NULL
};
static const char *const s390x_signatures[] = {
	OLD_MMAP, "clone *newsp clone_flags:clone *parent_tidptr *child_tidptr *tls", NULL
};
static const char *const o32_signatures[] = { TLS_FIRST_CLONE,
					      "fadvise64 fd:fd offset:s64 len:s64 advice:int",
					      NULL };

/* Of one architecture's ABIs, the usual one comes first. */
static const struct syscall_abi abis[] = {
	{ &arch_x86_64, &x86_64_numbers, 8 },
	{ &arch_x86_64, &x32_numbers, 8, .first_number = X32_BIT },
	{ &arch_i386, &i386_numbers, 4, .signatures = i386_signatures },
	{ &arch_arm64, &arm64_numbers, 8, .signatures = tls_first },
	{ &arch_arm, &arm_numbers, 4, true, .signatures = arm_signatures },
	{ &arch_ppc64, &ppc64_numbers, 8, .signatures = tls_first },
	{ &arch_ppc, &ppc_numbers, 4, true, .signatures = arm_signatures },
	{ &arch_s390x, &s390x_numbers, 8, .signatures = s390x_signatures },
	{ &arch_riscv64, &riscv64_numbers, 8, .signatures = tls_first },
	{ &arch_sparc64, &sparc64_numbers, 8, .signatures = tls_first },
	{ &arch_sparc, &sparc_numbers, 4, .signatures = tls_first },
	{ &arch_mips, &mips_o32_numbers, 4, true, true, 4000, o32_signatures },
	{ &arch_mips64, &mips_n64_numbers, 8, false, true, 5000, tls_first },
	{ &arch_mips64, &mips_n32_numbers, 8, false, true, 6000, tls_first },
	{ &arch_loongarch64, &loongarch64_numbers, 8 },
};

const struct syscall_abi *syscall_abi_of(const struct arch *kernel, bool is_32_bit_task, u64 number)
{
	const struct arch *task = is_32_bit_task && kernel->compat ? kernel->compat : kernel;
	const struct syscall_abi *usual = NULL;

	array_for_each(abi, abis, ARRAY_SIZE(abis)) {
		if (abi->arch != kernel && abi->arch != kernel->compat)
			continue;
		if (abi->first_number && number - abi->first_number < NUMBERS_IN_A_RANGE)
			return abi;
		if (abi->arch == task && !usual)
			usual = abi;
	}
	return usual;
}

/* A 32-bit program may find itself on a 64-bit kernel. */
const char *const native_syscall_lists[] = {
#if defined(__x86_64__) || defined(__i386__)
	x86_64_calls, i386_calls,
#elif defined(__aarch64__) || defined(__arm__)
	arm64_calls, arm_calls,
#elif defined(__powerpc__)
	ppc64_calls, ppc_calls,
#elif defined(__s390x__)
	s390x_calls,
#elif defined(__riscv)
	riscv64_calls,
#elif defined(__sparc__)
	sparc64_calls, sparc_calls,
#elif defined(__mips__)
	mips_o32_calls, mips_n64_calls,
#elif defined(__loongarch__)
	loongarch64_calls,
#endif
	NULL
};
