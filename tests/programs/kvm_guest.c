/*
 * The smallest user of KVM on arm64. Its guest spins at address 0x1008, and then leaves by a write
 * to 0x100000, which is not memory. With 0 exits it goes on until it is killed.
 *	usage: kvm_guest EXITS
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define MEMORY_SIZE 65536
#define ENTRY 0x1000

static const unsigned code[] = {
	0xd2a00201, /* 1000: mov x1, #0x100000 */
	0xd2a00080, /* 1004: mov x0, #0x40000 */
	0xf1000400, /* 1008: subs x0, x0, #1 */
	0x54ffffe1, /* 100c: b.ne 1008 */
	0xb9000020, /* 1010: str w0, [x1] */
	0x17fffffc, /* 1014: b 1004 */
};

static int ask(int fd, unsigned long request, void *argument)
{
	int result = ioctl(fd, request, argument);

	if (result < 0)
		err(1, "ioctl %#lx", request);
	return result;
}

int main(int argc, char **argv)
{
	long exits = argc == 2 ? strtol(argv[1], NULL, 10) : 1;
	int kvm = open("/dev/kvm", O_RDWR);
	char *memory =
		mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	unsigned long pc = ENTRY;
	struct kvm_vcpu_init init;

	if (kvm < 0 || memory == MAP_FAILED)
		err(1, "/dev/kvm");
	memcpy(memory + ENTRY, code, sizeof(code));

	int vm = ask(kvm, KVM_CREATE_VM, NULL);

	ask(vm, KVM_SET_USER_MEMORY_REGION,
	    &(struct kvm_userspace_memory_region){ .memory_size = MEMORY_SIZE,
						   .userspace_addr = (unsigned long)memory });

	int cpu = ask(vm, KVM_CREATE_VCPU, NULL);

	ask(vm, KVM_ARM_PREFERRED_TARGET, &init);
	ask(cpu, KVM_ARM_VCPU_INIT, &init);
	ask(cpu, KVM_SET_ONE_REG,
	    &(struct kvm_one_reg){ KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE |
					   KVM_REG_ARM_CORE_REG(regs.pc),
				   (unsigned long)&pc });
	for (long i = 0; !exits || i < exits; i++)
		ask(cpu, KVM_RUN, NULL);
	return 0;
}
