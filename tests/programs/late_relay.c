/* Takes many page faults on a deep stack, then one below a library that is never the leaf. */
#include <sys/mman.h>

#define PAGE 65536
#define PAGES 500

#ifdef LIBRARY
const char ballast[LIBRARY] = { 1 };

int relay(int (*callback)(int))
{
	return callback(1) + 1;
}
#else
int relay(int (*callback)(int));

static int touch(int pages)
{
	for (int i = 0; i < pages; i++) {
		volatile char *page =
			mmap(0, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*page = 1;
	}
	return pages;
}

int main(void)
{
	volatile char depth[8192];

	/* Otherwise the call itself would be a fault in the library. */
	depth[0] = *(volatile const char *)relay;
	/* A stack copy ends at the first page that was never touched. */
	for (unsigned i = 1; i < sizeof(depth); i++)
		depth[i] = 0;
	touch(PAGES);
	return relay(touch) != 2;
}
#endif
