/* Two SDT markers: one with operands of each kind, and one behind a semaphore. */
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#define SEMAPHORE __attribute__((section(".probes"), used)) volatile unsigned short

SEMAPHORE shop_sale_semaphore;
SEMAPHORE shop_audit_semaphore;

__attribute__((noinline, used)) void sell(int item, const long *prices)
{
	STAP_PROBE3(shop, sale, item, prices[1], 7);
}

int main(int argc, char **argv)
{
	long prices[] = { 10, 20 + argc };

	(void)argv;
	for (int item = -1; item < argc; item++)
		sell(item, prices);
	if (shop_audit_semaphore)
		STAP_PROBE1(shop, audit, argc);
	return 0;
}
